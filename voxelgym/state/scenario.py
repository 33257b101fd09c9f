"""What a task sets up in each new world: structures, mobs and a shape to build."""

from typing import Annotated

from voxelgym.content.tables import WeightedTable
from voxelgym.jit import Array, Struct, f64, flag, i32, struct, table, u8, u16

MAX_STRUCTURES = 64
MAX_CELLS = 65_536  # in all of a task's structures, with their copies
MAX_TROOPS = 64
BLUEPRINT_SIDE = 5
UNTOUCHED = 0xFFFF  # a cell of a structure that keeps what was there


@table
class Range(Struct):
    """A range that is drawn from in each episode."""

    least: f64
    most: f64


@table
class Place(Struct):
    """From the origin, which is where the terrain would start a player: an offset, plus a distance along a bearing."""

    x: Range
    y: Range
    z: Range
    distance: Range
    bearing: Range  # as a yaw
    on_ground: flag  # y is from the surface there


@table
class Size(Struct):
    x: i32
    y: i32
    z: i32


@table
class Structure(Struct):
    place: Place  # of its lowest corner
    count: Range
    size: Size
    first_cell: i32  # its cells go by y, then z, then x
    is_goal: flag


@table
class MobGroup(Struct):
    """Some entities that come together."""

    place: Place
    count: Range
    kinds: WeightedTable
    item: u16
    wave: u8  # 0 if they are there from the start


@table
class Blueprint(Struct):
    place: Place
    count: Range  # of blocks in the shape
    size: Size
    block: u8  # 0 in a task with no blueprint


@table
class Stage(Struct):
    structure_count: i32
    troop_count: i32
    waves: i32
    has_goal: flag
    blueprint: Blueprint
    structures: Annotated[Array[Structure], MAX_STRUCTURES]
    troops: Annotated[Array[MobGroup], MAX_TROOPS]
    cells: Annotated[Array[u16], MAX_CELLS]  # a block, plus 256 times its data value


@struct
class Plot(Struct):
    """A box of cells."""

    x: i32
    y: i32
    z: i32
    size_x: i32
    size_y: i32
    size_z: i32


@struct
class ScenarioState(Struct):
    """How the stage has turned out in this episode."""

    origin_x: i32
    origin_y: i32
    origin_z: i32
    goal: Plot  # what the compass points at
    site: Plot  # of the blueprint
    wave: i32  # the last that came
    waves_cleared: i32
    wave_timer: i32  # until the next
    heights: Annotated[Array[u8], BLUEPRINT_SIDE * BLUEPRINT_SIDE]  # of the blueprint's columns, by z and x
