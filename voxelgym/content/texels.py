"""The structs of the block textures and entity skins that the cameras sample."""

from typing import Annotated

from voxelgym.content.tables import SKIN_HEIGHT, SKIN_WIDTH
from voxelgym.jit import Array, Struct, table, u32


@table
class Texture(Struct):
    """A 16 x 16 texture, then its mipmaps from 8 x 8 down to 1 x 1. Texels are 0xAARRGGBB, by row from the top."""

    texels: Annotated[Array[u32], 256 + 64 + 16 + 4 + 1]


@table
class Skin(Struct):
    """An entity kind's 64 x 32 skin texture. Texels are 0xAARRGGBB, by row from the top."""

    texels: Annotated[Array[u32], SKIN_WIDTH * SKIN_HEIGHT]
