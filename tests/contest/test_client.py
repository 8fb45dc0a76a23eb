"""Our client, against a bare referee that behaves as 2018's did."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from sonic_agents.contest import client
from sonic_agents.contest.contestant import BudgetSpent, ResetError
from sonic_agents.contest.wire import ProtocolError
from sonic_agents.errors import UserError
from support.peers import DESCRIPTION, Peer, encode

RIGHT = np.eye(12, dtype=np.int8)[7]
STARTED = encode("update", {"ob": True, "reward": 0.0, "done": False, "reset": False})


@pytest.fixture
def referee():
    """Answer each message with the next of `replies`, then hang up. Gives the messages heard."""

    def run(replies, description, delay):
        time.sleep(delay)
        Path("ob").write_bytes(bytes(224 * 320 * 3))
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind("sock")
            listener.listen()
            listener.settimeout(30)
            peer, heard = Peer(listener.accept()[0]), []
        with peer.stream:
            peer.send("description", description)
            for count, reply in enumerate(replies, 1):
                heard.append(peer.receive())
                np.memmap("ob", np.uint8, "r+")[:] = count
                if reply:
                    peer.stream.sendall(reply)
        return heard

    with ThreadPoolExecutor() as threads:
        yield lambda replies, delay=0, **channels: threads.submit(
            run, replies, DESCRIPTION | channels, delay
        )


@pytest.mark.parametrize("ending", [1, 2])
def test_a_run_message_for_message_with_the_agent_first(referee, ending):
    last = encode("update", {"ob": True, "done": True, "reset": False})
    closing = encode("close", {"reason": None, "exception": ending})
    heard = referee([STARTED, encode("update", {"ob": True, "reward": 4.7}), last + closing], 0.3)
    with client.connect(".", max_episode_steps=2) as env:
        assert (env.observation_space.shape, env.action_space) == (
            (224, 320, 3),
            gym.spaces.MultiBinary(12),
        )
        first, info = env.reset()
        assert env.step(RIGHT)[1:] == (4.7, False, False, {})
        frame, *rest = env.step(np.ones(12))
        assert rest == [4.7, False, True, {}]  # The reward channel kept its value.
        assert ((first == 1).all(), (frame == 3).all(), info) == (True, True, {})
        assert [content for _, content in heard.result()] == [
            {"reset": True},
            {"ac": 128},
            {"ac": 4095},
        ]
        for _ in range(2):  # The referee has hung up, so the write fails before the reason is read.
            with pytest.raises(BudgetSpent, match="wall-clock" if ending == 2 else "step"):
                env.reset()


def test_after_a_refused_reset_it_takes_the_reset_back(referee):
    refusal = encode("exception", {"reason": None, "exception": 5}) + encode("update", {})
    heard = referee([STARTED, refusal, encode("update", {"reward": 2, "done": True}), b""])
    with client.connect(".") as env:
        env.reset()
        with pytest.raises(ResetError):
            env.reset()
        assert env.step(RIGHT)[1:4] == (2, True, False)
    assert heard.result()[2:] == [
        ("update", {"reset": False, "ac": 128}),
        ("close", {"reason": None, "exception": 3}),
    ]


def test_discrete_actions(referee):
    heard = referee([STARTED] * 2, ac=["int", None, {"n": "5", "type": "Discrete"}])
    with client.connect(".") as env:
        env.reset()
        env.step(np.int64(4))
    assert (env.action_space, heard.result()[1][1]) == (gym.spaces.Discrete(5), {"ac": 4})


@pytest.mark.parametrize(
    ("channels", "message"),
    [
        ({"ob": ["np", '(99999, 99999, 3), dtype("|u1")', {}]}, "at most 16 MiB"),
        ({"ob": ["np", '(0, 320, 3), dtype("|u1")', {}]}, "not a byte image"),
        ({"ob": ["np", "open('made', 'w')", {}]}, "not a byte image"),
        ({"ob": ["np", '(999, 999, 3), dtype("|u1")', {}]}, "frames are not in"),
        ({"ob": None}, "not a byte image"),
        ({"ac": ["int_fold", f"{[2] * 999},", {}]}, "neither buttons nor a choice"),
    ],
)
def test_an_absurd_description(referee, channels, message):
    referee([], **channels)
    with pytest.raises(ProtocolError, match=message):
        client.connect(".")
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([b""], "went away"),
        ([b"nonsense\f"], "not a gym-remote message"),
        ([b"", b""], "no whole message in 0.5 s"),
        ([encode("update", {"reward": "much"})], "impossible update"),
        ([encode("update", {"reward": float("nan")})], "impossible update"),
        ([encode("close", {"reason": "out of paper", "exception": 0})], "out of paper"),
        ([encode("close", {"reason": None})], "ended the run"),
    ],
)
def test_a_broken_referee(referee, monkeypatch, replies, message):
    referee(replies)
    with client.connect(".") as env, pytest.raises(ProtocolError, match=message):
        monkeypatch.setattr(client, "REPLY_SECONDS", 0.5)
        env.reset()


def test_no_referee_a_busy_one_and_a_stale_socket(monkeypatch):
    monkeypatch.setattr(client, "STALE_SECONDS", 0.2)
    monkeypatch.setattr(client, "REPLY_SECONDS", 0.2)
    with pytest.raises(UserError, match="No referee started"):
        client.connect("not/yet", wait=0.1)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("sock")
        listener.listen()
        with pytest.raises(ProtocolError, match="may already have a client"):
            client.connect(".")
    with pytest.raises(UserError, match="stale"):
        client.connect(".")


def test_an_agents_crash_is_told_to_the_referee(referee):
    heard = referee([b""])
    with pytest.raises(KeyError), client.connect("."):
        raise KeyError
    assert heard.result() == [("close", {"reason": "KeyError()", "exception": 0})]
