"""Command-line flags that several commands share, and parsers of their values. Env flags derive from `Options`."""

import argparse
import math
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from voxelgym.api.policies import PolicyMaker, load_policy
from voxelgym.api.seeds import LARGEST_SEED
from voxelgym.sensors.registry import PRESETS
from voxelgym.tasks.options import OPTION_SPECS

_POLICY_HELP = (
    "random, expert, forgetful, explorer, diamond-pixels-ppo, diamond-ppo (which sees x-ray voxels), a checkpoint, "
    "a run's folder or module:callable (default: %(default)s)"
)
_SEED_HELP = "seeds the worlds and random actions"


def at_least(low: int, high: int = 2**62) -> Callable[[str], int]:
    """Return an argparse type for a whole number from `low` to `high`. It may have underscores, as in 1_000."""

    def parse(text: str) -> int:
        if not re.fullmatch(r"\d+(_\d+)*", text) or not low <= int(text) <= high:
            bounds = f"up to {high:,}" if text.isdecimal() and int(text) > high else f"of at least {low}"
            raise argparse.ArgumentTypeError(f"expected a whole number {bounds}, not {text!r}")
        return int(text)

    return parse


def seconds(text: str) -> float:
    """Parse a duration in seconds, from 0 to 1e9."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1e9:
        raise argparse.ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return value


def size(text: str) -> tuple[int, int]:
    """Parse WIDTHxHEIGHT, or one number for a square, and return (height, width), as env options take it."""
    if not (match := re.fullmatch(r"([1-9]\d*)(?:[xX×]([1-9]\d*))?", text)):
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, such as 640x360, not {text!r}")
    return int(match[2] or match[1]), int(match[1])


def names(text: str) -> list[str]:
    """Parse a list of names separated by commas or spaces."""
    return text.replace(",", " ").split()


def _obs(text: str) -> str | list[str]:
    return text if text in PRESETS else names(text)


def _folders(text: str) -> list[str]:
    return [text] if os.path.exists(text) else text.split(",")


_ARGPARSE_SETTINGS: dict[type, dict[str, Any]] = {  # by the `type` of an option's Flag
    str: {},
    int: {"type": int},
    float: {"type": float},
    bool: {"action": argparse.BooleanOptionalAction},
    tuple: {"type": size},
    list: {"type": _obs},
    Path: {"type": _folders, "action": "extend"},
}


def _flag_help(markdown: str) -> str:
    """Return the first sentence of an option's help as plain text, in argparse's lower case."""
    sentence = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", markdown).partition(". ")[0]
    return sentence[0].lower() + re.sub('[`"]', "", sentence[1:])


def _env_flags() -> dict[str, dict[str, Any]]:
    """Return the keywords of `add_argument` for each env option that has a flag, by the option's name."""
    found = {}
    for name, spec in OPTION_SPECS.items():
        if spec.flag:
            metavar = {"metavar": spec.flag.metavar} if spec.flag.metavar else {}
            note = ", joined by commas" * (spec.flag.type in (list, Path))
            found[name] = _ARGPARSE_SETTINGS[spec.flag.type] | metavar | {"help": _flag_help(spec.help) + note}
    # The step limit is Gymnasium's own argument, and so not a field of Options.
    return found | {"max_episode_steps": {"type": at_least(1), "metavar": "N", "help": "the step limit of an episode"}}


ENV_FLAGS = _env_flags()


def add_task(parser: argparse.ArgumentParser, seed: str = _SEED_HELP, default: str | None = None) -> None:
    """Add TASK, --policy, --seed and the env options.

    Args:
        parser: The command's parser.
        seed: The help of --seed.
        default: The task to use if none is given. With None, TASK is required.
    """
    meaning = "an id, a short name such as Treechop, or a task file" + f" (default: {default})" * bool(default)
    parser.add_argument("task", metavar="TASK", nargs="?" if default else None, default=default, help=meaning)
    parser.add_argument("--policy", default="random", help=_POLICY_HELP)
    add_seed(parser, seed)
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> Any:
    """Add a flag for each env option that has one, and return their argument group."""
    group = parser.add_argument_group("env options", "Each defaults to the task's own value.")
    for name, settings in ENV_FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)
    return group


def policy_maker(args: argparse.Namespace) -> PolicyMaker:
    """Load --policy, and return the function that makes it for an env.

    It also stores the env options that the policy was trained with in `args`, where `env_options` finds them.
    """
    maker = load_policy(args.policy)
    args.policy_options = maker.options
    return maker


def given(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return the values of those of these flags that the command has and that are not None, by name."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def env_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords for `gym.make_vec`: the policy's own env options, overridden by the flags given."""
    return getattr(args, "policy_options", {}) | given(args, (*ENV_FLAGS, "device", "num_threads"))


def add_seed(parser: argparse.ArgumentParser, meaning: str = _SEED_HELP) -> None:
    """Add --seed, with `meaning` as its help."""
    parser.add_argument("--seed", type=at_least(0, LARGEST_SEED), default=0, help=f"{meaning} (default: 0)")


def add_batch(parser: argparse.ArgumentParser, worlds: str, threads: str = "as many as the batch can use") -> None:
    """Add --device, --num-envs and --num-threads. `worlds` and `threads` describe the defaults in the help."""
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N (default: cpu)")
    parser.add_argument("--num-envs", type=at_least(1), metavar="N", help=f"worlds in the batch (default: {worlds})")
    parser.add_argument("--num-threads", type=at_least(1), metavar="N", help=f"CPU threads (default: {threads})")
