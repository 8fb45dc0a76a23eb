"""Every agent on any console's pad."""

import itertools
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import stable_retro

from sonic_agents import make_env, registry
from sonic_agents.config.env import SONIC_ACTIONS
from sonic_agents.contest.client import connect
from sonic_agents.envs import pads
from sonic_agents.envs.wrappers import DiscreteActions
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, known_consoles
from sonic_agents.games.rules import ANY_CONSOLES_BUTTONS
from support.consoles import loop_game
from support.runs import TINY, play_scores, start
from support.toys import Scripted

pytestmark = pytest.mark.usefixtures("one_thread")
SHORT = ("--set", "env_params.max_episode_steps=6")


@pytest.mark.parametrize("console", known_consoles().values(), ids=lambda console: console.name)
def test_the_default_actions_fit_every_console_and_pass_its_filter(console):
    found = pads.action_pads(SONIC_ACTIONS, console.buttons)
    held = [set(itertools.compress(console.buttons, pad)) for pad in found]
    jump = {"Atari2600": "BUTTON", "PCEngine": "II"}.get(console.name, "B")
    assert (held[1], held[5]) == ({"RIGHT"}, {"DOWN", jump})
    assert [pads.passed_buttons(names, console.combinations) for names in held] == held
    assert set(console.buttons) - {None} <= ANY_CONSOLES_BUTTONS


@pytest.mark.parametrize("console", ["Nes", "Atari2600"])
def test_every_agent_plays_another_console(own_games, console):
    loop_game(own_games, console)
    for agent in registry.SPECS:
        with make_env(f"Loop-{console}", max_episode_steps=6) as game:
            small = {"train_params": {"buffer_size": 1000}} if agent in ("rainbow", "cerl") else {}
            assert play_scores(agent, game, 1, small) == [24], agent


@pytest.mark.usefixtures("no_jobs")
def test_ppo_trains_scores_and_is_filmed_with_the_nes_own_buttons(cli, own_games):
    loop_game(own_games, "Nes")
    own = ("--games", "Loop-Nes/A", "--set", "env_params.actions=[A,RIGHT+A]")
    assert cli("train", "ppo", *TINY, *own, "--steps", 2, "--run-dir", "run")[0] == 0
    weights = ("--checkpoint", "run/checkpoints/last.safetensors", *SHORT)
    code, out, err = cli("evaluate", "ppo", *weights, *own[:2], "--steps", 7, "--run-dir", "out")
    assert (code, "24.0" in out) == (0, True), err
    assert cli("record", *weights, "--out", "a.bk2")[0] == 0
    from sonic_agents.games.movies import read_bk2

    assert set(read_bk2(Path("a.bk2")).pads) <= {0x100, 0x180}  # A is the Genesis's C.
    code, _, err = cli("record", "ppo", "--game", "Loop-Nes", *SHORT, "--out", "a.gif")
    assert code == 0, err
    wrong = ("--set", "env_params.actions=[C,B]", "--checkpoint", "none", "--run-dir", "none")
    code, _, err = cli("evaluate", "ppo", *own[:2], *wrong)
    assert (code, "no button C" in err, Path("none").exists()) == (2, True, False)


def test_the_referee_names_its_buttons_over_the_socket(own_games):
    loop_game(own_games, "Nes")
    with start("serve", "Loop-Nes", "A", "--socket-dir", "s") as referee:
        with connect("s", wait=60) as env:
            wrapped = DiscreteActions(env, [["A"], ["B"]])
            assert wrapped.action(0).tolist() == [0] * 8 + [1]
            wrapped.reset()
            assert wrapped.step(0)[1] == 4
        assert referee.wait(20) == 0


@pytest.mark.parametrize("agent", ["ppo", "jerk", "pathfinder", "es"])
def test_a_referee_with_discrete_actions_is_one_line(agent):
    game = Scripted([0])
    game.action_space = gym.spaces.Discrete(126)
    with pytest.raises(UserError, match=r"needs a pad of buttons.*Discrete"):
        play_scores(agent, game, 1, {})


def test_our_filter_is_the_emulators():
    console = Catalog().game("Dasher-Genesis").console
    name = Catalog().game("Airstriker-Genesis").folders[-1].name
    with stable_retro.make(name, render_mode=None) as stock:
        for pad in range(0, 1 << 12, 7):
            held = set(itertools.compress(console.buttons, pad >> np.arange(12) & 1))
            allowed = stock.data.filter_action(pad)
            passed = set(itertools.compress(console.buttons, allowed >> np.arange(12) & 1))
            assert pads.passed_buttons(held, console.combinations) == passed


def test_buttons_that_the_filter_drops_are_named(cli):
    actions = ("--set", "env_params.actions=[START,LEFT+RIGHT+B,B]")
    err = cli("train", "ppo", *TINY, *actions, "--steps", 2)[2]
    assert "drops START from START, and LEFT+RIGHT from LEFT+RIGHT+B." in err
    moves = ("--set", "train_params.moves={go: {pads: RIGHT+START}}", "--checkpoint", "none")
    err = cli("record", "pathfinder", *moves, *SHORT, "--episodes", 1, "--out", "a.bk2")[2]
    assert "drops START from RIGHT+START." in err
    assert "drops" not in cli("train", "ppo", *TINY, "--steps", 2)[2]
