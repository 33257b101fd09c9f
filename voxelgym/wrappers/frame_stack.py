"""`FrameStackObservation`: the last few observations of each world, which Gymnasium offers only for a single env."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.wrappers.utils import create_zero_array

from voxelgym.errors import check_choice, check_int
from voxelgym.wrappers.arrays import copy_of, library_of, moved_to, where_rows
from voxelgym.wrappers.base import EpisodeWrapper, Parts, from_parts, map_final_observations, parts_of


class FrameStackObservation(EpisodeWrapper):
    """Stack each world's last observations, oldest first, as Gymnasium's wrapper does for a single env.

    The new axis follows those of the world and the agent: an image becomes (num_envs, stack_size, height, width, 3).
    A stack never holds frames of an earlier episode, and `final_obs` is stacked too.

    Args:
        env: A vector env whose observations are a Box, or a Dict of them.
        stack_size: The number of observations in a stack.
        padding_type: What comes before an episode's first observation: "reset" repeats it, and "zero" gives zeros.

    Raises:
        ValueError: An argument or the observation space is invalid.
    """

    def __init__(self, env: VectorEnv, stack_size: int, *, padding_type: str = "reset") -> None:
        super().__init__(env)
        self._size = check_int("stack_size", stack_size, 1, 1024)
        repeats = check_choice("padding_type", padding_type, ("reset", "zero")) == "reset"
        boxes = self._box_spaces()
        self._padding: Parts = {} if repeats else {key: create_zero_array(box) for key, box in boxes.items()}
        self._frames: dict[str | None, list[Any]] = {}  # each part's own copies of the last `stack_size` batches
        self._set_spaces({key: self._stacked_space(box) for key, box in boxes.items()})

    def _stacked_space(self, box: spaces.Box) -> spaces.Box:
        low, high = (np.stack([bound] * self._size, len(self._rows) - 1) for bound in (box.low, box.high))
        return spaces.Box(low, high, dtype=low.dtype.type)

    def _after_reset(self, observations: Any, restarted: Any) -> Any:
        self._padding = {key: moved_to(padding, restarted) for key, padding in self._padding.items()}
        frames = self._frames or {key: [part] * self._size for key, part in parts_of(observations).items()}
        return self._push({key: batches[:-1] for key, batches in frames.items()}, observations, restarted)

    def _after_step(self, result: tuple[Any, ...], ended: Any) -> Any:
        earlier = {key: batches[1:] for key, batches in self._frames.items()}
        info = map_final_observations(result[4], functools.partial(self._stack_final, earlier))
        observations = self._push(earlier, result[0], ended if self._same_step else self._restarting)
        return observations, *result[1:4], info

    def _push(self, earlier: dict[str | None, list[Any]], observations: Any, restarted: Any) -> Any:
        """Store the earlier frames, padded in the worlds that have restarted, and the new one. Return their stack."""
        library, frames = library_of(restarted), {}
        for key, part in parts_of(observations).items():
            batches = earlier[key]
            if library is not np or restarted.any():
                batches = [where_rows(restarted, self._padding.get(key, part), batch) for batch in batches]
            frames[key] = [*batches, copy_of(part)]
        self._frames = frames
        return from_parts({key: library.stack(batches, len(self._rows)) for key, batches in frames.items()})

    def _stack_final(self, earlier: dict[str | None, list[Any]], final: Any, worlds: int | slice) -> Any:
        axis = len(self._rows) - isinstance(worlds, int)
        return from_parts(
            {
                key: library_of(part).stack([*(batch[worlds] for batch in earlier[key]), part], axis)
                for key, part in parts_of(final).items()
            }
        )
