"""A toy with Sonic's habits, and physics, art and obstacles that are not the practice game's.

Its camera has slack, its background and water move by themselves, a death takes a while to end the
episode, and its reward stays at 0 left of the start.
"""

import math

import cv2
import gymnasium as gym
import numpy as np

from sonic_agents.games.rules import BUTTONS

TILE, HEIGHT, WIDTH = 32, 224, 320
B, DOWN, LEFT, RIGHT = (BUTTONS.index(name) for name in ("B", "DOWN", "LEFT", "RIGHT"))
ACCELERATION, BRAKING, TOP_SPEED, GRAVITY, JUMP, DASH = 0.09, 0.5, 6.0, 0.21875, 6.5, 9.0
LOOP_RADIUS, LOOP_SPEED, FERRY_WIDTH, FERRY_FRAMES = 64, 4.5, 128, 2000


def _texture(rng, rows, columns, colours):
    blocks = rng.integers(len(colours), size=(rows // 4, columns // 4))
    return np.array(colours, np.uint8)[blocks.repeat(4, 0).repeat(4, 1)]


class Platformer(gym.Env):
    """`plan` is rows of tiles, of 32 pixels.

    `#` is solid, `-` a ledge, `^` deadly, `S` the start and `G` the goal. `W` is a wall that only a
    spin dash breaks, and `O` a loop that takes RIGHT held at speed. A ferry crosses the `~`,
    which is deadly. Water lies below the row `water`, if any: it halves speeds and changes colours.
    """

    top_speed = TOP_SPEED
    action_space = gym.spaces.MultiBinary(12)
    observation_space = gym.spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)

    def __init__(self, plan, water=None, dying_frames=100, max_steps=4500):
        rows = plan.strip("\n").split("\n")
        rows += [rows[-1].replace("~", "^")] * 2
        self.tiles = np.array([list(row.ljust(max(map(len, rows)))) for row in rows])
        self.water, self.dying_frames, self.max_steps = water, dying_frames, max_steps
        (row, column), (_, goal) = (np.argwhere(self.tiles == mark)[0] for mark in "SG")
        self.start, self.goal = ((column + 0.5) * TILE, (row + 1.0) * TILE), goal * TILE
        self.ferry = np.argwhere(self.tiles == "~")
        rng = np.random.default_rng(0)
        earth = [(96, 64, 0), (160, 96, 32), (0, 128, 0)]
        kinds = np.pad(self.tiles, 12, constant_values=" ")  # So that the camera needs no limits.
        self.solid = np.isin(kinds, list("#-W^~")).repeat(TILE, 0).repeat(TILE, 1).astype(np.uint8)
        chunk = _texture(rng, 256, 256, earth)  # It repeats, as Sonic's do.
        self.scenery = np.tile(chunk, (len(kinds) // 8 + 1, len(kinds[0]) // 8 + 1, 1))
        # The background shares two colours with the level.
        self.background = np.tile(_texture(rng, 256, 256, [(0, 0, 160)] * 6 + earth[1:]), (2, 3, 1))
        self.hero = _texture(rng, 28, 16, [(32, 64, 224), (224, 160, 128)])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        (self.x, self.y), self.vx, self.vy = self.start, 0.0, 0.0
        self.frame = self.steps = self.paid = self.charge = self.dead_for = 0
        self.grounded, self.angle, self.looped, self.held = True, None, False, None
        self.camera = [int(self.x) - 150, int(self.y) - 128]
        return self._draw(), {}

    def step(self, action):
        sticks = self.held is not None and self.np_random.random() < 0.25
        for frame in range(4):
            pad = self.held if sticks and not frame else list(action)
            self._run_frame(pad, pad[B] and not (self.held and self.held[B]))
            self.held = pad
        share = min(max((int(self.x) - self.start[0]) / (self.goal - self.start[0]), 0), 1)
        total = 9000 * share + 1000 * (share == 1) * (1 - self.frame / 18000)
        reward, self.paid, self.steps = float(np.float32(total - self.paid)), total, self.steps + 1
        ended = share == 1 or self.dead_for > self.dying_frames
        return self._draw(), reward, ended, not ended and self.steps >= self.max_steps, {}

    def _tile(self, x, y):
        row, column = int(y // TILE), int(x // TILE)
        if not 0 <= column < self.tiles.shape[1]:
            return "#"
        return " " if row < 0 else self.tiles[row, column] if row < len(self.tiles) else "^"

    def _ferry_at(self, frame):
        """The middle of its top."""
        (row, first), last = self.ferry[0], self.ferry[-1][1] + 1
        way = abs(frame % FERRY_FRAMES / (FERRY_FRAMES / 2) - 1)  # It starts at the far side.
        return first * TILE + FERRY_WIDTH / 2 + way * (
            (last - first) * TILE - FERRY_WIDTH
        ), row * TILE

    def _run_frame(self, pad, pressed):
        self.frame += 1
        if self.dead_for:  # The hero pops up and falls out of the picture, and the camera waits.
            self.dead_for, self.vy = self.dead_for + 1, self.vy + GRAVITY
            self.y += self.vy
            return
        self._go_round(pad) if self.angle is not None else self._move(pad, pressed)
        if self._tile(self.x, self.y - 8) in "^~":
            self.dead_for, self.vy = 1, -7.0
        x, y = int(self.x), int(self.y)
        self.camera[0] = min(max(self.camera[0], x - 160), x - 144)
        slack = 0 if self.grounded else 32
        wanted = min(max(self.camera[1], y - 128 - slack), y - 128 + slack)
        self.camera[1] += min(
            max(wanted - self.camera[1], -16 if slack else -6), 16 if slack else 6
        )

    def _go_round(self, pad):
        self.angle += self.vx / LOOP_RADIUS
        self.x = self.loop[0] + LOOP_RADIUS * math.sin(self.angle)
        self.y = self.loop[1] - LOOP_RADIUS * (1 - math.cos(self.angle))
        if not pad[RIGHT] or pad[B]:  # It falls back to the loop's mouth.
            self.x, self.vx, self.angle, self.grounded = self.loop[0] - 8, 0.0, None, False
        elif self.angle >= 2 * math.pi:
            self.y, self.angle, self.looped = self.loop[1], None, True

    def _move(self, pad, pressed):
        pace = 0.5 if self.water is not None and self.y > self.water * TILE else 1
        way = pad[RIGHT] - pad[LEFT]
        if self.grounded and pad[DOWN] and abs(self.vx) < 1:
            self.charge, self.vx = self.charge or pressed, 0.0
        elif self.charge:
            self.charge, self.vx = 0, DASH
        elif self.grounded and pressed:
            self.vy, self.grounded = -JUMP * pace**0.5, False
        elif way and way * self.vx < self.top_speed * pace:
            self.vx += way * (BRAKING if self.grounded and way * self.vx < 0 else ACCELERATION)
        elif self.grounded:
            self.vx -= math.copysign(min(abs(self.vx), 2 * ACCELERATION), self.vx)
        self.vy = min((self.vy if pad[B] else max(self.vy, -4)) + GRAVITY * pace, 16)

        ahead = self.x + self.vx + math.copysign(7, self.vx)
        walls = {self._tile(ahead, self.y - 4), self._tile(ahead, self.y - 26)}
        is_loop = (
            not self.looped
            and "O" in self.tiles[:, min(int(ahead // TILE), self.tiles.shape[1] - 1)]
        )
        if is_loop and self.grounded and self.vx >= LOOP_SPEED and pad[RIGHT]:
            self.angle, self.loop = 0.0, (self.x, self.y)
            return
        is_inside = self._tile(self.x, self.y - 4) == "W"
        if is_loop or "#" in walls or ("W" in walls and self.vx <= TOP_SPEED + 1 and not is_inside):
            self.vx = 0.0
        self.x += self.vx
        self._fall()

    def _fall(self):
        y, self.grounded = self.y + self.vy, False
        if self.vy < 0 and self._tile(self.x, y - 28) == "#":
            y, self.vy = self.y, 0.0
        floor = y // TILE * TILE
        if self.vy >= 0 and self.y <= floor:
            self.grounded = self._tile(self.x, y) in "#-"
            if len(self.ferry):
                (middle, top), before = (
                    self._ferry_at(self.frame),
                    self._ferry_at(self.frame - 1)[0],
                )
                if floor == top and abs(self.x - middle) <= FERRY_WIDTH / 2:
                    self.x, self.grounded = self.x + middle - before, True
        self.y, self.vy = (floor, 0.0) if self.grounded else (y, self.vy)

    def _draw(self):
        left, top = self.camera
        far = self.background[top // 8 % 256 :, (left // 2 + self.frame // 8) % 256 :][
            :HEIGHT, :WIDTH
        ]
        view = np.s_[
            top + 12 * TILE : top + 12 * TILE + HEIGHT, left + 12 * TILE : left + 12 * TILE + WIDTH
        ]
        picture = far.copy()
        cv2.copyTo(self.scenery[view], self.solid[view], picture)
        if len(self.ferry):
            middle, level = (int(number) for number in self._ferry_at(self.frame))
            _paste(
                picture,
                self.scenery[:8, :FERRY_WIDTH],
                middle - FERRY_WIDTH // 2 - left,
                level - top,
            )
        _paste(
            picture,
            np.roll(self.hero, self.frame // 8, 1),
            int(self.x) - 8 - left,
            int(self.y) - 28 - top,
        )
        if self.water is not None:
            line = max(0, int(self.water * TILE + 6 * math.sin(self.frame / 20)) - top)
            picture[line:] ^= 0x20
        picture[8:20, 16:80] = self.scenery[self.frame // 60 % 32 :][:12, :64] | 0x80  # The score.
        return picture


class Rewired(gym.Wrapper):
    """`jump` jumps. If there is a `run` button, he is slow without it."""

    def __init__(self, env, jump, run=None):
        super().__init__(env)
        self._jump, self._run = BUTTONS.index(jump), run and BUTTONS.index(run)

    def step(self, action):
        pad = np.array(action)
        pad[BUTTONS.index("B")] = action[self._jump]
        self.env.top_speed = 6.0 if self._run is None or action[self._run] else 2.0
        return self.env.step(pad)


def _paste(picture, sprite, x, y):
    part = picture[max(y, 0) : max(y + len(sprite), 0), max(x, 0) : max(x + len(sprite[0]), 0)]
    part[:] = sprite[max(-y, 0) :, max(-x, 0) :][: len(part), : part.shape[1]]
