"""The contestant's side of gym-remote."""

import logging
import socket
import time
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents.contest.channels import (
    fold,
    pays_distance,
    read_buttons,
    read_controls,
    read_spaces,
    update_message,
)
from sonic_agents.contest.contestant import BudgetSpent, ContestantEnv, ResetError
from sonic_agents.contest.wire import (
    WAIT_SECONDS,
    Connection,
    Ending,
    ProtocolError,
    SilenceError,
    address_in,
)
from sonic_agents.errors import UserError
from sonic_agents.games.rules import MAX_EPISODE_STEPS

logger = logging.getLogger(__name__)

REPLY_SECONDS = 60.0
STALE_SECONDS = 15.0  # Long enough for a referee that is starting to replace an old socket.


def connect(
    socket_dir: str | Path = "tmp/sock",
    *,
    wait: float = WAIT_SECONDS,
    max_episode_steps: int = MAX_EPISODE_STEPS,
) -> ContestantEnv:
    """A gym-remote referee, ours or 2018's, as a Gymnasium environment.

    Its `reset` and `step` raise `BudgetSpent` at the normal end of a run.

    Args:
        socket_dir: the folder that is shared with the referee. It need not exist yet.
        wait: the seconds to wait for a referee to start.
        max_episode_steps: the referee's time limit, which the protocol does not announce.
    """
    folder = Path(socket_dir).expanduser()
    connection = Connection(_dial(folder, wait), "referee")
    try:
        return ContestantEnv(_RemoteReferee(connection, folder), max_episode_steps)
    except BaseException:
        connection.close(Ending.CLIENT_LEFT)
        raise


def _dial(folder: Path, wait: float) -> socket.socket:
    started, stale_since, noted = time.monotonic(), None, False
    while True:
        stream = socket.socket(socket.AF_UNIX)
        stream.settimeout(REPLY_SECONDS)
        try:
            with address_in(folder) as address:
                stream.connect(address)
            return stream
        except FileNotFoundError:
            stale_since = None
        except ConnectionRefusedError:
            stale_since = stale_since or time.monotonic()
        except OSError as error:
            stream.close()
            busy = isinstance(error, BlockingIOError | TimeoutError)
            reason = "the referee already has a client" if busy else error.strerror
            raise UserError(f"Cannot connect to {folder / 'sock'}: {reason}.") from None
        stream.close()
        now = time.monotonic()
        if stale_since and (now - stale_since > STALE_SECONDS or now - started > wait):
            raise UserError(
                f"{folder / 'sock'} is stale: no referee listens there. Start one with "
                "`sonic-agents serve`, which replaces it."
            )
        if now - started > wait:
            raise UserError(
                f"No referee started in {folder} in {wait:g} s. See: sonic-agents serve"
            )
        if not noted and now - started > 1:
            logger.info("Waiting for a referee in %s.", folder)
            noted = True
        time.sleep(0.05)


class _RemoteReferee:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self._connection = connection
        self._ended: BaseException | None = None
        self._reward, self._done = 0.0, False
        self._refused = False
        try:
            description = self._receive("description")
        except SilenceError as error:
            raise ProtocolError(f"{error} It may already have a client.") from None
        self.observation_space: Any
        self.observation_space, self.action_space = read_spaces(description)
        self.buttons = read_buttons(description, self.action_space)
        self.controls = read_controls(description)
        self.pays_distance = pays_distance(description)
        try:
            self._frame = np.asarray(
                np.memmap(folder / "ob", np.uint8, "r", shape=self.observation_space.shape)
            )
        except (OSError, ValueError) as error:
            raise ProtocolError(
                f"The referee's frames are not in {folder / 'ob'}: {error}."
            ) from None

    def reset(self) -> np.ndarray:
        return self._exchange('"reset": true')[0]

    def step(self, action: Any) -> tuple[np.ndarray, float, bool]:
        pad = fold(action, self.action_space)
        return self._exchange(f'"reset": false, "ac": {pad}' if self._refused else f'"ac": {pad}')

    def close(self, fault: str | None = None) -> None:
        self._ended = self._ended or ProtocolError("This environment is closed.")
        self._connection.close(Ending.ERROR if fault else Ending.CLIENT_LEFT, fault)

    def _exchange(self, channels: str) -> tuple[np.ndarray, float, bool]:
        if self._ended:
            raise self._ended
        self._connection.write(update_message(channels))
        self._refused = False
        try:
            update = self._receive("update")
            reward, done = update.get("reward", self._reward), update.get("done", self._done)
            if type(reward) not in (int, float) or not abs(reward) < 1e300 or done not in (0, 1):
                raise self._connection.refusal("an impossible update", update)
        except (BudgetSpent, ProtocolError) as ending:
            self._ended = ending
            raise
        self._reward, self._done = reward, done
        return self._frame.copy(), float(reward), bool(done)

    def _receive(self, expected: str) -> dict[str, Any]:
        kind, content = self._connection.receive(REPLY_SECONDS)
        if kind == expected:
            return content
        if kind not in ("close", "exception"):
            raise self._connection.refusal(f"another message in place of its {expected}", kind)
        ending = content.get("exception")
        if kind == "exception" and ending == Ending.RESET:
            self._connection.receive(REPLY_SECONDS)  # An update follows it.
            self._refused = True  # The referee's reset channel stays true until it is set again.
            raise ResetError("The referee refused a reset in mid-episode, or a step after the end.")
        if ending in (Ending.STEPS_SPENT, Ending.TIME_SPENT):
            raise BudgetSpent(out_of_time=ending == Ending.TIME_SPENT)
        reason = content.get("reason")
        raise ProtocolError("The referee ended the run" + (f": {reason!r:.300}" if reason else "."))
