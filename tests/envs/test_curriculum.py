from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from sonic_agents.config.env import EnvParams
from sonic_agents.config.starts import StartParams
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.curriculum import Curriculum, Start, StartKind
from sonic_agents.envs.level_replay import LevelReplay, replay_chances
from sonic_agents.envs.routes import make_routes
from sonic_agents.envs.saved_starts import SavedStarts
from sonic_agents.envs.wrappers import SAVED_START, SampleLevels, wrap
from sonic_agents.games.catalog import Level
from sonic_agents.games.recordings import read_recordings
from sonic_agents.runs.checkpoints import load_checkpoint
from support import movies
from support.runs import TINY, rows, settings

MEADOW = Level("Dasher-Genesis", "MeadowZone.Act1")
PALACE = Level("SonicAndKnuckles3-Genesis", "HiddenPalaceZone")
RIGHT = 1  # Of the default actions.


def test_replay_chances_by_hand():
    # The ranks are 2, 1 and 3, so at a temperature of 1/2 the weights are 1/4, 1 and 1/9.
    scores, ages = np.array([0.5, 0.9, 0.1]), np.array([1, 0, 3])
    by_score, by_age = np.array([9, 36, 4]) / 49, np.array([0.25, 0, 0.75])
    assert replay_chances(scores, ages, 0.5, 0.2) == pytest.approx(0.8 * by_score + 0.2 * by_age)


def test_level_replay_keeps_the_best_levels_and_draws_them_at_its_chance():
    params = StartParams(level_replay=0.6, level_buffer=40, level_staleness=0)
    replay, rng = LevelReplay(100_000, params), np.random.default_rng(0)
    for level in range(100):
        replay.record(level, float(level))
    restored = LevelReplay(100_000, params)
    restored.set_state(replay.get_state())
    assert sorted(restored.get_state()[:, 0]) == list(range(60, 100))
    drawn = Counter(restored.draw(rng) for _ in range(1000))
    assert sum(drawn[level] for level in range(100)) == pytest.approx(600, abs=50)
    assert drawn[99] > 5 * drawn[98] > 0


def test_a_levels_score_is_its_episodes_mean_advantage_across_rollouts():
    curriculum = Curriculum(10, StartParams(level_replay=0.5), [], 0)
    for start in (
        Start(StartKind.LEVEL, 7),
        Start(StartKind.RETRY),
        Start(StartKind.LEVEL, 2),
        Start(),
    ):
        curriculum.begin(0, start)
    curriculum.score_rollout(np.array([[1.0], [-2.0]]), np.array([[1], [0]]))
    curriculum.score_rollout(np.array([[6.0], [50], [-4], [9]]), np.array([[0], [1], [1], [1]]))
    assert curriculum.get_state()["levels"][:, :2].tolist() == [[7, 3], [2, 4]]


def test_route_starts_gather_where_the_policy_fails():
    params = StartParams(routes=("any",), route_chance=0.8)
    curriculum = Curriculum(1, params, [{"points": [None] * 50}], 0)
    for _ in range(2000):
        start = curriculum.draw()
        curriculum.end(start, 20 <= start.number < 25)
    starts = [curriculum.draw() for _ in range(500)]
    points = [start.number for start in starts if start.kind == StartKind.ROUTE]
    assert len(points) == pytest.approx(400, abs=40)
    assert np.mean([19 <= point < 26 for point in points]) > 0.8
    assert sum(point >= 22 for point in points) > 2 * sum(point < 22 for point in points)


def play(env, action):
    """The episode's rewards, its last `info`, and whether the game ended it."""
    rewards, is_over = [], False
    while not is_over:
        _, reward, terminated, truncated, info = env.step(action)
        rewards, is_over = [*rewards, reward], terminated or truncated
    return rewards, info, terminated


def open_starts(level, routes=(), limit=4500, **params):
    game = ContestEnv(level, limit, sticky_probability=0)
    starts = SavedStarts(SampleLevels(game, [level]), StartParams(**params), routes)
    return starts, wrap(starts, EnvParams(death_cost=1000, scale_rew=False))


@pytest.mark.parametrize("chance", [0.95, 0])
def test_a_failure_is_retried_from_before_the_last_progress(chance):
    starts, env = open_starts(MEADOW, limit=300, retry_chance=chance)
    with env:
        env.reset(seed=0)
        _, first, _ = play(env, RIGHT)
        score, _ = env.reset()[1][SAVED_START]
        assert starts.start.is_saved == bool(chance) == (score > 0)
        assert score < first["score"] - 50
        rewards, again, _ = play(env, RIGHT)
    assert again["score"] == pytest.approx(first["score"])
    assert (len(rewards) < first["length"]) == bool(chance)


def test_a_finish_from_a_route_is_paid_only_for_the_rest_and_is_no_death(stand_ins):
    path = movies.write("a.bk2", PALACE.state, [movies.RIGHT] * 700, PALACE.game)
    routes = make_routes(read_recordings([path]))
    assert len(routes[0]["points"]) == 663 // 32
    starts, env = open_starts(PALACE, routes, start_steps=30, retry_chance=0.95)
    with env:
        starts.order = Start(StartKind.ROUTE, 18)
        score, _ = env.reset(seed=0)[1][SAVED_START]
        rewards, info, terminated = play(env, RIGHT)
        assert 14 <= len(rewards) <= 20  # The point runs from frame 584 to frame 608, of 663.
        assert (terminated, starts.has_failed) == (True, False)
        assert info["score"] == pytest.approx(9963.167) == score + sum(rewards)

        starts.order = Start(StartKind.ROUTE, 1)
        for action, has_failed in ((RIGHT, False), (4, True)):
            env.reset()
            rewards, _, terminated = play(env, action)
            assert (len(rewards), terminated, starts.has_failed) == (30, False, has_failed)


def test_a_cut_off_episode_ends_on_its_own_last_picture():
    routes = make_routes(
        read_recordings([movies.write("a.bk2", MEADOW.state, [movies.RIGHT] * 40)])
    )
    game, frames = ContestEnv(MEADOW, sticky_probability=0), []
    starts = SavedStarts(SampleLevels(game, [MEADOW]), StartParams(start_steps=3), routes)
    starts.order = Start(StartKind.ROUTE, 0)
    with game:
        for repeat, decisions in ((1, 3), (2, 2)):
            env = wrap(starts, EnvParams(action_repeat=repeat, stack=1))
            env.reset(seed=0)  # Both must draw the same moment of the point.
            frames.append([env.step(RIGHT)[0] for _ in range(decisions)][-1])
    assert (frames[0] == frames[1]).all()


def test_ppo_logs_only_episodes_from_the_true_start_and_resumes_its_curriculum(cli, one_thread):
    movies.write("a.bk2", "DuneZone.Seed4", [movies.RIGHT] * 200)
    chosen = settings(routes="a.bk2", retry_chance=0.5, level_replay=0.5, start_steps=4)
    arguments = ("train", "ppo", *TINY, "--games", "practice_small", "--run-dir", "run")
    code, _, err = cli(
        *arguments, *chosen, "--set", "env_params.max_episode_steps=60", "--steps", 800
    )
    assert code == 0, err
    episodes, first = rows(Path("run/episodes.csv")), load_checkpoint(Path("run"))
    assert episodes and not any("Seed" in row["state"] or row["length"] == "4" for row in episodes)
    assert ("Dasher-Genesis", "DuneZone.Seed4") in first.description.levels
    saved = first.group("starts")
    assert len(saved["levels"]) > 0 and (saved["failures"] != 0.5).any()

    assert cli("train", "ppo", "--resume", "--run-dir", "run", "--steps", 802)[0] == 0
    resumed = load_checkpoint(Path("run")).group("starts")
    assert all((resumed[name] == saved[name]).all() for name in saved)
