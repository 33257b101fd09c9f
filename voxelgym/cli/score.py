"""Score a policy on a named suite, and write a result file that `voxelgym report` reads."""

import argparse
import importlib.metadata
import json
import platform
import warnings
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import gymnasium as gym

from voxelgym import __version__
from voxelgym.api.evaluation import MAX_EPISODES, evaluate
from voxelgym.api.policies import PolicyMaker, load_policy
from voxelgym.cli import flags
from voxelgym.cli.devices import hardware
from voxelgym.cli.result_files import FORMAT, check_line, read_curve
from voxelgym.cli.suites import EPISODES, SUITES, check_policy_fits
from voxelgym.errors import check_choice, plain
from voxelgym.files import check_writable, write_bytes
from voxelgym.state.world import RULES_VERSION
from voxelgym.tasks.files.loading import short_name
from voxelgym.terminal import print_facts, print_table, progress

_LIBRARIES = ("numpy", "gymnasium", "numba", "torch", "jax")
_PLACEHOLDER = "{task}"


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    parser.add_argument("suite", metavar="SUITE", help=f"one of {', '.join(SUITES)}")
    meaning = f"as for eval. {_PLACEHOLDER} in it stands for each task's name in lower case (default: %(default)s)"
    parser.add_argument("--policy", default="random", help=meaning)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new JSON file")
    parser.add_argument("--name", help="the method's name, which a report groups seeds by (default: the policy's)")
    meaning = f"a CSV file with the columns steps and return, which may have {_PLACEHOLDER} (default: a run's log)"
    parser.add_argument("--curve", metavar="FILE", help=meaning)
    meaning = "for each task. Only the default gives the suite's score (default: %(default)s)"
    parser.add_argument("--episodes", type=flags.at_least(1, MAX_EPISODES), default=EPISODES, metavar="N", help=meaning)
    flags.add_seed(parser, "seeds the policy's random choices. The worlds are always the same")
    flags.add_batch(parser, worlds=f"one for each episode, up to {EPISODES}")


def _versions() -> dict[str, Any]:
    versions: dict[str, Any] = {"voxelgym": __version__, "rules": RULES_VERSION, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def _for_task(pattern: str, task: str) -> str:
    return pattern.replace(_PLACEHOLDER, short_name(task).lower())


def _logged_curve(log: Path, task: str, training: Mapping[str, Any]) -> list[list[float]]:
    """Return the curve in a run's log, if that has returns of this task, with no shaping."""
    config = training.get("config", {})
    trained_on = str(config.get("task")).lower().removeprefix("voxelgym/").removesuffix("-v0")
    if not log.is_file() or config.get("shaping") or trained_on != short_name(task).lower():
        return []
    try:
        return read_curve(log)
    except ValueError as error:
        warnings.warn(f"The result will have no curve. {error}", stacklevel=1)
        return []


def _prepare(args: argparse.Namespace, suite: str, task: str) -> tuple[PolicyMaker, dict[str, Any]]:
    """Load and check a task's policy. Return it, with what is known of its training."""
    name = _for_task(args.policy, task)
    maker, log = load_policy(name), Path(name, "metrics.csv")
    check_policy_fits(suite, task, maker.options)
    curve = read_curve(Path(_for_task(args.curve, task))) if args.curve else _logged_curve(log, task, maker.training)
    return maker, {"steps": curve[-1][0], **maker.training, "curve": curve} if curve else dict(maker.training)


def _play(args: argparse.Namespace, suite: str, task: str, maker: PolicyMaker) -> dict[str, Any]:
    """Return the report of `voxelgym.evaluate` for one task, with all the env's options."""
    options = {**SUITES[suite].options[task], **flags.given(args, ("device", "num_threads"))}
    with (
        closing(gym.make_vec(task, min(args.episodes, args.num_envs or EPISODES), **options)) as envs,
        progress(short_name(task), args.episodes) as done,
    ):
        native: Any = envs.unwrapped
        report = evaluate(envs, maker(envs, args.seed), args.episodes, 0, done)
        return report | {"all_options": plain({**native.options, "max_episode_steps": native.max_episode_steps})}


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Play every task of the suite, write the result file, and return what it holds."""
    suite = check_choice("suite", args.suite, SUITES)
    name = check_line("The name", args.policy if args.name is None else args.name)
    if args.out.exists():
        raise ValueError(f"{args.out} exists. Give another --out, or remove it.")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    check_writable(args.out)
    prepared = {task: _prepare(args, suite, task) for task in SUITES[suite].options}
    results = [_play(args, suite, task, maker) | {"training": training} for task, (maker, training) in prepared.items()]
    file = {"format": FORMAT, "suite": suite, "name": name, "policy": args.policy, "policy_seed": args.seed}
    file |= {"versions": _versions(), "hardware": hardware(args.device), "results": results}
    write_bytes(args.out, json.dumps(file, separators=(",", ":")).encode() + b"\n")
    return file | {"out": str(args.out)}


def show(result: dict[str, Any]) -> None:
    """Print each task's means."""
    print_facts([("Suite", result["suite"]), ("Name", result["name"]), ("Written to", result["out"])])
    rows = [("Task", "episodes", "return", "success", "score")]
    for report in result["results"]:
        success = "" if report["success_rate"] is None else f"{report['success_rate']:.1%}"
        score = "" if report["score"] is None else f"{report['score']:.1f}%"
        rows.append(
            (short_name(report["task"]), f"{report['episodes']:,}", f"{report['mean_return']:,.3f}", success, score)
        )
    print()
    print_table(rows, figures_from=1)
