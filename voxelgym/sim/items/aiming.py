"""What is under a player's crosshair."""

from voxelgym.jit import rare_rule
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.rays import NOBODY, hit_block, hit_creature
from voxelgym.state.world import World

BLOCK_REACH = 4.5
CREATURE_REACH = 3.0

# The distance (NEVER for nothing); the index of a creature, or else NOBODY; and a block's x, y, z and Face.
Aim = tuple[float, int, int, int, int, int]


@rare_rule
def aim_of(w: World, index: int) -> Aim:
    body = w.entities[index]
    dx, dy, dz = direction(body.yaw, body.pitch)
    ray = body.x, eye_y(w, body), body.z, dx, dy, dz
    distance, x, y, z, face = hit_block(w, ray, BLOCK_REACH, False)
    creature_distance, creature = hit_creature(w, ray, min(distance, CREATURE_REACH), index)
    return distance if creature == NOBODY else creature_distance, creature, x, y, z, face
