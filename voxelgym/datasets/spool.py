"""Holds the arrays of a batch's episodes on disk until they go into a shard, so that memory does not grow with them."""

import math
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np


class Spool:
    """Chunks of steps of all worlds, in a file in `folder` that has no name, and so does not outlive the process."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)
        self._chunks: dict[str, list[tuple[int, int]]] = {}  # by field: each chunk's offset, and its steps
        self.layouts: dict[str, tuple[np.dtype, tuple[int, ...]]] = {}  # by field: the dtype and shape of one step

    def add(self, chunk: Mapping[str, np.ndarray]) -> None:
        """Append the next steps, as arrays of shape (worlds, steps, ...) by field."""
        for name, array in chunk.items():
            self.layouts[name] = array.dtype, array.shape[2:]
            self._chunks.setdefault(name, []).append((self._file.seek(0, os.SEEK_END), array.shape[1]))
            self._file.write(np.ascontiguousarray(array).data)

    def step_bytes(self, name: str) -> int:
        """Return the size of one step of one world."""
        dtype, shape = self.layouts[name]
        return dtype.itemsize * math.prod(shape)

    def pieces(self, name: str, world: int, steps: int) -> Iterator[bytes]:
        """Yield the bytes of a world's first `steps` steps, a chunk at a time."""
        size = self.step_bytes(name)
        for offset, count in self._chunks[name]:
            if steps <= 0:
                return
            self._file.seek(offset + world * count * size)
            yield self._file.read(min(count, steps) * size)
            steps -= count

    def array(self, name: str, world: int, steps: int) -> np.ndarray:
        """Return a world's first `steps` steps as a new array."""
        dtype, shape = self.layouts[name]
        return np.frombuffer(bytearray().join(self.pieces(name, world, steps)), dtype).reshape(steps, *shape)

    def close(self) -> None:
        """Delete the file."""
        with suppress(OSError):  # on a full disk, closing tries again to write
            self._file.close()
