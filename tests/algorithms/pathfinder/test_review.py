"""Starting afresh, when a map earns no more than the mean."""

import gc
import weakref

import gymnasium as gym
import pytest

from sonic_agents.algorithms.pathfinder import agent
from sonic_agents.algorithms.pathfinder.review import Review
from support.platformer import Platformer, Rewired
from support.runs import play_scores
from support.toy_levels import FINISHED

HURDLE = "\n S" + " " * 20 + "#" + " " * 8 + "G\n" + "#" * 40


def given_up(scores, steps=50, spell=100):
    review = Review(spell)
    return [number for number, score in enumerate(scores, 1) if review.gives_up_after(score, steps)]


def test_reviews_on_a_case_worked_by_hand():
    # The spells' means are 2, 6, 5, 4, 1 and 5. Those of all play are 2, 4, 4.3, 4.25, 3.6 and 3.8.
    assert given_up([1, 3, 6, 6, 9, 1, 4, 4, 1, 1, 5, 5]) == [8]


def test_a_map_that_is_stuck_has_two_spells_and_one_that_has_learnt_is_kept():
    assert given_up([1179.1] * 400) == list(range(4, 401, 4))
    assert given_up([7] * 4, steps=150) == [2, 4]
    assert given_up([1] + [9] * 99) == []
    assert given_up([7] * 12, spell=0) == []


def test_a_few_deaths_do_not_cost_it_a_map_that_finishes():
    finishes = [9900] * 20
    assert given_up(finishes * 3 + [500] + finishes[1:], spell=1000) == []
    assert given_up(finishes * 3 + [500] * 2 + finishes[2:], spell=1000) == [80]


def test_the_later_maps_of_one_seed_do_not_repeat_those_of_the_next(monkeypatch):
    seeds = []

    class Noted(agent.Pathfinder):
        def __init__(self, env, params, *others):
            seeds.append(params.seed)
            super().__init__(env, params, *others)

    monkeypatch.setattr(agent, "Pathfinder", Noted)
    for seed in (1, 2):
        values = {"train_params": {"frozen": True, "seed": seed, "weights_path": None}}
        play_scores("pathfinder", Platformer(HURDLE, max_steps=5), 3, values)
    assert len(set(seeds)) == len(seeds) >= 6


class Spoilt(gym.Wrapper):
    """After three episodes, another button jumps. What he has learnt is then wrong."""

    resets = 0

    def reset(self, **options):
        self.resets += 1
        if self.resets == 4:
            self.env = Rewired(self.env, "A")
        return self.env.reset(**options)


@pytest.mark.parametrize("steps", [0, 300])
def test_a_fresh_start_cures_what_he_has_learnt_wrong_and_frees_the_old_map(
    steps, monkeypatch, caplog
):
    caplog.set_level("INFO")
    living, alive = weakref.WeakSet(), []

    class Counted(agent.Pathfinder):
        def play_episode(self):
            living.add(self.planner)
            alive.append(len(living))
            super().play_episode()

    monkeypatch.setattr(agent, "Pathfinder", Counted)
    values = {"train_params": {"review_steps": steps, "weights_path": None}}
    gc.disable()
    try:
        scores = play_scores("pathfinder", Spoilt(Platformer(HURDLE, max_steps=400)), 9, values)
    finally:
        gc.enable()
    finishes = [score > FINISHED for score in scores]
    assert all(finishes[1:3]) and not finishes[3] and max(alive) == 1
    assert ("starts afresh" in caplog.text) == bool(steps)
    assert all(finishes[-3:]) if steps else not any(finishes[-3:])
