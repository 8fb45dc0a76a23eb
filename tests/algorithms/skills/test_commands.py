"""`record` and pathfinder, with skills whose buttons are known."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest

from sonic_agents import make_env
from sonic_agents.envs.pool import EnvPool
from sonic_agents.games.movies import read_bk2
from sonic_agents.runs.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from support.pathfinding import params
from support.runs import rows, settings

pytestmark = pytest.mark.usefixtures("no_jobs")
LEVEL = ("--games", "practice_easy")


@pytest.fixture
def skills(cli):
    """Skill 0 stands, 1 goes left, and 2 goes right."""
    code, _, err = cli(
        *("train", "dads", "--steps", 16, "--run-dir", "run", "--set", "log.video=false"),
        *settings(skills=3, n_envs=1, n_steps=8, batch_size=8, cnn="tiny"),
        *settings("env_params", actions="[NOOP,LEFT,RIGHT]"),
    )
    assert code == 0, err
    saved = load_checkpoint(Path("run/checkpoints/last.safetensors"))
    weights = {**saved.group("weights"), "headings": np.float32([[0, 0], [-1, 0], [1, 0]])}
    blocks = np.zeros((3, 3, 33), np.float32)  # For each action and skill: 32 features and a bias.
    blocks[..., -1] = 99 * np.eye(3)
    weights["action_net.weight"] = blocks.reshape(3, -1)
    save_checkpoint(Path("skills"), Checkpoint(saved.description, {"weights": weights}))
    return "--checkpoint", "skills"


def video(path):
    frames = imageio_ffmpeg.read_frames(path)
    width, height = next(frames)["size"]
    return np.array([np.frombuffer(f, np.uint8).reshape(height, width, 3) for f in frames])


def test_record_shows_the_skills_side_by_side(cli, skills):
    skills = (*skills, "--episodes", 1, *settings("env_params", max_episode_steps=40))
    code, out, err = cli("record", *skills, "--seconds", 2, "--out", "a.mp4", "a.gif", "a.bk2")
    assert (code, "2.0 s, 3 side by side" in out) == (0, True), err
    scores = [float(line.split()[-1]) for line in out.splitlines() if line.startswith("  skill")]
    assert scores[1] <= scores[0] == 0 < scores[2]
    assert scores[2] == round(read_bk2(Path("a.bk2")).plain_score(), 1)
    assert video("a.gif").shape[1:] == (224, 320, 3)
    frames = video("a.mp4")
    change = np.abs(frames[-2] - frames[0].astype(int)).reshape(2, 224, 2, 320, 3).mean((1, 3, 4))
    assert len(frames) == 122 and change[1, 0] > 5 * change[0, 0]  # Only the third has scrolled.
    assert frames[:, 230:, 330:].max() < 8  # There is no fourth.

    assert cli("record", *skills, *settings(skill=1), "--seconds", 1, "--out", "b.gif")[0] == 0
    assert video("b.gif").shape[1:] == (224, 320, 3)


def test_pathfinder_plays_skills_in_place_of_its_moves(cli, skills):
    from sonic_agents.algorithms.pathfinder.given import given_moves

    with make_env("Dasher-Genesis") as env:
        frame = env.reset()[0]
        given = given_moves(env, params(weights_path="skills", skill_steps=5), [Path("skills")])
    played = [
        (m.policy([frame] * given.frames_needed)[0], m.reluctance, m.steps) for m in given.moves
    ]
    assert played == [(("RIGHT",), 0, 5), ((), 60, 5), (("LEFT",), 120, 5)]
    # The Mega Drive has no button L2.
    Path("moves.yaml").write_text("train_params: {moves: {back: {pads: LEFT+L2}}}")
    short = ("--steps", 401, "--set", "env_params.max_episode_steps=400", "--config", "moves.yaml")
    code, _, err = cli("evaluate", "pathfinder", *skills, *LEVEL, *short, "--run-dir", "out")
    assert code == 0 and float(rows(Path("out/scores.csv"))[0]["score"]) > 200, err


def test_no_other_family_can_be_pathfinders_checkpoint(cli):
    cli("train", "actor-critic", "--steps", 1, "--run-dir", "run", "--set", "log.video=false")
    code, _, err = cli("evaluate", "pathfinder", "--checkpoint", "run", *LEVEL)
    assert (code, "not of ppo or diayn or dads" in err) == (2, True)


def test_the_other_method_goes_on_from_the_skills_and_outlasts_a_lost_emulator(
    cli, skills, monkeypatch
):
    step, kills = EnvPool.step, [True]

    def losing_one(pool, actions):
        result = step(pool, actions)
        if kills and kills.pop():
            os.kill(pool.pids[0], signal.SIGKILL)
        return result

    monkeypatch.setattr(EnvPool, "step", losing_one)
    short = settings(n_envs=2, n_steps=8, batch_size=8, lr=0)
    code, _, err = cli(
        "train",
        "diayn",
        *skills,
        "--steps",
        32,
        "--run-dir",
        "b",
        "--set",
        "log.video=false",
        *short,
    )
    assert (code, "no variable" in err) == (0, False), err
    weights = load_checkpoint(Path("b/checkpoints/last.safetensors")).group("weights")
    assert weights["action_net.weight"].max() == 99


def test_the_seed_reaches_torch_in_a_process_that_had_not_imported_it():
    script = (
        "import sys; from sonic_agents import registry;"
        "from sonic_agents.loops.agent_factory import make_agent;"
        "from sonic_agents.runs.resolving import resolve;"
        "spec, config = registry.find_agent('dads'), resolve('dads', []);"
        "assert 'torch' not in sys.modules; make_agent(spec, config, 7);"
        "print(sys.modules['torch'].initial_seed())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "7\n"
