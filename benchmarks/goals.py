"""Measures the speed of Goals and Recipes beside that of Diamond, with random actions, in interleaved rounds."""

import argparse
import statistics
from typing import Any

import gymnasium as gym
import numpy as np
from step_timing import seconds_to_step

from voxelgym.sensors.registry import PRESETS

CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "Diamond": ("Diamond", {}),
    "Goals": ("Goals", {}),
    "Goals, with tokens": ("Goals", {"obs": [*PRESETS["voxels"], "goal", "instruction"]}),
    "Recipes": ("Recipes", {}),
}


def steps_a_second(args: argparse.Namespace) -> dict[str, float]:
    """Return each case's median rate of four rounds, after one that warms up. Restarts are spread over the rounds."""
    settings = {"device": args.device, "num_threads": args.num_threads, "copy": False}
    batches = {
        case: gym.make_vec(f"voxelgym/{task}-v0", args.num_envs, **settings, **options)
        for case, (task, options) in CASES.items()
    }
    random, seconds = np.random.default_rng(0), {case: list[float]() for case in CASES}
    for envs in batches.values():
        envs.reset(seed=0, options={"elapsed_steps": random.integers(2000, size=args.num_envs)})
    for _ in range(5):
        for case, envs in batches.items():
            actions = random.integers(envs.single_action_space.n, size=(args.steps, args.num_envs))
            seconds[case].append(seconds_to_step(envs, actions))
    return {case: args.steps * args.num_envs / statistics.median(rounds[1:]) for case, rounds in seconds.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--num-envs", type=int, default=256)
    parser.add_argument("--num-threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=500, help="in each round")
    for name, rate in steps_a_second(parser.parse_args()).items():
        print(f"{name}: {rate:,.0f} steps a second")
