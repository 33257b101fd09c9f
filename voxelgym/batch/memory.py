"""The memory of a batch's worlds: allocation, growth of the pools, and copying a world's state in and out."""

import ctypes
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend, Tensor
from voxelgym.batch.snapshot import WorldImage
from voxelgym.extensions.budget import RESERVE
from voxelgym.jit import Pool
from voxelgym.jit.structs import dtype_of
from voxelgym.saves.saved_map import BLOCK_POOLS, SavedMap
from voxelgym.sim.world.chunk_cache import MAX_REQUEST_DISTANCE, half_height
from voxelgym.sim.world.edits import CHUNK_SHIFT
from voxelgym.state.capacity import required_capacity
from voxelgym.state.events import EVENT_COLUMNS
from voxelgym.state.map import Map
from voxelgym.state.world import (
    GROWING_POOLS,
    HEIGHT,
    MAX_CONTAINERS,
    MAX_EDITS,
    MAX_ENTITIES,
    MAX_PARKED,
    MAX_UPDATES,
    World,
    WorldState,
)
from voxelgym.tasks.env_config import EnvConfig, achievements_of

_INITIAL_CAPACITY = {
    "entities": 384,
    "parked": 384,
    "edits": 6144,
    "updates": 4992,
    "containers": 120,
}  # for each player
_MAX_CAPACITY = dict(
    zip(GROWING_POOLS, (MAX_ENTITIES, MAX_PARKED, MAX_EDITS, MAX_UPDATES, MAX_CONTAINERS), strict=True)
)
_SECTIONS_FOR_MOBS = 48  # the smallest section cache for a player
_SPARE_SECTIONS = 8  # added to what the sensors need, which already covers most mobs
_WORLD = dtype_of(World)


def _element_size(pool: str) -> int:
    return ctypes.sizeof(World.layout[pool].element)


def _chunks_spanned(reach: float) -> int:
    return math.ceil(2 * reach / 16) + 1


@functools.cache
def sections_in_reach(ball: int, cube: int) -> int:
    """Return the most sections that one player's sensors can need, from any position.

    They read a sphere of radius `ball` and a cube of half-width `cube` around the player, both in blocks.
    """
    chunks, y, most = range(-(ball >> 4) - 1, (ball >> 4) + 2), np.arange(HEIGHT)[:, None], 0
    for x, z in itertools.combinations_with_replacement(range(8), 2):  # the other positions are symmetric
        halves = np.array([half_height(x, z, *chunk, ball, cube) for chunk in itertools.product(chunks, chunks)])
        levels = (np.minimum(y + halves, HEIGHT - 1) >> 4) - (np.maximum(y - halves, 0) >> 4) + 1
        most = max(most, int(levels[:, halves >= 0].sum(1).max()))
    return most


def _initial_capacities(configs: Sequence[EnvConfig], players: int) -> dict[str, int]:
    """Return pool sizes with which any of the tasks can start and run for a while: a restart cannot wait for growth."""
    entities, _, edits, updates, containers = map(max, zip(*(config.reserve for config in configs), strict=True))
    reserves = zip(_INITIAL_CAPACITY.items(), (2 * entities, 2 * entities, edits, updates, containers), strict=True)
    return {name: min(capacity * players + reserve, _MAX_CAPACITY[name]) for (name, capacity), reserve in reserves}


class WorldMemory:
    """Owns the `World` structs of a batch, and the pools and tables that they point to.

    Args:
        backend: Where to allocate.
        configs: The batch's tasks.
        count: The number of worlds.
        players: The number of players in each.
        reach: How far the sensors read from a player, in blocks.
        sections: The size of each player's section cache, or None for the default.
    """

    def __init__(
        self, backend: Backend, configs: Sequence[EnvConfig], count: int, players: int, reach: int, sections: int | None
    ) -> None:
        self._backend, self._players = backend, players
        window_bits = (_chunks_spanned(max(reach + 2, MAX_REQUEST_DISTANCE)) - 1).bit_length()
        if sections is None:
            sections = max(sections_in_reach(reach, configs[0].sensor_set.core) + _SPARE_SECTIONS, _SECTIONS_FOR_MOBS)
        self.lengths = _initial_capacities(configs, players)
        self.lengths |= {"players": players, "columns": players * 4**window_bits}
        self.lengths |= dict.fromkeys(("search", "crater", "pathfinders"), 1)
        self.lengths |= {"extension": 1} if configs[0].has_tick_rules else {}
        self._spare = RESERVE if configs[0].has_tick_rules else (0,) * len(GROWING_POOLS)  # beyond the game's needs
        self.lengths |= dict.fromkeys(("sections", "tenants"), 1 + players * sections)
        self._map_arrays: dict[tuple[object, str], Tensor] = {}  # by their owner and pool
        # A pool that has grown is kept under (its name, its world, its length).
        self._allocations: dict[Any, Tensor] = {
            "task": backend.upload(b"".join(bytes(config.pack(achievements_of(configs))) for config in configs)),
            "content": backend.upload(b"".join(config.file.content for config in configs)),
            "map": backend.zeros([len(configs) * ctypes.sizeof(Map)], np.uint8),
        }
        worlds = np.zeros(count, _WORLD)
        worlds["cache"]["window_bits"], worlds["cache"]["revision"] = window_bits, 1
        for name, allocation in self._allocations.items():
            worlds[f"{name}_address"] = backend.address(allocation)
        self._place_maps([config.map for config in configs])
        for name, length in self.lengths.items():
            size = length * _element_size(name)
            self._allocations[name] = backend.zeros([count, size], np.uint8)
            worlds[name]["address"] = backend.address(self._allocations[name]) + size * np.arange(count)
            worlds[name]["length"] = length
        self._allocations["worlds"] = backend.upload(worlds.tobytes())
        self.address, self.count = backend.address(self._allocations["worlds"]), count

    def _place_maps(self, maps: Sequence[SavedMap | None]) -> None:
        """Put each task's saved map in the backend's memory. Tasks with the same map share its arrays."""
        self._map_arrays = {}
        headers = [saved.header() if saved else Map() for saved in maps]
        for header, saved in zip(headers, maps, strict=True):
            for name, array in saved.pools.items() if saved else ():
                digest = name in BLOCK_POOLS and saved and saved.digest
                if (key := (digest or id(saved), name)) not in self._map_arrays:
                    self._map_arrays[key] = self._backend.share(array)
                pool = getattr(header, name)
                pool.address, pool.length = self._backend.address(self._map_arrays[key]), len(array)
        self._backend.write(self._backend.address(self._allocations["map"]), b"".join(map(bytes, headers)))

    def use_map(self, saved: SavedMap) -> None:
        """Replace the saved map of a single-task batch, and empty every world's chunk cache."""
        self._place_maps([saved])
        for index in range(self.count):
            self.drop_columns(index, None)

    @property
    def size(self) -> int:
        """The memory allocated, in bytes."""
        return sum(allocation.nbytes for allocation in (*self._allocations.values(), *self._map_arrays.values()))

    def address_of(self, index: int) -> int:
        """Return the address of a world's struct in the backend's memory."""
        return self.address + index * _WORLD.itemsize

    @property
    def tables(self) -> dict[str, Tensor]:
        """The task, content and map tables, with an entry for each task, by the name of their field in `Shard`."""
        return {
            "tasks": self._allocations["task"],
            "contents": self._allocations["content"],
            "maps": self._allocations["map"],
        }

    def assign_task(self, index: int, task: int) -> None:
        """Point a world at another task's tables, and empty its chunk cache."""
        world = self._header(index)
        for name in ("task", "content", "map"):
            setattr(
                world, f"{name}_address", self._backend.address(self._allocations[name]) + task * _element_size(name)
            )
        self._backend.write(self.address_of(index), bytes(world))
        self.drop_columns(index, None)

    def record_events_in(self, events: Tensor) -> None:
        """Point each world at its rows of `events`, which has shape (agents, EVENT_COLUMNS)."""
        with self._backend.editing(self.address, _WORLD, self.count) as worlds:
            length = self._players * EVENT_COLUMNS
            size = length * _element_size("events")
            worlds["events"]["address"] = self._backend.address(events) + size * np.arange(self.count)
            worlds["events"]["length"] = length

    def headers(self) -> np.ndarray:
        """Return a copy of every `World` struct, as a structured array."""
        return np.frombuffer(self._backend.read(self.address, self.count * _WORLD.itemsize), _WORLD)

    def _header(self, index: int) -> World:
        return World.from_buffer_copy(self._backend.read(self.address_of(index), _WORLD.itemsize))

    def make_room(self, index: int, state: WorldState | None = None) -> None:
        """Grow one world's pools to leave spare capacity for its current state, or for a `state` about to be loaded."""
        world = self._header(index)
        used = (int(getattr(state or world.state, counter)) for counter in GROWING_POOLS.values())
        counts: Any = tuple(count + spare for count, spare in zip(used, self._spare, strict=True))
        needs = required_capacity(counts, self._players)
        for name, needed in zip(GROWING_POOLS, needs, strict=True):
            pool: Pool = getattr(world, name)
            if needed > pool.length:
                length = min(2 * needed, _MAX_CAPACITY[name])
                kept = self._backend.read(pool.address, pool.length * _element_size(name))
                # The world never points at memory that is not held, whichever line an exception comes from.
                grown = self._backend.upload(kept.ljust(length * _element_size(name), b"\0"))
                self._allocations[name, index, length] = grown
                old_length, pool.address, pool.length = pool.length, self._backend.address(grown), length
                self._backend.write(self.address_of(index), bytes(world))
                self._allocations.pop((name, index, old_length), None)

    def export(self, index: int) -> WorldImage:
        """Return a copy of a world's state, without its cache."""
        world = self._header(index)
        counts = {
            "players": self._players,
            "pathfinders": world.state.pathfinder_count,
            "extension": len(world.extension),
        }
        counts |= {name: getattr(world.state, counter) for name, counter in GROWING_POOLS.items()}
        pools = {
            name: self._backend.read(getattr(world, name).address, n * _element_size(name))
            for name, n in counts.items()
        }
        return WorldImage(bytes(world.state), **pools)

    def load(self, index: int, image: WorldImage) -> None:
        """Replace a world's state, keeping the cached chunks that are still valid."""
        state = WorldState.from_buffer_copy(image.state)
        self.make_room(index, state)
        world = self._header(index)
        old_edits = self._backend.read(world.edits.address, world.state.edit_count * _element_size("edits"))
        if state.seed != world.state.seed:
            self.drop_columns(index, None)
        elif old_edits != image.edits:
            old, new = (np.frombuffer(edits, np.int64) for edits in (old_edits, image.edits))
            self.drop_columns(index, np.setxor1d(old, new, assume_unique=True) >> CHUNK_SHIFT)
        vacated = world.state.entity_end * _element_size("entities")
        self._backend.write(world.entities.address, image.entities.ljust(vacated, b"\0"))
        for name in ("players", "parked", "edits", "updates", "containers", "pathfinders"):
            self._backend.write(getattr(world, name).address, getattr(image, name))
        if size := len(world.extension) * _element_size("extension"):
            self._backend.write(world.extension.address, image.extension.ljust(size, b"\0"))
        self._backend.write(self.address_of(index) + World.layout["state"].offset, image.state)

    def drop_columns(self, index: int, chunk_keys: np.ndarray | None) -> None:
        """Evict these chunks from a world's cache, or all chunks if `chunk_keys` is None."""
        world = self._header(index)
        world.cache.revision += 1
        self._backend.write(self.address_of(index), bytes(world))
        with self._editing(world, "columns") as columns, self._editing(world, "tenants") as tenants:
            dropped = np.ones(len(columns), bool) if chunk_keys is None else np.isin(columns["key"], chunk_keys)
            columns["key"][dropped] = columns["stamp"][dropped] = 0
            tenants["stamp"][dropped[tenants["column"]]] = 0

    def _editing(self, world: World, name: str) -> Any:
        pool = getattr(world, name)
        return self._backend.editing(pool.address, dtype_of(pool.element), pool.length)
