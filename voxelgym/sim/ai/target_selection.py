"""Target selection (aggro): which player a zombie, skeleton, creeper or spider chases and attacks."""

from voxelgym.jit import rule
from voxelgym.sim.ai.sensing import has_line_of_sight, is_sensing_tick
from voxelgym.sim.entities.pool import distance_between
from voxelgym.sim.physics.raycast import RayFilter
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.world import World

CHASE_RANGE = 16.0  # a monster notices and follows players within this many blocks


@rule
def nearest_living_player(w: World, e: Entity, reach: float) -> int:
    """Return the index of the nearest living player within `reach`, or NOBODY."""
    nearest, least_distance = NOBODY, reach
    for index in range(len(w.players)):
        distance = distance_between(e, w.entities[index])
        if distance <= least_distance and w.entities[index].health > 0.0:
            nearest, least_distance = index, distance
    return nearest


@rule
def choose_target(w: World, e: Entity) -> None:
    """Update a monster's target, `mind.prey`, which is 1 + the index of a player, or 0 for none.

    A player who has recently hurt the monster comes first. Otherwise a monster with no target takes the nearest living
    player, if it can see that player. A night hunter (a spider) needs no line of sight, but loses its target in bright
    light. A target is kept when it goes out of sight, and dropped when it dies or leaves CHASE_RANGE.
    """
    mind, night_hunter = e.mind, w.content.kinds[e.kind].night_hunter
    if e.attacked_timer > 0:
        mind.prey = e.attacker + 1
    elif night_hunter and not mind.in_dark:
        mind.prey = 0
    elif mind.prey == 0 and is_sensing_tick(e):
        index = nearest_living_player(w, e, CHASE_RANGE)
        if index != NOBODY and (night_hunter or has_line_of_sight(w, e, w.entities[index], RayFilter.OPAQUE)):
            mind.prey = index + 1
    if mind.prey != 0:
        target = w.entities[mind.prey - 1]
        if target.health <= 0.0 or distance_between(e, target) > CHASE_RANGE:
            mind.prey = 0
