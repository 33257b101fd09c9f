"""Neighbour updates: decide which blocks need a scheduled update after a change near them.

To *wake* a block is to check whether it could change and, only if so, to schedule its update. Stable blocks therefore
cost nothing.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import (
    OPAQUE,
    WITHIN_TWO_STEPS,
    Behaviour,
    BlockDef,
    Face,
    Form,
    Needs,
    Shape,
)
from voxelgym.jit import lowest_bit, rare_rule, rule
from voxelgym.sim.blocks.plant_support import can_stalk_grow, has_plant_support
from voxelgym.sim.blocks.portal_frames import may_light_portal
from voxelgym.sim.blocks.redstone_power import is_on
from voxelgym.sim.blocks.schedule import CHECK_PORTAL, keep_scheduled, schedule, schedule_random_tick
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.blocks import (
    behaviour_in_row,
    block_def_at,
    face_neighbour,
    get_block,
    get_data,
    neighbour_def,
    shape_at,
)
from voxelgym.sim.world.dimensions import has_dimensions, is_in_nether
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

# Ticks from waking a block to its update. PRESS_TICKS is how long a button or a pressure plate stays on.
WATER_DELAY, LAVA_DELAY, FALL_DELAY, FIRE_DELAY, TORCH_DELAY, PRESS_TICKS = 5, 30, 2, 20, 2, 20
_NETHER_LAVA_DELAY = 10
SPAWNER_DELAY = 20  # before a spawner first checks for a nearby player, and between checks
REGROWTH_DELAY = 20  # between the chances of bare farmland to regrow a crop
LEAF_REACH = 4  # leaves decay if no log is within this many steps
MELTING_LIGHT = 9  # the lowest level of block light that melts ice
RIPE = 7  # the data value of fully grown wheat
PLACED_LEAVES = 4  # the data bit of leaves that never decay
_MAX_LEVEL_TO_SOLIDIFY = 4  # lava with a higher (shallower) level does not turn to cobblestone


@rare_rule
def is_supported(w: World, block_def: BlockDef, shape: Shape, x: int, y: int, z: int) -> bool:
    """Return whether a block has what it `needs` to rest on or hang from. A door's upper half always does."""
    if block_def.needs == Needs.NOTHING or shape.partner == Face.BOTTOM:
        return True
    x, y, z = face_neighbour(x, y, z, shape.support)
    base = get_block(w, x, y, z)
    if block_def.needs > Needs.FARMLAND:
        return has_plant_support(w, block_def.needs, base, x, y, z)
    if block_def.needs == Needs.SOLID:
        return w.content.blocks[base].form == Form.CUBE
    return base == Block.FARMLAND or (block_def.needs == Needs.SOIL and (base == Block.GRASS or base == Block.DIRT))


@rule
def is_floodable(block_def: BlockDef) -> bool:
    """Return whether fluid can flow into this type of block: air, or something that it washes away."""
    return block_def.form == Form.NONE or block_def.fragile


@rule
def should_solidify(w: World, x: int, y: int, z: int) -> bool:
    """Return whether the lava in a cell is deep enough to solidify, and has water above it or at a side."""
    for face in range(6 if get_data(w, x, y, z) <= _MAX_LEVEL_TO_SOLIDIFY else 0):
        if face != Face.BOTTOM and neighbour_def(w, x, y, z, face).behaviour == Behaviour.WATER:
            return True
    return False


@rule
def _wake_fluid(w: World, fluid: int, x: int, y: int, z: int) -> None:
    """Schedule a fluid's update, unless it is a still source with nowhere to flow."""
    if fluid == Behaviour.LAVA and should_solidify(w, x, y, z):
        schedule(w, x, y, z, fluid, 1)
        return
    may_flow = get_data(w, x, y, z) != 0 or get_block(w, x, y, z) & 1 == 0  # the even ids are the flowing ones
    for face in range(6):
        if not may_flow and face != Face.TOP and (y > 0 or face != Face.BOTTOM):
            block_def = neighbour_def(w, x, y, z, face)
            may_flow = is_floodable(block_def) or (fluid == Behaviour.LAVA and block_def.behaviour == Behaviour.WATER)
    if may_flow:
        lava_delay = _NETHER_LAVA_DELAY if is_in_nether(x) else LAVA_DELAY
        schedule(w, x, y, z, fluid, WATER_DELAY if fluid == Behaviour.WATER else lava_delay)


@rule
def is_covered(w: World, x: int, y: int, z: int) -> bool:
    """Return whether the block above is opaque or a fluid, so that grass cannot live here."""
    above = block_def_at(w, x, y + 1, z)
    return above.opacity == OPAQUE or above.form == Form.FLUID


@rare_rule
def can_grass_spread(w: World, x: int, y: int, z: int) -> bool:
    """Return whether grass can spread to a dirt block: it is uncovered, with grass in the 3 x 3 x 3 cells round it."""
    for cell in range(0 if is_covered(w, x, y, z) else 27):
        if get_block(w, x + cell % 3 - 1, y + cell // 9 - 1, z + cell // 3 % 3 - 1) == Block.GRASS:
            return True
    return False


@rule
def _may_grow(w: World, block_def: BlockDef, x: int, y: int, z: int) -> bool:
    """Return whether a random tick could change this block."""
    behaviour = block_def.behaviour
    if behaviour == Behaviour.GRASS:
        return is_covered(w, x, y, z)
    if behaviour == Behaviour.DIRT:
        return can_grass_spread(w, x, y, z)
    if behaviour == Behaviour.CROP:
        return get_data(w, x, y, z) < RIPE
    if behaviour == Behaviour.SAPLING:
        return block_def.needs == Needs.SOIL or can_stalk_grow(w, x, y, z)
    return behaviour == Behaviour.FARMLAND or block_def.melts


@rare_rule
def wake(w: World, x: int, y: int, z: int, check_support: bool) -> int:
    """Schedule a block's update if it could change, and return its Behaviour.

    With `check_support`, a block that has lost its support is scheduled too, and will break.
    """
    block_def = block_def_at(w, x, y, z)
    behaviour = block_def.behaviour
    if check_support and block_def.needs and not is_supported(w, block_def, shape_at(w, block_def, x, y, z), x, y, z):
        schedule(w, x, y, z, behaviour, 1)
    elif block_def.form == Form.FLUID:
        _wake_fluid(w, behaviour, x, y, z)
    elif behaviour == Behaviour.FALLS:
        if y > 0 and block_def_at(w, x, y - 1, z).yields:
            schedule(w, x, y, z, behaviour, FALL_DELAY)
    elif behaviour == Behaviour.FIRE and has_dimensions(w) and may_light_portal(w, x, y, z):
        schedule(w, x, y, z, CHECK_PORTAL, 0)
    elif behaviour == Behaviour.FIRE:
        schedule(w, x, y, z, behaviour, FIRE_DELAY)
    elif behaviour == Behaviour.RAIL:
        schedule(w, x, y, z, behaviour, 0)
    elif behaviour == Behaviour.SPAWNER:
        keep_scheduled(w, x, y, z, behaviour, SPAWNER_DELAY)
    elif behaviour >= Behaviour.BUTTON:
        if is_on(w, block_def, x, y, z):
            schedule(w, x, y, z, behaviour, PRESS_TICKS)
    elif behaviour == Behaviour.FARMLAND and rule_param(w, RuleParam.REGROWTH) > 0.0:
        if get_block(w, x, y + 1, z) == Block.AIR:
            keep_scheduled(w, x, y, z, behaviour, REGROWTH_DELAY)
    elif _may_grow(w, block_def, x, y, z):
        schedule_random_tick(w, x, y, z, behaviour)
    return behaviour


@rare_rule
def wake_neighbours(w: World, x: int, y: int, z: int) -> int:
    """Wake a block's six neighbours. Returns their highest Behaviour, which shows whether any is redstone."""
    highest = 0
    for face in range(6):
        next_x, next_y, next_z = face_neighbour(x, y, z, face)
        highest = max(highest, wake(w, next_x, next_y, next_z, True))
    return highest


@rule
def nearby_cell(w: World, x: int, y: int, z: int, number: int) -> tuple[int, int, int]:
    """Return the position of cell `number` round a block, nearest first. Cell 0 is the block itself."""
    offset = w.content.nearby[number]
    return x + offset.x, y + offset.y, z + offset.z


@rule
def wake_leaf(w: World, x: int, y: int, z: int) -> None:
    """Schedule a decay check if the block is leaves that no player placed."""
    if block_def_at(w, x, y, z).behaviour == Behaviour.LEAVES and not get_data(w, x, y, z) & PLACED_LEAVES:
        schedule_random_tick(w, x, y, z, Behaviour.LEAVES)


@rare_rule
def wake_leaves(w: World, x: int, y: int, z: int) -> None:
    """Schedule a decay check for all leaves within LEAF_REACH steps of a log that has been removed.

    It goes in the schedule's sort order, so that few of its entries have to shift.
    """
    for dy in range(-LEAF_REACH, LEAF_REACH + 1):
        for dz in range(abs(dy) - LEAF_REACH, LEAF_REACH - abs(dy) + 1):
            reach = LEAF_REACH - abs(dy) - abs(dz)
            leaves = behaviour_in_row(w, x - reach, y + dy, z + dz, 2 * reach + 1, Behaviour.LEAVES)
            while leaves != 0:
                wake_leaf(w, x - reach + lowest_bit(leaves), y + dy, z + dz)
                leaves &= leaves - 1


@rare_rule
def wake_ice(w: World, x: int, y: int, z: int, emits: int) -> None:
    """Schedule a check for melting of all the ice that a new light source of this level may be bright enough at."""
    most = emits - MELTING_LIGHT
    for dy in range(-most, most + 1):
        for dz in range(abs(dy) - most, most - abs(dy) + 1):
            reach = most - abs(dy) - abs(dz)
            for dx in range(-reach, reach + 1):
                if block_def_at(w, x + dx, y + dy, z + dz).melts:
                    schedule_random_tick(w, x + dx, y + dy, z + dz, Behaviour.NONE)


@rare_rule
def wake_redstone(w: World, x: int, y: int, z: int, wires: bool) -> None:
    """Schedule the redstone torches, doors, TNT and, if `wires`, wire whose power may have changed.

    It covers every cell within two steps, since power passes through one block.
    """
    for number in range(WITHIN_TWO_STEPS):
        near_x, near_y, near_z = nearby_cell(w, x, y, z, number)
        behaviour = block_def_at(w, near_x, near_y, near_z).behaviour
        if behaviour == Behaviour.REDSTONE_TORCH:
            schedule(w, near_x, near_y, near_z, behaviour, TORCH_DELAY)
        elif behaviour == Behaviour.DOOR or behaviour == Behaviour.TNT or (wires and behaviour == Behaviour.WIRE):
            schedule(w, near_x, near_y, near_z, behaviour, 0)
