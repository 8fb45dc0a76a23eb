"""Time a step of each practice game along its acts' routes, in turns, and print the ratio."""

import time
from statistics import median

from practice.build import CARTRIDGES
from practice.cartridge import Cartridge
from sonic_agents import make_env
from sonic_agents.envs.wrappers import DiscreteActions

ROUNDS = 5


def microseconds(cartridge: Cartridge) -> float:
    routes = {
        state: [*map(int, row["actions"])] for state, row in cartridge.read_solutions().items()
    }
    seconds = 0.0
    with DiscreteActions(make_env(cartridge.game)) as env:
        for state, route in routes.items():
            env.reset(seed=0, options={"level": (cartridge.game, state)})
            started = time.perf_counter()
            for action in route:
                env.step(action)
            seconds += time.perf_counter() - started
    return 1e6 * seconds / sum(map(len, routes.values()))


def main() -> None:
    rounds = [[microseconds(each) for each in CARTRIDGES.values()] for _ in range(ROUNDS)]
    for index, game in enumerate(CARTRIDGES):
        cost = median(costs[index] for costs in rounds)
        ratio = median(costs[index] / costs[0] for costs in rounds)
        print(f"{game}  {cost:.0f} µs a step  {ratio:.2f}x")


if __name__ == "__main__":
    main()
