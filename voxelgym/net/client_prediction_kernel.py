"""The compiled kernel of client-side prediction: the phases of sim/tick.py that move one player.

It is apart from client_prediction.py, which calls it, so that the kernel's cache key does not cover the network code.
"""

from voxelgym.jit import Ref, Struct, i64, rule, struct
from voxelgym.sim.classic import uses_classic_physics, walk_classic
from voxelgym.sim.controls import apply_action
from voxelgym.sim.entities.hazards import apply_hazards
from voxelgym.sim.entities.pushing import push_apart
from voxelgym.sim.entities.spatial_hash import rebuild_spatial_hash
from voxelgym.sim.physics.walking import walk
from voxelgym.state.task import Terrain
from voxelgym.state.world import World


@struct
class MovePrediction(Struct):
    """The arguments of `predict_step`: a world, and the index of the player to move."""

    world: Ref[World]
    player: i64


@rule
def predict_step(job: MovePrediction) -> None:
    """Predict one player's movement for one step on a client.

    Health, air and fire are left unchanged: the server sends them. A rider or a dead player does not move.
    """
    w = job.world
    body, classic = w.entities[job.player], w.task.terrain == Terrain.CLASSIC
    air, fire_timer, body.invulnerable = body.air, body.fire_timer, True
    apply_action(w, job.player)
    for _ in range(w.task.ticks_per_step if body.vehicle == 0 and body.health > 0.0 else 0):
        rebuild_spatial_hash(w)
        apply_hazards(w, body)
        if not classic:
            push_apart(w, job.player)
        if uses_classic_physics(w, body):
            walk_classic(w, body)
        else:
            walk(w, body)
    body.air, body.fire_timer = air, fire_timer
