"""The referee's side of gym-remote."""

import logging
import math
import select
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents.contest.channels import describe, unfold, update_message
from sonic_agents.contest.contestant import BudgetSpent, ResetError
from sonic_agents.contest.referee import Referee
from sonic_agents.contest.wire import MESSAGE_SECONDS, Connection, Ending, ProtocolError, address_in
from sonic_agents.errors import UserError

logger = logging.getLogger(__name__)

_AWAKE_SECONDS = 0.0005  # A quick agent answers sooner than a sleeping core would wake.
_GRACE = (
    60.0  # Seconds for an agent to load, on top of the wall-clock budget, before its first reset.
)


@contextmanager
def listen(folder: Path) -> Iterator[socket.socket]:
    """Take the folder's socket, in place of a stale one, and remove it at the end."""
    path = folder / "sock"
    folder.mkdir(parents=True, exist_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, address_in(folder) as address:
        if path.exists():
            if not path.is_socket():
                raise UserError(f"{path} is in the way: it is not a socket.")
            if _is_live(address):
                raise UserError(f"Another referee is using {folder}. Choose another --socket-dir.")
            logger.info("Replacing the stale socket %s.", path)
            path.unlink()
        listener.bind(address)
        try:
            listener.listen()
            yield listener
        finally:
            path.unlink(missing_ok=True)


def _is_live(address: str) -> bool:
    # A stream would become that referee's one client. A datagram fails either way, but differently.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(address)
        except OSError as error:
            return not isinstance(error, ConnectionRefusedError)
    return True


def serve(referee: Referee, listener: socket.socket, folder: Path, wait: float) -> str:
    """Referee one client, and return why the run ended. Raises if that was a fault."""
    if not select.select([listener], [], [], wait)[0]:
        raise UserError(f"No agent connected to {folder} in {wait:g} s. See: sonic-agents play")
    connection = Connection(listener.accept()[0], "agent")
    try:
        return _Match(referee, connection, listener, folder / "ob").run()
    except BudgetSpent as end:
        connection.close(Ending.TIME_SPENT if end.out_of_time else Ending.STEPS_SPENT)
        return str(end)
    except ProtocolError as error:
        connection.close(Ending.ERROR, str(error))
        raise
    finally:
        connection.close(Ending.SERVER_LEFT)


class _Match:
    def __init__(
        self, referee: Referee, connection: Connection, listener: socket.socket, frame_path: Path
    ) -> None:
        self._referee, self._connection, self._listener = referee, connection, listener
        self._frame_path = frame_path
        self._pad: Any = None
        self._reset: Any = False
        self._buttons = math.prod(referee.action_space.shape or ())
        self._connected = time.monotonic()
        frame_path.unlink(missing_ok=True)  # Never write through a link that was left there.
        shape = referee.observation_space.shape
        self._frame = np.asarray(np.memmap(frame_path, np.uint8, "w+", shape=shape))

    def run(self) -> str:
        referee, connection = self._referee, self._connection
        spaces = referee.observation_space, referee.action_space
        description = describe(*spaces, referee.buttons, referee.pays_distance, referee.controls)
        connection.send("description", description)
        while True:
            referee.check_budget()
            if not self._wait_for_message():
                raise BudgetSpent(out_of_time=True)
            kind, content = connection.receive(MESSAGE_SECONDS)
            if kind == "close" and content.get("exception") == Ending.ERROR:
                raise ProtocolError(f"The agent failed: {content.get('reason')!r:.300}")
            if kind == "close":
                return "The agent left before the budget was spent."
            if kind != "update":
                raise connection.refusal("another message in place of an update", kind)
            try:
                reply = self._act(content)
            except ResetError:
                connection.send("exception", {"reason": None, "exception": int(Ending.RESET)})
                reply = ""
            connection.write(update_message(reply))
            if select.select([self._listener], [], [], 0)[0]:  # While the agent thinks.
                self._turn_away()

    def _act(self, content: dict[str, Any]) -> str:
        """The channels of the reply."""
        self._pad, self._reset = content.get("ac", self._pad), content.get("reset", self._reset)
        if self._reset not in (0, 1):
            raise self._connection.refusal("an impossible reset", self._reset)
        if self._reset:
            frame = self._referee.reset()
            # The 2018 client truncates the file on connecting, and writing past the end is fatal.
            if not self._frame_path.exists() or self._frame_path.stat().st_size < frame.nbytes:
                raise ProtocolError(f"The agent has removed or shortened {self._frame_path}.")
            self._frame[:], self._reset = frame, False
            return '"ob": true, "reward": 0.0, "done": false, "reset": false'
        pad = self._pad
        if type(pad) is not int or not 0 <= pad < 1 << self._buttons:
            raise self._connection.refusal("an impossible action", pad)
        self._frame[:], reward, done = self._referee.step(unfold(pad, self._buttons))
        return f'"ob": true, "reward": {reward!r}, "done": {"true" if done else "false"}'

    def _wait_for_message(self) -> bool:
        """False if the wall clock runs out first. An agent may think for as long as that allows."""
        referee, stream = self._referee, self._connection.stream
        while not self._connection.has_data(_AWAKE_SECONDS):
            idle = time.monotonic() - self._connected - _GRACE
            if (left := referee.budget.seconds - (referee.seconds if referee.steps else idle)) <= 0:
                return False
            ready, _, _ = select.select([stream, self._listener], [], [], min(left, 3600))
            if self._listener in ready:
                self._turn_away()
        return True

    def _turn_away(self) -> None:
        late = Connection(self._listener.accept()[0], "second agent")
        late.close(Ending.ERROR, "this referee already has a client")
