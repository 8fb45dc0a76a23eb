"""Whole episodes on toys with Sonic's habits, none of which running and jumping at random pass."""

import gymnasium as gym
import pytest

from sonic_agents.algorithms.pathfinder.given import Given
from sonic_agents.algorithms.pathfinder.moves import Move
from sonic_agents.games.rules import BUTTONS
from support.pathfinding import play
from support.platformer import Platformer, Rewired
from support.runs import play_scores
from support.toy_levels import FINISHED, LEVELS, SPIKES, WALL

OPEN = "\n" * 6 + " S" + " " * 150 + "G\n" + "#" * 160
QUICK = ("pits", "dead end", "loop")
UNSEEN = pytest.mark.xfail(reason="It sees a platform only against open air.", strict=True)


def keeps_finishing(scores):
    return sum(score > FINISHED for score in scores[-5:]) >= 4


def deaths(agent):
    return [(x, y) for x, y, count in agent.chart.drawing().deaths for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        pytest.param(
            name,
            seed,
            marks=[pytest.mark.slow] * (seed > 0 or name not in QUICK)
            + [UNSEEN] * (name == "ferry"),
        )
        for name in LEVELS
        for seed in (0, 1)
    ],
)
def test_it_finds_the_way_and_keeps_it(name, seed):
    game = Platformer(LEVELS[name], water=1 if name == "water" else None)
    agent, episodes = play(game, 30_000, seed, keeps_finishing)
    assert keeps_finishing([episode.score for episode in episodes])
    visits = agent.chart.drawing().visits
    if name == "tower":
        assert min(y for _, y, _ in visits) < -32 * 32
    if name == "left of the start":
        assert min(x for x, _, _ in visits) < -300


@pytest.mark.parametrize("name", ["dead end", "left of the start", "spin dash"])
def test_random_jumps_to_the_right_do_not(name):
    values = {"train_params": {"jump_prob": 0.2}}
    assert max(play_scores("jerk", Platformer(LEVELS[name], max_steps=400), 3, values)) < FINISHED


@pytest.mark.parametrize("controls", [("B", None), ("C", None), ("A", "B"), ("B", "C")])
def test_it_finds_the_buttons_and_measures_the_body_with_no_word_from_the_game(controls):
    agent, episodes = play(Rewired(Platformer(OPEN), *controls), 1500, until=lambda s: len(s) == 2)
    physics = agent.bodies[0].physics
    assert agent.player.pad.controls == controls and episodes[-1].score > FINISHED
    assert physics.top_speed == pytest.approx(24, abs=1.5)
    assert physics.gravity == pytest.approx(3.5, abs=0.5)
    assert physics.jump_falls[-1].cumsum().min() == pytest.approx(-94, abs=6)


def test_without_height_the_map_is_flat_and_it_still_goes_right():
    agent, episodes = play(Platformer(OPEN), 1000, until=len, height=False)
    assert {y for _, y, _ in agent.chart.drawing().visits} == {0} and episodes[0].score > FINISHED


def test_a_death_is_put_where_it_happened_not_where_the_body_fell():
    agent, episodes = play(Platformer(SPIKES, dying_frames=100), 3000, until=lambda s: len(s) == 4)
    assert len(deaths(agent)) == len(episodes) == 4
    assert all(x > 600 and -64 <= y <= 0 for x, y in deaths(agent))


def test_it_goes_on_exploring_in_a_stuck_episode_and_ends_it_at_the_wall():
    agent, (episode,) = play(Platformer(WALL), 4501)
    assert (episode.length, deaths(agent)) == (4500, [])
    assert len(agent.chart.drawing().visits) > 30 and episode.score > 0.9 * 9000 * 18.5 / 22.5


@pytest.mark.parametrize("pays", [True, False])
def test_a_prior_gets_steps_only_as_far_as_it_pays(pays):
    asked = []

    def policy(frames):
        asked.append(len(frames))
        return [("RIGHT" if pays else "DOWN",)] * 2

    given = Given([Move([("RIGHT",)], 16, policy=policy)], has_prior=True, frames_needed=3)
    _, episodes = play(Platformer(OPEN), 1500, until=len, given=given)
    assert episodes[0].score > FINISHED and set(asked) == {3}
    assert 2 * len(asked) > 150 if pays else 2 * len(asked) < 70


@pytest.mark.parametrize("longest", [3, 60])
def test_a_jump_is_watched_for_at_most_the_longest_jump(longest):
    player = play(Platformer(OPEN), 1500, until=len, longest_jump=longest)[0].player
    player.reset()
    for _ in range(10):
        player.step(("RIGHT",))
    player.play(Move([("jump",)], 2, lands=True), 60)
    assert (player.steps == 10 + 2 + 3) == (longest == 3)


class Chased(gym.Wrapper):
    """He dies if he has not left the start after 25 steps."""

    def reset(self, **options):
        self._steps = 0
        return self.env.reset(**options)

    def step(self, action):
        frame, reward, terminated, *rest = self.env.step(action)
        self._steps += 1
        return frame, reward, terminated or (self._steps == 25 and self.env.x < 100), *rest


def test_a_start_at_which_standing_still_kills_does_not_leave_it_blind():
    agent, episodes = play(Chased(Platformer(OPEN)), 1500)
    assert episodes[0].length == 25 and agent.player.tracker.hero and agent.trials.jumps == ["B"]
    assert max(episode.score for episode in episodes) > FINISHED


def test_an_episode_that_is_cut_short_is_no_death_and_the_next_ends_at_the_wall():
    agent, episodes = play(Platformer(WALL, max_steps=600), 2000, until=lambda s: len(s) == 2)
    assert (agent.experience.clock, deaths(agent)) == (600, [])
    assert episodes[1].score > 0.9 * 9000 * 18.5 / 22.5


class DiesOnce(gym.Wrapper):
    """When he first presses `button` with RIGHT."""

    def __init__(self, env, button):
        super().__init__(env)
        self._button, self.has_died = BUTTONS.index(button), False

    def step(self, action):
        frame, reward, terminated, *rest = self.env.step(action)
        is_run = action[self._button] and action[BUTTONS.index("RIGHT")]
        dies = is_run and not self.has_died
        self.has_died |= dies
        return frame, reward, terminated or bool(dies), *rest


def test_a_death_in_the_search_for_the_run_button_does_not_end_that_search():
    game = DiesOnce(Rewired(Platformer(OPEN), "B", "C"), "C")
    agent, _ = play(game, 1500, until=lambda scores: len(scores) == 2)
    assert game.has_died and agent.player.pad.controls == ("B", "C")


def test_a_death_past_the_contests_width_is_no_finish():
    game = gym.wrappers.TransformReward(Platformer(SPIKES), lambda reward: 3 * reward)
    agent, episodes = play(game, 3000, until=lambda scores: len(scores) == 3)
    assert min(episode.score for episode in episodes[1:]) > FINISHED
    assert deaths(agent) and not agent.planner.goals.finish_prize()
