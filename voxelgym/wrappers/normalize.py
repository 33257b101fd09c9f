"""`NormalizeObservation` and `NormalizeReward`, whose running statistics are kept on the env's device."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from voxelgym.errors import check_choice, check_float, is_sequence
from voxelgym.wrappers.arrays import as_dtype, moved_to, where_rows, widened
from voxelgym.wrappers.base import EpisodeWrapper, from_parts, map_final_observations, parts_of

_PRIOR_COUNT = 1e-4  # the weight of the starting mean of 0 and variance of 1, as in Gymnasium


def _checked_epsilon(epsilon: Any) -> float:
    if (epsilon := check_float("epsilon", epsilon, 0, math.inf)) == 0:
        raise ValueError("epsilon must be above 0, or a value that never varies would be divided by 0.")
    return epsilon


class RunningMeanStd:
    """The mean, variance and count of the rows seen so far, in float64. They move to the device of the latest rows."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.mean: Any = np.zeros(shape)
        self.var: Any = np.ones(shape)
        self.count: Any = np.array(_PRIOR_COUNT)

    def move_to(self, like: Any) -> None:
        """Put the statistics in the library and on the device of an array."""
        self.mean, self.var, self.count = (moved_to(value, like) for value in (self.mean, self.var, self.count))

    def update(self, rows: Any, mask: Any = None) -> None:
        """Add the rows of a float array, or those that a mask marks, by Chan's parallel algorithm."""
        self.move_to(rows)
        if mask is None:
            count, mean = len(rows), rows.mean(0)
            squares = ((rows - mean) ** 2).sum(0)
        else:
            count, weights = mask.sum(), widened(mask, rows)
            mean = (rows * weights).sum(0) / count.clip(1)
            squares = ((rows - mean) ** 2 * weights).sum(0)
        shift, total = as_dtype(mean, "float64") - self.mean, self.count + count
        squares = self.var * self.count + squares + shift**2 * (self.count * count / total)
        self.mean, self.var, self.count = self.mean + shift * (count / total), squares / total, total


class NormalizeObservation(EpisodeWrapper):
    """Scale each element of the observations to a running mean of 0 and variance of 1, as Gymnasium's wrapper does.

    The results are float32. All worlds and agents share the statistics. A reset with a mask adds only the worlds that
    restart to them, and `final_obs` is scaled but not added.

    Args:
        env: A vector env whose observations are a Box, or a Dict of them.
        epsilon: Added to the variance.
        keys: The parts of a Dict to scale, or None for all. Leave out those that hold ids, such as "voxels".

    Attributes:
        obs_rms: The statistics, with `mean`, `var` and `count`; for a Dict, a dict of them by key. Assign it to an
            evaluation env's wrapper to share them.
        update_running_mean: Set it to False to freeze the statistics.

    Raises:
        ValueError: An argument or the observation space is invalid.
    """

    def __init__(self, env: VectorEnv, epsilon: float = 1e-8, keys: Sequence[str] | None = None) -> None:
        super().__init__(env)
        self._epsilon, self.update_running_mean = _checked_epsilon(epsilon), True
        boxes = self._box_spaces()
        if keys is not None and (None in boxes or not is_sequence(keys) or not len(keys)):
            raise ValueError(f"keys must list one or more keys of a Dict observation, not {keys!r:.80}.")
        chosen = list(boxes) if keys is None else [check_choice("key", key, map(str, boxes)) for key in keys]
        self.obs_rms = from_parts({key: RunningMeanStd(boxes[key].shape[len(self._rows) - 1 :]) for key in chosen})
        self._set_spaces(boxes | {key: spaces.Box(-np.inf, np.inf, boxes[key].shape, np.float32) for key in chosen})

    def _after_reset(self, observations: Any, restarted: Any) -> Any:
        by_agent = moved_to(np.ones(self._rows, bool), restarted)
        return self._scaled(observations, self.update_running_mean, (widened(restarted, by_agent) & by_agent).ravel())

    def _after_step(self, result: tuple[Any, ...], ended: Any) -> Any:
        observations = self._scaled(result[0], self.update_running_mean)
        return observations, *result[1:4], map_final_observations(result[4], lambda final, _: self._scaled(final))

    def _scaled(self, observations: Any, update: bool = False, mask: Any = None) -> Any:
        parts = parts_of(observations)
        for key, statistics in parts_of(self.obs_rms).items():
            values = as_dtype(parts[key], "float32")
            statistics.move_to(values)
            if update:
                statistics.update(values.reshape(-1, *values.shape[len(self._rows) :]), mask)
            deviation = as_dtype((statistics.var + self._epsilon) ** 0.5, "float32")
            parts[key] = (values - as_dtype(statistics.mean, "float32")) / deviation
        return from_parts(parts)


class NormalizeReward(EpisodeWrapper):
    """Divide rewards by the running deviation of the discounted return, as the wrapper of Gymnasium 1.4 does.

    All worlds and agents share the statistics. Steps that only restart a world, and agents that have terminated, are
    left out of them. A reset with a mask clears the returns of only those worlds, where Gymnasium's clears them all.

    Args:
        env: A vector env.
        gamma: The discount.
        epsilon: Added to the variance.

    Attributes:
        return_rms: The statistics, with `mean`, `var` and `count`.
        update_running_mean: Set it to False to freeze the statistics.

    Raises:
        ValueError: `gamma` is not from 0 to 1, or `epsilon` is not above 0.
    """

    def __init__(self, env: VectorEnv, gamma: float = 0.99, epsilon: float = 1e-8) -> None:
        super().__init__(env)
        self._gamma, self._epsilon = check_float("gamma", gamma, 0, 1), _checked_epsilon(epsilon)
        self.return_rms, self.update_running_mean = RunningMeanStd(()), True
        self._returns: Any = np.zeros(self._rows)
        self._playing: Any = np.ones(self._rows, bool)  # the agents that act in the next step

    def _after_reset(self, observations: Any, restarted: Any) -> Any:
        self.return_rms.move_to(restarted)
        self._returns, self._playing = moved_to(self._returns, restarted), moved_to(self._playing, restarted)
        self._clear(restarted)
        return observations

    def _clear(self, worlds: Any) -> None:
        self._returns = where_rows(worlds, 0, self._returns)
        self._playing = self._playing | widened(worlds, self._playing)

    def _after_step(self, result: tuple[Any, ...], ended: Any) -> Any:
        observations, rewards, terminated, truncated, info = result
        returns = where_rows(terminated, 0, self._returns * self._gamma) + rewards
        self._returns = where_rows(self._playing, returns, self._returns)
        self.return_rms.move_to(rewards)
        if self.update_running_mean:
            self.return_rms.update(self._returns.ravel(), self._playing.ravel())
        self._playing = ~(terminated | truncated)
        if self._same_step:
            self._clear(ended)
        return observations, rewards / (self.return_rms.var + self._epsilon) ** 0.5, terminated, truncated, info
