"""Reading a whole task file into a `TaskFile`: its top-level keys, [options] and [actions], then the other sections."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import ITEM_IDS, lookup
from voxelgym.content.tables import Content
from voxelgym.errors import check_int
from voxelgym.sensors.phrasebook import pack_phrases
from voxelgym.sim.worldgen.packing import pack_generator
from voxelgym.state.capacity import Counts
from voxelgym.state.events import Event
from voxelgym.state.task import MAX_NAMED_ACTIONS, MAX_TRIALS, Action, Task
from voxelgym.tasks.actions import encode
from voxelgym.tasks.breakdowns import Breakdown
from voxelgym.tasks.files.arrays import TaskArrays, joined
from voxelgym.tasks.files.checks import INT32_MAX, check_name, fill, read_named_rows
from voxelgym.tasks.files.encoding import Encoded, decode_tables, encode_tables, select
from voxelgym.tasks.files.extents import Extent, check_extents, extents_of
from voxelgym.tasks.files.goals import GoalGrammar, check_craftable, count_goal_events, read_grammar, warn_of_lacking
from voxelgym.tasks.files.instructions import INSTRUCTION_KEYS, check_line, read_instruction
from voxelgym.tasks.files.loading import FORMAT, extends_chain
from voxelgym.tasks.files.mazes import BY_MAZE_SIZE, check_maze_options, is_divided, read_maze_and_trail
from voxelgym.tasks.files.packs import EnvPacks, content_for
from voxelgym.tasks.files.rewards import read_terms
from voxelgym.tasks.files.rules import RULE_KEYS, START_KEYS, read_content, read_rules, read_start
from voxelgym.tasks.files.scenario import read_scenario
from voxelgym.tasks.files.shuffle import read_shuffle
from voxelgym.tasks.options import OPTION_SPECS, Options
from voxelgym.toml_files import Table, check_list, check_table, error_context

_SECTIONS = """options start rules recipes shuffle trials food structures mobs blueprint maze trail goals actions
rewards achievements success ends""".split()
_KEYS = [
    "format",
    "name",
    "version",
    "description",
    "instruction",
    "tests",
    "extends",
    "replaces",
    "max_steps",
    "items",
    *_SECTIONS,
]
_SECTION_KEYS = {"start": START_KEYS, "rules": RULE_KEYS, "options": list(OPTION_SPECS)}
_KNOWN_KEYS = {section: frozenset(keys) for section, keys in {"": _KEYS, **_SECTION_KEYS}.items()}
_DEFAULT_OPTIONS = Options()
ALL_ITEMS = tuple(range(ITEM_IDS))


@dataclass(frozen=True)
class TaskFile:
    """A checked task file, merged with those that it extends, and packed into the structs that kernels read."""

    name: str
    version: int
    description: str
    max_steps: int | None  # of a whole episode, with all its trials
    items: tuple[int, ...] | None  # the ids in the inventory sensor and on the item head; None for every id
    options: Options  # the task's defaults
    action_names: tuple[str, ...]
    achievement_names: tuple[str, ...]
    has_success: bool
    counted_events: int  # bit e is set if a term counts Event e
    extents: tuple[Extent, ...]  # of its start, goal and blueprint
    extra_sensors: tuple[str, ...]  # that the obs presets add for this task, such as "compass"
    reserve: Counts  # the most that its structures and mobs can put in each pool of a new world
    task: bytes = dataclasses.field(repr=False)  # a Task struct with empty pools; EnvConfig.pack adds the options
    arrays: TaskArrays = dataclasses.field(repr=False)  # what its pools are to hold
    content: bytes = dataclasses.field(repr=False)  # a Content struct, with its recipes and foods
    content_set: ContentSet = dataclasses.field(repr=False, compare=False)  # whose names and ids it uses
    tables: Encoded = dataclasses.field(repr=False, compare=False)  # what it was read from, with its parents merged in
    instruction: str = ""  # what `world.instruction` gives while a player has no goal
    tests: str = ""  # what it tests, by which `voxelgym list` groups the tasks
    sets_goals: bool = False  # its rules write `World.goals`: see state/goals.py
    breakdowns: tuple[Breakdown, ...] = ()  # the ways in which `evaluate` groups its results
    grammar: GoalGrammar | None = dataclasses.field(default=None, repr=False, hash=False)  # from [goals]
    trials: int = 0  # in an episode; 0 if it has no [trials]

    @property
    def id(self) -> str:
        """The Gymnasium id, such as "voxelgym/Diamond-v0"."""
        return f"voxelgym/{self.name}-v{self.version}"

    @property
    def needs_opponents(self) -> bool:
        """Whether it counts the event `won`, and so needs two teams."""
        return self.counts_event(Event.WON)

    @property
    def item_choices(self) -> tuple[int, ...]:
        """The item id for each choice on the item head of a "multi" action. Choice 0 is no item."""
        return _item_choices(self.items)

    def counts_event(self, event: Event) -> bool:
        """Return whether any reward, achievement, success or end condition counts this event."""
        return bool(self.counted_events >> event & 1)


def _item_choices(items: tuple[int, ...] | None) -> tuple[int, ...]:
    """Return the item id for each choice on the item head."""
    return ALL_ITEMS if items is None else (0, *items)


def read_task(path: Path, packs: EnvPacks | None = None) -> TaskFile:
    """Read and check a task file, for an env that has these packs if they are not None.

    The files that it extends are checked first, so that an error names the file that has the fault.

    Raises:
        ValueError: If a file is not a valid task.
        OSError: If a file cannot be read.
    """
    chain = extends_chain(path)
    with error_context(path):
        content = content_for(chain[-1][1], packs)
    for source, tables in chain:
        with error_context(source):
            task = parse_task(content, tables, encode_tables(tables))
    return task


def _check_key_sections(file: Table) -> None:
    """Raise ValueError, naming the right section, for a valid key that is in the wrong one."""
    for section, keys in _KNOWN_KEYS.items():
        table = file.get(section) if section else file
        for key in table.keys() - keys if isinstance(table, dict) and not keys.issuperset(table) else ():
            for right_section in (right_section for right_section, known in _SECTION_KEYS.items() if key in known):
                raise ValueError(f"The key {key!r} belongs in [{right_section}].")
            if key in _KEYS:
                raise ValueError(f"[{section}]: The key {key!r} belongs at the top of the file, or as [{key}].")


@functools.lru_cache(64)
def decode_task(content: ContentSet, encoded: Encoded) -> TaskFile:
    """Return the task that has these tables, or raise ValueError."""
    return parse_task(content, decode_tables(encoded), encoded)


def parse_task(content: ContentSet, file: Table, encoded: Encoded) -> TaskFile:
    """Check a task's merged tables, which are given encoded too, and pack them. Raise ValueError if they are invalid.

    The sections that are slow to read and seldom differ are cached, so similar tasks also share their results.
    """
    _check_key_sections(file)
    check_table(file, _KEYS, required=("format", "name"))
    check_int("format", file["format"], 1, FORMAT)
    food_and_recipes = select(encoded, "food", "recipes")
    tables, packed_content = _read_content(content, food_and_recipes)
    items, options = _read_items(content, select(encoded, "items")), _read_options(content, select(encoded, "options"))
    with error_context("[rules]"):
        task = read_rules(file.get("rules", {}))
    with error_context("[start]"):
        kit = read_start(content, file.get("start", {}), task.start, task.pitch_limit)
    (scenario, reserve), blueprint = read_scenario(content, file, task.stage), "blueprint" in file
    check_extents(extents := extents_of(task, scenario[0]), options.terrain)
    max_steps, shuffle = _read_limits(file, task), read_shuffle(content, file, tables, items, kit, scenario[2])
    rows = select(encoded, "actions")
    action_names, item_ids, item_places, actions = _read_actions(
        content, rows, items, food_and_recipes, options.messages, options.terrain == "biomes", options.dimensions
    )
    achievement_names, terms = read_terms(content, file, task, tables, options.dimensions)
    grammar = _read_grammar(content, select(encoded, "goals"), food_and_recipes) if "goals" in file else None
    maze, trail, has_targets = read_maze_and_trail(content, file, task.stage)
    check_maze_options(bool(maze), options.terrain, options.maze_size)
    count_goal_events(grammar, task, has_targets)
    instruction, sets_goals = (
        read_instruction(select(encoded, *INSTRUCTION_KEYS), bool(terms)),
        bool(grammar) or has_targets,
    )
    phrases = pack_phrases(content, instruction, sets_goals)
    sections = {"phrases": phrases, "maze": maze, "trail": trail, "shuffle": shuffle}
    arrays = TaskArrays(terms, item_ids, item_places, actions, kit, *scenario, **sections)
    if grammar:
        check_craftable(grammar, items)
        with error_context("[options]"):
            grammar.tiers_for(options.goal_split, options.goal_tiers)
        if options.terrain == "flat" and not options.mobs:
            warn_of_lacking(grammar, tables, arrays)
    return TaskFile(
        name=check_name("name", file["name"]),
        version=check_int("version", file.get("version", 0), 0, 9999),
        description=str(file.get("description", "")),
        max_steps=max_steps,
        items=items,
        options=options,
        action_names=action_names,
        achievement_names=achievement_names,
        has_success="success" in file,
        counted_events=task.counted_events,
        extents=extents,
        extra_sensors=("compass",) * (task.stage.has_goal or blueprint)
        + ("blueprint",) * blueprint
        + ("trials",) * ("trials" in file)
        + ("goal",) * sets_goals,
        reserve=reserve,
        task=bytes(task),
        arrays=arrays,
        content=packed_content,
        content_set=content,
        tables=encoded,
        trials=task.trial_count,
        instruction=instruction,
        tests=check_line("tests", file["tests"]) if "tests" in file else "",
        sets_goals=sets_goals,
        breakdowns=((grammar.breakdown,) if grammar else ()) + (BY_MAZE_SIZE,) * is_divided(maze),
        grammar=grammar,
    )


def _read_limits(file: Table, task: Task) -> int | None:
    """Write [trials] into `task`, and return an episode's step limit. The file's `max_steps` is that of one trial."""
    steps = check_int("max_steps", file["max_steps"], 1, INT32_MAX) if "max_steps" in file else None
    if "trials" not in file:
        return steps
    with error_context("[trials]"):
        count = check_int("count", check_table(file["trials"], ["count"], required=["count"])["count"], 1, MAX_TRIALS)
        task.trial_count, task.trial_steps = count, steps or 0
        return steps and check_int("count times max_steps", count * steps, 1, INT32_MAX)


@functools.lru_cache(16)
def _read_content(content: ContentSet, food_and_recipes: Encoded) -> tuple[Content, bytes]:
    """Return the content tables with these sections applied, and their bytes."""
    tables = read_content(content, decode_tables(food_and_recipes))
    return tables, content.table_bytes if tables is content.tables else bytes(tables)


@functools.lru_cache(16)
def _read_grammar(content: ContentSet, section: Encoded, food_and_recipes: Encoded) -> GoalGrammar:
    return read_grammar(content, _read_content(content, food_and_recipes)[0], decode_tables(section)["goals"])


@functools.lru_cache(64)
def _read_options(content: ContentSet, section: Encoded) -> Options:
    with error_context("[options]"):
        options = _DEFAULT_OPTIONS.updated(
            check_table(decode_tables(section).get("options", {})) | {"packs": content.packs}
        )
        if isinstance(options.terrain, str):
            pack_generator(options.terrain, options.generator_settings, content)
        return options


@functools.lru_cache(16)
def _read_items(content: ContentSet, entry: Encoded) -> tuple[int, ...] | None:
    """Read the top-level `items`: their ids, or None for "all"."""
    value = decode_tables(entry).get("items", "all")
    if isinstance(value, str) and value.lower() == "all":
        return None
    with error_context("items"):
        items = tuple(int(lookup(content.Item, name)) for name in check_list(value, ITEM_IDS - 1))
        if not items or len(set(items)) < len(items):
            raise ValueError('List at least one item, and each only once, or write "all".')
    return items


def _default_actions(
    content: ContentSet, items: tuple[int, ...] | None, tables: Content, has_biomes: bool, has_dimensions: bool
) -> dict[str, dict[str, Any]]:
    """Return the default [actions]: every button and turn, then whatever can be done with each item.

    With items = "all", the regional items come last, and only on terrain with biomes, or in the case of those that
    need dimensions, with dimensions. A task that has none of them has no actions for the recipes that need them.
    """
    rows: dict[str, dict[str, Any]] = {"noop": {}, "attack": {"attack": True}}
    rows |= {
        "turn_up": {"pitch": -15},
        "turn_down": {"pitch": 15},
        "turn_left": {"yaw": -15},
        "turn_right": {"yaw": 15},
    }
    rows |= {key: {key: True} for key in ("forward", "back", "left", "right", "use", "drop")}
    rows |= {key: {key: True, "forward": True} for key in ("jump", "sprint", "sneak")}
    regional, dimensional = content.definitions.regional, content.definitions.dimensional
    added = (one for one in sorted(regional) if (has_dimensions if one in dimensional else has_biomes))
    items = items or (*(one for one in content.Item if one not in regional), *added)
    lacking = regional if regional.isdisjoint(items) else frozenset()
    for item in map(content.Item, items):
        name, row = item.name.lower(), tables.items[item]
        is_craftable = row.recipe.count and row.recipe.ingredients[0].item not in lacking
        verbs = {"craft": is_craftable, "equip": True, "wear": row.worn, "smelt": row.smelts_to}
        rows |= {f"{verb}_{name}": {verb: name} for verb, possible in verbs.items() if possible}
    return rows


@functools.lru_cache(16)
def _read_actions(
    content: ContentSet,
    section: Encoded,
    items: tuple[int, ...] | None,
    food_and_recipes: Encoded,
    messages: int,
    has_biomes: bool,
    has_dimensions: bool,
) -> tuple[tuple[str, ...], bytes, bytes, bytes]:
    """Return the names of the discrete actions, and the task's arrays `items`, `item_places` and `actions`."""
    choices = _item_choices(items)

    def read(row: Table) -> Action:
        action = Action(hold=check_int("hold", row.get("hold", 0), 0, 1000))
        fill(
            action.choices,
            encode(content, {key: value for key, value in row.items() if key != "hold"}, choices, messages),
        )
        return action

    rows = decode_tables(section) or {
        "actions": _default_actions(
            content, items, _read_content(content, food_and_recipes)[0], has_biomes, has_dimensions
        )
    }
    if not (actions := read_named_rows(rows, "actions", MAX_NAMED_ACTIONS, read)):
        raise ValueError("[actions]: A task needs at least one action.")
    indices = dict.fromkeys(range(ITEM_IDS), -1) | {item: index for index, item in enumerate(items or choices)}
    ids = np.pad(np.array(choices, np.uint16), (0, ITEM_IDS - len(choices)))
    return tuple(actions), ids.tobytes(), np.array([*indices.values()], np.int32).tobytes(), joined(actions.values())
