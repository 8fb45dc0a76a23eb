"""A skill as a move, on level ground."""

import pytest

from sonic_agents.algorithms.pathfinder.moves import Player
from sonic_agents.contest.contestant import ContestantEnv
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.runs.resolving import resolve
from support.platformer import Platformer


@pytest.fixture
def game():
    return Platformer("\n" * 6 + " S" + " " * 90 + "G\n" + "#" * 99)


@pytest.fixture
def player(game):
    env = ContestantEnv(Referee(game, Budget(1000), 0), game.max_steps)
    player = Player(env, resolve("pathfinder", []).train_params, 1)
    player.reset()
    return player


def test_a_skill_that_runs_plays_for_its_steps_and_chooses_as_often_as_it_did_in_training(player):
    asked_at = []

    def run(frames):
        asked_at.append(player.steps)
        return ["RIGHT"]

    player.play_skill(run, hold=2, steps=5)
    assert (player.steps, asked_at) == (5, [0, 2, 4])


def test_a_skill_that_holds_the_jump_button_jumps_each_time_and_plays_until_it_lands(game, player):
    player.play_skill(lambda frames: ["RIGHT"], hold=1, steps=30)
    assert player.senses.sees_height  # It learns the hero's look from a run.
    ground = game.y
    for _ in range(3):
        heights = []

        def jump(frames, heights=heights):
            heights.append(ground - game.y)
            return ["RIGHT", "B"]

        player.play_skill(jump, hold=1, steps=1)
        assert max(heights) > 80 and game.grounded
        assert len(heights) < 20  # The jump itself takes 15 steps.
