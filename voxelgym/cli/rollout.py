"""Run a policy in a batch of worlds, and print its speed and scores."""

import argparse
import time
from contextlib import ExitStack, closing, nullcontext
from typing import Any

import gymnasium as gym

from voxelgym.api.evaluation import Policy
from voxelgym.api.keyboard import no_actions
from voxelgym.api.registry import resolve_id
from voxelgym.cli import flags
from voxelgym.cli.dataset_collector import Collector, open_dataset
from voxelgym.cli.devices import synchronize
from voxelgym.cli.episode_stats import EpisodeStats
from voxelgym.signals import stop_requests
from voxelgym.terminal import print_facts, progress

_WORLDS = 16


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    flags.add_task(parser)
    flags.add_batch(parser, worlds=str(_WORLDS))
    steps = "steps of each world (default: %(default)s)"
    parser.add_argument("--steps", type=flags.at_least(1), default=1000, metavar="N", help=steps)
    parser.add_argument("--dataset", metavar="ID", help="write the episodes to a Minari dataset, such as mine/chop-v0")


def roll_out(envs: Any, policy: Policy, steps: int, seed: int, collector: Collector | None = None) -> dict[str, Any]:
    """Reset a vector env, run a policy for `steps` steps, and return the speed and the episode statistics.

    The time includes the policy's and leaves out compiling. With a `collector`, every step is also added to its
    dataset, and a stop signal raises KeyboardInterrupt only between steps.
    """
    envs.reset(seed=seed)
    envs.step(no_actions(envs.action_space))  # any compiling happens here, before the timing starts
    observations, info = envs.reset(seed=seed)
    if collector:
        collector.add(observations, info)
    stats = EpisodeStats(envs.num_envs, envs.device)
    with stop_requests() if collector else nullcontext(()) as stops, progress("Stepping", steps) as done:
        synchronize(envs.device)
        started = time.perf_counter()
        for step in range(steps):
            actions = policy(observations)
            observations, reward, terminated, truncated, info = envs.step(actions)
            stats.add(reward, terminated, truncated, info)
            if collector:
                collector.add(observations, info, (actions, reward, terminated, truncated))
            done(step + 1)
            if stops:
                raise KeyboardInterrupt
        synchronize(envs.device)
        seconds = time.perf_counter() - started
    summary = stats.summary()
    batch = {"task": envs.spec.id, "device": envs.device, "num_envs": envs.num_envs, "num_threads": envs.num_threads}
    timing = {"steps": steps, "seconds": seconds, "steps_per_second": summary["total_steps"] / seconds}
    return batch | {"seed": seed} | timing | summary


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Roll out the policy, write any --dataset, and return the speed and the episode statistics."""
    task, make_policy = resolve_id(args.task, args.packs), flags.policy_maker(args)
    algorithm = "scripted expert" if args.policy == "expert" else args.policy
    writer = open_dataset(args, task, algorithm) if args.dataset else None
    with ExitStack() as stack:
        envs = stack.enter_context(closing(gym.make_vec(task, args.num_envs or _WORLDS, **flags.env_options(args))))
        collector = stack.enter_context(closing(Collector(writer))) if writer else None
        result = roll_out(envs, make_policy(envs, args.seed), args.steps, args.seed, collector)
    return {"policy": args.policy} | result | {"dataset": writer and writer.summary()}


def show(result: dict[str, Any]) -> None:
    """Print the speed and the episode statistics."""
    lines = {
        "Task": "{task}",
        "Policy": "{policy}",
        "Steps": "{total_steps:,} in {seconds:.1f} s, over a batch of {num_envs:,} on {device}",
        "Speed": "{steps_per_second:,.0f} steps/s, with the policy's time",
        "Episodes": "{episodes:,} ended",
    }
    optional = {
        "mean_return": ("Mean return", "{mean_return:.3f}"),
        "mean_length": ("Mean length", "{mean_length:,.1f}"),
        "success_rate": ("Success rate", "{success_rate:.1%}"),
        "unfinished_mean_return": (
            "Unfinished",
            "{unfinished_episodes:,}, with a mean return of {unfinished_mean_return:.3f} so far",
        ),
    }
    lines |= dict(line for key, line in optional.items() if result[key] is not None)
    if result["overflows"]:
        lines["Overflows"] = "{overflows:,} episodes were cut short by a full world"
    if result["dataset"]:
        lines["Dataset"] = "{dataset[id]}: {dataset[episodes]:,} episodes, in {dataset[path]}"
    print_facts((name, line.format(**result)) for name, line in lines.items())
