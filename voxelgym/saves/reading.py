"""Reads a world's folder into a SavedMap."""

import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from voxelgym.content.tables import Behaviour
from voxelgym.saves import formats
from voxelgym.saves.chunks import chunk_path, find_chunks, read_cells
from voxelgym.saves.damage import Damage
from voxelgym.saves.entities import read_entity, renumbered
from voxelgym.saves.formats import LEVEL
from voxelgym.saves.level import AnyPath, as_path, naming, read_level, read_root, whereabouts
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
from voxelgym.saves.nbt import Allowance, Compound, LimitError
from voxelgym.saves.numbering import Evidence, Numbering, find_evidence
from voxelgym.saves.players import read_player
from voxelgym.saves.substitutes import Substitutes
from voxelgym.saves.tags import OURS, clamped, compounds, ours, tag
from voxelgym.saves.tile_entities import read_container, spawner_data, tile_behaviour
from voxelgym.saves.updates import read_updates
from voxelgym.sim.worldgen.base import GENERATOR_VERSION
from voxelgym.state.container import Container
from voxelgym.state.entity import Cell, Entity
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import BORDER, DAY_TICKS, HEIGHT, MAX_CONTAINERS, MAX_PARKED, MAX_UPDATES

_TRIES = 5  # while another process saves over it
_WOOL_GUESS = (
    "Nothing shows which version wrote it, so ids 21 to 25 are read as Infdev's wool and not as Beta's blocks."
)


def check_counts(entities: int, containers: int, updates: int) -> None:
    limits = {"entities": MAX_PARKED, "containers": MAX_CONTAINERS, "blocks due to change": MAX_UPDATES}
    for (name, limit), count in zip(limits.items(), (entities, containers, updates), strict=True):
        if count > limit:
            raise LimitError(f"A saved world may hold {limit:,} {name}, and this has more.")


def _dry_spot(place: Place, blocks: np.ndarray) -> Cell | None:
    """The place nearest a chunk's middle that has solid ground under the open sky."""
    heights = heights_over(by_block("solid").take(blocks) > 0)
    firm = heights_over(by_block("opacity").take(blocks) * by_block("solid").take(blocks) > 1)
    spots = np.argwhere((firm > 0) & (firm == heights) & (firm == heights_over(blocks != 0)))
    if not len(spots):
        return None
    z, x = spots[np.abs(spots - 7.5).sum(1).argmin()].tolist()
    return Cell(16 * place[0] + x, heights[z, x], 16 * place[1] + z)


def _label(kind: str, index: int, tags: Compound) -> str:
    return f"{kind} {index}" + (f" ({tags['id']!r:.40})" if isinstance(tags.get("id"), str) else "")


class _Reading:
    """One pass over a save. `contents` is complete once `chunks` has been run to its end."""

    def __init__(self, level: Path) -> None:
        self._level, self._folder, self.data = level, level.parent, read_level(level)
        self.contents, self.damage = Contents(), Damage()
        self.substituted: set[Path] = set()  # files that hold something with no exact match
        self._entities: list[tuple[Entity, int]] = []
        self._dry_spot: Cell | None = None
        self.files = self._list_chunks()
        self.evidence = None if OURS in self.data else find_evidence(self.data, self._readable_levels())
        self.substitutes = Substitutes(Numbering.OURS if self.evidence is None else self.evidence.numbering)

    def _list_chunks(self) -> dict[Place, Path]:
        """Return the chunk files, nearest the origin first."""
        found, damage = find_chunks(self._folder, MOST_CHUNKS), self.damage
        if len(found.files) > MOST_CHUNKS:
            raise ValueError(f"Cannot read {self._folder}. It has more than the limit of {MOST_CHUNKS:,} chunks.")
        for damage.file, cause in found.unlisted.items():
            damage.note("cannot be listed, so its chunks are left out", cause)
        for place, damage.file in found.misplaced.items():
            damage.note("is left out", f"Move it to {chunk_path(place).as_posix()}, where that chunk belongs.")
        return {place: found.files[place] for place in sorted(found.files, key=lambda place: (np.hypot(*place), place))}

    def _readable_levels(self) -> Iterator[Compound]:
        allowance = Allowance()
        for path in self.files.values():
            try:
                yield tag(read_root(self._folder / path, allowance), "Level", dict)
            except LimitError:
                return
            except (ValueError, OSError):  # `chunks` reports both kinds
                continue

    def chunks(self) -> Iterator[tuple[Place, Chunk]]:
        allowance, contents, marks = Allowance(), self.contents, 0
        for place, path in self.files.items():
            self.damage.file, changes = path, self.substitutes.changes
            try:
                if not (found := self.damage.attempt("the chunk", self._read_blocks, place, allowance)):
                    continue
                level, chunk = found
                self._read_contents(place, level, chunk)
                check_counts(len(self._entities), len(contents.containers), len(contents.pending))
                check_marks(marks := marks + len(marked_cells(*chunk)))
            except LimitError as error:
                advice = "To open the map without some chunks, move their files out of its folder."
                raise ValueError(f"Cannot read {self._folder / path}. {error} {advice}") from None
            self.substituted |= {path} if self.substitutes.changes > changes else set()
            yield place, chunk
        contents.entities = renumbered(self._entities)
        contents.pending.sort(key=lambda pending: pending.key)
        self.damage.file, changes = Path(self._level.name), self.substitutes.changes
        self._read_data()
        self.substituted |= {self.damage.file} if self.substitutes.changes > changes else set()

    def _read_blocks(self, place: Place, allowance: Allowance) -> tuple[Compound, Chunk]:
        root = read_root(self._folder / self.files[place], allowance)
        try:
            level = tag(root, "Level", dict)
            if "Sections" in level:
                raise ValueError(formats.later_format(formats.ANVIL))
            if max(map(abs, place)) > FARTHEST_CHUNK:
                raise ValueError(f"It lies beyond the world's border at {BORDER:,}.")
            if (claimed := (level.get("xPos", place[0]), level.get("zPos", place[1]))) != place:
                raise ValueError(f"It holds the chunk {claimed!r:.40}, and has the name of {place}.")
            return level, self.substitutes.blocks(*read_cells(level))
        except ValueError as error:  # no TagError may get out: each new attempt would read the same file again
            raise ValueError(str(error)) from None

    def _read_contents(self, place: Place, level: Compound, chunk: Chunk) -> None:
        attempt = self.damage.attempt
        containers: dict[tuple[int, int, int], Container] = {}
        for index, tags in enumerate(attempt("the list of tile entities", compounds, level, "TileEntities") or []):
            at = ", ".join(f"{tags.get(axis, '?')!s:.12}" for axis in "xyz")
            if record := attempt(f"{_label('tile entity', index, tags)} at {at}", self._read_tile, tags, place, chunk):
                containers[record.x, record.y, record.z] = record
        self.contents.containers += containers.values()
        for index, tags in enumerate(attempt("the list of entities", compounds, level, "Entities") or []):
            if entity := attempt(_label("entity", index, tags), read_entity, tags, self.substitutes):
                self._entities.append(entity)
        self.contents.pending += read_updates(level, place, chunk[0], self.damage)
        self._dry_spot = self._dry_spot or _dry_spot(place, chunk[0])

    def _read_tile(self, tags: Compound, place: Place, chunk: Chunk) -> Container | None:
        """Return a tile entity's container, if it has one. A spawner's mob goes into the chunk's data values."""
        (blocks, data), (x, y, z) = chunk, (tag(tags, axis, int) for axis in "xyz")
        behaviour, at = tile_behaviour(tags), (y, z & 15, x & 15)
        if (x >> 4, z >> 4) != place or not 0 <= y < HEIGHT or by_block("behaviour")[blocks[at]] != behaviour:
            self.substitutes.note(f"{tags['id']!r:.40} tile entities left out")
        elif behaviour == Behaviour.SPAWNER:
            data[at] = spawner_data(tags, data[at], self.substitutes)
        elif behaviour is not None:
            return read_container(tags, (x, y, z), behaviour, self.substitutes, self.damage)
        return None

    def _read_spawn(self) -> Cell | None:
        if "SpawnX" not in self.data and "SpawnZ" not in self.data:
            return None
        x, z = (clamped(self.data, name, -BORDER, BORDER - 1) for name in ("SpawnX", "SpawnZ"))
        return Cell(x, clamped(self.data, "SpawnY", -BORDER, BORDER), z)

    def _read_data(self) -> None:
        data, contents, attempt = self.data, self.contents, self.damage.attempt
        contents.time = (attempt("the time", tag, data, "Time", int, 0) or 0) % DAY_TICKS
        contents.spawn = attempt("the spawn point", self._read_spawn)
        first = attempt("player 0", tag, data, "Player", dict, {})
        others = attempt("the list of players", compounds, ours(data), "Players") or []
        dry_spot = self._dry_spot or Cell(0, HEIGHT // 2, 0)
        for index, tags in enumerate([first or {}, *others][:MAX_PLAYERS] if first or others else []):
            context = index, contents.spawn, dry_spot, self.substitutes, self.damage
            player, body = attempt(f"player {index}", read_player, tags, *context) or read_player({}, *context)
            contents.players.append(player)
            contents.bodies.append(body)
            contents.spawn = contents.spawn or player.start
        contents.spawn = contents.spawn or self._dry_spot


def partly_read_files(folder: Path) -> set[Path]:
    """Return the files of a world that are damaged or hold something that voxelgym lacks, relative to its folder."""
    reading = _Reading(folder / LEVEL)
    for _ in reading.chunks():
        pass
    misplaced = find_chunks(folder).misplaced.values()  # a save leaves these where they are
    return (reading.damage.files | reading.substituted).difference(misplaced)


def _read(level: Path) -> tuple[SavedMap, list[str]]:
    """Return the map, and what its user should be told."""
    reading = _Reading(level)
    extra, damage = ours(reading.data), reading.damage
    terrain, seed = extra.get("Terrain", "natural"), reading.data.get("RandomSeed", 0)
    with naming(level):
        SavedMap(terrain, seed, {})  # checks both, while a complaint would still name this file
    saved = SavedMap(terrain, seed, reading.chunks(), reading.contents)
    if not saved.places:  # it would open as generated land, with nothing of the map
        if not reading.files and not damage.files - {Path(level.name)}:
            raise ValueError(f"Cannot read {level.parent}. {formats.explain_no_chunks(level.parent)}")
        raise ValueError(
            f"Cannot read {level.parent}. None of its chunks can be read, starting with {damage.named[0]} "
            "Restore the chunk files from a backup, or give another terrain."
        )
    generator = extra.get("Generator", GENERATOR_VERSION)
    other_land = (
        f"Its land is from generator {generator!r:.20}, and this is {GENERATOR_VERSION}: new chunks may not join up."
    )
    remarks = [
        reading.substitutes.summary(),
        _WOOL_GUESS * (reading.evidence == Evidence.SHARED_IDS),
        other_land * (generator != GENERATOR_VERSION),
        damage.summary(),
        "\n  Generated land takes the place of a chunk that is left out." * (len(saved.places) < len(reading.files)),
    ]
    return saved, list(filter(None, remarks))


def _level_file(path: Path) -> Path:
    found = whereabouts(path)
    if not found.exists():
        raise ValueError(f"There is no saved world at {path}.")
    if found.is_dir() and not (found / LEVEL).exists():
        advice = formats.explain_no_level(found, bool(find_chunks(found, 0).files))
        raise ValueError(f"{path} is not a saved world: it has no {LEVEL}. {advice}")
    return found / LEVEL if found.is_dir() else found


def _identity(path: Path) -> tuple[object, ...]:
    """Return a value that changes when a save replaces the world."""
    found = whereabouts(path)
    with suppress(OSError):
        status = os.stat(found / LEVEL if found.is_dir() else found)
        return found, status.st_ino, status.st_mtime_ns
    return (found,)


def open_world(path: AnyPath) -> SavedMap:
    """Read a world from its folder or its level.dat, with one warning for all that is damaged or replaced."""
    path = as_path(path)
    for _ in range(_TRIES):
        with naming(path):
            before = _identity(path)
        try:
            saved, remarks = _read(_level_file(path))
        except ValueError:
            if _identity(path) == before:
                raise
            continue
        if _identity(path) == before:
            if remarks:
                warnings.warn(f"{path}: {' '.join(remarks)}", stacklevel=2)
            saved.source = path
            return saved
    raise ValueError(f"Cannot read {path}: it keeps being saved over. Try again, or open a copy.")
