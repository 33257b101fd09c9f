"""Replicates the block edits near a client: sent as they change or come into range, and removed when out of range.

The nearest go first. Edits are sorted int64s, each a cell's key above its block and data value: see sim/world/edits.py.
"""

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.net.messages import EDITS
from voxelgym.net.wire import ProtocolError
from voxelgym.saves.saved_map import ChunkPos
from voxelgym.sim.world.edits import VALUE_BITS, key_position
from voxelgym.state.world import MAX_EDITS


def _difference(edits: np.ndarray, others: np.ndarray, shift: int) -> np.ndarray:
    """Return the edits that are not in the sorted `others`, ignoring the lowest `shift` bits."""
    if not len(others):
        return edits
    found = others[np.minimum(np.searchsorted(others, edits >> shift << shift), len(others) - 1)]
    return edits[found >> shift != edits >> shift]


def _distances(edits: np.ndarray, centre: ChunkPos) -> np.ndarray:
    """Return each edit's Chebyshev distance from `centre`, in chunks."""
    x, _, z = key_position(edits >> VALUE_BITS)
    return np.maximum(np.abs((x >> 4) - centre[0]), np.abs((z >> 4) - centre[1]))


def _nearest(edits: np.ndarray, centre: ChunkPos) -> np.ndarray:
    """Return as many of the nearest edits as fit in one frame, sorted."""
    if len(edits) <= EDITS.max_length:
        return edits
    return np.sort(edits[np.argpartition(_distances(edits, centre), EDITS.max_length)[: EDITS.max_length]])


def merge_edits(content: ContentSet, known: np.ndarray, edited: np.ndarray, unedited: np.ndarray) -> np.ndarray:
    """Return `known` with `edited` added or replaced and `unedited` removed.

    Raises ProtocolError for an unknown block, edits out of order, or more than a world can hold.
    """
    if not content.is_block[edited & 255].all() or (np.diff(edited >> VALUE_BITS) <= 0).any():
        raise ProtocolError("Edits must be of known blocks, and in order.")
    kept = _difference(known, np.sort(np.concatenate([edited, unedited])), VALUE_BITS)
    if len(kept) + len(edited) > MAX_EDITS:
        raise ProtocolError(f"A world holds no more than {MAX_EDITS:,} edits.")
    return np.insert(kept, np.searchsorted(kept, edited), edited)


class EditTracker:
    """The server's record of which edits one client has. It sends those within `radius` chunks."""

    def __init__(self, content: ContentSet, radius: int) -> None:
        self._content, self._radius, self._known = content, radius, np.zeros(0, np.int64)
        self._synced: tuple[bytes, ChunkPos] | None = None  # the edits and centre that the client is up to date for

    def changes(self, edits: bytes, centre: ChunkPos) -> dict[str, np.ndarray]:
        """Return a Frame's `edited` and `unedited` fields, and count them as sent. What does not fit waits a frame."""
        if (edits, centre) == self._synced:
            return {"edited": EDITS.empty, "unedited": EDITS.empty}
        all_edits = np.frombuffer(edits, np.int64)
        wanted = all_edits[_distances(all_edits, centre) <= self._radius]
        added, removed = _difference(wanted, self._known, 0), _difference(self._known, wanted, VALUE_BITS)
        self._synced = (edits, centre) if max(len(added), len(removed)) <= EDITS.max_length else None
        added, removed = _nearest(added, centre), _nearest(removed, centre)
        self._known = merge_edits(self._content, self._known, added, removed)
        return {"edited": EDITS.of(added), "unedited": EDITS.of(removed)}
