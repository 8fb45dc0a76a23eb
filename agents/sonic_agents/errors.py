"""The errors that the command reports in one message, with no traceback."""

import difflib
from collections.abc import Iterable

INSTALL_HINT = "In a checkout, `make install` installs all that the commands need."


class UserError(Exception):
    """A mistake in the user's input. The message names the cause and the fix."""


class ArgumentError(UserError, ValueError):
    """A wrong argument to one of the package's functions."""


class RunError(Exception):
    """A fault outside the user's input, such as a full disk or a dead process."""


class DivergedError(RunError):
    """A network's numbers have overflowed."""

    START = "Training diverged"  # From a worker, only the message comes back.

    def __init__(self, sign: str) -> None:
        super().__init__(
            f"{self.START}: {sign}. Start again, or from an earlier checkpoint, with a lower "
            "train_params.lr or smaller rewards."
        )


def refuse_newer_format(found: int, known: int, what: object) -> None:
    """`found` is the format version that `what` is stored in, and `known` the latest we read."""
    if found > known:
        raise UserError(f"{what} is from a newer sonic-agents. Upgrade to use it.")


def nearest(word: str, known: Iterable[str], cutoff: float = 0.5) -> str | None:
    """The known name most like `word`, whatever its letter case."""
    names = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(word[:200].casefold(), names, n=1, cutoff=cutoff)
    return names[matches[0]] if matches else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X.": the nearest name, or else some of the choices."""
    names = sorted(known)
    if match := nearest(word, names):
        return f"Did you mean {match}?"
    more = ", ..." if len(names) > 12 else "."
    return f"The choices are {', '.join(names[:12])}{more}" if names else "There are none."
