"""Natural spawning, in a ring round each player: animals on lit grass, and monsters in the dark."""

from voxelgym.content.names import Block, Kind
from voxelgym.content.tables import OPAQUE, Form, Group
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import sine_cosine, wrap
from voxelgym.sim.chance import Purpose, between, fraction, scramble, tick_bits
from voxelgym.sim.entities.pool import NO_SLOT, add_entity, distance_to, distance_to_players
from voxelgym.sim.world.blocks import block_row, get_block
from voxelgym.sim.world.daylight import sky_darkening
from voxelgym.sim.world.light import sky_light
from voxelgym.sim.world.relief import ground_height
from voxelgym.state.entity import Entity
from voxelgym.state.world import MAX_ENTITIES, MAX_PARKED, SIMULATED_RADIUS, World

MONSTER_CAP = 8  # for each player
ANIMAL_CAP = 4
NEAREST_SPAWN = 20.0
_MONSTER_INTERVAL = 10  # ticks between tries
_ANIMAL_INTERVAL = 100
_FIRST_TRIES = 24
_FLOOR_SEARCH = 6
_NOON = 6000


@rule
def _population(w: World, body: Entity, group: int) -> int:
    count = 0
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if w.content.kinds[e.kind].group == group and distance_to(body, e.x, e.y, e.z) <= SIMULATED_RADIUS:
            count += 1
    return count


@rule
def _is_clear(w: World, x: int, y: int, z: int) -> bool:
    row = block_row(w, x, y, z)
    return not row.solid and row.form != Form.FLUID


@rule
def standing_room(w: World, x: int, y: int, z: int, search: int) -> int:
    """The height, at most `search` under y, of two clear cells on an opaque floor; -1 if there is none."""
    if not _is_clear(w, x, y, z):
        return -1
    for feet in range(y, y - search - 1, -1):
        floor = block_row(w, x, feet - 1, z)
        if floor.solid or floor.form == Form.FLUID:
            firm = floor.form == Form.CUBE and floor.opacity == OPAQUE
            return feet if firm and (feet < y or _is_clear(w, x, y + 1, z)) else -1
    return -1


@rule
def _suits(w: World, group: int, x: int, y: int, z: int, bits: int, time: int) -> bool:
    if group == Group.ANIMAL and get_block(w, x, y - 1, z) != Block.GRASS:
        return False
    light = max(sky_light(w, x, y, z) - sky_darkening(time), 0)
    return light >= 9 if group == Group.ANIMAL else light <= bits & 7


@rare_rule
def _try_spawn(w: World, player: int, kind: int, draw: int, time: int) -> None:
    """Picks one place. An animal tries the surface; a monster tries there or, as often, near the player's height."""
    body, group = w.entities[player], w.content.kinds[kind].group
    if _population(w, body, group) >= (ANIMAL_CAP if group == Group.ANIMAL else MONSTER_CAP):
        return
    if 2 * w.state.entity_end > MAX_ENTITIES or 2 * w.state.parked_count > MAX_PARKED:
        return
    place = tick_bits(w, Purpose.SPAWN, player, draw)
    bits = scramble(place + 1)
    sine, cosine = sine_cosine(360.0 * fraction(place))
    radius = NEAREST_SPAWN + (SIMULATED_RADIUS - NEAREST_SPAWN) * (place & 255) / 256.0
    x, z = floor(body.x + radius * sine), floor(body.z + radius * cosine)
    if group == Group.ANIMAL or bits & 8:
        y = standing_room(w, x, ground_height(w, x, z) + 1, z, 0)
    else:
        y = standing_room(w, x, floor(body.y) + between(bits, -20, 12), z, _FLOOR_SEARCH)
    if y >= 0 and NEAREST_SPAWN <= distance_to_players(w, x + 0.5, y, z + 0.5) <= SIMULATED_RADIUS:
        index = add_entity(w, kind, x + 0.5, y, z + 0.5) if _suits(w, group, x, y, z, bits, time) else NO_SLOT
        if index != NO_SLOT:
            w.entities[index].yaw = wrap(bits >> 4 & 511)


@rule
def spawn_first_animals(w: World) -> None:
    for player in range(len(w.players)):
        for draw in range(_FIRST_TRIES):
            _try_spawn(w, player, Kind.PIG, 2 + draw, _NOON)  # as if by day, or a start at night would have none


@rule
def spawn_mobs(w: World) -> None:
    phase = w.state.tick + w.state.key_a  # so that the worlds of a batch do not all try on the same tick
    for player in range(len(w.players)):
        if phase % _MONSTER_INTERVAL == 0:
            _try_spawn(w, player, Kind.ZOMBIE, 0, w.state.time)
        if phase % _ANIMAL_INTERVAL == 1:
            _try_spawn(w, player, Kind.PIG, 1, w.state.time)
