"""Travel through Nether portals: who stands in one, the wait and the cooldown, and where each comes out."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Group
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.angles import wrap_degrees
from voxelgym.sim.blocks.portal_frames import ALONG_X, ALONG_Z, NO_FRAME, step_along
from voxelgym.sim.blocks.portal_sites import Place, Point, build_portal, nearest_portal
from voxelgym.sim.entities.travel import can_travel, send_body
from voxelgym.sim.physics.collision import Bounds, cells_of
from voxelgym.sim.world.blocks import get_block, get_data
from voxelgym.sim.world.dimensions import dimension_at, is_beyond_overworld
from voxelgym.state.capacity import ENTITY_EFFORT, has_work_budget
from voxelgym.state.dimensions import NETHER_SCALE, NETHER_X, Dimension
from voxelgym.state.entity import Entity
from voxelgym.state.world import HEIGHT, World

PORTAL_TICKS = 80  # that a player must stand in a portal
_DECAY = 4  # of that count, in each tick outside
_PLAYER_COOLDOWN, _COOLDOWN = 10, 300  # ticks out of every portal, before one takes a body again
# The top three bits of Entity.touching, which no Behaviour has, hold contact with an end portal and a portal's axis.
END_PORTAL_BIT, _AXIS_SHIFT = 29, 30


@optional
@rule
def note_portal_contact(w: World, e: Entity, box: Bounds) -> None:
    """Add to `e.touching` the portal blocks of either sort that its box enters. Entities can run in parallel."""
    x0, y0, z0, x1, y1, z1 = cells_of(box)
    for y in range(y0, y1):
        for z in range(z0, z1):
            for x in range(x0, x1):
                block = get_block(w, x, y, z)
                if block == Block.END_PORTAL:
                    e.touching |= 1 << END_PORTAL_BIT
                elif block == Block.PORTAL and e.touching >> _AXIS_SHIFT == 0 and dimension_at(x) != Dimension.END:
                    e.touching |= (ALONG_Z if get_data(w, x, y, z) == ALONG_Z else ALONG_X) << _AXIS_SHIFT


@rule
def _target_of(e: Entity) -> Point:
    """Return the stored cell that matches an entity's position in the other of the overworld and the Nether."""
    y = min(max(floor(e.y), 0), HEIGHT - 1)
    if is_beyond_overworld(e.x):
        return floor((e.x - NETHER_X) * NETHER_SCALE), y, floor(e.z * NETHER_SCALE)
    return NETHER_X + floor(e.x / NETHER_SCALE), y, floor(e.z / NETHER_SCALE)


@rare_rule
def _go_through(w: World, index: int, axis: int) -> None:
    """Move an entity from a portal along `axis` to the nearest on the far side, which is built if there is none.

    It turns with the portal. Objects and projectiles keep their speed.
    """
    e, kind = w.entities[index], w.content.kinds[w.entities[index].kind]
    place = nearest_portal(w, _target_of(e))
    if place[3] == NO_FRAME:
        place = build_portal(w, _target_of(e), axis)
    (x, y, z, far_axis), (dx, dz) = place, step_along(place[3])
    vx, vy, vz, shift = e.vx, e.vy, e.vz, 0.0
    if kind.half_width > 0.5:  # it stands in two columns
        shift = 0.5 if get_block(w, x + dx, y, z + dz) == Block.PORTAL else -0.5
    if far_axis != axis:
        turn = 1.0 if axis == ALONG_X else -1.0
        e.yaw, vx, vz = wrap_degrees(e.yaw + 90.0 * turn), -turn * vz, turn * vx
    rise = 0.5 if kind.group == Group.PROJECTILE else 0.0
    send_body(w, index, x + 0.5 + shift * dx, y + rise, z + 0.5 + shift * dz)
    if kind.group <= Group.PROJECTILE:
        e.vx, e.vy, e.vz = vx, vy, vz
    w.state.effort -= ENTITY_EFFORT


@optional
@rule
def next_portal_to_build(w: World) -> Place:
    """Return the target and the axis of the first portal that `use_portals` is about to build, or else NO_FRAME.

    It changes nothing, and a wrong answer only costs time.
    """
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.touching >> _AXIS_SHIFT != NO_FRAME and e.portal_timer == 0 and can_travel(e):
            has_waited = index >= len(w.players) or w.players[index].portal_ticks + 1 >= PORTAL_TICKS
            if has_waited and w.content.kinds[e.kind].group != Group.FIXTURE:
                x, y, z = _target_of(e)
                if nearest_portal(w, (x, y, z))[3] == NO_FRAME:
                    return x, y, z, e.touching >> _AXIS_SHIFT
    return 0, 0, 0, NO_FRAME


@optional
@rule
def use_portals(w: World) -> None:
    """Run one tick of every entity's cooldown and every player's wait, and send on those that are ready.

    Travel can add blocks, so it waits while the work budget is spent.
    """
    for index in range(w.state.entity_end):
        e, is_player = w.entities[index], index < len(w.players)
        axis = e.touching >> _AXIS_SHIFT
        if axis == NO_FRAME and e.portal_timer == 0 and not is_player:
            continue
        cooldown = _PLAYER_COOLDOWN if is_player else _COOLDOWN
        is_ready = axis != NO_FRAME and e.portal_timer == 0 and can_travel(e)
        if e.portal_timer > 0:
            e.portal_timer = e.portal_timer - 1 if axis == NO_FRAME else cooldown
        if is_player:
            player = w.players[index]
            player.portal_ticks = min(max(player.portal_ticks + (1 if is_ready else -_DECAY), 0), PORTAL_TICKS)
            is_ready &= player.portal_ticks == PORTAL_TICKS
        if is_ready and w.content.kinds[e.kind].group != Group.FIXTURE and has_work_budget(w):
            _go_through(w, index, axis)
            e.portal_timer = cooldown
