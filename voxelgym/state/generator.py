"""The settings of the terrain generators, as the kernels read them. sim/worldgen/settings.py draws from them."""

from enum import IntEnum
from typing import Annotated

from voxelgym.content.tables import MAX_ORES
from voxelgym.jit import Array, Struct, flag, i64, table
from voxelgym.state.scenario import Range

FLAT_GROUND = 63  # the y of the ground in Terrain.FLAT
TOP_WATER = 63  # the default sea level: the y of the highest water
LAND_TICKETS = 64


class Setting(IntEnum):
    """The settings that are drawn from a range for each terrain seed. All but the sea level are factors."""

    RELIEF = 0
    SEA_LEVEL = 1
    TREES = 2
    CAVES = 3
    FIRST_ORE = 4  # and so on, in the order of Content.ores


@table
class Generator(Struct):
    """The settings of one task's terrain. Natural terrain with the default settings has none."""

    has_ocean: flag
    has_rivers: flag
    has_beaches: flag
    scales_ores: flag  # the richness of some ore is not 1
    ranges: Annotated[Array[Range], Setting.FIRST_ORE + MAX_ORES]  # by Setting
    # the `BiomeDef.shape` of the biomes that share the land, from cold to hot, each repeated by its weight
    land: Annotated[Array[i64], LAND_TICKETS]
