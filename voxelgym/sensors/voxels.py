"""The voxels sensor: the block ids in a box round the agent's feet, indexed [up, forward, right].

The box (the crop) is turned to the multiple of 90 degrees nearest to the agent's yaw. Each lane of a SIMD packet copies
one vertical pillar of it, so that neighbouring lanes write neighbouring bytes.
"""

from voxelgym.jit import floor, lanes, rule, teams
from voxelgym.jit.packets import (
    Ints,
    any_of,
    as_floats,
    as_ints,
    first_of,
    lane_numbers,
    lane_of,
    maximum,
    minimum,
    packet_width,
    store_bytes,
    where,
)
from voxelgym.sim.angles import facing_quarter
from voxelgym.sim.world.blocks import find_section, gather_blocks, uncached_block
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import AIR_SLOT, MISSING, World


@rule
def crop_heading(body: Entity) -> tuple[int, int]:
    """Return the world (dx, dz) of one step forward in the crop: the axis direction nearest to the yaw."""
    quarter = facing_quarter(body.yaw)
    return (quarter & 1) * ((quarter & 2) - 1), (~quarter & 1) * (1 - (quarter & 2))


@rule
def _find_sections(w: World, x: Ints, y: int, z: Ints) -> Ints:
    """Return the cache slot of each lane's section, or MISSING, with one look-up for each distinct chunk."""
    slots, pending = x & 0, x == x
    while any_of(pending):
        at_x, at_z = lane_of(x, first_of(pending)), lane_of(z, first_of(pending))
        same_chunk = ((x ^ at_x) | (z ^ at_z)) >> 4 == 0
        slots, pending = where(same_chunk, find_section(w, at_x, y, at_z), slots), pending & ~same_chunk
    return slots


@rule
def _copy_pillars(shard: Shard, w: World, x: Ints, bottom: int, z: Ints, at: int, count: int) -> None:
    """Copy the pillars of the first `count` lanes, from height `bottom` up. The lowest layer goes to index `at`."""
    settings, out, slots = shard.sensors, shard.voxels, x & 0
    for y in range(bottom, bottom + settings.voxel_height):
        if y == bottom or y & 15 == 0:
            slots = _find_sections(w, x, y, z)
        store_bytes(out, at, gather_blocks(w, maximum(slots, AIR_SLOT), x, y, z), count)
        for lane in range(count if any_of(slots == MISSING) else 0):
            if lane_of(slots, lane) == MISSING:
                out[at + lane] = uncached_block(w, lane_of(x, lane), y, lane_of(z, lane))
        at += settings.voxel_length * settings.voxel_width


@rule
def _write_crop(shard: Shard, w: World, body: Entity, agent: int) -> None:
    """Write one agent's voxels."""
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    (ahead_x, ahead_z), area = crop_heading(body), length * width
    for packet in lanes((area + packet_width() - 1) // packet_width()):
        first = packet * packet_width()
        pillars = minimum(lane_numbers() + first, area - 1)
        rows = as_ints((as_floats(pillars) + 0.5) / float(width))
        ahead, right = rows - (length >> 1), pillars - rows * width - (width >> 1)
        x, z = floor(body.x) + ahead * ahead_x - right * ahead_z, floor(body.z) + ahead * ahead_z + right * ahead_x
        at, count = agent * height * area + first, min(area - first, packet_width())
        _copy_pillars(shard, w, x, floor(body.y) - (height >> 1), z, at, count)


@rule
def sense_voxels(shard: Shard) -> None:
    """Kernel: fill `shard.voxels` for each agent of the active worlds."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _write_crop(shard, shard.worlds[world], shard.worlds[world].entities[player], agent)
