"""The vector env's methods that view, save, restore and hash the state of its worlds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.api.world_selection import Indices, WorldSelection
from voxelgym.batch.locking import synchronized
from voxelgym.batch.snapshot import Snapshot
from voxelgym.batch.world_view import WorldView, WorldViews


@synchronized
class VectorState(WorldSelection):
    """Views, snapshots and hashes of a batch's worlds."""

    copy: bool
    closed: bool

    def _observation(self, copy: bool) -> Any:
        raise NotImplementedError

    @property
    def worlds(self) -> Sequence[WorldView]:
        """A live view of each world, for reading and editing it. It raises ResetNeeded before the first `reset`."""
        self._require_start("using the worlds")
        return WorldViews(self._batch)

    def snapshot(self, indices: Indices = None) -> Snapshot:
        """Save the whole state of some or all of the worlds, including their random state.

        Args:
            indices: The worlds: an index, a sequence of them, a bool mask, or None for all.

        Returns:
            A `Snapshot` of those worlds, in that order.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An index is out of range.
        """
        self._require_start("snapshot()")
        return self._batch.snapshot(self._indices(indices))

    def restore(self, snapshot: Snapshot, indices: Indices = None) -> Any:
        """Put some or all of the worlds back in a saved state. Wrappers keep their own state.

        Args:
            snapshot: Holds a state for each chosen world, or one state that is copied into all of them.
            indices: The worlds: an index, a sequence of them, a bool mask, or None for all.

        Returns:
            The observations of the whole batch.

        Raises:
            TypeError: `snapshot` is not a `Snapshot`.
            ValueError: It has the wrong number of worlds, or is of another task, terrain or rules version.
            ResetNeeded: Only some worlds are chosen, and `reset` has not been called.
        """
        self._refuse_graph_capture("restore()")
        chosen = self._indices(indices)
        if len(set(chosen)) < self.num_envs:
            self._require_start("restoring only some worlds")
        self._batch.restore(snapshot, chosen)
        self._info_keys = self._list_info_keys()  # the snapshot may have brought back a task that was replaced
        self.closed = False
        return self._observation(self.copy)

    def state_hash(self, indices: Indices = None) -> np.ndarray:
        """Hash the state of some or all of the worlds.

        Args:
            indices: The worlds: an index, a sequence of them, a bool mask, or None for all.

        Returns:
            A uint64 NumPy array with a hash for each. Equal states have equal hashes, on any device.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An index is out of range.
        """
        self._require_start("state_hash()")
        return np.array(self._batch.hashes(self._indices(indices)), np.uint64)
