"""A whole task file, checked and packed."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxelgym.content.ids import ITEM_IDS, Item, lookup
from voxelgym.content.tables import Content
from voxelgym.errors import check_int
from voxelgym.state.capacity import Counts
from voxelgym.state.events import Event
from voxelgym.state.task import MAX_NAMED_ACTIONS, Action, Task
from voxelgym.tasks.actions import encode
from voxelgym.tasks.files.checks import MOST, Table, checked_name, fill, keyed, listed, named_rows, reading
from voxelgym.tasks.files.extents import Extent, check_extents, extents_of
from voxelgym.tasks.files.rules import RULE_KEYS, START_KEYS, read_content, read_rules, read_start
from voxelgym.tasks.files.scenario import read_stage
from voxelgym.tasks.files.source import FORMAT, chain_of
from voxelgym.tasks.files.terms import read_terms
from voxelgym.tasks.options import OPTION_SPECS, Options

_SECTIONS = (
    "options start rules recipes food structures mobs blueprint actions rewards achievements success ends".split()
)
_KEYS = ["format", "name", "version", "description", "extends", "max_steps", "items", *_SECTIONS]
_HOMES = {"start": START_KEYS, "rules": RULE_KEYS, "options": list(OPTION_SPECS)}


@dataclass(frozen=True)
class TaskFile:
    name: str
    version: int
    description: str
    max_steps: int | None
    items: tuple[int, ...] | None  # None for every id
    options: Options
    action_names: tuple[str, ...]
    achievement_names: tuple[str, ...]
    has_success: bool
    needs_opponents: bool
    extents: tuple[Extent, ...]  # of its start and its goal
    extra_sensors: tuple[str, ...]  # that the presets add
    reserve: Counts  # what its stage can put in a new world's pools
    task: bytes = dataclasses.field(repr=False)  # a Task, but for what the options set
    content: bytes = dataclasses.field(repr=False)

    @property
    def id(self) -> str:
        return f"voxelgym/{self.name}-v{self.version}"

    @property
    def item_choices(self) -> tuple[int, ...]:
        return _item_choices(self.items)

    def counts(self, event: Event) -> bool:
        """Returns whether any reward, achievement, success or end counts this event."""
        return bool(self._counted_events >> event & 1)

    @functools.cached_property
    def _counted_events(self) -> int:
        return Task.from_buffer_copy(self.task).counted_events


def _item_choices(items: tuple[int, ...] | None) -> tuple[int, ...]:
    """The item id for each choice on the item head."""
    return tuple(range(ITEM_IDS)) if items is None else (0, *items)


def read_task(path: Path) -> TaskFile:
    """Each file that it extends is checked first, so that an error names the file that has it."""
    for source, tables in chain_of(path):
        with reading(source):
            task = _parse(tables)
    return task


def _check_homes(file: Table) -> None:
    """A key that is right, but in the wrong section, is told where to go."""
    for section, keys in {"": _KEYS, **_HOMES}.items():
        table = file.get(section) if section else file
        for key in table.keys() - keys if isinstance(table, dict) else ():
            for home in (home for home, known in _HOMES.items() if key in known):
                raise ValueError(f"The key {key!r} belongs in [{home}].")
            if key in _KEYS:
                raise ValueError(f"[{section}]: The key {key!r} belongs at the top of the file, or as [{key}].")


def _parse(file: Table) -> TaskFile:
    _check_homes(file)
    keyed(file, _KEYS, required=("format", "name"))
    check_int("format", file["format"], 1, FORMAT)
    task, tables = Task(), read_content(file)
    with reading("items"):
        items = _items(file.get("items", "all"))
    with reading("[options]"):
        options = Options().updated(keyed(file.get("options", {})))
    with reading("[rules]"):
        read_rules(file.get("rules", {}), task)
    with reading("[start]"):
        read_start(file.get("start", {}), task.start, task.pitch_limit)
    reserve, blueprint = read_stage(file, task.stage), "blueprint" in file
    check_extents(extents := extents_of(task), options.terrain)
    return TaskFile(
        name=checked_name("name", file["name"]),
        version=check_int("version", file.get("version", 0), 0, 9999),
        description=str(file.get("description", "")),
        max_steps=check_int("max_steps", file["max_steps"], 1, MOST) if "max_steps" in file else None,
        items=items,
        options=options,
        action_names=_read_actions(file, items, task, tables, options.messages),
        achievement_names=read_terms(file, task, tables),
        has_success="success" in file,
        needs_opponents=bool(task.counted_events >> Event.WON & 1),
        extents=extents,
        extra_sensors=("compass",) * (task.stage.has_goal or blueprint) + ("blueprint",) * blueprint,
        reserve=reserve,
        task=bytes(task),
        content=bytes(tables),
    )


def _items(value: Any) -> tuple[int, ...] | None:
    if isinstance(value, str) and value.lower() == "all":
        return None
    items = tuple(int(lookup(Item, name)) for name in listed(value, ITEM_IDS - 1))
    if not items or len(set(items)) < len(items):
        raise ValueError('List at least one item, and each only once, or write "all".')
    return items


def _every_action(items: tuple[int, ...] | None, tables: Content) -> dict[str, dict[str, Any]]:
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
        name, row = item.name.lower(), tables.items[item]
        verbs = {"craft": row.recipe.count, "equip": True, "wear": row.worn, "smelt": row.smelts_to}
        rows |= {f"{verb}_{name}": {verb: name} for verb, possible in verbs.items() if possible}
    return rows


def _read_actions(
    file: Table, items: tuple[int, ...] | None, task: Task, tables: Content, messages: int
) -> tuple[str, ...]:
    choices = _item_choices(items)

    def read(row: Table) -> Action:
        action = Action(hold=check_int("hold", row.get("hold", 0), 0, 1000))
        fill(action.choices, encode({key: value for key, value in row.items() if key != "hold"}, choices, messages))
        return action

    rows = file if "actions" in file else {"actions": _every_action(items, tables)}
    if not (actions := named_rows(rows, "actions", MAX_NAMED_ACTIONS, read)):
        raise ValueError("[actions]: A task needs at least one action.")
    places = dict.fromkeys(range(ITEM_IDS), -1) | {item: place for place, item in enumerate(items or choices)}
    task.action_count = len(actions)
    fill(task.actions, actions.values())
    fill(task.items, choices)
    fill(task.item_places, places.values())
    return tuple(actions)
