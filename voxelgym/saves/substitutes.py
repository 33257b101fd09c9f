"""Converts a save's block, item and entity ids to ours, with substitutes from substitutes.toml for those we lack."""

import functools
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block, Item, Kind, lookup
from voxelgym.content.packing import content
from voxelgym.content.packs.records import PackRecord
from voxelgym.saves.numbering import Numbering

TABLE = tomllib.loads(Path(__file__).with_name("substitutes.toml").read_text(encoding="utf-8"))
ENTITY_IDS = {
    Kind[name.upper()]: name
    for name in "Zombie Skeleton Creeper Spider Pig Sheep Cow Chicken Item Arrow Snowball Egg Fireball".split()
} | {
    Kind.MINECART: "Minecart",
    Kind.BOAT: "Boat",
    Kind.PAINTING: "Painting",
    Kind.TNT: "PrimedTnt",
    Kind.FALLING_BLOCK: "FallingSand",
    Kind.XP_ORB: "XPOrb",
    Kind.ZOMBIE_PIGMAN: "PigZombie",
    Kind.GHAST: "Ghast",
    Kind.BLAZE: "Blaze",
    Kind.ENDERMAN: "Enderman",
    Kind.ENDER_DRAGON: "EnderDragon",
    Kind.END_CRYSTAL: "EnderCrystal",
    Kind.SMALL_FIREBALL: "SmallFireball",
    Kind.ENDER_PEARL: "ThrownEnderpearl",
    Kind.EYE_OF_ENDER: "EyeOfEnderSignal",
    Kind.GHAST_FIREBALL: "LargeFireball",
}
_KINDS = {name: kind for kind, name in ENTITY_IDS.items()}
_BLOCKS, _ITEMS = {int(block) for block in Block}, {int(item) for item in Item}

# Beta has one id for wool, with its colour in the data value.
_COLOURS = "white orange magenta capri yellow chartreuse rose dark_grey light_grey cyan purple ultramarine"
_WOOLS = [Block[f"{name.upper()}_WOOL"] for name in f"{_COLOURS} orange green red dark_grey".split()]
_MISSING_COLOURS = {12: "brown", 15: "black"}
# It also has one id for all logs, one for leaves and one for saplings, with the species in the lowest two bits.
_SPECIES = {
    plain: [plain, *(Block[f"{species}_{plain.name}"] for species in ("SPRUCE", "BIRCH", "JUNGLE"))]
    for plain in (Block.LOG, Block.LEAVES, Block.SAPLING)
}
_WALL_SIGN, _POWERED_RAILS = 68, (27, 28)
_SAME_DATA = 23, 26, 71, 72  # a dispenser, bed, iron door and wooden plate have the data values of their stand-ins
_SIGN_TURNS = {2: 8, 3: 0, 4: 4, 5: 12}  # by the side of the wall that it hangs on
_MAX_LISTED = 12
_PACK_PREFIX = "pack:"  # before the name of a pack's mob


def entity_id(content: ContentSet, kind: int) -> str:
    """Return the name under which a kind of entity is saved."""
    return ENTITY_IDS.get(kind) or _PACK_PREFIX + content.Kind(kind).name.lower()


def _same(block: int, numbering: Numbering) -> bool:
    """Return whether a save's block id means the same block here."""
    return block in _BLOCKS and not (numbering == Numbering.BETA and str(block) in TABLE["blocks"])


def _our_block(block: int, numbering: Numbering) -> int:
    return block if _same(block, numbering) else lookup(Block, TABLE["blocks"].get(str(block), ["", "stone"])[1])


def _our_data(block: int, data: int, numbering: Numbering) -> int:
    """Return our data value. Minecraft's may mean something that we lack, such as a leaf's decay or a log's axis."""
    same = _same(block, numbering)
    if numbering == Numbering.OURS:
        return data * same
    if block == _WALL_SIGN:
        return _SIGN_TURNS.get(data, 0)
    if block in _POWERED_RAILS and not same:
        return data & 7
    return data if (same or block in _SAME_DATA) and content().blocks[_our_block(block, numbering)].varies else 0


@functools.cache
def _block_tables(numbering: Numbering) -> tuple[np.ndarray, np.ndarray]:
    """Return our ids and our data values, each indexed by the save's id and data value."""
    ids = np.array([[_our_block(block, numbering)] * 16 for block in range(256)], np.uint8)
    if numbering == Numbering.BETA:
        ids[Block.WOOL] = _WOOLS
        ids[Block.LOG] = _SPECIES[Block.LOG] * 4
    return ids, np.array([[_our_data(block, data, numbering) for data in range(16)] for block in range(256)], np.uint8)


class Substitutes:
    """Converts the ids of one save, which was made with `packs`, to those of `content`.

    Without `dimensions`, the kinds that need them are replaced or left out.

    `changes` counts the things so far that had no exact match. `missing` has the rows of packs, by name, that the save
    has used and `content` lacks, each with its pack.
    """

    def __init__(
        self, numbering: Numbering, content: ContentSet, packs: Sequence[PackRecord] = (), dimensions: bool = False
    ) -> None:
        self.dimensions = dimensions
        self._numbering, self.changes, self.content = numbering, 0, content
        self._counts: Counter[str] = Counter()
        self.missing: dict[str, PackRecord] = {}
        self._pack_rows = {
            (section, id): (name, pack)
            for pack in packs
            for section in pack.ids
            for name, id in pack.ids[section].items()
        }
        self._pack_kinds = {_PACK_PREFIX + name: id for pack in packs for name, id in pack.ids["entities"].items()}

    def _pack_row(self, enum: Any, section: str, id: int) -> int:
        """Return the id that a saved row of a pack has now. If it has none, note that and return 0."""
        name, pack = self._pack_rows[section, id]
        if name.upper() not in enum.__members__:
            self.missing[name] = pack
            self.note(f"things of the content pack {pack.name!r} left out")
        return int(enum.__members__.get(name.upper(), 0))

    def blocks(self, ids: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a chunk's block ids and data values converted to ours, and count the substitutions."""
        counts = np.bincount(ids.ravel(), minlength=256)
        our_ids, our_data = (table.copy() for table in _block_tables(self._numbering))
        for block in np.flatnonzero(counts).tolist():
            if ("blocks", block) in self._pack_rows:
                our_ids[block], our_data[block] = self._pack_row(self.content.Block, "blocks", block), range(16)
            elif not _same(block, self._numbering):
                name = TABLE["blocks"].get(str(block), [f"id {block}"])[0]
                if name != (ours := Block(_our_block(block, self._numbering)).name.lower()):
                    self.note(f"{name} blocks as {ours}", int(counts[block]))
        if self._numbering == Numbering.BETA and (data[ids == Block.LOG] & 3).any():
            our_ids[Block.LEAVES] = _SPECIES[Block.LEAVES] * 4  # before logs had species, these bits counted decay
        if self._numbering == Numbering.BETA and counts[Block.WOOL]:
            for colour, count in enumerate(np.bincount(data[ids == Block.WOOL]).tolist()):
                self.wool(colour, count)
        indices = ids.astype(np.intp) << 4 | data
        return our_ids.take(indices), our_data.take(indices)

    def wool(self, colour: int, count: int = 1) -> int:
        """Return our id for the save's id 35 in this colour, and count it if we lack the colour."""
        if self._numbering != Numbering.BETA and not colour:
            return int(Block.WOOL)
        if colour in _MISSING_COLOURS and count:
            self.note(f"{_MISSING_COLOURS[colour]} wool as {_WOOLS[colour].name.lower()}", count)
        return int(_WOOLS[colour])

    def item(self, item: int, damage: int) -> int:
        """Return our id for an item, or 0 if it is left out."""
        for section in ("blocks", "items"):
            if (section, item) in self._pack_rows:
                return self._pack_row(self.content.Item, section, item)
        is_beta = self._numbering == Numbering.BETA
        if is_beta and item == Block.WOOL:
            return self.wool(damage & 15)
        row = TABLE["items"].get(str(item)) or TABLE["blocks"].get(str(item))
        if is_beta and item in _SPECIES:
            return int(_SPECIES[item][damage & 3])
        if item in _ITEMS and not (is_beta and row):
            return item
        found = Item.__members__.get(row[1].upper(), 0) if row else 0
        if not (row and found and row[0] == row[1]):
            self.note(f"{row[0] if row else f'id {item}'} items {f'as {row[1]}' if found else 'left out'}")
        return int(found)

    def kind(self, name: str) -> int:
        """Return our Kind for a save's entity name, or 0 if it is left out."""
        if name in _KINDS or name in self._pack_kinds:
            kind = _KINDS.get(name) or self._pack_row(self.content.Kind, "entities", self._pack_kinds[name])
            if self.dimensions or not self.content.tables.kinds[kind].dimensional:
                return kind
        ours = TABLE["entities"].get(name)
        self.note(f"{name!r:.40} entities {f'as {ours}' if ours else 'left out'}")
        return lookup(Kind, ours) if ours else 0

    def note(self, change: str, count: int = 1) -> None:
        """Count things that were replaced or left out. `change` describes them in the warning, after their count."""
        self._counts[change] += count
        self.changes += count

    def summary(self) -> str:
        """Return the text of a warning, which is empty if nothing changed."""
        counts = self._counts
        named = ", ".join(f"{count:,} {change}" for change, count in counts.most_common(_MAX_LISTED))
        more = f", and {len(counts) - _MAX_LISTED} other kinds" * (len(counts) > _MAX_LISTED)
        return f"{counts.total():,} things have no exact match in voxelgym: {named}{more}." if counts else ""
