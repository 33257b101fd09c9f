"""CPU cache prefetching of the memory that a step will read. Nothing here can change a trajectory.

Hundreds of worlds do not fit in a core's cache, and a rule waits for each cache miss in turn. Prefetched together, the
misses overlap. Each pass over the shard reads only memory that the pass before it prefetched.
"""

from voxelgym.jit import floor, prefetch, prefetch_at, rule
from voxelgym.sim.world.blocks import first_column_index, prefetch_blocks
from voxelgym.state.shard import Shard
from voxelgym.state.world import World

_TERMS = 4  # the most reward terms to prefetch


@rule
def _fetch_entities(w: World) -> None:
    """Prefetch the entities, the players and the task, which may be this world's alone."""
    prefetch(w.task)
    prefetch(w.task.stage)
    for index in range(len(w.players)):
        prefetch(w.players[index])
        prefetch(w.players[index].score)
    for index in range(w.state.entity_end):
        prefetch(w.entities[index])
    for index in range(min(w.state.entity_end, len(w.surroundings))):
        prefetch(w.surroundings[index])


@rule
def _reads_terrain(w: World, index: int) -> bool:
    """Return whether an entity is likely to read terrain. One at rest needs only its `Surroundings`."""
    e = w.entities[index]
    return (index < len(w.players)) | (e.vx != 0.0) | (e.vz != 0.0) | (not e.on_ground) & (e.kind != 0)


@rule
def _fetch_columns(w: World) -> None:
    """Prefetch the list of section slots of the chunk column that each entity is in, and the first reward terms."""
    for index in range(min(w.task.term_count, _TERMS)):
        prefetch(w.task.terms[index])
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if _reads_terrain(w, index):
            prefetch_at(w.columns[first_column_index(w, floor(e.x), floor(e.z))].slots, 0)


@rule
def prefetch_worlds(shard: Shard) -> None:
    """Prefetch what a step of the shard's worlds will read, in four passes: worlds, entities, columns, then blocks."""
    for world in range(shard.first, shard.first + shard.count):
        prefetch(shard.worlds[world])
        prefetch(shard.worlds[world].grid)
        prefetch(shard.worlds[world].state)
    for world in range(shard.first, shard.first + shard.count):
        _fetch_entities(shard.worlds[world])
    for world in range(shard.first, shard.first + shard.count):
        _fetch_columns(shard.worlds[world])
    for world in range(shard.first, shard.first + shard.count):
        w = shard.worlds[world]
        for index in range(w.state.entity_end):
            e = w.entities[index]
            if _reads_terrain(w, index):
                prefetch_blocks(w, floor(e.x), floor(e.y) - 1, floor(e.y) + 1, floor(e.z))
