"""Properties of the gym-remote parser."""

import json
import socket
from contextlib import contextmanager

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_agents.contest import channels
from sonic_agents.contest.wire import Connection, ProtocolError, SilenceError

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
MESSAGES = st.tuples(st.text(max_size=9), st.dictionaries(st.text(max_size=5), VALUES, max_size=3))
DESCRIPTION = channels.describe(gym.spaces.Box(0, 255, (4, 6, 3), "u1"), gym.spaces.MultiBinary(12))


@contextmanager
def connected():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        yield Connection(ours, "peer"), theirs


@given(st.lists(MESSAGES, min_size=1, max_size=4), st.integers(1, 40), st.booleans())
def test_messages_arrive_whole_however_the_stream_is_cut(messages, size, is_ascii):
    texts = (json.dumps({"type": k, "content": c}, ensure_ascii=is_ascii) for k, c in messages)
    stream, received = "".join(f"{text}\f" for text in texts).encode(), []
    with connected() as (connection, peer):
        for start in range(0, len(stream), size):
            peer.sendall(stream[start : start + size])
            with pytest.raises(SilenceError):
                while True:
                    received.append(connection.receive(0))
    assert received == messages


@given(st.binary(max_size=30) | st.lists(VALUES, max_size=2).map(lambda v: json.dumps(v).encode()))
def test_anything_else_is_a_protocol_error(junk):
    with connected() as (connection, peer):
        peer.sendall(junk + b"\f")
        with pytest.raises(ProtocolError, match="not a gym-remote message"):
            connection.receive(0)


@given(st.sampled_from(["ac", "ob"]), st.integers(0, 2), VALUES)
def test_a_damaged_description_gives_the_true_spaces_or_an_error(channel, index, value):
    parts = [value if n == index else part for n, part in enumerate(DESCRIPTION[channel])]
    description = DESCRIPTION | {channel: parts}
    if index < 2:
        with pytest.raises(ProtocolError):
            channels.read_spaces(description)
    else:  # These are only notes.
        frames, actions = channels.read_spaces(description)
        assert (frames.shape, actions.n) == ((4, 6, 3), 12)
        assert channels.read_buttons(description, actions) is None


@given(st.lists(st.integers(0, 1), min_size=1, max_size=16), st.integers(1, 999))
def test_spaces_buttons_and_actions_survive_the_wire(action, side):
    spaces = gym.spaces.Box(0, 255, (side, 7, 3), "u1"), gym.spaces.MultiBinary(len(action))
    buttons = tuple(f"B{n}" if held else None for n, held in enumerate(action))
    description = json.loads(json.dumps(channels.describe(*spaces, buttons)))
    assert channels.read_spaces(description) == spaces
    assert channels.read_buttons(description, spaces[1]) == buttons
    assert channels.unfold(channels.fold(action, spaces[1]), len(action)).tolist() == action
