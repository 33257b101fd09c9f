"""Works out which block ids a save uses.

Infdev has 16 colours of wool at ids 21 to 36, as this game does. Alpha kept only 35, and Beta 1.2 gave 21 to 25 to
other blocks and put wool's colour in the data value of 35. All of them wrote the same layout with no version number,
so the contents have to decide.
"""

from collections.abc import Iterable
from enum import Enum, IntEnum
from typing import Any

import numpy as np

from voxelgym.content.content_set import BUILT_IN
from voxelgym.content.ids import Block
from voxelgym.saves.chunks import read_cells
from voxelgym.saves.nbt import Compound
from voxelgym.saves.tags import EXTRA_TAG


class Numbering(Enum):
    """A scheme of block and item ids."""

    OURS = "voxelgym"
    INFDEV = "Infdev"
    BETA = "Alpha and Beta"


class Evidence(IntEnum):
    """What a save can contain that shows its numbering. The highest that is found decides."""

    NONE = 0
    SHARED_IDS = 1  # 21 to 25, which are wool in Infdev and other blocks in Beta
    AFTER_INFDEV = 2  # a block or tag that Infdev lacks, or 21 and 24 where lapis ore and sandstone form
    INFDEV_IDS = 3  # 26 to 34, 36 and ours from 102 on, which Beta used only after it had left this layout
    BETA_DATA = 4  # a data value on 21 to 36, or an entity or tile entity of Beta's
    OUR_TAGS = 5  # another program has rewritten the level.dat of one of our saves

    @property
    def numbering(self) -> Numbering:
        """The numbering to read a save with, if this is its strongest evidence."""
        return Numbering.BETA if self in (Evidence.AFTER_INFDEV, Evidence.BETA_DATA) else Numbering.INFDEV


WOOL_IDS = range(21, 37)
_LAPIS_ORE, _SANDSTONE, _LAPIS_BELOW = 21, 24, 32
_LATER_TAGS = {"SnowCovered", "LevelName", "Dimension"}
_BETA_IDS = {"Trap", "Music", "Piston", "Squid", "Wolf"}

_BY_ID = np.zeros(256, np.uint8)
_BY_ID[21:26] = Evidence.SHARED_IDS
_BY_ID[[*range(26, 35), 36]] = Evidence.INFDEV_IDS
_BY_ID[102:127] = Evidence.INFDEV_IDS * BUILT_IN.is_block[102:127]
_BY_ID[68:97] = Evidence.AFTER_INFDEV * ~BUILT_IN.is_block[68:97]
_BY_ID[[Block.ICE, Block.CACTUS, Block.CLAY, Block.REEDS]] = Evidence.AFTER_INFDEV
_BY_ID[[Block.NETHERRACK, Block.SOUL_SAND, Block.GLOWSTONE, Block.PORTAL]] = Evidence.AFTER_INFDEV


def _in_tags(value: Any) -> int:
    """Return the strongest Evidence in a tag and all that it contains."""
    if isinstance(value, list):
        return max(map(_in_tags, value), default=0)
    if not isinstance(value, dict):
        return Evidence.NONE
    if EXTRA_TAG in value:
        return Evidence.OUR_TAGS
    name = value.get("id")
    is_item = isinstance(name, int) and 0 <= name < len(_BY_ID)
    if (
        (isinstance(name, str) and name in _BETA_IDS)
        or "Color" in value
        or (name == Block.WOOL and value.get("Damage"))
    ):
        return Evidence.BETA_DATA
    later = Evidence.AFTER_INFDEV * bool(_LATER_TAGS & value.keys())
    return max(later, int(_BY_ID[name]) if is_item else 0, *map(_in_tags, value.values()), 0)


def _in_blocks(level: Compound) -> int:
    """Return the strongest Evidence in a chunk's blocks."""
    try:
        ids, data = read_cells(level)
    except ValueError:  # the reader reports it
        return Evidence.NONE
    if data[(ids >= WOOL_IDS.start) & (ids < WOOL_IDS.stop)].any():
        return Evidence.BETA_DATA
    below, middle, above = ids[:-2], ids[1:-1], ids[2:]
    lapis = ((middle == _LAPIS_ORE) & (below == Block.STONE) & (above == Block.STONE))[:_LAPIS_BELOW]
    sandstone = (middle == _SANDSTONE) & (above == Block.SAND)
    return max(int(_BY_ID.take(ids).max()), Evidence.AFTER_INFDEV * bool(lapis.any() or sandstone.any()))


def find_evidence(data: Compound, chunks: Iterable[Compound]) -> Evidence:
    """Return the strongest evidence in the Data tag of a level.dat and the Level tags of its chunks."""
    found = _in_tags(data)
    for level in chunks:
        found = max(found, _in_tags(level), _in_blocks(level))
        if found >= Evidence.BETA_DATA:
            break
    return Evidence(found)
