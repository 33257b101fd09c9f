"""The host's side of the loans of pools' unused memory to the section cache, which sim/world/loans.py describes."""

import ctypes
from collections.abc import Mapping

import numpy as np

from voxelgym.backends.base import Backend
from voxelgym.jit.structs import dtype_of
from voxelgym.signals import defer_interrupts
from voxelgym.state.world import (
    GROWING_POOLS,
    MISSING,
    RECLAIMED,
    SECTION_BYTES,
    Column,
    SlotOwner,
    World,
    WorldState,
)

LOANS = {name: f"{name}_loan" for name in ("containers", "parked", "updates")}  # by pool: its `Loan` in World
_MAX_PAGES = 256  # a larger pool lends nothing, as the cache has no use for so many slots


def _pages(size: int) -> int:
    return -(-size // SECTION_BYTES)


def lendable_pages(lengths: Mapping[str, int]) -> dict[str, int]:
    """Return the size, in sections, of each of the pools of these lengths that is to lend its memory."""
    pages = {name: _pages(lengths[name] * ctypes.sizeof(World.layout[name].element)) for name in LOANS}
    return {name: count for name, count in pages.items() if count <= _MAX_PAGES}


def settle_loans(backend: Backend, address: int, world: World, state: WorldState) -> None:
    """Reclaim the slots that the pools of a world in this state fill, and lend all the others.

    `world` is a copy of the struct at `address`, and is kept equal to it.
    """
    needed: list[int] = []
    for name, field in LOANS.items():
        if (loan := getattr(world, field)).first_slot:
            pages = _pages(getattr(state, GROWING_POOLS[name]) * loan.element_size)
            needed += range(loan.first_slot, loan.first_slot + pages)
    if needed or world.cache.reclaimed_slots:
        data = backend.read(world.slot_owners.address, len(world.slot_owners) * ctypes.sizeof(SlotOwner))
        if np.flatnonzero(np.frombuffer(data, dtype_of(SlotOwner))["stamp"] == RECLAIMED).tolist() != needed:
            _reclaim_only(backend, address, world, needed)


@defer_interrupts
def _reclaim_only(backend: Backend, address: int, world: World, slots: list[int]) -> None:
    with backend.editing(world.slot_owners.address, dtype_of(SlotOwner), len(world.slot_owners)) as owners:
        owners["stamp"][owners["stamp"] == RECLAIMED] = 0
        evicted = owners[slots][owners["stamp"][slots] != 0]
        owners["stamp"][slots] = RECLAIMED
    if len(evicted):
        with backend.editing(world.columns.address, dtype_of(Column), len(world.columns)) as columns:
            columns["slots"][evicted["column"], evicted["level"]] = MISSING
        world.cache.revision += 1
    world.cache.reclaimed_slots = len(slots)
    backend.write(address, bytes(world))
