"""The check that every command and agent loads under this Python, for `doctor` and for CI."""

import argparse
import importlib
import io
import platform
from collections.abc import Callable, Collection, Iterator
from contextlib import redirect_stderr, redirect_stdout

from sonic_agents import registry
from sonic_agents.api.doctor import Finding
from sonic_agents.cli.main import COMMANDS, main
from sonic_agents.errors import INSTALL_HINT


def check_commands() -> Iterator[Finding]:
    return _check("commands", COMMANDS, _show_every_help)


def check_agents() -> Iterator[Finding]:
    return _check("agents", registry.SPECS, registry.find_agent)


def _check(kind: str, names: Collection[str], load: Callable[[str], object]) -> Iterator[Finding]:
    failures: dict[str, list[str]] = {}  # One cause often breaks many.
    for name in names:
        try:
            load(name)
        except Exception as error:
            failures.setdefault(_cause(error), []).append(name)
    for cause, broken in failures.items():
        yield "FAIL", f"{kind} that cannot load: {', '.join(broken)}. {cause}"
    if not failures:
        yield "ok", f"all {len(names)} {kind} load under Python {platform.python_version()}"


def _cause(error: Exception) -> str:
    for each in (error, error.__context__):
        if isinstance(each, ModuleNotFoundError):
            return f"{each.name} is not installed. {INSTALL_HINT}"
    return f"{type(error).__name__}: {error}"


def _show_every_help(name: str) -> None:
    parser = argparse.ArgumentParser()
    importlib.import_module(f"sonic_agents.cli.{name}").add_arguments(parser)
    for words in _sub_commands(parser):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
            try:
                code: object = main([name, *words, "--help"])
            except SystemExit as leaving:
                code = leaving.code
        if code:
            raise RuntimeError(errors.getvalue().strip())


def _sub_commands(parser: argparse.ArgumentParser) -> Iterator[tuple[str, ...]]:
    """The words that lead to each parser, starting with none for this one."""
    yield ()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, child in action.choices.items():
                yield from ((word, *words) for words in _sub_commands(child))
