"""The layout of the content tables that rules read."""

from enum import IntEnum
from typing import Annotated

from voxelgym.content.ids import BLOCK_IDS, ITEM_IDS, KIND_IDS
from voxelgym.jit import Array, Struct, f64, flag, i8, i16, i64, table, u8, u16

DATA_VALUES = 16
VEIN_VARIANTS = 32
TEXTURE_SIZE = 16
SKIN_WIDTH, SKIN_HEIGHT = 64, 32
OPAQUE = 15
WITHIN_TWO_STEPS, WITHIN_FOUR_STEPS = 25, 129  # cells
NO_FACE = 6
CANNOT_PLACE = 255
DOOR_OPEN = 4  # its data bit
SECOND_HALF = 8  # the data bit of a door's top and a bed's head


class Face(IntEnum):
    """Twice the axis, plus one for the positive side."""

    WEST = 0
    EAST = 1
    BOTTOM = 2
    TOP = 3
    NORTH = 4
    SOUTH = 5


class Form(IntEnum):
    NONE = 0
    FLUID = 1
    CUBE = 2
    CROSS = 3
    BOXES = 4


class Behaviour(IntEnum):
    """The rule that runs a block. A body's `touching` has a bit for each."""

    NONE = 0
    WATER = 1
    LAVA = 2
    FIRE = 3
    LADDER = 4
    FALLS = 5
    GRASS = 6
    DIRT = 7
    LEAVES = 8
    SAPLING = 9  # from here on, a blast breaks them with all that follows from it
    CROP = 10
    FARMLAND = 11
    RAIL = 12
    SPAWNER = 13
    CHEST = 14  # from here on, they may have a Container
    FURNACE = 15
    SIGN = 16
    BED = 17
    DOOR = 18  # from here on, they take part in redstone
    TNT = 19
    WIRE = 20  # from here on, they carry or give power
    REDSTONE_TORCH = 21
    LEVER = 22
    BUTTON = 23  # from here on, they switch themselves off
    PLATE = 24


class Needs(IntEnum):
    NOTHING = 0
    SOLID = 1
    SOIL = 2
    FARMLAND = 3


class Tool(IntEnum):
    NONE = 0
    SWORD = 1
    SHOVEL = 2
    PICKAXE = 3
    AXE = 4
    HOE = 5


class Group(IntEnum):
    OBJECT = 0
    PROJECTILE = 1
    FIXTURE = 2  # from here on, they can be aimed at and hit
    VEHICLE = 3  # from here on, they crowd each other
    PLAYER = 4  # from here on, they are alive
    MONSTER = 5  # from here on, they are mobs
    ANIMAL = 6


class Goal(IntEnum):
    """What a mob can be doing: see sim/ai/goals.py."""

    WANDER = 0
    CARRY = 1
    FLEE = 2
    LAY = 3
    GRAZE = 4
    CHASE = 5  # from here on, they need prey
    STRIKE = 6
    LEAP = 7
    SHOOT = 8
    SWELL = 9


@table
class Box(Struct):
    x0: f64
    y0: f64
    z0: f64
    x1: f64
    y1: f64
    z1: f64


@table
class Shape(Struct):
    """A block with one data value."""

    count: u8
    turns: u8  # quarter turns of the top texture
    support: u8  # the Face towards the block that it needs
    partner: u8  # the Face towards its other half, or NO_FACE
    textures: Annotated[Array[u16], 6]  # by Face
    boxes: Annotated[Array[Box], 2]


@table
class Drop(Struct):
    item: u16  # 0 in an unused row
    least: u8
    most: u8
    chance: f64


@table
class BlockDef(Struct):
    form: u8
    solid: flag
    behaviour: u8
    opacity: u8
    emits: u8
    varies: flag  # its shape depends on its data value
    fragile: flag
    yields: flag
    needs: u8
    catches: u8
    burns: u8
    least_xp: u8
    most_xp: u8
    tool: u8
    tier: i16  # the lowest harvest level that gets a drop; -1 if a hand will do
    shape: u16  # Content.shapes[shape + data]
    placed: Annotated[Array[u8], 24]  # its data value, by 4 * the Face that it is put against + the quarter of the yaw
    hardness: f64  # negative if it cannot be broken
    blast: f64  # its resistance to explosions
    drops: Annotated[Array[Drop], 2]


@table
class Ingredient(Struct):
    item: u16  # 0 in an unused row
    last: u16  # any id from `item` to this one will do
    count: u8


@table
class Recipe(Struct):
    count: u8  # how many it makes; 0 if the item has no recipe
    needs_table: flag
    reversible: flag  # another recipe gives the ingredients back
    ingredients: Annotated[Array[Ingredient], 3]


@table
class ItemDef(Struct):
    stack: u8  # 0 for an id that is no item
    block: u8  # what it places, or 0
    spawns: u8  # the kind that it puts in the world, or 0
    tool: u8
    level: u8
    damage: u8
    wear_per_block: u8
    wear_per_hit: u8
    worn: u8  # 1 + its armour slot, or 0
    protection: u8
    hunger: u8
    always_edible: flag
    leaves: u16
    durability: u16
    smelts_to: u16
    burn_ticks: u16
    texture: u16
    speed: f64
    saturation: f64
    smelting_xp: f64
    recipe: Recipe


@table
class Part(Struct):
    """One box of a model. Lengths are in sixteenths of a block, and angles in degrees."""

    box: Box  # from the pivot
    pivot_x: f64
    pivot_y: f64
    pivot_z: f64
    tilt: f64
    swing: f64
    seated: f64
    splay: f64
    sway: f64
    roll: f64
    flap: f64
    looks: flag
    worn: flag
    dyed: flag
    skin_u: u8
    skin_v: u8


@table
class WeightedTable(Struct):
    """Ids, each as many times as its weight."""

    count: u8
    tickets: Annotated[Array[u16], 64]


@table
class KindDef(Struct):
    """entities.toml says what each figure is."""

    group: u8
    burns_by_day: flag
    night_hunter: flag
    flutters: flag
    indestructible: flag
    glows: flag
    part_count: u8
    least_xp: u8
    most_xp: u8
    fuse: i16
    lifetime: i16
    goals: Annotated[Array[u8], 6]
    half_width: f64
    height: f64
    eye: f64
    health: f64
    speed: f64
    damage: f64
    blast: f64
    seat: f64
    gravity: f64
    drag: f64
    water_drag: f64
    carries: WeightedTable
    drops: Annotated[Array[Drop], 2]
    parts: Annotated[Array[Part], 12]


@table
class Ore(Struct):
    block: u8  # 0 in an unused row
    below: u8
    chance: u16  # of a vein in one 4 x 4 x 4 cell, out of 65,536
    veins: Annotated[Array[i64], VEIN_VARIANTS]  # a bit for each block of the cell


@table
class Offset(Struct):
    x: i8
    y: i8
    z: i8


@table
class Content(Struct):
    blocks: Annotated[Array[BlockDef], BLOCK_IDS]
    items: Annotated[Array[ItemDef], ITEM_IDS]
    kinds: Annotated[Array[KindDef], KIND_IDS]
    shapes: Annotated[Array[Shape], BLOCK_IDS + 32 * DATA_VALUES]
    ores: Annotated[Array[Ore], 8]
    monsters: WeightedTable
    animals: WeightedTable
    dungeon_mobs: WeightedTable
    treasure: Annotated[Array[Drop], 12]
    fuels: Annotated[Array[u16], 32]  # in order of preference; 0 ends the list
    nearby: Annotated[Array[Offset], WITHIN_FOUR_STEPS]  # cells round the origin, nearest first
