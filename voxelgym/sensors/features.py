"""The low-dimensional sensors: entities, target, inventory, vitals, pose, aim, compass, dimension and messages.

`FIELDS` in registry.py names and bounds their fields, in the order in which they are written here. A parameter `at` is
the index of the first number to write in the sensor's flat output buffer.
"""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Behaviour
from voxelgym.jit import floor, inline_rule, lanes, rule, teams, threads
from voxelgym.sensors.sight_lines import is_in_sight, prefetch_sightings
from voxelgym.sim.angles import facing_quarter, sine_cosine, wrap_degrees, yaw_towards
from voxelgym.sim.body.armour import MAX_ARMOUR_POINTS, armour_points
from voxelgym.sim.body.experience import level_of
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.pool import distance_to
from voxelgym.sim.items.aiming import BLOCK_REACH, aim_of, is_on_block
from voxelgym.sim.items.inventory import held_stack
from voxelgym.sim.items.shooting import FULL_DRAW
from voxelgym.sim.items.using import EATING_TICKS
from voxelgym.sim.players import are_allies, has_vanished
from voxelgym.sim.scenario.places import goal_point
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.daylight import darkness
from voxelgym.sim.world.dimensions import dimension_at, has_dimensions, is_beyond_overworld, origin_at
from voxelgym.state.dimensions import DIMENSION_NAMES
from voxelgym.state.entity import MAX_AIR, MAX_FOOD, NOBODY, Entity
from voxelgym.state.shard import SIGHTINGS, Shard, agent_of
from voxelgym.state.task import INVENTORY_SLOTS, Head
from voxelgym.state.world import SIMULATED_RADIUS, World

ENTITY_ROWS = 8
ENTITY_FIELDS, TARGET_FIELDS, VITALS_FIELDS, POSE_FIELDS, AIM_FIELDS, COMPASS_FIELDS = 8, 5, 15, 9, 11, 5
DIMENSION_FIELDS = len(DIMENSION_NAMES)
FAR_RANGE = 128.0  # blocks: how far `entities` reaches for the dragon, crystals and ghasts
TOP_SPEED = 4.0  # blocks a tick; the bound on observed speeds, a little over terminal velocity
POSE_HEIGHT = 4096.0  # the observed y is clamped to plus or minus this
COMPASS_RANGE = 128.0  # the distance in blocks that reads as 1
_TOP_LEVEL = 30  # the experience level that reads as 1
_FAR_SIGHT_LINE = 8.0  # blocks: only so much of the line to a far entity is tested, as the rest is not in the cache
_FAR_CRYSTAL, _CRYSTAL_SIGHT_LINE = 12.0, 2.0  # the same for crystals, ten of which are always in range in the End
_DISTANCE = 4  # the index of "distance" in a row of `entities`


@rule
def _right_and_ahead(heading: tuple[float, float], dx: float, dz: float) -> tuple[float, float]:
    """Return a horizontal vector's components to the right of, and along, a heading: the sine and cosine of a yaw."""
    sine, cosine = heading
    return -dx * cosine - dz * sine, dz * cosine - dx * sine


@rule
def _write_entity(shard: Shard, w: World, body: Entity, heading: tuple[float, float], e: Entity, at: int) -> None:
    """Write the row of the entities sensor that describes `e` to the agent whose entity is `body`, but its distance."""
    out = shard.entities
    out[at], out[at + 2] = e.kind, e.y - body.y
    out[at + 1], out[at + 3] = _right_and_ahead(heading, e.x - body.x, e.z - body.z)
    out[at + 5], out[at + 6] = e.health / w.content.kinds[e.kind].health, e.stack.item if e.stack.count else 0
    if e.kind == Kind.PLAYER:
        out[at + 6] = held_stack(w.players[e.serial]).item
        out[at + 7] = 1.0 if are_allies(w, body.serial, e.serial) else -1.0


@inline_rule
def _is_seen_from_afar(w: World, e: Entity) -> bool:
    """Return whether an entity is listed at up to FAR_RANGE: it is large, and is fought from a distance."""
    return has_dimensions(w) and (e.kind == Kind.ENDER_DRAGON or e.kind == Kind.END_CRYSTAL or e.kind == Kind.GHAST)


@inline_rule
def _is_listed_if_seen(shard: Shard, w: World, e: Entity, distance: float) -> bool:
    is_spent_arrow = e.kind == Kind.ARROW and e.on_ground and e.stack.count == 0
    reach = FAR_RANGE if _is_seen_from_afar(w, e) else min(shard.sensors.view_distance, SIMULATED_RADIUS)
    return not (e.kind == 0 or is_spent_arrow or has_vanished(e) or distance > reach)


@inline_rule
def _tested_part(w: World, e: Entity, distance: float) -> float:
    """Return how much, up to 1, of the line of sight to an entity must be clear."""
    if has_dimensions(w) and e.kind == Kind.END_CRYSTAL and distance > _FAR_CRYSTAL:
        return _CRYSTAL_SIGHT_LINE / distance
    return _FAR_SIGHT_LINE / distance if has_dimensions(w) and distance > SIMULATED_RADIUS else 1.0


@rule
def _sense_entities(shard: Shard, w: World, player: int, agent: int) -> None:
    """Write the ENTITY_ROWS nearest entities, nearest first. A dragon that is farther than those takes the last row.

    An insertion sort first puts each one's index and distance in the output, and then the rows are filled in.
    """
    out, body, rows, start = shard.entities, w.entities[player], 0, agent * ENTITY_ROWS * ENTITY_FIELDS
    prefetch_sightings(shard, w, agent)
    heading, dragon, dragon_distance = sine_cosine(body.yaw), NOBODY, FAR_RANGE
    for field in range(ENTITY_ROWS * ENTITY_FIELDS):
        out[start + field] = 0.0
    for index in range(w.state.entity_end):
        e = w.entities[index]
        distance = distance_to(body, e.x, e.y, e.z)
        if index == player or not _is_listed_if_seen(shard, w, e, distance):
            continue
        row, is_dragon = rows, has_dimensions(w) and e.kind == Kind.ENDER_DRAGON and distance <= dragon_distance
        part = _tested_part(w, e, distance)
        while row > 0 and out[start + (row - 1) * ENTITY_FIELDS + _DISTANCE] > distance:
            row -= 1
        if not (
            (row < ENTITY_ROWS or is_dragon) and (shard.sensors.xray or is_in_sight(shard, w, agent, body, index, part))
        ):
            continue
        if is_dragon:
            dragon, dragon_distance = index, distance
        if row < ENTITY_ROWS:
            rows, at = min(rows + 1, ENTITY_ROWS), start + row * ENTITY_FIELDS
            for later in range(start + (rows - 1) * ENTITY_FIELDS, at, -ENTITY_FIELDS):
                out[later], out[later + _DISTANCE] = out[later - ENTITY_FIELDS], out[later - ENTITY_FIELDS + _DISTANCE]
            out[at], out[at + _DISTANCE] = index, distance
    last = start + (ENTITY_ROWS - 1) * ENTITY_FIELDS
    if dragon != NOBODY and rows == ENTITY_ROWS and out[last + _DISTANCE] + 1e-4 < dragon_distance:  # float32 rounds
        out[last], out[last + _DISTANCE] = dragon, dragon_distance
    for row in range(rows):
        at = start + row * ENTITY_FIELDS
        _write_entity(shard, w, body, heading, w.entities[int(out[at])], at)


@rule
def _sense_target(shard: Shard, w: World, player: int, at: int) -> None:
    """Write what the crosshair is on, and how far the player has got with digging."""
    out = shard.target
    aim = aim_of(w, player)
    (distance, creature, x, y, z, face), on_block = aim, is_on_block(aim)
    out[at] = get_block(w, x, y, z) if on_block else 0
    out[at + 1] = 0 if creature == NOBODY else w.entities[creature].kind
    out[at + 2] = min(distance, BLOCK_REACH)
    out[at + 3] = face + 1 if on_block else 0
    out[at + 4] = w.players[player].dig_progress


@rule
def _sense_inventory(shard: Shard, w: World, player: int, at: int, size: int) -> None:
    """Write the player's count of each of the `size` items that the task lists."""
    for place in range(size):
        shard.inventory[at + place] = 0
    for slot in range(INVENTORY_SLOTS):
        stack = w.players[player].slots[slot]
        if stack.count > 0 and 0 <= w.task.item_places[stack.item] < size:
            shard.inventory[at + w.task.item_places[stack.item]] += stack.count


@rule
def _sense_vitals(shard: Shard, w: World, player: int, at: int) -> None:
    """Write the player's health, food, held item and so on. All but the item's id are from 0 to 1."""
    out, body, held = shard.vitals, w.entities[player], held_stack(w.players[player])
    durability = w.content.items[held.item].durability
    out[at] = body.health / w.content.kinds[body.kind].health
    out[at + 1] = w.players[player].food / MAX_FOOD
    out[at + 2] = max(body.air, 0) / MAX_AIR
    out[at + 3] = body.fire_timer > 0
    out[at + 4] = 0.0 if is_beyond_overworld(body.x) else 1.0 - darkness(w.state.time)
    out[at + 5] = held.item
    out[at + 6] = held.count / max(w.content.items[held.item].stack, 1)
    out[at + 7] = 1.0 - held.wear / durability if durability else 0.0
    out[at + 8] = w.players[player].saturation / MAX_FOOD
    out[at + 9] = armour_points(w, w.players[player]) / MAX_ARMOUR_POINTS
    out[at + 10] = min(level_of(w.players[player].xp) / _TOP_LEVEL, 1.0)
    out[at + 11] = w.players[player].eating_ticks / EATING_TICKS
    out[at + 12] = w.players[player].sleep_ticks > 0
    out[at + 13], out[at + 14] = w.players[player].draw_ticks / FULL_DRAW, body.vehicle != 0


@rule
def _sense_pose(shard: Shard, w: World, body: Entity, at: int) -> None:
    """Write the position, yaw, pitch and velocity in its dimension's coordinates, and whether it is on the ground."""
    out = shard.pose
    out[at], out[at + 1], out[at + 2] = body.x - origin_at(body.x), clamp_abs(body.y, POSE_HEIGHT), body.z
    out[at + 3], out[at + 4] = body.yaw, body.pitch
    out[at + 5], out[at + 6] = clamp_abs(body.vx, TOP_SPEED), clamp_abs(body.vy, TOP_SPEED)
    out[at + 7], out[at + 8] = clamp_abs(body.vz, TOP_SPEED), body.on_ground
    if w.task.hides_position:
        out[at] = out[at + 2] = out[at + 3] = out[at + 5] = out[at + 7] = 0.0


@rule
def _sense_aim(shard: Shard, body: Entity, at: int) -> None:
    """Write the pose relative to the agent's own cell and heading, with each field from -1 to 1."""
    out, facing = shard.aim, 90.0 * facing_quarter(body.yaw)
    out[at], out[at + 1] = (body.yaw - facing) / 45.0, body.pitch / 90.0
    right, ahead = _right_and_ahead(sine_cosine(facing), body.x - floor(body.x) - 0.5, body.z - floor(body.z) - 0.5)
    out[at + 2], out[at + 3], out[at + 4] = 2.0 * right, body.y - floor(body.y), 2.0 * ahead
    right, ahead = _right_and_ahead(sine_cosine(body.yaw), body.vx, body.vz)
    out[at + 5], out[at + 6], out[at + 7] = clamp_abs(right, 1.0), clamp_abs(body.vy, 1.0), clamp_abs(ahead, 1.0)
    out[at + 8] = body.on_ground
    out[at + 9] = body.fluid == Behaviour.WATER
    out[at + 10] = clamp_abs(body.y / 64.0 - 1.0, 1.0)


@rule
def _sense_compass(shard: Shard, w: World, body: Entity, at: int) -> None:
    """Write the direction and distance of the task's goal, relative to the yaw; zeros from another dimension."""
    out, (x, y, z) = shard.compass, goal_point(w)
    right, ahead = _right_and_ahead(sine_cosine(body.yaw), x - body.x, z - body.z)
    distance = max(distance_to(body, x, y, z), 1e-9)
    out[at] = wrap_degrees(yaw_towards(x - body.x, z - body.z) - body.yaw) / 180.0
    out[at + 1], out[at + 2] = clamp_abs(right / distance, 1.0), clamp_abs((y - body.y) / distance, 1.0)
    out[at + 3], out[at + 4] = clamp_abs(ahead / distance, 1.0), min(distance / COMPASS_RANGE, 1.0)
    for field in range(COMPASS_FIELDS if w.task.hides_position or origin_at(x) != origin_at(body.x) else 0):
        out[at + field] = 0.0


@rule
def _sense_messages(shard: Shard, w: World, player: int, at: int) -> None:
    """Write the word that each teammate said in this step, and 0 for each opponent.

    The agent's own word comes first, and the others follow in cyclic order, so that agents can share one policy.
    """
    for place in range(shard.players):
        speaker = (player + place) % shard.players
        heard = are_allies(w, player, speaker)
        shard.messages[at + place] = w.players[speaker].action.choices[Head.MESSAGE] if heard else 0


@rule
def _sense_cheap_features(shard: Shard, w: World, player: int, agent: int) -> None:
    """Write each of one agent's cheap sensors that is on. The buffer of a sensor that is off is empty."""
    if len(shard.inventory):
        size = len(shard.inventory) // len(shard.reward)
        _sense_inventory(shard, w, player, agent * size, size)
    if len(shard.vitals):
        _sense_vitals(shard, w, player, agent * VITALS_FIELDS)
    if len(shard.pose):
        _sense_pose(shard, w, w.entities[player], agent * POSE_FIELDS)
    if len(shard.aim):
        _sense_aim(shard, w.entities[player], agent * AIM_FIELDS)
    if len(shard.compass):
        _sense_compass(shard, w, w.entities[player], agent * COMPASS_FIELDS)
    if len(shard.dimension):
        for field in range(DIMENSION_FIELDS):
            shard.dimension[agent * DIMENSION_FIELDS + field] = field == dimension_at(floor(w.entities[player].x))
    if len(shard.messages):
        _sense_messages(shard, w, player, agent * shard.players)


@rule
def trace_sight_lines(shard: Shard) -> None:
    """Kernel: update each agent's sightings, with a lane for each, so that `sense_entities` finds its lines traced.

    It cannot change an observation. Only a GPU runs it, since it also traces lines to entities that get no row.
    """
    for offset in teams(shard.count * shard.players if len(shard.sightings) > 0 else 0):
        world, player, agent = agent_of(shard, offset)
        w = shard.worlds[world]
        for index in lanes(min(w.state.entity_end, SIGHTINGS) if shard.active[world] else 0):
            body, e = w.entities[player], w.entities[index]
            distance = distance_to(body, e.x, e.y, e.z)
            if index != player and _is_listed_if_seen(shard, w, e, distance):
                is_in_sight(shard, w, agent, body, index, _tested_part(w, e, distance))


@rule
def sense_entities(shard: Shard) -> None:
    """Kernel: fill `shard.entities` for each agent of the active worlds.

    This and `sense_target` are the slow sensors here. Each is a kernel of its own, so that a GPU runs them in parallel
    with the rest.
    """
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _sense_entities(shard, shard.worlds[world], player, agent)


@rule
def sense_target(shard: Shard) -> None:
    """Kernel: fill `shard.target` for each agent of the active worlds."""
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _sense_target(shard, shard.worlds[world], player, agent * TARGET_FIELDS)


@rule
def sense_readings(shard: Shard) -> None:
    """Kernel: fill inventory, vitals, pose, aim, compass, dimension and messages, if on, in the active worlds."""
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _sense_cheap_features(shard, shard.worlds[world], player, agent)
