"""The base class of the Gymnasium env and the PettingZoo env. Each is a batch of one world on the CPU."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.api.base_env import TaskInterface, cameras_for, make_config
from voxelgym.api.callbacks import Callbacks
from voxelgym.api.levels import checked_world_seeds, set_next_seeds
from voxelgym.api.registry import TaskSource
from voxelgym.api.scenes import SceneEditing
from voxelgym.api.seeds import fresh_seeds, seed_info
from voxelgym.api.text_observation import describe
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.batch.locking import synchronized
from voxelgym.batch.snapshot import Snapshot
from voxelgym.batch.world_view import WorldView, WorldViews
from voxelgym.errors import check_int, is_sequence
from voxelgym.sensors.registry import TEXT
from voxelgym.tasks.env_config import EnvConfig

_VECTOR_OPTIONS = {"device", "num_threads", "autoreset_mode", "copy", "tasks"}
_PLAIN_INTS = int, np.int64


@synchronized
class OneWorld(SceneEditing):
    """An env of one world: rendering, snapshots, the world view, and each player's observation and info."""

    render_mode: str | None
    _FIXED = TaskInterface._FIXED | _VECTOR_OPTIONS
    _is_plain_dict = False  # True if an observation is known to be a dict of the sensors' arrays, and nothing else

    @staticmethod
    def _checked_config(task: TaskSource, options: Mapping[str, Any]) -> EnvConfig:
        for name in _VECTOR_OPTIONS & options.keys():
            raise ValueError(f"{name} is an option of the native vector env: use gym.make_vec.")
        return make_config(task, options)

    def _open(self, config: EnvConfig, render_mode: str | None, callbacks: Callbacks) -> None:
        self.render_mode = render_mode
        self._callbacks = callbacks
        self._discrete_actions = len(config.action_names) if config.discrete else 0
        self._is_plain_dict = config.options.obs not in ("flat", "rgb") and TEXT not in config.sensors
        backend = CpuBackend(1)
        self._attach_batch(
            Batch([config], 1, backend, events=callbacks.need_events, cameras=cameras_for(config, backend))
        )

    def _restart(self, seed: int | None, world_seeds: list[int | None], generator: np.random.Generator) -> None:
        """Start an episode. With no seed and no earlier episode, the seed is drawn from `generator`."""
        self._callbacks.refuse_inside_on_reset("reset()")
        fallback = fresh_seeds(generator, 1) if seed is None and not self._batch.has_seeds else None
        self._batch.reset(np.ones(1, bool), [seed], 0, world_seeds, fallback)

    def _world_seeds(self, options: Mapping[str, Any] | None) -> list[int | None]:
        """Return the reset option `world_seed` as a list of one."""
        return checked_world_seeds(self._batch, (options or {}).get("world_seed"))

    def set_next_seeds(self, seeds: Any, indices: Any = None) -> None:
        """Choose the seed of the next episode. It lasts for that one, and wins over `seed_pool`.

        Only a reset that names the world wins over it: one with `world_seed` or, if there is no pool, with `seed`.

        Args:
            seeds: The seed, alone or in a sequence of one.
            indices: None, 0 or `[0]`, so that an `on_reset` written for a batch works here too.

        Raises:
            ValueError: The seed or the index is out of range.
        """
        given = [0] if indices is None else indices if is_sequence(indices) else [indices]
        chosen = [check_int("A world's index", index, 0, 0) for index in given]
        set_next_seeds(self._batch, seeds, chosen, list)

    def _checked_action(self, action: Any) -> Any:
        """Validate one agent's action. An int or an int64 that is in range takes a fast path."""
        if type(action) in _PLAIN_INTS and 0 <= action < self._discrete_actions:
            return action
        return self._checked_actions(action, ())

    def render(self) -> Any:
        """Draw the view of the first player who is still in play. It never changes the episode.

        Returns:
            A uint8 array of shape (height, width, 3), as set by `render_size`. If `render_mode` is None, it warns and
            returns None.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        if self.render_mode is None:
            gym.logger.warn('render() needs the option render_mode="rgb_array".')
            return None
        self._require_start("render()")
        return self._renderer.frame(0)

    def close(self) -> None:
        """Free the world's memory. The env and its views then raise ClosedEnvironmentError until a reset or restore."""
        self._free_memory()

    @property
    def world(self) -> WorldView:
        """A live view for reading and editing the world. It raises ResetNeeded before the first `reset`."""
        self._require_start("using the world")
        return WorldView(self._batch, 0)

    @property
    def worlds(self) -> Sequence[WorldView]:
        """A sequence that holds only `world`, so that an `on_reset` written for a batch works here too."""
        self._require_start("using the world")
        return WorldViews(self._batch)

    def snapshot(self) -> Snapshot:
        """Save the world's whole state, including its random state.

        Returns:
            A `Snapshot` for `restore`.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        self._require_start("snapshot()")
        return self._batch.snapshot([0])

    def state_hash(self) -> int:
        """Hash the world's state.

        Returns:
            An unsigned 64-bit integer, which is equal for equal states on any device.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        self._require_start("state_hash()")
        return self._batch.hashes([0])[0]

    def _observation(self, player: int) -> Any:
        batch = self._batch
        if self._is_plain_dict:
            return {name: row.__copy__() for name, row in batch.sensor_rows(player)}  # a quarter quicker than `copy`
        config = batch.config
        if config.options.obs in ("flat", "rgb"):
            return batch.observation(copy=False)[player].copy()  # type: ignore[index]
        parts = {name: row.copy() for name, row in batch.sensor_rows(player)}
        if TEXT not in config.sensors:
            return parts
        text = describe(batch, player)
        return text if config.options.obs == TEXT else {name: parts.get(name, text) for name in config.sensors}

    def _info(self, player: int) -> dict[str, Any]:
        buffers = self._batch.buffers
        info: dict[str, Any] = seed_info(buffers["seed"].item()).copy()
        info["overflow"] = buffers["overflow"].item()
        if "success" in self._info_keys:
            info["success"] = info["is_success"] = buffers["success"].item(player)
        if "trial" in self._info_keys:
            info["trial"] = buffers["trial"].item()
        if "achievements" in self._info_keys:
            info["achievements"] = buffers["achievements"][player].__copy__()
        return info
