"""The voxels sensor: the block ids in a box round the agent's feet, indexed [up, forward, right].

The box (the crop) is turned to the multiple of 90 degrees nearest to the agent's yaw. On a GPU each lane copies one
pillar of it, so that neighbouring lanes write neighbouring bytes. Each agent's last crop is kept, and used again
until the agent enters another cell, faces another way, or a block changes.
"""

from voxelgym.jit import Pool, barrier, floor, lanes, rule, teams, u8
from voxelgym.jit.packets import packet_width
from voxelgym.sim.angles import facing_quarter
from voxelgym.sim.world.blocks import find_section, prefetch_blocks, uncached_block
from voxelgym.sim.world.edits import cell_index
from voxelgym.state.entity import Entity
from voxelgym.state.shard import CropKey, Shard, agent_of
from voxelgym.state.world import MISSING, Section, World

_ROWS_IN_LINE = 4  # rows of a section (16 blocks along x) in one line of a CPU's cache


@rule
def crop_heading(body: Entity) -> tuple[int, int]:
    """Return the world (dx, dz) of one step forward in the crop: the axis direction nearest to the yaw."""
    quarter = facing_quarter(body.yaw)
    return (quarter & 1) * ((quarter & 2) - 1), (~quarter & 1) * (1 - (quarter & 2))


@rule
def _copy_pillar(w: World, x: int, bottom: int, top: int, z: int, out: Pool[u8], at: int, stride: int) -> None:
    """Copy the blocks from height `bottom` up to just below `top`. The lowest goes to index `at`."""
    while bottom < top:
        slot, end = find_section(w, x, bottom, z), min(top, (bottom | 15) + 1)
        if slot == MISSING:
            for y in range(bottom, end):
                out[at], at = uncached_block(w, x, y, z), at + stride
        else:
            cells, cell = w.sections[slot].cells, cell_index(x, bottom, z)
            for _ in range(bottom, end):
                out[at], at, cell = cells[cell], at + stride, cell + 256
        bottom = end


@rule
def _write_crop(shard: Shard, w: World, body: Entity, first: int) -> None:
    """Write one agent's voxels to `shard.crops`, from index `first` on."""
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    (ahead_x, ahead_z), bottom, per_row = crop_heading(body), floor(body.y) - (height >> 1), (1 << 24) // width + 1
    for pillar in lanes(length * width):
        row = pillar * per_row >> 24  # pillar // width, which is slow
        ahead, right = row - (length >> 1), pillar - row * width - (width >> 1)
        x, z = floor(body.x) + ahead * ahead_x - right * ahead_z, floor(body.z) + ahead * ahead_z + right * ahead_x
        _copy_pillar(w, x, bottom, bottom + height, z, shard.crops, first + pillar, length * width)


@rule
def _copy_run(section: Section, cell: int, step: int, count: int, levels: int, shard: Shard, at: int) -> None:
    """Copy `count` cells of a section that are `step` apart to a row of a crop, and the same at each of `levels`."""
    out, area = shard.crops, shard.sensors.voxel_length * shard.sensors.voxel_width
    for _ in range(count):
        for level in range(levels):
            out[at + level * area] = section.cells[cell + 256 * level]
        cell, at = cell + step, at + 1


@rule
def _write_crop_by_rows(shard: Shard, w: World, body: Entity, first: int) -> None:
    """Do what `_write_crop` does, on one thread, with one look-up for each part of a row that is in one section."""
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    (ahead_x, ahead_z), bottom = crop_heading(body), floor(body.y) - (height >> 1)
    right, step = 0, 16 * ahead_x - ahead_z  # of a cell's index, for a step to the right
    while right < width:
        x = floor(body.x) - (length >> 1) * ahead_x - (right - (width >> 1)) * ahead_z
        z = floor(body.z) - (length >> 1) * ahead_z + (right - (width >> 1)) * ahead_x
        along = (z if ahead_x else x) & 15
        count, y = min(16 - along if step > 0 else along + 1, width - right), bottom
        while y < bottom + height:
            levels = min(bottom + height, (y | 15) + 1) - y
            for row in range(length):
                row_x, row_z, at = x + row * ahead_x, z + row * ahead_z, first + ((y - bottom) * length + row) * width
                slot = find_section(w, row_x, y, row_z)
                if slot == MISSING:
                    _write_crop(shard, w, body, first)
                    return
                _copy_run(w.sections[slot], cell_index(row_x, y, row_z), step, count, levels, shard, at + right)
            y += levels
        right += count


@rule
def _is_current(key: CropKey, w: World, body: Entity) -> bool:
    """Return whether the crop that was made from `key` is still what a body senses."""
    same_cell = (key.x == floor(body.x)) & (key.y == floor(body.y)) & (key.z == floor(body.z))
    return same_cell & (key.quarter == facing_quarter(body.yaw)) & (key.revision == w.cache.revision)


@rule
def _sense_voxels(shard: Shard, w: World, body: Entity, agent: int) -> None:
    size = shard.sensors.voxel_height * shard.sensors.voxel_length * shard.sensors.voxel_width
    key = shard.crop_keys[agent]
    if not _is_current(key, w, body):
        if packet_width() > 1:
            _write_crop_by_rows(shard, w, body, agent * size)
        else:
            _write_crop(shard, w, body, agent * size)
        barrier()
        for _ in lanes(1):
            key.x, key.y, key.z = floor(body.x), floor(body.y), floor(body.z)
            key.quarter, key.revision, key.sight_level = facing_quarter(body.yaw), w.cache.revision, 0
    for index in lanes(size):
        shard.voxels[agent * size + index] = shard.crops[agent * size + index]


@rule
def _prefetch_crop(shard: Shard, w: World, body: Entity) -> None:
    """Start to load the blocks of one agent's crop into a CPU's cache."""
    x, y, z, half_height = floor(body.x), floor(body.y), floor(body.z), shard.sensors.voxel_height >> 1
    half_side = max(shard.sensors.voxel_length, shard.sensors.voxel_width) >> 1
    for chunk_x in range((x - half_side) & ~15, x + half_side + 1, 16):
        for row_z in range((z - half_side) & -_ROWS_IN_LINE, z + half_side + 1, _ROWS_IN_LINE):
            prefetch_blocks(w, chunk_x, y - half_height, y + half_height, row_z)


@rule
def sense_voxels(shard: Shard) -> None:
    """Kernel: fill `shard.voxels` for each agent of the active worlds."""
    for offset in range(shard.count * shard.players if packet_width() > 1 else 0):  # so that a CPU's misses overlap
        world, player, agent = agent_of(shard, offset)
        w = shard.worlds[world]
        if shard.active[world] and not _is_current(shard.crop_keys[agent], w, w.entities[player]):
            _prefetch_crop(shard, w, w.entities[player])
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _sense_voxels(shard, shard.worlds[world], shard.worlds[world].entities[player], agent)
