"""Read a world loaded from a save. Where it has a chunk, that is the base terrain in place of the generator's."""

from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.edits import VALUE_BITS, cell_index, cell_key, chunk_key, lower_bound, map_index
from voxelgym.sim.worldgen.generated_data import generated_data
from voxelgym.sim.worldgen.heightmap import ground_height
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.world import World


@rare_rule
def _search_chunks(w: World, key: int) -> int:
    keys = w.map.keys
    index = lower_bound(keys, len(keys), key)
    return index if index < len(keys) and keys[index] == key else NOT_SAVED


@rule
def saved_chunk(w: World, x: int, z: int) -> int:
    """Return the index in Map.chunks of the chunk that holds (x, z), or NOT_SAVED."""
    return _search_chunks(w, chunk_key(x, z)) if len(w.map.keys) > 0 else NOT_SAVED


@rule
def saved_block(w: World, chunk: int, x: int, y: int, z: int) -> int:
    """Return the id of a block of saved chunk number `chunk`. y must be inside the world."""
    return w.map.cells[w.map.chunks[chunk].sections[y >> 4] + cell_index(x, y, z)]


@rule
def first_mark_from(w: World, key: int) -> int:
    """Return the index of the first entry of Map.marks whose cell key is at least `key`."""
    return lower_bound(w.map.marks, len(w.map.marks), key << VALUE_BITS)


@rule
def base_data(w: World, x: int, y: int, z: int) -> int:
    """Return a block's data value before any edit."""
    if has_dimensions(w) and saved_chunk(w, x, z) == NOT_SAVED:
        return generated_data(w, x, y, z)
    key, marks = cell_key(x, y, z), w.map.marks
    index = first_mark_from(w, key)
    return marks[index] >> 8 & 15 if index < len(marks) and marks[index] >> VALUE_BITS == key else 0


@rare_rule
def surface_height(w: World, x: int, z: int) -> int:
    """Return the y of the highest block of ground at (x, z), saved or generated, before any edit."""
    chunk = saved_chunk(w, x, z)
    return ground_height(w, x, z) if chunk == NOT_SAVED else w.map.chunks[chunk].ground[map_index(x, z)]
