"""The kernels of `spawn`, `give` and `teleport`, and the rules that they share with the views."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Form
from voxelgym.jit import floor, rule, threads
from voxelgym.sim.entities.paintings import hang_painting
from voxelgym.sim.entities.pool import init_entity
from voxelgym.sim.items.inventory import give
from voxelgym.sim.physics.collision import bounds_of, query_box, shifted
from voxelgym.sim.vehicles.riding import dismount
from voxelgym.sim.world.blocks import block_def_at, side_neighbour
from voxelgym.sim.world.dimensions import origin_of
from voxelgym.state.entity import Entity
from voxelgym.state.scene_call import SceneCall, places_left, places_of
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import MAX_ENTITIES, World


@rule
def spawn_in_slot(w: World, slot: int, kind: int, at: tuple[float, float, float], item: int, count: int) -> None:
    """Fill a free slot with an entity, at no cost to the work budget. A painting hangs on a full block beside it."""
    w.state.entity_end, e = max(w.state.entity_end, slot + 1), w.entities[slot]
    init_entity(w, e, kind, at[0], at[1], at[2])
    if item != 0:
        e.stack.item, e.stack.count = item, count
    elif kind == Kind.XP_ORB:
        e.xp = count
    elif kind == Kind.PAINTING:
        x, y, z = floor(e.x), floor(e.y), floor(e.z)
        for side in range(4):
            wall_x, wall_z = side_neighbour(x, z, side)
            if block_def_at(w, wall_x, y, wall_z).form == Form.CUBE:
                hang_painting(e, x, y, z, side)


@rule
def place_body(w: World, body: Entity, x: float, y: float, z: float) -> None:
    """Move an entity. That ends any fall or ride, and clears `on_ground` if there is no block under it."""
    if body.vehicle != 0:
        dismount(w, body)
    body.x, body.y, body.z, body.fall_distance = x, y, z, 0.0
    body.on_ground = body.on_ground and query_box(w, shifted(bounds_of(w, body), 0.0, -0.01, 0.0))[0]


@rule
def _stored_position(call: SceneCall, number: int) -> tuple[float, float, float]:
    at, origin = call.positions[number], origin_of(call.rows[number].dimension)
    return at.x + origin if origin != 0 else at.x, at.y, at.z  # adding 0 would turn -0.0 into 0.0


@rule
def spawn_entities(call: SceneCall) -> None:
    """Kernel: add the entity of each row of `spawn` in the first free slot, in each world that has room for all."""
    for world in threads(len(call.worlds) if call.bad_rows[0] == 0 else 0):
        (first, end), w, slot = places_left(call, world), call.worlds[world], 0
        has_room = first == end or min(w.state.entity_end + end - first, MAX_ENTITIES) <= len(w.entities)
        call.left[world] = 0 if has_room else end - first
        for place in range(first, end if has_room else first):
            while w.entities[slot].kind != 0:
                slot += 1
            number = call.order[place]
            spawn_in_slot(w, slot, call.rows[number].id, _stored_position(call, number), call.item, call.count)


@rule
def give_items(call: SceneCall) -> None:
    """Kernel: apply the rows of `give`, and write how many items fitted to `call.results`."""
    for world in threads(len(call.worlds) if call.bad_rows[0] == 0 else 0):
        (first, end), w = places_of(call, world), call.worlds[world]
        for place in range(first, end):
            row = call.rows[call.order[place]]
            count = min(row.amount, 64 * INVENTORY_SLOTS)
            call.results[call.order[place]] = give(w, w.players[row.agent], row.id, count, 0)


@rule
def teleport_players(call: SceneCall) -> None:
    """Kernel: apply the rows of `teleport`."""
    for world in threads(len(call.worlds) if call.bad_rows[0] == 0 else 0):
        (first, end), w = places_of(call, world), call.worlds[world]
        for place in range(first, end):
            x, y, z = _stored_position(call, call.order[place])
            place_body(w, w.entities[call.rows[call.order[place]].agent], x, y, z)
