"""The edits round a client: sent as they change or come into view, nearest first, and taken back once left behind."""

import numpy as np

from voxelgym.net.messages import EDITS
from voxelgym.net.wire import ProtocolError
from voxelgym.saves.maps import IS_BLOCK, Place
from voxelgym.sim.world.edits import VALUE_BITS, key_place
from voxelgym.state.world import MAX_EDITS


def _lacking(edits: np.ndarray, others: np.ndarray, shift: int) -> np.ndarray:
    """The edits that the sorted `others` lack, but for their lowest `shift` bits."""
    if not len(others):
        return edits
    found = others[np.minimum(np.searchsorted(others, edits >> shift << shift), len(others) - 1)]
    return edits[found >> shift != edits >> shift]


def _gaps(edits: np.ndarray, centre: Place) -> np.ndarray:
    """In chunks."""
    x, _, z = key_place(edits >> VALUE_BITS)
    return np.maximum(np.abs((x >> 4) - centre[0]), np.abs((z >> 4) - centre[1]))


def _nearest(edits: np.ndarray, centre: Place) -> np.ndarray:
    if len(edits) <= EDITS.most:
        return edits
    return np.sort(edits[np.argpartition(_gaps(edits, centre), EDITS.most)[: EDITS.most]])


def merged(known: np.ndarray, edited: np.ndarray, unedited: np.ndarray) -> np.ndarray:
    """Raises unless the result is fit to be a world's edits."""
    if not IS_BLOCK[edited & 255].all() or (np.diff(edited >> VALUE_BITS) <= 0).any():
        raise ProtocolError("Edits must be of known blocks, and in order.")
    kept = _lacking(known, np.sort(np.concatenate([edited, unedited])), VALUE_BITS)
    if len(kept) + len(edited) > MAX_EDITS:
        raise ProtocolError(f"A world holds no more than {MAX_EDITS:,} edits.")
    return np.insert(kept, np.searchsorted(kept, edited), edited)


class EditTracker:
    def __init__(self, radius: int) -> None:
        """`radius` is in chunks."""
        self._radius, self._known = radius, np.zeros(0, np.int64)
        self._settled: tuple[bytes, Place] | None = None  # for which the client lacks nothing

    def changes(self, edits: bytes, centre: Place) -> dict[str, np.ndarray]:
        """The fields of a Frame. What does not fit waits for the next."""
        if (edits, centre) == self._settled:
            return {"edited": EDITS.empty, "unedited": EDITS.empty}
        every = np.frombuffer(edits, np.int64)
        wanted = every[_gaps(every, centre) <= self._radius]
        fresh, stale = _lacking(wanted, self._known, 0), _lacking(self._known, wanted, VALUE_BITS)
        self._settled = (edits, centre) if max(len(fresh), len(stale)) <= EDITS.most else None
        fresh, stale = _nearest(fresh, centre), _nearest(stale, centre)
        self._known = merged(self._known, fresh, stale)
        return {"edited": EDITS.of(fresh), "unedited": EDITS.of(stale)}
