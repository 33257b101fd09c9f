"""Which player a monster is after."""

from voxelgym.jit import rule
from voxelgym.sim.ai.sensing import has_line_to, is_glancing
from voxelgym.sim.entities.pool import distance_between
from voxelgym.sim.physics.rays import RayFilter
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.world import World

CHASE_RANGE = 16.0


@rule
def _nearest_living(w: World, e: Entity) -> int:
    nearest, least = NOBODY, CHASE_RANGE
    for index in range(len(w.players)):
        distance = distance_between(e, w.entities[index])
        if distance <= least and w.entities[index].health > 0.0:
            nearest, least = index, distance
    return nearest


@rule
def choose_target(w: World, e: Entity) -> None:
    """Whoever has just hurt it, or else the nearest that it notices. It stays on a trail that goes out of sight."""
    mind, hunter = e.mind, w.content.kinds[e.kind].night_hunter
    if e.attacked_timer > 0:
        mind.prey = e.attacker + 1
    elif hunter and not mind.in_dark:
        mind.prey = 0
    elif mind.prey == 0 and is_glancing(e):
        index = _nearest_living(w, e)
        if index != NOBODY and (hunter or has_line_to(w, e, w.entities[index], RayFilter.OPAQUE)):
            mind.prey = index + 1
    if mind.prey != 0:
        prey = w.entities[mind.prey - 1]
        if prey.health <= 0.0 or distance_between(e, prey) > CHASE_RANGE:
            mind.prey = 0
