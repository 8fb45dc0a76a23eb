"""CERL's generation: all play, the learners learn from every episode, and the population breeds."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.agent import Arrays, Groups, Transition
from sonic_agents.algorithms.evolution import operators, population
from sonic_agents.algorithms.evolution.cerl import allocation
from sonic_agents.algorithms.evolution.cerl.config import CerlConfig
from sonic_agents.algorithms.evolution.loop import Entry, GenerationSummary
from sonic_agents.algorithms.evolution.population import Member
from sonic_agents.algorithms.rainbow.agent import Rainbow
from sonic_agents.algorithms.rainbow.learner import QLearner
from sonic_agents.algorithms.rainbow.network import QActor, QNetwork
from sonic_agents.algorithms.rainbow.replay import Replay
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.games.catalog import Level
from sonic_agents.networks import state
from sonic_agents.runs.checkpoints import flatten, unflatten
from sonic_agents.workers.tasks import Payload, Result


class Cerl:
    task = "q_episode"

    def __init__(self, config: CerlConfig, seed: int, steps: int = 0) -> None:
        self._params, self._env = params, env = config.train_params, config.env_params
        self.exploration = Exploration(env.bonuses)
        self.replay = Replay(params, env, 1, seed)
        self.learners = [
            QLearner(params.model_copy(update={"gamma": gamma}), env, seed + number, steps)
            for number, gamma in enumerate(params.gammas)
        ]
        self._agents = [Rainbow(learner, self.replay) for learner in self.learners]
        self.values, self.counts = np.zeros((2, len(self.learners)))  # Recent scores, and rollouts.
        self.members = [Member(f"0.{n}", self._new_weights()) for n in range(params.population)]
        self._network = self._new_network()

    def ask(self, generation: int, rng: np.random.Generator) -> list[Entry]:
        if generation:
            self._breed(generation, rng)
        self._shares = self._allocate(rng)
        entries = [
            Entry("member", 0, Payload.of(m.weights), {"epsilon": 0, "player": 0}, m.facts)
            for m in self.members
        ]
        for number, learner in enumerate(self.learners):
            payload = Payload.of(state.get_weights(learner.online))
            arguments = {"epsilon": learner.epsilon, "player": 1 + number}
            entries += [
                Entry("learner", seed_group, payload, arguments, {"name": self._name(number)})
                for seed_group in range(self._shares[number])
            ]
        return entries

    def tell(self, results: Sequence[Result], levels: Sequence[Level]) -> GenerationSummary:
        scores = iter([result.values["ranked"]["score"] for result in results])
        for member in self.members:
            member.add_score(next(scores))
        for number in np.repeat(np.arange(len(self.learners)), self._shares):
            self.counts[number] += 1
            rate = max(self._params.value_rate, 1 / self.counts[number])
            self.values[number] += rate * (next(scores) - self.values[number])
        for result, level in zip(results, levels, strict=True):
            self._learn_from(result.arrays, level)
        figures = {f"value_{number}": float(value) for number, value in enumerate(self.values)}
        figures["score_parent"] = self._champion()[0]
        return GenerationSummary(
            figures, {self._name(n): int(share) for n, share in enumerate(self._shares)}
        )

    def start_from(self, groups: Groups) -> None:
        for learner in self.learners:
            learner.set_state(groups)
        self.members = [Member(member.name, groups["weights"]) for member in self.members]

    def get_state(self) -> Groups:
        learners = {
            f"learner{n}": flatten(each.get_state()) for n, each in enumerate(self.learners)
        }
        return {
            "weights": self._champion()[1],
            "portfolio": {"values": self.values.copy(), "counts": self.counts.copy()},
            **learners,
            **population.to_groups(self.members),
        }

    def restore(self, groups: Groups) -> None:
        portfolio = groups["portfolio"]
        self.values, self.counts = portfolio["values"].copy(), portfolio["counts"].copy()
        self.members = population.from_groups(groups)
        for number, learner in enumerate(self.learners):
            learner.set_state(unflatten(groups[f"learner{number}"]))

    def reset(self) -> None:
        state.set_weights(self._network, self._champion()[1])

    def act(self, observation: np.ndarray) -> int:
        return QActor(self._network, self._params).act(observation)

    def _allocate(self, rng: np.random.Generator) -> np.ndarray:
        params = self._params
        if not self.counts.all():
            return np.ones(len(self.learners), int)
        if params.allocation == "ucb":
            weights = allocation.confidence_bounds(self.values, self.counts, params.ucb_coef)
        else:
            steps = self.learners[0].steps * self._env.action_repeat
            left = max(0.0, 1 - steps / params.max_steps)
            weights = allocation.annealed(self.values, params.temperature * left)
        return allocation.allocate(weights, params.rollouts, rng)

    def _breed(self, generation: int, rng: np.random.Generator) -> None:
        params = self._params

        def mate(name: str, first: Member, second: Member) -> Member:
            crossed = operators.row_crossover(first.weights, second.weights, rng)
            share, strength = params.mutation_share, params.mutation_strength
            return Member(name, operators.mutate_weights(crossed, share, strength, rng))

        fitness = {member.name: member.fitness for member in self.members}
        self.members = population.breed(self.members, params, generation, mate, rng)
        if generation % params.sync_interval == 0:  # Over the children of the weakest.
            places = range(params.elites, params.population)
            weakest = sorted(
                places, key=lambda n: max(map(fitness.__getitem__, self.members[n].parents))
            )
            for number, (learner, place) in enumerate(zip(self.learners, weakest, strict=False)):
                weights = state.get_weights(learner.online)
                self.members[place] = Member(
                    self.members[place].name, weights, [self._name(number)]
                )

    def _learn_from(self, episode: Arrays, level: Level) -> None:
        frames, last = episode["frames"], len(episode["actions"]) - 1
        self._agents[0].reset()
        for t, (action, reward) in enumerate(
            zip(episode["actions"], episode["rewards"], strict=True)
        ):
            newest = frames[t + 1][..., -self._env.frame_shape[2] :]
            bonus = self.exploration.visit(str(level), episode["positions"][t], newest)
            died = t == last and bool(episode["terminated"])
            step = Transition(frames[t], action, reward + bonus, frames[t + 1], died, False)
            self._agents[0].store(0, step)  # The buffer is shared, so it is stored once.
            for agent in self._agents:
                agent.learn(1)

    def _champion(self) -> tuple[float, Arrays]:
        """The best of the learners, and of the members that have played more than once."""
        best = int(self.values.argmax())
        proven = [(m.fitness, m.weights) for m in self.members if len(m.scores) > 1]
        learner = (float(self.values[best]), state.get_weights(self.learners[best].online))
        return max([learner, *proven], key=lambda candidate: candidate[0])

    def _name(self, number: int) -> str:
        return f"learner {number} (gamma {self._params.gammas[number]:g})"

    def _new_network(self) -> QNetwork:
        return QNetwork(self._params, *spaces_of(self._env))

    def _new_weights(self) -> Arrays:
        return state.get_weights(self._new_network())
