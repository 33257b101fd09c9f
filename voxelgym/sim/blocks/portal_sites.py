"""The far side of a Nether portal: finding the nearest portal, or a site for a new one, and building it.

A *site* is a level floor 4 long, with 4 clear cells above it. A *wide* one is 3 across, and a narrow one 1. A `Place`
is the lower of a portal's two bottom cells, and its axis.
"""

import math

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour, BlockDef, Form
from voxelgym.jit import Pool, floor, i64, lowest_bit, rare_rule, rule
from voxelgym.sim.blocks.containers import NO_CONTAINER, find_container, remove_container, spill_container
from voxelgym.sim.blocks.portal_frames import ALONG_X, ALONG_Z, LEAST_HEIGHT, LEAST_WIDTH, NO_FRAME, step_along
from voxelgym.sim.world.blocks import block_def_at, get_block, get_data
from voxelgym.sim.world.dimensions import border_of, dimension_at, is_cell_beyond_overworld, origin_of
from voxelgym.sim.world.edits import (
    CHUNK_SHIFT,
    NO_EDIT,
    VALUE_BITS,
    chunk_key,
    find_edit,
    highest_edit,
    key_position,
    lower_bound,
)
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.sim.world.set_block import set_block
from voxelgym.sim.worldgen.settings import sea_level
from voxelgym.state.portal_survey import SITE_RANGE, SURVEY_REACH
from voxelgym.state.world import HEIGHT, World

SEARCH_RANGE = 128  # in blocks along x and z, for a portal
_LOWEST_FLOATING, _HIGHEST_FLOATING = 70, 118  # the heights of a portal that has no site
_CLEARANCE = LEAST_HEIGHT + 1
HIGHEST_SITE = HEIGHT - _CLEARANCE
FAR = 1 << 40  # a squared distance, for nothing found
_NO_KEY = 0
# The cells within 3 of a column have a bit each, at 7 (dz + 3) + dx + 3. These are sites' cells from their corner.
_NARROW_X, _NARROW_Z = 0b1111, 1 | 1 << 7 | 1 << 14 | 1 << 21
_WIDE_X, _WIDE_Z = _NARROW_X * (1 | 1 << 7 | 1 << 14), _NARROW_Z * 0b111

Point = tuple[int, int, int]
Place = tuple[int, int, int, int]  # x, y, z, and ALONG_X, ALONG_Z or, if there is no such place, NO_FRAME


@rule
def _distance_squared(target: Point, x: int, y: int, z: int) -> int:
    dx, dy, dz = x - target[0], y - target[1], z - target[2]
    return dx * dx + dy * dy + dz * dz


@rare_rule
def _nearest_listed(w: World, listed: Pool[i64], count: int, target: Point) -> tuple[int, int]:
    """Return the squared distance and the cell key of the nearest portal block among sorted edits or marks."""
    (x, _, z), least, nearest = target, FAR, _NO_KEY
    for strip in range((x - SEARCH_RANGE) & ~15, x + SEARCH_RANGE + 1, 16):
        first = lower_bound(listed, count, chunk_key(strip, z - SEARCH_RANGE) << CHUNK_SHIFT)
        for index in range(first, lower_bound(listed, count, chunk_key(strip, z + SEARCH_RANGE + 16) << CHUNK_SHIFT)):
            if listed[index] & 255 == Block.PORTAL:
                at_x, at_y, at_z = key_position(listed[index] >> VALUE_BITS)
                distance = _distance_squared(target, at_x, at_y, at_z)
                if distance < least and max(abs(at_x - x), abs(at_z - z)) <= SEARCH_RANGE:
                    edit = find_edit(w, at_x, at_y, at_z)
                    if edit == NO_EDIT or edit & 255 == Block.PORTAL:
                        least, nearest = distance, listed[index] >> VALUE_BITS
    return least, nearest


@rule
def nearest_portal(w: World, target: Point) -> Place:
    """Return the lowest block of the column of portal that comes nearest to a cell, within SEARCH_RANGE.

    The generator makes no portals, so each block of one is an edit or a mark of the saved map.
    """
    edited = _nearest_listed(w, w.edits, w.state.edit_count, target)
    saved = _nearest_listed(w, w.map.marks, len(w.map.marks), target)
    key = edited[1] if edited[0] <= saved[0] else saved[1]
    if key == _NO_KEY:
        return 0, 0, 0, NO_FRAME
    x, y, z = key_position(key)
    while get_block(w, x, y - 1, z) == Block.PORTAL:
        y -= 1
    return x, y, z, ALONG_Z if get_data(w, x, y, z) == ALONG_Z else ALONG_X


@rule
def _is_clear(block_def: BlockDef) -> bool:
    """Return whether a block is air, or such as tall grass and a layer of snow."""
    return block_def.yields and block_def.behaviour == Behaviour.NONE and not block_def.solid


@rule
def _is_floor(block_def: BlockDef) -> bool:
    """Return whether a frame may stand in place of a block: a full one, but not leaves, bedrock or a container."""
    is_plain = block_def.behaviour < Behaviour.LEAVES and block_def.hardness >= 0.0
    return block_def.form == Form.CUBE and block_def.solid and is_plain


@rare_rule
def _has_room(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a cell is inside the border, has a floor, and is the first of 4 clear ones."""
    dimension = dimension_at(x)
    if max(abs(x - origin_of(dimension)), abs(z)) >= border_of(dimension):
        return False
    for rise in range(-1, _CLEARANCE):
        block_def = block_def_at(w, x, y + rise, z)
        if not (_is_floor(block_def) if rise < 0 else _is_clear(block_def)):
            return False
    return True


@rule
def best_site_with(
    w: World, cell: Point, target: Point, axis: int, wide: bool, least: int, known: tuple[int, int]
) -> tuple[int, Place]:
    """Return the squared distance and the place of the nearest site that includes a cell, if that is under `least`.

    Sites along `axis` win ties. No column is read twice, and none that is `known` to have room or to have none.
    """
    (x, y, z), across, best, (good, bad) = cell, 3 if wide else 1, (0, 0, 0, NO_FRAME), known
    for number in range(8 * across):
        along_z = (axis == ALONG_Z) == (number < 4 * across)
        back, side = number & 3, (number >> 2) % across
        corner_x, corner_z = (-side, -back) if along_z else (-back, -side)
        at_x = x + corner_x + (across >> 1 if along_z else 1)
        at_z = z + corner_z + (1 if along_z else across >> 1)
        off_x, off_z = at_x - target[0], at_z - target[2]
        in_range = max(-off_x, -off_z, off_x + int(not along_z), off_z + int(along_z)) <= SITE_RANGE
        distance = _distance_squared(target, at_x, y, at_z)
        shape = (_WIDE_Z if wide else _NARROW_Z) if along_z else _WIDE_X if wide else _NARROW_X
        cells = shape << 7 * (corner_z + 3) + corner_x + 3
        while in_range and distance < least and cells & bad == 0:
            if cells & ~good == 0:
                least, best = distance, (at_x, y, at_z, ALONG_Z if along_z else ALONG_X)
            else:
                bit = lowest_bit(cells & ~good)
                has_room = _has_room(w, x + bit % 7 - 3, y, z + bit // 7 - 3)
                good, bad = good | int(has_room) << bit, bad | int(not has_room) << bit
    return least, best


@rule
def next_floor(w: World, x: int, top: int, bottom: int, z: int) -> int:
    """Return the highest y from `top` down to `bottom` with a floor under 4 clear cells, or less than `bottom`.

    It reads one cell in 4 of those that are not clear.
    """
    y = top
    while y >= bottom:
        if _is_clear(block_def_at(w, x, y, z)):
            while y >= bottom and _is_clear(block_def_at(w, x, y - 1, z)):
                y -= 1
            if y < bottom or _has_room(w, x, y, z):
                return y
            y -= 1
        y -= _CLEARANCE
    return y


@rule
def highest_site_at(w: World, x: int, z: int) -> int:
    """Return the greatest y that a site may have in a column. In the overworld that leaves out the sky and treetops."""
    if is_cell_beyond_overworld(x):
        return HIGHEST_SITE
    return min(max(surface_height(w, x, z), sea_level(w), highest_edit(w, x, z)) + 1, HIGHEST_SITE)


@rule
def ring_cell(ring: int, number: int) -> tuple[int, int]:
    """Return the offset of one of the 8 * `ring` cells of a square ring, or of the middle for ring 0."""
    side, along = number & 3, (number >> 2) - ring
    if side & 2:
        return (-along, ring) if side & 1 else (-ring, -along)
    return (ring, along) if side & 1 else (along, -ring)


@rule
def is_on_lattice(dx: int, dz: int, wide: bool) -> bool:
    """Return whether a column, by its offset from the target, is among those that every wide or narrow site meets."""
    return dx % 3 == 0 and dz % 3 == 0 if wide else (dx + dz) & 3 == 0


@rare_rule
def _nearest_site(w: World, target: Point, axis: int, wide: bool) -> Place:
    """Return the nearest wide or narrow site within SITE_RANGE.

    It looks for floors in a lattice of columns that every site has one of, from the middle out, and only as far up and
    down as could beat the best so far.
    """
    least, best = FAR, (0, 0, 0, NO_FRAME)
    for ring in range(SURVEY_REACH + 1):
        for number in range(max(8 * ring, 1)):
            dx, dz = ring_cell(ring, number)
            gap_x, gap_z = max(abs(dx) - 2, 0), max(abs(dz) - 2, 0)
            left = least - gap_x * gap_x - gap_z * gap_z
            if left > 0 and is_on_lattice(dx, dz, wide):
                x, z, reach = target[0] + dx, target[2] + dz, floor(math.sqrt(left))
                y, bottom = min(target[1] + reach, highest_site_at(w, x, z)), max(target[1] - reach, 1)
                while y >= bottom:
                    y = next_floor(w, x, y, bottom, z)
                    if y >= bottom:
                        least, found = best_site_with(w, (x, y, z), target, axis, wide, least, (0, 0))
                        best = best if found[3] == NO_FRAME else found
                    y -= _CLEARANCE + 1
    return best


@rule
def _find_site(w: World, target: Point, axis: int) -> Place:
    """Return the nearest wide site, or else narrow one. A survey of the same blocks may have found it already."""
    surveyed = w.search[0].portal
    is_same = surveyed.target.x == target[0] and surveyed.target.y == target[1] and surveyed.target.z == target[2]
    if is_same and surveyed.axis == axis and surveyed.revision == w.cache.revision:
        return surveyed.site.cell.x, surveyed.site.cell.y, surveyed.site.cell.z, surveyed.site.axis
    place = _nearest_site(w, target, axis, True)
    return _nearest_site(w, target, axis, False) if place[3] == NO_FRAME else place


@rare_rule
def _put(w: World, x: int, y: int, z: int, block: int, data: int) -> None:
    """Set a block and wake nothing, so that still lava stays still. A container spills, if the budget allows."""
    is_container = w.state.container_count > 0 and block_def_at(w, x, y, z).behaviour >= Behaviour.CHEST
    record = find_container(w, x, y, z) if is_container else NO_CONTAINER
    if record != NO_CONTAINER and w.state.effort > 0:
        spill_container(w, x, y, z)
    elif record != NO_CONTAINER:
        remove_container(w, record)
    set_block(w, x, y, z, block, data)


@rule
def _needs_obsidian(w: World, cell: Point, rise: int, is_inner: bool, has_site: bool) -> bool:
    """Return whether a cell beside a frame, `rise` over its lowest portal block, becomes a ledge or a seal."""
    if rise < 0:
        return is_inner and not (has_site and block_def_at(w, cell[0], cell[1], cell[2]).solid)
    if has_site:
        return False
    old = block_def_at(w, cell[0], cell[1], cell[2])
    return old.form == Form.FLUID or (old.behaviour == Behaviour.FALLS and rise == LEAST_HEIGHT)


@rule
def _build(w: World, place: Place, has_site: bool) -> None:
    """Build a lit frame with corners, and a ledge on each side where there is no floor.

    With no site, it also clears the cells over the ledges, and seals them from fluids and falling blocks.
    """
    (x, y, z, axis), (dx, dz), reach = place, step_along(place[3]), 1 if has_site else 2
    for rise in range(-1, _CLEARANCE):
        for across in range(-reach, reach + 1):
            for along in range(-1, LEAST_WIDTH + 1):
                at_x, at_y, at_z = x + along * dx + across * dz, y + rise, z + along * dz + across * dx
                is_inner = 0 <= along < LEAST_WIDTH and abs(across) < 2
                if is_inner and 0 <= rise < LEAST_HEIGHT and (across == 0 or not has_site):
                    _put(w, at_x, at_y, at_z, Block.PORTAL if across == 0 else Block.AIR, axis if across == 0 else 0)
                elif across == 0 or _needs_obsidian(w, (at_x, at_y, at_z), rise, is_inner, has_site):
                    _put(w, at_x, at_y, at_z, Block.OBSIDIAN, 0)


@rare_rule
def build_portal(w: World, target: Point, axis: int) -> Place:
    """Build a portal at the nearest wide site, or else narrow one, or else over or under the target, along `axis`."""
    place = _find_site(w, target, axis)
    has_site = place[3] != NO_FRAME
    if not has_site:
        origin, most = origin_of(dimension_at(target[0])), border_of(dimension_at(target[0])) - 4
        x, z = origin + min(max(target[0] - origin, -most), most), min(max(target[2], -most), most)
        place = x, min(max(target[1], _LOWEST_FLOATING), _HIGHEST_FLOATING), z, axis
    _build(w, place, has_site)
    return place
