"""The memory of a batch's worlds: allocation, growth of the pools, and copying a world's state in and out."""

import ctypes
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend, Tensor
from voxelgym.batch.loans import LOANS, lendable_pages, settle_loans
from voxelgym.batch.snapshot import WorldImage
from voxelgym.batch.task_list import TaskList
from voxelgym.batch.task_tables import TaskTables
from voxelgym.extensions.budget import RESERVE
from voxelgym.jit import Pool
from voxelgym.jit.structs import dtype_of
from voxelgym.sim.world.chunk_cache import half_height
from voxelgym.sim.world.edits import CHUNK_SHIFT
from voxelgym.state.capacity import Counts, required_capacity
from voxelgym.state.world import (
    GROWING_POOLS,
    HEIGHT,
    MAX_CONTAINERS,
    MAX_EDITS,
    MAX_ENTITIES,
    MAX_PARKED,
    MAX_UPDATES,
    RECLAIMED,
    SECTION_BYTES,
    World,
    WorldState,
)
from voxelgym.tasks.env_config import EnvConfig

# For each player. In Diamond, few worlds outgrow these. The pools that lend their memory fill whole sections.
_INITIAL_CAPACITY = {"entities": 352, "parked": 248, "edits": 2688, "updates": 4352, "containers": 80}
_MAX_CAPACITY = dict(
    zip(GROWING_POOLS, (MAX_ENTITIES, MAX_PARKED, MAX_EDITS, MAX_UPDATES, MAX_CONTAINERS), strict=True)
)
_SECTIONS_FOR_MOBS = 42  # the smallest section cache for a player
_SPARE_SECTIONS = 8  # added to what the sensors need, which already covers most mobs
_SURROUNDINGS = 32  # the entities that cache the cells round them: for each player, and for a task's own mobs
_WORLD = dtype_of(World)
_TABLE_FIELDS = ("task_address", "content_address", "map_address")  # of World, in the order of TaskRefs


def _element_size(pool: str) -> int:
    return ctypes.sizeof(World.layout[pool].element)


def _column_hash(reach: int) -> tuple[int, int]:
    """Return a row stride and a number of sets that give each chunk which one player's sensors read its own set."""
    span = math.ceil(2 * (reach + 2) / 16) + 1  # in chunks
    side = 1 << (span - 1).bit_length()
    # With (7, 32), chunks of one set are over 67 blocks apart, so those of a player's mobs seldom share one either.
    return (7, 32) if side <= 4 else (side, side * side)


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


def _initial_capacities(reserve: Counts, players: int) -> dict[str, int]:
    """Return pool sizes with which a task of this reserve can start and run a while: a restart cannot grow them."""
    entities, _, edits, updates, containers = reserve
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
        sections: The size of each player's section cache, or None for the default, which borrows from the pools.
    """

    def __init__(
        self, backend: Backend, configs: Sequence[EnvConfig], count: int, players: int, reach: int, sections: int | None
    ) -> None:
        self._backend, self._players, tasks = backend, players, TaskList.of(configs)
        row_stride, sets = _column_hash(reach)
        self.lengths = _initial_capacities(tasks.reserve, players)
        self.lengths |= {"players": players, "goals": players, "columns": players * sets}
        self.lengths |= dict.fromkeys(("search", "crater", "pathfinders"), 1)
        self.lengths |= {"extension": 1} if configs[0].has_tick_rules else {}
        self.lengths |= {"packs": 1} if configs[0].content.packs else {}
        cached_bodies = _SURROUNDINGS * (players + (tasks.reserve[0] > 0))
        self.lengths |= {"surroundings": cached_bodies} if backend.on_host else {}
        self.spare = RESERVE if configs[0].has_tick_rules else (0,) * len(GROWING_POOLS)  # beyond the game's needs
        self.reserve: Sequence[int] = tasks.reserve  # the most that a new episode holds in each growing pool
        self.revision = 0  # rises whenever the host may have filled or grown a pool
        self._first_slots: dict[str, int] = {}  # of the pools that are inside the allocation of the sections
        self.lengths |= dict.fromkeys(("sections", "slot_owners"), self._lay_out_slots(configs[0], reach, sections))
        self.tasks = TaskTables(backend)
        for number, config in enumerate(tasks):
            self.tasks.put(self.tasks.store(number, config, tasks.achievements))
        # A pool that has grown is kept under (its name, its world, its length).
        self._allocations: dict[Any, Tensor] = {"next_task": backend.zeros([count, 1 + len(_TABLE_FIELDS)], np.int64)}
        worlds = np.zeros(count, _WORLD)
        worlds["cache"]["row_stride"], worlds["cache"]["set_mask"], worlds["cache"]["revision"] = (
            row_stride,
            sets - 1,
            1,
        )
        for name, address in zip(_TABLE_FIELDS, self.tasks.refs(0)[1:], strict=True):
            worlds[name] = address
        self._allocate_pools(worlds)
        self._allocations["worlds"] = backend.upload(worlds.tobytes())
        self.address, self.count = backend.address(self._allocations["worlds"]), count

    def _lay_out_slots(self, config: EnvConfig, reach: int, sections: int | None) -> int:
        """Place the pools that lend their memory after the cache's own slots. Return the number of all slots."""
        if sections is not None:
            return 1 + self._players * sections
        pages, in_reach = lendable_pages(self.lengths), sections_in_reach(reach, config.sensor_set.core)
        wanted = self._players * max(in_reach + _SPARE_SECTIONS, _SECTIONS_FOR_MOBS)
        # The camera reads only the cache, so it cannot depend on slots that a pool may reclaim.
        end = 1 + max(wanted - sum(pages.values()), self._players * in_reach * config.sensor_set.has_camera)
        for name, count in pages.items():
            self._first_slots[name], end = end, end + count
        return end

    def _allocate_pools(self, worlds: np.ndarray) -> None:
        """Allocate the pools of `lengths`, and point these `World` structs at them."""
        for name, length in self.lengths.items():
            worlds[name]["length"], size = length, length * _element_size(name)
            if name not in self._first_slots:
                self._allocations[name] = self._backend.zeros([len(worlds), size], np.uint8)
                worlds[name]["address"] = self._backend.address(self._allocations[name]) + size * np.arange(len(worlds))
        for name, slot in self._first_slots.items():
            worlds[name]["address"] = worlds["sections"]["address"] + slot * SECTION_BYTES
            worlds[LOANS[name]] = slot, _element_size(name)

    @property
    def size(self) -> int:
        """The memory allocated, in bytes."""
        return self.tasks.size + sum(allocation.nbytes for allocation in self._allocations.values())

    def address_of(self, index: int) -> int:
        """Return the address of a world's struct in the backend's memory."""
        return self.address + index * _WORLD.itemsize

    @property
    def tables(self) -> dict[str, Tensor]:
        """The arrays that shards point to, by the name of their field in `Shard`."""
        return {"next_task": self._allocations["next_task"]}

    def plan_tasks(self, numbers: np.ndarray) -> None:
        """Set the task that each world starts at its next restart."""
        self._backend.assign(self._allocations["next_task"], self.tasks.refs(numbers))

    def config_of(self, index: int) -> EnvConfig:
        """Return the config of the task that a world points to."""
        address = self._backend.read(self.address_of(index) + World.layout["task"].offset, 8)
        return self.tasks.config_at(int.from_bytes(address, "little"))

    def assign_task(self, index: int, refs: Sequence[int]) -> None:
        """Point a world at the tables of a task, given as the fields of a `TaskRefs`, and empty its chunk cache."""
        world = self._header(index)
        if world.task_address != refs[1]:
            for name, address in zip(_TABLE_FIELDS, refs[1:], strict=True):
                setattr(world, name, int(address))
            self._backend.write(self.address_of(index), bytes(world))
            self.drop_columns(index, None)

    def reclaim_tasks(self, at_once: bool = False) -> None:
        """Free the replaced tasks that no world plays. It reads every world, so it waits until there are several."""
        self.tasks.reclaim(lambda: self.headers()["task_address"], 0 if at_once else self.count // 16)

    def make_room_to_start(self, reserve: Counts) -> None:
        """Grow every world's pools so that a task of this reserve can start in it, or raise MemoryError."""
        lengths = {
            name: min(max(needed, self.lengths[name] * 5 // 4), _MAX_CAPACITY[name])
            for name, needed in _initial_capacities(reserve, self._players).items()
            if needed > self.lengths[name]
        }
        size = self.count * sum(length * _element_size(name) for name, length in lengths.items())
        if size and size > (free := self._backend.free_memory()):
            raise MemoryError(
                f"The task's structures and mobs need {size / 1e6:,.0f} MB more for {self.count:,} worlds, "
                f"and {free / 1e6:,.0f} MB is free on {self._backend.device}."
            )
        for name, length in lengths.items():
            self._widen(name, length)
        self.reserve, self.revision = tuple(map(max, self.reserve, reserve)), self.revision + 1

    def _widen(self, name: str, length: int) -> None:
        """Move one pool of every world in which it is shorter than `length` to a new allocation of that length."""
        backend, size = self._backend, length * _element_size(name)
        if name in self._first_slots:
            start = self._first_slots[name] * SECTION_BYTES
            old = self._allocations["sections"][:, start : start + self.lengths[name] * _element_size(name)]
        else:
            old = self._allocations[name]
        grown = backend.zeros([self.count, size], np.uint8)
        backend.assign(grown[:, : old.shape[1]], old)
        own = [key for key in self._allocations if isinstance(key, tuple) and key[0] == name and key[2] < length]
        for key in own:
            backend.assign(grown[key[1], : len(self._allocations[key])], self._allocations[key])
        with backend.editing(self.address, _WORLD, self.count) as worlds:
            short = np.flatnonzero(worlds[name]["length"] < length)
            worlds[name]["address"][short], worlds[name]["length"][short] = (
                backend.address(grown) + size * short,
                length,
            )
            if name in LOANS:  # the slots that it has reclaimed are lent again at the next restart
                worlds[LOANS[name]]["first_slot"] = 0
        self._allocations[name], self.lengths[name] = grown, length
        self._first_slots.pop(name, None)
        for key in own:
            del self._allocations[key]

    def record_events_in(self, events: Tensor) -> None:
        """Point each world at its rows of `events`, which has shape (agents, columns)."""
        with self._backend.editing(self.address, _WORLD, self.count) as worlds:
            length = self._players * events.shape[1]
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
        self.revision += 1
        world = self._header(index)
        used = (int(getattr(state or world.state, counter)) for counter in GROWING_POOLS.values())
        counts: Any = tuple(count + spare for count, spare in zip(used, self.spare, strict=True))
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
                if name in LOANS:
                    getattr(world, LOANS[name]).first_slot = 0
                self._backend.write(self.address_of(index), bytes(world))
                self._allocations.pop((name, index, old_length), None)
                settle_loans(self._backend, self.address_of(index), world, world.state)

    def export(self, index: int) -> WorldImage:
        """Return a copy of a world's state, without its cache."""
        world = self._header(index)
        counts = {
            "players": self._players,
            "pathfinders": world.state.pathfinder_count,
            "extension": len(world.extension),
            "packs": len(world.packs),
            "goals": self._players,
        }
        counts |= {name: getattr(world.state, counter) for name, counter in GROWING_POOLS.items()}
        pools = {
            name: self._backend.read(getattr(world, name).address, n * _element_size(name))
            for name, n in counts.items()
        }
        if not any(pools["goals"]):  # so that the state of a task without goals has no trace of them
            del pools["goals"]
        return WorldImage(bytes(world.state), **pools)

    def load(self, index: int, image: WorldImage) -> None:
        """Replace a world's state, keeping the cached chunks that are still valid."""
        state = WorldState.from_buffer_copy(image.state)
        self.make_room(index, state)
        world = self._header(index)
        settle_loans(self._backend, self.address_of(index), world, state)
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
        for name in ("extension", "packs", "goals"):  # an image may lack these
            if size := len(getattr(world, name)) * _element_size(name):
                self._backend.write(getattr(world, name).address, getattr(image, name).ljust(size, b"\0"))
        self._backend.write(self.address_of(index) + World.layout["state"].offset, image.state)

    def drop_columns(self, index: int, chunk_keys: np.ndarray | None) -> None:
        """Evict these chunks from a world's cache, or all chunks if `chunk_keys` is None."""
        world = self._header(index)
        world.cache.revision += 1
        self._backend.write(self.address_of(index), bytes(world))
        with self._editing(world, "columns") as columns, self._editing(world, "slot_owners") as slot_owners:
            dropped = np.ones(len(columns), bool) if chunk_keys is None else np.isin(columns["key"], chunk_keys)
            columns["key"][dropped] = columns["stamp"][dropped] = 0
            slot_owners["stamp"][dropped[slot_owners["column"]] & (slot_owners["stamp"] != RECLAIMED)] = 0

    def _editing(self, world: World, name: str) -> Any:
        pool = getattr(world, name)
        return self._backend.editing(pool.address, dtype_of(pool.element), pool.length)
