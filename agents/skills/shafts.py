"""Shafts: going straight down to some depth, from dry land or from the sea, and straight up to the surface."""

from typing import NamedTuple

import numpy as np

from voxelgym import Block

from .actions import Script, SkillFailed
from .block_types import WATER
from .controller import Controller
from .geometry import Cell, cell_of, direction
from .pathfinding import TOP, BlockMap, beside
from .walking import Walker

_RADII = 12, 28  # blocks round a place, in which to look for a shaft
_DEEPEST_DIVE, _DIVE_COST = 22, 3  # blocks of water; and blocks of tunnel that it would rather dig than dive one
_TREE = Block.LOG, Block.LEAVES
_PLUGS = "cobblestone", "dirt", "netherrack"
_PLUG_PITCH = -60  # from the middle of a shaft, this aims at the wall of the cell overhead
_SLACK = 0.14  # blocks off the middle of a shaft; a body fits up to 0.2
_FULL_AIR, _DOWN_TICKS, _UP_TICKS, _JUMP_TICKS, _SPARE_TICKS = 300, 16, 60, 12, 100  # down and up are for each block
_DIGS_AHEAD = 4  # blocks over the feet that it clears before it looks down again


class Shaft(NamedTuple):
    """A column that is solid all round from `ground` down to `bottom`."""

    mouth: Cell  # where the feet are at the start: on the ground, or in the top of the water over it
    ground: int  # the y of the first block to dig, not counting ice
    bottom: int  # the y of the feet at the end


def find_shaft(walker: Walker, place: Cell) -> Shaft | None:
    """Return the shaft that ends nearest to a cell and at its height, or None. It prefers land to deep water."""
    x, y, z = place
    for radius in _RADII:
        block_map = BlockMap(walker.controller.world, (x - radius, y - 1, z - radius), (x + radius, TOP, z + radius))
        firm, heights = block_map.solid & (block_map.blocks != Block.ICE), np.arange(block_map.blocks.shape[1])[:, None]
        ground = (firm * heights).max(axis=1)
        surface = ((~block_map.open | block_map.water) * heights).max(axis=1)
        flawed = (~firm & (heights <= ground[:, None])) | (beside(~firm) & (heights < ground[:, None]))
        flawed |= block_map.lava | block_map.any_of((*_TREE, Block.STONE_BRICKS))
        fits = ~(flawed | walker.blocked(block_map)).any(axis=1) & (surface - ground <= _DEEPEST_DIVE)
        fits[[0, -1]] = fits[:, [0, -1]] = False
        if len(columns := np.argwhere(fits)):
            costs = np.abs(columns - radius).sum(axis=1) + _DIVE_COST * (surface - ground)[fits]
            i, k = columns[costs.argmin()].tolist()
            top = int(surface[i, k]) + (not block_map.water[i, surface[i, k], k])
            return Shaft((x - radius + i, y - 1 + top, z - radius + k), y - 1 + int(ground[i, k]), y)
    return None


def step_to_middle(controller: Controller, cell: Cell) -> str | None:
    """Return the step that makes the player come to rest over the middle of a cell, or None if it will."""
    player = controller.player
    (x, _, z), (vx, _, vz), (ahead_x, _, ahead_z) = player.pos, player.vel, direction(player.yaw)
    coasting = 5.0 if controller.swimming else 2.2
    dx, dz = cell[0] + 0.5 - x - coasting * vx, cell[2] + 0.5 - z - coasting * vz
    ahead, left = dx * ahead_x + dz * ahead_z, dx * ahead_z - dz * ahead_x
    if max(abs(ahead), abs(left)) <= _SLACK:
        return None
    return ("forward" if ahead > 0 else "back") if abs(ahead) > abs(left) else "left" if left > 0 else "right"


def _plug(controller: Controller) -> Script:
    """Close a shaft over the player's head, which keeps out water and monsters."""
    if item := next(filter(controller.player.count, _PLUGS), None):
        yield from controller.face(controller.player.yaw, _PLUG_PITCH)
        yield f"place_{item}"


def descend(controller: Controller, shaft: Shaft) -> Script:
    """Go down a shaft from near its mouth. It must not be broken off for air. Fails if it takes too long."""
    player, world, (x, top, z) = controller.player, controller.world, shaft.mouth
    for _ in range(_SPARE_TICKS):
        if turn := controller.turn(90 * round(player.yaw / 90), 90):
            yield from (turn, "hop") if controller.swimming else (turn,)
        elif player.air < _FULL_AIR and world.get_block(*cell_of(controller.eye)) in WATER:
            yield "hop"
        else:
            break
    deadline, is_plugged = world.tick + _SPARE_TICKS + _DOWN_TICKS * (top - shaft.bottom), False
    while (y := controller.feet[1]) > shaft.bottom or not player.on_ground:
        if world.tick > deadline or max(abs(player.pos[0] - x - 0.5), abs(player.pos[2] - z - 0.5)) > 4:
            raise SkillFailed
        if not is_plugged and y + 2 < shaft.ground and player.on_ground:
            is_plugged = True
            yield from _plug(controller)
        elif step := (y > shaft.ground and step_to_middle(controller, shaft.mouth)) or controller.turn(player.yaw, 90):
            yield step
        elif player.on_ground and not controller.is_clear((x, y - 1, z)):
            yield from controller.equip_for(world.get_block(x, y - 1, z))
            yield "attack"
        else:
            yield "noop"


def pillar_up(controller: Controller) -> Script:
    """Jump, and land on a block of cobblestone. Fails if none could be placed."""
    player, (x, y, z) = controller.player, controller.feet
    yield from controller.face(player.yaw, 90)
    for _ in range(_JUMP_TICKS):
        yield "pillar"
        if not controller.is_clear((x, y, z)):
            yield from controller.settle()
            return
    raise SkillFailed


def ascend(controller: Controller) -> Script:
    """Dig and pillar straight up, out of the ground or into the sea. Fails if a fluid would flow in on the way."""
    player, world, (x, bottom, z) = controller.player, controller.world, controller.feet
    block_map = BlockMap(world, (x - 1, bottom, z - 1), (x + 1, TOP, z + 1))
    depth = int((block_map.solid & ~block_map.any_of(_TREE))[1, :, 1].nonzero()[0].max(initial=-1)) + 1
    if block_map.lava.any() or beside(block_map.water)[1, 2 : max(depth - 3, 0), 1].any():
        raise SkillFailed
    yield from controller.face(90 * round(player.yaw / 90))
    deadline = world.tick + _SPARE_TICKS + _UP_TICKS * depth
    while (y := controller.feet[1]) < bottom + depth:
        ahead = _DIGS_AHEAD if player.pitch < 0 else 2
        overhead = [cell for rise in range(1, ahead + 1) if not controller.is_clear(cell := (x, y + rise, z))]
        if world.tick > deadline or max(abs(player.pos[0] - x - 0.5), abs(player.pos[2] - z - 0.5)) > 1:
            raise SkillFailed
        if step := step_to_middle(controller, (x, y, z)):
            yield step
        elif overhead:
            yield from controller.equip_for(world.get_block(*overhead[0]))
            yield controller.turn(player.yaw, -90) or "attack"
        elif controller.swimming or world.get_block(x, y + 1, z) in WATER or not controller.is_clear((x, y, z)):
            yield "hop"
        else:
            yield from pillar_up(controller)
