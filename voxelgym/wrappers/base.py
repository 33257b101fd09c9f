"""What the stateful wrappers share: which worlds a reset or a step restarts, and the parts of an observation."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from voxelgym.api.step_results import to_numpy
from voxelgym.wrappers.arrays import moved_to, zeros

Parts = dict[str | None, Any]  # the arrays of a Dict observation by key, or a Box's one array under None


def parts_of(observation: Any) -> Parts:
    """Return an observation, or its space, as a dict of its parts."""
    return dict(observation.items()) if isinstance(observation, Mapping) else {None: observation}


def from_parts(parts: Parts) -> Any:
    """Return the observation that has these parts."""
    return parts.get(None, parts)


def map_final_observations(info: dict[str, Any], function: Callable[[Any, int | slice], Any]) -> dict[str, Any]:
    """Return an info dict in which `function(observation, worlds)` has replaced the `final_obs` of "SameStep" mode.

    On the CPU it is called for each world that ended, with that world's index. On CUDA `final_obs` is a whole batch,
    so it is called once, with a slice of all worlds.
    """
    if "final_obs" not in info:
        return info
    final = info["final_obs"]
    if not (isinstance(final, np.ndarray) and final.dtype == object):
        return info | {"final_obs": function(final, slice(None))}
    result = np.full(len(final), None, object)
    for world, observation in enumerate(final):
        if observation is not None:
            result[world] = function(observation, world)
    return info | {"final_obs": result}


class EpisodeWrapper(VectorWrapper):
    """A vector wrapper that follows the episodes of its worlds. Subclasses define `_after_reset` and `_after_step`.

    State is never changed in place, so a result stays valid, and so does state from under `torch.inference_mode`.
    """

    def __init__(self, env: VectorEnv) -> None:
        if not isinstance(env, VectorEnv):
            raise TypeError(f"{type(self).__name__} wraps a vector env, from gym.make_vec, and not {env!r:.80}.")
        super().__init__(env)
        mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        agents = getattr(env.unwrapped, "num_agents", None)
        self._same_step = mode is AutoresetMode.SAME_STEP
        self._rows = (env.num_envs, agents) if agents else (env.num_envs,)  # the shape of rewards and flags
        self._restarting: Any = None  # the worlds that the next step restarts, in place of stepping them

    def _box_spaces(self) -> Parts:
        """Return the parts of the wrapped env's observation space, or raise ValueError if one is not a Box."""
        parts = parts_of(space := self.env.single_observation_space)
        if not all(isinstance(part, spaces.Box) for part in parts.values()):
            raise ValueError(f"{type(self).__name__} needs a Box or a flat Dict of them, not {space!r:.200}.")
        return parts

    def _set_spaces(self, parts: Parts) -> None:
        single = parts[None] if None in parts else spaces.Dict(list(parts.items()))  # type: ignore[arg-type]
        self.single_observation_space, self.observation_space = single, batch_space(single, self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Reset the wrapped env, and this wrapper's state for the worlds that restart.

        Args:
            seed: As for `VoxelVectorEnv.reset`.
            options: As for `VoxelVectorEnv.reset`. With `reset_mask`, the other worlds keep their state.

        Returns:
            `(observations, info)`.

        Raises:
            ResetNeeded: `reset_mask` leaves out some worlds, and this wrapper has not been reset before.
        """
        # Read first, since Gymnasium's wrappers remove it from the options.
        mask = {str(key).lower(): value for key, value in (options or {}).items()}.get("reset_mask")
        if mask is not None and self._restarting is None and not to_numpy(mask).all():
            raise self._reset_needed()
        observations, info = self.env.reset(seed=seed, options=options)
        like = next(iter(parts_of(observations).values()))
        none = zeros((self.num_envs,), "bool", like)
        restarted = ~none if mask is None else moved_to(mask, like)
        observations = self._after_reset(observations, restarted)
        self._restarting = none if self._restarting is None else self._restarting & ~restarted
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step the wrapped env, and apply this wrapper to its results.

        Args:
            actions: As for `VoxelVectorEnv.step`.

        Returns:
            `(observations, rewards, terminated, truncated, info)`.

        Raises:
            ResetNeeded: This wrapper has not been reset.
        """
        if self._restarting is None:
            raise self._reset_needed()
        result = self.env.step(actions)
        ended = result[2] | result[3]
        ended = ended.all(1) if ended.ndim > 1 else ended
        result = self._after_step(result, ended)
        if not self._same_step:
            self._restarting = ended
        return result

    def _reset_needed(self) -> ResetNeeded:
        return ResetNeeded(f"Call reset() on {type(self).__name__}, for all worlds, first.")

    def _after_reset(self, observations: Any, restarted: Any) -> Any:
        """Clear the state of the worlds of a mask, and return the observations."""
        raise NotImplementedError

    def _after_step(self, result: tuple[Any, ...], ended: Any) -> Any:
        """Return a step's results. `ended` marks the worlds whose episodes it ended, for all of their agents."""
        raise NotImplementedError
