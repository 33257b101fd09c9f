"""The chunk cache: which chunks and sections of terrain are kept in memory, and their eviction.

The cache only saves time. A rule that misses it computes the block instead, so nothing here can change a trajectory.
After each step, four kernels refill it:

1. `list_needs` requests the columns (chunks) and sections that the sensors and the next tick will read.
2. `generate_columns` fills the new columns' height maps, which show which sections are all air.
3. `assign_slots` gives each other requested section a slot, evicting one that was not requested.
4. `generate_sections` fills those slots with blocks.

The generators are in sim/worldgen/generation.py, the look-ups in blocks.py, and the structs in state/world.py.
"""

import math

from voxelgym.jit import claim, floor, optional, rare_rule, rule, threads
from voxelgym.sim.blocks.schedule import due_tick
from voxelgym.sim.entities.parking import simulated_radius
from voxelgym.sim.entities.pool import distance_between, distance_to_players, eye_y, is_near_players
from voxelgym.sim.physics.dragon_parts import is_crystal, is_dragon
from voxelgym.sim.world.block_light import may_be_lit
from voxelgym.sim.world.blocks import find_column, first_column_index
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.edits import chunk_key, key_position
from voxelgym.sim.world.loans import reclaim_ahead
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard
from voxelgym.state.world import AIR_SLOT, HEIGHT, LEVELS, MISSING, SIMULATED_RADIUS, Column, World

_BODY_MARGIN = 2  # blocks round a mob that its next tick is likely to read
_BLAST_MARGIN = 7  # the same for an entity whose fuse is lit
_FLIER_MARGIN = 5  # and for a ghast, which is 4 blocks tall
_PATH_MARGIN = 8  # round the start of a path search
_UPDATE_MARGIN = 4  # round a block update that is about to run
_MAX_UPDATES_SERVED = 128  # block updates for which terrain is requested in one step


@rule
def evict_column(w: World, column: Column) -> None:
    """Remove a chunk from the cache, and free the slots of its sections."""
    for level in range(LEVELS):
        if column.key != 0 and column.slots[level] > AIR_SLOT:
            w.slot_owners[column.slots[level]].stamp = 0
        column.slots[level] = MISSING
    column.key = column.stamp = column.wanted = 0


@rule
def flush_cache(w: World) -> None:
    """Evict every chunk of a world."""
    w.cache.revision += 1
    for column_index in range(len(w.columns)):
        if w.columns[column_index].key != 0:
            evict_column(w, w.columns[column_index])


@rare_rule
def _insert_column(shard: Shard, world: int, x: int, z: int) -> int:
    """Cache the chunk whose corner is (x, z), in place of the least recently requested of its set.

    Queues it for `generate_columns`, and returns its index in World.columns; or MISSING if all of that set have been
    requested in this step. Players are served first, and the chunks that one's sensors read are in different sets.
    """
    w = shard.worlds[world]
    column_index = first = first_column_index(w, x, z)
    for other in range(first + 1, first + len(w.players)):
        if w.columns[other].stamp < w.columns[column_index].stamp:
            column_index = other
    column = w.columns[column_index]
    if column.stamp == w.cache.clock:
        return MISSING
    evict_column(w, column)
    column.key, column.x, column.z, column.revision = chunk_key(x, z), x, z, w.cache.revision
    job = shard.column_jobs[claim(shard.column_job_count, 1)]
    job.world, job.column = world, column_index
    return column_index


@rule
def half_height(x: int, z: int, chunk_x: int, chunk_z: int, ball: int, cube: int) -> int:
    """Return how many blocks up and down a ball and a cube round the block (x, z) reach within one chunk.

    `ball` is the radius and `cube` is half the side; if they are equal, only the cube counts. `chunk_x` and `chunk_z`
    are in chunks. Returns -1 if neither touches the chunk.
    """
    gap_x, gap_z = max(16 * chunk_x - x, x - 16 * chunk_x - 15, 0), max(16 * chunk_z - z, z - 16 * chunk_z - 15, 0)
    in_cube = cube if max(gap_x, gap_z) <= cube else -1
    clear_x, clear_z = max(gap_x - 1, 0), max(gap_z - 1, 0)  # the ball's centre is anywhere in its cell
    left = ball * ball - clear_x * clear_x - clear_z * clear_z
    return in_cube if ball == cube or left <= 0 else max(min(int(math.sqrt(left)) + 1, ball), in_cube)


@rare_rule
def _request_around(shard: Shard, world: int, x: int, y: int, z: int, reach: int, ball: int, cube: int) -> None:
    """Request the columns within `reach` of a block, and the sections that the ball or the cube round it touches."""
    w = shard.worlds[world]
    for chunk_z in range((z - reach) >> 4, ((z + reach) >> 4) + 1):
        for chunk_x in range((x - reach) >> 4, ((x + reach) >> 4) + 1):
            column_index = find_column(w, chunk_x << 4, chunk_z << 4)
            if column_index == MISSING:
                column_index = _insert_column(shard, world, chunk_x << 4, chunk_z << 4)
                if column_index == MISSING:
                    continue
            w.columns[column_index].stamp = w.cache.clock
            half = half_height(x, z, chunk_x, chunk_z, ball, cube)
            if half >= 0:
                _request_levels(w, column_index, max(y - half, 0) >> 4, min(y + half, HEIGHT - 1) >> 4)


@rule
def _request_cube(shard: Shard, world: int, x: int, y: int, z: int, reach: int) -> None:
    _request_around(shard, world, x, y, z, reach, reach, reach)


@rule
def _request_levels(w: World, column_index: int, lowest: int, highest: int) -> None:
    """Request a column's sections from level `lowest` to `highest`, inclusive.

    Requests beyond the number of slots are ignored. Players are served first, so what the camera needs always fits.
    """
    column = w.columns[column_index]
    for level in range(lowest, highest + 1):
        slot = column.slots[level]
        asked = column.wanted >> level & 1 == 1 if slot == MISSING else w.slot_owners[slot].stamp == w.cache.clock
        if not asked and slot != AIR_SLOT and w.cache.spare_slots > 0:
            w.cache.spare_slots -= 1
            if slot == MISSING:
                column.wanted |= 1 << level
                w.cache.wanting |= 1 << (column_index & 31)
            else:
                w.slot_owners[slot].stamp = w.cache.clock


@rule
def _request_for_rules(shard: Shard, world: int) -> None:
    """Request the terrain that the next step's monster spawn light checks, path search and block updates will read."""
    w, served = shard.worlds[world], 0
    for index in range(len(w.players)):
        spawn, steps = w.players[index].lair, FULL_LIGHT - w.players[index].lair_light
        if (
            steps < FULL_LIGHT
            and is_near_players(w, spawn.x, spawn.y, spawn.z)
            and may_be_lit(w, spawn.x, spawn.y, spawn.z, steps)
        ):
            _request_cube(shard, world, spawn.x, spawn.y, spawn.z, steps)
    if w.state.pathfinder_count > 0:
        start = w.pathfinders[0].start
        if is_near_players(w, start.x, start.y, start.z):
            _request_cube(shard, world, start.x, start.y, start.z, _PATH_MARGIN)
    horizon = w.state.tick + w.task.ticks_per_step
    for index in range(w.state.update_count if w.state.next_due < horizon else 0):
        x, y, z = key_position(w.updates[index].key)
        if due_tick(w.updates[index]) < horizon and served < _MAX_UPDATES_SERVED and is_near_players(w, x, y, z):
            _request_cube(shard, world, x, y, z, _UPDATE_MARGIN)
            served += 1


@rule
def _margin_of(w: World, e: Entity) -> int:
    if has_dimensions(w) and w.content.kinds[e.kind].flies:
        return _FLIER_MARGIN
    return _BLAST_MARGIN if e.fuse_ticks > 0 else _BODY_MARGIN


@rule
def _needs_no_terrain(w: World, e: Entity) -> bool:
    """Return whether an entity reads too few blocks for the terrain round it to be worth generating."""
    return is_dragon(w, e) or is_crystal(w, e)


@optional
@rare_rule
def _request_sight_lines(shard: Shard, world: int, body: Entity) -> None:
    """Request the box of terrain between a player and each entity that `sense_entities` traces a whole line to."""
    w, reach = shard.worlds[world], min(shard.sensors.view_distance, SIMULATED_RADIUS)
    eye_x, eye, eye_z = floor(body.x), floor(eye_y(w, body)), floor(body.z)
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.kind == 0 or _needs_no_terrain(w, e) or distance_between(body, e) > reach:
            continue
        x, z, head = floor(e.x), floor(e.z), floor(e.y + w.content.kinds[e.kind].height)
        lowest, highest = max(min(eye, floor(e.y)), 0) >> 4, min(max(eye, head), HEIGHT - 1) >> 4
        for chunk_z in range(min(z, eye_z) >> 4, (max(z, eye_z) >> 4) + 1):
            for chunk_x in range(min(x, eye_x) >> 4, (max(x, eye_x) >> 4) + 1):
                column_index = find_column(w, chunk_x << 4, chunk_z << 4)
                if column_index == MISSING:
                    column_index = _insert_column(shard, world, chunk_x << 4, chunk_z << 4)
                if column_index != MISSING:
                    w.columns[column_index].stamp = w.cache.clock
                    _request_levels(w, column_index, lowest, highest)


@rule
def _sections_key(x: int, y: int, z: int, reach: int) -> int:
    """Return a number that changes when the cube round a block moves on to other sections."""
    along_x, along_z = (x - reach >> 4) + (x + reach >> 4), (z - reach >> 4) + (z + reach >> 4)
    return along_x * 1_000_003 + along_z * 1009 + (y - reach >> 4) + (y + reach >> 4)


@rule
def _has_camera_moved(w: World) -> bool:
    """Return False only if the world has one player, and its camera needs exactly the terrain that it did last time."""
    body, last = w.entities[0], w.camera_request
    x, y, z = floor(body.x), floor(eye_y(w, body)), floor(body.z)
    same = (last.x == x) & (last.y == y) & (last.z == z) & (last.revision == w.cache.revision)
    last.x, last.y, last.z, last.revision = x, y, z, w.cache.revision
    return not same or len(w.players) > 1


@rule
def _has_new_needs(shard: Shard, w: World) -> bool:
    """Return whether a world may need terrain that its last requests did not cover, which on most steps it does not.

    It compares hashes, so it can be wrong. The camera, which reads only the cache, has an exact test as well.
    """
    requests, busy = w.cache.revision, w.state.pathfinder_count > 0
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if _needs_no_terrain(w, e):
            continue
        y, reach = (eye_y(w, e), shard.sensors.reach) if index < len(w.players) else (e.y, _margin_of(w, e))
        requests = (requests * 31 + _sections_key(floor(e.x), floor(y), floor(e.z), reach)) & 0xFFFFFFFFFFFF
    for index in range(len(w.players)):
        busy |= w.players[index].lair_light > 0
    busy |= w.state.update_count > 0 and w.state.next_due < w.state.tick + w.task.ticks_per_step
    moved, w.cache.requests = requests != w.cache.requests, requests
    return (shard.sensors.has_camera and _has_camera_moved(w)) or moved or busy


@rule
def list_needs(shard: Shard) -> None:
    """Kernel: request the terrain round the players, nearby entities and pending work of each active world.

    Chunks that are not cached are queued for `generate_columns`, and missing sections are noted in `Column.wanted`.
    """
    for _ in threads(1):
        shard.section_job_count[0] = 0
    for offset in threads(shard.count):
        world = shard.first + offset
        w = shard.worlds[world]
        if not (shard.active[world] and _has_new_needs(shard, w)):
            continue
        reclaim_ahead(w)
        w.cache.clock += 1
        w.cache.spare_slots = len(w.sections) - 1 - w.cache.reclaimed_slots
        reach = shard.sensors.reach
        for index in range(w.state.entity_end):
            e = w.entities[index]
            x, z = floor(e.x), floor(e.z)
            if index < len(w.players):  # + 2: the light at the edge of the view depends on columns just beyond it
                _request_around(shard, world, x, floor(eye_y(w, e)), z, reach + 2, reach, shard.sensors.core)
            elif e.kind != 0 and not _needs_no_terrain(w, e):
                if distance_to_players(w, e.x, e.y, e.z) <= simulated_radius(w, e):
                    _request_cube(shard, world, x, floor(e.y), z, _margin_of(w, e))
        _request_for_rules(shard, world)
        if has_dimensions(w) and len(shard.entities) > 0 and not shard.sensors.xray:
            for index in range(len(w.players)):
                _request_sight_lines(shard, world, w.entities[index])


@rule
def _take_slot(w: World) -> int:
    """Return the next slot, in circular order, that was not requested in this step. Evicts the section in it."""
    while True:
        slot = w.cache.hand = w.cache.hand + 1 if w.cache.hand + 1 < len(w.sections) else 1
        owner = w.slot_owners[slot]
        if owner.stamp < w.cache.clock:  # which a RECLAIMED one is not
            if owner.stamp != 0:
                w.columns[owner.column].slots[owner.level] = MISSING
            return slot


@rule
def _assign_column_slots(shard: Shard, world: int, column_index: int) -> None:
    """Give a slot to each wanted section of a column, and queue it for generation. All-air ones share AIR_SLOT."""
    w = shard.worlds[world]
    column, solid = w.columns[column_index], 0
    for level in range(min((column.top >> 4) + 1, LEVELS)):
        solid += column.wanted >> level & 1
    next_job = claim(shard.section_job_count, solid)  # one atomic add for all: each costs a GPU a microsecond
    for level in range(LEVELS):
        if column.wanted >> level & 1:
            slot = column.slots[level] = AIR_SLOT if 16 * level > column.top else _take_slot(w)
            if slot > AIR_SLOT:
                owner = w.slot_owners[slot]
                owner.stamp, owner.column, owner.level = w.cache.clock, column_index, level
                job, next_job = shard.section_jobs[next_job], next_job + 1
                job.world, job.column, job.level = world, column_index, level
                w.cache.generated += 1
    column.wanted = 0


@rule
def assign_slots(shard: Shard) -> None:
    """Kernel: give a slot to every section that `list_needs` found missing, and queue it for `generate_sections`."""
    for _ in threads(1):
        shard.column_job_count[0] = 0
    for offset in threads(shard.count):
        w = shard.worlds[shard.first + offset]
        for column_index in range(len(w.columns) if w.cache.wanting else 0):
            if w.cache.wanting >> (column_index & 31) & 1 and w.columns[column_index].wanted != 0:
                _assign_column_slots(shard, shard.first + offset, column_index)
        w.cache.wanting = 0
