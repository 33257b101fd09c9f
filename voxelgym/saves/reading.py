"""Loads a saved world: `open_world` reads its folder into a SavedMap."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from voxelgym.content.content_set import BUILT_IN, ContentSet
from voxelgym.content.ids import Kind
from voxelgym.content.packs.records import check_has_packs, lacking_pack, records_from
from voxelgym.content.tables import Behaviour
from voxelgym.saves import formats
from voxelgym.saves.block_updates import read_updates
from voxelgym.saves.chunks import chunk_files_beyond_overworld, chunk_path, find_chunks, read_cells
from voxelgym.saves.corruption import CorruptionLog
from voxelgym.saves.dimensions import DIMENSIONS_VERSION, find_dimensions, orient_portals, stored_chunk
from voxelgym.saves.entities import read_entity, renumber_entities
from voxelgym.saves.formats import LEVEL
from voxelgym.saves.level import AnyPath, as_path, errors_naming, has_dimensions, locate_world, read_level, read_root
from voxelgym.saves.nbt import Compound, LimitError, ReadBudget
from voxelgym.saves.numbering import Evidence, Numbering, find_evidence
from voxelgym.saves.players import read_player
from voxelgym.saves.saved_map import (
    MAX_CHUNKS,
    Chunk,
    ChunkPos,
    Contents,
    SavedMap,
    check_marks,
    height_map,
    marked_cells,
)
from voxelgym.saves.substitutes import Substitutes
from voxelgym.saves.tags import EXTRA_TAG, clamped, compounds, extra_tags, tag
from voxelgym.saves.tile_entities import read_container, spawner_data, tile_behaviour
from voxelgym.sim.world.dimensions import border_of, dimension_at, origin_at
from voxelgym.sim.worldgen.base import GENERATOR_VERSION
from voxelgym.sim.worldgen.packing import settings_from_text
from voxelgym.state.container import Container
from voxelgym.state.dimensions import Dimension, DragonStage
from voxelgym.state.entity import Cell, Entity
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import BORDER, DAY_TICKS, HEIGHT, MAX_CONTAINERS, MAX_PARKED, MAX_UPDATES

NEEDS_DIMENSIONS = "has a Nether or an End, or their mobs. Open it with Sandbox-v1, or with the option dimensions=True."
_Place = tuple[Dimension, ChunkPos]  # of a chunk file, with local x
_MAX_ATTEMPTS = 5  # attempts to read a world that another process keeps saving over
_WOOL_GUESS = (
    "Nothing shows which version wrote it, so ids 21 to 25 are read as Infdev's wool and not as Beta's blocks."
)


def check_counts(entities: int, containers: int, updates: int) -> None:
    """Raise LimitError if a world has more entities, containers or scheduled block updates than a save may hold."""
    limits = {"entities": MAX_PARKED, "containers": MAX_CONTAINERS, "blocks due to change": MAX_UPDATES}
    for (name, limit), count in zip(limits.items(), (entities, containers, updates), strict=True):
        if count > limit:
            raise LimitError(f"A saved world may hold {limit:,} {name}, and this has more.")


def _dry_spot(content: ContentSet, pos: ChunkPos, blocks: np.ndarray) -> Cell | None:
    """Return a fallback spawn point: the cell nearest a chunk's middle on solid ground under open sky, or None."""
    solid, opacity = (content.block_property(name).take(blocks) for name in ("solid", "opacity"))
    heights, firm = height_map(solid > 0), height_map(opacity * solid > 1)
    spots = np.argwhere((firm > 0) & (firm == heights) & (firm == height_map(blocks != 0)))
    if not len(spots):
        return None
    z, x = spots[np.abs(spots - 7.5).sum(1).argmin()].tolist()
    return Cell(16 * pos[0] + x, heights[z, x], 16 * pos[1] + z)


def _label(kind: str, index: int, tags: Compound) -> str:
    return f"{kind} {index}" + (f" ({tags['id']!r:.40})" if isinstance(tags.get("id"), str) else "")


class _WorldReader:
    """One pass over a save. `contents` is complete once `chunks` has been run to its end.

    It reads the Nether and the End only for a world with `dimensions`.
    """

    def __init__(self, level: Path, content: ContentSet, dimensions: bool) -> None:
        self._level, self._folder, self.data, self._content = level, level.parent, read_level(level), content
        with errors_naming(level):
            self.packs = records_from(extra_tags(self.data).get("Packs", []))
        self.contents, self.corruption = Contents(), CorruptionLog()
        self.substituted: set[Path] = set()  # files that hold something with no exact match
        self._entities: list[tuple[Entity, int]] = []
        self._dry_spot: Cell | None = None
        self.misplaced: list[Path] = []
        self.files = self._list_chunks(Dimension.OVERWORLD, Path(), MAX_CHUNKS)
        for dimension, subfolder in find_dimensions(self._folder).items() if dimensions else ():
            self.files |= self._list_chunks(dimension, subfolder, MAX_CHUNKS - len(self.files))
        self.evidence = None if EXTRA_TAG in self.data else find_evidence(self.data, self._readable_levels())
        numbering = Numbering.OURS if self.evidence is None else self.evidence.numbering
        self.substitutes = Substitutes(numbering, content, self.packs, dimensions)

    def _list_chunks(self, dimension: Dimension, subfolder: Path, limit: int) -> dict[_Place, Path]:
        """Return the chunk files of one dimension, nearest its origin first."""
        found, corruption = find_chunks(self._folder / subfolder, limit), self.corruption
        if len(found.files) > limit:
            raise ValueError(f"Cannot read {self._folder}. It has more than the limit of {MAX_CHUNKS:,} chunks.")
        for path, cause in found.unlisted.items():
            corruption.file = subfolder / path
            corruption.note("cannot be listed, so its chunks are left out", cause)
        for pos, path in found.misplaced.items():
            corruption.file, proper = subfolder / path, subfolder / chunk_path(pos)
            corruption.note("is left out", f"Move it to {proper.as_posix()}, where that chunk belongs.")
            self.misplaced.append(corruption.file)
        nearest_first = sorted(found.files, key=lambda pos: (np.hypot(*pos), pos))
        return {(dimension, pos): subfolder / found.files[pos] for pos in nearest_first}

    def _readable_levels(self) -> Iterator[Compound]:
        """Yield the Level tag of each chunk file that can be parsed."""
        budget = ReadBudget()
        for path in self.files.values():
            try:
                yield tag(read_root(self._folder / path, budget), "Level", dict)
            except LimitError:
                return
            except (ValueError, OSError):  # `chunks` reports both kinds
                continue

    def chunks(self) -> Iterator[tuple[ChunkPos, Chunk]]:
        """Yield each readable chunk with its stored position, filling in `contents`, then read level.dat."""
        budget, contents, marks = ReadBudget(), self.contents, 0
        for place, path in self.files.items():
            self.corruption.file, changes, pos = path, self.substitutes.changes, stored_chunk(*place)
            try:
                if not (found := self.corruption.attempt("the chunk", self._read_blocks, place, budget)):
                    continue
                level, chunk = found
                self._read_contents(pos, level, chunk)
                check_counts(len(self._entities), len(contents.containers), len(contents.pending))
                check_marks(marks := marks + len(marked_cells(self._content, pos, *chunk)))
            except LimitError as error:
                advice = "To open the map without some chunks, move their files out of its folder."
                raise ValueError(f"Cannot read {self._folder / path}. {error} {advice}") from None
            self.substituted |= {path} if self.substitutes.changes > changes else set()
            yield pos, chunk
        contents.pending.sort(key=lambda pending: pending.key)
        self.corruption.file, changes = Path(self._level.name), self.substitutes.changes
        self._read_data()
        if self.substitutes.dimensions:
            self._read_dragon_stage()
        contents.entities = renumber_entities(self._entities)
        self.substituted |= {self.corruption.file} if self.substitutes.changes > changes else set()

    def _read_blocks(self, place: _Place, budget: ReadBudget) -> tuple[Compound, Chunk]:
        """Return a chunk file's Level tag, and its blocks converted to our ids."""
        root, (dimension, pos) = read_root(self._folder / self.files[place], budget), place
        try:
            level = tag(root, "Level", dict)
            if "Sections" in level:
                raise ValueError(formats.later_format(formats.ANVIL))
            if max(map(abs, pos)) > border_of(dimension) // 16:
                raise ValueError(f"It lies beyond the world's border at {border_of(dimension):,}.")
            if (claimed := (level.get("xPos", pos[0]), level.get("zPos", pos[1]))) != pos:
                raise ValueError(f"It holds the chunk {claimed!r:.40}, and has the name of {pos}.")
            chunk = self.substitutes.blocks(*read_cells(level))
            if self.evidence is not None:
                orient_portals(chunk)
            return level, chunk
        except ValueError as error:  # not a TagError, or `attempt` would retry and read the same bad file again
            raise ValueError(str(error)) from None

    def _read_contents(self, pos: ChunkPos, level: Compound, chunk: Chunk) -> None:
        """Collect a chunk's containers, entities and block updates."""
        attempt, dimension = self.corruption.attempt, dimension_at(16 * pos[0])
        containers: dict[tuple[int, int, int], Container] = {}
        for index, tags in enumerate(attempt("the list of tile entities", compounds, level, "TileEntities") or []):
            at = ", ".join(f"{tags.get(axis, '?')!s:.12}" for axis in "xyz")
            if record := attempt(f"{_label('tile entity', index, tags)} at {at}", self._read_tile, tags, pos, chunk):
                containers[record.x, record.y, record.z] = record
        self.contents.containers += containers.values()
        for index, tags in enumerate(attempt("the list of entities", compounds, level, "Entities") or []):
            if entity := attempt(_label("entity", index, tags), read_entity, tags, self.substitutes, dimension):
                self._entities.append(entity)
        self.contents.pending += read_updates(self._content, level, pos, chunk[0], self.corruption)
        if dimension == Dimension.OVERWORLD:
            self._dry_spot = self._dry_spot or _dry_spot(self._content, pos, chunk[0])

    def _read_tile(self, tags: Compound, pos: ChunkPos, chunk: Chunk) -> Container | None:
        """Return a tile entity's container, if it has one. A spawner's mob goes into the chunk's data values."""
        (blocks, data), (x, y, z) = chunk, (tag(tags, axis, int) for axis in "xyz")
        behaviour, at, x = tile_behaviour(tags), (y, z & 15, x & 15), origin_at(16 * pos[0]) + x
        if (
            (x >> 4, z >> 4) != pos
            or not 0 <= y < HEIGHT
            or self._content.block_property("behaviour")[blocks[at]] != behaviour
        ):
            self.substitutes.note(f"{tags['id']!r:.40} tile entities left out")
        elif behaviour == Behaviour.SPAWNER:
            data[at] = spawner_data(tags, data[at], self.substitutes, dimension_at(x))
        elif behaviour is not None:
            return read_container(tags, (x, y, z), behaviour, self.substitutes, self.corruption)
        return None

    def _read_spawn(self) -> Cell | None:
        if "SpawnX" not in self.data and "SpawnZ" not in self.data:
            return None
        x, z = (clamped(self.data, name, -BORDER, BORDER - 1) for name in ("SpawnX", "SpawnZ"))
        return Cell(x, clamped(self.data, "SpawnY", -BORDER, BORDER), z)

    def _read_data(self) -> None:
        """Read the time, the spawn point and the players from level.dat."""
        data, contents, attempt = self.data, self.contents, self.corruption.attempt
        contents.time = (attempt("the time", tag, data, "Time", int, 0) or 0) % DAY_TICKS
        contents.spawn = attempt("the spawn point", self._read_spawn)
        first = attempt("player 0", tag, data, "Player", dict, {})
        others = attempt("the list of players", compounds, extra_tags(data), "Players") or []
        dry_spot = self._dry_spot or Cell(0, HEIGHT // 2, 0)
        for index, tags in enumerate([first or {}, *others][:MAX_PLAYERS] if first or others else []):
            context = index, contents.spawn, dry_spot, self.substitutes, self.corruption
            player, body = attempt(f"player {index}", read_player, tags, *context) or read_player({}, *context)
            contents.players.append(player)
            contents.bodies.append(body)
            contents.spawn = contents.spawn or player.start
        contents.spawn = contents.spawn or self._dry_spot

    def _read_dragon_stage(self) -> None:
        """Read how far the fight in the End has got. If its dragon is missing, it starts again with new crystals."""
        extra, last = extra_tags(self.data), max(DragonStage)
        stage = self.corruption.attempt("the dragon's stage", clamped, extra, "Dragon", 0, last) or 0
        in_end = [e for e, _ in self._entities if dimension_at(math.floor(e.x)) == Dimension.END]
        if stage == DragonStage.ALIVE and not any(e.kind == Kind.ENDER_DRAGON for e in in_end):
            crystals = {id(e) for e in in_end if e.kind == Kind.END_CRYSTAL}
            self._entities, stage = [pair for pair in self._entities if id(pair[0]) not in crystals], 0
        self.contents.dragon = stage


def partly_read_files(folder: Path, content: ContentSet, dimensions: bool) -> set[Path]:
    """Return the files of a world that are damaged or hold something that `content` lacks, relative to its folder."""
    reader = _WorldReader(folder / LEVEL, content, dimensions)
    for _ in reader.chunks():
        pass
    return (reader.corruption.files | reader.substituted).difference(reader.misplaced)  # a save leaves those in place


def _read(level: Path, content: ContentSet, dimensions: bool) -> tuple[SavedMap, list[str]]:
    """Return the map, and the sentences of its warning."""
    reader, subject = _WorldReader(level, content, dimensions), f"The world {level.parent}"
    if has_dimensions(reader.data) and not dimensions and chunk_files_beyond_overworld(level.parent):
        raise ValueError(f"{subject} {NEEDS_DIMENSIONS}")
    check_has_packs(subject, reader.packs, content.records)
    extra, corruption = extra_tags(reader.data), reader.corruption
    terrain, seed = extra.get("Terrain", "natural"), reader.data.get("RandomSeed", 0)
    with errors_naming(level):
        settings = settings_from_text(tag(extra, "Settings", str, ""))
        SavedMap(terrain, seed, {}, None, content, settings)  # checks them, while an error would still name this file
    saved = SavedMap(terrain, seed, reader.chunks(), reader.contents, content, settings)
    for name, pack in reader.substitutes.missing.items():
        raise lacking_pack(subject, pack, f"the version that is loaded has no {name}")
    if not saved.chunk_positions:  # it would open as generated land, with nothing of the map
        if not reader.files and not corruption.files - {Path(level.name)}:
            raise ValueError(f"Cannot read {level.parent}. {formats.explain_no_chunks(level.parent)}")
        raise ValueError(
            f"Cannot read {level.parent}. None of its chunks can be read, starting with {corruption.messages[0]} "
            "Restore the chunk files from a backup, or give another terrain."
        )
    generator = extra.get("Generator", GENERATOR_VERSION)
    other_generator = (
        f"Its land is from generator {generator!r:.20}, and this is {GENERATOR_VERSION}: new chunks may not join up."
    )
    notes = [
        reader.substitutes.summary(),
        _WOOL_GUESS * (reader.evidence == Evidence.SHARED_IDS),
        other_generator * (generator != GENERATOR_VERSION),
        "Its Nether and End are from other generators: new chunks may not join up."
        * (dimensions and extra.get("Dimensions", DIMENSIONS_VERSION) != DIMENSIONS_VERSION),
        corruption.summary(),
        "\n  Generated land takes the place of a chunk that is left out."
        * (len(saved.chunk_positions) < len(reader.files)),
    ]
    return saved, list(filter(None, notes))


def _level_file(path: Path) -> Path:
    found = locate_world(path)
    if not found.exists():
        raise ValueError(f"There is no saved world at {path}.")
    if found.is_dir() and not (found / LEVEL).exists():
        advice = formats.explain_no_level(found, bool(find_chunks(found, 0).files))
        raise ValueError(f"{path} is not a saved world: it has no {LEVEL}. {advice}")
    return found / LEVEL if found.is_dir() else found


def _version_stamp(path: Path) -> tuple[object, ...]:
    """Return a value that changes when a save replaces the world."""
    found = locate_world(path)
    with suppress(OSError):
        status = os.stat(found / LEVEL if found.is_dir() else found)
        return found, status.st_ino, status.st_mtime_ns
    return (found,)


def open_world(path: AnyPath, content: ContentSet = BUILT_IN, dimensions: bool = False) -> SavedMap:
    """Read a world from its folder or its level.dat, with one warning for all that is damaged or replaced.

    `dimensions` is the option of the env that it is for. Without it, a voxelgym world that has a chunk of the Nether or
    the End is refused, and those of another program's world are ignored.
    """
    path = as_path(path)
    for _ in range(_MAX_ATTEMPTS):
        with errors_naming(path):
            before = _version_stamp(path)
        try:
            saved, notes = _read(_level_file(path), content, dimensions)
        except ValueError:
            if _version_stamp(path) == before:
                raise
            continue
        if _version_stamp(path) == before:
            if notes:
                warnings.warn(f"{path}: {' '.join(notes)}", stacklevel=2)
            saved.source = path
            return saved
    raise ValueError(f"Cannot read {path}: it keeps being saved over. Try again, or open a copy.")
