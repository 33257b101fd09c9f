"""The chunks of a saved map round a client: sent nearest first, a few with each frame, and dropped once left behind."""

import zlib

import numpy as np

from voxelgym.net.messages import PLACES, Chunk, Forget
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.saves.maps import CHUNK_SHAPE, Place, SavedMap

_A_FRAME = 9  # so that the first brings all that a player can touch
_SLACK = 2  # chunks beyond the radius before one is dropped
_MOST_HELD = 1024
_MOST_WAITING = 64
_SIZE = 2 * int(np.prod(CHUNK_SHAPE))  # ids, then data values


def _gap(first: Place, second: Place) -> int:
    return max(abs(first[0] - second[0]), abs(first[1] - second[1]))


class ChunkTracker:
    def __init__(self, saved: SavedMap, radius: int) -> None:
        self._saved, self._places, self._radius = saved, set(saved.places), radius
        self._sent: set[Place] = set()
        self._wanted: list[Place] = []
        self._centre: Place | None = None

    def messages(self, centre: Place) -> list[Message]:
        messages: list[Message] = []
        if centre != self._centre:
            self._centre, (xs, zs) = centre, (range(at - self._radius, at + self._radius + 1) for at in centre)
            near = {(x, z) for x in xs for z in zs} & self._places
            self._wanted = sorted(near - self._sent, key=lambda place: (_gap(place, centre), place))
            if left := {place for place in self._sent if _gap(place, centre) > self._radius + _SLACK}:
                self._sent -= left
                messages.append(Forget(np.array(sorted(left), PLACES.dtype)))
        going, self._wanted = self._wanted[:_A_FRAME], self._wanted[_A_FRAME:]
        self._sent.update(going)
        return messages + [Chunk(*at, zlib.compress(np.array(self._saved.chunk(*at)).tobytes(), 1)) for at in going]


def _unpacked(packed: bytes) -> tuple[np.ndarray, np.ndarray]:
    inflater = zlib.decompressobj()
    cells = inflater.decompress(packed, _SIZE + 1)
    if len(cells) != _SIZE or not inflater.eof or inflater.unused_data:
        raise ValueError(f"It does not hold {_SIZE:,} bytes.")
    blocks, data = np.frombuffer(cells, np.uint8).reshape(2, *CHUNK_SHAPE)
    return blocks, data


class KnownChunks:
    """A client's side of the tracker. Each chunk is checked and packed once, as a map of its own."""

    def __init__(self, bare: SavedMap) -> None:
        self._bare, self._parts = bare, dict[Place, SavedMap]()
        self._waiting: list[Place] = []  # that no map has yet held
        self._is_streaming = False

    def add(self, chunk: Chunk) -> None:
        place = chunk.x, chunk.z
        if place in self._parts or len(self._parts) == _MOST_HELD:
            raise ProtocolError(f"The chunk {place} has come twice, or is one too many.")
        try:
            self._parts[place] = SavedMap(self._bare.terrain, self._bare.seed, {place: _unpacked(chunk.packed)})
        except (ValueError, zlib.error) as error:
            raise ProtocolError(f"The chunk {place} is damaged. {error}") from None
        self._waiting.append(place)
        self._is_streaming = True

    def forget(self, message: Forget) -> None:
        for place in message.places.tolist():
            self._parts.pop(place, None)

    def take_map(self, centre: Place) -> SavedMap | None:
        """A new map, when one is due. Each empties the terrain caches, so distant chunks wait for more to come."""
        was_streaming, self._is_streaming = self._is_streaming, False
        is_urgent = any(_gap(place, centre) <= 1 for place in self._waiting)
        if not self._waiting or (was_streaming and len(self._waiting) < _MOST_WAITING and not is_urgent):
            return None
        self._waiting = []
        return self._bare.joined([self._parts[place] for place in sorted(self._parts)])
