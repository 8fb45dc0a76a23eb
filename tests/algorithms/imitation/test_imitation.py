import math
import re
import shutil
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import sonic_agents
from sonic_agents.algorithms.imitation import agent as imitation
from sonic_agents.algorithms.imitation.examples import (
    discounted_returns,
    make_examples,
    nearest_actions,
)
from sonic_agents.config.layers import Source
from sonic_agents.envs.pads import action_pads
from sonic_agents.envs.wrappers import wrap
from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.movies import Movie
from sonic_agents.games.recordings import read_recordings
from sonic_agents.games.rules import BUTTONS
from sonic_agents.games.store import put_state
from sonic_agents.ppo.student import student_loss
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.runs.resolving import resolve
from support.movies import DOWN, LEFT, RIGHT, A, B, write
from support.runs import rows, same, settings

pytestmark = pytest.mark.usefixtures("one_thread")
GAME = "Dasher-Genesis"


def test_the_loss_by_hand():
    log_probs = torch.tensor([[0.25, 0.75], [0.6, 0.4]]).log()
    policies, values, returns = (
        torch.tensor([[0, 1], [0.25, 0.75]]),
        torch.ones(2),
        torch.tensor([3.0, 1]),
    )
    loss = student_loss(log_probs, values, policies, returns, vf_coef=0.5)
    policy = -(math.log(0.75) + 0.25 * math.log(0.6) + 0.75 * math.log(0.4)) / 2
    assert [float(part) for part in loss] == pytest.approx([policy + 0.5, policy, 1, 0.5])
    assert discounted_returns([1, 0, 8], 0.5).tolist() == [3, 4, 8]


def test_a_persons_buttons_become_the_nearest_action():
    actions = action_pads([["LEFT"], ["RIGHT"], ["RIGHT", "B"], ["DOWN"]], BUTTONS)
    cases = ([RIGHT | A] * 8, [RIGHT] * 5 + [RIGHT | B] * 3, [LEFT] * 3 + [DOWN] * 5, [0] * 8)
    chances = np.array([nearest_actions(pads, actions, all_jump=True) for pads in cases])
    assert chances == pytest.approx(np.array([*np.eye(4)[[2, 1, 3]], [1 / 3, 1 / 3, 0, 1 / 3]]))


def test_an_example_is_what_the_policy_would_have_seen_before_its_action():
    config = resolve("imitation", [Source("test", {"train_params": {"label_smoothing": 0.3}})])
    actions, level = [1, 1, 3, 3, 0, 4], Level(GAME, "DuneZone.Act1")
    with wrap(sonic_agents.make_env(*level, sticky_probability=0), config.env_params) as env:
        first = env.reset()[0]
        seen, rewards = zip(*(env.step(action)[:2] for action in actions), strict=True)
        movie = Movie(level, env.unwrapped.pads)
    examples = make_examples([movie], config, np.empty((6, *first.shape), np.uint8))
    assert (examples.observations == [first, *seen[:-1]]).all()
    assert examples.policies == pytest.approx(0.7 * np.eye(6)[actions] + 0.05)
    assert examples.returns == pytest.approx(discounted_returns(rewards, config.train_params.gamma))


@pytest.mark.usefixtures("no_jobs")
def test_it_learns_what_was_pressed_on_each_level_and_others_go_on_from_it(cli):
    write("movies/a.bk2", "DuneZone.Act1", [DOWN] * 80)
    write("movies/more/b.BK2", "CavernZone.Seed5", [LEFT] * 80)
    short = {"env_params.max_episode_steps": 6, "log.video": False, "train_params.batch_size": 16}
    run = sonic_agents.train(
        "imitation", movies="movies", steps=1600, settings=short, run_dir="run"
    )
    agent = sonic_agents.load_agent(run)
    for state, button in (("DuneZone.Act1", "DOWN"), ("CavernZone.Seed5", "LEFT")):
        with sonic_agents.make_env(GAME, state) as env:
            frame, pressed = env.reset()[0], []
        for _ in range(40):
            agent.reset()
            pressed.append(agent.act(frame).nonzero()[0].tolist() == [BUTTONS.index(button)])
        assert np.mean(pressed) > 0.6  # By chance, a sixth.
    learnt = load_checkpoint(run.checkpoint)
    assert [level.state for level in learnt.description.levels] == [
        "DuneZone.Act1",
        "CavernZone.Seed5",
    ]

    assert cli("train", "imitation", "--resume", "--run-dir", "run", "--steps", 1632)[0] == 0
    assert rows(Path("run/progress.csv"))[-1]["steps"] == "1632"
    more = ("--checkpoint", "run", "--games", "practice_easy", "--steps", 20)
    still = (*settings(lr=0, n_envs=1), "--set", "log.video=false")
    assert cli("train", "ppo", *more, *still, "--run-dir", "ppo")[0] == 0
    assert same(*(load_checkpoint(Path(name)).group("weights") for name in ("run", "ppo")))
    assert cli("evaluate", "pathfinder", *more)[0] == 0


def test_movies_that_must_not_or_cannot_be_used_are_skipped_with_the_reason(
    stand_ins, store, caplog
):
    sonic, sonic_2 = "SonicTheHedgehog-Genesis", "SonicTheHedgehog2-Genesis"
    write("m/good.bk2", "GreenHillZone.Act3", [RIGHT] * 8, sonic)
    write("m/renamed.bk2", "GreenHillZone.Act2", [RIGHT] * 8, sonic)
    write("m/no_rom.bk2", "EmeraldHillZone.Act1", [RIGHT] * 8, sonic_2)
    write("m/held_out.bk2", "DuneZone.Seed3", [RIGHT] * 8)
    write("m/final.bk2", "MeadowZone.Seed950000", [RIGHT] * 8)
    write("m/menus.bk2", "PowerOn", [RIGHT] * 200, sonic)
    Path("m/damaged.bk2").write_bytes(b"PK")
    Path("m/._good.bk2").write_bytes(b"\0\5\26\7")
    with closing(Emulator(level := Level(GAME, "MeadowZone.Act3"), plain=True)) as emulator:
        emulator.advance([RIGHT] * 60)
        midway = emulator.console_state()
    Movie(level, [RIGHT] * 8, midway).write_bk2(Path("m/midway.bk2"))
    shutil.rmtree(next(store.glob(f"{sonic_2}*")))
    caplog.clear()

    (used,) = read_recordings(["m", "m/good.bk2"], [Level(GAME, "DuneZone.Seed3")])
    assert used.movie.level == (sonic, "GreenHillZone.Act3")
    assert len(caplog.messages) == 8
    for reason in (
        "good.bk2 never finishes its level",
        "renamed.bk2: it is of GreenHillZone.Act2, which is a validation level",
        "midway.bk2: it is of MeadowZone.Act3, which is a validation level",
        f"no_rom.bk2: No ROM for {sonic_2}",
        "held_out.bk2: it is of DuneZone.Seed3, which is one of this run's held-out",
        "final.bk2: it is of MeadowZone.Seed950000, which is a validation level",
        "menus.bk2: its episode ends at once",
        "damaged.bk2: is not a whole .bk2",
    ):
        assert reason in caplog.text


def test_an_unfinished_route_of_solve_is_skipped_with_the_reason(cli):
    solve = ("solve", "--state", "DuneZone.Seed2", "--workers", 1, "--seconds", 0.01)
    cli(*solve, "--out", "short.bk2")
    code, _, err = cli("train", "imitation", "--movies", "short.bk2", "--steps", 8)
    assert code == 2 and "short.bk2: `solve` ran out of time" in err, err


@pytest.fixture
def long_tail():
    """An episode of a few seconds, and then many frames that are never played."""
    return write("long.bk2", "Level1", [0] * 100_000, "Airstriker-Genesis")


def test_memory_is_set_aside_only_for_the_frames_of_the_episode(cli, long_tail, monkeypatch):
    asked = []

    def no_room(shape, dtype):
        asked.append(shape[0])
        raise MemoryError  # As under ulimit -v.

    monkeypatch.setattr(imitation, "np", SimpleNamespace(**vars(np) | {"empty": no_room}))
    code, _, err = cli("train", "imitation", "--movies", long_tail, "--steps", 8)
    assert code == 2 and "more than this process may have" in err, err
    seconds = int(re.search(r"used only up to (\d+) s", err)[1])
    assert (seconds - 1) * 60 < asked[0] * 8 < (seconds + 1) * 60 < 10_000


def test_states_with_the_same_variables_are_told_apart():
    with closing(Emulator(level := Level("Airstriker-Genesis", "Level1"), plain=True)) as emulator:
        emulator.advance([RIGHT] * 20)
        put_state(level.game, "Level1.Saved1", emulator.console_state())
    paths = [write(f"{n}.bk2", n, [LEFT] * 8, level.game) for n in ("Level1.Saved1", "Level1")]
    assert [each.movie.level.state for each in read_recordings(paths)] == [
        "Level1.Saved1",
        "Level1",
    ]


@pytest.mark.parametrize("agent", [("imitation", "--movies"), ("ppo", "--set")])
def test_a_sweep_does_not_rank_on_the_levels_of_its_movies(cli, agent):
    path = write("a.bk2", "MeadowZone.Act4", [RIGHT] * 80)
    given = (*agent, f"train_params.routes={path}" if "ppo" in agent else path)
    code, _, err = cli("sweep", *given, "--grid", "train_params.lr=0.1,0.2", "--run-dir", "sweep")
    assert (code, "held-out levels are trained on too" in err) == (2, True), err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("imitation",), "Give --movies"),
        (("imitation", "--games", "practice_easy"), "Give --movies"),
        (("imitation", "--movies", "absent"), "no movie or folder"),
        (("imitation", "--movies", "v.bk2"), "v.bk2 can be used"),
        (
            ("imitation", "--movies", "a.bk2", "--games", "practice_easy"),
            "not in the run's list",
        ),
        (
            ("imitation", "--movies", "a.bk2", "--set", "train_params.policy=lstm"),
            "should be 'cnn'",
        ),
        (("ppo", "--movies", "a.bk2"), "train_params.routes"),
    ],
)
def test_mistakes_leave_no_run(cli, arguments, message):
    write("a.bk2", "DuneZone.Act1", [RIGHT] * 8)
    write("v.bk2", "DuneZone.Act2", [RIGHT] * 8)
    code, _, err = cli("train", *arguments, "--run-dir", "run")
    assert (code, message in err, Path("run").exists()) == (2, True, False), err
