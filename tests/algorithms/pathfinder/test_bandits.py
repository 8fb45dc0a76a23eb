"""The prior, the waits and each move get steps only as far as they pay."""

from types import SimpleNamespace

import numpy as np
import pytest

from sonic_agents.algorithms.pathfinder.gambles import Gambles
from sonic_agents.algorithms.pathfinder.lead import Lead
from sonic_agents.algorithms.pathfinder.model.body import Body
from sonic_agents.algorithms.pathfinder.moves import Move
from sonic_agents.algorithms.pathfinder.plan.planner import Choice
from sonic_agents.algorithms.pathfinder.player import Step
from sonic_agents.algorithms.pathfinder.repertoire import Repertoire
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.algorithms.pathfinder.timing import Timing
from sonic_agents.algorithms.pathfinder.trust import Trust


def test_the_prior_leads_at_first_and_for_as_long_as_it_gains_more():
    trust = Trust()
    assert trust.favours_prior(20)
    trust.note(True, 40 * 15, 40)  # (600 + 800) / 80 is above half of the top speed.
    assert trust.favours_prior(20)
    trust.note_death(True, 60)  # 1,400 / 340 is not.
    assert not trust.favours_prior(20)
    trust.note(False, 0, 500)  # The planner is stuck: 1,000 / 600.
    assert trust.favours_prior(20)


@pytest.mark.parametrize(
    ("priors", "own", "has_finish", "led"),
    [(9500, 0, True, 12), (9500, 0, False, 9), (6000, 3000, True, 9), (3000, 6000, True, 3)],
)
def test_on_known_ground_the_one_that_scores_more_takes_the_episodes(priors, own, has_finish, led):
    trust, episodes = Trust(), []
    for _ in range(12):
        trust.begin_episode(20, has_finish)
        episodes.append(trust.has_episode)
        trust.note_score(priors if trust.has_episode else own)
    assert sum(episodes) == led


def test_an_episode_that_began_with_a_rush_does_not_use_up_the_planners_turn():
    trust, episodes = Trust(), []
    for _ in range(8):
        trust.begin_episode(20, False)  # A rush's, whose score is not noted.
        trust.begin_episode(20, False)
        episodes.append(trust.has_episode)
        trust.note_score(6000 if trust.has_episode else 3000)
    assert episodes == [True, True, True, False] * 2


@pytest.mark.parametrize(("pixels", "keeps_it"), [(20, True), (0, False)])
def test_on_known_ground_the_prior_keeps_its_turn_while_it_gets_on_by_short_moves(pixels, keeps_it):
    goals = SimpleNamespace(front=9000.0, stalled_steps=0, knows_finish=True)
    lead, place = Lead(7, goals, Body()), Place()
    lead.begin_episode()
    for _ in range(20):
        start, place = place, Place(place.x + pixels)
        lead.note_move(Choice(0, start, None), place, 4)
    assert (lead.priors_move(place) == 7) == keeps_it


def test_he_gambles_only_while_he_gets_nowhere_and_less_if_it_never_pays():
    repertoire = Repertoire([Body()], [])

    def count(xs):
        gambles, trail = Gambles(repertoire, np.random.default_rng(0)), []
        steps = (trail.append(Step((), Place(x))) or gambles.draw(trail, 8.0) for x in xs)
        return sum(move is not None for move in steps)

    assert count(range(0, 48_000, 5)) == 0
    assert count([0] * 9600) == pytest.approx(0.4 * 9600 / 48, rel=0.2)
    for _ in range(36):
        repertoire.note_trial(repertoire.improvising, False)
    assert count([0] * 9600) == pytest.approx(0.1 * 9600 / 48, rel=0.4)


def waits_chosen(is_safe, count=8, episodes=150, longest=64):
    timing, waits = Timing(count, longest, np.random.default_rng(0)), []
    for _ in range(episodes):
        timing.begin_episode()
        assert timing.wait_at(0, 100) == 0
        waits.append(timing.wait_at(900, 1000))
        timing.wait_at(1500, 1600) if is_safe(waits[-1]) else timing.note_death(1000, 1100)
    return waits


def test_it_finds_the_one_wait_that_works_and_keeps_it():
    waits = waits_chosen(lambda wait: wait == 40)
    assert waits[:5] == [0] * 5 and waits[-50:].count(40) >= 45


def test_where_waiting_does_not_help_it_seldom_waits():
    chance = np.random.default_rng(1)
    assert waits_chosen(lambda wait: chance.random() < 0.6)[-100:].count(0) >= 70


def test_with_no_timed_moves_it_never_waits():
    assert set(waits_chosen(lambda wait: False, count=0)) == {0}


def test_a_move_that_finds_nothing_loses_its_appeal_and_a_reluctant_one_starts_lower():
    given = [Move([("UP",)], 1), Move([("DOWN",)], 1), Move([("UP",)], 1, reluctance=600)]
    repertoire = Repertoire([Body()], given)
    useless, useful, reluctant = range(repertoire.improvising + 1, repertoire.improvising + 4)
    for _ in range(12):
        repertoire.note_trial(useless, False)
    repertoire.note_trial(useful, True)
    assert repertoire.appeals()[[useless, useful, reluctant]] == pytest.approx(
        [0.4 / 2, 0.4 * 2 / (1 + 1 / 12), 0.4 / np.e]
    )


def test_invented_moves_are_kept_until_there_is_no_room():
    repertoire, move = Repertoire([Body()], []), Move([("UP",)], 1)
    indices = [repertoire.invent(move) for _ in range(11)]
    repertoire.fit()
    assert indices[-1] is None and all(repertoire.moves[i] is move for i in indices[:-1])


@pytest.mark.parametrize(("count", "longest"), [(1, 300), (3, 64), (2, 5)])
def test_the_longest_wait_is_the_cycle(count, longest):
    assert max(waits_chosen(lambda wait: False, count, longest=longest)) == longest
