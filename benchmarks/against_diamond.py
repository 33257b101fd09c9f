"""Measures the tasks that are drawn from the seed, the biomes and the dimensions beside Diamond, in interleaved rounds.

The actions are random, and the ends of episodes are spread evenly, so resets count at their usual rate.
"""

import argparse
import statistics
from collections import defaultdict
from typing import Any

import gymnasium as gym
import numpy as np
from step_timing import seconds_to_step

from voxelgym.cli.devices import hardware, to_device
from voxelgym.sensors.registry import PRESETS
from voxelgym.terminal import print_table

CASES: dict[str, tuple[str, int, dict[str, Any]]] = {  # the task, the steps over which its ends are spread, options
    "Diamond": ("Diamond", 1000, {"max_episode_steps": 1000}),
    "Diamond, biomes": ("Diamond", 1000, {"max_episode_steps": 1000, "terrain": "biomes"}),
    "Goals": ("Goals", 2000, {}),
    "Goals, with tokens": ("Goals", 2000, {"obs": [*PRESETS["voxels"], "goal", "instruction"]}),
    "Recipes": ("Recipes", 400, {}),
    "Maze": ("Maze", 2000, {}),
    "Return": ("Return", 1000, {}),
    "Speedrun": ("Speedrun", 1000, {"max_episode_steps": 1000}),
    "Speedrun, Nether": ("Speedrun", 1000, {"max_episode_steps": 1000, "start": "nether"}),
    "Speedrun, fortress": ("Speedrun", 1000, {"max_episode_steps": 1000, "start": "fortress"}),
    "Speedrun, End": ("Speedrun", 1000, {"max_episode_steps": 1000, "start": "end"}),
    "Speedrun, End's middle": ("Speedrun", 1000, {"start": "end"}),  # the players are put there before each round
}
MIDDLE = (0.5, 64.0, 0.5)


def steps_a_second(args: argparse.Namespace) -> dict[str, float]:
    """Return each case's median rate of four rounds, after one that warms up."""
    settings = {"device": args.device, "num_threads": args.num_threads}
    random, batches, seconds = np.random.default_rng(0), {}, defaultdict(list)
    for case in (case for case in CASES if case == "Diamond" or case.startswith(args.only)):
        task, length, options = CASES[case]
        batches[case] = gym.make_vec(f"voxelgym/{task}-v0", args.num_envs, **settings, **options)
        batches[case].reset(seed=0, options={"elapsed_steps": random.integers(length, size=args.num_envs)})
    for _ in range(5):
        for case, envs in batches.items():
            if case.endswith("middle"):
                envs.teleport(np.arange(args.num_envs), MIDDLE)
            actions = random.integers(envs.single_action_space.n, size=(args.steps, args.num_envs))
            seconds[case].append(seconds_to_step(envs, to_device(actions, envs.device)))
    return {case: args.steps * args.num_envs / statistics.median(rounds[1:]) for case, rounds in seconds.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--num-envs", type=int, default=256)
    parser.add_argument("--num-threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=500, help="in each round")
    parser.add_argument("--only", default="", help="measure only the cases that start with this, such as Speedrun")
    args = parser.parse_args()
    rates = steps_a_second(args)
    print(f"{args.num_envs:,} worlds. {hardware(args.device)}.\n")
    rows = [[case, f"{rate:,.0f}", f"{rate / rates['Diamond']:.2f}"] for case, rate in rates.items()]
    print_table([["", "steps/s", "x Diamond"], *rows], figures_from=1)
