"""The terrain of the nether, as a plain."""

from voxelgym.content.ids import Block
from voxelgym.jit import lanes, rule
from voxelgym.state.world import Column, Section, World


@rule
def nether_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a generated block."""
    return Block.NETHERRACK if 0 <= y < 64 else Block.AIR


@rule
def fill_nether_column(w: World, column: Column) -> None:
    """Set a column's `top`."""
    for _ in lanes(1):
        column.top = 63


@rule
def fill_nether_section(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill a section."""
    for index in lanes(4096):
        section.cells[index] = nether_block(
            w, column.x + (index & 15), bottom + (index >> 8), column.z + (index >> 4 & 15)
        )
