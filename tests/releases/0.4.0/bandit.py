
import random
import numpy as np
from sonic_agents import AgentConfig, AgentParams, AgentSpec

class Params(AgentParams):
    greed: float = 0.5

class Config(AgentConfig):
    train_params: Params = Params()

class Bandit:
    def __init__(self, config, setup):
        self.greed, self.table = config.train_params.greed, np.zeros((2, setup.actions))

    def reset(self):
        pass

    def act(self, observation):
        totals, counts = self.table
        if random.random() < self.greed:
            return np.argmax(totals / (counts + 1))
        return random.randrange(len(totals))

    def observe(self, step):
        self.table[:, step.action] += step.reward, 1
        return {"seen": self.table[1].sum()}

    def get_state(self):
        return {"weights": {"table": self.table}}

    def set_state(self, groups):
        self.table = groups["weights"]["table"].copy()

SPEC = AgentSpec(make=Bandit, config=Config, defaults={"log": {"video": False}})
