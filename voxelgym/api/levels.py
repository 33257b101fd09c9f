"""Checks the arguments that choose levels: the reset option `world_seed`, and those of `set_next_seeds`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.step_results import to_numpy
from voxelgym.batch.batch import Batch
from voxelgym.batch.levels import write_next_seeds, write_next_seeds_on_device
from voxelgym.errors import check_int, is_sequence
from voxelgym.signals import defer_interrupts
from voxelgym.tasks.seed_lists import LARGEST_SEED, seed_array


def checked_world_seeds(batch: Batch, value: Any) -> list[int | None]:
    """Return a seed or None for each world, given one for each or one for all."""
    if batch.backend.holds(value) and "int64" in str(value.dtype):  # as `envs.seeds` gives them
        value = to_numpy(value).view(np.uint64)
    if not is_sequence(value):
        return [None if value is None else check_int("world_seed", value, 0, LARGEST_SEED)] * batch.count
    if (isinstance(value, range) and value[batch.count :]) or len(value) != batch.count:
        raise ValueError(f"world_seed must have {batch.count} seeds, one for each world, not {value!r:.80}.")
    seeds = value.tolist() if hasattr(value, "tolist") else value
    return [None if seed is None else check_int("Each world_seed", seed, 0, LARGEST_SEED) for seed in seeds]


def _count_error(worlds: int, seeds: Any) -> ValueError:
    return ValueError(f"Give one seed, or one for each of the {worlds} worlds, not {seeds!r:.80}.")


def _is_mask(indices: Any) -> bool:
    return "bool" in str(indices.dtype) if hasattr(indices, "dtype") else np.asarray(indices).dtype == bool


@defer_interrupts
def set_next_seeds(batch: Batch, seeds: Any, indices: Any, checked_indices: Callable[[Any], list[int]]) -> None:
    """Check and store the seeds of worlds' next episodes. `checked_indices` turns `indices` into a list."""
    batch.check_open()
    if batch.backend.holds(seeds):
        _set_from_tensor(batch, seeds, indices, checked_indices)
        return
    chosen, is_one = checked_indices(indices), not is_sequence(seeds)
    if isinstance(seeds, range) and seeds[max(batch.count, len(chosen)) :]:
        raise _count_error(len(chosen), seeds)
    values = seed_array("the seeds", [seeds] if is_one else seeds)
    if not is_one and len(values) != len(chosen):
        if len(values) != batch.count or not _is_mask(indices):
            raise _count_error(len(chosen), seeds)
        values = values[chosen]
    write_next_seeds(batch.backend, batch.buffers["levels"], chosen, values)


def _set_from_tensor(batch: Batch, seeds: Any, indices: Any, checked_indices: Callable[[Any], list[int]]) -> None:
    """Store seeds that are on the GPU. Only the shapes and types of tensors are checked, since values need a wait."""
    import torch

    levels = batch.buffers["levels"]
    if "int" not in str(seeds.dtype) or seeds.ndim > 1:
        raise ValueError(f"The seeds must be a row of integers, not {seeds.dtype} of shape {tuple(seeds.shape)}.")
    if indices is not None:
        is_mask, fits_mask = _is_mask(indices), seeds.shape in ((), (batch.count,))
        if batch.backend.holds(indices) and is_mask and fits_mask and indices.shape == (batch.count,):
            indices = indices.to(levels.device)
        elif batch.backend.holds(indices) and "int" in str(indices.dtype) and indices.ndim <= 1:
            indices = indices.to(levels.device, torch.int64).reshape(-1)
        else:
            chosen = torch.tensor(checked_indices(indices), dtype=torch.int64).to(seeds.device, non_blocking=True)
            seeds = seeds[chosen] if is_mask and fits_mask and seeds.ndim else seeds
            indices = chosen.to(levels.device)
    worlds = batch.count if indices is None else len(indices)
    if seeds.shape not in ((), (worlds,)):
        raise ValueError(f"Give one seed, or one for each of the {worlds} worlds, not {len(seeds)}.")
    write_next_seeds_on_device(levels, indices, seeds.to(levels.device, torch.int64))
