"""The texture atlas: pack the painted textures and skins into the arrays that the renderers read."""

import functools

import numpy as np

from voxelgym.content.art import biome_blocks, blocks, dimension_blocks, items, skins
from voxelgym.content.art.brush import Picture
from voxelgym.content.definitions import Definitions
from voxelgym.content.tables import SKIN_HEIGHT, SKIN_WIDTH, TEXTURE_SIZE
from voxelgym.content.texels import Skin, Texture
from voxelgym.jit.structs import dtype_of


def _texels(picture: Picture) -> np.ndarray:
    """Return a picture's texels as a flat array of 0xAARRGGBB."""
    red, green, blue, alpha = np.round(picture).clip(0, 255).astype(np.uint32).reshape(-1, 4).T
    return alpha << 24 | red << 16 | green << 8 | blue


def _with_mipmaps(picture: Picture) -> np.ndarray:
    """Return a picture's texels followed by those of its mipmaps, in the layout of `Texture`."""
    levels = []
    weighted = np.concatenate([picture[..., :3].clip(0, 255) * picture[..., 3:], picture[..., 3:]], axis=-1)
    for side in (16, 8, 4, 2, 1):
        mean = weighted.reshape(side, 16 // side, side, 16 // side, 4).mean(axis=(1, 3))
        mean[..., :3] /= np.maximum(mean[..., 3:], 1e-9)  # weighted by alpha, so transparent texels add no colour
        levels.append(_texels(mean))
    return np.concatenate(levels)


@functools.cache
def painted_textures() -> dict[str, Picture]:
    """Return the built-in block textures by name, and the item icons by "item/<name>". Do not write to them."""
    icons = {f"item/{name}": icon for name, icon in items.paint().items()}
    return blocks.paint() | biome_blocks.paint() | dimension_blocks.paint() | icons


def texture_table(known: Definitions) -> np.ndarray:
    """Return every block texture and item icon as an array of `Texture`, in the order of `texture_numbers`.

    Raises ValueError if the content files name a texture that nothing paints.
    """
    pictures = painted_textures() | known.textures
    if missing := [name for name in known.texture_numbers if name not in pictures]:
        raise ValueError(f"No texture is painted for {', '.join(missing)}: add it in voxelgym/content/art.")
    table = np.zeros(len(known.texture_numbers), dtype_of(Texture))
    table["texels"] = [_with_mipmaps(pictures[name]) for name in known.texture_numbers]
    return table


def skin_table(known: Definitions, kind_ids: int) -> np.ndarray:
    """Return every entity skin as an array of `Skin`, indexed by Kind id."""
    table = np.zeros(kind_ids, dtype_of(Skin))
    for name, row in known.kinds.items():
        table["texels"][row["id"]] = _texels(known.skins[name] if name in known.skins else skins.paint(name))
    return table


def _pictures(texels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Unpack rows of 0xAARRGGBB texels to uint8 RGBA images, of shape (count, height, width, 4)."""
    channels = [texels[:, : height * width] >> shift & 255 for shift in (16, 8, 0, 24)]
    return np.stack(channels, axis=-1).astype(np.uint8).reshape(-1, height, width, 4)


def texture_pictures(table: np.ndarray) -> np.ndarray:
    """Return a `texture_table` as uint8 RGBA, of shape (textures, 16, 16, 4).

    A transparent texel has its texture's mean colour, so that filtering leaves no dark edge.
    """
    texels = table["texels"]
    return _pictures(np.where(texels >> 24, texels, texels[:, -1:] & 0xFFFFFF), TEXTURE_SIZE, TEXTURE_SIZE)


def skin_pictures(table: np.ndarray) -> np.ndarray:
    """Return a `skin_table` as uint8 RGBA, of shape (kinds, 32, 64, 4)."""
    return _pictures(table["texels"], SKIN_HEIGHT, SKIN_WIDTH)
