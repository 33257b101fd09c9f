"""Chunk files: their names, and the layout of their arrays."""

import re
from pathlib import Path

import numpy as np

from voxelgym.saves.maps import CHUNK_SHAPE, Place
from voxelgym.saves.nbt import Compound
from voxelgym.saves.tags import tag

PATTERN = "*/*/c.*.*.dat"
_NAME = re.compile(r"c\.(-?[0-9a-z]{1,8})\.(-?[0-9a-z]{1,8})\.dat")
_CELLS = int(np.prod(CHUNK_SHAPE))


def chunk_path(place: Place) -> Path:
    folder_x, folder_z, x, z = (np.base_repr(part, 36).lower() for part in (place[0] & 63, place[1] & 63, *place))
    return Path(folder_x, folder_z, f"c.{x}.{z}.dat")


def place_of(path: Path) -> Place | None:
    """From a path within a world's folder. None for what Minecraft would never look for."""
    if not (match := _NAME.fullmatch(path.name)):
        return None
    place = int(match[1], 36), int(match[2], 36)
    return place if chunk_path(place) == path else None


def as_bytes(cells: np.ndarray) -> bytes:
    """A file goes by x, then z, then y."""
    return cells.astype(np.uint8).T.tobytes()


def as_nibbles(cells: np.ndarray) -> bytes:
    flat = np.frombuffer(as_bytes(cells), np.uint8)
    return (flat[::2] | flat[1::2] << 4).tobytes()


def _array(level: Compound, name: str, size: int, default: bytes | None) -> np.ndarray:
    data = tag(level, name, bytes, default)
    if len(data) != size:
        raise ValueError(f"The tag {name} should hold {size:,} bytes, not {len(data):,}.")
    return np.frombuffer(data, np.uint8)


def read_cells(level: Compound) -> tuple[np.ndarray, np.ndarray]:
    blocks, packed = _array(level, "Blocks", _CELLS, None), _array(level, "Data", _CELLS // 2, bytes(_CELLS // 2))
    data = np.stack([packed & 15, packed >> 4], axis=1)
    return blocks.reshape(CHUNK_SHAPE[::-1]).T.copy(), data.reshape(CHUNK_SHAPE[::-1]).T.copy()
