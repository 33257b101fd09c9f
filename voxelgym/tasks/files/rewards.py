"""The sections of a task file that define rewards and endings: [rewards], [achievements], [success] and [ends].

Each row becomes a `RewardTerm`, which counts one event. sim/events.py updates the terms as the game runs.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block, Item, Kind
from voxelgym.content.tables import Content
from voxelgym.errors import check_bool, check_choice, check_float, choice_error
from voxelgym.state.dimensions import Dimension
from voxelgym.state.events import MAX_TERMS, SUBJECTS, THE_GOAL, Event, RewardTerm, Role, Subject
from voxelgym.state.scenario import Scenario
from voxelgym.state.task import Task
from voxelgym.tasks.files.arrays import joined
from voxelgym.tasks.files.checks import fill, lookup_ids, read_named_rows
from voxelgym.toml_files import Table, check_list, check_table, error_context

_EVENTS = {event.name.lower(): event for event in Event}
_LARGEST = 1e12
# What an event needs of a task: a test of its scenario, a term's subjects and count, and its number of achievements.
_NEEDS: dict[int, tuple[Callable[[Scenario, list[int], float, int], Any], str]] = {
    Event.REACHED: (lambda stage, of, *_: stage.has_goal or of != [THE_GOAL], "a structure with goal = true, or `of`"),
    Event.APPROACHED: (lambda stage, *_: stage.has_goal or stage.blueprint.block, "a structure with goal = true"),
    Event.MATCHED: (lambda stage, *_: stage.blueprint.block, "a [blueprint]"),
    Event.BUILT: (lambda stage, *_: stage.blueprint.block, "a [blueprint]"),
    Event.CLEARED: (lambda stage, _, count, __: stage.waves >= count, "as many waves in [mobs] as it counts"),
    Event.ACHIEVED: (lambda _, __, count, number: number >= count, "as many [achievements] as it counts"),
}
# Whether an event can happen to an item, given the task's table of items.
_POSSIBLE: dict[int, Callable[[Any, int], Any]] = {
    Event.CRAFTED: lambda items, item: items[item].recipe.count,
    Event.SMELTED: lambda items, item: any(items[raw].smelts_to == item for raw in range(len(items))),
    Event.PLACED: lambda items, item: items[item].block or item == Item.EYE_OF_ENDER,
    Event.EATEN: lambda items, item: items[item].hunger or items[item].always_edible,
}
# The events that have only a few subjects: what to call one, and their ids by name.
_NAMED_SUBJECTS: dict[int, tuple[str, dict[str, int]]] = {
    event: (what, {subject.name.lower(): int(subject) for subject in subjects})
    for event, what, subjects in (
        (Event.ENTERED, "dimension", tuple(Dimension)),
        (Event.OPENED, "portal", (Block.PORTAL, Block.END_PORTAL)),
        (Event.THROWN, "thing to throw", (Kind.SNOWBALL, Kind.EGG, Kind.ENDER_PEARL, Kind.EYE_OF_ENDER)),
    )
}


def _subjects(content: ContentSet, dimensions: bool, event: Event, row: Table) -> list[int]:
    """Return the ids that a row's `of` limits its event to. Empty means any."""
    if "of" not in row:
        return [THE_GOAL] if event == Event.REACHED else []
    if SUBJECTS[event] == Subject.NONE:
        raise ValueError(f"The event {event.name.lower()} takes no `of`.")
    with error_context("of"):
        if event in _NAMED_SUBJECTS:
            what, ids = _NAMED_SUBJECTS[event]
            names = check_list(row["of"], len(ids)) if isinstance(row["of"], list) and row["of"] else [row["of"]]
            return [ids[check_choice(what, name, ids)] for name in names]
        enums = {Subject.ITEM: content.Item, Subject.BLOCK: content.Block, Subject.KIND: content.Kind}
        found = lookup_ids(content, enums[SUBJECTS[event]], row["of"], dimensions)
    if event in (Event.MINED, Event.REACHED) and Block.AIR in found:
        raise ValueError(f"Air cannot be {event.name.lower()}.")
    return found


def _base_term(content: ContentSet, dimensions: bool, row: Table, role: Role, value: float) -> RewardTerm:
    """Read the keys that every term has. `value` is the reward for a row that gives none."""
    event = _EVENTS[check_choice("event", row["event"], _EVENTS)]
    subjects = _subjects(content, dimensions, event, row)
    term = RewardTerm(
        event, role, subject_count=len(subjects), value=check_float("value", row.get("value", value), -1e6, 1e6)
    )
    term.shared = check_bool("shared", row.get("shared", False))
    fill(term.subjects, subjects)
    return term


def _reward(content: ContentSet, dimensions: bool, row: Table) -> RewardTerm:
    """Read one row of [rewards]."""
    check_table(row, ["event", "of", "value", "once", "limit", "every", "shared"], required=["event"])
    term, once = _base_term(content, dimensions, row, Role.REWARD, 1), check_bool("once", row.get("once", False))
    if once and "limit" in row:
        raise ValueError("once = true is a limit of 1: give only one of them.")
    term.limit = 1 if once else check_float("limit", row["limit"], 1e-9, _LARGEST) if "limit" in row else math.inf
    term.every = check_float("every", row["every"], 1e-9, _LARGEST) if "every" in row else int(once)
    return term


def _condition(content: ContentSet, dimensions: bool, role: Role, row: Table, *more_keys: str) -> RewardTerm:
    """Read a term that fires once, when its event reaches `count`: an achievement, the success or an end."""
    check_table(row, ["event", "of", "count", "value", "shared", *more_keys], required=["event"])
    term = _base_term(content, dimensions, row, role, 0)
    term.every, term.limit = check_float("count", row.get("count", 1), 1e-9, _LARGEST), 1
    return term


def _success(content: ContentSet, dimensions: bool, file: Table) -> dict[str, RewardTerm]:
    if "success" not in file:
        return {}
    with error_context("[success]"):
        row = check_table(file["success"])
        role = Role.FINAL_SUCCESS if check_bool("ends", row.get("ends", False)) else Role.SUCCESS
        return {"[success]": _condition(content, dimensions, role, row, "ends")}


def _check_possible(content: ContentSet, term: RewardTerm, task: Task, tables: Content, achievements: int) -> None:
    """Raise ValueError for a term whose event can never happen in this task."""
    event, stage, items = term.event, task.stage, tables.items
    subjects = [term.subjects[index] for index in range(term.subject_count)]
    if event in _NEEDS and not _NEEDS[event][0](stage, subjects, max(term.every, 1), achievements):
        raise ValueError(f"The event {Event(event).name.lower()} needs {_NEEDS[event][1]}.")
    if (possible := _POSSIBLE.get(event)) and subjects and not any(possible(items, item) for item in subjects):
        valid = (item.name.lower() for item in content.Item if possible(items, item))
        raise choice_error(f"item that can be {Event(event).name.lower()}", content.item_names[subjects[0]], valid)


def read_terms(
    content: ContentSet, file: Table, task: Task, tables: Content, dimensions: bool
) -> tuple[tuple[str, ...], bytes]:
    """Count the reward terms in `task`. Return the names of the achievements, and the terms, achievements first.

    `dimensions` is the task's own value of that option.
    """
    sections = {
        "achievements": read_named_rows(
            file, "achievements", MAX_TERMS, functools.partial(_condition, content, dimensions, Role.ACHIEVEMENT)
        ),
        "rewards": read_named_rows(file, "rewards", MAX_TERMS, functools.partial(_reward, content, dimensions)),
        "ends": read_named_rows(file, "ends", MAX_TERMS, functools.partial(_condition, content, dimensions, Role.END)),
    }
    terms = {f"[{section}]: {name}": term for section, rows in sections.items() for name, term in rows.items()}
    terms |= _success(content, dimensions, file)
    if len(terms) > MAX_TERMS:
        raise ValueError(f"A task may have {MAX_TERMS} rewards, achievements and ends in all, not {len(terms)}.")
    for where, term in terms.items():
        with error_context(where):
            _check_possible(content, term, task, tables, len(sections["achievements"]))
        task.counted_events |= 1 << term.event
    task.term_count = len(terms)
    return tuple(sections["achievements"]), joined(terms.values())
