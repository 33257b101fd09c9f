"""The `voxelgym` command.

A command is a module with `add_flags(parser)`; `run(args)`, which does the work and returns what `--json` prints; and
`show(result)`, which prints that for people. A result whose "ok" is false makes the exit status 1.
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
from voxelgym.cli import bench, compile, demo, doctor, evaluate, listing, play, record, rollout, serve, train
from voxelgym.host.cores import limit_library_threads
from voxelgym.signals import stops_as_interrupts
from voxelgym.terminal import complain, drop_unwritable_output

_COMMANDS = {
    "list": listing,
    "demo": demo,
    "rollout": rollout,
    "record": record,
    "eval": evaluate,
    "train": train,
    "play": play,
    "serve": serve,
    "bench": bench,
    "compile": compile,
    "doctor": doctor,
}
_EXPECTED = (ValueError, ImportError, OSError, RuntimeError, MemoryError)
_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message}. See `{self.prog} --help`.")
        sys.exit(_MISUSED)

    def _print_message(self, message: str, file: Any = None) -> None:
        """Print the help or the version. Unlike argparse's own method, this one does not hide a full disk."""
        print(message, end="", file=file, flush=True)


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    # With abbreviations allowed, each new flag could break a command line that works today.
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
    command = _COMMANDS[args.command]
    if command is not train:  # which is a tenth faster if torch's idle threads spin
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    limit_library_threads()
    chatter = sys.stderr if args.json else sys.stdout  # a user's policy may print
    with warnings.catch_warnings(), redirect_stdout(chatter):
        warnings.showwarning = lambda message, *_, **__: complain(str(message))
        result = command.run(args)
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        command.show(result)
    sys.stdout.flush()
    return 0 if result.get("ok", True) else _FAILED


def main(argv: Sequence[str] | None = None) -> int:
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
        complain(f"Interrupted. {interrupt}".strip())
        return _INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        return _FAILED
    except _EXPECTED as error:
        if getattr(args, "debug", False):
            raise
        complain(str(error) or type(error).__name__)
        return _FAILED
    finally:
        drop_unwritable_output()
