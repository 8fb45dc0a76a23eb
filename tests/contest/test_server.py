"""Our referee, against a bare client that behaves as 2018's did."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest

from sonic_agents.contest import server
from sonic_agents.contest.monitor import monitoring
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.contest.wire import ProtocolError
from sonic_agents.errors import UserError
from support.peers import DESCRIPTION, Peer, encode
from support.runs import rows
from support.toys import Scripted

FOLDER = Path("tmp/sock")
STARTED = ("update", {"ob": True, "reward": 0.0, "done": False, "reset": False})
REFUSED = ("exception", {"reason": None, "exception": 5})


@pytest.fixture
def match():
    """Start a referee of a two-step game: (the client, the game, the referee's outcome)."""
    with ExitStack() as stack:

        def start(**budget):
            game = Scripted([4.5, -1.0])
            referee = Referee(game, Budget(**budget))
            listener = stack.enter_context(server.listen(FOLDER))
            stack.enter_context(monitoring(referee, Path("results")))
            threads = stack.enter_context(ThreadPoolExecutor())
            outcome = threads.submit(server.serve, referee, listener, FOLDER, 30)
            client = Peer.dial(FOLDER / "sock")
            stack.callback(client.stream.close)
            assert client.receive() == ("description", DESCRIPTION)
            client.frame = np.memmap(FOLDER / "ob", np.uint8, "w+", shape=(224, 320, 3))
            return client, game, outcome

        yield start


def episodes():
    return [(row["r"], row["l"]) for row in rows(Path("results/monitor.csv"))]


def test_a_run_message_for_message(match):
    client, game, outcome = match(steps=6)
    for _ in range(2):
        assert client.update(ac=128, reset=True) == STARTED
        assert client.update(ac=128) == ("update", {"ob": True, "reward": 4.5, "done": False})
        assert (client.frame == 10).all()
        assert client.update() == ("update", {"ob": True, "reward": -1.0, "done": True})
    assert client.receive() == ("close", {"reason": None, "exception": 1})
    assert outcome.result() == "The step budget is spent."
    assert [list(np.flatnonzero(pad)) for pad in game.pressed] == [[7]] * 4
    assert episodes() == [("3.5", "2")] * 2  # The second ended on the budget's last step.


def test_a_forbidden_reset_or_step_is_refused_and_costs_nothing(match):
    client, _, outcome = match(steps=4)
    assert (client.update(ac=0), client.receive()[0]) == (REFUSED, "update")
    assert client.update(reset=True) == STARTED
    assert (client.update(reset=True), client.receive()[0]) == (REFUSED, "update")
    assert (client.update(ac=1), client.receive()[0]) == (REFUSED, "update")  # Still a reset.
    assert client.update(ac=1, reset=False)[1]["reward"] == 4.5
    assert client.update(ac=1)[1]["done"]
    assert (client.update(ac=1), client.receive()[0]) == (REFUSED, "update")
    assert client.update(reset=True) == STARTED
    assert "step budget" in outcome.result()


def test_messages_may_be_split_or_joined_and_log_csv_counts_thousands(match):
    client, _, outcome = match(steps=2001)
    episode = encode("update", {"reset": True}) + encode("update", {"ac": 1}) * 2
    for _ in range(667):
        client.stream.sendall(episode[:9])
        client.stream.sendall(episode[9:])
        assert [client.receive()[1]["done"] for _ in range(3)] == [False, False, True]
    outcome.result()
    assert [row["l"] for row in rows(Path("results/log.csv"))] == ["1000", "2000"]


def test_the_wall_clock_ends_a_silent_agent(match):
    client, _, outcome = match(seconds=0.3)
    client.update(reset=True)
    assert client.receive() == ("close", {"reason": None, "exception": 2})
    assert "wall-clock" in outcome.result()


def test_a_second_client_or_referee_is_turned_away_and_the_first_plays_on(match):
    client, _, outcome = match()
    second = Peer.dial(FOLDER / "sock")
    assert second.receive() == (
        "close",
        {"reason": "this referee already has a client", "exception": 0},
    )
    second.stream.close()
    with pytest.raises(UserError, match="Another referee"), server.listen(FOLDER):
        pass
    assert client.update(reset=True) == STARTED
    client.send("close", {"reason": None})
    assert "agent left" in outcome.result()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "went away"),
        (b"\xff\xfe garbage\f", "not a gym-remote message"),
        (b"[1]\f", "not a gym-remote message"),
        pytest.param(b"[" * 30000 + b"\f", "not a gym-remote message", id="nested"),
        pytest.param(b" " * 150000, "over 64 KiB", id="endless"),
        (b'{"type": "upd', "no whole message"),
        (encode("close", {"reason": "KeyError", "exception": 0}), "agent failed: 'KeyError'"),
        (encode("hello", {}), "in place of an update"),
        (encode("update", {"ac": 4096}), "impossible action"),
        (encode("update", {"ac": "128"}), "impossible action"),
        (encode("update", {"reset": "yes"}), "impossible reset"),
    ],
)
def test_a_broken_agent_gets_an_error_and_finished_episodes_stay(match, monkeypatch, data, message):
    monkeypatch.setattr(server, "MESSAGE_SECONDS", 0.5)
    client, _, outcome = match()
    for content in ({"reset": True}, {"ac": 0}, {"ac": 0}):
        client.update(**content)
    with suppress(ConnectionError):
        client.stream.sendall(data) if data else client.stream.close()
    with pytest.raises(ProtocolError, match=message):
        outcome.result(20)
    assert episodes() == [("3.5", "2")]


def test_a_stale_socket_is_replaced_but_no_other_file():
    FOLDER.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(FOLDER / "sock"))
    with server.listen(FOLDER) as listener, pytest.raises(UserError, match="No agent connected"):
        server.serve(None, listener, FOLDER, 0.05)
    (FOLDER / "sock").write_text("mine")
    with pytest.raises(UserError, match="not a socket"), server.listen(FOLDER):
        pass
