"""Reads and checks a task file. docs/tasks.md describes the format."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxelgym.content.names import ITEM_IDS, Item, lookup
from voxelgym.content.packing import content
from voxelgym.errors import boolean, choice, number, whole
from voxelgym.state.task import INVENTORY_SLOTS, MAX_NAMED_ACTIONS, MAX_REWARD_TERMS
from voxelgym.state.world import DAY_TICKS
from voxelgym.tasks.actions import encode
from voxelgym.tasks.options import Options

FORMAT = 1
_LARGEST_FILE = 1 << 20
_MOST = 2**31 - 1
_KEYS = "format name version description max_steps items options start rules actions rewards success".split()


@dataclass(frozen=True)
class TaskFile:
    name: str
    version: int
    description: str
    max_steps: int | None
    items: tuple[int, ...] | None  # None for every id
    options: Options
    start_time: int
    kit: dict[int, int]
    time_frozen: bool
    instant_smelting: bool
    pitch_limit: float
    actions: dict[str, tuple[list[int], int]]  # the choice on each head, and the steps for which it is held
    gains: list[tuple[int, float, int]]  # item, value, limit
    health_reward: float
    goal: tuple[int, int] | None  # item, count
    success_ends: bool

    @property
    def id(self) -> str:
        return f"voxelgym/{self.name}-v{self.version}"

    @property
    def item_choices(self) -> tuple[int, ...]:
        return _item_choices(self.items)


def _item_choices(items: tuple[int, ...] | None) -> tuple[int, ...]:
    """The item id for each choice on the item head."""
    return tuple(range(ITEM_IDS)) if items is None else (0, *items)


@contextmanager
def _reading(place: object) -> Iterator[None]:
    """Says where an error was found."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _table(value: Any, keys: list[str] | None = None, required: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"Expected a table of keys and values, not {value!r}.")
    for key in value if keys else ():
        choice("key", key, keys or ())
    for key in required:
        if key not in value:
            raise ValueError(f"The key {key!r} is missing.")
    return value


def _list(value: Any, most: int) -> list[Any]:
    if not isinstance(value, list) or len(value) > most:
        raise ValueError(f"Expected a list of at most {most} entries, not {value!r:.80}.")
    return value


def read_task(path: Path) -> TaskFile:
    with path.open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    with _reading(path):
        if len(data) > _LARGEST_FILE:
            raise ValueError(f"A task file may hold at most {_LARGEST_FILE:,} bytes.")
        try:
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except UnicodeDecodeError as error:
            raise ValueError(f"The file is not UTF-8 text ({error}). Save it as UTF-8.") from None
        return _parse(tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n")))


def _parse(file: dict[str, Any]) -> TaskFile:
    if type(file.get("format")) is int and file["format"] > FORMAT:
        raise ValueError(f"It has format {file['format']}, and this voxelgym reads up to {FORMAT}. Upgrade voxelgym.")
    _table(file, _KEYS, required=("format", "name"))
    whole("format", file["format"], 1, FORMAT)
    if not isinstance(file["name"], str) or not re.fullmatch(r"[A-Za-z]\w*", file["name"], re.ASCII):
        raise ValueError(f"name must be letters, digits and underscores, starting with a letter, not {file['name']!r}.")
    with _reading("items"):
        items = _items(file.get("items", "all"))
    with _reading("[options]"):
        options = Options().updated(_table(file.get("options", {})))
    return TaskFile(
        name=file["name"],
        version=whole("version", file.get("version", 0), 0, 9999),
        description=str(file.get("description", "")),
        max_steps=whole("max_steps", file["max_steps"], 1, _MOST) if "max_steps" in file else None,
        items=items,
        options=options,
        **_start(file.get("start", {})),
        **_rules(file.get("rules", {})),
        actions=_actions(file.get("actions"), items),
        **_rewards(file.get("rewards", {})),
        **_success(file.get("success")),
    )


def _items(value: Any) -> tuple[int, ...] | None:
    if value == "all":
        return None
    items = tuple(int(lookup(Item, name)) for name in _list(value, ITEM_IDS - 1))
    if not items or len(set(items)) < len(items):
        raise ValueError('List at least one item, and each only once, or write "all".')
    return items


@_reading("[start]")
def _start(value: Any) -> dict[str, Any]:
    start = _table(value, ["time", "inventory"])
    counts = _table(start.get("inventory", {}))
    kit = {int(lookup(Item, name)): whole(name, count, 1, _MOST) for name, count in counts.items()}
    slots = sum(-(-count // content().items[item].stack) for item, count in kit.items())
    if slots > INVENTORY_SLOTS:
        raise ValueError(f"The inventory needs {slots:,} slots, and a player has {INVENTORY_SLOTS}.")
    return {"start_time": whole("time", start.get("time", 0), 0, DAY_TICKS - 1), "kit": kit}


@_reading("[rules]")
def _rules(value: Any) -> dict[str, Any]:
    rules = _table(value, ["time_frozen", "instant_smelting", "pitch_limit"])
    flags = {key: boolean(key, rules.get(key, False)) for key in ("time_frozen", "instant_smelting")}
    return flags | {"pitch_limit": number("pitch_limit", rules.get("pitch_limit", 90), 0, 90)}


def _every_action(items: tuple[int, ...] | None) -> dict[str, dict[str, Any]]:
    """Every key and turn, then whatever can be done with each item."""
    rows: dict[str, dict[str, Any]] = {"noop": {}, "attack": {"attack": True}}
    rows |= {
        "turn_up": {"pitch": -15},
        "turn_down": {"pitch": 15},
        "turn_left": {"yaw": -15},
        "turn_right": {"yaw": 15},
    }
    rows |= {key: {key: True} for key in ("forward", "back", "left", "right", "use", "drop")}
    rows |= {key: {key: True, "forward": True} for key in ("jump", "sprint", "sneak")}
    for item in Item if items is None else map(Item, items):
        name, row = item.name.lower(), content().items[item]
        verbs = {"craft": row.recipe.count, "equip": True, "wear": row.worn, "smelt": row.smelts_to}
        rows |= {f"{verb}_{name}": {verb: name} for verb, possible in verbs.items() if possible}
    return rows


@_reading("[actions]")
def _actions(value: Any, items: tuple[int, ...] | None) -> dict[str, tuple[list[int], int]]:
    rows = _every_action(items) if value is None else _table(value)
    if not 1 <= len(rows) <= MAX_NAMED_ACTIONS:
        raise ValueError(f"A task has 1 to {MAX_NAMED_ACTIONS} named actions, not {len(rows)}.")
    actions = {}
    for name, row in rows.items():
        with _reading(name):
            controls = dict(_table(row))
            hold = whole("hold", controls.pop("hold", 0), 0, 1000)
            actions[name] = encode(controls, _item_choices(items)), hold
    return actions


def _gain(row: Mapping[str, Any]) -> tuple[int, float, int]:
    value = number("value", row.get("value", 1), -1e6, 1e6)
    return int(lookup(Item, row["item"])), value, whole("limit", row.get("limit", _MOST), 1, _MOST)


@_reading("[rewards]")
def _rewards(value: Any) -> dict[str, Any]:
    rewards = _table(value, ["gains", "health"])
    with _reading("gains"):
        rows = _list(rewards.get("gains", []), MAX_REWARD_TERMS)
        gains = [_gain(_table(row, ["item", "value", "limit"], required=("item",))) for row in rows]
    return {"gains": gains, "health_reward": number("health", rewards.get("health", 0), -1e6, 1e6)}


@_reading("[success]")
def _success(value: Any) -> dict[str, Any]:
    if value is None:
        return {"goal": None, "success_ends": False}
    row = _table(value, ["item", "count", "ends"], required=("item",))
    goal = int(lookup(Item, row["item"])), whole("count", row.get("count", 1), 1, _MOST)
    return {"goal": goal, "success_ends": boolean("ends", row.get("ends", False))}
