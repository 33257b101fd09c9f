"""The layout of the pictures that the cameras read."""

from typing import Annotated

from voxelgym.content.tables import SKIN_HEIGHT, SKIN_WIDTH
from voxelgym.jit import Array, Struct, table, u32


@table
class Texture(Struct):
    """0xAARRGGBB texels by row from the top: 16 x 16, then averaged to 8 x 8 and so on down to one."""

    texels: Annotated[Array[u32], 256 + 64 + 16 + 4 + 1]


@table
class Skin(Struct):
    texels: Annotated[Array[u32], SKIN_WIDTH * SKIN_HEIGHT]
