"""Measures the time from `import voxelgym` to the end of the first step, with an empty cache and with a full one."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile

from voxelgym.cli.devices import processor
from voxelgym.terminal import print_table

CACHED_RUNS = 3
PROGRAM = """
import sys, time
started = time.perf_counter()
import gymnasium as gym, voxelgym
envs = gym.make_vec("voxelgym/Diamond-v0", 1, obs=sys.argv[1], device=sys.argv[2])
envs.reset(seed=0)
float(envs.step(envs.action_space.sample())[1][0])  # reading the reward waits for a GPU
print(time.perf_counter() - started)
"""


def first_step_seconds(obs: str, device: str, cache: str) -> float:
    environment = os.environ | {"VOXELGYM_CACHE_DIR": cache}
    done = subprocess.run([sys.executable, "-c", PROGRAM, obs, device], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return float(done.stdout)


def measure(obs: str, device: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        cold, *cached = (first_step_seconds(obs, device, cache) for _ in range(1 + CACHED_RUNS))
    return {"cold_seconds": cold, "cached_seconds": statistics.median(cached)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--obs", nargs="+", choices=("voxels", "pixels"), default=["voxels", "pixels"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    times = {obs: measure(obs, args.device) for obs in args.obs}
    if args.json:
        print(json.dumps({"processor": processor(), "device": args.device, **times}, indent=2))
        return
    print(f"Import to first step on {args.device}, in seconds. {processor()}.\n")
    rows = [[obs, *(f"{seconds:.2f}" for seconds in row.values())] for obs, row in times.items()]
    print_table([["obs", "cold", f"cached (median of {CACHED_RUNS})"], *rows], figures_from=1)


if __name__ == "__main__":
    main()
