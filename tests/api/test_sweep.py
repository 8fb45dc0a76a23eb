"""`sweep`, on an agent whose best setting is known: the greedier the bandit, the better."""

import math
from pathlib import Path
from statistics import fmean

import pytest

from sonic_agents.evaluation.scores import Score
from sonic_agents.games.level_lists import read_levels
from sonic_agents.runs.resolving import resolve
from sonic_agents.sweeps import space
from sonic_agents.sweeps.levels import choose_levels
from sonic_agents.sweeps.ranking import mean_over_seeds
from sonic_agents.sweeps.search import search
from support.runs import rows

pytestmark = pytest.mark.usefixtures("own_code")

SHORT = ("--steps", 300, "--eval-steps", 66, "--set", "env_params.max_episode_steps=10")
LEVELS = ("--games", "practice_easy.csv", "--eval-games", "Dasher-Genesis/DuneZone.Act2")
SWEEP = ("sweep", "bandit:SPEC", *SHORT, *LEVELS, "--run-dir", "all")


def test_a_grid_is_ranked_on_held_out_levels_and_goes_on_where_it_was(cli):
    code, out, err = cli(*SWEEP, "--grid", "train_params.greed=0,0.9", "--seeds", 2)
    assert code == 0, err
    ranking = rows(Path("all/ranking.csv"))
    assert [(row["train_params.greed"], row["seeds"]) for row in ranking] == [
        ("0.9", "2"),
        ("0", "2"),
    ]
    scores = [rows(path)[0] for path in Path("all/held_out/greed=0.9").glob("*/scores.csv")]
    assert {row["state"] for row in scores} == {"DuneZone.Act2"}
    assert float(ranking[0]["score"]) == pytest.approx(fmean(float(row["score"]) for row in scores))
    assert f"{float(ranking[0]['score']):,.1f} " in out and "+-" not in out
    assert "all/report.html" in out and "greed=0.9" in Path("all/report.html").read_text()

    last = Path("all/training/greed=0/seed-0/checkpoints/last.safetensors")
    before = last.stat().st_mtime_ns
    assert cli(*SWEEP, "--grid", "train_params.greed=0,0.5")[0] == 0
    assert last.stat().st_mtime_ns == before and Path("all/held_out/greed=0.5/seed-0").exists()
    code, _, err = cli(*SWEEP, "--grid", "train_params.greed=0", "--steps", 301)
    assert (code, "train_params.max_steps was 300" in err) == (2, True)


@pytest.mark.usefixtures("no_jobs")
def test_a_run_that_has_had_its_time_is_not_trained_again(cli):
    timed = (*SWEEP, "--steps", "100M", "--grid", "train_params.max_seconds=0.2")
    assert "Training bandit" in cli(*timed)[2]
    code, _, err = cli(*timed)
    assert (code, "Training bandit" in err) == (0, False), err


@pytest.mark.usefixtures("no_jobs")
def test_optuna_tunes_an_agent_that_does_not_train_and_repeats_its_choices(cli):
    sweep = (
        "sweep",
        "jerk",
        *SHORT[2:],
        *LEVELS[2:],
        "--run-dir",
        "all",
        "--grid",
        "train_params.jump_prob=0.01..1",
    )
    assert cli(*sweep, "--trials", 2)[0] == 0
    first = set(Path("all/held_out").iterdir())
    assert cli(*sweep, "--trials", 3)[2].count("Skipping 1") == 2
    assert first < set(Path("all/held_out").iterdir()) and not Path("all/training").exists()
    assert len(rows(Path("all/ranking.csv"))) == 3


def test_optuna_follows_the_scores():
    def late_misses(seed):
        tried = []

        def score(combination):
            tried.append(abs(math.log10(combination["a.x"]) + 4))
            return -tried[-1]

        search(space.read_space(["a.x=1e-5..1", "a.n=1..4", "a.c=p,q"]), 30, seed, score)
        return fmean(tried[15:])

    assert fmean(map(late_misses, range(3))) < 1.2  # Draws at random miss by 1.7.


@pytest.mark.usefixtures("no_jobs")
def test_a_combination_that_diverges_is_ranked_last_and_stops_no_other(cli, one_thread):
    sweep = ("sweep", "actor-critic", *SHORT, *LEVELS, "--steps", 30, "--run-dir", "all")
    code, _, err = cli(*sweep, "--grid", "train_params.lr=1e30,1e-3")
    assert code == 0, err
    assert [row["problem"] for row in rows(Path("all/ranking.csv"))] == ["", "diverged"]


def test_values_are_yaml_and_any_of_them_makes_a_plain_folder_name():
    choices = space.read_space(["a.size=[8, 9],[16,18]", "a.lr=1e-4,0.0001,2", "b.name=../x,=y"])
    assert choices == {"a.size": [[8, 9], [16, 18]], "a.lr": [1e-4, 2], "b.name": ["../x", "=y"]}
    labels = [space.label_of(combination) for combination in space.grid(choices)]
    assert (len(set(labels)), labels[0]) == (8, "lr=0.0001,name=..%2Fx,size=[8,9]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--grid train_params.gred=1", "Did you mean train_params.greed"),
        ("--grid train_params.greed=0,x", "--grid: train_params.greed is 'x'"),
        ("--grid greed=1", "write section.key=a,b"),
        ("--grid train_params.greed=0..1", "needs --trials"),
        ("--grid train_params.greed=1..0 --trials 2", "from a lower number"),
        ("--grid env_params.budget=20,200", "cannot be ranked"),
        ("--grid log.recent_episodes=1,2", "would change no score"),
        ("--grid train_params.episodes_per_round=1,2", "would change nothing"),
        ("--grid train_params.greed=0 --set train_params.episodes_per_round=2", "does nothing"),
        ("--grid train_params.greed=0..1 --trials 10001", "over the limit"),
        ("--grid train_params.seed=0,1", "--seeds"),
        ("--grid train_params.greed=0 train_params.greed=1", "given twice"),
        ("--grid train_params.greed=0 --eval-games practice_easy", "share no level"),
        ("--grid train_params.greed=0 --run-dir .", "neither empty nor a sweep"),
    ],
)
def test_mistakes_are_found_before_anything_starts(cli, arguments, message):
    code, _, err = cli(*SWEEP, *arguments.split())
    assert (code, message in err, Path("all").exists()) == (2, True, False), err


def test_by_default_it_trains_and_ranks_on_training_levels_that_are_apart():
    sources, held_out = choose_levels("ppo", [])
    trained = read_levels(resolve("ppo", sources).env_params.game_states)
    assert sorted(trained + held_out) == sorted(read_levels("practice_train.csv"))


def test_a_seed_with_no_ended_episode_on_a_level_does_not_move_the_rank():
    def seed(number, easy, hard):
        levels = {"easy": easy, "hard": hard}
        return [Score("game", state, number, 1, 10, score) for state, score in levels.items()]

    seeds = [seed(0, 900, 100), seed(1, 1100, None), seed(2, None, None)]
    assert mean_over_seeds(seeds) == pytest.approx((550, 50, 2))
    assert mean_over_seeds(seeds[2:]) == (None, None, 0)
