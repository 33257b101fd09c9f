"""What a JAX env's calls return: the state, and the observations and `info` that are made from the batch's buffers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from voxelgym.batch.buffers import buffer_of
from voxelgym.jax.batch import TOKEN, JaxBatch
from voxelgym.state.calls import AgentResult

Arrays = Mapping[str, Any]
_FLAGS = ("terminated", "truncated", "returned_episode", "success", "alive", "bad_action")


@dataclass(frozen=True)
class Params:
    """An env's `default_params`, for code that passes them on. They cannot be changed: give options to `make`.

    Args:
        max_steps_in_episode: The step limit, or None if there is none.
    """

    max_steps_in_episode: int | None


jax.tree_util.register_static(Params)


class State(NamedTuple):
    """Orders an env's calls: each takes the newest state, and returns the next. It does not hold the worlds.

    Attributes:
        token: Identifies the call that returned it.
        seeds: The seed of the episode that each world is now playing, as uint32 of shape (num_envs, 2): its high
            half, and then its low half.
    """

    token: jax.Array
    seeds: jax.Array


class Results:
    """Describes a batch's output buffers to XLA, and turns the arrays that come back into results.

    Args:
        batch: The worlds.
        optional_keys: Those of "success", "task", "trial" and "alive" that `info` has.
        achievement_names: The name of each column of the achievements.
    """

    def __init__(self, batch: JaxBatch, optional_keys: Sequence[str], achievement_names: Sequence[str]) -> None:
        config, array = batch.config, jax.ShapeDtypeStruct
        self.rows = (batch.count, batch.players) if config.options.num_agents else (batch.count,)
        self._preset, self._achievement_names = config.options.obs, achievement_names
        self._left_out = {"success", "task", "trial", "alive"}.difference(optional_keys)
        self._spaces = {name: config.space_of(name) for name in config.sensors}
        self.events_shape = batch.buffers["events"].shape if "events" in batch.buffers else ()
        self.token_outputs = {TOKEN: array((2,), np.uint32)}
        self.state_outputs = self.token_outputs | {"seed": array((batch.count, 2), np.uint32)}
        self.step_outputs = {"call.results": array((*self.rows, len(AgentResult.layout)), np.uint32)}
        if achievement_names:
            self.step_outputs["call.earned"] = array((*self.rows, len(achievement_names)), np.bool_)

    def sensor_outputs(self) -> dict[str, Any]:
        """Return the shape and dtype of each sensor's buffer, or raise ValueError if JAX lacks one of the dtypes."""
        for name, space in self._spaces.items():
            if jax.dtypes.canonicalize_dtype(space.dtype) != space.dtype:
                raise ValueError(f"The sensor {name} is {space.dtype}: give it 32 bits, or turn on jax_enable_x64.")
        return {
            buffer_of(name): jax.ShapeDtypeStruct((*self.rows, *space.shape), space.dtype)
            for name, space in self._spaces.items()
        }

    def state(self, arrays: Arrays) -> State:
        """Return the state that follows a call. The batch's seeds are little-endian."""
        return State(arrays[TOKEN], arrays["seed"][:, ::-1])

    def observation(self, arrays: Arrays) -> Any:
        """Return a dict of the sensors, or one array for the presets "flat" and "rgb"."""
        sensors = {name: arrays[buffer_of(name)] for name in self._spaces}
        if self._preset == "flat":
            return jnp.concatenate([one.reshape(*self.rows, -1) for one in sensors.values()], -1, dtype=jnp.float32)
        return sensors["rgb"] if self._preset == "rgb" else sensors

    def fields(self, arrays: Arrays) -> dict[str, jax.Array]:
        """Return each field of the agents' `AgentResult` rows, in its own dtype."""
        columns = {
            name: jax.lax.bitcast_convert_type(arrays["call.results"][..., place], np.dtype(field.element))
            for place, (name, field) in enumerate(AgentResult.layout.items())
        }
        return {name: column != 0 if name in _FLAGS else column for name, column in columns.items()}

    def outcome(self, arrays: Arrays) -> tuple[jax.Array, jax.Array, dict[str, Any]]:
        """Return a step's reward, done flag and info."""
        info = {name: column for name, column in self.fields(arrays).items() if name not in self._left_out}
        reward, done = info.pop("reward"), info["terminated"] | info["truncated"]
        info["discount"] = (~done).astype(jnp.float32)
        for place, name in enumerate(self._achievement_names):
            info[f"Achievements/{name}"] = 100 * arrays["call.earned"][..., place].astype(jnp.float32)
        return reward, done, info
