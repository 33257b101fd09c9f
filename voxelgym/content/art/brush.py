"""Drawing helpers for textures. A `Picture` is a float array of shape (height, width, 4): RGBA, from 0 to 255."""

import random

import numpy as np

Picture = np.ndarray
SIZE = 16  # of a texture, in texels


def rgba(colour: int) -> np.ndarray:
    """Convert 0xRRGGBB to an opaque RGBA array."""
    return np.array([colour >> 16, colour >> 8 & 255, colour & 255, 255], float)


def noise(seed: object, height: int = SIZE, width: int = SIZE, cell: tuple[int, int] = (1, 1)) -> np.ndarray:
    """Return seeded noise from -1 to 1, of shape (height, width), constant within each `cell` of (rows, columns)."""
    generator = random.Random(str(seed))
    rows, columns = -(-height // cell[0]), -(-width // cell[1])
    values = np.array([generator.random() * 2 - 1 for _ in range(rows * columns)]).reshape(rows, columns)
    return values.repeat(cell[0], 0).repeat(cell[1], 1)[:height, :width]


def shaded(picture: Picture, light: np.ndarray | float) -> Picture:
    """Return a copy with its RGB multiplied by `light`: one number, or one for each texel."""
    result = picture.copy()
    result[..., :3] *= np.asarray(light)[..., None]
    return result


def grainy(colour: int, grain: float, cell: tuple[int, int] = (1, 1), size: tuple[int, int] = (SIZE, SIZE)) -> Picture:
    """Return a picture of one colour, mottled in a few flat tones of contrast `grain`, in patches of size `cell`."""
    tones = np.round(1.4 * noise(colour, *size) + 1.4 * noise((colour, cell), *size, cell)) / 2
    return shaded(np.tile(rgba(colour), (*size, 1)), 1 + grain * tones)


def blank() -> Picture:
    """Return a transparent 16 x 16 picture."""
    return np.zeros((SIZE, SIZE, 4))


def draw(picture: Picture, rows: str, top: int = 0, left: int = 0, scale: int = 1, **inks: int) -> Picture:
    """Return a copy with a pixel-art pattern drawn at (top, left), each character `scale` texels wide.

    Spaces separate the rows of `rows`. "." is skipped, a letter takes its 0xRRGGBB colour from `inks`, and a capital is
    a darker shade of its lower-case letter.
    """
    result = picture.copy()
    for y, row in enumerate(rows.split()):
        for x, letter in enumerate(row):
            if letter != ".":
                ink = shaded(rgba(inks[letter.lower()]), 0.72 if letter.isupper() else 1.0)
                result[top + y * scale : top + (y + 1) * scale, left + x * scale : left + (x + 1) * scale] = ink
    return result


def framed(picture: Picture, light: float, dark: float) -> Picture:
    """Return a copy with its top and left edges multiplied by `light`, and the other two by `dark`."""
    edges = np.ones(picture.shape[:2])
    edges[0, :] = edges[:, 0] = light
    edges[-1, :] = edges[:, -1] = dark
    return shaded(picture, edges)


def masked(mask: np.ndarray, picture: Picture, other: Picture | float = 0.0) -> Picture:
    """Return `picture` where a mask of shape (height, width) is True, and `other` elsewhere."""
    return np.where(mask[..., None], picture, other)
