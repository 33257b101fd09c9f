"""`SavedMap`: a loaded world in memory, packed into the read-only arrays that kernels see through state/map.py.

A section is 16 x 16 x 16 block ids. A mark is an entry, laid out as an edit, for a block that has a data value or that
rules must find without a scan: lights, crafting tables and furnaces.
"""

import ctypes
import functools
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.content.content_set import BUILT_IN, ContentSet
from voxelgym.content.ids import Block
from voxelgym.content.tables import DATA_VALUES, OPAQUE, Behaviour
from voxelgym.errors import check_choice, check_int
from voxelgym.jit import Struct
from voxelgym.jit.structs import dtype_of
from voxelgym.saves.nbt import LimitError
from voxelgym.sim.world.dimensions import border_of, dimension_at, is_cell_beyond_overworld, origin_at
from voxelgym.sim.world.edits import CHUNK_SHIFT, VALUE_BITS, chunk_key, key_position
from voxelgym.sim.worldgen.packing import DEFAULT_SETTINGS, GeneratorSettings, pack_generator
from voxelgym.state.capacity import Counts
from voxelgym.state.container import Container
from voxelgym.state.dimensions import DragonStage
from voxelgym.state.entity import Cell, Entity, Player
from voxelgym.state.map import Map, MapChunk, PendingUpdate
from voxelgym.state.task import Terrain
from voxelgym.state.world import BORDER, HEIGHT, LEVELS

MAX_CHUNKS = 32_768
MAX_MARKS = 1 << 24
MAX_CHUNK_COORD = BORDER // 16  # from the origin, along x or z
CELL_BITS = CHUNK_SHIFT - VALUE_BITS  # the low bits of a cell's key, below its chunk's key
BLOCK_POOLS = ("keys", "chunks", "cells", "marks")
CHUNK_SHAPE = (HEIGHT, 16, 16)  # y, z, x: flattened, that is the order of the edits

ChunkPos = tuple[int, int]  # x and z, in chunks. Outside the names and tags of files, x is a stored one
Chunk = tuple[np.ndarray, np.ndarray]  # ids and data values, as uint8 of CHUNK_SHAPE


def height_map(cells: np.ndarray) -> np.ndarray:
    """Return, for each z and x of a bool array indexed by y, z and x, 1 + the y of its highest True cell, or 0."""
    return (cells * np.arange(1, HEIGHT + 1, dtype=np.uint8)[:, None, None]).max(0)


def is_inside_border(pos: ChunkPos) -> bool:
    """Return whether a chunk is within the border of one of the dimensions."""
    x, z = 16 * pos[0], 16 * pos[1]
    return max(abs(x - origin_at(x)), abs(z)) <= border_of(dimension_at(x))


def _key_of(pos: ChunkPos) -> int:
    return chunk_key(16 * pos[0], 16 * pos[1])


def corner_key(pos: ChunkPos) -> int:
    """Return the cell key of a chunk's first block. Add a flat index into the chunk to get that block's key."""
    return _key_of(pos) << CELL_BITS


def chunk_pos_of_key(key: int) -> ChunkPos:
    """Return a chunk's x and z from its key."""
    x, _, z = key_position(key << CELL_BITS)
    return x >> 4, z >> 4


def edits_in(edits: np.ndarray, pos: ChunkPos) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the flat indices, block ids and data values of those sorted edits that lie in one chunk."""
    first = corner_key(pos) << VALUE_BITS
    run = edits[slice(*np.searchsorted(edits, [first, first + (1 << CHUNK_SHIFT)]))]
    return (run - first) >> VALUE_BITS, run & 255, run >> 8 & 15


@dataclass
class Contents:
    """What a saved world holds besides its blocks. `pending` is block updates, and `bodies` the players' entities."""

    time: int = 0
    spawn: Cell | None = None
    dragon: int = DragonStage.UNSPAWNED
    pending: list[PendingUpdate] = field(default_factory=list)
    containers: list[Container] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    players: list[Player] = field(default_factory=list)
    bodies: list[Entity] = field(default_factory=list)


def _pack_structs(rows: Sequence[Struct], name: str) -> np.ndarray:
    """Pack structs into the array for a pool of Map, byte for byte: a structured copy leaves padding undefined."""
    return np.frombuffer(b"".join(map(bytes, rows)), f"V{ctypes.sizeof(Map.layout[name].element)}")


def marked_cells(content: ContentSet, pos: ChunkPos, ids: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Return the flat indices of a chunk's blocks that need a mark.

    The Nether's seas of lava need none: beyond the overworld, lights are found by reading the blocks.
    """
    needs_mark = content.block_property("emits") > 0
    needs_mark[[Block.CRAFTING_TABLE, Block.FURNACE]] = True
    needs_mark[content.block_property("behaviour") == Behaviour.LAVA] = not is_cell_beyond_overworld(16 * pos[0])
    return np.flatnonzero(needs_mark.take(ids) | (data != 0))


def check_marks(count: int) -> None:
    """Raise LimitError if a map has too many marks."""
    if count > MAX_MARKS:
        raise LimitError(f"A map may have {MAX_MARKS:,} blocks that shine or have a data value, and this has more.")


class _Packer:
    """Gathers chunks, and keeps one copy of equal sections."""

    def __init__(self, content: ContentSet) -> None:
        self._content = content
        self.rows: dict[int, tuple[MapChunk, np.ndarray]] = {}  # by key: its row and its marks
        self.sections: dict[bytes, int] = {}
        self._mark_count = 0
        plants = Block.LOG, Block.LEAVES, Block.CACTUS, Block.LILY_PAD
        self._ground = (content.block_property("solid") > 0) & ~np.isin(content.block_property("counts_as"), plants)

    def add(self, pos: ChunkPos, blocks: np.ndarray, data: np.ndarray) -> None:
        """Check a chunk and pack it. Raises ValueError if it is invalid or over a limit."""
        for axis, part in () if is_inside_border(pos) else zip("xz", pos, strict=True):
            check_int(f"A chunk's {axis}", part, -MAX_CHUNK_COORD, MAX_CHUNK_COORD)
        if any(array.shape != CHUNK_SHAPE or array.dtype != np.uint8 for array in (blocks, data)):
            raise ValueError(f"A chunk is two arrays of uint8, of shape {CHUNK_SHAPE}.")
        ids = blocks.astype(np.intp)
        if not self._content.is_block.take(ids).all() or data.max() >= DATA_VALUES:
            raise ValueError(f"The chunk {pos} has a block or a data value that does not exist.")
        marked = marked_cells(self._content, pos, ids, data)
        marks = (corner_key(pos) + marked) << VALUE_BITS | data.take(marked).astype(np.int64) << 8 | ids.take(marked)
        self.rows[_key_of(pos)] = self._row(blocks, ids), marks
        self._mark_count += len(marks)
        check_marks(self._mark_count)
        if len(self.rows) > MAX_CHUNKS:
            raise ValueError(f"A map may have {MAX_CHUNKS:,} chunks, and this has more.")

    def _row(self, blocks: np.ndarray, ids: np.ndarray) -> MapChunk:
        """Return a chunk's MapChunk, with its height maps, and store its sections."""
        row, opacity = MapChunk(), self._content.block_property("opacity").take(ids)
        fields = np.frombuffer(row, dtype_of(MapChunk))[0]  # type: ignore[call-overload]
        for level, section in enumerate(blocks.reshape(LEVELS, -1)):
            row.sections[level] = self.sections.setdefault(section.tobytes(), len(self.sections) * section.size)
        fields["roof"], fields["cover"] = height_map(opacity == OPAQUE).ravel(), height_map(opacity > 0).ravel()
        fields["ground"] = np.maximum(height_map(self._ground.take(ids)).ravel(), 1) - 1
        row.top = height_map(blocks != Block.AIR).max()
        return row


class SavedMap:
    """An immutable loaded world. Beyond its chunks, the generator named `terrain` makes terrain from `seed`.

    `pools` holds an array for each pool of the Map struct, by name, and `settings` are those of the generator.
    """

    settings = DEFAULT_SETTINGS  # for a pickle that has none

    def __init__(
        self,
        terrain: str,
        seed: int,
        chunks: Mapping[ChunkPos, Chunk] | Iterable[tuple[ChunkPos, Chunk]],
        contents: Contents | None = None,
        content: ContentSet = BUILT_IN,
        settings: GeneratorSettings = DEFAULT_SETTINGS,
    ) -> None:
        """Pack the chunks. `contents` is read after them, so that a generator of chunks can fill it as it runs."""
        self.terrain = check_choice("terrain", terrain, (name.lower() for name in Terrain.__members__))
        self.seed, self.contents = check_int("seed", seed, -(2**63), 2**64 - 1) % 2**64, contents or Contents()
        self.source: Path | None = None  # where it was read from
        self.content_set = content  # whose ids it holds
        pack_generator(self.terrain, settings, content)  # checks that they fit together
        self.settings, packer = settings, _Packer(content)
        for pos, chunk in chunks.items() if isinstance(chunks, Mapping) else chunks:
            packer.add(pos, *chunk)
        keys = sorted(packer.rows)
        self.pools: dict[str, np.ndarray] = {
            "keys": np.array(keys, np.int64),
            "chunks": _pack_structs([packer.rows[key][0] for key in keys], "chunks"),
            "cells": np.frombuffer(b"".join(packer.sections), np.uint8),
            "marks": np.concatenate([np.zeros(0, np.int64), *(packer.rows[key][1] for key in keys)]),
        }
        for name in ("pending", "containers", "entities", "players", "bodies"):
            self.pools[name] = _pack_structs(getattr(self.contents, name), name)

    @functools.cached_property
    def digest(self) -> str:
        """A hash of the terrain, seed and blocks. Edits made on one map are valid on any other with the same digest."""
        hasher = hashlib.blake2b(f"{self.terrain} {self.seed}{self.settings.text}".encode(), digest_size=16)
        for name in BLOCK_POOLS:
            hasher.update(self.pools[name].view(np.uint8).data)
        return hasher.hexdigest()

    @property
    def chunk_positions(self) -> list[ChunkPos]:
        """The x and z of each chunk, in the order of their keys."""
        return [chunk_pos_of_key(key) for key in self.pools["keys"].tolist()]

    @functools.cached_property
    def needs_dimensions(self) -> bool:
        """Whether it has a chunk, a player or a kind of entity that only a world with dimensions can."""
        kinds, contents = self.content_set.tables.kinds, self.contents
        places = [body.x for body in contents.bodies] + [
            16 * chunk_pos_of_key(key)[0] for key in self.pools["keys"][:1]
        ]
        return any(map(origin_at, places)) or any(kinds[entity.kind].dimensional for entity in contents.entities)

    @property
    def reserve(self) -> Counts:
        """The room that a world needs for the contents: entities, parked entities, edits, updates and containers."""
        contents = self.contents
        return len(contents.entities), 0, 0, len(contents.pending), len(contents.containers)

    def chunk(self, x: int, z: int) -> Chunk | None:
        """Return new arrays of a chunk's block ids and data values, or None if the map does not have that chunk."""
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
        """Return a map with this terrain and seed and the chunks of `parts`, without packing them again.

        Each part must hold one chunk, and they must be in the order of their keys.
        """
        joined = SavedMap(self.terrain, self.seed, {}, content=self.content_set, settings=self.settings)
        for name in BLOCK_POOLS:
            joined.pools[name] = np.concatenate([part.pools[name] for part in (joined, *parts)])
        sizes = np.array([len(part.pools["cells"]) for part in parts], np.int32)
        joined.pools["chunks"].view(dtype_of(MapChunk))["sections"] += (sizes.cumsum(dtype=np.int32) - sizes)[:, None]
        return joined

    def header(self) -> Map:
        """Return the Map struct for kernels. The caller must point its pools at the arrays in `pools`."""
        spawn = self.contents.spawn
        return Map(
            is_open=True,
            has_spawn=spawn is not None,
            dragon=self.contents.dragon,
            seed=self.seed,
            spawn=spawn or Cell(),
        )

    def __deepcopy__(self, memo: Any) -> "SavedMap":
        return self

    def __repr__(self) -> str:
        return f"<a saved world of {len(self.pools['keys']):,} chunks>"
