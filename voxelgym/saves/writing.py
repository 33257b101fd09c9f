"""Saves a live world: `save_world` writes its chunks and level.dat to a folder."""

import functools
import itertools
import math
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.tables import Behaviour
from voxelgym.files import sync
from voxelgym.saves import nbt
from voxelgym.saves.block_updates import update_tags
from voxelgym.saves.chunks import as_bytes, as_nibbles, chunk_path
from voxelgym.saves.dimensions import DIMENSIONS_VERSION, folder_of, local_chunk
from voxelgym.saves.entities import entity_tags
from voxelgym.saves.folder_swap import replacing_world
from voxelgym.saves.formats import LEVEL
from voxelgym.saves.level import AnyPath, as_path
from voxelgym.saves.light import LIGHT_SQUARE, Lighting
from voxelgym.saves.nbt import Compound, ReadBudget
from voxelgym.saves.players import player_tags
from voxelgym.saves.reading import check_counts
from voxelgym.saves.saved_map import (
    CELL_BITS,
    MAX_CHUNKS,
    Chunk,
    ChunkPos,
    SavedMap,
    check_marks,
    chunk_pos_of_key,
    edits_in,
    is_inside_border,
    marked_cells,
)
from voxelgym.saves.tags import DIMENSIONS_FORMAT, EXTRA_TAG, FORMAT
from voxelgym.saves.tile_entities import TILE_IDS, tile_tags
from voxelgym.sim.rng import terrain_seed
from voxelgym.sim.world.edits import VALUE_BITS
from voxelgym.sim.world.read_region import read_base_data, read_blocks
from voxelgym.sim.worldgen.base import GENERATOR_VERSION
from voxelgym.sim.worldgen.maze import maze_corner, maze_size
from voxelgym.sim.worldgen.packing import DEFAULT_SETTINGS, GeneratorSettings
from voxelgym.state.dimensions import Dimension
from voxelgym.state.entity import Entity
from voxelgym.state.mazes import CELL_PITCH
from voxelgym.state.task import Terrain
from voxelgym.state.world import HEIGHT, RULES_VERSION, World, all_entities

_RADIUS = 3  # chunks round each player that are saved even if nothing has changed there


def _chunk_at(x: float, z: float) -> ChunkPos:
    return math.floor(x) >> 4, math.floor(z) >> 4


def _file_of(pos: ChunkPos) -> Path:
    dimension, local = local_chunk(pos)
    return folder_of(dimension) / chunk_path(local)


class _WorldWriter:
    """Builds the NBT of one world's files. `chunk_positions` are the chunks to save."""

    def __init__(self, w: World, saved: SavedMap | None, content: ContentSet) -> None:
        self._content, self._behaviours = content, content.block_property("behaviour")
        self._w, self._saved, self._edits = w, saved, w.edits.numpy()[: w.state.edit_count]
        self._records = {(c.x, c.y, c.z): c for c in map(w.containers.__getitem__, range(w.state.container_count))}
        self._entities: dict[ChunkPos, list[Entity]] = defaultdict(list)
        for e in all_entities(w):
            self._entities[_chunk_at(e.x, e.z)].append(e)
        self.chunk_positions = self._chunks_to_save()
        self._cells = functools.lru_cache(1024)(self._read_cells)
        self._lighting = Lighting(lambda pos: self._cells(pos)[0] if pos in self.chunk_positions else None, content)
        self.tiles = self._marks = 0

    def _chunks_to_save(self) -> set[ChunkPos]:
        """Return the chunks of the source map or a maze, those near a player, and any that hold state."""
        w, positions = self._w, {*self._entities, *(self._saved.chunk_positions if self._saved else ())}
        keys = np.concatenate([self._edits >> VALUE_BITS, w.updates.numpy()["key"][: w.state.update_count]])
        positions |= {chunk_pos_of_key(key) for key in np.unique(keys >> CELL_BITS).tolist()}
        positions |= {_chunk_at(x, z) for x, _, z in self._records}
        if len(w.task.maze):
            low, high = maze_corner(w) // 16, (maze_corner(w) + CELL_PITCH * maze_size(w)) // 16
            positions |= set(itertools.product(range(low, high + 1), repeat=2))
        for index in range(len(w.players)):
            x, z = _chunk_at(w.entities[index].x, w.entities[index].z)
            positions |= set(
                itertools.product(range(x - _RADIUS, x + _RADIUS + 1), range(z - _RADIUS, z + _RADIUS + 1))
            )
        return set(filter(is_inside_border, positions))

    def _read_cells(self, pos: ChunkPos) -> Chunk:
        """Return a chunk's block ids and data values: the saved or generated terrain, with the edits applied."""
        if not (base := self._saved and self._saved.chunk(*pos)):
            box = self._w, (16 * pos[0], 0, 16 * pos[1]), (16, HEIGHT, 16)
            base = read_blocks(*box).transpose(1, 2, 0).copy(), read_base_data(*box).transpose(1, 2, 0).copy()
        cells, blocks, data = edits_in(self._edits, pos)
        base[0].flat[cells], base[1].flat[cells] = blocks, data
        return base

    def _tile_entities(self, pos: ChunkPos, blocks: np.ndarray) -> list[Compound]:
        found = []
        for y, z, x in np.argwhere(np.isin(self._behaviours, list(TILE_IDS)).take(blocks)).tolist():
            cell, behaviour = (16 * pos[0] + x, y, 16 * pos[1] + z), self._behaviours[blocks[y, z, x]]
            found.append(tile_tags(self._w, cell, Behaviour(behaviour), self._records.get(cell)))
        self.tiles += len(found)
        return found

    def chunk(self, pos: ChunkPos) -> Compound:
        """Return the root compound of a chunk's file."""
        w, (blocks, data) = self._w, self._cells(pos)
        self._marks += len(marked_cells(self._content, pos, blocks, data))
        check_marks(self._marks)
        (sky, block_light, heights), (dimension, (x, z)) = self._lighting.of(pos), local_chunk(pos)
        level = {
            "xPos": np.int32(x),
            "zPos": np.int32(z),
            "LastUpdate": np.int64(w.state.time),
            "TerrainPopulated": np.int8(1),
            "Blocks": as_bytes(blocks),
            "Data": as_nibbles(data),
            "SkyLight": as_nibbles(sky * (dimension == Dimension.OVERWORLD)),
            "BlockLight": as_nibbles(block_light),
            "HeightMap": heights.tobytes(),
            "Entities": [entity_tags(e, len(w.players), self._content) for e in self._entities.get(pos, ())],
            "TileEntities": self._tile_entities(pos, blocks),
        }
        updates = update_tags(w, pos, blocks)
        return {"Level": level | ({EXTRA_TAG: {"Updates": updates}} if updates else {})}

    def level(self, size: int, settings: GeneratorSettings) -> Compound:
        """Return the root compound of level.dat. `size` is the bytes of all the chunk files."""
        w, spawn = self._w, self._w.players[0].start
        people = [(w.players[index], w.entities[index]) for index in range(len(w.players))]
        people += [(w.map.players[index], w.map.bodies[index]) for index in range(len(people), len(w.map.players))]
        players = [player_tags(player, body, w.task.dimensions) for player, body in people]
        versions = {"Format": FORMAT, "Generator": GENERATOR_VERSION, "Rules": RULES_VERSION}
        if w.task.dimensions:
            versions |= {"Format": DIMENSIONS_FORMAT, "Dimensions": DIMENSIONS_VERSION, "Dragon": w.state.dragon}
        extra: Compound = {name: np.int32(version) for name, version in versions.items()}
        if self._content.packs:
            extra["Packs"] = [record.as_table(np.int32) for record in self._content.records]
        if settings.text:
            extra["Settings"] = settings.text
        data = {
            "RandomSeed": np.int64(terrain_seed(w)),
            "Time": np.int64(w.state.time),
            "LastPlayed": np.int64(time.time() * 1000),
            "SizeOnDisk": np.int64(size),
            **{f"Spawn{axis.upper()}": np.int32(getattr(spawn, axis)) for axis in "xyz"},
            "Player": players[0],
            EXTRA_TAG: extra | {"Terrain": Terrain(w.task.terrain).name.lower(), "Players": players[1:]},
        }
        return {"Data": data}


def _write(folder: Path, name: Path, root: Compound, budget: ReadBudget) -> int:
    """Write and sync one NBT file, and return its size in bytes."""
    data = nbt.dumps(root)
    nbt.loads(data, budget)  # checks the reader's limits, so that an unloadable save never replaces a good one
    for parent in reversed(name.parents[:-1]):  # never `folder` itself: if it was deleted, the save must fail
        (folder / parent).mkdir(exist_ok=True)
    (folder / name).write_bytes(data)
    sync(folder / name)
    return len(data)


def save_world(
    path: AnyPath, w: World, saved: SavedMap | None, content: ContentSet, settings: GeneratorSettings = DEFAULT_SETTINGS
) -> None:
    """Write a world to a folder. `w` is on the host, and `saved` is the map that it was opened from."""
    path = as_path(path)
    writer, budget = _WorldWriter(w, saved, content), ReadBudget()
    with replacing_world(path, content, w.task.dimensions) as folder:
        try:
            if len(writer.chunk_positions) > MAX_CHUNKS:
                raise ValueError(f"It has {len(writer.chunk_positions):,} chunks, and the limit is {MAX_CHUNKS:,}.")
            positions = sorted(writer.chunk_positions, key=lambda pos: (pos[0] // LIGHT_SQUARE, pos[1] // LIGHT_SQUARE))
            size = sum(_write(folder, _file_of(pos), writer.chunk(pos), budget) for pos in positions)
            check_counts(len(all_entities(w)), writer.tiles, w.state.update_count)
            _write(folder, Path(LEVEL), writer.level(size, settings), budget)
        except ValueError as error:
            raise ValueError(f"Cannot save {path}, as it could not be opened again. {error}") from None
