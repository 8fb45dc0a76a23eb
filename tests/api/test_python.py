"""`train`, `evaluate` and `load_agent`, as a notebook uses them."""

import random
import shlex
import signal
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

import sonic_agents
from sonic_agents.api.inputs import config_sources, playing_config
from sonic_agents.cli.main import COMMANDS, main
from sonic_agents.envs.wrappers import wrap
from sonic_agents.errors import UserError
from sonic_agents.games.level_lists import read_levels
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.seeding import seed_globals
from sonic_agents.reports.groups import read_groups
from sonic_agents.runs.checkpoints import load_checkpoint, read_description
from sonic_agents.runs.run import Run
from support.runs import rows, same

pytestmark = pytest.mark.usefixtures("one_thread")
SHORT = {"env_params.max_episode_steps": 12, "train_params.n_envs": 2, "train_params.n_steps": 8}


def test_a_notebook_with_an_environment_open_trains_scores_and_loads(cli):
    with sonic_agents.make_env("Dasher-Genesis") as env:
        settings = SHORT | {"train_params.lr": np.float64(3e-4)}
        run = sonic_agents.train(
            "ppo", games="practice_small.csv", steps=64, run_dir=Path("a"), settings=settings
        )
        assert (run.steps, run.video.exists(), run.score) == (
            64,
            True,
            pytest.approx(run.episodes.score.mean()),
        )
        assert run.progress.learning_rate.iloc[-1] == pytest.approx(1.5e-4)
        short = {"env_params": {"max_episode_steps": 12}}
        result = sonic_agents.evaluate(
            "ppo", checkpoint=run.folder, state="MeadowZone.Act1", steps=40, settings=short
        )
        assert result.mean == pytest.approx(result.scores.score[0]) and result.mean > 0
        assert (result.folder.parent, list(result.flags.values())) == (
            Path("runs"),
            [["trained on"]],
        )
        assert env.action_space.contains(sonic_agents.load_agent(run).act(env.reset()[0]))
    words = [f"{key}={value}" for key, value in settings.items()]
    arguments = ("--games", "practice_small.csv", "--steps", 64, "--run-dir", "b")
    assert cli("train", "--set", *words, "log.video=false", "ppo", *arguments)[0] == 0
    assert same(*(load_checkpoint(Path(name)).group("weights") for name in "ab"))


def test_a_loaded_agent_presses_what_its_frozen_play_does():
    level = read_levels("practice_easy.csv")[0]
    config = playing_config(
        "ppo",
        config_sources(
            "ppo",
            checkpoint="practice",
            frozen=True,
            settings={"train_params.precision": "float32"},
        ),
    )
    agent = sonic_agents.load_agent("practice")
    # With no chance in it, and another action for any change in what it sees.
    agent.agent.act = lambda observation: zlib.crc32(observation.tobytes()) % 6
    with sonic_agents.make_env(*level, max_episode_steps=61) as env:
        for seed in range(2):  # The second begins in the middle of a held action.
            frame, done = env.reset(seed=seed)[0], False
            agent.reset()
            while not done:
                frame, _, *ends, _ = env.step(agent.act(frame))
                done = any(ends)
            pads = env.pads
            play_episode(agent.agent, wrap(env, config.env_params), seed)
            assert pads == env.pads and len(set(pads)) > 1
    with pytest.raises(ValueError, match="one of the game's frames"):
        agent.act(np.zeros((56, 80, 6), np.uint8))


def test_loading_leaves_the_callers_random_numbers_alone():
    def draws(load):
        seed_globals(5)
        if load:
            sonic_agents.load_agent("practice")
        return random.random(), np.random.random(), torch.rand(1).item()

    assert draws(True) == draws(False)


def test_ctrl_c_saves_and_then_interrupts(monkeypatch):
    monkeypatch.setattr(Run, "log_progress", lambda *_: signal.raise_signal(signal.SIGINT))
    settings = SHORT | {"train_params.log_interval": 1}
    with pytest.raises(KeyboardInterrupt) as stop:
        sonic_agents.train("ppo", run_dir="a", settings=settings)
    assert stop.value.result.steps == read_description(Path("a")).steps == 32


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sonic_agents.train("jerk"), "has no training"),
        (lambda: sonic_agents.train("ppo", settings={"lr": 1}), "section.key"),
        (lambda: sonic_agents.train("ppo", settings={"train_params.rl": 1}), "unknown key"),
        (lambda: sonic_agents.train(sonic_agents.AgentSpec()), "should be a name"),
        (lambda: sonic_agents.train("ppo", games=["a", "b"]), "should be a path"),
        (lambda: sonic_agents.evaluate("jerk"), "Give the levels"),
        (lambda: sonic_agents.evaluate("jerk", games="practice_easy", seeds=0), "seeds should be"),
        (lambda: sonic_agents.evaluate("jerk", games="practice_easy", jobs=0), "jobs should be"),
        (
            lambda: sonic_agents.evaluate(
                "jerk", games="practice_easy", settings=["env_params.socket_dir=a"]
            ),
            "is for `play`",
        ),
        (lambda: sonic_agents.load_agent("."), "not a run's"),
        (lambda: sonic_agents.load_agent("practice", "jerk"), "cannot be loaded"),
    ],
)
def test_mistakes_are_named_and_write_nothing(call, message):
    with pytest.raises(UserError, match=message):
        call()
    assert not Path("runs").exists()


def test_seeds_each_get_a_folder_and_resume_together(cli, own_code):
    short = ("--set", "env_params.max_episode_steps=10", "--run-dir", "all")
    code, out, err = cli("train", "bandit:SPEC", *short, "--steps", 40, "--seed", 3, "--seeds", 2)
    assert (code, "Mean of the seeds" in out) == (0, True), err
    assert (
        cli("train", "bandit:SPEC", "--resume", "--run-dir", "all", "--steps", 60, "--seeds", 3)[0]
        == 0
    )
    assert "add: --seeds 3" in cli("train", "bandit:SPEC", "--resume", "--run-dir", "all")[2]
    logs = [rows(Path(f"all/seed-{seed}/episodes.csv")) for seed in (3, 4, 5)]
    assert [len(log) for log in logs] == [6] * 3 and logs[0] != logs[1] != logs[2]
    assert [len(group.folders) for group in read_groups([Path("all")])[0]] == [3]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_that_parses(name, capsys, monkeypatch):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    example = shlex.split(capsys.readouterr().out.partition("example:\n")[2])
    monkeypatch.setattr(f"sonic_agents.cli.{name}.run", lambda args: 7)
    assert (example[:2], main(example[1:])) == (["sonic-agents", name], 7)


def test_help_lists_only_the_agents_that_apply(capsys):
    for name, has_jerk in (("train", False), ("evaluate", True)):
        with pytest.raises(SystemExit):
            main([name, "--help"])
        text = capsys.readouterr().out
        assert ("reward-evolution" in text, "jerk" in text) == (True, has_jerk)
