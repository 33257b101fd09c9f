"""World seeds: the training and test ranges, validation, and the seed's keys in `info`.

The seeds that an env picks for itself, with no seed pool, are 2 ** 62 or more, so they are never test seeds.
"""

import functools
from typing import Any

import numpy as np

from voxelgym.errors import check_int
from voxelgym.tasks.seed_lists import LARGEST_SEED as LARGEST_SEED

TRAIN_SEEDS = range(10**15)
TEST_SEEDS = range(10**15, 2 * 10**15)


def checked_seed(seed: Any) -> int | None:
    """Return None or a seed from 0 to 2**64 - 1, or raise ValueError."""
    return None if seed is None else check_int("seed", seed, 0, LARGEST_SEED)


@functools.lru_cache(256)
def seed_info(seed: int) -> dict[str, np.integer[Any]]:
    """Return a single env's `info` entries for a seed: all 64 bits, and the two halves for 32-bit libraries.

    The dict is cached, so copy it before changing it.
    """
    seed &= LARGEST_SEED
    return {"seed": np.uint64(seed), "seed_high": np.uint32(seed >> 32), "seed_low": np.uint32(seed & 2**32 - 1)}


def fresh_seeds(generator: np.random.Generator, count: int) -> list[int]:
    """Draw seeds for a first reset that was given none."""
    return generator.integers(2**62, 2**63, size=count).tolist()
