"""The three dimensions, and the band of x in which each is stored.

Rules take one (x, y, z) and no dimension. The Nether and the End lie beyond the overworld's western border, so edits,
the chunk cache, parking and distances treat all three alike. A *stored* x says which dimension it is in. A *local* x is
measured from the middle of its dimension, and is the only one that users see. In the overworld the two are equal.
"""

from enum import IntEnum

from voxelgym.state.world import BORDER


class Dimension(IntEnum):
    """Which of a world's three dimensions a place is in."""

    OVERWORLD = 0
    NETHER = 1
    END = 2


class DragonStage(IntEnum):
    """How far the fight in the End has got: the values of `WorldState.dragon`."""

    UNSPAWNED = 0  # no player has been in the End, so neither the dragon nor the crystals exist
    ALIVE = 1  # or dying
    DEAD = 2  # the exit portal has been built


DIMENSION_NAMES = tuple(dimension.name.lower() for dimension in Dimension)
NETHER_SCALE = 8  # overworld blocks for each block of the Nether, along x and z
BAND_WIDTH = 1 << 19
BANDS_START = -(1 << 21) - BAND_WIDTH // 2  # a stored x below this is not in the overworld
BAND_BORDER = BORDER // NETHER_SCALE  # the world border of the Nether and of the End, in local x and in z
NETHER_X = BANDS_START - BAND_WIDTH // 2  # the stored x of local x = 0. It is a multiple of 2 ** 18
END_X = NETHER_X - BAND_WIDTH
