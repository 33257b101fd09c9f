"""The tints of grass, leaves and water, which are those of the biomes near a place, blended.

A tint is 0xRRGGBB, and each channel is a factor, out of 128. A cached column has the tints at its four corners, and a
block's is interpolated between those, so that the renderers read no noise. Only terrain with biomes has tints.
"""

from voxelgym.content.ids import Biome
from voxelgym.content.tables import TINTS
from voxelgym.jit import lanes, optional, rule
from voxelgym.sim.worldgen.biome_map import BIOME_BITS, hexagons_at, noise_fields
from voxelgym.sim.worldgen.settings import sea_level
from voxelgym.state.world import Column, World

_CHANNELS = 0xFF_00FF_00FF  # of a tint whose channels are 16 bits apart
_SHORE_SPAN = 0.1  # of the ocean's field, over which the land's tints give way to the ocean's


@rule
def _spread(tint: int) -> int:
    """Move a tint's channels 16 bits apart, so that one multiplication by up to 256 scales all three."""
    return tint & 255 | (tint & 0xFF00) << 8 | (tint & 0xFF0000) << 16


@rule
def _gathered(total: int) -> int:
    """Return the tint for a sum of spread tints whose weights add up to 256."""
    total = total >> 8 & _CHANNELS
    return total & 255 | total >> 8 & 0xFF00 | total >> 16 & 0xFF0000


@optional
@rule
def fill_tints(w: World, column: Column) -> None:
    """Fill the tints at a column's corners. A whole thread team must call this."""
    for corner in lanes(4):
        fields = noise_fields(w, column.x + 16 * (corner & 1), column.z + 16 * (corner >> 1), sea_level(w))
        near = hexagons_at(w, fields[4], fields[5])
        land = int(256.0 * min(max(0.5 + fields[2] / _SHORE_SPAN, 0.0), 1.0))
        first, second = int(land * near[3]), int(land * near[4])
        for tint in range(TINTS):
            total = (256 - land) * _spread(w.content.biomes[Biome.OCEAN].tints[tint])
            total += first * _spread(w.content.biomes[near[0] & BIOME_BITS].tints[tint])
            total += second * _spread(w.content.biomes[near[1] & BIOME_BITS].tints[tint])
            total += (land - first - second) * _spread(w.content.biomes[near[2] & BIOME_BITS].tints[tint])
            column.tints[4 * tint + corner] = _gathered(total)


@optional
@rule
def tint_at(column: Column, tint: int, x: int, z: int) -> int:
    """Return one Tint, other than NONE, of the block at (x, z) of a cached column."""
    east, south, first = x & 15, z & 15, 4 * (tint - 1)
    near = (16 - east) * _spread(column.tints[first]) + east * _spread(column.tints[first + 1])
    far = (16 - east) * _spread(column.tints[first + 2]) + east * _spread(column.tints[first + 3])
    return _gathered((16 - south) * near + south * far)
