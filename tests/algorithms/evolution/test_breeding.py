"""CERL and reward evolution, on toys, and their operators."""

import math
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from sonic_agents.algorithms.evolution import operators
from sonic_agents.algorithms.evolution.cerl import allocation
from sonic_agents.algorithms.evolution.cerl.breeder import Cerl
from sonic_agents.algorithms.evolution.cerl.task import play_on
from sonic_agents.algorithms.evolution.population import Member, breed
from sonic_agents.algorithms.evolution.rewards import play
from sonic_agents.algorithms.evolution.rewards.breeder import RewardEvolution
from sonic_agents.algorithms.evolution.rewards.task import train_on
from sonic_agents.networks.state import get_weights
from sonic_agents.runs.checkpoints import Checkpoint, Description, save_checkpoint
from sonic_agents.workers.tasks import Result
from support.configs import configured
from support.evolving import evolved, final_score
from support.runs import same
from support.toys import Signs

pytestmark = pytest.mark.usefixtures("one_thread")
ENV = {"frame_size": [20, 20], "stack": 1, "actions": ["LEFT", "RIGHT", "B"], "reward_scale": 0.01}
ENV |= {"action_repeat": 1, "color": False}
ZEROS = {"a.weight": np.zeros((40, 5), np.float32), "a.bias": np.zeros(40, np.float32)}
ONES = {name: array + 1 for name, array in ZEROS.items()}


def rng(seed=0):
    return np.random.default_rng(seed)


def test_sbx_by_hand():
    # With eta 1, beta is sqrt(2u) or sqrt(1 / (2 - 2u)): here 1/2, 1 and 2.
    children = operators.sbx(np.full(3, 2.0), np.full(3, 6.0), 1, np.array([1 / 8, 1 / 2, 7 / 8]))
    assert [child.tolist() for child in children] == [[3, 2, 0], [5, 6, 8]]


def test_the_confidence_bound_and_annealing_by_hand():
    values, counts = np.array([100.0, 300, 500]), np.array([1, 4, 16])
    bonus = 0.9 * math.sqrt(math.log(21))
    expected = [bonus, 0.5 + bonus / 2, 1 + bonus / 4]
    assert allocation.confidence_bounds(values, counts, 0.9) == pytest.approx(expected)
    assert allocation.annealed(values, 0.5) == pytest.approx([math.exp(-2), math.exp(-1), 1])
    assert allocation.annealed(values, 0).tolist() == [0, 0, 1]
    assert allocation.allocate(np.array([1.0, 0, 3]), 8, rng()).tolist() == [2, 0, 6]
    shares = [allocation.allocate(np.array([1.0, 3]), 1, rng(n))[0] for n in range(400)]
    assert fmean(shares) == pytest.approx(0.25, abs=0.06)


def test_crossover_and_mutation():
    rows = operators.row_crossover(ZEROS, ONES, rng())
    assert (rows["a.weight"] == rows["a.bias"][:, None]).all() and 10 < rows["a.bias"].sum() < 30
    points = set()
    for seed in range(30):
        child = operators.single_point_crossover(ZEROS, ONES, rng(seed))
        line = [*child["a.bias"], *child["a.weight"].ravel()]
        assert line == sorted(line) and 0 < sum(line) < 240
        points.add(sum(line))
    assert min(points) < 200 < max(points)
    changes = (
        operators.mutate_weights({"w": np.full(9999, 2, np.float32)}, 0.25, 0.1, rng())["w"] - 2
    )
    assert ((changes != 0).mean(), changes[changes != 0].std()) == pytest.approx(
        (0.25, 0.2), rel=0.1
    )
    assert not any(array.any() for array in ZEROS.values())


def test_elites_survive_and_tournaments_favour_the_fit():
    def bred(**values):
        params = configured("cerl", population=400, elites=2, **values).train_params
        members = [Member(str(n), {}, scores=[n]) for n in range(4)]
        return breed(members, params, 7, lambda name, *_: Member(name, {}), rng())

    children = bred(tournament_size=2, crossover_prob=0)
    assert [member.name for member in children[:3]] == ["3", "2", "7.2"]
    wins = Counter(parent for child in children[2:] for parent in child.parents)
    assert [wins[name] / 398 for name in "0123"] == pytest.approx(
        np.array([1, 3, 5, 7]) / 16, abs=0.05
    )
    assert {len(child.parents) for child in bred(tournament_size=1, crossover_prob=1)[2:]} == {1, 2}


def tiny_cerl(env=(), **values):
    base = {"gammas": [0, 0.5], "population": 4, "rollouts": 4, "n_step": 1, "learning_starts": 30}
    base |= {"steps_per_update": 3, "batch_size": 16, "epsilon_steps": 200, "sync_interval": 3}
    base |= {"target_interval": 30, "buffer_size": 999, "lr": 0.003, "epsilon_end": 0.01}
    config = configured("cerl", {**ENV, **dict(env)}, **{**base, **values})
    return Cerl(config, config.train_params.seed), config


def test_cerl_learns_and_its_learners_enter_the_population():
    scores, fittest = [], []
    for seed in range(3):
        cerl, config = tiny_cerl(seed=seed)
        history = evolved(cerl, play_on, config, 12)
        scores.append(final_score(cerl, config))
        fittest.append(max(member.fitness for member in cerl.members))
    assert min(fmean(scores), fmean(fittest)) > 500  # Blind, at best 300.
    played = sum(each.length for individuals, _, _ in history for each in individuals)
    assert len(cerl.replay.slots) == played == cerl.learners[0].steps
    assert [learner.params.gamma for learner in cerl.learners] == [0, 0.5]
    for number, (individuals, _, summary) in enumerate(history):
        copied = {
            p for each in individuals if each.name.startswith(f"{number}.") for p in each.parents
        }
        assert (set(summary.allocation) <= copied) == (number in (3, 6, 9))
        assert Counter(i.name for i in individuals if i.role == "learner") == +Counter(
            summary.allocation
        )


def test_a_learner_is_copied_exactly_and_never_over_an_elite():
    cerl, config = tiny_cerl(sync_interval=1, population=3)
    evolved(cerl, play_on, config, 1)
    best = max(cerl.members, key=lambda member: member.fitness)
    cerl.ask(1, rng())
    assert cerl.members[0] is best
    for learner in cerl.learners:
        assert any(same(get_weights(learner.online), member.weights) for member in cerl.members[1:])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"ucb_coef": 0}, [0, 40]),
        ({"ucb_coef": 1000}, [32, 8]),
        ({"allocation": "annealing", "temperature": 1000}, [20, 20]),
        ({"allocation": "annealing", "temperature": 1000, "max_steps": 1}, [0, 40]),
    ],
)
def test_cerls_allocation(values, expected):
    cerl, _ = tiny_cerl(rollouts=40, **values)
    cerl.values[:], cerl.counts[:], cerl.learners[0].steps = [0, 9], [1, 16], 1
    names = Counter(entry.facts["name"] for entry in cerl.ask(0, rng()) if entry.role == "learner")
    assert [names[name] for name in ("learner 0 (gamma 0)", "learner 1 (gamma 0.5)")] == expected


def test_learners_that_share_their_luck_still_explore_differently():
    cerl, config = tiny_cerl()
    ((individuals, _, _),) = evolved(cerl, play_on, config, 1)
    first, second = individuals[-2:]
    assert first.seed == second.seed and first.actions != second.actions


def test_cerls_buffer_has_deaths_and_bonuses():
    cerl, config = tiny_cerl({"exp_type": ["x"], "exp_const": [1]})
    evolved(cerl, play_on, config, 1)
    batch = cerl.replay.read(cerl.replay.slots, 0.5)
    assert batch.discounts.tolist() == [0.5, 0.5, 0.5, 0.5, 0.5, 0] * 6 and batch.returns[0] >= 10


def tiny_rewards(**values):
    base = {
        "n_steps": 24,
        "batch_size": 24,
        "rollouts": 1,
        "gamma": 0,
        "lr": 0.002,
        "population": 4,
    }
    config = configured("reward-evolution", ENV, cnn="small", **{**base, **values})
    return RewardEvolution(config), config


def test_reward_evolution_learns_and_ranks_by_the_games_score():
    scores = []
    for seed in range(3):
        breeder, config = tiny_rewards(
            seed=seed, term_limits={"progress_weight": 5, "step_cost": 20}
        )
        history = evolved(breeder, train_on, config, 14)
        scores.append(final_score(breeder, config))
    assert fmean(scores) > 500  # Blind, at best 300.
    everyone = [each for individuals, _, _ in history for each in individuals]
    assert {each.score % 100 for each in everyone} == {0}
    assert all(0 <= each.terms["step_cost"] <= 20 for each in everyone)
    assert len({each.terms["step_cost"] for each in everyone}) > 4


@pytest.mark.parametrize("term", ["progress_weight", "x", "obs", "step_cost", "death_cost"])
def test_a_term_changes_what_is_learnt(term):
    breeder, config = tiny_rewards()

    def weights(**terms):
        return train_on(Signs(), config, breeder.members[0].weights, {"seed": 0, "terms": terms})[1]

    assert same(weights(), weights()) and not same(weights(), weights(**{term: 9}))


@pytest.mark.parametrize("evolved_reward", [True, False])
def test_at_test_time_it_trains_on_the_evolved_reward_unless_told_not_to(
    monkeypatch, evolved_reward
):
    breeder, config = tiny_rewards(evolved_reward=evolved_reward)
    description = Description(agent="reward-evolution", steps=0, settings={}, levels=[])
    save_checkpoint(Path("a"), Checkpoint(description, groups := breeder.get_state()))
    used = []
    monkeypatch.setattr(play.ppo, "play", lambda _, config, __: used.append(config.env_params))
    play.play(Signs(), config, [Path("a")])
    expected = (groups["reward"]["step_cost"], groups["reward"]["x"]) if evolved_reward else (0, 0)
    assert (used[0].step_cost, used[0].bonuses.get("x", 0)) == expected


def test_selection_moves_the_genes():
    breeder, _ = tiny_rewards(population=12, term_limits={"death_cost": 100, "step_cost": 100})
    for number in range(25):
        entries = breeder.ask(number, rng(number))
        scores = [-math.dist(entry.arguments["terms"].values(), (70, 10)) for entry in entries]
        weights = entries[0].payload.data
        summary = breeder.tell([Result({"ranked": {"score": s}}, weights, 0) for s in scores], [])
    assert summary.figures == pytest.approx({"death_cost": 70, "step_cost": 10}, abs=3)
