"""The voxels sensor: block ids round the feet, indexed [up, forward, right] and turned to the nearest quarter."""

from voxelgym.jit import floor, lanes, rule, teams
from voxelgym.sim.angles import facing_quarter
from voxelgym.sim.world.blocks import find_section, uncached_block
from voxelgym.sim.world.edits import cell_index
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import AIR_SLOT, MISSING, World

Span = tuple[int, int]  # from, and up to but not including


@rule
def _copy_patch(shard: Shard, w: World, xs: Span, y: int, zs: Span, origin: int, strides: tuple[int, int]) -> None:
    """Copies a level rectangle that lies in one section. Block (x, z) goes to origin + x and z times their strides."""
    slot, out = find_section(w, xs[0], y, zs[0]), shard.voxels
    cells, index = w.sections[max(slot, AIR_SLOT)].cells, cell_index(xs[0], y, zs[0])
    place, width = origin + xs[0] * strides[0] + zs[0] * strides[1], xs[1] - xs[0]
    for dz in range(zs[1] - zs[0]):
        for dx in range(min(width, 16)):
            out[place + dx * strides[0] + dz * strides[1]] = cells[index + 16 * dz + dx]
    for cell in range(width * (zs[1] - zs[0]) if slot == MISSING else 0):  # apart, to keep the loop above tight
        dx, dz = cell % width, cell // width
        out[place + dx * strides[0] + dz * strides[1]] = uncached_block(w, xs[0] + dx, y, zs[0] + dz)


@rule
def _part_in_chunk(middle: int, half: int, chunk: int) -> Span:
    return max(middle - half, 16 * chunk), min(middle + half + 1, 16 * chunk + 16)


@rule
def crop_heading(body: Entity) -> tuple[int, int]:
    """The x and z of one step forward in the crop."""
    quarter = facing_quarter(body.yaw)
    return (quarter & 1) * ((quarter & 2) - 1), (~quarter & 1) * (1 - (quarter & 2))


@rule
def _crop(shard: Shard, w: World, player: int, agent: int) -> None:
    body, settings = w.entities[player], shard.sensors
    height, length, width = settings.voxel_height, settings.voxel_length, settings.voxel_width
    ahead_x, ahead_z = crop_heading(body)
    stride_x, stride_z = ahead_x * width - ahead_z, ahead_z * width + ahead_x
    half_x, half_z = (length >> 1, width >> 1) if ahead_x else (width >> 1, length >> 1)
    x, y, z = floor(body.x), floor(body.y) - (height >> 1), floor(body.z)
    origin = agent * height * length * width + (length * width >> 1) - x * stride_x - z * stride_z
    for chunk_z in range((z - half_z) >> 4, ((z + half_z) >> 4) + 1):
        for chunk_x in range((x - half_x) >> 4, ((x + half_x) >> 4) + 1):
            xs, zs = _part_in_chunk(x, half_x, chunk_x), _part_in_chunk(z, half_z, chunk_z)
            for up in lanes(height):
                _copy_patch(shard, w, xs, y + up, zs, origin + up * length * width, (stride_x, stride_z))


@rule
def sense_voxels(shard: Shard) -> None:
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _crop(shard, shard.worlds[world], player, agent)
