"""Converts SB3's per-env arguments and results to and from the batch's. A row is one of SB3's envs, or one agent."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from voxelgym.api.seeds import LARGEST_SEED
from voxelgym.api.step_results import to_numpy
from voxelgym.errors import check_int, scalar

_BY_AGENT = ("success", "is_success", "achievements")
_SEED_TYPES = {"seed": np.uint64, "seed_high": np.uint32, "seed_low": np.uint32}  # on CUDA they come as int64
_BATCH_ONLY = ("final_obs", "final_info", "alive", "bad_action")


def chosen_rows(indices: Any, count: int) -> list[int]:
    """Return the rows that SB3's `indices` select. A negative index counts from the end."""
    if indices is None:
        return list(range(count))
    indices = indices.tolist() if hasattr(indices, "tolist") else indices
    rows = [scalar(row) for row in (indices if isinstance(indices, Iterable) else [indices])]
    for row in rows:
        if isinstance(row, bool) or not isinstance(row, Integral):
            raise TypeError(f"indices must be None, an integer or integers, not {indices!r:.80}.")
        if not -count <= int(row) < count:
            raise IndexError(f"There is no env {row}: there are {count}.")
    return [int(row) % count for row in rows]


def whole_worlds(what: str, rows: Sequence[int], agents: int) -> list[int]:
    """Return the worlds of these rows. Raise ValueError, naming `what`, if they leave out one of a world's agents."""
    worlds, given = list(dict.fromkeys(row // agents for row in rows)), set(rows)
    for world in worlds:
        if not given.issuperset(own := range(world * agents, (world + 1) * agents)):
            raise ValueError(f"{what} changes a whole world, and envs {list(own)} share one: choose all of them.")
    return worlds


def row_infos(info: Mapping[str, Any], worlds: Sequence[int], agents: int) -> list[dict[str, Any]]:
    """Split the batch's info into a single env's info dict for each agent of these worlds."""
    columns: dict[str, Sequence[Any]] = {}
    for key, value in info.items():
        if not key.startswith("_") and key not in _BATCH_ONLY:
            column = to_numpy(value)[worlds]
            if key in _BY_AGENT:
                column = column.reshape(len(worlds) * agents, *column.shape[-1:] * (key == "achievements"))
            else:
                column = column.repeat(agents, axis=0)
            column = column.astype(_SEED_TYPES[key]) if key in _SEED_TYPES else column
            columns[key] = list(column) if key in _SEED_TYPES or column.ndim > 1 else column.tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _are_equal(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)


def batch_options(options: Sequence[Mapping[str, Any]], agents: int) -> tuple[dict[str, Any], dict[int, Any]]:
    """Convert each row's reset options to the batch's. Also return any tasks given for single worlds, by world.

    Options that are the same for every row are passed on as the batch's own, and so may hold a value for each world.
    """
    by_world = options[::agents]
    for row, given in enumerate(options):
        if not _are_equal(given, by_world[row // agents]):
            raise ValueError(f"Envs {row - row % agents} and {row} share a world, so they need the same options.")
    if all(_are_equal(given, options[0]) for given in by_world):
        shared = dict(options[0])
        if isinstance(shared.get("elapsed_steps"), Integral):
            shared["elapsed_steps"] = [shared["elapsed_steps"]] * len(by_world)
        return shared, {}
    for name in {name for given in by_world for name in given} - {"tasks", "elapsed_steps", "world_seed"}:
        raise ValueError(
            f"The reset option {name!r} cannot differ between envs: only tasks, elapsed_steps and world_seed can."
        )
    elapsed = [check_int("An env's elapsed_steps", given.get("elapsed_steps", 0), 0, 2**62) for given in by_world]
    seeds = [given.get("world_seed") for given in by_world]
    seeds = [None if seed is None else check_int("An env's world_seed", seed, 0, LARGEST_SEED) for seed in seeds]
    return {"elapsed_steps": elapsed, "world_seed": seeds}, {
        world: one["tasks"] for world, one in enumerate(by_world) if "tasks" in one
    }
