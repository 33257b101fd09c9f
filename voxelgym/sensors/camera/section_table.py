"""A dense table of the cached sections round the eyes, so that a packet of rays finds its sections with one gather.

Each agent's table is a part of `Shard.section_tables`.
"""

from voxelgym.jit import lanes, rule
from voxelgym.jit.packets import Ints, gather, maximum, minimum
from voxelgym.sim.world.blocks import find_column
from voxelgym.state.shard import SECTION_TABLE_LEVELS, CameraFrame, Shard
from voxelgym.state.world import AIR_SLOT, LEVELS, World


@rule
def fill_section_table(shard: Shard, w: World, view: CameraFrame) -> None:
    """Fill the view's section table. A chunk or section that is not in the cache is out of sight, and reads as air."""
    for chunk in lanes(view.chunks * view.chunks):
        place = find_column(w, view.corner_x + 16 * (chunk % view.chunks), view.corner_z + 16 * (chunk // view.chunks))
        column, first = w.columns[max(place, 0)], view.first_entry + chunk * SECTION_TABLE_LEVELS
        for level in range(SECTION_TABLE_LEVELS):
            slot = column.slots[level - 1] if place >= 0 and 0 < level <= LEVELS else AIR_SLOT
            shard.section_tables[first + level] = max(slot, AIR_SLOT) << 8 | column.top


@rule
def section_entry(shard: Shard, view: CameraFrame, x: Ints, y: Ints, z: Ints) -> Ints:
    """Return 256 times the cache slot of a cell's section, plus the height of its chunk's highest block.

    `x` and `z` are counted from the table's corner.
    """
    level = minimum(maximum((y >> 4) + 1, 0), SECTION_TABLE_LEVELS - 1)
    chunk = (z >> 4) * view.chunks + (x >> 4)
    return gather(shard.section_tables, view.first_entry + chunk * SECTION_TABLE_LEVELS + level)
