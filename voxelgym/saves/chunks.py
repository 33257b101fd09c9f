"""Chunk files: their names, and the layout of their arrays."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from voxelgym.saves.dimensions import find_dimensions
from voxelgym.saves.nbt import Compound
from voxelgym.saves.saved_map import CHUNK_SHAPE, ChunkPos
from voxelgym.saves.tags import tag

_NAME = re.compile(r"c\.(-?[0-9a-z]{1,8})\.(-?[0-9a-z]{1,8})\.dat", re.IGNORECASE)
_FOLDERS = {np.base_repr(number, 36).lower() for number in range(64)}
_CELLS = int(np.prod(CHUNK_SHAPE))


def chunk_path(pos: ChunkPos) -> Path:
    """Return a chunk's file, relative to the world's folder: x % 64, z % 64 and c.X.Z.dat, all in base 36."""
    folder_x, folder_z, x, z = (np.base_repr(part, 36).lower() for part in (pos[0] & 63, pos[1] & 63, *pos))
    return Path(folder_x, folder_z, f"c.{x}.{z}.dat")


@dataclass
class ChunkFiles:
    """The chunk files of a world. Paths are relative to its folder."""

    files: dict[ChunkPos, Path] = field(default_factory=dict)
    misplaced: dict[ChunkPos, Path] = field(default_factory=dict)  # chunks that are only in a wrong subfolder
    unlisted: dict[Path, str] = field(default_factory=dict)  # subfolders that could not be listed, and why


def find_chunks(folder: Path, limit: int | None = None) -> ChunkFiles:
    """List a world's chunk files, in any letter case. The search stops once it has found more than `limit`."""
    found, waiting = ChunkFiles(), [Path()]
    while waiting and (limit is None or len(found.files) <= limit):
        parent = waiting.pop()
        try:
            names = sorted(os.listdir(folder / parent))
        except OSError as error:
            if all(part.lower() in _FOLDERS for part in parent.parts):
                found.unlisted[parent] = f"{error.strerror}."
            continue
        for path in (parent / name for name in names):
            if match := _NAME.fullmatch(path.name):
                pos = int(match[1], 36), int(match[2], 36)
                if path.as_posix().lower() != chunk_path(pos).as_posix():
                    found.misplaced[pos] = path
                elif pos not in found.files or path == chunk_path(pos):
                    found.files[pos] = path
            elif len(path.parts) <= 2 and path.name.lower() in _FOLDERS and not os.path.isfile(folder / path):
                waiting.append(path)
    found.misplaced = {pos: path for pos, path in found.misplaced.items() if pos not in found.files}
    return found


def chunk_files_beyond_overworld(folder: Path) -> list[Path]:
    """List the chunk files of a world's Nether and End, relative to its folder."""
    return [own / path for own in find_dimensions(folder).values() for path in find_chunks(folder / own).files.values()]


def as_bytes(cells: np.ndarray) -> bytes:
    """Return a chunk array that is indexed by y, z and x as a file's bytes, which go by x, then z, then y."""
    return cells.astype(np.uint8).T.tobytes()


def as_nibbles(cells: np.ndarray) -> bytes:
    """Return a chunk array as `as_bytes` does, but with two cells to a byte, the first in the low 4 bits."""
    flat = np.frombuffer(as_bytes(cells), np.uint8)
    return (flat[::2] | flat[1::2] << 4).tobytes()


def _array(level: Compound, name: str, size: int, default: bytes | None) -> np.ndarray:
    data = tag(level, name, bytes, default)
    if len(data) != size:
        raise ValueError(f"The tag {name} should hold {size:,} bytes, not {len(data):,}.")
    return np.frombuffer(data, np.uint8)


def read_cells(level: Compound) -> tuple[np.ndarray, np.ndarray]:
    """Return the block ids and data values in a chunk's Level tag, as uint8 of CHUNK_SHAPE."""
    blocks, packed = _array(level, "Blocks", _CELLS, None), _array(level, "Data", _CELLS // 2, bytes(_CELLS // 2))
    data = np.stack([packed & 15, packed >> 4], axis=1)
    return blocks.reshape(CHUNK_SHAPE[::-1]).T.copy(), data.reshape(CHUNK_SHAPE[::-1]).T.copy()
