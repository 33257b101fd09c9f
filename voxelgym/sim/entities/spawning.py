"""Natural mob spawning, in a ring round each player: animals on lit grass, and monsters in the dark.

In the Nether and the End only the monsters of habitats.py spawn, in packs and at any light.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Form, Group, Habitat, SpawnTable
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.angles import sine_cosine, wrap_degrees
from voxelgym.sim.entities.habitats import NO_KIND, draw_pack, habitat_at
from voxelgym.sim.entities.parking import simulated_radius
from voxelgym.sim.entities.pool import NO_SLOT, add_entity, distance_to, distance_to_players
from voxelgym.sim.entities.room import has_room
from voxelgym.sim.physics.collision import inflate, query_box
from voxelgym.sim.rng import RngStream, hash32, randint, rng_cell_tick, rng_tick, uniform
from voxelgym.sim.world.block_light import daylight_at, has_block_light, has_light
from voxelgym.sim.world.blocks import block_def_at, get_block, is_opaque_cube
from voxelgym.sim.world.daylight import sky_darkening
from voxelgym.sim.world.dimensions import has_dimensions, is_beyond_overworld
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.sim.world.sky_light import SHADE, is_above_untouched_ground
from voxelgym.sim.worldgen.biome_map import biome_at
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import Entity, Player
from voxelgym.state.task import Difficulty, Terrain
from voxelgym.state.world import MAX_ENTITIES, MAX_PARKED, SIMULATED_RADIUS, World

NEAREST_SPAWN = 20.0  # the ring's inner radius; the outer is SIMULATED_RADIUS
_MONSTER_INTERVAL, _NIGHT_INTERVAL = 10, 2  # ticks between tries
_ANIMAL_INTERVAL = 100  # ticks between tries
_FIRST_TRIES = 24  # to spawn an animal, for each player, when an episode starts
_FLOOR_SEARCH = 6  # blocks to look down for a floor
_ANIMAL_LIGHT = 9  # the least light level
_KIND_DRAWS = 8  # to find an animal that a biome accepts
_PACK_SPREAD = 3  # blocks along x and z from the first of a pack to the others
_PACK_TRIES = 4  # places that are tried for each of them
_ANY_LIGHT = 0  # in place of the light level that is too bright
_NOON = 6000
_DUSK, _DAWN = 13188, 22812  # between these the open ground is dark enough


@rule
def _population(w: World, body: Entity, group: int) -> int:
    """Return how many entities of a Group are within their simulated radius of a player's body, but for the dragon."""
    count = 0
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if w.content.kinds[e.kind].group == group and distance_to(body, e.x, e.y, e.z) <= simulated_radius(w, e):
            count += int(not (has_dimensions(w) and w.content.kinds[e.kind].persistent))
    return count


@rule
def _is_clear(w: World, x: int, y: int, z: int) -> bool:
    block_def = block_def_at(w, x, y, z)
    return not block_def.solid and block_def.form != Form.FLUID


@rule
def find_standing_height(w: World, x: int, y: int, z: int, search: int) -> int:
    """Return the height, at most `search` under y, of two clear cells on an opaque floor; -1 if there is none."""
    if not _is_clear(w, x, y, z):
        return -1
    for feet in range(y, y - search - 1, -1):
        under = block_def_at(w, x, feet - 1, z)
        if under.solid or under.form == Form.FLUID:
            return feet if is_opaque_cube(under) and (feet < y or _is_clear(w, x, y + 1, z)) else -1
    return -1


@rule
def _in_ring(w: World, x: int, y: int, z: int) -> bool:
    return NEAREST_SPAWN <= distance_to_players(w, x + 0.5, y, z + 0.5) <= SIMULATED_RADIUS


@rule
def has_spare_slots(w: World) -> bool:
    """Return whether the entity and parked pools are at most half way to their limits, so that mobs may spawn."""
    return 2 * w.state.entity_end <= MAX_ENTITIES and 2 * w.state.parked_count <= MAX_PARKED


@rare_rule
def add_mob(w: World, kind: int, x: int, y: int, z: int) -> None:
    """Spawn a mob with a random yaw in a cell that has standing room.

    A mob that is wider than a cell is not spawned unless the cells round it are free too.
    """
    kind_def = w.content.kinds[kind]
    if (
        kind_def.half_width > 0.5
        and query_box(w, inflate((x + 0.5, y + 0.1, z + 0.5, x + 0.5, y + 0.9, z + 0.5), 1.0, 0.0))[0]
    ):
        return
    index = add_entity(w, kind, x + 0.5, y, z + 0.5)
    if index != NO_SLOT:
        w.entities[index].yaw = wrap_degrees(rng_cell_tick(w, RngStream.SPAWN, x, y, z, 0) & 511)


@rule
def _draw_kind(table: SpawnTable, bits: int) -> int:
    return table.tickets[randint(bits, 0, table.count - 1)]


@optional
@rule
def _spawn_biome_animal(w: World, x: int, y: int, z: int, bits: int) -> None:
    """Spawn an animal by the weights of the biome at a place, unless that has none."""
    biome = w.content.biomes[biome_at(w, x, z)]
    for draw in range(_KIND_DRAWS):
        bits = hash32(bits + draw)
        kind = _draw_kind(w.content.animals, bits)
        if bits & 15 < biome.animals[kind]:
            add_mob(w, kind, x, y, z)
            return


@rare_rule
def _spawn_pack(w: World, kind: int, size: int, x: int, y: int, z: int, too_bright: int) -> None:
    """Spawn up to `size` mobs at and round a cell, where their whole bodies fit and the light is under `too_bright`."""
    spawned, kind_def = 0, w.content.kinds[kind]
    is_small = kind_def.half_width <= 0.5 and kind_def.height <= 2.0  # it fits in the two cells of any standing height
    for attempt in range(1 + _PACK_TRIES * (size - 1)):
        bits, spread = rng_cell_tick(w, RngStream.SPAWN, x, y, z, 3 + attempt), _PACK_SPREAD if attempt else 0
        at_x, at_z = x + randint(bits, -spread, spread), z + randint(hash32(bits), -spread, spread)
        at_y = find_standing_height(w, at_x, y + 1, at_z, 2)
        may_stand = at_y >= 0 and _in_ring(w, at_x, at_y, at_z)
        if may_stand and (is_small or has_room(w, kind, at_x + 0.5, float(at_y), at_z + 0.5)):
            if too_bright == _ANY_LIGHT or attempt == 0 or not has_light(w, at_x, at_y, at_z, too_bright, w.state.time):
                add_mob(w, kind, at_x, at_y, at_z)
                spawned += 1
        if spawned == size or not has_work_budget(w):
            return


@optional
@rare_rule
def _spawn_from_habitat(w: World, x: int, y: int, z: int, too_bright: int) -> bool:
    """Draw from the list of a cell's Habitat, and spawn a pack. Return False if the draw fell on `Content.monsters`."""
    habitat = habitat_at(w, x, y, z)
    others = float(w.content.monsters.count) if habitat == Habitat.OVERWORLD else 0.0
    kind, size = draw_pack(w.content.habitats[habitat], others, rng_cell_tick(w, RngStream.SPAWN, x, y, z, 2))
    if size > 0 and has_work_budget(w):
        _spawn_pack(w, kind, size, x, y, z, too_bright)
    return kind != NO_KIND


@rule
def _spawn_pending_monster(w: World, player: Player) -> None:
    """Spawn the monster that `_try_spawn` left in `player.lair` on the last tick, unless block light forbids it.

    The search for block light waits a tick so that the terrain that it reads can be generated first.
    """
    cell, too_bright = player.lair, player.lair_light
    player.lair_light = 0
    if _in_ring(w, cell.x, cell.y, cell.z) and not has_block_light(w, cell.x, cell.y, cell.z, too_bright):
        if has_dimensions(w) and _spawn_from_habitat(w, cell.x, cell.y, cell.z, too_bright):
            return
        kind = _draw_kind(w.content.monsters, rng_cell_tick(w, RngStream.SPAWN, cell.x, cell.y, cell.z, 1))
        add_mob(w, kind, cell.x, cell.y, cell.z)


@rule
def _try_beyond_overworld(w: World, x: int, y: int, z: int) -> None:
    """Spawn a pack on the floor under a cell of the Nether or the End, unless that is bedrock, such as the roof."""
    y = find_standing_height(w, x, y, z, _FLOOR_SEARCH)
    if y >= 0 and _in_ring(w, x, y, z) and get_block(w, x, y - 1, z) != Block.BEDROCK:
        _spawn_from_habitat(w, x, y, z, _ANY_LIGHT)


@rare_rule
def _try_spawn(w: World, player: int, group: int, draw: int, time: int) -> None:
    """Try one random position for a mob of a Group, if the player's cap on those allows.

    An animal tries the surface. A monster tries there or, as often, near the player's height, and is then left to
    `_spawn_pending_monster`.
    """
    body, cap = w.entities[player], w.task.animal_cap if group == Group.ANIMAL else w.task.monster_cap
    if _population(w, body, group) >= cap or not has_spare_slots(w):
        return
    position_bits = rng_tick(w, RngStream.SPAWN, player, draw)
    bits = hash32(position_bits + 1)
    sine, cosine = sine_cosine(360.0 * uniform(position_bits))
    radius = NEAREST_SPAWN + (SIMULATED_RADIUS - NEAREST_SPAWN) * (position_bits & 255) / 256.0
    x, z = floor(body.x + radius * sine), floor(body.z + radius * cosine)
    if is_beyond_overworld(body.x):
        if group == Group.MONSTER:
            _try_beyond_overworld(w, x, floor(body.y) + randint(bits, -20, 12), z)
        return
    on_surface = group == Group.ANIMAL or bits & 8 != 0
    y = surface_height(w, x, z) + 1 if on_surface else floor(body.y) + randint(bits, -20, 12)
    if group == Group.MONSTER and SHADE - sky_darkening(time) > bits & 7 and is_above_untouched_ground(w, x, y, z):
        return  # too bright: a shortcut that avoids generating the trees of terrain that is seldom cached
    y = find_standing_height(w, x, y, z, 0 if on_surface else _FLOOR_SEARCH)
    if y < 0 or not _in_ring(w, x, y, z):
        return
    if group == Group.ANIMAL:
        if get_block(w, x, y - 1, z) == Block.GRASS and has_light(w, x, y, z, _ANIMAL_LIGHT, time):
            if w.task.terrain == Terrain.BIOMES:
                _spawn_biome_animal(w, x, y, z, bits)
            else:
                add_mob(w, _draw_kind(w.content.animals, bits), x, y, z)
    elif daylight_at(w, x, y, z, time) <= bits & 7:
        cell = w.players[player].lair
        cell.x, cell.y, cell.z, w.players[player].lair_light = x, y, z, (bits & 7) + 1


@rule
def spawn_first_animals(w: World) -> None:
    """Spawn the animals that an episode starts with."""
    for player in range(len(w.players)):
        for draw in range(_FIRST_TRIES):
            _try_spawn(w, player, Group.ANIMAL, 2 + draw, _NOON)  # as if by day, or a start at night would have none


@rule
def spawn_mobs(w: World) -> None:
    """Run one tick of natural spawning round each player who is still in the episode."""
    phase = w.state.tick + w.state.key_a  # so that the worlds of a batch do not all try on the same tick
    is_night = _DUSK <= w.state.time <= _DAWN
    for player in range(len(w.players)):
        if w.players[player].lair_light > 0:
            _spawn_pending_monster(w, w.players[player])
        if w.players[player].score.out:
            continue
        interval = _NIGHT_INTERVAL if is_night and not is_beyond_overworld(w.entities[player].x) else _MONSTER_INTERVAL
        if phase % interval == 0 and w.task.difficulty != Difficulty.PEACEFUL:
            _try_spawn(w, player, Group.MONSTER, 0, w.state.time)
        if phase % _ANIMAL_INTERVAL == 1:
            _try_spawn(w, player, Group.ANIMAL, 1, w.state.time)
