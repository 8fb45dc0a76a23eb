import signal
import sys
from pathlib import Path

import psutil
import pytest

from sonic_agents.evaluation.scores import Score, level_means, mean_of
from support.runs import TINY, is_gone, rows, start, wait_for

pytestmark = pytest.mark.usefixtures("one_thread")

GAME, STATE = "Dasher-Genesis", "MeadowZone.Act1"
OWN_AGENT = """
import pathlib, time

def play(env, config, checkpoints):
    settings = config.agent_params
    with open("calls", "a") as file:
        file.write(f"{config.train_params.seed}\\n")
    assert not hasattr(env.unwrapped, "level")
    while True:
        assert env.reset(options={"level": ("Nothing", "None")})[1] == {}
        while pathlib.Path(f"pause{config.train_params.seed}").exists():
            time.sleep(0.1)
        if settings.get("fault") == "reset":
            env.reset()
        if settings.get("fault") == "crash":
            1 / 0
        while not any(env.step([button == settings.get("hold", 7) for button in range(12)])[2:]):
            pass
"""


@pytest.fixture
def evaluate(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("mine.py").write_text(OWN_AGENT)
    Path("one.csv").write_text(f"{GAME},{STATE}")
    yield lambda *arguments: cli("evaluate", "--games", "one.csv", "--run-dir", "out", *arguments)
    sys.modules.pop("mine", None)


def episodes(folder):
    return [(row["r"], row["l"]) for row in rows(Path(folder, "monitor.csv"))]


def test_means_worked_by_hand():
    table = [("a", 0, 1.0), ("a", 1, 3.0), ("b", 0, 8.0), ("b", 1, None), ("c", 0, None)]
    means = level_means([Score("g", state, seed, 1, 1, score) for state, seed, score in table])
    assert list(means.values()) == [(2, pytest.approx(1), 2), (8, None, 1), (None, None, 0)]
    assert mean_of(mean.value for mean in means.values()) == (5, pytest.approx(3), 2)


@pytest.mark.parametrize("agent", ["jerk", "ppo"])
def test_evaluate_and_serve_with_play_give_the_same_episodes(evaluate, agent):
    common = ("--steps", 300, "--seed", 4)
    settings = ["--set", "env_params.max_episode_steps=40"]
    if agent == "ppo":
        settings += ["--set", "train_params.n_steps=32", "--set", "train_params.lr=0.002"]
    assert evaluate(agent, *common, *settings)[0] == 0
    folder = Path("a" * 60, "b" * 60).absolute()  # Longer than a socket's address may be.
    with (
        start("play", agent, "--socket-dir", folder, "--wait", 90, *common, *settings) as player,
        start(
            "serve",
            GAME,
            STATE,
            "--socket-dir",
            folder,
            "--max-episode-steps",
            40,
            "--wait",
            90,
            *common,
        ) as referee,
    ):
        outputs = [process.communicate(timeout=120) for process in (player, referee)]
    assert (player.returncode, referee.returncode) == (0, 0), outputs
    assert episodes("results") == episodes(f"out/{GAME}/{STATE}/4")
    assert len(set(episodes("results"))) > 2


def test_a_users_agent_on_stand_ins_and_a_level_with_no_episode(evaluate, stand_ins):
    levels = (
        "SonicAndKnuckles3-Genesis,HiddenPalaceZone\nSonicTheHedgehog-Genesis,GreenHillZone.Act1\n"
    )
    Path("one.csv").write_text(levels * 2)
    code, out, err = evaluate("mine:play", "--steps", 167, "--seeds", 2, "--jobs", 2)
    assert code == 0, err
    table = [list(row.values())[1:] for row in rows(Path("out/scores.csv"))]
    assert [row[:4] for row in table[:2]] == [
        ["HiddenPalaceZone", seed, "1", "167"] for seed in "01"
    ]
    assert float(table[0][4]) == pytest.approx(9963.167, abs=0.01)
    assert table[2:] == [["GreenHillZone.Act1", seed, "0", "167", ""] for seed in "01"]
    assert "no episode ended  stand-in ROM" in out
    assert "Mean: 9,963.2 (1 of 2 levels" in out


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_after_an_interruption_finished_levels_are_skipped(evaluate, stop):
    arguments = ("mine:play", "--steps", 100, "--seeds", 2, "--jobs", 1)
    Path("pause1").touch()
    with start("evaluate", "--games", "one.csv", "--run-dir", "out", *arguments) as process:
        try:
            wait_for(lambda: Path("calls").exists() and Path("calls").read_text() == "0\n1\n")
            children = psutil.Process(process.pid).children()
        finally:
            process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    wait_for(lambda: children and all(map(is_gone, children)), 10)
    Path("pause1").unlink()
    assert evaluate(*arguments)[0] == 0
    assert Path("calls").read_text() == "0\n1\n1\n"
    assert [row["seed"] for row in rows(Path("out/scores.csv"))] == ["0", "1"]
    for change in (("--steps", 99), ("--set", "agent_params.hold=6"), ("--frozen",)):
        code, _, err = evaluate(*arguments, *change)
        assert (code, "holds another evaluation" in err) == (2, True)


def test_seconds_limit_the_wall_clock(evaluate):
    assert evaluate("simple", "--seconds", 0.5)[0] == 0
    assert 0 < int(rows(Path("out/scores.csv"))[0]["steps"]) < 50_000


@pytest.mark.usefixtures("no_jobs")
def test_a_level_that_the_checkpoint_trained_on_is_flagged(evaluate, cli):
    cli("train", "ppo", *TINY, "--games", "one.csv", "--steps", 2, "--run-dir", "run")
    Path("one.csv").write_text(f"{GAME},{STATE}\n{GAME},DuneZone.Seed1")
    code, out, _ = evaluate(
        "ppo", "--checkpoint", "run/checkpoints/last.safetensors", "--frozen", "--steps", 5
    )
    assert (code, ["trained on" in line for line in out.splitlines()[1:3]]) == (0, [True, False])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("mine:play --set agent_params.fault=reset", 2, "forbids a reset"),
        ("mine:play --set agent_params.fault=crash", 1, "ZeroDivisionError"),
        ("mine:nothing", 2, "has no function or AgentSpec nothing"),
        ("nowhere:play", 2, "needs the module nowhere"),
        ("jerk --checkpoint one.csv", 2, "takes no checkpoint"),
        ("ppo --checkpoint none --frozen", 2, "give --checkpoint"),
        ("ppo --checkpoint one.csv", 2, "not a checkpoint"),
        ("simple --run-dir .", 2, "neither empty nor an evaluation"),
        ("simple --games validation.csv", 2, "No ROM for"),
        ("simple --seconds nan", 2, "positive number"),
    ],
)
def test_faults_are_named_and_score_nothing(evaluate, arguments, status, message):
    code, out, err = evaluate(*arguments.split())
    assert (code, out, message in err, Path("out/scores.csv").exists()) == (
        status,
        "",
        True,
        False,
    ), err


def test_sigterm_ends_play_cleanly_and_serve_keeps_earlier_results(cli):
    monitor = Path("results/monitor.csv")
    monitor.parent.mkdir()
    monitor.write_text("r,l,t\n")
    with (
        start("serve", GAME, STATE, "--socket-dir", "s", "--wait", 90, "--seconds", 90) as referee,
        start("play", "simple", "--socket-dir", "s", "--wait", 90) as player,
    ):
        wait_for(lambda: Path("results/log.csv").exists() and rows(monitor))
        assert "Another run is using results" in cli("serve", GAME, STATE, "--socket-dir", "t")[2]
        player.terminate()
        assert (player.wait(20), referee.wait(20)) == (143, 0)
        assert "score" in referee.stdout.read()
    assert Path("results/earlier-1-monitor.csv").exists()
    assert not Path("s/sock").exists()


def test_a_careless_agent_ends_is_warned_of_and_is_not_confused_with_its_next_version(evaluate):
    swallows = "def play(env, *_):\n while True:\n  try: env.reset()\n  except Exception: pass\n"
    Path("careless.py").write_text(swallows)
    assert evaluate("careless.py:play", "--steps", 1)[0] == 0
    Path("careless.py").write_text("def play(env, *_):\n env.reset()\n")
    assert "careless has changed" in evaluate("careless.py:play", "--steps", 1)[2]
    _, _, err = evaluate(
        "careless:play", "--run-dir", "b", "--set", "env_params.max_episode_steps=9"
    )
    assert "returned before the budget" in err and "not the contest's 4500" in err
