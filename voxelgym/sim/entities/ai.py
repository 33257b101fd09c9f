"""What mobs decide: a monster chases a player that it has seen, and otherwise every mob wanders."""

from voxelgym.content.tables import Behaviour, Form, Group
from voxelgym.jit import floor, rule
from voxelgym.sim.angles import RADIAN, sine_cosine, wrap, yaw_towards
from voxelgym.sim.chance import Purpose, between, fraction, tick_bits
from voxelgym.sim.entities.damage import strike
from voxelgym.sim.entities.pool import distance_to, eye_y, nearest_player
from voxelgym.sim.physics.rays import NEVER, Stops, hit_block
from voxelgym.sim.world.blocks import block_row
from voxelgym.state.entity import Entity
from voxelgym.state.world import SIMULATED_RADIUS, World

CHASE_RANGE = 16.0
STRIKE_RANGE = 2.0
_STRIKE_INTERVAL = 20
_LOOK_INTERVAL = 4  # ticks between the checks that read many blocks
_TURN_RATE = 30.0
_DEEPEST_STEP = 3


@rule
def _can_see(w: World, e: Entity, other: Entity) -> bool:
    eye = eye_y(w, e)
    return (
        hit_block(w, (e.x, eye, e.z, other.x - e.x, eye_y(w, other) - eye, other.z - e.z), 1.0, Stops.SOLIDS)[0]
        == NEVER
    )


@rule
def _choose_prey(w: World, e: Entity, looking: bool) -> None:
    index = e.chasing - 1 if e.chasing else nearest_player(w, e.x, e.y, e.z)
    prey = w.entities[index]
    if prey.health <= 0.0 or distance_to(prey, e.x, e.y, e.z) > CHASE_RANGE:
        e.chasing = 0
    elif not e.chasing and looking and _can_see(w, e, prey):
        e.chasing = index + 1


@rule
def _turn_towards(e: Entity, other: Entity) -> None:
    turn = wrap(yaw_towards(other.x - e.x, other.z - e.z) - e.yaw)
    e.yaw = wrap(e.yaw + min(max(turn, -_TURN_RATE), _TURN_RATE))


@rule
def _chase(w: World, e: Entity, prey: Entity) -> None:
    distance = distance_to(prey, e.x, e.y, e.z)
    _turn_towards(e, prey)
    e.forward = 1.0 if distance > 1.0 else 0.0
    if distance <= STRIKE_RANGE and e.strike_timer == 0 and _can_see(w, e, prey):
        e.strike_timer = _STRIKE_INTERVAL


@rule
def deliver_blow(w: World, e: Entity) -> None:
    """Lands the strike that a mob decided on in this tick."""
    if e.strike_timer == _STRIKE_INTERVAL:
        strike(w, e, w.entities[e.chasing - 1], w.content.kinds[e.kind].damage)


@rule
def _safe_ahead(w: World, e: Entity) -> bool:
    """Whether the next cell is neither fluid nor a fall."""
    sine, cosine = sine_cosine(e.yaw)
    x, y, z = floor(e.x - sine), floor(e.y), floor(e.z + cosine)
    for depth in range(_DEEPEST_STEP + 2):
        row = block_row(w, x, y - depth, z)
        if row.solid or row.form == Form.FLUID:
            return row.solid
    return False


@rule
def _wander(w: World, e: Entity, looking: bool) -> None:
    """A smooth drift with pauses."""
    e.idle_timer -= 1
    if e.idle_timer <= 0:
        bits = tick_bits(w, Purpose.PAUSE, e.serial, 0)
        e.idle_timer, e.forward = between(bits, 30, 120), 0.0 if e.forward else 1.0
    if e.forward == 0.0:
        return
    bits = tick_bits(w, Purpose.DRIFT, e.serial, 0)
    kick = ((bits & 255) - (bits >> 8 & 255)) * (bits >> 16 & 255) * (bits >> 24) / 256.0**3
    e.yaw = wrap(e.yaw + e.turn * RADIAN)
    e.turn = e.turn * 0.9703 + kick * 0.052
    player = w.entities[nearest_player(w, e.x, e.y, e.z)]
    if distance_to(player, e.x, e.y, e.z) > SIMULATED_RADIUS - 2.0:  # or a player who stays put would be left alone
        _turn_towards(e, player)
    if looking and e.on_ground and not _safe_ahead(w, e):
        e.yaw = wrap(e.yaw + 100.0)


@rule
def think(w: World, e: Entity) -> None:
    looking = (e.age + e.serial) % _LOOK_INTERVAL == 0
    e.strike_timer = max(e.strike_timer - 1, 0)
    if e.health <= 0.0:
        return
    if w.content.kinds[e.kind].group == Group.MONSTER:
        _choose_prey(w, e, looking)
    if e.chasing:
        _chase(w, e, w.entities[e.chasing - 1])
    else:
        _wander(w, e, looking)
    e.jumping = e.blocked if e.fluid == Behaviour.NONE else fraction(tick_bits(w, Purpose.SWIM, e.serial, 0)) < 0.8
