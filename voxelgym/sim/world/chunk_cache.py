"""Which terrain is cached. Nothing here can change a trajectory.

After each step, `list_needs` notes what the sensors and the next tick will read. The columns are then generated, which
shows what is empty sky; `assign_slots` finds room for the other sections, and they are generated in turn.
"""

import math

from voxelgym.jit import claim, floor, rare_rule, rule, threads
from voxelgym.sim.blocks.schedule import due_tick
from voxelgym.sim.entities.pool import distance_to_players, eye_y, is_near_players
from voxelgym.sim.world.block_light import may_be_lit
from voxelgym.sim.world.blocks import find_column, first_place
from voxelgym.sim.world.edits import chunk_key, key_place
from voxelgym.sim.world.light import FULL_LIGHT
from voxelgym.state.shard import Shard
from voxelgym.state.world import AIR_SLOT, HEIGHT, LEVELS, MISSING, SIMULATED_RADIUS, Column, World

_BODY_MARGIN = 2  # blocks round a mob that its next tick is likely to read
_BLAST_MARGIN = 7
_PATH_MARGIN = 8
_UPDATE_MARGIN = 4
_MOST_UPDATES_SERVED = 128
FARTHEST_WANTED = SIMULATED_RADIUS + FULL_LIGHT + 1  # from a player, but for its sensors


@rule
def evict_column(w: World, column: Column) -> None:
    for level in range(LEVELS):
        if column.key != 0 and column.slots[level] > AIR_SLOT:
            w.tenants[column.slots[level]].stamp = 0
        column.slots[level] = MISSING
    column.key = column.stamp = column.wanted = 0


@rule
def flush_cache(w: World) -> None:
    w.cache.revision += 1
    for place in range(len(w.columns)):
        if w.columns[place].key != 0:
            evict_column(w, w.columns[place])


@rare_rule
def _admit_column(shard: Shard, world: int, x: int, z: int) -> int:
    w = shard.worlds[world]
    place = first = first_place(w, x, z)
    for other in range(first + 1, first + len(w.players)):
        if w.columns[other].stamp < w.columns[place].stamp:
            place = other
    column = w.columns[place]
    evict_column(w, column)
    column.key, column.x, column.z = chunk_key(x, z), x, z
    job = shard.column_jobs[claim(shard.column_job_count, 1)]
    job.world, job.column = world, place
    return place


@rule
def half_height(x: int, z: int, chunk_x: int, chunk_z: int, ball: int, cube: int) -> int:
    """How far up and down from a block a ball and a smaller cube round it reach in a chunk; -1 if they miss it."""
    gap_x, gap_z = max(16 * chunk_x - x, x - 16 * chunk_x - 15, 0), max(16 * chunk_z - z, z - 16 * chunk_z - 15, 0)
    in_cube = cube if max(gap_x, gap_z) <= cube else -1
    clear_x, clear_z = max(gap_x - 1, 0), max(gap_z - 1, 0)  # the ball's centre is anywhere in its cell
    left = ball * ball - clear_x * clear_x - clear_z * clear_z
    return in_cube if ball == cube or left <= 0 else max(min(int(math.sqrt(left)) + 1, ball), in_cube)


@rare_rule
def _want_round(shard: Shard, world: int, x: int, y: int, z: int, reach: int, ball: int, cube: int) -> None:
    """Wants the columns within `reach` of a block, and the sections that the ball or the cube touches."""
    w = shard.worlds[world]
    for chunk_z in range((z - reach) >> 4, ((z + reach) >> 4) + 1):
        for chunk_x in range((x - reach) >> 4, ((x + reach) >> 4) + 1):
            place = find_column(w, chunk_x << 4, chunk_z << 4)
            if place == MISSING:
                place = _admit_column(shard, world, chunk_x << 4, chunk_z << 4)
            column = w.columns[place]
            column.stamp = w.cache.clock
            half = half_height(x, z, chunk_x, chunk_z, ball, cube)
            if half >= 0:
                _want_levels(w, place, max(y - half, 0) >> 4, min(y + half, HEIGHT - 1) >> 4)


@rule
def _want_cube(shard: Shard, world: int, x: int, y: int, z: int, reach: int) -> None:
    _want_round(shard, world, x, y, z, reach, reach, reach)


@rule
def _want_levels(w: World, place: int, lowest: int, highest: int) -> None:
    """No more is wanted than there are slots. The players ask first, so what the camera needs always fits."""
    column = w.columns[place]
    for level in range(lowest, highest + 1):
        slot = column.slots[level]
        asked = column.wanted >> level & 1 == 1 if slot == MISSING else w.tenants[slot].stamp == w.cache.clock
        if not asked and slot != AIR_SLOT and w.cache.spare_slots > 0:
            w.cache.spare_slots -= 1
            if slot == MISSING:
                column.wanted |= 1 << level
                w.cache.wanting |= 1 << (place & 31)
            else:
                w.tenants[slot].stamp = w.cache.clock


@rule
def _want_for_rules(shard: Shard, world: int) -> None:
    """What the next tick's block updates, path search, and search for light where a monster is to spawn, will read."""
    w, wanted = shard.worlds[world], 0
    for index in range(len(w.players)):
        lair, steps = w.players[index].lair, FULL_LIGHT - w.players[index].lair_light
        if (
            steps < FULL_LIGHT
            and is_near_players(w, lair.x, lair.y, lair.z)
            and may_be_lit(w, lair.x, lair.y, lair.z, steps)
        ):
            _want_cube(shard, world, lair.x, lair.y, lair.z, steps)
    if w.state.pathfinder_count > 0:
        start = w.pathfinders[0].start
        if is_near_players(w, start.x, start.y, start.z):
            _want_cube(shard, world, start.x, start.y, start.z, _PATH_MARGIN)
    horizon = w.state.tick + w.task.ticks_per_step
    for index in range(w.state.update_count if w.state.next_due < horizon else 0):
        x, y, z = key_place(w.updates[index].key)
        if due_tick(w.updates[index]) < horizon and wanted < _MOST_UPDATES_SERVED and is_near_players(w, x, y, z):
            _want_cube(shard, world, x, y, z, _UPDATE_MARGIN)
            wanted += 1


@rule
def list_needs(shard: Shard) -> None:
    for _ in threads(1):
        shard.section_job_count[0] = 0
    for offset in threads(shard.count):
        world = shard.first + offset
        if not shard.active[world]:
            continue
        w = shard.worlds[world]
        w.cache.clock += 1
        w.cache.spare_slots = len(w.sections) - 1
        reach = shard.sensors.reach
        for index in range(w.state.entity_end):
            e = w.entities[index]
            x, z = floor(e.x), floor(e.z)
            if index < len(w.players):  # the light at the edge of the view comes from columns just beyond it
                _want_round(shard, world, x, floor(eye_y(w, e)), z, reach + 2, reach, shard.sensors.core)
            elif e.kind != 0 and distance_to_players(w, e.x, e.y, e.z) <= SIMULATED_RADIUS:
                margin = _BLAST_MARGIN if e.fuse_ticks > 0 else _BODY_MARGIN
                _want_cube(shard, world, x, floor(e.y), z, margin)
        _want_for_rules(shard, world)


@rule
def _take_slot(w: World) -> int:
    """The next slot round the ring that nothing wants now."""
    while True:
        slot = w.cache.hand = w.cache.hand + 1 if w.cache.hand + 1 < len(w.sections) else 1
        tenant = w.tenants[slot]
        if tenant.stamp != w.cache.clock:
            if tenant.stamp != 0:
                w.columns[tenant.column].slots[tenant.level] = MISSING
            return slot


@rule
def _house_sections(shard: Shard, world: int, place: int) -> None:
    w = shard.worlds[world]
    column, solid = w.columns[place], 0
    for level in range(min((column.top >> 4) + 1, LEVELS)):
        solid += column.wanted >> level & 1
    next_job = claim(shard.section_job_count, solid)  # once, since a GPU waits a microsecond for each
    for level in range(LEVELS):
        if column.wanted >> level & 1:
            slot = column.slots[level] = AIR_SLOT if 16 * level > column.top else _take_slot(w)
            if slot > AIR_SLOT:
                tenant = w.tenants[slot]
                tenant.stamp, tenant.column, tenant.level = w.cache.clock, place, level
                job, next_job = shard.section_jobs[next_job], next_job + 1
                job.world, job.column, job.level = world, place, level
                w.cache.generated += 1
    column.wanted = 0


@rule
def assign_slots(shard: Shard) -> None:
    for _ in threads(1):
        shard.column_job_count[0] = 0
    for offset in threads(shard.count):
        w = shard.worlds[shard.first + offset]
        for place in range(len(w.columns) if w.cache.wanting else 0):
            if w.cache.wanting >> (place & 31) & 1 and w.columns[place].wanted != 0:
                _house_sections(shard, shard.first + offset, place)
        w.cache.wanting = 0
