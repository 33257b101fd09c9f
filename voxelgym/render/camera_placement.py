"""The kernel that moves a player's eyes to where a camera should be, and leaves a double in the player's place."""

from voxelgym.content.ids import Block
from voxelgym.jit import Ref, Struct, copy, f64, flag, i64, rule, struct
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import NO_SLOT, eye_y, take_slot
from voxelgym.sim.physics.rays import NEVER, RayFilter, hit_block
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_CLEARANCE = 0.3  # from a wall
_TOO_NEAR = 0.9  # from here the double would fill the picture


@struct
class Rig(Struct):
    world: Ref[World]
    player: i64
    yaw: f64
    pitch: f64
    boom: f64  # how far behind the eyes it would like to be; the kernel leaves how far it is
    passes_leaves: flag


@rule
def _room_behind(rig: Rig, body: Entity) -> float:
    w, (dx, dy, dz), start = rig.world, direction(rig.yaw, rig.pitch), 0.0
    while True:
        ray = body.x - start * dx, eye_y(w, body) - start * dy, body.z - start * dz, -dx, -dy, -dz
        distance, x, y, z, _ = hit_block(w, ray, rig.boom + _CLEARANCE - start, RayFilter.SOLIDS)
        if distance == NEVER or not (rig.passes_leaves and get_block(w, x, y, z) in (Block.LEAVES, Block.LOG)):
            return min(max(start + distance - _CLEARANCE, 0.0), rig.boom)
        start += distance + 0.25


@rule
def place_camera(rig: Rig) -> None:
    w = rig.world
    body = w.entities[rig.player]
    rig.boom = _room_behind(rig, body)
    slot = take_slot(w) if rig.boom > _TOO_NEAR else NO_SLOT
    if slot != NO_SLOT:
        copy(w.entities[slot], body)
    dx, dy, dz = direction(rig.yaw, rig.pitch)
    body.x, body.y, body.z = body.x - rig.boom * dx, body.y - rig.boom * dy, body.z - rig.boom * dz
    body.yaw, body.pitch = rig.yaw, rig.pitch
