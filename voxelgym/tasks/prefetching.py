"""CPU cache prefetching of the memory that a step will read. Nothing here can change a trajectory.

Hundreds of worlds do not fit in a core's cache, and a rule waits for each cache miss in turn. Prefetched together, the
misses overlap. Each pass over the shard reads only memory that the pass before it prefetched.
"""

from voxelgym.jit import floor, prefetch, prefetch_at, rule
from voxelgym.sim.world.blocks import find_column, find_section, first_column_index
from voxelgym.sim.world.edits import cell_index
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard
from voxelgym.state.world import AIR_SLOT, HEIGHT, MISSING, World

_ROWS_IN_LINE = 4  # rows of a section (16 blocks along x) in one CPU cache line
_TERMS = 4  # the most reward terms to prefetch


@rule
def _fetch_entities(w: World) -> None:
    """Prefetch the entities, the players, the spatial hash and the task, which may be this world's alone."""
    prefetch(w.grid)
    prefetch(w.task)
    prefetch(w.task.stage)
    for index in range(len(w.players)):
        prefetch(w.players[index])
        prefetch(w.players[index].score)
    for index in range(w.state.entity_end):
        prefetch(w.entities[index])


@rule
def _fetch_columns(w: World) -> None:
    """Prefetch the list of section slots of the chunk column that each entity is in, and the first reward terms."""
    for index in range(min(w.task.term_count, _TERMS)):
        prefetch(w.task.terms[index])
    for index in range(w.state.entity_end):
        e = w.entities[index]
        prefetch_at(w.columns[first_column_index(w, floor(e.x), floor(e.z))].slots, 0)


@rule
def _fetch_pillar(w: World, x: int, bottom: int, top: int, z: int) -> None:
    """Prefetch the cached blocks at (x, z), from y = `bottom` to `top` inclusive."""
    column = find_column(w, x, z)
    for y in range(max(bottom, 0), min(top + 1, HEIGHT) if column != MISSING else 0):
        prefetch_at(w.sections[max(w.columns[column].slots[y >> 4], AIR_SLOT)].cells, cell_index(x, y, z))


@rule
def _fetch_surroundings(w: World, e: Entity) -> None:
    """Prefetch the blocks from under an entity's feet to its head, and the owner record of its section's slot."""
    x, y, z = floor(e.x), floor(e.y), floor(e.z)
    _fetch_pillar(w, x, y - 1, y + 1, z)
    prefetch(w.slot_owners[max(find_section(w, x, y, z), AIR_SLOT)])


@rule
def _fetch_voxel_sensor(shard: Shard, w: World, body: Entity) -> None:
    """Prefetch the blocks that a player's `voxels` sensor will read."""
    x, y, z = floor(body.x), floor(body.y), floor(body.z)
    half_height, half_side = (
        shard.sensors.voxel_height >> 1,
        max(shard.sensors.voxel_length, shard.sensors.voxel_width) >> 1,
    )
    for chunk_x in range((x - half_side) & ~15, x + half_side + 1, 16):
        for row_z in range((z - half_side) & -_ROWS_IN_LINE, z + half_side + 1, _ROWS_IN_LINE):
            _fetch_pillar(w, chunk_x, y - half_height, y + half_height, row_z)


@rule
def prefetch_worlds(shard: Shard) -> None:
    """Prefetch what a step of the shard's worlds will read, in three passes: entities, chunk columns, then blocks."""
    for world in range(shard.first, shard.first + shard.count):
        _fetch_entities(shard.worlds[world])
    for world in range(shard.first, shard.first + shard.count):
        _fetch_columns(shard.worlds[world])
    for world in range(shard.first, shard.first + shard.count):
        w = shard.worlds[world]
        for index in range(w.state.entity_end):
            if w.entities[index].kind != 0:
                _fetch_surroundings(w, w.entities[index])
        for index in range(shard.players if len(shard.voxels) else 0):
            _fetch_voxel_sensor(shard, w, w.entities[index])
