"""A step of a vector env, with one figure for each world however many agents it has."""

from typing import Any

import numpy as np

_ANY_AGENT = ("success", "achievements", "bad_action")


def by_world(reward: Any, terminated: Any, truncated: Any, info: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """The agents' mean reward, whether the episode has ended, and info in which what any agent has done counts."""
    ended = terminated | truncated
    if ended.ndim == 1:
        return reward, ended, info
    return (
        reward.mean(1),
        ended.all(1),
        {key: value.any(1) if key in _ANY_AGENT else value for key, value in info.items()},
    )


def on_host(value: Any) -> np.ndarray:
    return np.asarray(value.cpu() if hasattr(value, "cpu") else value)
