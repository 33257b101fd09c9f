"""A pack's pictures: reading its PNG files, and tinting a picture with a colour."""

import io
import os
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxelgym.content.art.brush import Picture

_LARGEST_PNG = 1 << 20  # bytes
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"  # the signature and the start of the first chunk, which holds the size
_LUMINANCE = (0.299, 0.587, 0.114)  # the weights of red, green and blue


def file_in(folder: Path, name: str) -> Path:
    """Return the file with this relative name, in any letter case. Raises ValueError unless it is inside `folder`."""
    path = Path(os.path.realpath(folder / name.replace("\\", "/")))
    if path.is_relative_to(folder) and not path.exists() and path.parent.is_dir():
        others = (other for other in sorted(path.parent.iterdir()) if other.name.lower() == path.name.lower())
        path = Path(os.path.realpath(next(others, path)))
    if not path.is_relative_to(folder):
        raise ValueError("It is outside the pack's folder.")
    if not path.is_file():  # a pipe would block
        raise ValueError(f"There is no such file in {folder}.")
    return path


def read_png(folder: Path, name: str, width: int, height: int) -> bytes:
    """Return the RGBA bytes of a PNG file in a pack's resolved folder. Its size is checked before it is decoded."""
    from PIL import Image

    try:
        with file_in(folder, name).open("rb") as stream:
            data = stream.read(_LARGEST_PNG + 1)
    except OSError as error:
        raise ValueError(f"It cannot be read: {error.strerror}.") from None
    if not data.startswith(_PNG_START) or len(data) < len(_PNG_START) + 8:
        raise ValueError("It is not a PNG file.")
    if (size := struct.unpack_from(">II", data, len(_PNG_START))) != (width, height):
        raise ValueError(f"It must be {width} x {height} pixels, not {size[0]:,} x {size[1]:,}.")
    if len(data) > _LARGEST_PNG:
        raise ValueError(f"A picture's file may hold at most {_LARGEST_PNG:,} bytes.")
    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            if image.size != size:
                raise ValueError("it has two sizes")
            if image.mode.startswith("I"):  # grey of 16 bits, which `convert` would clip
                return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGBA").tobytes()
            return image.convert("RGBA").tobytes()
    except (OSError, SyntaxError, ValueError, struct.error, zlib.error, Image.DecompressionBombError):
        raise ValueError("The PNG file is damaged or cut short.") from None


def as_picture(rgba: bytes, width: int) -> Picture:
    """Return the result of `read_png` as floats of shape (height, width, 4)."""
    return np.frombuffer(rgba, np.uint8).reshape(-1, width, 4).astype(float)


def tinted(picture: Picture, colour: Sequence[int]) -> Picture:
    """Return a picture in shades of one colour. A texel of the mean brightness gets that very colour."""
    brightness, alpha = (picture[..., :3] * _LUMINANCE).sum(-1) + 1, picture[..., 3]
    shades = brightness / np.average(brightness, weights=alpha + 1e-9)
    return np.dstack([np.round(shades[..., None] * np.array(colour)).clip(0, 255), alpha])
