"""The kernel that takes one player through a step on a client: the phases of sim/tick.py that move its body."""

from voxelgym.jit import Ref, Struct, i64, rule, struct
from voxelgym.sim.classic import walk_classic, walks_classic
from voxelgym.sim.controls import apply_action
from voxelgym.sim.entities.hazards import apply_hazards
from voxelgym.sim.entities.pushing import crowd
from voxelgym.sim.entities.spatial_hash import list_by_square
from voxelgym.sim.physics.walking import walk
from voxelgym.state.task import Terrain
from voxelgym.state.world import World


@struct
class MovePrediction(Struct):
    world: Ref[World]
    player: i64


@rule
def predict_step(job: MovePrediction) -> None:
    """Harm and breath are the server's to tell, so they stay as they were."""
    w = job.world
    body, classic = w.entities[job.player], w.task.terrain == Terrain.CLASSIC
    air, fire_timer, body.invulnerable = body.air, body.fire_timer, True
    apply_action(w, job.player)
    for _ in range(w.task.ticks_per_step if body.vehicle == 0 and body.health > 0.0 else 0):
        list_by_square(w)
        apply_hazards(w, body)
        if not classic:
            crowd(w, job.player)
        if walks_classic(w, body):
            walk_classic(w, body)
        else:
            walk(w, body)
    body.air, body.fire_timer = air, fire_timer
