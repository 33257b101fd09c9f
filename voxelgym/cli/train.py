"""Train a policy with recurrent PPO. For several GPUs, start it with torchrun."""

import argparse
import math
import os
import shlex
import sys
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voxelgym.cli import flags
from voxelgym.errors import require
from voxelgym.terminal import captioned_progress, print_facts, print_stderr

_REQUIRED_MODULES = "torch", "safetensors", "tensorboard", "matplotlib", "tomli_w"
_LINE_SECONDS = 10.0


def _number(text: str) -> float:
    """Parse a number, which may be written as 2e6 or 2_000_000."""
    try:
        return int(text) if text.replace("_", "").isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number, not {text!r}") from None


def _option(text: str) -> tuple[str, Any]:
    """Parse the NAME=VALUE of --env. The value is read as TOML, or else kept as text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    try:
        return name.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name.strip(), {"true": True, "false": False}.get(value.lower(), value)


_ARGPARSE_SETTINGS: dict[type, dict[str, Any]] = {
    bool: {"action": argparse.BooleanOptionalAction},
    int: {"type": _number, "metavar": "N"},
    float: {"type": _number, "metavar": "X"},
    str: {},
    tuple: {"type": flags.names, "metavar": "LIST"},
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags: one for each field of the trainer's `Config`, and the env options."""
    from voxelgym_agents.training.config import presets, settings

    parser.add_argument("config", metavar="CONFIG", help=f"a TOML file, a run's folder, or {', '.join(presets())}")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the run's folder (default: a new one in runs/)")
    parser.add_argument(
        "--resume", action="store_true", help="continue from the last checkpoint, with that run's config"
    )
    group = parser.add_argument_group("settings", "Each defaults to its value in CONFIG.")
    for setting in settings():
        flag = f"--{setting.name.replace('_', '-')}"
        group.add_argument(flag, help=setting.metadata["meaning"], **_ARGPARSE_SETTINGS[type(setting.default)])
    meaning = "any option of gym.make_vec, with its value as in TOML"
    flags.add_options(parser).add_argument("--env", type=_option, action="append", metavar="NAME=VALUE", help=meaning)


def _caption(row: Mapping[str, float]) -> str:
    parts = [f"{row['steps']:,.0f} steps", f"{row['steps_per_second']:,.0f}/s"]
    parts += [f"return {row['return']:.2f}"] if "return" in row else []
    return ", ".join(parts + ([f"success {row['success']:.0%}"] if "success" in row else []))


@contextmanager
def _progress_display() -> Iterator[Callable[[Mapping[str, float], float], None]]:
    """Yield a callback, `report(metrics, fraction_done)`, that shows the latest value of each metric.

    It draws a progress bar on a terminal, and elsewhere prints a line every `_LINE_SECONDS`.
    """
    latest: dict[str, float] = {}
    last_printed = -math.inf
    with captioned_progress("Starting", 1) as show_bar:

        def report(row: Mapping[str, float], fraction_done: float) -> None:
            nonlocal last_printed
            latest.update({name: value for name, value in row.items() if not math.isnan(value)})
            show_bar(fraction_done, _caption(latest))
            if not sys.stderr.isatty() and (time.monotonic() > last_printed + _LINE_SECONDS or fraction_done == 1):
                last_printed = time.monotonic()
                print_stderr(f"{fraction_done:4.0%}  {_caption(latest)}")

        yield report


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Train, and return the trainer's summary. Under torchrun, only rank 0 prints it."""
    if args.gamma is not None:
        raise ValueError("The discount factor is --discount. The camera's gamma is --env gamma=X.")
    for module in _REQUIRED_MODULES:
        require(module, "Training", "train")
    from voxelgym_agents import train
    from voxelgym_agents.training.config import settings

    changes = flags.given(args, (setting.name for setting in settings()))
    options = {name: value for name, value in flags.env_options(args).items() if name != "device"}
    options.update(args.env or ())
    with _progress_display() as report:
        result = train(args.config, args.out, resume=args.resume, report=report, env=options, **changes)
    if result["rank"] > 0:  # only rank 0 prints the result
        sys.stdout.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return result


def show(result: dict[str, Any]) -> None:
    """Print the run's summary, and the command that evaluates its policy."""
    where = result["device"] + f", on {result['ranks']} ranks" * (result["ranks"] > 1)
    facts = [("Task", result["task"]), ("Network", f"{result['parameters']:,} parameters, on {where}")]
    facts.append(("Steps", "{steps:,} in {seconds:,.0f} s, at {steps_per_second:,.0f} a second".format(**result)))
    if result["mean_return"] is not None:
        success = "" if result["success_rate"] is None else f", and {result['success_rate']:.0%} success"
        facts.append(("Return", f"{result['mean_return']:.2f}{success}, over the last {result['episodes']:,} episodes"))
    print_facts([*facts, ("Score it", shlex.join(["voxelgym", "eval", result["task"], "--policy", result["out"]]))])
