"""The kernels of `set_blocks` and `blocks_at`.

A world's rows are applied in order, since the updates that one schedules depend on the blocks that are there so far.
No row inserts into a sorted pool: every cell first gets an edit, which its rows overwrite, and updates are deferred.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import WITHIN_FOUR_STEPS, WITHIN_TWO_STEPS, Behaviour
from voxelgym.jit import rule, threads
from voxelgym.sim.blocks.containers import NO_CONTAINER, find_container, remove_container
from voxelgym.sim.blocks.neighbour_updates import nearby_cell
from voxelgym.sim.blocks.portal_frames import may_break_portal, wake_portals_beside
from voxelgym.sim.blocks.update_region import wake_near_change
from voxelgym.sim.scenes.merging import (
    add_missing_edits,
    apply_requests,
    remove_edits,
    room_for_requests,
    sort_distinct,
)
from voxelgym.sim.world.blocks import find_column, get_block
from voxelgym.sim.world.dimensions import has_dimensions, origin_of
from voxelgym.sim.world.edits import NO_EDIT, cell_key, find_edit, first_edit_from, key_position, make_edit
from voxelgym.sim.world.saved_map import base_data
from voxelgym.sim.world.set_block import base_block, update_cache
from voxelgym.state.capacity import needs_more_capacity
from voxelgym.state.scene_call import Row, SceneCall, places_left
from voxelgym.state.world import MISSING, World

MAX_ROW_UPDATES = WITHIN_FOUR_STEPS  # the most that one row adds to the schedule: the leaves round a log
_WITHIN_ONE_STEP = 7  # cells
_MAX_ROW_REQUESTS = _WITHIN_ONE_STEP * (1 + WITHIN_TWO_STEPS) + WITHIN_FOUR_STEPS


@rule
def _stored_x(row: Row) -> int:
    return origin_of(row.dimension) + row.x


@rule
def _is_above_all(w: World, x: int, y: int, z: int) -> bool:
    """Return whether the cache shows that a cell is above every block of its chunk."""
    index = find_column(w, x, z)
    return index != MISSING and y > w.columns[index].top


@rule
def _open_air_near(w: World, row: Row) -> int:
    """Return a mask with bit n set if `nearby_cell` n, within one step of a row's cell, is above every block."""
    mask = 0
    for number in range(_WITHIN_ONE_STEP):
        x, y, z = nearby_cell(w, _stored_x(row), row.y, row.z, number)
        mask |= int(_is_above_all(w, x, y, z)) << number
    return mask


@rule
def _apply_row(w: World, row: Row, open_air: int) -> None:
    """Do what `WorldView.set_block` does, to a cell that has an edit.

    `open_air` is from `_open_air_near` before any row. Such a cell is still air if it has no edit, which saves
    generating it: the first edit in a section of air evicts that from the cache.
    """
    x, y, z, block = _stored_x(row), row.y, row.z, row.id
    index = first_edit_from(w, cell_key(x, y, z))
    old, w.edits[index] = w.edits[index] & 255, make_edit(x, y, z, block, row.amount)
    update_cache(w, x, y, z, block)
    behaviour = w.content.blocks[old].behaviour
    record = find_container(w, x, y, z) if behaviour >= Behaviour.CHEST else NO_CONTAINER
    if record != NO_CONTAINER and w.containers[record].behaviour != w.content.blocks[block].behaviour:
        remove_container(w, record)
    if has_dimensions(w) and may_break_portal(old, block):
        wake_portals_beside(w, x, y, z)
    removed_log = w.content.blocks[old].counts_as == Block.LOG and w.content.blocks[block].counts_as != Block.LOG
    for number in range(WITHIN_FOUR_STEPS if removed_log else _WITHIN_ONE_STEP):
        near_x, near_y, near_z = nearby_cell(w, x, y, z, number)
        steps = abs(near_x - x) + abs(near_y - y) + abs(near_z - z)
        if steps > 1 or open_air >> number & 1 == 0 or find_edit(w, near_x, near_y, near_z) != NO_EDIT:
            wake_near_change(w, near_x, near_y, near_z, steps, removed_log, behaviour >= Behaviour.WIRE)


@rule
def _apply_rows(call: SceneCall, w: World, first: int, end: int) -> int:
    """Apply the rows from place `first` to `end` of `call.order`. Return how many are left after any pause."""
    bases, open_air, effort, place = call.results, call.problems, w.state.effort, first
    for index in range(first, end):
        row = call.rows[call.order[index]]
        bases[index], open_air[index] = cell_key(_stored_x(row), row.y, row.z), _open_air_near(w, row)
    bases_end = sort_distinct(bases, first, end)
    for index in range(first, bases_end):
        x, y, z = key_position(bases[index])
        is_air = _is_above_all(w, x, y, z) and find_edit(w, x, y, z) == NO_EDIT
        bases[index] = make_edit(x, y, z, Block.AIR if is_air else base_block(w, x, y, z), base_data(w, x, y, z))
    add_missing_edits(w, bases, first, bases_end)
    while place < end:
        if room_for_requests(w) < _MAX_ROW_REQUESTS:
            apply_requests(w)
            if call.may_pause and needs_more_capacity(w):
                break
        w.deferring = room_for_requests(w) >= _MAX_ROW_REQUESTS
        _apply_row(w, call.rows[call.order[place]], open_air[place])
        place += 1
    apply_requests(w)
    remove_edits(w, bases, first, bases_end)
    w.state.effort = effort
    return end - place


@rule
def write_blocks(call: SceneCall) -> None:
    """Kernel: apply the rows of `set_blocks`, in each world that has room for an edit for each of its own."""
    for world in threads(len(call.worlds) if call.bad_rows[0] == 0 else 0):
        (first, end), w = places_left(call, world), call.worlds[world]
        call.left[world] = end - first
        if 0 < end - first <= len(w.edits) - w.state.edit_count:
            call.left[world] = _apply_rows(call, w, first, end)


@rule
def look_up_blocks(call: SceneCall) -> None:
    """Kernel: write the block of each row of `blocks_at` to `call.results`."""
    for number in threads(len(call.rows) if call.bad_rows[0] == 0 else 0):
        row = call.rows[number]
        call.results[number] = get_block(call.worlds[row.world], _stored_x(row), row.y, row.z)
