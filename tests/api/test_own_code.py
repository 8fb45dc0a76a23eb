"""A researcher's own encoder, wrappers and agent, with no edit to the package."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import torch

import sonic_agents
from sonic_agents import registry
from sonic_agents.api.inputs import config_sources, playing_config
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.wrappers import wrap
from sonic_agents.errors import UserError
from sonic_agents.networks.encoders import make_encoder
from sonic_agents.runs.checkpoints import load_checkpoint
from support.runs import EVOLVE, play_scores, rows, same, settings
from support.toys import Signs

pytestmark = pytest.mark.usefixtures("one_thread", "own_code")

SHORT = settings("env_params", max_episode_steps=10)
EASY = ("--games", "practice_easy.csv", *SHORT)
SMALL = {
    "ppo": [*settings(n_envs=2, n_steps=8, batch_size=8, nmixup=1)],
    "rainbow": settings(
        n_envs=2, learning_starts=10, steps_per_update=4, batch_size=4, buffer_size=99
    ),
    "actor-critic": [],
}


def train(cli, agent, *arguments, folder="run", steps=60):
    quiet = ("--set", "log.video=false", "--steps", steps, "--run-dir", folder)
    code, _, err = cli("train", agent, *EASY, *SMALL.get(agent, ()), *quiet, *arguments)
    assert code == 0, err
    return load_checkpoint(Path(folder, "checkpoints/last.safetensors"))


def test_the_example_encoder_and_wrapper_train_and_are_scored_once_named_again(cli):
    encoder, wrapper = "train_params.cnn=impala:Impala", "env_params.wrappers=impatience:Impatience"
    weights = train(cli, "ppo", "--set", encoder, wrapper, "log.video=true").group("weights")
    assert any("convs.2.first" in name for name in weights)
    assert (
        cli(
            "train",
            "ppo",
            "--resume",
            "--run-dir",
            "run",
            "--steps",
            70,
            *("--allow", "impala:Impala", "impatience:Impatience"),
            "--set",
            "log.video=false",
        )[0]
        == 0
    )
    score = ("evaluate", "ppo", "--checkpoint", "run", *EASY, "--steps", 25, "--run-dir", "out")
    code, _, err = cli(*score)
    assert code == 2
    named = shlex.split(err.partition("name it: ")[2])
    assert cli(*score, *named)[0] == 0
    assert rows(Path("out/scores.csv"))[0]["episodes"] == "2"
    Path("impatience.py").write_text(Path("impatience.py").read_text() + "\n")
    assert "the module impatience has changed" in cli(*score, *named)[2]
    prior = ("pathfinder", "--checkpoint", "run", *SHORT, "--episodes", 1, "--out", "a.bk2")
    assert (cli("record", *prior)[0], cli("record", *prior, "--set", encoder)[0]) == (2, 0)
    unused = ("record", *prior[:-1], "b.bk2", *settings(prior_steps=0))
    assert cli(*unused)[0] == 0
    assert "cnn does nothing" in cli(*unused, "--set", encoder)[2]


def test_the_example_wrapper_by_hand():
    from support.toys import Scripted

    params = EnvParams(scale_rew=False, wrappers=["impatience:Impatience"])
    env = wrap(Scripted([5, 0, 0, 1]), params)
    env.reset()
    assert [env.step(0)[1] for _ in range(4)] == [5, -0.002, -0.004, 1]


def test_the_example_agent_learns_what_chance_cannot():
    env = {"actions": ["LEFT", "RIGHT"], "frame_size": [24, 24], "action_repeat": 1, "stack": 1}
    params = {"gamma": 0, "learning_starts": 20, "steps_per_update": 2, "lr": 0.001}
    scores = [
        fmean(
            play_scores(
                "dqn:SPEC",
                Signs(),
                30,
                {"env_params": env, "train_params": params | {"seed": seed}},
            )[-10:]
        )
        for seed in range(3)
    ]
    assert fmean(scores) > 500  # Blind, 300.


def test_a_stored_name_is_never_imported_until_the_user_gives_it(cli):
    train(cli, "bandit:SPEC", "--set", "log.video=true")
    train(cli, "ppo", "--set", "train_params.cnn=parts:Plain", folder="net")
    for name in ("bandit", "parts"):
        del sys.modules[name]
    for command in (
        ("record", "--checkpoint", "run", "--out", "a.bk2"),
        ("record", "--checkpoint", "net", "--out", "a.bk2"),
        ("record", "ppo", "--checkpoint", "run", "--out", "a.bk2"),
    ):
        assert cli(*command)[0] == 2
    with pytest.raises(UserError, match="name bandit:SPEC"):
        sonic_agents.load_agent("run")
    code, _, err = cli("report", "run", "net", "--out", "page")
    assert (code, "--allow parts:Plain" in err) == (0, True)
    assert "as filmed when training ended" in Path("page/report.html").read_text()
    assert cli("export", "net", "--out", "small.safetensors")[0] == 0
    assert not {"bandit", "parts"} & set(sys.modules)
    assert (
        cli("report", "run", "net", "--out", "page", "--allow", "bandit:SPEC", "parts:Plain")[0]
        == 0
    )
    assert Path("page/report.html").read_text().count(" checkpoint</figcaption>") == 2


@pytest.mark.parametrize("agent", SMALL)
@pytest.mark.usefixtures("no_workers")
def test_batch_statistics_are_saved_and_wrappers_may_change_the_spaces(cli, agent):
    own = {
        "train_params.cnn": "parts:Normed",
        "env_params.wrappers": ["wraps:Crop", "wraps:TwoActions"],
    }
    words = [f"{key}={value}" for key, value in own.items()]
    weights = train(cli, agent, "--set", *words, "train_params.lr=0").group("weights")
    by_end = {".".join(name.split(".")[-3:]): array for name, array in weights.items()}
    assert (
        by_end["module.norm.num_batches_tracked"] > 0 and by_end["module.norm.running_mean"].any()
    )
    assert (by_end["module.linear.bias"] == 0.25).all()  # Its own start.
    assert by_end["module.linear.weight"].shape == (8, 1)
    loaded = sonic_agents.load_agent("run", settings=own)
    pad = loaded.act(np.zeros((224, 320, 3), np.uint8))
    assert pad.sum() == 1 and pad[6:8].any()
    assert same(loaded.agent.get_state()["weights"], weights)  # Acting changed no statistic.


@pytest.mark.parametrize("agent", ["es", "cerl"])
def test_an_own_encoder_evolves_on_workers_but_not_with_buffers(cli, agent):
    own = (*EVOLVE[agent], "--set", "env_params.wrappers=wraps:Crop")
    code, _, err = cli("train", agent, *own, "train_params.cnn=parts:Normed")
    assert (code, "norm.running_mean" in err, Path("runs").exists()) == (2, True, False)
    train(cli, agent, *own, "train_params.cnn=parts:Plain", "--workers", 1, steps=100)
    replay = ("record", "--run-dir", "run", "--individual", "0:0", "--out", "a.bk2")
    assert (cli(*replay)[0], cli(*replay, "--allow", "parts:Plain", "wraps:Crop")[0]) == (2, 0)


def test_an_agent_with_no_torch_trains_resumes_and_keeps_its_own_keys(cli):
    held_out = ("--eval-games", "Dasher-Genesis/DuneZone.Act2", "--set", "log.eval_interval=100")
    greed = ("--set", "train_params.greed=0.25")
    plain = train(cli, "bandit:SPEC", *greed, steps=400, folder="plain").group("weights")
    assert same(plain, train(cli, "bandit:SPEC", *greed, *held_out, steps=400).group("weights"))
    assert len(rows(Path("run/eval.csv"))) == 4
    assert cli("train", "bandit:SPEC", "--resume", "--run-dir", "run", "--steps", 500)[0] == 0
    assert rows(Path("run/progress.csv"))[-1]["seen"] == "250"
    assert sonic_agents.load_agent("run", "bandit:SPEC").agent.greed == 0.25
    score = ("evaluate", "bandit:SPEC", "--checkpoint", "run", *EASY, "--steps", 110, "--frozen")
    script = "import sys; from sonic_agents.cli.main import main; main(sys.argv[1:]);"
    script += "assert 'torch' not in sys.modules"
    means = []
    for greed in (0, 1):
        command = [
            sys.executable,
            "-c",
            script,
            *map(str, score),
            "--set",
            f"train_params.greed={greed}",
        ]
        means.append(
            float(re.search(r"Mean: ([\d.]+)", subprocess.check_output(command, text=True))[1])
        )
    assert means[1] > means[0]


def test_on_workers_the_result_is_the_same_and_pyro_runs_only_what_it_was_allowed(cli, fleet):
    one = train(cli, "bandit:SPEC", "--workers", 1, steps=80, folder="one").group("weights")
    assert one["table"][1].sum() == 40 and one["table"][0].any()
    strict = fleet.worker()
    code, _, err = cli("train", "bandit:SPEC", *EASY, "--workers", fleet.url)
    assert (code, "--allow bandit:SPEC" in err) == (1, True), err
    strict.kill()
    for _ in range(2):
        fleet.worker("--allow", "bandit:SPEC")
    assert same(one, train(cli, "bandit:SPEC", "--workers", fleet.url, steps=80).group("weights"))


def test_an_own_play_gets_the_frame_settings_of_our_checkpoint_but_not_of_its_own_file():
    Path("plays.py").write_text("def play(env, config, checkpoints): pass")
    Path("mine.bin").write_bytes(b"anything")
    sizes = [
        playing_config(
            "plays:play", config_sources("plays:play", checkpoint=name)
        ).env_params.frame_size
        for name in ("practice", "mine.bin")
    ]
    assert sizes == [(56, 80), (84, 84)]


def test_a_new_agent_in_the_package_is_one_line(cli, monkeypatch):
    monkeypatch.setitem(registry.SPECS, "bandit", "bandit:SPEC")
    train(cli, "bandit")
    assert cli("record", "--checkpoint", "run", *SHORT, "--out", "a.bk2")[0] == 0
    from experiments.plan import read_plan

    plan = read_plan(Path(__file__).parents[2] / "experiments/plan.yaml", Path())
    assert [cell.row.steps for cell in plan["one_level"] if cell.name == "bandit"] == [250000]


def test_a_wrappers_random_numbers_follow_the_seed_and_differ_between_emulators():
    def first_frames(seed):
        with sonic_agents.make_vec_env("practice_easy", 2, wrappers="wraps:Noise") as envs:
            return envs.reset(seed=seed)[0]

    frames = first_frames(0)
    assert (frames == first_frames(0)).all() and (frames[0] != frames[1]).any()


def test_a_wrapper_that_ends_episodes_trains_and_is_named_when_it_cannot_play(cli):
    own = (
        "--set",
        "env_params.wrappers=wraps:GivesUp",
        "log.video=true",
        "agent_params.mode=eps:greedy",
    )
    code, _, err = cli("train", "bandit:SPEC", *EASY, *own, "--steps", 12, "--run-dir", "run")
    assert (code, "If wraps:GivesUp ends episodes early" in err) == (0, True), err
    without = ("--checkpoint", "run", *SHORT, "env_params.wrappers=[]", "--out", "a.bk2")
    assert cli("record", "bandit.py:SPEC", *without)[0] == 0


def test_a_notebook_trains_with_a_module_as_it_is_now():
    def score(action):
        text = Path("bandit.py").read_text()
        Path("fixed.py").write_text(f"{text}\nBandit.act = lambda *_: {action}")
        short = {"env_params.max_episode_steps": 10}
        return sonic_agents.train(
            "fixed:SPEC", games="practice_easy", steps=10, settings=short
        ).score

    assert score("0") <= 0 < score("1 # RIGHT")


def test_a_batch_of_one_frame_does_not_break_a_batch_norm():
    encoder = make_encoder("parts:Normed", (8, 8, 1))
    encoder(torch.zeros(1, 8, 8, 1, dtype=torch.uint8)).sum().backward()
    assert encoder.module.norm.num_batches_tracked == 0


BROKEN = """
from bandit import *
from dataclasses import replace
def variant(**methods):
    return replace(SPEC, make=type("Variant", (Bandit,), methods))
NO_OBSERVE = variant(observe=None)
FLAT_STATE = variant(get_state=lambda self: {"table": self.table})
BAD_ACTION = variant(act=lambda self, _: 6)
BARE_LOSS = variant(observe=lambda self, _: 0.3)
NO_SETUP = variant(__init__=lambda self, config: None)
COUNTS = variant(get_state=lambda self: {"weights": {}, "counts": {}})
ONLY_PARAMS = replace(SPEC, config=Params)
BAD_FIGURE = variant(observe=lambda self, _: {"steps": 1})
"""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ppo --set train_params.cnn=parts:Flat", r"should map uint8 frames .* gives: \(16,\)"),
        ("ppo --set train_params.cnn=wraps:Crop", "subclass of torch's Module"),
        ("ppo --set train_params.cnn=torch.nn:Linear", "is made as Class.shape."),
        ("ppo --set train_params.cnn=parts:Absent", "has no class Absent"),
        ("ppo --set env_params.wrappers=Crop", "module:Class"),
        ("ppo --set env_params.wrappers=wraps:Floats", "of uint8"),
        ("ppo --set env_params.wrappers=gymnasium.wrappers:TimeLimit", "is made as Class.env."),
        ("bandit:Bandit", "SPEC = AgentSpec"),
        ("bandit:SPEC --set train_params.gred=1", "Did you mean train_params.greed"),
        ("broken:NO_OBSERVE", "it has no `observe`"),
        ("broken:FLAT_STATE", "groups of NumPy arrays"),
        ("broken:BAD_ACTION", "a whole number below 6"),
        ("broken:BARE_LOSS", "numbers by name"),
        ("broken:NO_SETUP", "make.config, setup."),
        ("broken:COUNTS", "Rename yours"),
        ("broken:ONLY_PARAMS", "subclass of AgentConfig"),
        ("bandit:SPEC --set env_params.wrappers=wraps:Undeclared", "Undeclared gives .* float64"),
        ("broken:BAD_FIGURE", "its own column steps"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    Path("broken.py").write_text(BROKEN)
    code, _, err = cli("train", *arguments.split(), *EASY, "--steps", 10)
    assert (code, bool(re.search(message, err))) == (2, True), err


@pytest.mark.parametrize("make", ["Runner", "lambda *given: Runner(*given), kind='scripted'"])
def test_an_agent_that_only_plays_needs_no_observe_and_cannot_be_trained(cli, no_jobs, make):
    Path("runner.py").write_text(
        "from sonic_agents import AgentSpec\n"
        "class Runner:\n"
        "    def __init__(self, config, setup): pass\n"
        "    def reset(self): pass\n"
        "    def act(self, observation): return 1\n"
        f"SPEC = AgentSpec(make={make})\n"
    )
    code, _, err = cli("evaluate", "runner:SPEC", *EASY, "--steps", 22, "--run-dir", "out")
    assert (code, "no update" in err) == (0, False), err
    assert float(rows(Path("out/scores.csv"))[0]["score"]) > 0
    code, _, err = cli("train", "runner:SPEC", *EASY)
    assert (code, "has no training" in err, Path("runs").exists()) == (2, True, False), err


def test_a_loop_of_ones_own_may_pass_a_trainer_or_a_function(cli):
    Path("loops.py").write_text(
        "import dataclasses, types\n"
        "from bandit import SPEC\n"
        "from sonic_agents import Setup\n"
        "from sonic_agents.loops.training import run_trainer, train_until_done\n"
        "def parts(config, run):\n"
        "    agent = SPEC.make(config, Setup((1, 1, 1), 6, 0))\n"
        "    def update():\n"
        "        agent.table = agent.table + 1\n"
        "        run.advance(20)\n"
        "        return {'loss': 0.5}\n"
        "    return types.SimpleNamespace(state=agent, update=update)\n"
        "def function(config, run):\n"
        "    trainer = parts(config, run)\n"
        "    train_until_done(run, trainer.update, trainer.state)\n"
        "A = dataclasses.replace(SPEC, train=lambda c, run: run_trainer(run, parts(c, run)))\n"
        "B = dataclasses.replace(SPEC, train=function)\n"
    )
    for name in "AB":
        assert (train(cli, f"loops:{name}", folder=name).group("weights")["table"] == 3).all()


def test_each_of_our_agents_says_its_kind():
    kinds = {name: registry.find_agent(name).kind for name in registry.SPECS}
    assert {name: kind for name, kind in kinds.items() if kind != "learner"} == {
        "pathfinder": "planner",
        **dict.fromkeys(("jerk", "simple", "random"), "scripted"),
    }
