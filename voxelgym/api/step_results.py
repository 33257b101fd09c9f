"""Helpers for reading what a vector env returns, whatever its device, its sensors and its number of agents."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.errors import plain

_ANY_AGENT = ("success", "achievements", "bad_action")


def reduce_agents(
    reward: Any, terminated: Any, truncated: Any, info: dict[str, Any]
) -> tuple[Any, Any, dict[str, Any]]:
    """Reduce a step's results over each world's agents.

    Returns:
        The mean reward, whether the episode has ended for all agents, and the info, in which `success`, `achievements`
        and `bad_action` are true if they are for any agent.
    """
    ended = terminated | truncated
    if ended.ndim == 1:
        return reward, ended, info
    return (
        reward.mean(1),
        ended.all(1),
        {key: value.any(1) if key in _ANY_AGENT else value for key, value in info.items()},
    )


def to_numpy(value: Any) -> np.ndarray:
    """Convert a tensor on any device, or any array-like value, to a NumPy array."""
    if hasattr(value, "cpu"):
        value = value.cpu()
        if getattr(value, "is_floating_point", bool)():  # NumPy has no gradients, and no bfloat16
            value = value.detach().float() if value.element_size() < 4 else value.detach()
    array = np.asarray(value)
    return np.asarray(plain(array.tolist())) if array.dtype.kind == "O" else array


def map_arrays(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function to an array, or to each array of a dict such as an observation."""
    return {name: function(part) for name, part in value.items()} if isinstance(value, dict) else function(value)


def copy_row(value: Any, index: int) -> Any:
    """Return a copy of one row of a NumPy array, or of each array in a dict."""
    return map_arrays(lambda part: part[index].copy(), value)
