"""From a world's folder to a SavedMap."""

import itertools
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voxelgym.content.tables import Behaviour
from voxelgym.saves.chunks import PATTERN, place_of, read_cells
from voxelgym.saves.entities import read_entity, renumbered
from voxelgym.saves.folders import whereabouts
from voxelgym.saves.level import ANVIL, LEVEL, later_format, naming, read_level, read_root
from voxelgym.saves.maps import (
    FARTHEST_CHUNK,
    MOST_CHUNKS,
    Chunk,
    Contents,
    Place,
    SavedMap,
    by_block,
    check_marks,
    heights_over,
    marked_cells,
)
from voxelgym.saves.nbt import Allowance, Compound
from voxelgym.saves.players import read_player
from voxelgym.saves.substitutes import Substitutes
from voxelgym.saves.tags import OURS, clamped, compounds, ours, tag
from voxelgym.saves.tile_entities import read_container, spawner_data, tile_behaviour
from voxelgym.saves.updates import read_updates
from voxelgym.sim.world.base import GENERATOR_VERSION
from voxelgym.state.entity import Cell, Entity
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import BORDER, DAY_TICKS, HEIGHT, MAX_CONTAINERS, MAX_PARKED, MAX_UPDATES

_TRIES = 3  # while another process saves over it


def check_counts(entities: int, containers: int, updates: int) -> None:
    limits = {"entities": MAX_PARKED, "containers": MAX_CONTAINERS, "blocks due to change": MAX_UPDATES}
    for (name, limit), count in zip(limits.items(), (entities, containers, updates), strict=True):
        if count > limit:
            raise ValueError(f"A saved world may hold {limit:,} {name}, and this has more.")


def _chunk_files(folder: Path) -> dict[Place, Path]:
    """Nearest the origin first."""
    found = ((place, path) for path in folder.glob(PATTERN) if (place := place_of(path.relative_to(folder))))
    files = dict(itertools.islice(found, MOST_CHUNKS + 1))
    if len(files) > MOST_CHUNKS:
        raise ValueError(f"Cannot read {folder}. It has more than the limit of {MOST_CHUNKS:,} chunks.")
    return {place: files[place] for place in sorted(files, key=lambda place: (np.hypot(*place), place))}


def _dry_spot(place: Place, blocks: np.ndarray) -> Cell | None:
    """The place nearest a chunk's middle that has solid ground under the open sky."""
    heights = heights_over(by_block("solid").take(blocks) > 0)
    firm = heights_over(by_block("opacity").take(blocks) * by_block("solid").take(blocks) > 1)
    spots = np.argwhere((firm > 0) & (firm == heights) & (firm == heights_over(blocks != 0)))
    if not len(spots):
        return None
    z, x = spots[np.abs(spots - 7.5).sum(1).argmin()].tolist()
    return Cell(16 * place[0] + x, heights[z, x], 16 * place[1] + z)


class _Reading:
    def __init__(self, foreign: bool) -> None:
        self.contents, self.substitutes = Contents(), Substitutes(foreign)
        self._entities: list[tuple[Entity, int]] = []

    def read_data(self, data: Compound) -> None:
        contents = self.contents
        contents.time = tag(data, "Time", int, 0) % DAY_TICKS
        if "SpawnX" in data or "SpawnZ" in data:
            x, z = (clamped(data, name, -BORDER, BORDER - 1) for name in ("SpawnX", "SpawnZ"))
            contents.spawn = Cell(x, clamped(data, "SpawnY", -BORDER, BORDER), z)
        first = tag(data, "Player", dict, {})
        for index, tags in enumerate([first, *compounds(ours(data), "Players")][:MAX_PLAYERS] if first else []):
            player, body = read_player(tags, index, contents.spawn, self.substitutes)
            contents.players.append(player)
            contents.bodies.append(body)
            contents.spawn = contents.spawn or player.start

    def chunks(self, files: dict[Place, Path]) -> Iterator[tuple[Place, Chunk]]:
        allowance, contents, marks = Allowance(), self.contents, 0
        for place, path in files.items():
            with naming(path):
                chunk = self._read_chunk(place, tag(read_root(path, allowance), "Level", dict))
                check_counts(len(self._entities), len(contents.containers), len(contents.pending))
                check_marks(marks := marks + len(marked_cells(*chunk)))
            yield place, chunk
        contents.entities = renumbered(self._entities)
        contents.pending.sort(key=lambda pending: pending.key)

    def _read_chunk(self, place: Place, level: Compound) -> Chunk:
        if "Sections" in level:
            raise later_format(ANVIL)
        if max(map(abs, place)) > FARTHEST_CHUNK:
            raise ValueError(f"It lies beyond the world's border at {BORDER:,}.")
        if (claimed := (tag(level, "xPos", int, place[0]), tag(level, "zPos", int, place[1]))) != place:
            raise ValueError(f"It holds the chunk {claimed}, and has the name of {place}.")
        blocks, data = self.substitutes.blocks(*read_cells(level))
        tiles = {tuple(tag(tags, axis, int) for axis in "xyz"): tags for tags in compounds(level, "TileEntities")}
        for (x, y, z), tags in tiles.items():
            behaviour, at = tile_behaviour(tags), (y, z & 15, x & 15)
            if (x >> 4, z >> 4) != place or not 0 <= y < HEIGHT or by_block("behaviour")[blocks[at]] != behaviour:
                self.substitutes.note(f"{tags['id']!r:.40} tile entities left out")
            elif behaviour == Behaviour.SPAWNER:
                data[at] = spawner_data(tags, data[at], self.substitutes)
            elif behaviour is not None:
                self.contents.containers.append(read_container(tags, (x, y, z), behaviour, self.substitutes))
        self._entities += filter(None, (read_entity(tags, self.substitutes) for tags in compounds(level, "Entities")))
        self.contents.pending += read_updates(ours(level), place, blocks)
        self.contents.spawn = self.contents.spawn or _dry_spot(place, blocks)
        return blocks, data


def _read(level: Path) -> tuple[SavedMap, list[str]]:
    """The map, and what its user should be told."""
    data = read_level(level)
    reading = _Reading(foreign=OURS not in data)
    with naming(level):
        reading.read_data(data)
        terrain, seed = tag(ours(data), "Terrain", str, "natural"), tag(data, "RandomSeed", int, 0)
        generator = tag(ours(data), "Generator", int, GENERATOR_VERSION)
        SavedMap(terrain, seed, {})  # checks both, while a complaint would still name this file
    saved = SavedMap(terrain, seed, reading.chunks(_chunk_files(level.parent)), reading.contents)
    other_land = f"Its land is from generator {generator}, and this is {GENERATOR_VERSION}: new chunks may not join up."
    return saved, list(filter(None, [reading.substitutes.summary(), other_land * (generator != GENERATOR_VERSION)]))


def _level_file(path: Path) -> Path:
    found = whereabouts(path)
    if not found.exists():
        raise ValueError(f"There is no saved world at {path}.")
    if found.is_dir() and not (found / LEVEL).exists():
        raise ValueError(f"{path} is not a saved world: it has no {LEVEL}.")
    return found / LEVEL if found.is_dir() else found


def _identity(level: Path) -> int | None:
    """It changes when a save swaps the folder."""
    try:
        return os.stat(level).st_ino
    except OSError:
        return None


def open_world(path: Path) -> SavedMap:
    """From the folder, or from its level.dat."""
    for _ in range(_TRIES):
        level = _level_file(path)
        before = _identity(level)
        try:
            saved, remarks = _read(level)
        except ValueError:
            if _identity(level) == before:
                raise
            continue
        if _identity(level) == before:
            if remarks:
                warnings.warn(f"{path}: {' '.join(remarks)}", stacklevel=2)
            saved.source = path
            return saved
    raise ValueError(f"Cannot read {path}: it keeps being saved over.")
