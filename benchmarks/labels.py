"""Measures what each label, and the HUD, costs: frames a second of Treechop with random actions, beside rgb alone."""

import argparse
import statistics
from typing import Any

import gymnasium as gym
import numpy as np
from step_timing import seconds_to_step

import voxelgym  # noqa: F401
from voxelgym.cli import flags

LABELS = ["z_depth", "normals", "instances", "flow"]
CASES: dict[str, dict[str, Any]] = {
    "rgb": {"obs": ["rgb"]},
    "with hud=True": {"obs": ["rgb"], "hud": True},
    **{f"with {name}": {"obs": ["rgb", name]} for name in LABELS},
    "with all six labels": {"obs": ["rgb", *LABELS, "camera_to_world", "intrinsics"]},
}


def frames_a_second(args: argparse.Namespace, options: dict[str, Any]) -> float:
    """Return the median rate of four rounds, after one that warms up."""
    settings = {"image_size": args.image_size, "device": args.device, "num_threads": args.num_threads}
    envs = gym.make_vec("voxelgym/Treechop-v0", args.num_envs, copy=False, **settings, **options)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(5, args.steps, args.num_envs))
    seconds = [seconds_to_step(envs, rows) for rows in actions][1:]
    envs.close()
    return args.steps * args.num_envs / statistics.median(seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--num-envs", type=int, default=64)
    parser.add_argument("--num-threads", type=int, default=1)
    parser.add_argument("--image-size", type=flags.size, default=(64, 64), metavar="WxH")
    parser.add_argument("--steps", type=int, default=100, help="in each round")
    arguments = parser.parse_args()
    for case, case_options in CASES.items():
        print(f"{case}: {frames_a_second(arguments, case_options):,.0f} frames a second", flush=True)
