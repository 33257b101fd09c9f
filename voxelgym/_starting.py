"""Hides the traceback of a Ctrl-C that comes while the `voxelgym` command is still importing this package.

`cli.main` cannot catch it that early. The package imports this module first. In any other program it does nothing.
"""

import os
import sys
from types import TracebackType


def _report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    """Print one line for a KeyboardInterrupt, and the usual traceback for anything else."""
    if issubclass(kind, KeyboardInterrupt):  # Python then ends by SIGINT, which a shell reports as 130
        print("voxelgym: Interrupted.", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, traceback)


def _is_the_command() -> bool:
    """Return whether this process was started as `voxelgym` or `python -m voxelgym`."""
    if sys.argv[:1] == ["-m"]:  # as it is until the module has been found
        return sys.orig_argv[-len(sys.argv)] == "voxelgym"
    return any(os.path.basename(program) in ("voxelgym", "voxelgym.exe") for program in sys.argv[:1])


if _is_the_command():
    sys.excepthook = _report
