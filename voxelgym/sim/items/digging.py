"""Digging (mining): how fast a tool breaks a block, and what happens when it does."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import BlockDef, Form, ItemDef, Tool
from voxelgym.jit import rule
from voxelgym.sim.blocks.changes import break_block, change_block
from voxelgym.sim.body.hunger import BREAK_COST, add_exhaustion
from voxelgym.sim.dragon.egg import is_dragon_egg, jump_egg
from voxelgym.sim.entities.drops import drop_xp
from voxelgym.sim.entities.hazards import eyes_in_water
from voxelgym.sim.events import record_mined
from voxelgym.sim.items.inventory import held_stack
from voxelgym.sim.items.stacks import wear_down
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.blocks import block_def_at, get_block
from voxelgym.sim.world.dimensions import is_in_nether
from voxelgym.state.entity import Entity
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

PAUSE_TICKS = 5  # after each block, before the next can be started
_DONE = 1.0 - 1e-9  # n steps of 1 / n may round to just under 1


@rule
def _can_harvest(block_def: BlockDef, tool: ItemDef) -> bool:
    """Return whether a block drops anything when it is broken with this tool."""
    return block_def.tier < 0 or (tool.tool == Tool.PICKAXE and tool.level >= block_def.tier)


@rule
def _progress_per_tick(w: World, body: Entity, block_def: BlockDef, tool: ItemDef) -> float:
    """Return the fraction of a block that one tick digs. It is 5 times slower under water, and again in mid-air."""
    if block_def.hardness == 0.0:
        return 1.0
    speed = rule_param(w, RuleParam.BREAK_SPEED) * (
        tool.speed if block_def.tool != Tool.NONE and tool.tool == block_def.tool else 1.0
    )
    if eyes_in_water(w, body):
        speed /= 5.0
    if not body.on_ground and not body.flying:
        speed /= 5.0
    return speed / (block_def.hardness * (30.0 if _can_harvest(block_def, tool) else 100.0))


@rule
def dig(w: World, index: int, x: int, y: int, z: int) -> float:
    """Dig the block at (x, y, z) for one tick. Return the progress, from 0 to 1, which is 0 again once it breaks."""
    player, body, block_def = w.players[index], w.entities[index], block_def_at(w, x, y, z)
    if player.dig_pause > 0 or block_def.hardness < 0.0 or w.task.no_digging:
        return 0.0
    if is_dragon_egg(w, x, y, z):
        jump_egg(w, x, y, z)
        player.dig_pause = PAUSE_TICKS + 1
        return 0.0
    tool = w.content.items[held_stack(player).item]
    same = x == player.dig_x and y == player.dig_y and z == player.dig_z
    progress = (player.dig_progress if same else 0.0) + _progress_per_tick(w, body, block_def, tool)
    player.dig_x, player.dig_y, player.dig_z = x, y, z
    if progress < _DONE:
        return progress
    block, harvested = get_block(w, x, y, z), _can_harvest(block_def, tool)
    if break_block(w, x, y, z, harvested):
        melts = block_def.melts and not is_in_nether(x)
        if melts and (block_def_at(w, x, y - 1, z).solid or block_def_at(w, x, y - 1, z).form == Form.FLUID):
            change_block(w, x, y, z, Block.WATER, 0)
        record_mined(w, player, block, harvested)
        if harvested:
            points = randint(rng_tick(w, RngStream.XP, body.serial, 0), block_def.least_xp, block_def.most_xp)
            drop_xp(w, points, x + 0.5, y + 0.25, z + 0.5)
        wear_down(w, held_stack(player), tool.wear_per_block if block_def.hardness > 0.0 else 0)
        add_exhaustion(player, BREAK_COST)
        player.dig_pause = PAUSE_TICKS + 1  # it counts down at the end of this tick too
    return 0.0
