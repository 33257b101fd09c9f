"""The ranges of seeds. Those that an env picks for itself are from 2 ** 62 up, so they are never test seeds."""

from typing import Any

import numpy as np

from voxelgym.errors import whole

LARGEST_SEED = 2**64 - 1
TRAIN_SEEDS = range(10**15)
TEST_SEEDS = range(10**15, 2 * 10**15)


def checked_seed(seed: Any) -> int | None:
    return None if seed is None else whole("seed", seed, 0, LARGEST_SEED)


def fresh_seeds(generator: np.random.Generator, count: int) -> list[int]:
    return generator.integers(2**62, 2**63, size=count).tolist()
