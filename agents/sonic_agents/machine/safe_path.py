"""Importing this takes the working folder off `sys.path` under `python -m sonic_agents`.

Python puts it first, so a `json.py` there would replace the real one, here and in every child.
`__main__` would be too late, since the package is imported before it.
"""

import os
import sys

_PACKAGE = "sonic_agents"


def _is_being_run() -> bool:
    """While Python looks for the module that -m names, `sys.argv[0]` is "-m"."""
    if sys.argv[:1] != ["-m"] or len(sys.orig_argv) <= len(sys.argv):
        return False
    module = sys.orig_argv[-len(sys.argv)]
    if module.startswith("-"):  # As in -msonic_agents.
        module = module.partition("m")[2]
    return module.partition(".")[0] == _PACKAGE


def _has_working_folder_first() -> bool:
    """Not if the package itself was found there. pathlib cannot be imported safely yet."""
    if sys.flags.isolated or getattr(sys.flags, "safe_path", False):
        return False
    return __file__ != os.path.join(sys.path[0], _PACKAGE, "machine", "safe_path.py")  # noqa: PTH118


if _is_being_run() and _has_working_folder_first():
    del sys.path[0]
