import math
import os
from pathlib import Path

import numpy as np
import pytest

from sonic_agents.algorithms.evolution.strategies import noise
from sonic_agents.algorithms.evolution.strategies.base import Fitness
from sonic_agents.algorithms.evolution.strategies.es import Ars, Es, centred_ranks
from sonic_agents.algorithms.evolution.strategies.genetic import Ga, RandomSearch
from sonic_agents.algorithms.evolution.strategies.noise import Genome, Space
from sonic_agents.algorithms.evolution.strategies.novelty import NsEs, NsrEs, novelty
from support.configs import configured

AGENTS = {Es: "es", Ars: "ars", Ga: "ga", RandomSearch: "random-search"}
AGENTS |= {NsEs: "ns-es", NsrEs: "nsr-es"}


def make(kind, size=2, scale=1.0, seed=0, **values):
    params = configured(AGENTS[kind], **values).train_params
    return kind(params, Space(np.full(size, scale)), seed)


def generations(strategy, function, count, first=0):
    """Run it on `function(weights) -> (score, behaviour)`, and yield each generation."""
    space = Space(np.ones(len(strategy.parent)))
    for number in range(first, first + count):
        candidates = strategy.ask(np.random.default_rng(number))
        results = [Fitness(*function(space.build(t.genome, strategy.parent))) for t in candidates]
        strategy.tell(candidates, results)
        yield candidates, results


def told(strategy, scores, behaviours=None):
    """One generation from 0 with these offspring scores. Returns each pair's noise."""
    strategy.start_from(np.zeros(2, np.float32))
    candidates = strategy.ask(np.random.default_rng(0))
    offspring = [
        Fitness(s, b) for s, b in zip(scores, behaviours or [[0]] * len(scores), strict=True)
    ]
    strategy.tell(candidates, [Fitness(0, [0])] * (len(candidates) - len(scores)) + offspring)
    return [
        Space(np.ones(2)).noise(t.genome.mutations[0][0]) for t in candidates[-len(scores) :: 2]
    ]


def test_ranks_by_hand():
    assert centred_ranks([10, -5, 1000, 3, 7]).tolist() == [0.25, -0.5, 0.5, -0.25, 0]
    assert centred_ranks([2, 2, 9, 0, 2]).tolist() == [0, 0, 0.5, -0.5, 0]


def test_mirrored_pairs_share_their_luck_and_a_share_of_episodes_has_no_noise():
    candidates = make(Es, population=20, eval_prob=0.1, sigma=0.25).ask(np.random.default_rng(0))
    assert [(t.role, t.genome) for t in candidates[:2]] == [("parent", Genome())] * 2
    for plus, minus in zip(candidates[2::2], candidates[3::2], strict=True):
        ((seed, scale),) = plus.genome.mutations
        assert (minus.seed_group, scale, minus.genome.mutations) == (
            plus.seed_group,
            0.25,
            ((seed, -0.25),),
        )
    assert len({candidate.seed_group for candidate in candidates}) == 12


def test_es_steps_by_hand():
    sgd = make(Es, population=4, optimizer="sgd", momentum=0.5, lr=6, weight_decay=0.1)
    first, second = told(sgd, [900, 1, 2, 3])  # Ranks 1/2, -1/2, -1/6 and 1/6.
    gradient = (first - second / 3) / 4
    assert sgd.parent == pytest.approx(6 * gradient / 2)
    before = sgd.parent
    list(generations(sgd, lambda _: (0, []), 1))  # All tie, which leaves momentum and decay.
    assert sgd.parent == pytest.approx(before + 6 * (gradient / 4 - 0.1 * before / 2))

    adam = make(Es, population=4, optimizer="adam", lr=0.3)
    told(adam, [900, 1, 2, 3])
    assert adam.parent == pytest.approx(0.3 * np.sign(gradient), rel=1e-4)


def test_an_ars_step_by_hand():
    ars = make(Ars, population=6, top_directions=2, lr=3)
    first, _, third = told(ars, [9, 1, 5, 4, 1, 9])  # The two kept have a deviation of 4.
    assert ars.parent == pytest.approx(3 / (2 * 4) * (8 * first - 8 * third))
    told(ars, [7] * 6)
    assert ars.parent.tolist() == [0, 0]


def test_novelty_by_hand():
    archive = np.array([[0, 0], [3, 4], [6, 8], [0, 1]])
    assert [novelty([0, 0], archive, k) for k in (1, 3, 99)] == [0, 2, 4]


@pytest.mark.parametrize(("kind", "weights"), [(NsEs, (-1, 1 / 3)), (NsrEs, (0, 1 / 3))])
def test_ns_follows_novelty_and_nsr_the_mean_of_both_ranks(kind, weights):
    search = make(kind, population=4, n_parents=1, optimizer="sgd", momentum=0, lr=4)
    noises = told(search, [9, 0, 5, 4], [[1], [-8], [3], [2]])
    assert search.get_state()["0/parent"] == pytest.approx(np.dot(weights, noises))


def test_a_parent_is_picked_by_its_novelty_or_in_turn():
    for selection, expected in {
        "novelty_prob": [1 / 10, 1 / 10, 8 / 10],
        "round_robin": [1, 0, 0],
    }.items():
        search = make(NsEs, n_parents=3, neighbours=2, selection=selection, behaviour_episodes=5)
        for place in (0, 1, 9):  # Their nearest others are 1, 1 and 8 away.
            ((candidates, _),) = generations(search, lambda _, place=place: (0, [place]), 1)
        assert search.chances() == pytest.approx(expected)
        assert sum(candidate.role == "parent" for candidate in candidates) == 5


def test_the_ga_mutates_the_best_and_keeps_the_elite_that_holds_up():
    ga = make(
        Ga, population=30, n_parents=3, elites=1, elite_candidates=2, elite_episodes=2, sigma=0.5
    )
    first = ga.ask(np.random.default_rng(0))
    ga.tell(first, [Fitness(score, []) for score in range(30)])
    lucky, sound, third = (candidate.genome for candidate in first[:-4:-1])
    candidates = ga.ask(np.random.default_rng(1))
    assert [(t.genome, t.seed_group) for t in candidates[:4]] == [
        (g, n) for g in (lucky, sound) for n in (1, 2)
    ]
    assert {Genome(t.genome.start) for t in candidates[4:]} == {lucky, sound, third}
    assert {(len(t.genome.mutations), t.genome.mutations[0][1]) for t in candidates[4:]} == {
        (1, 0.5)
    }
    figures = ga.tell(candidates, [Fitness(score, []) for score in (1, 2, 20, 10, *[99] * 30)])
    assert (figures, list(ga.elites)) == ({"score_parent": 15}, [sound])
    assert (ga.best() == Space(np.ones(2)).first_weights(sound.start)).all()
    assert ga.ask(np.random.default_rng(2))[0].genome == sound


def bowl(weights):
    return -float(np.square(weights - 1).sum()), weights[:2]


@pytest.mark.parametrize(
    ("kind", "size", "values"),
    [
        (Es, 20, {"sigma": 0.1, "lr": 0.05}),
        (Es, 20, {"sigma": 0.1, "lr": 0.5, "optimizer": "sgd", "momentum": 0.5}),
        (Ars, 20, {"sigma": 0.1, "lr": 0.05}),
        (Ga, 20, {"sigma": 0.08}),
        (NsrEs, 20, {"sigma": 0.1, "lr": 0.05, "n_parents": 1}),
        (RandomSearch, 3, {}),
    ],
)
def test_it_finds_the_bottom_of_a_bowl(kind, size, values):
    function = (lambda w: (bowl(w)[0], [0])) if kind is NsrEs else bowl
    before, after = [], []
    for seed in range(3):
        strategy = make(kind, size, seed=seed, population=40, **values)
        before.append(bowl(strategy.best())[0])
        list(generations(strategy, function, 150, 999 * seed))
        after.append(bowl(strategy.best())[0])
    assert np.mean(before) < -0.9 and np.mean(after) > -0.2


def trap(weights):
    """Walk up, across and up again towards (3, 0), unless a wall at x = 1 ends the walk."""
    up, across, last = 3 * np.sin(weights)
    place = (1, up) if across > 1 and abs(up) < 1.5 else (across, np.clip(up + last, -3, 3))
    return -math.dist(place, (3, 0)), place


@pytest.mark.parametrize("seed", range(3))
def test_novelty_search_reaches_a_goal_that_es_does_not(seed):
    def nearest(kind):
        strategy = make(kind, 3, scale=0.01, seed=seed, population=12, sigma=0.03, lr=0.1)
        return -max(results[0].score for _, results in generations(strategy, trap, 500, 999 * seed))

    assert nearest(NsEs) < 1 < 1.99 < nearest(Es)


@pytest.mark.parametrize("kind", AGENTS)
def test_its_state_is_all_that_it_needs_to_go_on(kind):
    first, second = make(kind, 5), make(kind, 5, seed=1)
    list(generations(first, bowl, 4))
    second.set_state(first.get_state())
    for strategy in (first, second):
        list(generations(strategy, bowl, 4, first=4))
    assert (first.best() == second.best()).all()


def test_the_noise_table_is_one_shared_file_that_mends_itself(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    table = noise.noise_table.__wrapped__()
    (path,) = Path("cache").glob("*/*")
    assert isinstance(table.base, np.memmap) and not table.flags.writeable
    assert table[:2].tolist() == pytest.approx([1.7640524, 0.4001572])  # Stored genomes need these.
    del table
    os.truncate(path, 1000)
    assert noise.noise_table.__wrapped__()[-1] == noise.noise_table()[-1]
    assert path.stat().st_size == 4 * noise.TABLE_SIZE
