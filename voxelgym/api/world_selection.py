"""Checks the arguments with which a vector env's methods name some of its worlds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.api.base_env import TaskInterface
from voxelgym.api.step_results import to_numpy
from voxelgym.errors import check_int, is_sequence, scalar

Indices = int | Sequence[int] | np.ndarray | None


class WorldSelection(TaskInterface):
    """The base of the vector env's parts, whose methods take `indices` or a value for each world."""

    num_envs: int

    def _indices(self, indices: Indices) -> list[int]:
        """Convert an index, a sequence of them, a bool mask or None to a list of valid world indices."""
        if indices is None:
            return list(range(self.num_envs))
        if is_sequence(indices) and not hasattr(indices, "ndim"):
            indices = [scalar(index) for index in indices]  # type: ignore[union-attr]
        array = np.atleast_1d(to_numpy(scalar(indices)))
        if array.dtype == bool:
            return np.flatnonzero(self._checked_per_world("A mask of worlds", array, "b")).tolist()
        return [check_int("A world's index", index, 0, self.num_envs - 1) for index in array.tolist()]

    def _checked_per_world(self, name: str, value: Any, kinds: str) -> np.ndarray:
        """Return an array of shape (num_envs,) whose dtype kind is in `kinds`, or raise ValueError."""
        array = to_numpy(value)
        if array.shape != (self.num_envs,) or array.dtype.kind not in kinds:
            wanted = "bools" if kinds == "b" else "integers"
            raise ValueError(f"{name} must be {self.num_envs} {wanted}, not {array.dtype} of shape {array.shape}.")
        return array
