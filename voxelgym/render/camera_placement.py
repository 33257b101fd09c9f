"""Places a third-person or overhead camera on a boom behind a player, pulled in so that no wall blocks the view.

Both renderers draw from a player's eyes. So the player itself is moved to the camera's place, in a copy of the world,
and a clone is left to be drawn where it stood.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import Ref, Struct, copy, f64, flag, i64, rule, struct
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import NO_SLOT, eye_y, take_slot
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block
from voxelgym.sim.world.blocks import block_def_at
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_CLEARANCE = 0.3  # blocks between the camera and a wall
_MIN_CLONE_DISTANCE = 0.9  # with a boom this short the clone would fill the picture, so it is left out


@struct
class CameraRig(Struct):
    """The argument of `place_camera`: which player to follow, and the camera's angles and distance."""

    world: Ref[World]
    player: i64
    yaw: f64  # degrees, as is the pitch
    pitch: f64
    boom: f64  # blocks behind the eyes: the wanted distance, which the kernel replaces with the actual one
    passes_leaves: flag  # the boom goes through leaves and logs
    passes_all: flag  # it goes through every block


@rule
def _free_boom_length(rig: CameraRig, body: Entity) -> float:
    """Return how long the boom can be, up to `rig.boom`, before the camera would hit a solid block."""
    w, (dx, dy, dz), start = rig.world, direction(rig.yaw, rig.pitch), 0.0
    while True:
        ray = body.x - start * dx, eye_y(w, body) - start * dy, body.z - start * dz, -dx, -dy, -dz
        distance, x, y, z, _ = hit_block(w, ray, rig.boom + _CLEARANCE - start, RayFilter.SOLIDS)
        is_tree = distance != NEVER and block_def_at(w, x, y, z).counts_as in (Block.LEAVES, Block.LOG)
        if not (rig.passes_leaves and is_tree):
            return min(max(start + distance - _CLEARANCE, 0.0), rig.boom)
        start += distance + 0.25


@rule
def place_camera(rig: CameraRig) -> None:
    """Kernel (CPU only): move the player back along the boom, and leave a clone in its place. This edits the world."""
    w = rig.world
    body = w.entities[rig.player]
    rig.boom = rig.boom if rig.passes_all else _free_boom_length(rig, body)
    slot = take_slot(w) if rig.boom > _MIN_CLONE_DISTANCE else NO_SLOT
    if slot != NO_SLOT:
        copy(w.entities[slot], body)
    dx, dy, dz = direction(rig.yaw, rig.pitch)
    body.x, body.y, body.z = body.x - rig.boom * dx, body.y - rig.boom * dy, body.z - rig.boom * dz
    body.yaw, body.pitch = rig.yaw, rig.pitch
