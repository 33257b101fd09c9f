"""Mobs' idle wandering, which is a smooth random walk, and fleeing, which is built on it."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rule
from voxelgym.sim.ai.sensing import Footing, footing_ahead, is_sensing_tick
from voxelgym.sim.ai.steering import look_at, turn_head, turn_towards
from voxelgym.sim.angles import RADIAN, wrap_degrees
from voxelgym.sim.entities.pool import distance_between, nearest_player
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.state.entity import Entity
from voxelgym.state.world import SIMULATED_RADIUS, World

_WATCH_RANGE = 8.0  # a standing mob looks at a player who is nearer than this
_DETOUR_TICKS = 15  # for which a fleeing animal keeps a new heading after it meets an obstacle


@rule
def turn_randomly(w: World, e: Entity, damping: float, noise: float) -> None:
    """Turn a mob by its turn rate, `mind.turn`, then multiply that rate by `damping` and add up to ±`noise` radians."""
    bits = rng_tick(w, RngStream.WANDER_TURN, e.serial, 0)
    kick = ((bits & 255) - (bits >> 8 & 255)) * (bits >> 16 & 255) * (bits >> 24) / 256.0**3
    e.yaw = wrap_degrees(e.yaw + e.mind.turn * RADIAN)
    e.mind.turn = e.mind.turn * damping + kick * noise


@rule
def _walk_forward(w: World, e: Entity, look_ahead: bool) -> None:
    """Walk forward along a random curve. If `look_ahead`, turn back from walls, cliffs, lava and water."""
    mind = e.mind
    turn_randomly(w, e, 0.9703, 0.052)
    if look_ahead or mind.balked:
        ahead = footing_ahead(w, e, 1.0)
        if e.on_ground and e.fluid == Behaviour.NONE:
            mind.balked = ahead != Footing.GROUND
        else:  # one that is swimming or in the air has to come out somewhere
            mind.balked = ahead == Footing.WALL
    e.forward = 0.0 if mind.balked else 1.0
    if mind.balked:
        e.yaw = wrap_degrees(e.yaw + 100.0)
    turn_head(e, 0.0, 0.0)


@rule
def wander(w: World, e: Entity) -> None:
    """Walk and pause in turn, for 30 to 120 ticks each. In a pause, look at a player who is near."""
    mind, player = e.mind, w.entities[nearest_player(w, e.x, e.y, e.z)]
    mind.idle_timer -= 1
    if mind.idle_timer <= 0:
        mind.idle_timer = randint(rng_tick(w, RngStream.WANDER_PAUSE, e.serial, 0), 30, 120)
        mind.strolling = mind.balked = not mind.strolling
    distance = distance_between(e, player)
    if mind.strolling:
        leaving = distance > SIMULATED_RADIUS - 2.0  # it turns back, or a player who stays put would be left alone
        if leaving and not mind.balked:
            turn_towards(e, player.x - e.x, player.z - e.z)
        _walk_forward(w, e, leaving or is_sensing_tick(e))
    elif distance < _WATCH_RANGE:
        look_at(w, e, player)


@rule
def flee(w: World, e: Entity) -> None:
    """Run, and away from the player who hurt the mob if one did."""
    mind = e.mind
    mind.idle_timer = _DETOUR_TICKS if mind.balked else min(max(mind.idle_timer - 1, 0), _DETOUR_TICKS)
    if e.attacked_timer > 0 and mind.idle_timer == 0:
        turn_towards(e, e.x - w.entities[e.attacker].x, e.z - w.entities[e.attacker].z)
    _walk_forward(w, e, True)
