"""Streams a saved map's chunks to a client: nearest first, a few with each frame, and unloaded when out of range."""

import zlib

import numpy as np

from voxelgym.net.borders import are_inside
from voxelgym.net.messages import CHUNK_POSITIONS, Chunk, Forget
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.saves.saved_map import CHUNK_SHAPE, ChunkPos, SavedMap

_CHUNKS_PER_FRAME = 9  # so that the first frame brings the 3 x 3 chunks that a player can touch
_UNLOAD_MARGIN = 2  # chunks beyond the radius before one is dropped
_MAX_HELD = 1024  # chunks that a client keeps
_MAX_PENDING = 64  # new chunks after which a client rebuilds its map, even if more are coming
_CHUNK_BYTES = 2 * int(np.prod(CHUNK_SHAPE))  # bytes in a chunk: block ids, then data values


def _distance(first: ChunkPos, second: ChunkPos) -> int:
    """Return the Chebyshev distance, in chunks."""
    return max(abs(first[0] - second[0]), abs(first[1] - second[1]))


class ChunkTracker:
    """The server's record of which chunks one client has. It sends those within `radius` chunks."""

    def __init__(self, saved: SavedMap, radius: int) -> None:
        self._saved, self._available, self._radius = saved, set(saved.chunk_positions), radius
        self._sent: set[ChunkPos] = set()
        self._wanted: list[ChunkPos] = []
        self._centre: ChunkPos | None = None

    def messages(self, centre: ChunkPos) -> list[Message]:
        """Return this frame's Forget and Chunk messages, for a client whose player is in the chunk `centre`."""
        messages: list[Message] = []
        if centre != self._centre:
            self._centre, (xs, zs) = centre, (range(pos - self._radius, pos + self._radius + 1) for pos in centre)
            near = {(x, z) for x in xs for z in zs} & self._available
            self._wanted = sorted(near - self._sent, key=lambda pos: (_distance(pos, centre), pos))
            if out_of_range := {pos for pos in self._sent if _distance(pos, centre) > self._radius + _UNLOAD_MARGIN}:
                self._sent -= out_of_range
                messages.append(Forget(np.array(sorted(out_of_range), CHUNK_POSITIONS.dtype)))
        sending, self._wanted = self._wanted[:_CHUNKS_PER_FRAME], self._wanted[_CHUNKS_PER_FRAME:]
        self._sent.update(sending)
        return messages + [
            Chunk(*pos, zlib.compress(np.array(self._saved.chunk(*pos)).tobytes(), 1)) for pos in sending
        ]


def _decompress(packed: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return the block ids and data values of a compressed chunk, inflating no more than a chunk's size."""
    inflater = zlib.decompressobj()
    cells = inflater.decompress(packed, _CHUNK_BYTES + 1)
    if len(cells) != _CHUNK_BYTES or not inflater.eof or inflater.unused_data:
        raise ValueError(f"It does not hold {_CHUNK_BYTES:,} bytes.")
    blocks, data = np.frombuffer(cells, np.uint8).reshape(2, *CHUNK_SHAPE)
    return blocks, data


class ChunkReceiver:
    """The chunks that a client has received. Each is checked and packed once, as a one-chunk SavedMap.

    `empty_map` has the map's terrain and seed, and no chunks.
    """

    def __init__(self, empty_map: SavedMap, has_dimensions: bool = False) -> None:
        self._has_dimensions = has_dimensions
        self._empty_map, self._parts = empty_map, dict[ChunkPos, SavedMap]()
        self._pending: list[ChunkPos] = []  # received since the map was last rebuilt
        self._is_streaming = False

    def add(self, chunk: Chunk) -> None:
        """Store a chunk. Raises ProtocolError if it is damaged, a duplicate, or over the limit."""
        pos = chunk.x, chunk.z
        if pos in self._parts or len(self._parts) == _MAX_HELD:
            raise ProtocolError(f"The chunk {pos} has come twice, or is one too many.")
        if not are_inside(16 * chunk.x, 16 * chunk.z, self._has_dimensions):
            raise ProtocolError("A chunk is outside the world.")
        try:
            empty, cells = self._empty_map, _decompress(chunk.packed)
            self._parts[pos] = SavedMap(empty.terrain, empty.seed, {pos: cells}, content=empty.content_set)
        except (ValueError, zlib.error) as error:
            raise ProtocolError(f"The chunk {pos} is damaged. {error}") from None
        self._pending.append(pos)
        self._is_streaming = True

    def forget(self, positions: list[ChunkPos]) -> None:
        """Drop these chunks."""
        for pos in positions:
            self._parts.pop(pos, None)

    def take_map(self, centre: ChunkPos) -> SavedMap | None:
        """Return a new map of all the chunks held, or None if it is not yet worth rebuilding.

        A new map empties the terrain caches. So while chunks keep arriving they are batched, unless one is in or next
        to the chunk `centre`.
        """
        was_streaming, self._is_streaming = self._is_streaming, False
        is_urgent = any(_distance(pos, centre) <= 1 for pos in self._pending)
        if not self._pending or (was_streaming and len(self._pending) < _MAX_PENDING and not is_urgent):
            return None
        self._pending = []
        return self._empty_map.joined([self._parts[pos] for pos in sorted(self._parts)])
