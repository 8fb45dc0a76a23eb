"""An agent with no torch that learns one action, and short commands for it."""

from pathlib import Path

SOURCE = """
import numpy as np
from sonic_agents import AgentSpec

ACTION = 1

class Tiny:
    def __init__(self, config, setup):
        self.action, self.data = np.zeros(1), config.agent_params.get("data")

    def reset(self):
        pass

    def act(self, observation):
        return int(self.action[0])

    def observe(self, transition):
        self.action[0] = int(open("action.txt").read()) if self.data else ACTION

    def get_state(self):
        return {"weights": {"action": self.action}}

    def set_state(self, groups):
        self.action = groups["weights"]["action"].copy()

SPEC = AgentSpec(make=Tiny, defaults={"log": {"video": False}})
"""
SHORT = ("--set", "env_params.max_episode_steps=10")
TRAIN = ("train", "tiny:SPEC", "--steps", 30, *SHORT)
EVALUATE = ("evaluate", "tiny:SPEC", "--steps", 22, *SHORT)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))
