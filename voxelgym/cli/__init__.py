"""The `voxelgym` command line.

A command is a module with `add_flags(parser)`; `run(args)`, which does the work and returns what `--json` prints; and
`show(result)`, which prints that for people. A result whose "ok" is false makes the exit status 1. The module's
docstring is the command's help. Each module is named after its command, except `listing` (list) and `evaluate` (eval).

The other modules are shared by commands:
    flags              Common flags, including those derived from the env options.
    autosave           Resuming and saving a world for `play --world` and `serve --world`.
    dataset_collector  Gathering episodes for a Minari dataset.
    episode_stats      Mean return, length and success rate of a rollout.
    suites             The tasks and options of each suite of `score`.
    result_files       Reading the files that `score` writes.
    timing             Measuring one case of the benchmark.
    charts             The plot of `eval --plot`.
    devices            Copies to a GPU, synchronisation, and the names of the hardware.
"""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NoReturn

from voxelgym import __version__
from voxelgym.cli import (
    bench,
    collect,
    compile,
    demo,
    doctor,
    evaluate,
    listing,
    openenv,
    play,
    record,
    report,
    rollout,
    score,
    serve,
    train,
)
from voxelgym.host.cores import limit_library_threads
from voxelgym.signals import stops_as_interrupts
from voxelgym.terminal import drop_unwritable_output, print_error

_COMMANDS = {
    "list": listing,
    "demo": demo,
    "rollout": rollout,
    "record": record,
    "collect": collect,
    "eval": evaluate,
    "score": score,
    "report": report,
    "train": train,
    "play": play,
    "serve": serve,
    "openenv": openenv,
    "bench": bench,
    "compile": compile,
    "doctor": doctor,
}
_EXPECTED_ERRORS = (ValueError, ImportError, OSError, RuntimeError, MemoryError)  # shown with no traceback
_FAILED, _BAD_USAGE, _INTERRUPTED = 1, 2, 130  # exit statuses


class _Parser(argparse.ArgumentParser):
    """An argument parser whose usage errors are one line."""

    def error(self, message: str) -> NoReturn:
        print_error(f"{message}. See `{self.prog} --help`.")
        sys.exit(_BAD_USAGE)

    def _print_message(self, message: str, file: Any = None) -> None:
        """Print the help or the version. Unlike argparse's own method, this one does not hide a full disk."""
        print(message, end="", file=file, flush=True)


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    # With abbreviations allowed, each new flag could break a command line that works today.
    """Build the parser. Only the command that `words` starts with gets its own flags."""
    parser = _Parser(prog="voxelgym", description="A 3D voxel world for reinforcement learning.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"voxelgym {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__, allow_abbrev=False)
        if name in words[:1]:  # the trainer's flags come from a package that the other commands need not load
            module.add_flags(command)
        command.add_argument("--json", action="store_true", help="print the result as JSON, and nothing else on stdout")
        command.add_argument("--debug", action="store_true", help="show the traceback of an error")
    return parser


def _run(args: argparse.Namespace) -> int:
    """Run the chosen command, print its result, and return the exit status."""
    command = _COMMANDS[args.command]
    if command is not train:  # training is a tenth faster if torch's idle threads spin
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    limit_library_threads()
    other_output = sys.stderr if args.json else sys.stdout  # a user's policy may print, and must not spoil the JSON
    with warnings.catch_warnings(), redirect_stdout(other_output):
        warnings.showwarning = lambda message, *_, **__: print_error(str(message))
        warnings.filterwarnings("ignore", r".*voxelgym/\S+ is out of date")  # Gymnasium says so of Sandbox-v0
        result = command.run(args)
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        command.show(result)
    sys.stdout.flush()
    return 0 if result.get("ok", True) else _FAILED


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `voxelgym` command.

    Args:
        argv: The arguments after the program's name. The default is `sys.argv[1:]`.

    Returns:
        The exit status: 0 on success, 1 after an error, and 130 after Ctrl-C or another stop signal.

    Raises:
        SystemExit: With status 2 for a malformed command line, or 0 after `--help` or `--version`.
    """
    words = sys.argv[1:] if argv is None else argv
    parser, args = _parser(words), argparse.Namespace()
    try:
        args = parser.parse_args(words)
        if args.command is None:
            parser.print_help()
            return 0
        with stops_as_interrupts():
            return _run(args)
    except KeyboardInterrupt as interrupt:
        print_error(f"Interrupted. {interrupt}".strip())
        return _INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        return _FAILED
    except _EXPECTED_ERRORS as error:
        if getattr(args, "debug", False):
            raise
        print_error(str(error) or type(error).__name__)
        return _FAILED
    finally:
        drop_unwritable_output()
