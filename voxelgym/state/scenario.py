"""Scenarios: the structures, mob groups, waves and blueprint that a task places in each new world.

`Scenario` is the task's description, and `ScenarioState` is what was drawn for one episode. The rules are in
`sim/scenario`.
"""

from typing import Annotated

from voxelgym.content.tables import WeightedTable
from voxelgym.jit import Array, Pool, Struct, f64, flag, i32, struct, table, u8, u16

MAX_STRUCTURES = 64
MAX_CELLS = 65_536  # blocks in all of a task's structures, counting their copies
MAX_MOB_GROUPS = 64
BLUEPRINT_SIDE = 5  # the greatest width and length of a blueprint, in blocks
UNTOUCHED = 0xFFFF  # a cell of a structure that leaves the existing block in place


@table
class Range(Struct):
    """An interval from which a value is drawn in each episode."""

    least: f64
    most: f64


@table
class Place(Struct):
    """A random position: an offset plus a distance along a bearing, in blocks, from the scenario's origin.

    The origin is where the terrain would start a player.
    """

    x: Range
    y: Range
    z: Range
    distance: Range
    bearing: Range  # in degrees, as a yaw
    on_ground: flag  # y is measured from the surface there, and not from the origin


@table
class Size(Struct):
    """The size of a box, in blocks."""

    x: i32
    y: i32
    z: i32


@table
class Structure(Struct):
    """A box of blocks that is built at the start of an episode."""

    place: Place  # of its lowest corner
    count: Range  # of copies
    size: Size
    first_cell: i32  # where its blocks start in Scenario.cells; they are ordered by y, then z, then x
    is_goal: flag  # its box is the task's goal


@table
class MobGroup(Struct):
    """A group of entities that spawn together, at the start of an episode or in a wave."""

    place: Place  # drawn anew for each entity
    count: Range  # of entities
    kinds: WeightedTable  # Kind ids, drawn for each entity
    item: u16  # the Item that each one is or carries, or 0 for its kind's default
    wave: u8  # the number of its wave, from 1; 0 if it is there from the start


@table
class Blueprint(Struct):
    """The settings of the random shape that a building task asks for."""

    place: Place  # of the lowest corner of the building site
    count: Range  # of blocks in the shape
    size: Size  # of the site
    block: u8  # the Block to build with; 0 in a task with no blueprint


@table
class Scenario(Struct):
    """Everything that a task places in a world. Task files are packed into it by tasks/files/scenario.py."""

    structure_count: i32  # the length of `structures`
    mob_group_count: i32  # the length of `mob_groups`
    waves: i32  # the number of waves
    has_goal: flag  # some structure is the goal
    blueprint: Blueprint
    structures: Pool[Structure]
    mob_groups: Pool[MobGroup]
    cells: Pool[u16]  # the structures' blocks: id + 256 * data value, or UNTOUCHED


@struct
class BlockBox(Struct):
    """A box of blocks: its lowest corner and its size."""

    x: i32
    y: i32
    z: i32
    size_x: i32
    size_y: i32
    size_z: i32


@struct
class ScenarioState(Struct):
    """The positions drawn for this episode's scenario, and the progress of its waves."""

    origin_x: i32  # the block from which every Place is measured
    origin_y: i32
    origin_z: i32
    goal: BlockBox  # the goal's box, which the compass points at
    site: BlockBox  # the blueprint's building site
    wave: i32  # the number of the last wave that was spawned, or 0
    waves_cleared: i32
    wave_timer: i32  # counts up the ticks of the pause before the next wave
    heights: Annotated[Array[u8], BLUEPRINT_SIDE * BLUEPRINT_SIDE]  # the blueprint's height at each [z, x] of the site
