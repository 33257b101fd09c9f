"""BlockMemory: the blocks that a player has seen, as they were when it last saw them."""

from collections.abc import Collection, Iterator

import numpy as np

from voxelgym import UNKNOWN_BLOCK, Block

from ..skills.geometry import Cell
from ..skills.pathfinding import TOP

_SIDE = 16  # blocks, of a chunk
MAX_CHUNKS = 1024  # 32 MB. Beyond that, the furthest are forgotten

Chunk = tuple[int, int]
Slices = tuple[slice, slice, slice]


def _overlaps(lo: Cell, shape: tuple[int, ...]) -> Iterator[tuple[Chunk, Slices, Slices]]:
    """Yield each chunk that a box overlaps, with the overlap as slices of the chunk, and of the box."""
    (x, y, z), (width, height, length) = lo, shape
    bottom, top = max(y, 0), min(y + height, TOP + 1)
    for i in range(x // _SIDE, (x + width - 1) // _SIDE + 1) if bottom < top else ():
        left, right = max(x, i * _SIDE), min(x + width, (i + 1) * _SIDE)
        for k in range(z // _SIDE, (z + length - 1) // _SIDE + 1):
            front, back = max(z, k * _SIDE), min(z + length, (k + 1) * _SIDE)
            across, along = slice(left - i * _SIDE, right - i * _SIDE), slice(front - k * _SIDE, back - k * _SIDE)
            in_box = slice(left - x, right - x), slice(bottom - y, top - y), slice(front - z, back - z)
            yield (i, k), (across, slice(bottom, top), along), in_box


def nearest_of_each(cells: np.ndarray, blocks: np.ndarray, origin: Cell) -> dict[int, Cell]:
    """Return the nearest of some cells (n, 3) for each id among their `blocks` (n,), the nearest first."""
    order = np.square(cells - origin).sum(axis=1).argsort(kind="stable")
    firsts = order[np.sort(np.unique(blocks[order], return_index=True)[1])]
    return {block: (x, y, z) for block, (x, y, z) in zip(blocks[firsts].tolist(), cells[firsts].tolist(), strict=True)}


class BlockMemory:
    """Block ids by cell, with UNKNOWN_BLOCK where none has been seen.

    Attributes:
        found: By block id, how many times a cell has been found to hold it. It only ever rises.
    """

    def __init__(self) -> None:
        self._chunks: dict[Chunk, np.ndarray] = {}
        self._listed: dict[Chunk, tuple[np.ndarray, np.ndarray]] = {}  # the cells that are not air, and their ids
        self.found = np.zeros(256, np.int64)

    def write(self, lo: Cell, blocks: np.ndarray) -> None:
        """Store a box of ids, indexed [x, y, z] from `lo`. A cell that is UNKNOWN_BLOCK keeps what it had."""
        for key, in_chunk, in_box in _overlaps(lo, blocks.shape):
            if key not in self._chunks:
                self._add_chunk(key)
            stored, given = self._chunks[key][in_chunk], blocks[in_box]
            changed = (given != stored) & (given != UNKNOWN_BLOCK)
            if len(values := given[changed]):
                stored[changed] = values
                self.found += np.bincount(values, minlength=256)
                self._listed.pop(key, None)

    def _add_chunk(self, key: Chunk) -> None:
        if len(self._chunks) >= MAX_CHUNKS:
            furthest = max(self._chunks, key=lambda other: abs(other[0] - key[0]) + abs(other[1] - key[1]))
            del self._chunks[furthest]
            self._listed.pop(furthest, None)
        self._chunks[key] = np.full((_SIDE, TOP + 1, _SIDE), UNKNOWN_BLOCK, np.uint8)

    def __getitem__(self, cell: Cell) -> int:
        """Return the id in one cell. Above and below the world there is air."""
        x, y, z = cell
        if not 0 <= y <= TOP:
            return Block.AIR
        chunk = self._chunks.get((x // _SIDE, z // _SIDE))
        return UNKNOWN_BLOCK if chunk is None else chunk.item(x % _SIDE, y, z % _SIDE)

    def read(self, lo: Cell, hi: Cell) -> np.ndarray:
        """Return the ids of the box from `lo` to `hi` inclusive, indexed [x, y, z]."""
        blocks = np.full([high - low + 1 for low, high in zip(lo, hi, strict=True)], UNKNOWN_BLOCK, np.uint8)
        for key, in_chunk, in_box in _overlaps(lo, blocks.shape):
            if key in self._chunks:
                blocks[in_box] = self._chunks[key][in_chunk]
        return blocks

    def _list(self, key: Chunk) -> tuple[np.ndarray, np.ndarray]:
        if key not in self._listed:
            chunk = self._chunks[key]
            filled = (chunk != UNKNOWN_BLOCK) & (chunk != 0)
            corner = key[0] * _SIDE, 0, key[1] * _SIDE
            self._listed[key] = np.argwhere(filled) + corner, chunk[filled]
        return self._listed[key]

    def everything(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the cells (n, 3) that are known and are not air, and their ids (n,)."""
        cells, blocks = zip(*map(self._list, self._chunks), strict=True)
        return np.concatenate(cells), np.concatenate(blocks)

    def find(self, blocks: Collection[int]) -> np.ndarray:
        """Return the cells (n, 3) that hold one of some blocks."""
        if not self.found[list(blocks)].any():
            return np.zeros((0, 3), np.int64)
        wanted = np.zeros(256, bool)
        wanted[list(blocks)] = True
        return np.concatenate([cells[wanted[ids]] for cells, ids in map(self._list, self._chunks)])

    def known_near(self, x: int, z: int) -> int:
        """Return how many blocks are known in the chunk of a column."""
        key = x // _SIDE, z // _SIDE
        return len(self._list(key)[1]) if key in self._chunks else 0
