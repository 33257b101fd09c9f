"""A saved world in memory: the arrays that state/map.py points into."""

import ctypes
import functools
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.content.ids import Block
from voxelgym.content.packing import content
from voxelgym.content.tables import DATA_VALUES, OPAQUE
from voxelgym.errors import check_choice, check_int
from voxelgym.jit import Struct
from voxelgym.jit.structs import dtype_of
from voxelgym.saves.nbt import LimitError
from voxelgym.sim.world.edits import CHUNK_SHIFT, VALUE_BITS, chunk_key, key_place
from voxelgym.state.capacity import Counts
from voxelgym.state.container import Container
from voxelgym.state.entity import Cell, Entity, Player
from voxelgym.state.map import Map, MapChunk, Pending
from voxelgym.state.task import Terrain
from voxelgym.state.world import BORDER, HEIGHT, LEVELS

MOST_CHUNKS = 32_768
MOST_MARKS = 1 << 24
FARTHEST_CHUNK = BORDER // 16  # from the origin, along x or z
IS_BLOCK = np.isin(np.arange(256), list(Block))  # by any byte
CELL_BITS = CHUNK_SHIFT - VALUE_BITS  # of a cell's key, under the key of its chunk
BLOCK_POOLS = ("keys", "chunks", "cells", "marks")
CHUNK_SHAPE = (HEIGHT, 16, 16)  # y, z, x: flattened, that is the order of the edits

Place = tuple[int, int]  # of a chunk: x and z, in chunks
Chunk = tuple[np.ndarray, np.ndarray]  # ids and data values, as uint8 of CHUNK_SHAPE


@functools.cache
def by_block(name: str) -> np.ndarray:
    """One figure of the blocks' rows, indexed by any byte."""
    figures = np.zeros(256, np.uint8)
    figures[list(Block)] = [getattr(content().blocks[block], name) for block in Block]
    return figures


def heights_over(cells: np.ndarray) -> np.ndarray:
    """For each z and x of a chunk, the height just over its highest True cell, or 0."""
    return (cells * np.arange(1, HEIGHT + 1, dtype=np.uint8)[:, None, None]).max(0)


def _key_of(place: Place) -> int:
    return chunk_key(16 * place[0], 16 * place[1])


def corner_key(place: Place) -> int:
    """The cell key of a chunk's first block. Adding a flat index into the chunk gives that block's."""
    return _key_of(place) << CELL_BITS


def place_of_key(key: int) -> Place:
    """From the key of a chunk."""
    x, _, z = key_place(key << CELL_BITS)
    return x >> 4, z >> 4


def edits_in(edits: np.ndarray, place: Place) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The flat indices, ids and data values of a chunk's share of some sorted edits."""
    first = corner_key(place) << VALUE_BITS
    run = edits[slice(*np.searchsorted(edits, [first, first + (1 << CHUNK_SHIFT)]))]
    return (run - first) >> VALUE_BITS, run & 255, run >> 8 & 15


@dataclass
class Contents:
    """What a saved world holds beyond its blocks."""

    time: int = 0
    spawn: Cell | None = None
    pending: list[Pending] = field(default_factory=list)
    containers: list[Container] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    players: list[Player] = field(default_factory=list)
    bodies: list[Entity] = field(default_factory=list)


def _table(rows: Sequence[Struct], name: str) -> np.ndarray:
    """With the padding too, which a copy of a structured array would leave to chance."""
    return np.frombuffer(b"".join(map(bytes, rows)), f"V{ctypes.sizeof(Map.layout[name].element)}")


def marked_cells(ids: np.ndarray, data: np.ndarray) -> np.ndarray:
    """The flat indices of the blocks that rules must find without reading them all."""
    sought = by_block("emits") > 0
    sought[[Block.CRAFTING_TABLE, Block.FURNACE]] = True
    return np.flatnonzero(sought.take(ids) | (data != 0))


def check_marks(count: int) -> None:
    if count > MOST_MARKS:
        raise LimitError(f"A map may have {MOST_MARKS:,} blocks that shine or have a data value, and this has more.")


class _Packer:
    """Gathers chunks, and keeps one copy of equal sections."""

    def __init__(self) -> None:
        self.rows: dict[int, tuple[MapChunk, np.ndarray]] = {}  # by key: its row and its marks
        self.sections: dict[bytes, int] = {}
        self._mark_count = 0
        self._ground = (by_block("solid") > 0) & ~np.isin(np.arange(256), [Block.LOG, Block.LEAVES])

    def add(self, place: Place, blocks: np.ndarray, data: np.ndarray) -> None:
        for axis, part in zip("xz", place, strict=True):
            check_int(f"A chunk's {axis}", part, -FARTHEST_CHUNK, FARTHEST_CHUNK)
        if any(array.shape != CHUNK_SHAPE or array.dtype != np.uint8 for array in (blocks, data)):
            raise ValueError(f"A chunk is two arrays of uint8, of shape {CHUNK_SHAPE}.")
        ids = blocks.astype(np.intp)
        if not IS_BLOCK.take(ids).all() or data.max() >= DATA_VALUES:
            raise ValueError(f"The chunk {place} has a block or a data value that does not exist.")
        marked = marked_cells(ids, data)
        marks = (corner_key(place) + marked) << VALUE_BITS | data.take(marked).astype(np.int64) << 8 | ids.take(marked)
        self.rows[_key_of(place)] = self._row(blocks, ids), marks
        self._mark_count += len(marks)
        check_marks(self._mark_count)
        if len(self.rows) > MOST_CHUNKS:
            raise ValueError(f"A map may have {MOST_CHUNKS:,} chunks, and this has more.")

    def _row(self, blocks: np.ndarray, ids: np.ndarray) -> MapChunk:
        row, opacity = MapChunk(), by_block("opacity").take(ids)
        fields = np.frombuffer(row, dtype_of(MapChunk))[0]  # type: ignore[call-overload]
        for level, section in enumerate(blocks.reshape(LEVELS, -1)):
            row.sections[level] = self.sections.setdefault(section.tobytes(), len(self.sections) * section.size)
        fields["roof"], fields["cover"] = heights_over(opacity == OPAQUE).ravel(), heights_over(opacity > 0).ravel()
        fields["ground"] = np.maximum(heights_over(self._ground.take(ids)).ravel(), 1) - 1
        row.top = heights_over(blocks != Block.AIR).max()
        return row


class SavedMap:
    """It never changes. Beyond its chunks lies the land that the generator named `terrain` makes from `seed`."""

    def __init__(
        self,
        terrain: str,
        seed: int,
        chunks: Mapping[Place, Chunk] | Iterable[tuple[Place, Chunk]],
        contents: Contents | None = None,
    ) -> None:
        """`contents` is read after the chunks are, so that whatever yields them can fill it."""
        self.terrain = check_choice("terrain", terrain, (name.lower() for name in Terrain.__members__))
        self.seed, self.contents = check_int("seed", seed, -(2**63), 2**64 - 1) % 2**64, contents or Contents()
        self.source: Path | None = None  # where it was read from
        packer = _Packer()
        for place, chunk in chunks.items() if isinstance(chunks, Mapping) else chunks:
            packer.add(place, *chunk)
        keys = sorted(packer.rows)
        self.pools: dict[str, np.ndarray] = {
            "keys": np.array(keys, np.int64),
            "chunks": _table([packer.rows[key][0] for key in keys], "chunks"),
            "cells": np.frombuffer(b"".join(packer.sections), np.uint8),
            "marks": np.concatenate([np.zeros(0, np.int64), *(packer.rows[key][1] for key in keys)]),
        }
        for name in ("pending", "containers", "entities", "players", "bodies"):
            self.pools[name] = _table(getattr(self.contents, name), name)

    @functools.cached_property
    def digest(self) -> str:
        """Of the blocks alone: equal for maps over which the same edits mean the same."""
        hasher = hashlib.blake2b(f"{self.terrain} {self.seed}".encode(), digest_size=16)
        for name in BLOCK_POOLS:
            hasher.update(self.pools[name].view(np.uint8).data)
        return hasher.hexdigest()

    @property
    def places(self) -> list[Place]:
        return [place_of_key(key) for key in self.pools["keys"].tolist()]

    @property
    def reserve(self) -> Counts:
        contents = self.contents
        return len(contents.entities), 0, 0, len(contents.pending), len(contents.containers)

    def chunk(self, x: int, z: int) -> Chunk | None:
        """New arrays, or None where the generator has taken over."""
        keys, key = self.pools["keys"], _key_of((x, z))
        index = int(np.searchsorted(keys, key))
        if index == len(keys) or keys[index] != key:
            return None
        row = MapChunk.from_buffer_copy(self.pools["chunks"][index].tobytes())
        sections = self.pools["cells"].reshape(-1, 16**3)[[row.sections[level] // 16**3 for level in range(LEVELS)]]
        data = np.zeros(CHUNK_SHAPE, np.uint8)
        cells, _, values = edits_in(self.pools["marks"], (x, z))
        data.flat[cells] = values
        return sections.reshape(CHUNK_SHAPE), data

    def joined(self, parts: Sequence["SavedMap"]) -> "SavedMap":
        """The same land with the chunks of these maps, which have one each and are in order. It packs none again."""
        joined = SavedMap(self.terrain, self.seed, {})
        for name in BLOCK_POOLS:
            joined.pools[name] = np.concatenate([part.pools[name] for part in (joined, *parts)])
        sizes = np.array([len(part.pools["cells"]) for part in parts], np.int32)
        joined.pools["chunks"].view(dtype_of(MapChunk))["sections"] += (sizes.cumsum(dtype=np.int32) - sizes)[:, None]
        return joined

    def header(self) -> Map:
        """With its pools still to be pointed at their arrays."""
        spawn = self.contents.spawn
        return Map(is_open=True, has_spawn=spawn is not None, seed=self.seed, spawn=spawn or Cell())

    def __deepcopy__(self, memo: Any) -> "SavedMap":
        return self

    def __repr__(self) -> str:
        return f"<a saved world of {len(self.pools['keys']):,} chunks>"
