"""Compares the CPU time of a step with pixels in each dimension: `python benchmarks/dimension_pixels.py`."""

import time

import numpy as np

import voxelgym

STARTS = "trees", "nether", "fortress", "end"
WORLDS, STEPS, ROUNDS = 32, 100, 5


def measure() -> dict[str, float]:
    """Return, for each start, the median microseconds of one world's step of Speedrun, in interleaved rounds."""
    options = {"obs": "pixels", "num_threads": 1}
    batches = {start: voxelgym.VoxelVectorEnv("Speedrun", WORLDS, start=start, **options) for start in STARTS}
    actions = np.random.default_rng(0).integers(batches["end"].single_action_space.n, size=(STEPS, WORLDS))
    times: dict[str, list[float]] = {start: [] for start in STARTS}
    for number in range(ROUNDS):
        for start, envs in batches.items():
            envs.reset(seed=1000 * number)
            began = time.process_time()
            for row in actions:
                envs.step(row)
            times[start].append(time.process_time() - began)
    return {start: 1e6 * float(np.median(rounds)) / (WORLDS * STEPS) for start, rounds in times.items()}


if __name__ == "__main__":
    steps = measure()
    for start, step in steps.items():
        print(f"{start}: {step:.1f} us, {step / steps[STARTS[0]]:.2f} times the overworld's")
