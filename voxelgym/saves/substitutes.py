"""Turns the ids of a save into ours, and counts those that had to change."""

import tomllib
from collections import Counter
from pathlib import Path

import numpy as np

from voxelgym.content.names import Block, Item, Kind, lookup
from voxelgym.content.packing import content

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
}
_KINDS = {name: kind for kind, name in ENTITY_IDS.items()}
_BLOCKS, _ITEMS = {int(block) for block in Block}, {int(item) for item in Item}

# A foreign save has one id for wool, with its colour in the data value.
_COLOURS = "light_grey orange magenta capri yellow chartreuse rose dark_grey light_grey cyan purple ultramarine"
WOOLS = [Block[f"{name.upper()}_WOOL"] for name in f"{_COLOURS} orange green red dark_grey".split()]
_WALL_SIGN, _POWERED_RAILS = 68, (27, 28)
_SAME_DATA = 23, 26, 71, 72  # a dispenser, bed, iron door and wooden plate have the data values of their stand-ins
_SIGN_TURNS = {2: 8, 3: 0, 4: 4, 5: 12}  # by the side of the wall that it hangs on
_MOST_NAMED = 12


def _same(block: int, foreign: bool) -> bool:
    return block in _BLOCKS and not (foreign and str(block) in TABLE["blocks"])


def _our_block(block: int, foreign: bool) -> int:
    return block if _same(block, foreign) else lookup(Block, TABLE["blocks"].get(str(block), ["", "stone"])[1])


def _foreign_data(block: int, data: int) -> int:
    """Minecraft keeps things there that would mean something else here, such as a leaf's decay or a log's species."""
    if block == _WALL_SIGN:
        return _SIGN_TURNS.get(data, 0)
    if block in _POWERED_RAILS:
        return data & 7
    same_form = _same(block, True) or block in _SAME_DATA
    return data if same_form and content().blocks[_our_block(block, True)].varies else 0


class Substitutes:
    def __init__(self, foreign: bool) -> None:
        self.foreign = foreign
        self._counts: Counter[str] = Counter()
        self._block_counts = np.zeros(256, np.int64)
        # These two are indexed by id and data value.
        self._ids = np.array([[_our_block(block, foreign)] * 16 for block in range(256)], np.uint8)
        self._data = np.array([[data * (block in _BLOCKS) for data in range(16)] for block in range(256)], np.uint8)
        if foreign:
            self._ids[Block.WOOL] = WOOLS
            self._data[...] = [[_foreign_data(block, data) for data in range(16)] for block in range(256)]

    def blocks(self, ids: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._block_counts += np.bincount(ids.ravel(), minlength=256)
        places = ids.astype(np.intp) << 4 | data
        return self._ids.take(places), self._data.take(places)

    def item(self, item: int, damage: int) -> int:
        """0 if it is left out."""
        if self.foreign and item == Block.WOOL:
            return int(WOOLS[damage & 15])
        row = TABLE["items"].get(str(item)) or TABLE["blocks"].get(str(item))
        if item in _ITEMS and not (self.foreign and row):
            return item
        found = Item.__members__.get(row[1].upper(), 0) if row else 0
        self.note(f"{row[0] if row else f'id {item}'} items {f'as {row[1]}' if found else 'left out'}")
        return int(found)

    def kind(self, name: str) -> int:
        """0 if it is left out."""
        if name in _KINDS:
            return _KINDS[name]
        ours = TABLE["entities"].get(name)
        self.note(f"{name!r:.40} entities {f'as {ours}' if ours else 'left out'}")
        return lookup(Kind, ours) if ours else 0

    def note(self, change: str) -> None:
        self._counts[change] += 1

    def summary(self) -> str:
        """Empty if nothing changed."""
        counts = self._counts.copy()
        for block in np.flatnonzero(self._block_counts).tolist():
            if not _same(block, self.foreign):
                name = TABLE["blocks"].get(str(block), [f"id {block}"])[0]
                ours = Block(_our_block(block, self.foreign)).name.lower()
                counts[f"{name} blocks as {ours}"] += int(self._block_counts[block]) * (name != ours)
        counts = +counts
        named = ", ".join(f"{count:,} {change}" for change, count in counts.most_common(_MOST_NAMED))
        more = f", and {len(counts) - _MOST_NAMED} other kinds" * (len(counts) > _MOST_NAMED)
        return f"{counts.total():,} things have no exact match in voxelgym: {named}{more}." if counts else ""
