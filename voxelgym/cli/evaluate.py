"""Score a policy on fixed test seeds, with confidence intervals."""

import argparse
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym

from voxelgym.api.evaluation import MAX_EPISODES, evaluate
from voxelgym.api.registry import resolve_id
from voxelgym.cli import flags
from voxelgym.cli.charts import check_chart_path, draw_evaluation
from voxelgym.tasks.seed_lists import Seeds, check_seeds
from voxelgym.terminal import print_error, print_facts, print_table, progress

_CPU_WORLDS, _CUDA_WORLDS = 256, 4096


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    flags.add_task(parser, seed="picks the test seeds, and seeds random actions")
    flags.add_batch(parser, worlds="one for each episode, up to 256, or 4,096 on CUDA")
    episodes = flags.at_least(1, MAX_EPISODES)
    parser.add_argument("--episodes", type=episodes, default=100, metavar="N", help="to play (default: %(default)s)")
    meaning = "play one episode on each of these, such as 200:300 or 3,5,8, in place of the test seeds"
    parser.add_argument("--seeds", metavar="SEEDS", help=meaning)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the result to a png, svg or pdf file")


def _chosen_seeds(args: argparse.Namespace) -> Seeds | None:
    """Return all of --seeds, or the first --episodes of --seed-pool, or None for the test seeds."""
    if args.seeds is None:
        return None if args.seed_pool is None else check_seeds("--seed-pool", args.seed_pool)[: args.episodes]
    if (seeds := check_seeds("--seeds", args.seeds))[MAX_EPISODES:]:
        raise ValueError(f"--seeds may have at most {MAX_EPISODES:,}, one for each episode, not {args.seeds}.")
    return seeds


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Evaluate the policy, draw any --plot, and return the report of `voxelgym.evaluate` with the policy's name."""
    task, make_policy = resolve_id(args.task, args.packs), flags.policy_maker(args)
    if args.plot:
        check_chart_path(args.plot)
    seeds = _chosen_seeds(args)
    episodes = len(seeds) if seeds else args.episodes
    worlds = min(episodes, args.num_envs or (_CPU_WORLDS if args.device == "cpu" else _CUDA_WORLDS))
    with (
        closing(gym.make_vec(task, worlds, **flags.env_options(args))) as envs,
        progress("Playing", episodes) as done,
    ):
        policy = make_policy(envs, args.seed)
        report = {"policy": args.policy} | evaluate(envs, policy, episodes, args.seed, done, seeds=seeds)
    if args.plot:
        try:
            draw_evaluation(report, args.plot)
        except OSError as error:  # the scores are still printed
            if args.debug:
                raise
            print_error(str(error))
            report["ok"] = False
    return report


def _row(name: str, value: float, interval: Sequence[float] | None, style: str) -> tuple[str, str, str]:
    return name, style.format(value), " to ".join(map(style.format, interval or ()))


def _group_rows(name: str, groups: dict[str, dict[str, Any]]) -> list[tuple[str, ...]]:
    """Return the table of one of the report's `by`."""
    has_success = any(group["success_rate"] is not None for group in groups.values())
    title = name.capitalize().replace("_", " ")
    rows = [(title, "episodes", "length", "return", "95% interval", *("success", "95% interval") * has_success)]
    for label, group in groups.items():
        cells: tuple[str, ...] = _row(label, group["mean_return"], group["return_interval"], "{:,.3f}")[1:]
        cells += _row(label, group["success_rate"], group["success_interval"], "{:.1%}")[1:] if has_success else ()
        rows.append((f"  {label}", f"{group['episodes']:,}", f"{group['mean_length']:,.1f}", *cells))
    return rows


def show(result: dict[str, Any]) -> None:
    """Print the conditions, a table of the means with their 95% intervals, and one for each way of grouping them."""
    facts = {"Task": result["task"], "Policy": result["policy"], "Rules": f"version {result['rules_version']}"}
    which = "chosen" if "seeds" in result else "test"
    facts["Episodes"] = f"{result['episodes']:,}, on the {which} seeds from {result['first_world_seed']} on"
    if result["options"]:
        facts["Changed"] = ", ".join(f"{name}={value}" for name, value in result["options"].items())
    if result["overflows"]:
        facts["Overflows"] = f"{result['overflows']:,} episodes were cut short by a full world"
    print_facts(facts.items())
    rows = [("", "mean", "95% interval"), _row("Return", result["mean_return"], result["return_interval"], "{:,.3f}")]
    rows.append(_row("Length", result["mean_length"], None, "{:,.1f}"))
    if result["success_rate"] is not None:
        rows.append(_row("Success", result["success_rate"], result["success_interval"], "{:.1%}"))
    if result["score"] is not None:
        rows.append(_row("Score", result["score"], result["score_interval"], "{:.1f}%"))
    rows += [_row(f"  {name}", row["rate"], row["interval"], "{:.1%}") for name, row in result["achievements"].items()]
    print()
    print_table(rows, figures_from=1)
    for name, groups in result["by"].items():
        print()
        print_table(_group_rows(name, groups), figures_from=1)
