"""The host's side of choosing seeds: the seed pool's tables, and edits to the worlds' `Level` rows.

Those rows are a batch's buffer "levels", an int64 array with a column for each field. tasks/levels.py reads them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend, Tensor
from voxelgym.state.levels import Level, SeedPool
from voxelgym.tasks.seed_lists import Seeds

DRAW_SEED, DRAWS, NEXT_SEED, HAS_NEXT_SEED, EPISODES = range(len(Level.layout))
MaybeSeeds = Sequence[int | None]


def allocate_levels(backend: Backend, pool: Seeds | None, worlds: int) -> dict[str, Tensor]:
    """Return the `Level` rows and the seed pool's tables, by the name of their field in `Shard`."""
    buffers = {"levels": backend.zeros([worlds, len(Level.layout)], np.int64)}
    if pool is None:
        return buffers
    if isinstance(pool, range):
        header, last = SeedPool(first=pool.start, step=pool.step), (pool[-1] - pool.start) // pool.step
    else:
        header, last = SeedPool(), len(pool) - 1
        buffers["listed_seeds"] = backend.upload(np.array(pool, np.uint64).tobytes())
    header.last_high, header.last_low = divmod(last, 2**32)
    header.mask_high, header.mask_low = divmod(2 ** last.bit_length() - 1, 2**32)
    return buffers | {"seed_pool": backend.upload(bytes(header))}


def _split(seeds: MaybeSeeds | None, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which worlds of a mask have a seed that is not None, and the seeds as int64."""
    if seeds is None:
        return np.zeros_like(mask), np.zeros(len(mask), np.int64)
    values = np.array([seed or 0 for seed in seeds], np.uint64).view(np.int64)
    return mask & [seed is not None for seed in seeds], values


def apply_reset_seeds(
    levels: np.ndarray,
    has_pool: bool,
    mask: np.ndarray,
    seeds: MaybeSeeds,
    world_seeds: MaybeSeeds | None,
    fallback: MaybeSeeds | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Seed the draws in a host copy of the rows. Return which worlds must start one exact seed, and those seeds.

    Args:
        levels: The rows, which are changed in place.
        has_pool: Whether there is a seed pool. If there is, `seeds` and `fallback` only seed the draws.
        mask: The worlds that are being reset.
        seeds: The argument `seed` of `reset`, for each world.
        world_seeds: Its option `world_seed`.
        fallback: Random seeds, for a batch that has none yet.
    """
    (is_seeded, given), (is_exact, exact), (is_new, drawn) = (
        _split(one, mask) for one in (seeds, world_seeds, fallback)
    )
    keys, has_key = np.where(is_seeded, given, drawn), is_seeded | is_new
    levels[has_key, DRAW_SEED], levels[has_key, DRAWS] = keys[has_key], 0
    if has_pool:
        return is_exact, exact
    return is_exact | is_seeded | (is_new & (levels[:, HAS_NEXT_SEED] == 0)), np.where(is_exact, exact, keys)


def write_next_seeds(backend: Backend, levels: Tensor, indices: Sequence[int], seeds: np.ndarray) -> None:
    """Set the next seed of these worlds, from a uint64 array with one for each, or one for all."""
    rows = backend.to_numpy(levels)
    rows[indices, NEXT_SEED], rows[indices, HAS_NEXT_SEED] = seeds.view(np.int64), 1
    if not backend.on_host:
        backend.assign(levels, rows)


def write_next_seeds_on_device(levels: Tensor, indices: Any, seeds: Tensor) -> None:
    """Do the same with torch tensors, and without waiting for the GPU. An index that is out of range is skipped.

    `indices` is None for all worlds, a bool mask with a seed for every world, or int64 indices. `seeds` is int64.
    """
    count = len(levels)
    if indices is None:
        levels[:, NEXT_SEED] = seeds
        levels[:, HAS_NEXT_SEED].fill_(1)
        return
    if "bool" not in str(indices.dtype):
        places = indices.masked_fill((indices < 0) | (indices >= count), count)  # a spare row, which is dropped
        seeds = seeds.new_zeros(count + 1).scatter_(0, places, seeds.expand(len(places)))[:count]
        indices = seeds.new_zeros(count + 1).scatter_(0, places, 1)[:count] != 0
    levels[:, NEXT_SEED] = seeds.expand(count).where(indices, levels[:, NEXT_SEED])
    levels[:, HAS_NEXT_SEED].masked_fill_(indices, 1)
