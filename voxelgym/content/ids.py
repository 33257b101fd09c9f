"""The rows of the content files, and the enums that name them."""

import tomllib
from enum import IntEnum
from numbers import Integral
from pathlib import Path
from typing import Any

from voxelgym.errors import choice_error, scalar

Rows = dict[str, dict[str, Any]]

BLOCK_IDS = 128  # every block id is below this
ITEM_IDS = 512
KIND_IDS = 32


def read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def _tool_rows() -> Rows:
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
    rows = {}
    for name, suit in ITEM_FILE["armour"].items():
        for place, piece in enumerate(("helmet", "chestplate", "leggings", "boots")):
            rows[f"{name}_{piece}"] = {
                "id": suit["first"] + place,
                "aliases": [f"{suit['alias']}_{piece}"] if "alias" in suit else [],
                "stack": 1,
                "worn": 1 + place,
                "protection": suit["points"][place],
                "durability": suit["durability"][place],
            }
    return rows


def _enum(name: str, rows: Rows, limit: int) -> Any:
    ids = [row["id"] for row in rows.values()]
    for key, row in rows.items():
        if ids.count(row["id"]) > 1 or not 0 <= row["id"] < limit:
            raise ValueError(f"The {name.lower()} {key} needs an id of its own below {limit}, not {row['id']}.")
    members = [(key.upper(), row["id"]) for key, row in sorted(rows.items(), key=lambda pair: pair[1]["id"])]
    aliases = [(alias.upper(), row["id"]) for row in rows.values() for alias in row.get("aliases", ())]
    return IntEnum(name, members + aliases, module="voxelgym")


BLOCKS: Rows = read("blocks")
ITEM_FILE = read("items")
TIERS: Rows = ITEM_FILE["tiers"]
PLAIN_ITEMS: Rows = ITEM_FILE["items"] | _tool_rows() | _armour_rows()
ITEMS: Rows = {name: row for name, row in BLOCKS.items() if row.get("item", True)} | PLAIN_ITEMS
KINDS: Rows = read("entities")

Block = _enum("Block", BLOCKS, BLOCK_IDS)
Item = _enum("Item", ITEMS, ITEM_IDS)
Kind = _enum("Kind", KINDS, KIND_IDS)


def lookup(names: Any, value: object) -> Any:
    """The member of Block, Item or Kind with this name or id."""
    value = scalar(value)
    try:
        if isinstance(value, str):
            return names[value.strip().upper().replace(" ", "_")]
        if isinstance(value, Integral) and not isinstance(value, bool):
            return names(int(value))
    except (KeyError, ValueError):
        pass
    raise choice_error(names.__name__.lower(), value, (member.name.lower() for member in names))
