"""Asks a CPU for the memory that a step will read. Nothing here can change a trajectory.

Hundreds of worlds do not fit in a core's cache, and a rule waits for each miss in turn. Asked for together, the misses
overlap. Each pass over the shard needs only what the pass before it asked for.
"""

from voxelgym.jit import floor, prefetch, prefetch_at, rule
from voxelgym.sim.world.blocks import find_column, find_section, first_place
from voxelgym.sim.world.edits import cell_index
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard
from voxelgym.state.world import AIR_SLOT, HEIGHT, MISSING, World

_ROWS_IN_LINE = 4  # of a section, in a line of the processor's cache


@rule
def _fetch_bodies(w: World) -> None:
    prefetch(w.grid)
    for index in range(len(w.players)):
        prefetch(w.players[index])
        prefetch(w.players[index].score)
    for index in range(w.state.entity_end):
        prefetch(w.entities[index])


@rule
def _fetch_columns(w: World) -> None:
    for index in range(w.state.entity_end):
        e = w.entities[index]
        prefetch_at(w.columns[first_place(w, floor(e.x), floor(e.z))].slots, 0)


@rule
def _fetch_pillar(w: World, x: int, bottom: int, top: int, z: int) -> None:
    place = find_column(w, x, z)
    for y in range(max(bottom, 0), min(top + 1, HEIGHT) if place != MISSING else 0):
        prefetch_at(w.sections[max(w.columns[place].slots[y >> 4], AIR_SLOT)].cells, cell_index(x, y, z))


@rule
def _fetch_surroundings(w: World, e: Entity) -> None:
    """From under its feet to its head."""
    x, y, z = floor(e.x), floor(e.y), floor(e.z)
    _fetch_pillar(w, x, y - 1, y + 1, z)
    prefetch(w.tenants[max(find_section(w, x, y, z), AIR_SLOT)])


@rule
def _fetch_crop(shard: Shard, w: World, body: Entity) -> None:
    x, y, z = floor(body.x), floor(body.y), floor(body.z)
    rise, half = shard.sensors.voxel_height >> 1, max(shard.sensors.voxel_length, shard.sensors.voxel_width) >> 1
    for chunk_x in range((x - half) & ~15, x + half + 1, 16):
        for rows in range((z - half) & -_ROWS_IN_LINE, z + half + 1, _ROWS_IN_LINE):
            _fetch_pillar(w, chunk_x, y - rise, y + rise, rows)


@rule
def prefetch_worlds(shard: Shard) -> None:
    for world in range(shard.first, shard.first + shard.count):
        _fetch_bodies(shard.worlds[world])
    for world in range(shard.first, shard.first + shard.count):
        _fetch_columns(shard.worlds[world])
    for world in range(shard.first, shard.first + shard.count):
        w = shard.worlds[world]
        for index in range(w.state.entity_end):
            if w.entities[index].kind != 0:
                _fetch_surroundings(w, w.entities[index])
        for index in range(shard.players if len(shard.voxels) else 0):
            _fetch_crop(shard, w, w.entities[index])
