import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from sonic_agents import make_env
from sonic_agents.algorithms.pathfinder.config import read_pads
from sonic_agents.algorithms.pathfinder.play import check
from sonic_agents.config.layers import Source
from sonic_agents.errors import UserError
from sonic_agents.evaluation.maps import read_map
from sonic_agents.machine import bundled
from sonic_agents.runs.resolving import resolve
from support.runs import TINY, rows, settings, start

LEVEL = ("Dasher-Genesis", "MeadowZone.Seed900001")
ALONE = ("pathfinder", "--checkpoint", "none")
TRIAL = Path("out", *LEVEL, "0")


def monitor(folder):
    return [(row["r"], row["l"]) for row in rows(Path(folder) / "monitor.csv")]


@pytest.mark.slow
def test_it_learns_the_practice_game_and_report_draws_its_map(cli):
    Path("levels.csv").write_text(
        "".join(f"{LEVEL[0]},{zone}Zone.Seed900001\n" for zone in ("Meadow", "Cavern", "Skyline"))
    )
    means = {}
    for agent, folder in ((ALONE, "out"), (("jerk",), "jerk")):
        assert (
            cli("evaluate", *agent, "--games", "levels.csv", "--steps", 4000, "--run-dir", folder)[
                0
            ]
            == 0
        )
        means[folder] = np.mean([float(row["score"]) for row in rows(Path(folder, "scores.csv"))])
    assert means["out"] > 1.5 * means["jerk"]

    drawing = read_map(TRIAL / "map.json")
    deaths = sum(float(score) < 9000 and int(steps) < 1350 for score, steps in monitor(TRIAL))
    assert sum(count for *_, count in drawing.deaths) == deaths > 0
    assert drawing.route[0][0] < 16 and drawing.route[-1][0] > 3000
    (TRIAL.parents[1] / "CavernZone.Seed900001/0/map.json").write_text("{")
    code, out, err = cli("report", "out", "jerk", "--videos", 0, "--out", "report")
    assert (code, out.count("maps_"), "No map of" in err) == (0, 1, True)
    assert "Maps: Pathfinder" in Path("report/report.html").read_text()


@pytest.mark.parametrize("prior", ["none", "practice"])
@pytest.mark.usefixtures("no_jobs")
def test_a_socket_gives_the_same_episodes_and_no_prior_needs_no_torch(cli, prior):
    agent = ("pathfinder", "--checkpoint", prior, "--steps", 900)
    assert cli("evaluate", *agent, "--state", LEVEL[1], "--run-dir", "out")[0] == 0
    absent = ["stable_retro", *(["torch", "cv2"] if prior == "none" else [])]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "from sonic_agents.cli.main import main; sys.exit(main())"
    )
    with start("serve", *LEVEL, "--socket-dir", "sock", "--steps", 900) as referee:
        subprocess.run(
            [sys.executable, "-c", script, "play", *map(str, agent), "--socket-dir", "sock"],
            check=True,
        )
        assert referee.wait(30) == 0
    assert monitor("results") == monitor(TRIAL) != []


def test_the_prior_plays_its_policys_buttons_for_as_long_as_in_training(cli, one_thread):
    from sonic_agents.algorithms.pathfinder.prior import Prior

    lstm = [*settings(policy="lstm", lstm_size=8), "--steps", 2, "--run-dir", "run"]
    assert cli("train", "ppo", *TINY, *lstm)[0] == 0
    with safe_open(bundled.PRACTICE_CHECKPOINT, "numpy") as file:
        arrays = load_file(bundled.PRACTICE_CHECKPOINT)
        arrays["weights/action_net.bias"][2] = 1000
        save_file(arrays, "sure.safetensors", file.metadata())
    with make_env(*LEVEL) as env:
        frame, rng = env.reset()[0], np.random.default_rng(0)
        recurrent = Prior(Path("run/checkpoints/last.safetensors"), env)
        prior = Prior(Path("sure.safetensors"), env)
    assert (recurrent.frames_needed, prior.frames_needed) == (4, 3)
    assert prior.choose([frame] * 3, rng) == [("LEFT", "jump")] * 2
    assert recurrent.choose([frame] * 4, rng)[0] in [("LEFT",), ("RIGHT",), ("B",)]


def test_only_a_prior_that_gets_a_turn_needs_torch(monkeypatch):
    def config(steps):
        given = {"weights_path": str(bundled.PRACTICE_CHECKPOINT), "prior_steps": steps}
        return resolve("pathfinder", [Source("test", {"train_params": given})])

    configs = config(0), config(8)
    monkeypatch.setitem(sys.modules, "torch", None)
    check(configs[0])
    with pytest.raises(UserError, match="A prior needs torch"):
        check(configs[1])


@pytest.mark.usefixtures("no_jobs")
def test_the_default_prior_is_the_bundled_one_and_changes_the_play(cli):
    played = []
    for number, prior in enumerate(([], ["--checkpoint", "none"], settings(prior_steps=0))):
        level = ["--state", "MeadowZone.Seed1", "--steps", 900]
        code, out, _ = cli("evaluate", "pathfinder", *prior, *level, "--run-dir", number)
        assert (code, "trained on" in out, "Checkpoint: none" in out) == (0, not prior, bool(prior))
        played.append(monitor(f"{number}/{LEVEL[0]}/MeadowZone.Seed1/0"))
    assert played[0] != played[1] == played[2]


def test_record_lets_it_learn_and_a_frozen_map_has_every_episode(cli):
    code, out, _ = cli("record", *ALONE, "--state", LEVEL[1], "--episodes", 12, "--out", "best.bk2")
    assert code == 0 and float(out.partition("score ")[2].split()[0].replace(",", "")) > 9000
    flags = "--frozen", "--state", LEVEL[1], "--steps", 4000, "--run-dir", "out"
    assert cli("evaluate", *ALONE, *flags)[0] == 0
    deaths = sum(float(score) < 9000 and int(steps) < 1350 for score, steps in monitor(TRIAL))
    assert sum(count for *_, count in read_map(TRIAL / "map.json").deaths) == deaths > 1


def test_it_runs_on_a_game_whose_reward_is_no_odometer(cli):
    limit = ("--set", "env_params.max_episode_steps=400")
    assert (
        cli(
            "evaluate", *ALONE, "--games", "airstriker", "--steps", 900, *limit, "--run-dir", "out"
        )[0]
        == 0
    )
    assert float(rows(Path("out/scores.csv"))[0]["score"]) > 0


def test_the_order_of_the_moves_changes_nothing():
    moves = {"a": {"pads": "LEFT", "reluctance": 5}, "b": {"pads": "B"}, "c": {"pads": "RIGHT"}}
    for written in (moves, dict(reversed(moves.items()))):
        config = resolve("pathfinder", [Source("test", {"train_params": {"moves": written}})])
        assert list(config.train_params.moves) == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("key", "value"), [("rush_stake", 0.5), ("timed_moves", 3), ("review_steps", 9)]
)
def test_a_frozen_agent_refuses_what_needs_several_episodes_unless_that_turns_it_off(key, value):
    def resolved(value):
        return resolve(
            "pathfinder", [Source("test", {"train_params": {"frozen": True, key: value}})]
        )

    assert getattr(resolved(0).train_params, key) == 0
    with pytest.raises(UserError, match=f"{key} does nothing"):
        resolved(value)


def test_no_checkpoint_and_no_turn_for_a_prior_may_be_given_together(cli):
    assert cli("config", *ALONE, *settings(prior_steps=0))[0] == 0
    assert "prior_steps does nothing" in cli("config", *ALONE, *settings(prior_steps=5))[2]


def test_a_review_is_refused_unless_the_budget_outlasts_two_spells():
    def spell(steps, purpose="test time", **env_params):
        values = {"train_params": {"review_steps": steps}, "env_params": env_params}
        return resolve("pathfinder", [Source("test", values)], purpose=purpose).train_params

    assert spell(2999, budget=6000).review_steps == 2999
    assert spell(600_000, "showing").review_steps == 600_000  # A film has no budget.
    with pytest.raises(UserError, match=r"review_steps does nothing.*two such spells"):
        spell(3000, budget=6000)


@pytest.mark.parametrize("other", [{"frozen": True}, {"timed_moves": 0}])
def test_the_longest_wait_is_refused_where_it_never_waits(other):
    with pytest.raises(UserError, match="timing_cycle does nothing"):
        resolve("pathfinder", [Source("test", {"train_params": {"timing_cycle": 7} | other})])


def test_none_means_no_checkpoint_to_every_command(cli):
    level = ("--checkpoint", "none", "--state", LEVEL[1])
    assert cli("config", "ppo", *level)[0] == 0
    short = settings("env_params", max_episode_steps=2)
    code, _, err = cli("record", "ppo", *level, *short, "--out", "a.bk2")
    assert (code, "starts from nothing" in err) == (0, True)
    two = settings(weights_path="[practice,practice]")
    assert "one checkpoint as its prior" in cli("record", "pathfinder", *two, "--out", "a.bk2")[2]


def test_pads_are_read_as_written():
    assert read_pads("right+b*2 NOOP") == [("RIGHT", "B"), ("RIGHT", "B"), ()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (settings(moves=json.dumps({"a": {"pads": "RIGTH"}})), "Did you mean RIGHT"),
        (settings(moves=json.dumps({"a": {"pads": "RIGHT*x"}})), "a number of steps"),
        (settings(moves=json.dumps({"a": {"pads": "RIGHT*99999999"}})), "at most 200 steps"),
        (settings(moves=json.dumps({"a": {"pads": " "}})), "at least one step"),
        (settings(x_bin=0), "x_bin"),
        (["--set", "train_params.moves.jump.reluctance=3"], "give train_params.moves whole"),
        (["--checkpoint", "practice", "practice"], "one checkpoint as its prior"),
        (["--checkpoint", "nowhere"], "no checkpoint file"),
    ],
)
def test_a_mistake_is_named_before_any_play(cli, arguments, message):
    code, _, err = cli(
        "evaluate", "pathfinder", *arguments, "--state", LEVEL[1], "--run-dir", "out"
    )
    assert (code, message in err, Path("out").exists()) == (2, True, False), err
