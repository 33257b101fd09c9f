"""`RecordEpisodeStatistics`: each episode's return, length and duration, kept on the env's device."""

import time
from collections import deque
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from voxelgym.errors import check_int
from voxelgym.wrappers.arrays import as_dtype, copy_of, library_of, moved_to, where_rows
from voxelgym.wrappers.base import EpisodeWrapper

_RETURN, _LENGTH, _SECONDS = range(3)


class RecordEpisodeStatistics(EpisodeWrapper):
    """Add the return, length and duration of each episode that ends to the step's info, as Gymnasium's wrapper does.

    `info["episode"]` has "r", "l" and "t" (in seconds), which are 0 outside the mask `info["_episode"]`. With NumPy
    arrays these keys are there only if an episode has ended. With tensors they always are, as finding out would wait
    for the GPU. With several agents an episode is a world's, and "r" has an agent axis.

    Args:
        env: A vector env.
        buffer_length: How many of the latest episodes `return_queue`, `length_queue` and `time_queue` hold.
        stats_key: The key in info.

    Raises:
        ValueError: `buffer_length` is not a positive integer.
    """

    def __init__(self, env: VectorEnv, buffer_length: int = 100, stats_key: str = "episode") -> None:
        super().__init__(env)
        self._capacity, self._key = check_int("buffer_length", buffer_length, 1, 2**24), stats_key
        self._returns: Any = np.zeros(self._rows)
        self._lengths: Any = np.zeros(self.num_envs, np.int64)
        self._start_times: Any = np.zeros(self.num_envs)
        self._count: Any = np.zeros((), np.int64)
        self._latest: Any = np.zeros((self._capacity + 1, 3))  # a ring buffer, and a spare row that is never read

    def _after_reset(self, observations: Any, restarted: Any) -> Any:
        for name in ("_returns", "_lengths", "_start_times", "_count", "_latest"):
            setattr(self, name, moved_to(getattr(self, name), restarted))
        self._clear(restarted)
        return observations

    def _clear(self, worlds: Any) -> None:
        self._returns, self._lengths = where_rows(worlds, 0, self._returns), where_rows(worlds, 0, self._lengths)
        self._start_times = where_rows(worlds, time.perf_counter(), self._start_times)

    def _after_step(self, result: tuple[Any, ...], ended: Any) -> Any:
        rewards, info = result[1], result[4]
        if self._key in info:
            raise ValueError(f"info already has the key {self._key!r}. Give this wrapper another stats_key.")
        self._returns, self._lengths = self._returns + rewards, self._lengths + 1
        if not self._same_step:
            self._clear(self._restarting)
        if library_of(ended) is not np or ended.any():
            totals = {"r": self._returns, "l": self._lengths, "t": time.perf_counter() - self._start_times}
            going_on = ~ended
            statistics = {name: where_rows(going_on, 0, total) for name, total in totals.items()}
            info = info | {self._key: statistics, f"_{self._key}": copy_of(ended)}
            self._remember(totals, ended)
            if self._same_step:
                self._clear(ended)
        return *result[:4], info

    def _remember(self, totals: dict[str, Any], ended: Any) -> None:
        """Write the episodes that have ended to the ring buffer. Every other world writes to its spare row."""
        library, returns = library_of(ended), totals["r"]
        columns = [returns.mean(1) if returns.ndim > 1 else returns, as_dtype(totals["l"], "float64"), totals["t"]]
        numbers = self._count + ended.cumsum(0)  # of each world's episode, from 1
        count, latest = numbers[-1], copy_of(self._latest)
        kept = ended & (numbers > count - self._capacity)
        latest[library.where(kept, (numbers - 1) % self._capacity, self._capacity)] = library.stack(columns, 1)
        self._count, self._latest = count, latest

    def _queue(self, column: int, kind: type) -> deque[Any]:
        count, values = self.episode_count, self._latest[:, column].tolist()
        numbers = range(max(count - self._capacity, 0), count)
        return deque((kind(values[number % self._capacity]) for number in numbers), self._capacity)

    @property
    def episode_count(self) -> int:
        """How many episodes have ended. Reading it, or a queue, waits for a GPU."""
        return int(self._count)

    @property
    def return_queue(self) -> deque[float]:
        """A copy of the returns of the latest episodes, oldest first. With several agents, each is their mean."""
        return self._queue(_RETURN, float)

    @property
    def length_queue(self) -> deque[int]:
        """A copy of the lengths of the latest episodes, in steps."""
        return self._queue(_LENGTH, int)

    @property
    def time_queue(self) -> deque[float]:
        """A copy of the durations of the latest episodes, in seconds of the host's clock."""
        return self._queue(_SECONDS, float)
