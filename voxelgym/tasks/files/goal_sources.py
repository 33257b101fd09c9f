"""What an item is got from, for the checks of a goal grammar: which clauses conflict, and whether a start will do."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from voxelgym.content.ids import Block
from voxelgym.content.tables import Content
from voxelgym.state.goals import GoalVerb
from voxelgym.state.mazes import Maze
from voxelgym.state.scenario import UNTOUCHED, MobGroup
from voxelgym.state.task import StartingItem
from voxelgym.tasks.files.arrays import TaskArrays, rows_of

Thing = tuple[bool, int]  # whether it is a kind of mob, and its id. A block and its item have one id
Way = list[set[Thing]]  # one way to get an item: it takes a member of each set


def thing_of(verb: int, subject: int) -> Thing:
    """Return the subject of a `GoalVerb` as a Thing."""
    return verb == GoalVerb.DEFEAT, subject


def _each(array: Any, count: int | None = None) -> list[Any]:
    return [array[index] for index in range(len(array) if count is None else count)]


def _recipe(tables: Content, item: int) -> Way:
    parts = [part for part in _each(tables.items[item].recipe.ingredients) if part.item]
    way = [{(False, one) for one in range(part.item, part.last + 1)} for part in parts]
    return way + [{(False, int(Block.CRAFTING_TABLE))}] * tables.items[item].recipe.needs_table


@functools.lru_cache(4)
def _ways(packed: bytes) -> dict[Thing, list[Way]]:
    """Return the ways to get each item, given the bytes of a `Content`: recipes, smelting, mining and killing."""
    tables = Content.from_buffer_copy(packed)
    sources = [(item.smelts_to, (False, id)) for id, item in enumerate(_each(tables.items))]
    sources += [
        (drop.item, (False, id)) for id, block in enumerate(_each(tables.blocks)) for drop in _each(block.drops)
    ]
    for id, kind in enumerate(_each(tables.kinds)):
        items = [drop.item for drop in _each(kind.drops)] + _each(kind.carries.tickets, kind.carries.count)
        sources += [(item, (True, id)) for item in set(items)]
    ways = {(False, id): [_recipe(tables, id)] for id, item in enumerate(_each(tables.items)) if item.recipe.count}
    for item, source in sources:
        if item:
            ways.setdefault((False, item), []).append([{source}])
    return ways


def ingredients_and_sources(tables: Content, thing: Thing) -> set[Thing]:
    """Return a thing with all that it can be got from, directly or not."""
    ways, found, queue = _ways(bytes(tables)), {thing}, [thing]
    while queue:
        new = {one for way in ways.get(queue.pop(), ()) for part in way for one in part} - found
        found |= new
        queue += new
    return found


def _supplies(tables: Content, arrays: TaskArrays) -> set[Thing]:
    """Return all that can be had on flat terrain from a task's starting items, structures, maze and mobs."""
    cells = np.unique(np.frombuffer(arrays.cells, np.uint16)).tolist()
    found = {(False, int(Block.STONE)), *((False, cell & 255) for cell in cells if cell != UNTOUCHED)}
    found |= {(False, one.item) for one in rows_of(StartingItem, arrays.kit)}
    for maze in rows_of(Maze, arrays.maze):
        found |= {(False, block) for one in (maze.walls, maze.floors) for block in _each(one.tickets, one.count)}
    for group in rows_of(MobGroup, arrays.mob_groups):
        found |= {(False, group.item), *((True, kind) for kind in _each(group.kinds.tickets, group.kinds.count))}
    ways = _ways(bytes(tables))
    while new := {one for one in ways.keys() - found if any(all(part & found for part in way) for way in ways[one])}:
        found |= new
    return found


def lacking(tables: Content, arrays: TaskArrays, clauses: Iterable[tuple[int, int, str]]) -> list[str]:
    """Return the names of the clauses, each a verb, a subject and a name, that nothing in a flat start can give."""
    supplies = _supplies(tables, arrays)

    def is_supplied(verb: int, subject: int) -> bool:
        way = _recipe(tables, subject) if verb == GoalVerb.CRAFT else [{thing_of(verb, subject)}]
        return all(part & supplies for part in way)

    return [name for verb, subject, name in clauses if not is_supplied(verb, subject)]
