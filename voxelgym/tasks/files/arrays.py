"""`TaskArrays`: the parts of a packed task whose length varies, and to which the pools of its `Task` point."""

import ctypes
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from voxelgym.jit import Struct
from voxelgym.state.task import Task

S = TypeVar("S", bound=Struct)


class TaskArrays(NamedTuple):
    """The bytes of each pool of a `Task`, by the pool's name."""

    terms: bytes
    items: bytes
    item_places: bytes
    actions: bytes
    kit: bytes
    structures: bytes
    mob_groups: bytes
    cells: bytes
    generator: bytes = b""  # it comes from the env options
    phrases: bytes = b""
    grammar: bytes = b""  # it depends on the env options
    shuffle: bytes = b""
    maze: bytes = b""  # the option maze_size changes it
    trail: bytes = b""


def pool_layout() -> list[tuple[int, int]]:
    """Return the offset in a `Task` of each of its pools, and the size of an element, in the order of `TaskArrays`."""
    task = Task()
    own = task.terms, task.items, task.item_places, task.actions
    pools: Any = *own, task.start.kit, task.stage.structures, task.stage.mob_groups, task.stage.cells, task.generator
    pools += task.phrases, task.grammar, task.shuffle, task.maze, task.trail
    return [(ctypes.addressof(pool) - ctypes.addressof(task), ctypes.sizeof(pool.element)) for pool in pools]


def joined(rows: Iterable[Struct]) -> bytes:
    """Return the bytes of an array of these structs."""
    return b"".join(map(bytes, rows))


def rows_of(element: type[S], data: bytes) -> list[S]:
    """Return a copy of each struct in an array's bytes."""
    return [element.from_buffer_copy(data, at) for at in range(0, len(data), ctypes.sizeof(element))]
