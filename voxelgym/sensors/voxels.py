"""The voxels sensor: block ids round the feet, indexed [up, forward, right] and turned to the nearest quarter."""

from voxelgym.jit import floor, lanes, rule, teams
from voxelgym.sim.world.blocks import cell_index, find_section, uncached_block
from voxelgym.state.shard import Shard
from voxelgym.state.world import MISSING, World


@rule
def facing_quarter(yaw: float) -> int:
    """The yaw, in whole right angles."""
    return floor(yaw / 90.0 + 0.5)


@rule
def _copy_row(shard: Shard, w: World, x: int, y: int, z: int, end: int, place: int, stride: int) -> None:
    while x < end:  # a section at a time
        stop, slot = min(end, (x | 15) + 1), find_section(w, x, y, z)
        cells, index = w.sections[max(slot, 0)].cells, cell_index(x, y, z)
        while x < stop:
            shard.voxels[place] = uncached_block(w, x, y, z) if slot == MISSING else cells[index]
            x, index, place = x + 1, index + 1, place + stride


@rule
def _crop(shard: Shard, w: World, player: int, agent: int) -> None:
    body, settings = w.entities[player], shard.sensors
    height, length, width = settings.voxel_height, settings.voxel_length, settings.voxel_width
    quarter = facing_quarter(body.yaw)
    ahead_x, ahead_z = (quarter & 1) * ((quarter & 2) - 1), (~quarter & 1) * (1 - (quarter & 2))
    stride_x, stride_z = ahead_x * width - ahead_z, ahead_z * width + ahead_x
    half_x, half_z = (length >> 1, width >> 1) if ahead_x else (width >> 1, length >> 1)
    x, y, z = floor(body.x), floor(body.y) - (height >> 1), floor(body.z)
    for up in lanes(height):
        middle = (agent * height + up) * length * width + (length * width >> 1)
        for dz in range(-half_z, half_z + 1):
            start = middle + dz * stride_z - half_x * stride_x
            _copy_row(shard, w, x - half_x, y + up, z + dz, x + half_x + 1, start, stride_x)


@rule
def sense_voxels(shard: Shard) -> None:
    for offset in teams(shard.count):
        world = shard.first + offset
        if shard.active[world]:
            for player in range(shard.players):
                _crop(shard, shard.worlds[world], player, world * shard.players + player)
