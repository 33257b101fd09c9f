"""Block, item and entity ids: read the content files, and make the `Block`, `Item` and `Kind` enums from them."""

import tomllib
from enum import IntEnum
from numbers import Integral
from pathlib import Path
from typing import Any

from voxelgym.errors import choice_error, scalar

Rows = dict[str, dict[str, Any]]  # the entries of a content file, by name

BLOCK_IDS = 128  # every built-in block's id is below this, and the last id stands for a block that cannot be seen
ITEM_IDS = 512  # every item id is below this
KIND_IDS = 32  # every built-in entity kind's id is below this

# The ids that content packs are given. One byte labels either a block or, as BLOCK_IDS + its kind, an entity: so the
# packs' blocks start after their kinds' labels. They stop short of 255, since libraries take 0 to 255 for an image.
PACK_KINDS = range(KIND_IDS, KIND_IDS + 24)
PACK_BLOCKS = range(BLOCK_IDS + PACK_KINDS.stop, BLOCK_IDS + PACK_KINDS.stop + 64)
PACK_ITEMS = range(ITEM_IDS - 64, ITEM_IDS)


def read(name: str) -> dict[str, Any]:
    """Parse the content file `name`.toml."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def _tool_rows() -> Rows:
    """Return an item entry for each combination of tier and tool, such as stone_pickaxe."""
    rows = {}
    for tier_name, tier in TIERS.items():
        for tool_name, tool in ITEM_FILE["tools"].items():
            rows[f"{tier_name}_{tool_name}"] = tool | {
                "id": tier["ids"][tool_name],
                "aliases": [f"{tier['alias']}_{tool_name}"] if "alias" in tier else [],
                "stack": 1,
                "tool": tool_name,
                "level": tier["level"],
                "speed": tool.get("speed", tier["speed"]),
                "durability": tier["durability"],
                "damage": tool["damage"] + tier["damage"] if "damage" in tool else 1,
            }
    return rows


def _armour_rows() -> Rows:
    """Return an item entry for each piece of each armour set, such as iron_helmet."""
    rows = {}
    for name, armour_set in ITEM_FILE["armour"].items():
        for place, piece in enumerate(("helmet", "chestplate", "leggings", "boots")):
            rows[f"{name}_{piece}"] = {
                "id": armour_set["first"] + place,
                "aliases": [f"{armour_set['alias']}_{piece}"] if "alias" in armour_set else [],
                "stack": 1,
                "worn": 1 + place,
                "protection": armour_set["points"][place],
                "durability": armour_set["durability"][place],
            }
    return rows


def enum_members(rows: Rows) -> list[tuple[str, int]]:
    """Return the upper-case name and the id of each entry, in order of id, and then those of their aliases."""
    members = [(key.upper(), row["id"]) for key, row in sorted(rows.items(), key=lambda pair: pair[1]["id"])]
    return members + [(alias.upper(), row["id"]) for row in rows.values() for alias in row.get("aliases", ())]


def _enum(name: str, rows: Rows, valid: range) -> Any:
    """Make an IntEnum of the entries' names and aliases. Raises ValueError for a repeated or out-of-range id."""
    ids = [row["id"] for row in rows.values()]
    for key, row in rows.items():
        if ids.count(row["id"]) > 1 or row["id"] not in valid:
            raise ValueError(
                f"The {name.lower()} {key} needs an id of its own from {valid[0]} to {valid[-1]}, not {row['id']}."
            )
    return IntEnum(name, enum_members(rows), module="voxelgym")


BLOCKS: Rows = read("blocks")
ITEM_FILE = read("items")
TIERS: Rows = ITEM_FILE["tiers"]
PLAIN_ITEMS: Rows = ITEM_FILE["items"] | _tool_rows() | _armour_rows()  # the items that are not blocks
ITEMS: Rows = {name: row for name, row in BLOCKS.items() if row.get("item", True)} | PLAIN_ITEMS
KINDS: Rows = read("entities")

Block = _enum("Block", BLOCKS, range(BLOCK_IDS - 1))
Item = _enum("Item", ITEMS, range(1, PACK_ITEMS.start))
Kind = _enum("Kind", KINDS, range(1, KIND_IDS))

BIOME_FILE = read("biomes")
_BIOME_ROWS = {name: {"id": id} for id, name in enumerate(BIOME_FILE["biomes"])}
Biome = _enum("Biome", _BIOME_ROWS, range(len(_BIOME_ROWS)))  # it is not public: users see only the names

Block.__doc__ = """The types of block, as an `IntEnum`: `Block.STONE`, `Block.LOG` and so on.

The values are the block ids that the voxels and segmentation observations hold. All are below 128, and `Block.AIR` is
0. Methods that take a block also accept its name, such as `"stone"`.
"""
Item.__doc__ = """The types of item, as an `IntEnum`: `Item.COAL`, `Item.WOODEN_PICKAXE` and so on.

A block that can be carried is also an item, with the same id. Other items have ids from 256 to 511. No item has the id
0, which stands for an empty slot. Methods that take an item also accept its name, such as `"coal"`.
"""
Kind.__doc__ = """The kinds of entity, as an `IntEnum`: `Kind.PLAYER`, `Kind.ZOMBIE`, `Kind.ITEM` and so on.

The values are the ids that the entities and target observations hold. All are below 32, and 0 stands for no entity.
Methods that take a kind also accept its name, such as `"zombie"`.
"""


def is_member_type(kind: type) -> bool:
    """Return whether a type is `Block`, `Item` or `Kind`, with any packs or none."""
    return issubclass(kind, IntEnum) and kind.__name__ in ("Block", "Item", "Kind") and kind.__module__ == "voxelgym"


def member_name(value: Any) -> Any:
    """Return the name of a member of such an enum, whose id may mean something else in another. Leave others as is."""
    return value.name.lower() if is_member_type(type(value)) else value


def lookup(enum: Any, value: object) -> Any:
    """Return the member of `enum` (Block, Item or Kind) that has this name or id, or raise ValueError.

    A name may be in any case, with spaces in place of underscores. A member of another enum stands for its name.
    """
    if type(value) is enum:
        return value
    value = scalar(member_name(value))
    try:
        if isinstance(value, str):
            return enum[value.strip().upper().replace(" ", "_")]
        if isinstance(value, Integral) and not isinstance(value, bool):
            return enum(int(value))
    except (KeyError, ValueError):
        pass
    raise choice_error(enum.__name__.lower(), value, (member.name.lower() for member in enum))
