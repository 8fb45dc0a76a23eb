"""Tiny environments whose right answers are known."""

import gymnasium as gym
import numpy as np


class Scripted(gym.Env):
    """Pays `rewards` in turn. Frame n is filled with `colour(n)`."""

    action_space = gym.spaces.MultiBinary(12)
    observation_space = gym.spaces.Box(0, 255, (224, 320, 3), np.uint8)

    def __init__(self, rewards, colour=lambda n: 10 * n):
        self.rewards, self.colour, self.pressed = rewards, colour, []

    def frame(self):
        return np.full(self.observation_space.shape, self.colour(self.n), np.uint8)

    def reset(self, *, seed=None, options=None):
        self.n = 0
        return self.frame(), {}

    def step(self, action):
        self.pressed.append(action)
        self.n += 1
        return self.frame(), self.rewards[self.n - 1], self.n == len(self.rewards), False, {}


class Cue(gym.Env):
    """Shows one of three bars, then `delay` blank frames, and pays 1 for naming the bar."""

    action_space = gym.spaces.Discrete(3)

    def __init__(self, delay=0, side=36):
        self.delay = delay
        self.observation_space = gym.spaces.Box(0, 255, (side, side, 1), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.age = int(self.np_random.integers(3)), 0
        frame = np.zeros(self.observation_space.shape, np.uint8)
        third = len(frame) // 3
        frame[self.cue * third : (self.cue + 1) * third] = 255
        return frame, {}

    def step(self, action):
        done = self.age == self.delay
        self.age += 1
        blank = np.zeros(self.observation_space.shape, np.uint8)
        return blank, float(done and action == self.cue), done, False, {}


class Corridor(gym.Env):
    """Four steps, each of which pays 100 for RIGHT."""

    action_space = gym.spaces.MultiBinary(12)
    observation_space = gym.spaces.Box(0, 255, (36, 36, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        self.n = 0
        return np.full((36, 36, 3), 99, np.uint8), {}

    def step(self, action):
        self.n += 1
        return np.full((36, 36, 3), 99, np.uint8), 100.0 * action[7], self.n == 4, False, {}


class Signs(gym.Env):
    """Six steps. Each pays 100 for LEFT if the top is bright, and for RIGHT if the bottom is."""

    action_space = gym.spaces.MultiBinary(12)
    observation_space = gym.spaces.Box(0, 255, (24, 24, 3), np.uint8)

    def show(self):
        self.side = int(self.np_random.integers(2))
        frame = np.zeros((24, 24, 3), np.uint8)
        frame[12 * self.side : 12 * self.side + 12] = 255
        return frame

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.n = 0
        return self.show(), {}

    def step(self, action):
        self.n += 1
        reward = 100.0 * action[6 + self.side]
        return self.show(), reward, self.n == 6, False, {}


class Dial(gym.Env):
    """A bar in one of four places, which LEFT and RIGHT move round. Reaching the first pays 100.

    Eight steps from a random place pay 200 on average to any blind agent, and 400 at best.
    """

    action_space = gym.spaces.MultiBinary(12)
    observation_space = gym.spaces.Box(0, 255, (16, 16, 3), np.uint8)

    def show(self):
        frame = np.zeros((16, 16, 3), np.uint8)
        frame[:, 4 * self.place : 4 * self.place + 4] = 255
        return frame

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.n, self.place = 0, int(self.np_random.integers(4))
        return self.show(), {}

    def step(self, action):
        self.n, self.place = self.n + 1, (self.place + int(action[7]) - int(action[6])) % 4
        return self.show(), 100.0 * (self.place == 0), self.n == 8, False, {}


class Plane(gym.Env):
    """A point that the four arrows move, for 16 steps. Going right pays `pay` a step."""

    action_space = gym.spaces.MultiBinary(12)
    observation_space = gym.spaces.Box(0, 255, (16, 16, 3), np.uint8)

    def __init__(self, pay=0.0):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        self.n = self.x = self.y = 0
        return np.full((16, 16, 3), 99, np.uint8), {}

    def step(self, action):
        up, down, left, right = map(int, action[4:8])
        self.n, self.x, self.y = self.n + 1, self.x + right - left, self.y + down - up
        frame, place = np.full((16, 16, 3), 99, np.uint8), {"x": self.x, "y": self.y}
        return frame, self.pay * (right - left), False, self.n == 16, place


class Inverted(gym.Wrapper):
    """Inverts each step's picture and reward."""

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return 255 - observation, -reward, *rest
