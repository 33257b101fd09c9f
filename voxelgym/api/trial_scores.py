"""`TrialScores`: each trial's return, length and success, summed from what a vector env's steps return."""

from typing import Any

import numpy as np

from voxelgym.api.step_results import to_numpy
from voxelgym.tasks.breakdowns import Part


class TrialScores:
    """The trials of one episode in each of some worlds. A world's state has only its present trial."""

    def __init__(self, worlds: int, trials: int) -> None:
        self._returns, self._lengths = np.zeros((worlds, trials)), np.zeros((worlds, trials), int)
        self._successes = np.zeros((worlds, trials), bool)

    def add(self, playing: np.ndarray, rewards: np.ndarray, info: dict[str, Any]) -> None:
        """Add a step of the worlds of a mask. The rewards and the info have a row for each world."""
        at = np.flatnonzero(playing), to_numpy(info["trial"])[playing]
        self._returns[at] += rewards[playing]
        self._lengths[at] += 1
        if "success" in info:
            self._successes[at] = to_numpy(info["success"])[playing]

    def parts(self, world: int, has_success: bool) -> list[Part]:
        """Return a `Part` for each trial that a world has begun."""
        rows = zip(*(table[world].tolist() for table in (self._returns, self._lengths, self._successes)), strict=True)
        return [
            Part(trial, total, length, success if has_success else None)
            for trial, (total, length, success) in enumerate(rows)
            if length
        ]
