"""Random ticks: grass spreads, leaves decay, saplings, stalks and wheat grow, farmland dries and ice melts."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import WIDEST_CROWN, WITHIN_FOUR_STEPS, Behaviour, Needs, TreeDef
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import break_block, change_block
from voxelgym.sim.blocks.neighbour_updates import (
    MELTING_LIGHT,
    PLACED_LEAVES,
    REGROWTH_DELAY,
    RIPE,
    can_grass_spread,
    is_covered,
    nearby_cell,
    wake,
)
from voxelgym.sim.blocks.plant_support import can_stalk_grow
from voxelgym.sim.rng import RngStream, randint, rng_cell_tick, uniform
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.block_light import has_block_light, has_light
from voxelgym.sim.world.blocks import block_def_at, get_block, get_data
from voxelgym.sim.world.dimensions import is_in_nether
from voxelgym.sim.world.set_block import set_block
from voxelgym.sim.worldgen.tree_shapes import tree_part
from voxelgym.state.task import RuleParam
from voxelgym.state.world import HEIGHT, MINUTE, World

GROWING_LIGHT = 9  # the lowest light level at which plants grow
WETTEST = 7  # the data value of hydrated farmland
_WATER_REACH = 4  # how far water hydrates farmland, in blocks along x and z
_SEEDING_REACH = 2  # how far a ripe crop counts towards regrowth
_SECOND_STAGE = 8  # the data bit of a sapling that is ready to become a tree
_OLDEST_STALK = 15  # the data value from which the top of a cactus or of reeds grows


@rule
def _grows(w: World, x: int, y: int, z: int, odds: int) -> bool:
    """Return True one time in `odds`, if the cell above has enough light."""
    lucky = randint(rng_cell_tick(w, RngStream.GROWTH, x, y, z, 0), 1, odds) == 1
    return lucky and has_light(w, x, y + 1, z, GROWING_LIGHT, w.state.time)


@rule
def _tick_dirt(w: World, x: int, y: int, z: int) -> None:
    """Let grass spread to a dirt block, and then wake the blocks round it."""
    if can_grass_spread(w, x, y, z) and _grows(w, x, y, z, 3) and change_block(w, x, y, z, Block.GRASS, 0):
        for cell in range(27):
            wake(w, x + cell % 3 - 1, y + cell // 9 - 1, z + cell // 3 % 3 - 1, False)


@rule
def _tick_leaves(w: World, x: int, y: int, z: int) -> None:
    """Break leaves that have no log within four steps."""
    for number in range(WITHIN_FOUR_STEPS):
        near_x, near_y, near_z = nearby_cell(w, x, y, z, number)
        if block_def_at(w, near_x, near_y, near_z).counts_as == Block.LOG:
            return
    break_block(w, x, y, z, True)


@rule
def _grow_tree(w: World, tree: TreeDef, x: int, y: int, z: int) -> None:
    """Replace a sapling with a tree, without any vines, if there is room for the trunk."""
    height, side = randint(rng_cell_tick(w, RngStream.GROWTH, x, y, z, 1), tree.least, tree.most), 2 * WIDEST_CROWN + 1
    for rise in range(1, height + 1):
        above = block_def_at(w, x, y + rise, z).counts_as
        if y + rise >= HEIGHT or (above != Block.AIR and above != Block.LEAVES):
            return
    for cell in range(side * side * (height + 1)):
        dx, dy, dz = cell % side - WIDEST_CROWN, cell // (side * side), cell // side % side - WIDEST_CROWN
        block = tree_part(w, tree, x + dx, y + dy, z + dz, dx, dy, dz, height)
        if block == tree.log or (block == tree.leaves and get_block(w, x + dx, y + dy, z + dz) == Block.AIR):
            set_block(w, x + dx, y + dy, z + dz, block, 0)
    wake(w, x, y - 1, z, False)


@rule
def _tick_sapling(w: World, x: int, y: int, z: int) -> None:
    if _grows(w, x, y, z, 7):
        sapling = get_block(w, x, y, z)
        if get_data(w, x, y, z) & _SECOND_STAGE:
            _grow_tree(w, w.content.trees[w.content.blocks[sapling].tree], x, y, z)
        else:
            set_block(w, x, y, z, sapling, _SECOND_STAGE)


@rule
def _tick_stalk(w: World, x: int, y: int, z: int) -> None:
    """Age the top of a cactus or of reeds, and add a block on it at every 16th tick."""
    if can_stalk_grow(w, x, y, z):
        stalk, age = get_block(w, x, y, z), get_data(w, x, y, z)
        set_block(w, x, y, z, stalk, 0 if age == _OLDEST_STALK else age + 1)
        if age == _OLDEST_STALK:
            change_block(w, x, y + 1, z, stalk, 0)


@rule
def _tick_crop(w: World, x: int, y: int, z: int) -> None:
    """Give wheat a chance to grow by one stage, which is higher with more and wetter farmland round it."""
    quarters = 4  # fertility * 4: 1, plus 1 on dry farmland or 3 on wet, plus a quarter of that for each neighbour
    for cell in range(9):
        soil_x, soil_z = x + cell % 3 - 1, z + cell // 3 - 1
        if get_block(w, soil_x, y - 1, soil_z) == Block.FARMLAND:
            quarters += (3 if get_data(w, soil_x, y - 1, soil_z) > 0 else 1) * (4 if cell == 4 else 1)
    if _grows(w, x, y, z, 100 // quarters + 1):
        set_block(w, x, y, z, Block.WHEAT_CROP, min(get_data(w, x, y, z) + 1, RIPE))


@rare_rule
def is_watered(w: World, x: int, y: int, z: int) -> bool:
    """Return whether there is water within 4 blocks along x and z, at this height or one above."""
    side = 2 * _WATER_REACH + 1
    for cell in range(2 * side * side):
        dx, dz = cell % side - _WATER_REACH, cell // side % side - _WATER_REACH
        if block_def_at(w, x + dx, y + cell // (side * side), z + dz).behaviour == Behaviour.WATER:
            return True
    return False


@rule
def _tick_farmland(w: World, x: int, y: int, z: int) -> None:
    """Hydrate or dry farmland. It turns to dirt under a solid block, or once it is dry and has no crop."""
    wetness, above = WETTEST if is_watered(w, x, y, z) else get_data(w, x, y, z) - 1, block_def_at(w, x, y + 1, z)
    if above.solid or (wetness < 0 and above.behaviour != Behaviour.CROP):
        change_block(w, x, y, z, Block.DIRT, 0)
    else:
        set_block(w, x, y, z, Block.FARMLAND, max(wetness, 0))


@rule
def _regrow(w: World, x: int, y: int, z: int) -> None:
    """Give bare farmland a chance of a ripe crop, in proportion to the ripe crops near it.

    This replaces `_tick_farmland` in a task with RuleParam.REGROWTH, so there farmland never dries.
    """
    side, ripe = 2 * _SEEDING_REACH + 1, 0
    for cell in range(side * side):
        crop_x, crop_z = x + cell % side - _SEEDING_REACH, z + cell // side - _SEEDING_REACH
        ripe += get_block(w, crop_x, y + 1, crop_z) == Block.WHEAT_CROP and get_data(w, crop_x, y + 1, crop_z) >= RIPE
    chance = ripe * rule_param(w, RuleParam.REGROWTH) * REGROWTH_DELAY / MINUTE
    if uniform(rng_cell_tick(w, RngStream.GROWTH, x, y, z, 0)) < chance and get_block(w, x, y + 1, z) == Block.AIR:
        set_block(w, x, y + 1, z, Block.WHEAT_CROP, RIPE)


@rare_rule
def random_tick(w: World, behaviour: int, x: int, y: int, z: int) -> None:
    """Run a block's random tick, by its Behaviour, and schedule the next if it could still change."""
    if behaviour == Behaviour.GRASS and is_covered(w, x, y, z):
        change_block(w, x, y, z, Block.DIRT, 0)
    elif behaviour == Behaviour.DIRT:
        _tick_dirt(w, x, y, z)
    elif behaviour == Behaviour.LEAVES and not get_data(w, x, y, z) & PLACED_LEAVES:
        _tick_leaves(w, x, y, z)
    elif behaviour == Behaviour.SAPLING and block_def_at(w, x, y, z).needs == Needs.SOIL:
        _tick_sapling(w, x, y, z)
    elif behaviour == Behaviour.SAPLING:
        _tick_stalk(w, x, y, z)
    elif behaviour == Behaviour.CROP:
        _tick_crop(w, x, y, z)
    elif behaviour == Behaviour.FARMLAND and rule_param(w, RuleParam.REGROWTH) > 0.0:
        _regrow(w, x, y, z)
    elif behaviour == Behaviour.FARMLAND:
        _tick_farmland(w, x, y, z)
    elif block_def_at(w, x, y, z).melts and has_block_light(w, x, y, z, MELTING_LIGHT):
        change_block(w, x, y, z, Block.AIR if is_in_nether(x) else Block.WATER, 0)
    wake(w, x, y, z, False)
