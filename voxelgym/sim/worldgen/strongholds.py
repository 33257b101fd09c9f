"""The blocks of strongholds, for both generators: corridors, rooms, the spiral stair and the portal room.

They are laid over the finished terrain, so no cave, ore or sea enters one. stronghold_plan.py places the pieces.
A *value* is a block's id plus its data value << 8, as in an edit. (dx, dy, dz) is measured from the middle of a floor.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import barrier, lanes, lowest_bit, optional, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_terrain, uniform
from voxelgym.sim.world.edits import VALUE_BITS, cell_key, key_position, make_edit
from voxelgym.sim.worldgen.stronghold_plan import (
    DOOR,
    HEIGHT_OF_STRONGHOLD,
    MIDDLE,
    STOREY,
    Plan,
    Room,
    Stronghold,
    chunk_plan,
    portal_room_offset,
    room_of,
)
from voxelgym.state.world import Column, Section, World

HAS_EYE = 4  # the data bit of a frame that holds an eye
_EYE_CHANCE = 0.1
_OUTSIDE = -1  # in place of a value: the terrain is left as it is
_CORRIDOR_HALF, _CORRIDOR_CEILING = 2, 4  # from the middle to a wall, and from the floor to the ceiling
_ROOM_HALF, _ROOM_CEILING, _PORTAL_CEILING = 5, 6, 7
_TORCH_OFFSET, _TORCH_RISE, _TORCHES = 3, 2, 4
# In the portal room, `depth` is measured from the wall with the door, and `across` from the middle line.
_FIRST_STEP, _HOLE_DEPTH, _FRAME_RISE, _LAVA_RISE = 4, 10, 3, 1
_HOLE_LAVA, _ALL_LAVA = 9, 15  # blocks: under the hole, and with the two basins by the door


@rule
def _door_side(piece: int) -> int:
    return lowest_bit(piece // DOOR)


@rule
def _in_portal_room(piece: int, across: int, depth: int) -> tuple[int, int]:
    """Return the (x, z) within its chunk of a place in a portal room."""
    side = _door_side(piece)
    along = 15 - depth if side & 1 else depth
    return (MIDDLE + across, along) if side & 2 else (along, MIDDLE + across)


@rule
def _frame(w: World, piece: int, x: int, y: int, z: int) -> int:
    """Return the value of a frame. It faces the hole: 0 is south, 1 west, 2 north and 3 east."""
    hole_x, hole_z = _in_portal_room(piece, 0, _HOLE_DEPTH)
    dx, dz = (x & 15) - hole_x, (z & 15) - hole_z
    facing = 0 if dz == -2 else 1 if dx == 2 else 2 if dz == 2 else 3
    has_eye = uniform(rng_terrain(w, RngStream.FRAME_EYES, x, y, z)) < _EYE_CHANCE
    return Block.END_PORTAL_FRAME | (facing + HAS_EYE * int(has_eye)) << 8


@rule
def _portal_room_value(w: World, piece: int, x: int, y: int, z: int, dy: int) -> int:
    side = _door_side(piece)
    across, along = (abs((x & 15) - MIDDLE), z & 15) if side & 2 else (abs((z & 15) - MIDDLE), x & 15)
    depth = 15 - along if side & 1 else along
    ring, step = max(across, abs(depth - _HOLE_DEPTH)), depth - _FIRST_STEP + 1
    if across > _ROOM_HALF:
        return _OUTSIDE
    if depth == 0 and across < _CORRIDOR_HALF and 0 < dy < _CORRIDOR_CEILING:
        return Block.AIR
    if across == _ROOM_HALF or depth == 0 or depth == 15 or dy == 0 or dy == _PORTAL_CEILING:
        return Block.STONE_BRICKS
    if dy == _LAVA_RISE and ring <= 2:
        return Block.LAVA if ring < 2 else Block.STONE_BRICKS
    if dy == _LAVA_RISE and across >= 3 and depth <= 4:
        return Block.LAVA if across == 4 and depth < 4 else Block.STONE_BRICKS
    if dy == _FRAME_RISE and ring == 2 and across != abs(depth - _HOLE_DEPTH):
        return _frame(w, piece, x, y, z)
    if across <= 1 and ring > 2 and depth < _HOLE_DEPTH and dy <= min(step, _FRAME_RISE):
        return Block.STONE_STAIRS | side << 8 if dy == step else Block.STONE_BRICKS
    return Block.AIR


@rule
def _spiral_block(dx: int, rise: int, dz: int) -> int:
    """Return a block of the stair's shaft, `rise` over the lower floor. Its 16 steps make two turns round a post."""
    if dx == 0 and dz == 0:
        return Block.STONE_BRICKS if rise <= STOREY else Block.AIR
    place = dx + 1 if dz == -1 else 3 + dz if dx == 1 else 5 - dx if dz == 1 else 7  # round the post, from 0 to 7
    if rise > STOREY or (rise - 1) & 3 != place >> 1:
        return Block.AIR
    return Block.STONE_BRICKS if place & 1 else Block.SLAB


@rule
def _furnishing(room: int, dx: int, dy: int, dz: int) -> int:
    """Return a block inside the walls of a square room."""
    along, across = max(abs(dx), abs(dz)), min(abs(dx), abs(dz))
    if along == _TORCH_OFFSET and across == _TORCH_OFFSET and dy <= _TORCH_RISE:
        return Block.TORCH if dy == _TORCH_RISE else Block.STONE_BRICKS
    if room == Room.LIBRARY and along == _ROOM_HALF - 1 and across >= _CORRIDOR_HALF and dy < _ROOM_CEILING - 1:
        return Block.BOOKSHELF
    return Block.STONE_BRICKS if room == Room.HALL and along == 0 else Block.AIR


@rule
def _piece_block(piece: int, storey: int, dx: int, dy: int, dz: int) -> int:
    """Return a block of any piece but the portal room. A corridor runs from each door to the edge of the chunk."""
    room, along, across = room_of(piece), max(abs(dx), abs(dz)), min(abs(dx), abs(dz))
    half = _CORRIDOR_HALF if room == Room.CORRIDOR else _ROOM_HALF
    ceiling = _CORRIDOR_CEILING if room == Room.CORRIDOR else _ROOM_CEILING
    ceiling = STOREY if room == Room.STAIR and storey == 0 else ceiling
    side = int(dx > 0) if abs(dx) > abs(dz) else 2 + int(dz > 0)
    if piece & DOOR << side and along >= half and across <= _CORRIDOR_HALF and dy <= _CORRIDOR_CEILING:
        return Block.AIR if across < _CORRIDOR_HALF and 0 < dy < _CORRIDOR_CEILING else Block.STONE_BRICKS
    if along > half or dy > ceiling:
        return _OUTSIDE
    if room == Room.STAIR and along <= 1 and dy + storey > 0 and dy < ceiling:
        return _spiral_block(dx, STOREY * storey + dy, dz)
    if along == half or dy == 0 or dy == ceiling:
        return Block.STONE_BRICKS
    return _furnishing(room, dx, dy, dz)


@rare_rule
def _value(w: World, plan: Plan, x: int, y: int, z: int) -> int:
    """Return the value that a chunk's pieces give a cell, or _OUTSIDE."""
    storey = int(y >= plan[0] + STOREY)
    piece, dy = plan[2] if storey else plan[1], y - plan[0] - STOREY * storey
    if piece == Room.NONE or dy < 0:
        return _OUTSIDE
    if room_of(piece) == Room.PORTAL:
        return _portal_room_value(w, piece, x, y, z, dy)
    return _piece_block(piece, storey, (x & 15) - MIDDLE, dy, (z & 15) - MIDDLE)


@optional
@rare_rule
def stronghold_value(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a stronghold's block plus its data value << 8, or a negative number outside one."""
    return _value(w, chunk_plan(w, x, z), x, y, z)


@optional
@rare_rule
def has_stronghold_piece(w: World, x: int, z: int) -> bool:
    """Return whether the chunk that holds (x, z) has a part of a stronghold."""
    _, lower, upper = chunk_plan(w, x, z)
    return lower + upper != Room.NONE


@optional
@rule
def add_stronghold_shade(w: World, column: Column) -> None:
    """Raise a column's sky light maps over a stronghold's ceilings, with a thread team. A deep pit can bare those."""
    plan = chunk_plan(w, column.x, column.z)
    barrier()
    for index in lanes(256 if plan[1] + plan[2] != Room.NONE else 0):
        x, z = column.x + (index & 15), column.z + (index >> 4)
        for y in range(plan[0] + HEIGHT_OF_STRONGHOLD - 1, column.roof[index] - 1, -1):
            if _value(w, plan, x, y, z) != _OUTSIDE:
                column.roof[index], column.cover[index] = y + 1, max(column.cover[index], y + 1)
                break


@optional
@rule
def build_stronghold(w: World, column: Column, section: Section, bottom: int) -> None:
    """Lay a stronghold's blocks over the section whose lowest blocks are at y = `bottom`, with a thread team."""
    plan = chunk_plan(w, column.x, column.z)
    first, end = max(plan[0] - bottom, 0), min(plan[0] + HEIGHT_OF_STRONGHOLD - bottom, 16)
    barrier()
    for offset in lanes(256 * max(end - first, 0) if plan[1] + plan[2] != Room.NONE else 0):
        index = 256 * first + offset
        value = _value(w, plan, column.x + (index & 15), bottom + (index >> 8), column.z + (index >> 4 & 15))
        if value != _OUTSIDE:
            section.cells[index] = value & 255


@rule
def _light_count(piece: int) -> int:
    return _ALL_LAVA if room_of(piece) == Room.PORTAL else _TORCHES if room_of(piece) >= Room.STAIR else 0


@optional
@rare_rule
def stronghold_lights(w: World, x: int, z: int, bottom: int, top: int) -> tuple[int, int]:
    """Return the number of a stronghold's torches and lava blocks with bottom <= y < top in the chunk of (x, z).

    The second result is their list, packed in an integer that is not negative, for `stronghold_light` to read.
    """
    floor_y, lower, upper = chunk_plan(w, x, z)
    lower = lower if bottom <= floor_y + (_LAVA_RISE if room_of(lower) == Room.PORTAL else _TORCH_RISE) < top else 0
    upper = upper if bottom <= floor_y + STOREY + _TORCH_RISE < top else 0
    return _light_count(lower) + _light_count(upper), cell_key(x & ~15, floor_y, z & ~15) << VALUE_BITS | lower


@optional
@rare_rule
def stronghold_light(lights: int, number: int) -> int:
    """Return entry `number` of a list from `stronghold_lights`, packed as an edit is."""
    (x, y, z), lower = key_position(lights >> VALUE_BITS), lights & (1 << VALUE_BITS) - 1
    if number >= _light_count(lower):
        number, y = number - _light_count(lower), y + STOREY
    elif room_of(lower) == Room.PORTAL:
        across = number % 3 - 1 if number < _HOLE_LAVA else 8 * (number & 1) - 4
        depth = _HOLE_DEPTH + number // 3 - 1 if number < _HOLE_LAVA else 1 + (number - _HOLE_LAVA) // 2
        dx, dz = _in_portal_room(lower, across, depth)
        return make_edit(x + dx, y + _LAVA_RISE, z + dz, Block.LAVA, 0)
    dx, dz = _TORCH_OFFSET * (2 * (number & 1) - 1), _TORCH_OFFSET * ((number & 2) - 1)
    return make_edit(x + MIDDLE + dx, y + _TORCH_RISE, z + MIDDLE + dz, Block.TORCH, 0)


@rule
def top_of_stair(stronghold: Stronghold) -> tuple[int, int, int]:
    """Return the cell on top of the post of a stronghold's stair, which eyes of ender fly to."""
    return stronghold[0], stronghold[1] + STOREY + 1, stronghold[2]


@rule
def middle_of_portal(w: World, stronghold: Stronghold) -> tuple[int, int, int]:
    """Return the cell in the middle of a stronghold's twelve frames."""
    i, k = portal_room_offset(w, stronghold)
    x, z = stronghold[0] + 16 * i & ~15, stronghold[2] + 16 * k & ~15
    dx, dz = _in_portal_room(chunk_plan(w, x, z)[1], 0, _HOLE_DEPTH)
    return x + dx, stronghold[1] + _FRAME_RISE, z + dz
