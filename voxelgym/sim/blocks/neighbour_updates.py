"""When a disturbed block needs an update. One that could not change is left out of the schedule."""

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
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.power import is_on
from voxelgym.sim.blocks.schedule import keep_scheduled, schedule, schedule_random_tick
from voxelgym.sim.rule_params import dial
from voxelgym.sim.world.blocks import beyond_face, block_def_at, get_block, get_data, row_beyond, shape_at
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

WATER_DELAY, LAVA_DELAY, FALL_DELAY, FIRE_DELAY, TORCH_DELAY, PRESS_TICKS = 5, 30, 2, 20, 2, 20
SPAWNER_DELAY = 20  # to its first look for a player, and between looks
REGROWTH_DELAY = 20
LEAF_REACH = 4  # steps from a log
RIPE = 7
PLACED_LEAVES = 4  # the data bit of leaves that never decay
_THINNEST_TO_SET = 4  # thinner lava does not turn to cobblestone


@rare_rule
def is_supported(w: World, row: BlockDef, shape: Shape, x: int, y: int, z: int) -> bool:
    if row.needs == Needs.NOTHING or shape.partner == Face.BOTTOM:
        return True
    x, y, z = beyond_face(x, y, z, shape.support)
    base = get_block(w, x, y, z)
    if row.needs == Needs.SOLID:
        return w.content.blocks[base].form == Form.CUBE
    return base == Block.FARMLAND or (row.needs == Needs.SOIL and (base == Block.GRASS or base == Block.DIRT))


@rule
def is_floodable(row: BlockDef) -> bool:
    return row.form == Form.NONE or row.fragile


@rule
def is_quenched(w: World, x: int, y: int, z: int) -> bool:
    """Whether lava is thick enough to set, and has water above it or at a side."""
    for face in range(6 if get_data(w, x, y, z) <= _THINNEST_TO_SET else 0):
        if face != Face.BOTTOM and row_beyond(w, x, y, z, face).behaviour == Behaviour.WATER:
            return True
    return False


@rule
def _wake_fluid(w: World, fluid: int, x: int, y: int, z: int) -> None:
    if fluid == Behaviour.LAVA and is_quenched(w, x, y, z):
        schedule(w, x, y, z, fluid, 1)
        return
    restless = get_data(w, x, y, z) != 0 or get_block(w, x, y, z) & 1 == 0  # the even ids are the flowing ones
    for face in range(6):
        if not restless and face != Face.TOP and (y > 0 or face != Face.BOTTOM):
            row = row_beyond(w, x, y, z, face)
            restless = is_floodable(row) or (fluid == Behaviour.LAVA and row.behaviour == Behaviour.WATER)
    if restless:
        schedule(w, x, y, z, fluid, WATER_DELAY if fluid == Behaviour.WATER else LAVA_DELAY)


@rule
def is_smothered(w: World, x: int, y: int, z: int) -> bool:
    """Whether what lies on a block keeps grass off it."""
    above = block_def_at(w, x, y + 1, z)
    return above.opacity == OPAQUE or above.form == Form.FLUID


@rare_rule
def can_green(w: World, x: int, y: int, z: int) -> bool:
    """Whether dirt is open, with grass near enough to spread to it."""
    for cell in range(0 if is_smothered(w, x, y, z) else 27):
        if get_block(w, x + cell % 3 - 1, y + cell // 9 - 1, z + cell // 3 % 3 - 1) == Block.GRASS:
            return True
    return False


@rule
def _may_grow(w: World, behaviour: int, x: int, y: int, z: int) -> bool:
    if behaviour == Behaviour.GRASS:
        return is_smothered(w, x, y, z)
    if behaviour == Behaviour.DIRT:
        return can_green(w, x, y, z)
    if behaviour == Behaviour.CROP:
        return get_data(w, x, y, z) < RIPE
    return behaviour == Behaviour.SAPLING or behaviour == Behaviour.FARMLAND


@rare_rule
def wake(w: World, x: int, y: int, z: int, check_support: bool) -> int:
    """Schedules a block if it has cause to change. Returns its Behaviour."""
    row = block_def_at(w, x, y, z)
    behaviour = row.behaviour
    if check_support and row.needs and not is_supported(w, row, shape_at(w, row, x, y, z), x, y, z):
        schedule(w, x, y, z, behaviour, 1)
    elif row.form == Form.FLUID:
        _wake_fluid(w, behaviour, x, y, z)
    elif behaviour == Behaviour.FALLS:
        if y > 0 and block_def_at(w, x, y - 1, z).yields:
            schedule(w, x, y, z, behaviour, FALL_DELAY)
    elif behaviour == Behaviour.FIRE:
        schedule(w, x, y, z, behaviour, FIRE_DELAY)
    elif behaviour == Behaviour.RAIL:
        schedule(w, x, y, z, behaviour, 0)
    elif behaviour == Behaviour.SPAWNER:
        keep_scheduled(w, x, y, z, behaviour, SPAWNER_DELAY)
    elif behaviour >= Behaviour.BUTTON:
        if is_on(w, row, x, y, z):
            schedule(w, x, y, z, behaviour, PRESS_TICKS)
    elif behaviour == Behaviour.FARMLAND and dial(w, RuleParam.REGROWTH) > 0.0:
        if get_block(w, x, y + 1, z) == Block.AIR:
            keep_scheduled(w, x, y, z, behaviour, REGROWTH_DELAY)
    elif _may_grow(w, behaviour, x, y, z):
        schedule_random_tick(w, x, y, z, behaviour)
    return behaviour


@rare_rule
def wake_neighbours(w: World, x: int, y: int, z: int) -> int:
    """Returns the highest Behaviour among them."""
    highest = 0
    for face in range(6):
        next_x, next_y, next_z = beyond_face(x, y, z, face)
        highest = max(highest, wake(w, next_x, next_y, next_z, True))
    return highest


@rule
def nearby_cell(w: World, x: int, y: int, z: int, number: int) -> tuple[int, int, int]:
    """The cells round a place, nearest first."""
    offset = w.content.nearby[number]
    return x + offset.x, y + offset.y, z + offset.z


@rule
def wake_leaf(w: World, x: int, y: int, z: int) -> None:
    if get_block(w, x, y, z) == Block.LEAVES and not get_data(w, x, y, z) & PLACED_LEAVES:
        schedule_random_tick(w, x, y, z, Behaviour.LEAVES)


@rare_rule
def wake_leaves(w: World, x: int, y: int, z: int) -> None:
    """Those that a log here was keeping alive, in the schedule's own order, so that few of its entries must shift."""
    for dy in range(-LEAF_REACH, LEAF_REACH + 1):
        for dz in range(abs(dy) - LEAF_REACH, LEAF_REACH - abs(dy) + 1):
            reach = LEAF_REACH - abs(dy) - abs(dz)
            for dx in range(-reach, reach + 1):
                wake_leaf(w, x + dx, y + dy, z + dz)


@rare_rule
def signal(w: World, x: int, y: int, z: int, wires: bool) -> None:
    """Tells what takes power within two steps, which is through one block, that the power may have changed."""
    for number in range(WITHIN_TWO_STEPS):
        near_x, near_y, near_z = nearby_cell(w, x, y, z, number)
        behaviour = block_def_at(w, near_x, near_y, near_z).behaviour
        if behaviour == Behaviour.REDSTONE_TORCH:
            schedule(w, near_x, near_y, near_z, behaviour, TORCH_DELAY)
        elif behaviour == Behaviour.DOOR or behaviour == Behaviour.TNT or (wires and behaviour == Behaviour.WIRE):
            schedule(w, near_x, near_y, near_z, behaviour, 0)
