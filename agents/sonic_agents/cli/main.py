"""The `sonic-agents` command. It imports only the module of the command that was asked for."""

import argparse
import errno
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from sonic_agents import __version__, registry
from sonic_agents.contest.watchdog import ending_new_processes, warning_of_silence
from sonic_agents.errors import RunError, UserError, suggestion
from sonic_agents.runs.stopping import Stopped, stopping_on_sigterm

COMMANDS = {
    "train": "train an agent on a list of levels",
    "evaluate": "score an agent on a list of levels, under the contest's protocol",
    "play": "play against a gym-remote referee",
    "serve": "referee one level over gym-remote",
    "nameserver": "run the name server that Pyro5 workers register with",
    "worker": "run a Pyro5 worker",
    "record": "write an agent's episode as MP4, GIF or .bk2, or replay a .bk2",
    "watch": "show an agent live in a window, or play by keyboard",
    "report": "write one HTML page, and PNGs, about training and evaluation folders",
    "export": "write a checkpoint's weights alone, in half precision",
    "roms": "import and list your ROMs",
    "levels": "print a game's levels, or a level list as it is read",
    "config": "print an agent's resolved config",
    "bench": "measure speed beside stock stable-retro and stable-baselines3",
    "doctor": "say what is wrong with this set-up",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **arguments: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**arguments, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See: {self.prog} --help")


class _Notes(logging.Handler):
    """Writes to whatever stderr is at the time, so that a progress bar can redraw beneath it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(f"{prefix}{record.getMessage()}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with stopping_on_sigterm():
            code = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, RunError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UserError) else 1
    except ModuleNotFoundError as error:  # An agent's image leaves out what it does not need.
        print(f"error: this needs {error.name}, which is not installed here.", file=sys.stderr)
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


def _run(argv: list[str]) -> int:
    parser = _Parser(prog="sonic-agents", description="Agents for the OpenAI Retro Contest.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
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
    args = parsers[name].parse_args(argv[1:])

    logger = logging.getLogger("sonic_agents")
    logger.handlers = [_Notes()]
    logger.setLevel(logging.WARNING if getattr(args, "quiet", False) else logging.INFO)
    agent = getattr(args, "agent", None) or ""
    if ":" not in agent or name in ("train", "config"):
        return command.run(args) or 0
    with ending_new_processes():  # A user's own agent may leave some.
        with warning_of_silence(f"{agent}, as it is imported,"):
            registry.load(registry.find_agent(agent).play)
        return command.run(args) or 0
