"""Aiming: the block or entity under a player's crosshair, and the blocks within its reach."""

import math

from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.raycast import NEVER, Ray, RayFilter, hit_block, hit_entity
from voxelgym.sim.world.block_index import indexed_block, indexed_blocks_in
from voxelgym.state.entity import NOBODY
from voxelgym.state.world import HEIGHT, World

BLOCK_REACH = 4.5
CREATURE_REACH = 3.0
_REACH_CELLS = math.ceil(BLOCK_REACH)
AIM_MARGIN = 0.1  # round a creature's box

# The distance (NEVER for nothing); the index of a creature, or else NOBODY; and a block's x, y, z and Face.
Aim = tuple[float, int, int, int, int, int]


@rule
def view_ray(w: World, index: int) -> Ray:
    """Return the ray from player `index`'s eyes along its view, with a direction of unit length."""
    body = w.entities[index]
    dx, dy, dz = direction(body.yaw, body.pitch)
    return body.x, eye_y(w, body), body.z, dx, dy, dz


@rare_rule
def aim_of(w: World, index: int) -> Aim:
    """Return the nearest block or entity that is under player `index`'s crosshair and within reach."""
    ray = view_ray(w, index)
    distance, x, y, z, face = hit_block(w, ray, BLOCK_REACH, RayFilter.SHAPES)
    creature_distance, creature = hit_entity(w, ray, min(distance, CREATURE_REACH), index, AIM_MARGIN, False)
    return distance if creature == NOBODY else creature_distance, creature, x, y, z, face


@rule
def is_on_block(aim: Aim) -> bool:
    """Return whether an Aim is at a block, as opposed to an entity or nothing."""
    return aim[0] != NEVER and aim[1] == NOBODY


@rule
def distance_to_block(w: World, index: int, x: int, y: int, z: int) -> float:
    """Return the distance from player `index`'s eyes to the nearest point of a cell."""
    body = w.entities[index]
    eye = eye_y(w, body)
    dx, dy, dz = (
        max(x - body.x, body.x - x - 1, 0.0),
        max(y - eye, eye - y - 1, 0.0),
        max(z - body.z, body.z - z - 1, 0.0),
    )
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@rare_rule
def nearest_in_reach(w: World, index: int, first: int, last: int) -> tuple[bool, int, int, int]:
    """Return (found, x, y, z) for the nearest block within a player's reach that has an id from `first` to `last`.

    Walls do not matter. It finds only the kinds of block that sim/world/block_index.py lists, such as furnaces.
    """
    body = w.entities[index]
    x, y, z = floor(body.x), floor(eye_y(w, body)), floor(body.z)
    least, found = BLOCK_REACH + 1e-9, (False, 0, 0, 0)
    for chunk_z in range((z - _REACH_CELLS) & ~15, z + _REACH_CELLS + 1, 16):
        for chunk_x in range((x - _REACH_CELLS) & ~15, x + _REACH_CELLS + 1, 16):
            bottom, top = min(max(y - _REACH_CELLS, 0), HEIGHT), min(max(y + _REACH_CELLS + 1, 0), HEIGHT)
            run = indexed_blocks_in(w, chunk_x, chunk_z, bottom, top)
            for number in range(run[0]):
                at_x, at_y, at_z, block = indexed_block(w, run, number)
                if first <= block <= last:
                    distance = distance_to_block(w, index, at_x, at_y, at_z)
                    if distance < least:
                        least, found = distance, (True, at_x, at_y, at_z)
    return found
