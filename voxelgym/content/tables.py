"""The structs and enums of the content tables: the definitions of blocks, items, recipes, mobs, ores and biomes.

`packing.py` fills them from the TOML files, and rules read them as `w.content`.
"""

from enum import IntEnum
from typing import Annotated

from voxelgym.content.ids import BLOCK_IDS, ITEM_IDS, PACK_BLOCKS, PACK_KINDS
from voxelgym.jit import Array, Struct, f64, flag, i8, i16, i64, table, u8, u16, u32

DATA_VALUES = 16  # a block's data value is 0 to 15
VEIN_VARIANTS = 32  # precomputed vein shapes for each ore
TEXTURE_SIZE = 16  # in texels
SKIN_WIDTH, SKIN_HEIGHT = 64, 32
OPAQUE = 15  # the opacity that stops light
WITHIN_TWO_STEPS, WITHIN_FOUR_STEPS = 25, 129  # the number of cells within that Manhattan distance
NO_FACE = 6  # in place of a Face
CANNOT_PLACE = 255  # in BlockDef.placed, in place of a data value
DOOR_OPEN = 4  # the data bit of an open door
SECOND_HALF = 8  # the data bit of a door's top and a bed's head
MAX_HEALTH, MAX_FUSE = 1000, 1200  # of any kind, in half hearts and in ticks
MAX_SPAWN_WEIGHT = 1024  # the sum of the weights of the monsters, or of the animals
MAX_PACK_ORES, MAX_PACK_FUELS = 64, 16  # the tables have room for these beside the built-in ones
MAX_ORES = 16 + MAX_PACK_ORES
MAX_BIOMES = MAX_TREES = 16
WIDEST_CROWN = 3  # the farthest that any tree's leaves reach from its trunk
NEUTRAL_TINT = 0x808080  # a tint is 0xRRGGBB, and each channel is a factor, out of 128


class Face(IntEnum):
    """A face of a block. Its value is twice the axis (x, y, z), plus one for the positive side."""

    WEST = 0
    EAST = 1
    BOTTOM = 2
    TOP = 3
    NORTH = 4
    SOUTH = 5


class Form(IntEnum):
    """The kind of geometry that a block has."""

    NONE = 0  # air
    FLUID = 1
    CUBE = 2  # a full block
    CROSS = 3  # two crossed quads, as for plants and torches
    BOXES = 4  # one or two boxes, as for slabs and stairs


class Behaviour(IntEnum):
    """Which rule runs a block. The order matters, since rules test for ranges. Entity.touching has a bit for each."""

    NONE = 0
    WATER = 1
    LAVA = 2
    FIRE = 3
    LADDER = 4
    FALLS = 5  # sand and gravel
    GRASS = 6
    DIRT = 7
    LEAVES = 8
    SAPLING = 9  # cactus and reeds too. From here on, an explosion breaks them with `break_block`, not by its fast path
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
    """What a block must rest on or hang from. Without it, the block breaks."""

    NOTHING = 0
    SOLID = 1  # any full cube
    SOIL = 2  # grass, dirt or farmland
    FARMLAND = 3
    SAND = 4
    OPEN_SAND = 5  # sand, or more of itself, and nothing solid at its sides
    SHORE = 6  # grass, dirt or sand that has water at a side, or more of itself
    WATER = 7
    OVERHANG = 8  # any full cube, or more of itself


class Tint(IntEnum):
    """Which of a biome's colours a block takes."""

    NONE = 0
    GRASS = 1
    LEAVES = 2
    WATER = 3


TINTS = len(Tint) - 1


class Tool(IntEnum):
    """The type of tool that an item is, or that mines a block faster."""

    NONE = 0
    SWORD = 1
    SHOVEL = 2
    PICKAXE = 3
    AXE = 4
    HOE = 5


class Group(IntEnum):
    """The category of an entity kind. The order matters, since rules test for ranges."""

    OBJECT = 0  # dropped items, experience orbs, lit TNT and falling blocks
    PROJECTILE = 1
    FIXTURE = 2  # paintings; from here on, they can be aimed at and hit
    VEHICLE = 3  # from here on, they push each other
    PLAYER = 4  # from here on, they are alive
    MONSTER = 5  # from here on, they are mobs
    ANIMAL = 6


class Goal(IntEnum):
    """A behaviour of a mob's AI: see sim/ai/goals.py."""

    WANDER = 0
    CARRY = 1  # go where its rider steers
    FLEE = 2
    LAY = 3  # lay an egg
    GRAZE = 4  # regrow its wool on grass
    CHASE = 5  # from here on, they need a target
    STRIKE = 6  # a melee attack
    LEAP = 7
    SHOOT = 8
    SWELL = 9  # burn a creeper's fuse
    VOLLEY = 10  # charge, and shoot three small fireballs. From here on, they need Task.dimensions
    BOMBARD = 11  # charge, and shoot a large fireball


class Role(IntEnum):
    """When a part of a model shows, and how it is posed: see models.toml."""

    BODY = 0
    ATTACK = 1
    BEAM = 2
    RAY = 3


class Habitat(IntEnum):
    """A place with its own list of natural spawns. The first three are the Dimensions, with the same values."""

    OVERWORLD = 0
    NETHER = 1
    END = 2
    FORTRESS = 3


@table
class Box(Struct):
    """An axis-aligned box, from its lowest corner to its highest."""

    x0: f64
    y0: f64
    z0: f64
    x1: f64
    y1: f64
    z1: f64


@table
class Shape(Struct):
    """The geometry and textures of a block with one data value."""

    count: u8  # entries of `boxes` in use
    turns: u8  # quarter turns of the top texture
    support: u8  # the Face towards the block that it rests on or hangs from
    partner: u8  # the Face towards its other half, or NO_FACE
    textures: Annotated[Array[u16], 6]  # by Face: an index into the texture atlas
    boxes: Annotated[Array[Box], 2]  # for collision and aiming, in blocks from the cell's lowest corner


@table
class Drop(Struct):
    """One entry of a loot table: `least` to `most` of an item, inclusive, with a probability of `chance`."""

    item: u16  # an Item id; 0 in an unused entry
    least: u8
    most: u8
    by_player: flag  # a mob drops it only if a player killed it
    chance: f64


@table
class BlockDef(Struct):
    """The definition of one type of block, from blocks.toml."""

    form: u8  # a Form
    solid: flag  # entities collide with it
    behaviour: u8  # a Behaviour
    opacity: u8  # 0 lets light through, OPAQUE stops it, and anything between dims sky light
    emits: u8  # the level of block light that it gives, 0 to 15
    varies: flag  # its shape depends on its data value
    fragile: flag  # fluid washes it away
    yields: flag  # it is replaceable: a placed or falling block takes its cell
    needs: u8  # a Needs
    catches: u8  # flammability: how readily the air next to it ignites
    burns: u8  # how readily fire next to it burns it away
    least_xp: u8  # the range of experience for mining it
    most_xp: u8
    tool: u8  # the Tool that mines it faster
    tier: i16  # the lowest harvest level that gets a drop; -1 if a hand will do
    shape: u16  # its first entry in Content.shapes; add the data value if it `varies`
    # its data value when placed, by 4 * the Face that it is put against + the player's yaw in quarter turns
    placed: Annotated[Array[u8], 24]
    counts_as: u8  # the Block that it is a species of, as birch logs are of LOG; or else its own id
    tint: u8  # a Tint
    tree: u8  # for a sapling: what it grows into, as an index into Content.trees
    hurts: u8  # the damage of touching it, in half hearts
    slippery: flag
    is_fence: flag  # its shape follows its neighbours, and it is 1.5 high to bodies
    melts: flag  # it turns to water in block light, or when it is mined over anything but air
    hardness: f64  # sets the time to mine it; negative if it cannot be mined
    blast: f64  # its resistance to explosions
    drops: Annotated[Array[Drop], 2]  # at most one of these drops


@table
class Ingredient(Struct):
    """One ingredient of a crafting recipe."""

    item: u16  # an Item id; 0 in an unused entry
    last: u16  # any id from `item` to this one will do
    count: u8


@table
class Recipe(Struct):
    """The crafting recipe of one item, as ingredient counts without a pattern."""

    count: u8  # how many it makes; 0 if the item has no recipe
    needs_table: flag  # it needs a crafting table
    reversible: flag  # another recipe gives the ingredients back
    regional: flag  # it makes an item of the biomes out of others, so the craft verb has it only if Task.all_recipes
    dimensional: flag  # the craft verb has it only if Task.dimensions
    has_second: flag  # ItemDef.second_recipe makes the item too. A task that replaces this recipe removes that one
    ingredients: Annotated[Array[Ingredient], 3]


@table
class ItemDef(Struct):
    """The definition of one type of item, from items.toml and recipes.toml."""

    stack: u8  # the largest stack; 0 for an id that is not an item
    block: u8  # the Block that it places, or 0
    spawns: u8  # the Kind of entity that using it throws or places, or 0
    tool: u8  # a Tool
    level: u8  # a tool's harvest level: see BlockDef.tier
    damage: u8  # of a melee hit, in half hearts
    wear_per_block: u8  # durability lost by mining a block
    wear_per_hit: u8  # durability lost by hitting an entity
    worn: u8  # 1 + its armour slot, or 0 if it is not armour
    protection: u8  # armour points
    hunger: u8  # food points that eating it restores
    always_edible: flag  # it can be eaten with a full food bar
    leaves: u16  # the Item that remains after it is eaten, poured or burnt, or 0
    durability: u16  # the wear at which it breaks; 0 if it does not wear
    smelts_to: u16  # the Item that a furnace makes of it, or 0
    burn_ticks: u16  # how long it burns as fuel; 0 if it is not fuel
    texture: u16  # its icon, as an index into the texture atlas
    speed: f64  # a tool's multiplier of mining speed, on the blocks that it suits
    saturation: f64  # that eating it restores
    smelting_xp: f64  # experience for smelting one
    recipe: Recipe
    second_recipe: Recipe  # if `recipe.has_second`: the craft verb uses it when `recipe` cannot be paid for


@table
class Part(Struct):
    """One box of an entity's model, from models.toml. Lengths are in sixteenths of a block, and angles in degrees."""

    box: Box  # relative to the pivot
    pivot_x: f64
    pivot_y: f64
    pivot_z: f64
    tilt: f64  # a fixed rotation about x
    swing: f64  # the amplitude of the walk animation about x
    seated: f64  # extra tilt while the entity rides
    splay: f64  # a fixed rotation about y
    sway: f64  # the amplitude of the walk animation about y
    roll: f64  # a fixed rotation about z
    flap: f64  # the amplitude of flapping about z, while off the ground
    looks: flag  # it turns with the entity's gaze
    worn: flag  # it shows only while the entity carries its item
    dyed: flag  # it is tinted with the colour of that item, or of a player's team
    skin_u: u8  # where its unfolded box starts on the skin, in texels
    skin_v: u8
    spin: i8  # about y, in each tick
    beat: u8  # the degrees a tick of a steady cycle that drives `swing`, `sway` and `flap`; or 0
    role: u8  # a Role


@table
class WeightedTable(Struct):
    """A table for a weighted random choice among ids: see `weighted_choice`."""

    count: u8  # entries of `tickets` in use: the sum of the weights
    tickets: Annotated[Array[u16], 64]  # each id, repeated as many times as its weight


@table
class SpawnTable(Struct):
    """A table for a weighted random choice of the kind of a natural spawn. It is a longer `WeightedTable`."""

    count: u16  # entries of `tickets` in use: the sum of the weights
    tickets: Annotated[Array[u8], MAX_SPAWN_WEIGHT]  # each Kind, repeated as many times as its weight


@table
class SpawnEntry(Struct):
    """One kind in the list of a Habitat's natural spawns."""

    kind: u8
    least: u8  # the range of the size of a pack
    most: u8
    weight: f64  # in the overworld, in the units of `Content.monsters`, which is drawn from together with the list
    chance: f64  # that a draw of it stands


@table
class SpawnList(Struct):
    """The natural spawns of one Habitat, in a world with dimensions."""

    count: u8  # entries of `entries` in use
    weight: f64  # their sum
    entries: Annotated[Array[SpawnEntry], 8 + len(PACK_KINDS)]


@table
class KindDef(Struct):
    """The definition of one kind of entity, from entities.toml. Lengths are in blocks."""

    group: u8  # a Group
    burns_by_day: flag  # sunlight sets it on fire
    night_hunter: flag  # it senses players through walls, and is neutral in the light
    flutters: flag  # it falls slowly, and takes no fall damage
    indestructible: flag
    glows: flag  # it is drawn at full brightness
    dimensional: flag  # only a world with dimensions has it. The next eight fields are read only in such a world
    fireproof: flag  # fire and lava do not hurt it
    flies: flag  # it has no gravity, and takes no fall damage
    neutral: flag  # it attacks only while it is angry
    teleports: flag  # it is angered by a player's gaze, and teleports to chase, to flee and to dodge
    hurt_by_water: flag
    persistent: flag  # a monster that is parked in place of despawning, and that stays on peaceful difficulty
    armour: u8  # in points, each of which stops 4% of an attack
    rally: u8  # a player's hit angers all of its kind within this distance
    part_count: u8  # entries of `parts` in use
    least_xp: u8  # the range of experience for killing it
    most_xp: u8
    fuse: i16  # ticks from the start of its fuse to its explosion
    lifetime: i16  # ticks after which it despawns; 0 for no limit
    goals: Annotated[Array[u8], 6]  # Goals, in order of priority, padded with Goal.WANDER
    half_width: f64  # of its bounding box
    height: f64
    eye: f64  # the height of its eyes
    health: f64  # at full, in half hearts
    speed: f64  # a mob's movement attribute, or a projectile's launch speed in blocks per tick
    damage: f64  # of one hit, in half hearts; an arrow's is multiplied by its speed
    blast: f64  # the power of its explosion
    seat: f64  # the height of a rider's feet
    gravity: f64  # a projectile's, in blocks per tick squared
    drag: f64  # the fraction of a projectile's velocity that is kept each tick
    water_drag: f64  # the same in water
    scale: f64  # of its model
    radius: f64  # it is simulated within this distance of a player, or within SIMULATED_RADIUS if that is more
    sight: f64  # it follows a target within this distance, or within CHASE_RANGE if that is more
    angry_speed: f64  # its `speed` while it is angry
    step: f64  # it walks up a step of this height, or of a player's if that is more
    thrust: f64  # a projectile's acceleration along its aim, in blocks per tick squared
    carries: WeightedTable  # the Item that it starts with
    drops: Annotated[Array[Drop], 2]  # all of these drop on its death
    parts: Annotated[Array[Part], 12]  # its box model


@table
class Ore(Struct):
    """How one ore is generated, from ores.toml: see sim/worldgen/ores.py."""

    block: u8  # a Block id
    below: u8  # veins lie below this height
    chance: u16  # of a vein in one 4 x 4 x 4 cell, out of 65,536
    # shapes: bit 16 y + 4 z + x is set for each block of the cell that is ore
    veins: Annotated[Array[i64], VEIN_VARIANTS]


@table
class TreeDef(Struct):
    """One kind of tree, from biomes.toml: see sim/worldgen/tree_shapes.py."""

    log: u8  # a Block id
    leaves: u8
    least: u8  # the range of its trunk's height, in logs
    most: u8
    bare: u8  # no leaves grow beside this many logs at the bottom
    conical: flag  # no layer of its crown has corners
    vines: u8  # the chance, out of 256, of a vine under a cell of the crown's rim
    widest: u8  # the greatest of `radii`
    layers: u8  # entries of `radii` in use
    radii: Annotated[Array[u8], 8]  # of the crown's layers, downwards from the one over the trunk


@table
class Plant(Struct):
    """One of a biome's plants."""

    block: u8  # a Block id
    below: u16  # it grows where a 16-bit draw is below this, and not below that of the plant before


@table
class BiomeDef(Struct):
    """One biome, from biomes.toml: see sim/worldgen/biome_map.py."""

    shape: i64  # a byte for each member of `ShapeByte`, so that one load gives them all
    top: u8  # the Block at the surface of dry ground
    soil: u8  # under that
    subsoil: u8  # between that and the stone
    patch: u8  # in patches, in place of `top` and `soil`; or 0
    bed: u8  # in place of `top` and `soil` under water
    bed_patch: u8  # in patches, in place of `bed`
    tree_chance: u8  # of a tree in one square of the grid, out of 256
    trees: Annotated[Array[u8], 16]  # indices into Content.trees, each repeated in proportion to its weight
    plant_chance: u16  # of any plant on one block, out of 65,536
    plants: Annotated[Array[Plant], 8]
    tints: Annotated[Array[u32], TINTS]  # by Tint - 1
    animals: Annotated[Array[u8], PACK_KINDS.stop]  # by Kind: the chance, out of 16, that a draw of it stands


class ShapeByte(IntEnum):
    """The bytes of `BiomeDef.shape`, from the lowest. Heights are from sea level, in quarters of a block."""

    ID = 0
    HEIGHT = 1  # the mean height of the ground or, for the ocean and rivers, its depth
    HILLS = 2  # the amplitude of broad noise
    ROUGHNESS = 3  # the amplitude of fine noise
    SNOW = 4  # the height from which snow lies and water freezes, in whole blocks, plus 128
    TREES = 5  # as BiomeDef.tree_chance


@table
class Offset(Struct):
    """An offset from one block to another."""

    x: i8
    y: i8
    z: i8


@table
class Content(Struct):
    """All the content tables. Each task has its own copy, since it may change recipes."""

    blocks: Annotated[Array[BlockDef], 256]  # by Block id
    items: Annotated[Array[ItemDef], ITEM_IDS]  # by Item id
    kinds: Annotated[Array[KindDef], PACK_KINDS.stop]  # by Kind id
    shapes: Annotated[Array[Shape], BLOCK_IDS + (32 + len(PACK_BLOCKS)) * DATA_VALUES]  # see BlockDef.shape
    ore_count: i64  # entries of `ores` in use
    ores: Annotated[Array[Ore], MAX_ORES]
    monsters: SpawnTable  # the Kinds of natural monster spawns
    animals: SpawnTable  # the Kinds of natural animal spawns
    habitats: Annotated[Array[SpawnList], len(Habitat)]  # by Habitat
    dungeon_mobs: WeightedTable  # the Kinds of dungeon spawners
    treasure: Annotated[Array[Drop], 12]  # the loot of a dungeon's chest, by slot
    fuels: Annotated[Array[u16], 32]  # the Items that the smelt verb burns, in order of preference; 0 ends the list
    nearby: Annotated[Array[Offset], WITHIN_FOUR_STEPS]  # offsets from a block, by rising Manhattan distance
    trees: Annotated[Array[TreeDef], MAX_TREES]
    biomes: Annotated[Array[BiomeDef], MAX_BIOMES]  # by Biome id
