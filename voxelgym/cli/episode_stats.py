"""Episode statistics for `voxelgym rollout`: mean return, mean length and success rate."""

from typing import Any

import numpy as np

from voxelgym.api.step_results import reduce_agents
from voxelgym.cli.devices import to_device

_SUMS = "episodes", "return", "length", "success", "overflow", "bad_action"


class EpisodeStats:
    """Running sums over the episodes of `count` worlds with NextStep autoreset.

    The sums stay on the batch's device until `summary`, so that adding a step never waits for a GPU.
    """

    def __init__(self, count: int, device: str) -> None:
        self._sums = {name: to_device(np.zeros(count), device) for name in _SUMS}
        self._return, self._length = (to_device(np.zeros(count), device) for _ in range(2))
        self._playing = to_device(np.ones(count, bool), device)
        self._has_goal = False

    def add(self, reward: Any, terminated: Any, truncated: Any, info: dict[str, Any]) -> None:
        """Add the results of one step of the batch."""
        (reward, ended, info), sums = reduce_agents(reward, terminated, truncated, info), self._sums
        self._return += reward
        self._length += self._playing  # the step after an end only resets
        self._playing = ~ended
        sums["episodes"] += ended
        sums["return"] += self._return * ended
        sums["length"] += self._length * ended
        sums["overflow"] += (info["overflow"] != 0) & ended
        if "success" in info:
            self._has_goal = True
            sums["success"] += info["success"] & ended
        if "bad_action" in info:
            sums["bad_action"] += info["bad_action"]
        self._return *= self._playing
        self._length *= self._playing

    def summary(self) -> dict[str, Any]:
        """Return the totals and means so far. A mean over no episodes is None.

        Means are over the episodes that have ended, except for `unfinished_mean_return`.

        Raises:
            ValueError: If the policy gave actions outside the action space, which a CUDA env only flags in `info`.
        """
        totals = {name: float(values.sum()) for name, values in self._sums.items()}
        if totals["bad_action"]:
            raise ValueError(f"The policy gave {totals['bad_action']:,.0f} actions that are outside the action space.")
        episodes, unfinished = int(totals["episodes"]), int((self._length > 0).sum())
        return {
            "total_steps": int(totals["length"] + float(self._length.sum())),
            "episodes": episodes,
            "mean_return": totals["return"] / episodes if episodes else None,
            "mean_length": totals["length"] / episodes if episodes else None,
            "success_rate": totals["success"] / episodes if episodes and self._has_goal else None,
            "overflows": int(totals["overflow"]),
            "unfinished_episodes": unfinished,
            "unfinished_mean_return": float(self._return.sum()) / unfinished if unfinished else None,
        }
