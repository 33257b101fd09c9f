"""`DreamerEnv`: the single env behind DreamerV3's `embodied` interface."""

from collections.abc import Mapping
from typing import Any, Literal

import elements
import numpy as np

from voxelgym.api.base_env import checked_step_limit
from voxelgym.api.env import VoxelEnv
from voxelgym.api.registry import TaskSource
from voxelgym.api.seeds import checked_seed
from voxelgym.dreamer.observations import FLAGS, Observations
from voxelgym.errors import plain
from voxelgym.sensors.registry import TEXT
from voxelgym.state.task import Head


class DreamerEnv:
    """One world with one agent, as an `embodied` env. DreamerV3's `make_env` names it as "voxelgym.dreamer:DreamerEnv".

    By default it observes what DreamerV3's Minecraft task does: `image`, `inventory`, `inventory_max`, `equipped`,
    `health`, `hunger` and `breath`.

    Args:
        task: A task's id, its short name in any letter case (such as "diamond"), a task file, or a dict of its keys.
        seed: The seed of the first episode, from which the later ones follow. With None, it is drawn at random.
        max_episode_steps: The step limit: a number, "task" or None for the task's own, or -1 for no limit.
        **options: The arguments of `VoxelEnv`. Here `obs` defaults to "pixels".

    Attributes:
        obs_space: The `elements.Space` of each key of an observation.
        act_space: The same for an action: `reset`, and `action` or, with `actions="multi"`, a key for each head.
        gym_env: The underlying `VoxelEnv`, for its `world`, its `action_names` and so on.

    Raises:
        ValueError: The task or an option is invalid, the task has several agents, or the observation is text.
    """

    def __init__(
        self,
        task: TaskSource,
        seed: int | None = None,
        max_episode_steps: int | Literal["task"] | None = "task",
        **options: Any,
    ) -> None:
        self._seed = checked_seed(seed)
        if not any(name.lower() == "obs" for name in options):
            options["obs"] = "pixels"
        self.gym_env = VoxelEnv(task, **options)
        config = self.gym_env._batch.config
        if TEXT in config.sensors:
            raise ValueError('DreamerV3 cannot read the text sensor. Use obs="pixels", or other sensors.')
        if config.options.actions == "keyboard":
            raise ValueError(
                'In DreamerV3 no action may be named as an observation, and "keyboard" has the key inventory. '
                'Use actions="multi".'
            )
        limit = config.file.max_steps if plain(max_episode_steps) in ("task", None) else max_episode_steps
        self._limit, self._steps, self._ended = checked_step_limit("max_episode_steps", limit), 0, True
        heads = {Head(index).name.lower(): size for index, size in enumerate(config.head_sizes)}
        sizes = {"action": len(config.action_names)} if config.discrete else heads
        self._action_keys, self._discrete = list(sizes), config.discrete
        self.act_space = {key: elements.Space(np.int32, (), 0, size) for key, size in sizes.items()}
        self.act_space["reset"] = elements.Space(bool)
        self._observations = Observations(self.gym_env, list(self.act_space))
        self.obs_space = self._observations.spaces

    def step(self, action: Mapping[str, Any]) -> dict[str, Any]:
        """Take one step or, if `action["reset"]` is true or no episode is under way, start an episode.

        Args:
            action: A value for each key of `act_space`. When an episode starts, the others are ignored.

        Returns:
            A value for each key of `obs_space`. `is_last` marks any end, and `is_terminal` one that is no truncation.

        Raises:
            ValueError: A key is missing, or the action is outside its space. The world is unchanged.
        """
        if not isinstance(action, Mapping) or "reset" not in action:
            raise self._keys_error(action)
        if is_first := bool(action["reset"]) or self._ended:
            observation, info = self.gym_env.reset(seed=self._seed)
            reward, terminated, truncated, self._seed, self._steps = 0.0, False, False, None, 0
        elif all(key in action for key in self._action_keys):
            choices = [action[key] for key in self._action_keys]
            observation, reward, terminated, truncated, info = self.gym_env.step(
                choices[0] if self._discrete else choices
            )
            self._steps += 1
        else:
            raise self._keys_error(action)
        self._ended = terminated or truncated or self._steps == self._limit
        flags = dict(zip(FLAGS, map(np.bool_, (is_first, self._ended, terminated)), strict=True))
        return {"reward": np.float32(reward), **flags, **self._observations.convert(observation, info, is_first)}

    def _keys_error(self, action: Any) -> ValueError:
        return ValueError(f"An action is a dict with the keys {', '.join(self.act_space)}, not {action!r:.80}.")

    def close(self) -> None:
        """Free the world's memory. The next `step` starts an episode."""
        self._ended = True
        self.gym_env.close()


def make(task: TaskSource, **options: Any) -> DreamerEnv:
    """Make an `embodied` env, for DreamerV3.

    Args:
        task: A task's id, its short name, a task file, or a dict of its keys.
        **options: The arguments of `DreamerEnv`: `seed`, `max_episode_steps` and any env option.

    Returns:
        The env.

    Raises:
        ValueError: The task or an option is invalid.
    """
    return DreamerEnv(task, **options)
