"""`Arena`: read-only arrays in a backend's memory, where equal arrays are stored once."""

import bisect

import numpy as np

from voxelgym.backends.base import Backend, Tensor

_ALIGNMENT = 64  # bytes: a cache line
_SMALLEST_CHUNK, _LARGEST_CHUNK = 1 << 14, 1 << 24  # bytes; an array that is larger has a chunk to itself


def _slot_size(length: int) -> int:
    """Round a length up by at most an eighth, or to the alignment, so that arrays of similar length swap slots."""
    step = max(1 << max(length.bit_length() - 4, 0), _ALIGNMENT)
    return -(-length // step) * step


class Arena:
    """Stores arrays by their bytes, and counts the users of each. An array never moves, and a freed slot is reused.

    Attributes:
        size: The memory allocated, in bytes.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend, self.size = backend, 0
        self._chunks: list[Tensor] = []
        self._next = self._end = 0  # the addresses between which the newest small chunk is unused
        self._stored: dict[bytes, list[int]] = {}  # [address, users, slot size]
        self._free: dict[int, list[int]] = {}  # addresses, by slot size
        self._free_sizes: list[int] = []  # the keys of `_free`, sorted

    def store(self, data: bytes) -> int:
        """Return the address of an array with these bytes, which stays until `release`. An empty one has address 0."""
        if not data:
            return 0
        if (entry := self._stored.get(data)) is None:
            address, size = self._take_slot(_slot_size(len(data)))
            self._backend.write(address, data)
            entry = self._stored[data] = [address, 0, size]
        entry[1] += 1
        return entry[0]

    def release(self, data: bytes) -> None:
        """Undo one `store` of these bytes."""
        if not data:
            return
        entry = self._stored[data]
        entry[1] -= 1
        if not entry[1]:
            del self._stored[data]
            if entry[2] not in self._free:
                bisect.insort(self._free_sizes, entry[2])
            self._free.setdefault(entry[2], []).append(entry[0])

    def _take_slot(self, size: int) -> tuple[int, int]:
        """Return the address and size of a free slot of `size` to twice that, or of a new one."""
        at = bisect.bisect_left(self._free_sizes, size)
        if at < len(self._free_sizes) and (found := self._free_sizes[at]) <= 2 * size:
            address = self._free[found].pop()
            if not self._free[found]:
                del self._free[found], self._free_sizes[at]
            return address, found
        if self._next + size > self._end:
            length = min(max(self.size // 8, _SMALLEST_CHUNK), _LARGEST_CHUNK)
            if size > length // 2:
                return self._allocate(size), size
            self._next = self._allocate(length)
            self._end = self._next + length
        self._next += size
        return self._next - size, size

    def _allocate(self, length: int) -> int:
        self._chunks.append(self._backend.zeros([length], np.uint8))
        self.size += length
        return self._backend.address(self._chunks[-1])
