"""The `sonic-agents` command. It imports only the module of the command that was asked for."""

import argparse
import errno
import importlib
import logging
import os
import sys
import textwrap
from collections.abc import Sequence
from contextvars import copy_context
from typing import Any, NoReturn

from sonic_agents import registry
from sonic_agents.contest.watchdog import ending_new_processes, warning_of_silence
from sonic_agents.errors import INSTALL_HINT, RunError, UserError, suggestion
from sonic_agents.machine.bundled import VERSION
from sonic_agents.machine.gc_tuning import collect_less_often
from sonic_agents.runs.provenance import command_line
from sonic_agents.runs.stopping import Stopped, stopping_on_sigterm

COMMANDS = {
    "train": "train an agent on a list of levels",
    "sweep": "try many settings of an agent, and rank them on held-out levels",
    "evaluate": "score an agent on a list of levels, under the contest's protocol",
    "play": "play against a gym-remote referee",
    "serve": "referee one level over gym-remote",
    "nameserver": "run the name server that Pyro5 workers register with",
    "worker": "run a Pyro5 worker",
    "solve": "finish a level by search over save states, and write it as .bk2 or a video",
    "record": "write an agent's episode as MP4, GIF or .bk2, or replay a .bk2",
    "watch": "show an agent live in a window, or play by keyboard",
    "report": "write one HTML page, with figures and CSVs, about runs and evaluations",
    "export": "write a checkpoint's weights alone, in half precision",
    "image": "write an agent, with its code and weights, as a Docker build context",
    "integrate": "make a side-scroller playable, from its ROM alone",
    "roms": "import and list your ROMs",
    "levels": "print a game's levels, or a level list as it is read",
    "config": "print an agent's resolved config",
    "bench": "measure speed beside stock stable-retro and stable-baselines3",
    "doctor": "say what is wrong with this set-up, or with a game's integration",
}
_EXAMPLE = "example:\n  "
_TAKE_SEVERAL = ("--set", "--grid")


class _Formatter(argparse.HelpFormatter):
    """It breaks no example across lines, and no agent's name at its hyphen."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        before, mark, example = text.partition(_EXAMPLE)
        return (
            super()._fill_text(before, width, indent)
            + "\n\n" * bool(before and mark)
            + mark
            + example
        )

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(text, width, break_on_hyphens=False)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **arguments: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**arguments, allow_abbrev=False, formatter_class=_Formatter)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See: {self.prog} --help")


class _Notes(logging.Handler):
    """Writes to whatever stderr is at the time, so that a progress bar can redraw beneath it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(f"{prefix}{record.getMessage()}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        collect_less_often()
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        with stopping_on_sigterm():
            code = copy_context().run(_run, words)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, RunError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UserError) else 1
    except ModuleNotFoundError as error:  # An image, or `make demo`, installs only what it needs.
        print(
            f"error: this needs {error.name}, which is not installed here. {INSTALL_HINT}",
            file=sys.stderr,
        )
        return 2
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}.", file=sys.stderr)
        return 2 if error.filename and error.errno != errno.ENOSPC else 1
    except Stopped as stop:
        print(f"Stopped by {stop}.", file=sys.stderr)
        return stop.exit_code
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130


def _one_value_each(words: list[str]) -> list[str]:
    """`--set a=1 b=2` as `--set a=1 --set b=2`. With `nargs`, `--set a=1 ppo` would break."""
    spread, flag = [], None
    for word in words:
        if flag and "=" in word and not word.startswith("-"):
            spread += [word] if spread[-1] == flag else [flag, word]
        else:
            flag = word.partition("=")[0] if word.partition("=")[0] in _TAKE_SEVERAL else None
            spread.append(word)
    return spread


def _run(argv: list[str]) -> int:
    command_line.set(argv)
    parser = _Parser(
        prog="sonic-agents",
        description="Agents for the OpenAI Retro Contest.",
        epilog=f"{_EXAMPLE}sonic-agents train --help",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    parsers = {
        name: commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        for name, text in COMMANDS.items()
    }
    if not argv or argv[0].startswith("-"):
        parser.parse_args(argv[:1] or ["--help"])
    name = argv[0]
    if name not in COMMANDS:
        raise UserError(f"There is no command {name}. {suggestion(name, COMMANDS)}")
    command = importlib.import_module(f"sonic_agents.cli.{name}")
    command.add_arguments(parsers[name])
    parsers[name].epilog = f"{parsers[name].epilog or ''}{_EXAMPLE}{command.EXAMPLE}"
    args = parsers[name].parse_args(_one_value_each(argv[1:]))

    logger = logging.getLogger("sonic_agents")
    logger.handlers = [_Notes()]
    logger.setLevel(logging.WARNING if getattr(args, "quiet", False) else logging.INFO)
    agent = getattr(args, "agent", None) or ""
    if ":" not in agent:
        return command.run(args) or 0
    with ending_new_processes():  # A user's own agent may leave some.
        with warning_of_silence(f"{agent}, as it is imported,"):
            registry.find_agent(agent)
        return command.run(args) or 0
