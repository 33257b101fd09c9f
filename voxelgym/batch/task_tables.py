"""`TaskTables`: the `Task`, `Content` and `Map` of each of a batch's tasks, in the backend's memory."""

import struct
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from voxelgym.backends.base import Backend, Tensor
from voxelgym.batch.arena import Arena
from voxelgym.saves.saved_map import BLOCK_POOLS, SavedMap
from voxelgym.state.map import Map
from voxelgym.state.shard import TaskRefs
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.arrays import pool_layout

Refs = tuple[int, int, int, int]  # the fields of a TaskRefs: a number, and the addresses of a Task, Content and Map
_NO_MAP = bytes(Map())
_POOL, _POOLS = struct.Struct("qq"), pool_layout()  # a Pool is an address and a length
_SERIAL_BYTES = 8  # after each Task, so that no two are equal and its address identifies its config


class _Stored(NamedTuple):
    """A task that is in the arena."""

    config: EnvConfig
    parts: tuple[bytes, ...]  # each of which it has stored once


def _map_keys(saved: SavedMap) -> Iterator[tuple[tuple[object, str], np.ndarray]]:
    """Yield each array of a saved map, after a key that is the same for the equal block arrays of other maps."""
    for name, array in saved.pools.items():
        yield ((name in BLOCK_POOLS and saved.digest) or id(saved), name), array


class TaskTables:
    """The packed tasks of a batch, by number. A task that is replaced is kept until no world plays it."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._arena, self._serial = backend, Arena(backend), 0
        self._refs = np.zeros((1, len(TaskRefs.layout)), np.int64)  # by number, with spare rows
        self._stored: dict[int, _Stored] = {}  # by the address of the Task
        self._retired: set[int] = set()  # the addresses of those that no number leads to
        self._kept = 0  # how many of those the last `reclaim` found in use
        self._map_arrays: dict[tuple[object, str], Tensor] = {}
        self._map_users = Counter[tuple[object, str]]()

    @property
    def size(self) -> int:
        """The memory allocated, in bytes."""
        return self._arena.size + sum(array.nbytes for array in self._map_arrays.values())

    def refs(self, numbers: np.ndarray | int) -> np.ndarray:
        """Return the fields of the `TaskRefs` of these tasks, on the last axis."""
        return self._refs[numbers]

    def config_at(self, address: int) -> EnvConfig:
        """Return the config from which the `Task` at this address was packed."""
        return self._stored[address].config

    def store(self, number: int, config: EnvConfig, columns: Mapping[str, int]) -> Refs:
        """Pack a task, with these columns for its achievements. It counts as replaced until it is given to `put`."""
        (task, arrays), arena = config.pack(columns), self._arena
        self._serial += 1
        header = bytearray(task) + self._serial.to_bytes(_SERIAL_BYTES, "little")
        for (offset, size), data in zip(_POOLS, arrays, strict=True):
            _POOL.pack_into(header, offset, arena.store(data), len(data) // size)
        tables = bytes(header), config.file.content, self._store_map(config.map) if config.map else _NO_MAP
        address, content, saved = map(arena.store, tables)
        self._stored[address] = _Stored(config, arrays + tables)
        self._retired.add(address)
        return number, address, content, saved

    def put(self, refs: Refs) -> None:
        """Make a stored task the one that its number leads to."""
        number, address = refs[:2]
        if number == len(self._refs):
            self._refs = np.concatenate([self._refs, np.zeros_like(self._refs)])
        if old := int(self._refs[number, 1]):
            self._retired.add(old)
        self._refs[number] = refs
        self._retired.remove(address)

    def _store_map(self, saved: SavedMap) -> bytes:
        """Make a saved map's arrays readable by kernels, and return its `Map`."""
        header = saved.header()
        for key, array in _map_keys(saved):
            if key not in self._map_arrays:
                self._map_arrays[key] = self._backend.share(array)
            self._map_users[key] += 1
            pool = getattr(header, key[1])
            pool.address, pool.length = self._backend.address(self._map_arrays[key]), len(array)
        return bytes(header)

    def reclaim(self, in_use: Callable[[], np.ndarray], spare: int) -> None:
        """Free the replaced tasks whose addresses are not among `in_use()`, if more than `spare` have built up."""
        if len(self._retired) <= self._kept + spare:
            return
        for address in self._retired.difference(in_use().tolist()):
            config, parts = self._stored.pop(address)
            self._retired.remove(address)
            for data in parts:
                self._arena.release(data)
            for key, _ in _map_keys(config.map) if config.map else ():
                self._map_users[key] -= 1
                if not self._map_users[key]:
                    del self._map_users[key], self._map_arrays[key]
        self._kept = len(self._retired)
