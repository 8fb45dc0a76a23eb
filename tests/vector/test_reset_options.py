"""The options of `reset`, and the arguments of the vector environments."""

from contextlib import closing

import pytest
import stable_retro

from sonic_agents import make_env, make_sb3_vec_env, make_vec_env
from sonic_agents.errors import ArgumentError

GAME = "Dasher-Genesis"
MEADOW, GLACIER = f"{GAME}/MeadowZone.Act1", f"{GAME}/GlacierZone.Act5"
WRONG = [
    ({"levle": GLACIER}, "Did you mean level"),
    ({"level": (GAME, "GlacierZone.Akt5")}, "Did you mean GlacierZone.Act5"),
    ({"level": 3}, r"should be \(game, state\)"),
    ({"level": ("Pong-Atari2600", "Start")}, "not for this environment's console"),
]


def refuses_each_wrong_option(reset):
    for options, message in WRONG:
        with pytest.raises(ArgumentError, match=message):
            reset(options=options)


def test_one_environment_obeys_or_refuses_each_option():
    with make_env(GAME) as env:
        for level in (GLACIER, "glacierzone.act5", [f"{GAME}-v0", "GlacierZone.Act5"]):
            env.reset(options={"level": MEADOW})
            env.reset(options={"level": level})
            assert str(env.level) == GLACIER
        refuses_each_wrong_option(env.reset)


def test_a_vector_environment_plays_the_level_for_one_episode():
    with make_vec_env([(GAME, stable_retro.State.DEFAULT)], 2) as envs:
        refuses_each_wrong_option(envs.reset)
        assert list(envs.reset(options={"level": GLACIER})[1]["level"]) == [GLACIER] * 2
        assert list(envs.reset()[1]["level"]) == [MEADOW] * 2


def test_set_options_is_obeyed_by_the_next_reset():
    with closing(make_sb3_vec_env(GAME, 2)) as envs:

        def reset(options):
            envs.set_options(options)
            envs.reset()
            return [info["level"] for info in envs.reset_infos]

        refuses_each_wrong_option(reset)
        assert reset({"level": GLACIER}) == [GLACIER] * 2
        assert reset([{}, {"level": GLACIER}]) == [MEADOW, GLACIER]
        envs.reset()
        assert list(map(str, envs.get_attr("level"))) == [MEADOW] * 2


@pytest.mark.parametrize("make", [make_vec_env, make_sb3_vec_env])
@pytest.mark.parametrize(
    "junk",
    [{"variables": "some"}, {"render_mode": 3}, {"scenario": 3}, {"seed": True}, {"stak": 2}],
)
def test_a_junk_argument_is_an_argument_error(make, junk):
    with pytest.raises(ArgumentError, match=next(iter(junk))):
        make(GAME, 1, **junk)
