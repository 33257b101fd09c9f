"""The sections of a task file that test memory: [maze] and [trail]."""

import math
from collections.abc import Sequence
from typing import Any

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import lookup
from voxelgym.content.tables import Behaviour, WeightedTable
from voxelgym.errors import check_bool, check_float, check_int, check_range
from voxelgym.sim.world.blocks import is_opaque_cube
from voxelgym.sim.worldgen.maze import maze_size
from voxelgym.state.goals import MAX_COUNT
from voxelgym.state.mazes import MARKER_GAP, MAX_MAZE_SIZE, MIN_MAZE_SIZE, Maze, Trail
from voxelgym.state.scenario import Range, Scenario
from voxelgym.state.world import World
from voxelgym.tasks.breakdowns import Breakdown, Part
from voxelgym.tasks.files.checks import fill, lookup_ids, read_int_range
from voxelgym.toml_files import Table, check_table, error_context

MAZE_KEYS = ["size", "height", "rooms", "loops", "divided", "walls", "floors", "objects"]
_MIN_HEIGHT, _MAX_HEIGHT = 3, 16  # of a wall, in blocks. A jump lifts the eyes to 2.9
_MAX_LEGS = 16
_INERT = (Behaviour.NONE, Behaviour.GRASS, Behaviour.DIRT)


def _check_plain(content: ContentSet, block: int) -> int:
    """Check that a block can be generated in bulk: light and block updates are worked out only for edits."""
    row = content.tables.blocks[block]
    if not is_opaque_cube(row) or row.emits or row.behaviour not in _INERT:
        name = content.Block(block).name.lower()
        raise ValueError(f"{name} is not a plain block: an opaque cube that gives no light and has no rule of its own.")
    return block


def _blocks(content: ContentSet, row: Table, key: str, default: Any) -> list[int]:
    with error_context(key):
        return [_check_plain(content, block) for block in lookup_ids(content, content.Block, row.get(key, default))]


def _table_of(blocks: Sequence[int]) -> WeightedTable:
    table = WeightedTable(len(blocks))
    fill(table.tickets, blocks)
    return table


def read_maze(content: ContentSet, value: Any) -> Maze:
    """Check a [maze] section, and return it packed."""
    row = check_table(value, MAZE_KEYS, required=["size"])
    walls, floors = _blocks(content, row, "walls", "cobblestone"), _blocks(content, row, "floors", "stone")
    objects = _blocks(content, row, "objects", None) if "objects" in row else []
    if len(objects) == 1 or len(set(objects)) < len(objects) or set(objects) & {*walls, *floors}:
        raise ValueError("objects: List two blocks or more, each only once, and none that is in walls or floors.")
    if not (divided := check_bool("divided", row.get("divided", True))) and objects:
        raise ValueError("objects: They are found by their cells, which a maze with divided = false does not have.")
    return Maze(
        read_int_range(row, "size", None, MIN_MAZE_SIZE, MAX_MAZE_SIZE),
        check_int("height", row.get("height", _MIN_HEIGHT), _MIN_HEIGHT, _MAX_HEIGHT),
        check_float("rooms", row.get("rooms", 0), 0, 1),
        check_float("loops", row.get("loops", 0), 0, 1),
        divided,
        *map(_table_of, (walls, floors, objects)),
    )


def maze_section(content: ContentSet, maze: Maze) -> Table:
    """Return the value of each of MAZE_KEYS in a packed maze, with tuples for lists."""
    section: Table = {"size": (int(maze.size.least), int(maze.size.most))}
    section |= {key: getattr(maze, key) for key in ("height", "rooms", "loops", "divided")}
    for key in ("walls", "floors", "objects"):
        table = getattr(maze, key)
        section[key] = tuple(content.Block(table.tickets[index]).name.lower() for index in range(table.count))
    return section


def _read_trail(content: ContentSet, value: Any) -> Trail:
    row = check_table(value, ["marker", "legs", "distance", "radius"], required=["marker", "distance"])
    legs, radius = read_int_range(row, "legs", 2, 1, _MAX_LEGS), check_float("radius", row.get("radius", 3), 0.5, 100)
    nearest, farthest = check_range("distance", row["distance"], 0, MARKER_GAP * MAX_COUNT)
    if nearest < (least := radius + 2 * MARKER_GAP):
        raise ValueError(f"distance must be at least {least:g}, or the trail could end within the radius of its start.")
    if (markers := math.ceil((2 * legs.most - 1) * (farthest + MARKER_GAP) / MARKER_GAP)) > MAX_COUNT:
        raise ValueError(f"It could have {markers} markers, and the limit is {MAX_COUNT}: lower legs or distance.")
    with error_context("marker"):
        marker = _check_plain(content, lookup(content.Block, row["marker"]))
    return Trail(legs, Range(nearest, farthest), radius, marker)


def read_maze_and_trail(content: ContentSet, file: Table, stage: Scenario) -> tuple[bytes, bytes, bool]:
    """Return a task's arrays `maze` and `trail`, and whether they set the players' goals."""
    maze = trail = b""
    sets_goals = "trail" in file
    if "maze" in file:
        with error_context("[maze]"):
            packed = read_maze(content, file["maze"])
            maze, sets_goals = bytes(packed), packed.objects.count > 0
            if "trail" in file:
                raise ValueError("A [trail] needs open land, so a task cannot have both.")
    if "trail" in file:
        with error_context("[trail]"):
            trail = bytes(_read_trail(content, file["trail"]))
    if sets_goals and (stage.has_goal or "blueprint" in file or "goals" in file):
        section = "A [trail]" if trail else "A [maze] with objects"
        raise ValueError(
            f"{section} sets the goal, so there can be no [goals], [blueprint] or structure with goal = true."
        )
    return maze, trail, sets_goals


def check_maze_options(has_maze: bool, terrain: object, size: object) -> None:
    """Raise ValueError if a maze is on a generator other than the flat one, or if a size is given for no maze."""
    if has_maze and isinstance(terrain, str) and terrain != "flat":
        raise ValueError(f'A [maze] needs terrain="flat", and not "{terrain}".')
    if size and not has_maze:
        raise ValueError("maze_size is the size of a [maze], and the task has no such section.")


def is_divided(maze: bytes) -> bool:
    """Return whether a task's array `maze` holds one with inner walls."""
    return bool(maze) and Maze.from_buffer_copy(maze).divided


def _size_parts(w: World) -> list[Part]:
    return [Part(maze_size(w) - MIN_MAZE_SIZE)]


BY_MAZE_SIZE = Breakdown("maze_size", tuple(map(str, range(MIN_MAZE_SIZE, MAX_MAZE_SIZE + 1))), _size_parts)
