"""Entity identity for the views: tells apart entities that have the same episode number, world seed and serial number.

A reset or a restore reuses serial numbers. So each one starts a new *branch* of the world's history, and an entity is
identified by the branch in which it was spawned. This is bookkeeping for the views, and not part of the state.
"""

import secrets

import numpy as np

Lineage = tuple[tuple[int, int], ...]  # (first serial number, id) of each branch, oldest first


class Lineages:
    """The branches that lead to the present state of each world of a batch."""

    def __init__(self, worlds: int) -> None:
        self._roots = np.zeros(worlds, np.int64)  # the id of the only branch of a world that has not been restored
        self._restored: dict[int, Lineage] = {}

    def __getitem__(self, world: int) -> Lineage:
        return self._restored.get(world) or ((0, int(self._roots[world])),)

    def branch_of(self, world: int, serial: int) -> int:
        """Return the id of the branch in which this serial number was handed out."""
        return next(id for first, id in reversed(self[world]) if first <= serial)

    def reset(self, mask: np.ndarray) -> None:
        """Start a new history for the worlds of a mask."""
        self._roots[mask] = secrets.randbits(62) + np.flatnonzero(mask)
        self._restored = {world: lineage for world, lineage in self._restored.items() if not mask[world]}

    def restore(self, world: int, lineage: Lineage, next_serial: int) -> None:
        """Continue a snapshot's history, in a new branch from its next serial number on."""
        kept = tuple(branch for branch in lineage if branch[0] < next_serial)
        self._restored[world] = (*kept, (next_serial if kept else 0, secrets.randbits(62)))
