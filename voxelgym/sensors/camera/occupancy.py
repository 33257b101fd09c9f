"""The occupancy map: one bit for each cell round the eyes, which is clear if the cell is certainly empty.

Empty means air or, while the eyes are in water, that water. A *pillar* is the cells that share an x and a z. It has one
32-bit word, with a bit for each of LAYERS heights. The lowest and the highest bit stand for everything below and above
too. The map is kept for each agent, and a chunk of it is read again only when that chunk changes, more of it is cached,
or the map moves.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import barrier, claim, floor, lanes, rule, teams
from voxelgym.jit.packets import Ints, highest_bit, lane_numbers, lane_of, load_bytes, packet_width, where
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.blocks import find_column, get_block, shape_at
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.state.shard import OCCUPANCY_BOXES, OCCUPANCY_CHUNKS, OCCUPANCY_WORDS, Occupancy, Shard, agent_of
from voxelgym.state.world import AIR_SLOT, HEIGHT, LEVELS, MISSING, Column, World

OCCUPANCY_REACH = 16 * (OCCUPANCY_CHUNKS // 2)  # the map extends at least this many blocks from the eyes along x and z
LAYERS = 31
BOX_SIDE = 16 * OCCUPANCY_CHUNKS // OCCUPANCY_BOXES  # in pillars: the map also has the height of each box of this side
_EYE_LAYER, _EYE_SLACK = 14, 4  # the map is moved up or down when the eyes are farther than this from that layer
_DEGREES_PER_LAYER, _MOST_SHIFT = 5.0, 9.0  # with the slack, that leaves the eyes inside the map
_DIAGONAL = 90  # words between one diagonal and the next. No two pillars of the map then share a word


@rule
def pillar_offset(x: Ints, z: Ints, mirrored: Ints) -> Ints:
    """Return a pillar's index in one copy of the map, before it wraps round at OCCUPANCY_WORDS.

    After n steps, rays that head into the same quadrant are all on one diagonal: x + z is the same for each, or x - z.
    There is a copy for each case (`mirrored` is 0 or 1), in which a diagonal's words are side by side.
    """
    return (_DIAGONAL + 1) * x + (_DIAGONAL - 2 * _DIAGONAL * mirrored) * z


@rule
def word_index(offset: Ints, mirrored: Ints) -> Ints:
    """Return the index in `Occupancy.pillars` for a `pillar_offset`."""
    return offset & OCCUPANCY_WORDS - 1 | mirrored * OCCUPANCY_WORDS


@rule
def _read_chunk(w: World, occupancy: Occupancy, column: Column) -> None:
    """Fill the pillars of one chunk. A section that is not cached is out of sight, and reads as air."""
    bottom, top = occupancy.bottom, occupancy.bottom + LAYERS - 1
    end = max(min(top, column.top + 1, HEIGHT), bottom + 1)
    # The bits of the cells that are not read: the lowest layer, and those from `end` up, which may not be empty.
    if occupancy.medium == Block.AIR:
        unread = 1 | int(column.top >= top) << LAYERS - 1
    else:
        unread = 1 | (1 << LAYERS) - (1 << end - bottom)
    for packet in lanes(256 // packet_width()):
        first = packet * packet_width()
        bits = lane_numbers() & 0 | unread
        for y in range(bottom + 1, end):
            blocks = load_bytes(w.sections[max(column.slots[y >> 4], AIR_SLOT)].cells, 256 * (y & 15) + first)
            bits = where(blocks != occupancy.medium, bits | 1 << y - bottom, bits)
        for lane in range(packet_width()):
            x, z = column.x + (first + lane & 15), column.z + (first + lane >> 4)
            for mirrored in range(2):
                occupancy.pillars[word_index(pillar_offset(x, z, mirrored), mirrored)] = lane_of(bits, lane)


@rule
def _measure_boxes(occupancy: Occupancy, column: Column) -> None:
    """Set the heights of one chunk's four boxes, from its pillars."""
    for box in lanes(4):
        left, back, bits = column.x + BOX_SIDE * (box & 1), column.z + BOX_SIDE * (box >> 1), 0
        for z in range(BOX_SIDE):
            for x in range(BOX_SIDE):
                bits |= occupancy.pillars[word_index(pillar_offset(left + x, back + z, 0), 0)]
        top = occupancy.bottom + lane_of(highest_bit(lane_numbers() & 0 | bits), 0)
        if bits >> LAYERS - 1:
            top = column.top if occupancy.medium == Block.AIR else HEIGHT
        occupancy.tops[((back - occupancy.z) * OCCUPANCY_BOXES + left - occupancy.x) // BOX_SIDE] = top + 1


@rule
def _medium_at(w: World, x: int, y: int, z: int) -> int:
    """Return the Block that rays from a cell pass through: the water that fills it, or else air."""
    block = get_block(w, x, y, z)
    block_def = w.content.blocks[block]
    is_full = block_def.behaviour == Behaviour.WATER and shape_at(w, block_def, x, y, z).count == 0
    return block if is_full else Block.AIR


@rule
def _follow_eyes(w: World, occupancy: Occupancy, x: int, y: int, z: int, pitch: float) -> None:
    """Centre the map on the eyes' cell, and forget its contents if that moves it or changes the medium.

    Beyond the overworld rays go far up and down, so the map is also moved the way that the eyes look.
    """
    medium, layer = _medium_at(w, x, y, z), _EYE_LAYER
    if is_cell_beyond_overworld(x):
        layer += int(clamp_abs(pitch / _DEGREES_PER_LAYER, _MOST_SHIFT))
    x, z, bottom = x - OCCUPANCY_REACH & ~15, z - OCCUPANCY_REACH & ~15, min(max(y - layer, 0), HEIGHT)
    moved = occupancy.x != x or occupancy.z != z or abs(occupancy.bottom - bottom) > _EYE_SLACK
    if moved or occupancy.medium != medium:
        occupancy.x, occupancy.z, occupancy.bottom, occupancy.medium = x, z, bottom, medium
        for chunk in range(OCCUPANCY_CHUNKS * OCCUPANCY_CHUNKS):
            occupancy.levels[chunk] = 0


@rule
def _check_chunk(shard: Shard, world: int, player: int, occupancy: Occupancy, chunk: int) -> None:
    """List a chunk as stale if it has changed, or if the cache has sections of it that the map has not read."""
    w = shard.worlds[world]
    x, z = occupancy.x + 16 * (chunk % OCCUPANCY_CHUNKS), occupancy.z + 16 * (chunk // OCCUPANCY_CHUNKS)
    index = find_column(w, x, z)
    if index == MISSING:  # it is out of sight
        return
    column, levels = w.columns[index], 1 << LEVELS
    for level in range(occupancy.bottom >> 4, min(occupancy.bottom + LAYERS + 15 >> 4, LEVELS)):
        levels |= int(column.slots[level] != MISSING) << level
    if levels & ~occupancy.levels[chunk] or occupancy.revisions[chunk] != column.revision:
        occupancy.levels[chunk], occupancy.revisions[chunk] = levels, column.revision
        job = shard.stale_chunks[claim(shard.stale_chunk_count, 1)]
        job.world, job.column, job.player = world, index, player


@rule
def check_occupancy(shard: Shard) -> None:
    """Kernel: centre each agent's occupancy map on its eyes, and list the stale chunks, in the active worlds."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            w, occupancy = shard.worlds[world], shard.views[agent].occupancy
            body = w.entities[player]
            for _ in lanes(1):
                _follow_eyes(w, occupancy, floor(body.x), floor(eye_y(w, body)), floor(body.z), body.pitch)
            barrier()
            for chunk in lanes(OCCUPANCY_CHUNKS * OCCUPANCY_CHUNKS):
                _check_chunk(shard, world, player, occupancy, chunk)


@rule
def read_occupancy(shard: Shard) -> None:
    """Kernel: read each chunk that `check_occupancy` has listed. `set_up_frames` then empties the list."""
    for index in teams(shard.stale_chunk_count[0]):
        job = shard.stale_chunks[index]
        w, occupancy = shard.worlds[job.world], shard.views[job.world * shard.players + job.player].occupancy
        _read_chunk(w, occupancy, w.columns[job.column])
        barrier()
        _measure_boxes(occupancy, w.columns[job.column])
