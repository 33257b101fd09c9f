"""The base terrain beyond the overworld: picks the generator of the Nether or of the End by the stored x."""

from voxelgym.jit import lanes, optional, rare_rule, rule
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.sim.worldgen.end import end_block, fill_end_column, fill_end_section
from voxelgym.sim.worldgen.nether import fill_nether_column, fill_nether_section, nether_block
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import Column, Section, World

NO_SKY = 255  # in `Column.roof` and `Column.cover`: no cell has sky light, whatever the edits


@optional
@rare_rule
def dimension_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a generated block of the Nether or the End."""
    return nether_block(w, x, y, z) if dimension_at(x) == Dimension.NETHER else end_block(w, x, y, z)


@optional
@rule
def fill_dimension_column(w: World, column: Column) -> None:
    """Fill a column of the Nether or the End, with a thread team: its sky light maps, `top` and generator's tables."""
    for index in lanes(256):
        column.roof[index] = column.cover[index] = NO_SKY
    if dimension_at(column.x) == Dimension.NETHER:
        fill_nether_column(w, column)
    else:
        fill_end_column(w, column)


@optional
@rule
def fill_dimension_section(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill the section of the Nether or the End whose lowest blocks are at y = `bottom`, with a thread team."""
    if dimension_at(column.x) == Dimension.NETHER:
        fill_nether_section(w, column, section, bottom)
    else:
        fill_end_section(w, column, section, bottom)
