"""Compares the CPU time of steps and resets on natural terrain and with biomes: `python benchmarks/biomes.py`."""

import time

import numpy as np

import voxelgym

TERRAINS = "natural", "biomes"
CASES = {"voxels": (256, 300), "pixels": (64, 20)}  # by obs: worlds and steps
ROUNDS = 5


def measure(obs: str, start: str) -> dict[str, np.ndarray]:
    """Return, for each terrain, the median microseconds of one world's reset and of its step, in interleaved rounds."""
    worlds, steps = CASES[obs]
    options = {"obs": obs, "start": start, "num_threads": 1}
    batches = {terrain: voxelgym.VoxelVectorEnv("Diamond", worlds, terrain=terrain, **options) for terrain in TERRAINS}
    actions = np.random.default_rng(0).integers(batches["natural"].single_action_space.n, size=(steps, worlds))
    times: dict[str, list[tuple[float, float]]] = {terrain: [] for terrain in TERRAINS}
    for number in range(ROUNDS):
        for terrain, envs in batches.items():
            began = time.process_time()
            envs.reset(seed=1000 * number)
            started = time.process_time()
            for row in actions:
                envs.step(row)
            times[terrain].append((started - began, (time.process_time() - started) / steps))
    return {terrain: 1e6 * np.median(rounds, axis=0) / worlds for terrain, rounds in times.items()}


if __name__ == "__main__":
    for obs in CASES:
        for start in ("trees", "land"):
            natural, biomes = measure(obs, start).values()
            for what, before, after in zip(("reset", "step"), natural, biomes, strict=True):
                print(f"{obs}, {start}, {what}: {before:.1f} us, with biomes {after:.1f} ({after / before - 1:+.0%})")
