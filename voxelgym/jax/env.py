"""`make` and `JaxEnv`: a batch of worlds whose calls can be traced by JAX."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import jax
import numpy as np

from voxelgym.api.base_env import METADATA, TaskInterface
from voxelgym.api.callbacks import Callbacks, EventFunction
from voxelgym.api.events import Events
from voxelgym.api.multitask import make_tasks
from voxelgym.api.registry import TaskSource
from voxelgym.api.vector import useful_threads
from voxelgym.backends.thread_pool import MAX_THREADS
from voxelgym.errors import check_bool, check_int
from voxelgym.jax import arguments
from voxelgym.jax.batch import TOKEN, JaxBatch
from voxelgym.jax.callbacks import call
from voxelgym.jax.devices import opened_backend
from voxelgym.jax.results import Params, Results, State
from voxelgym.jax.spaces import Box, Dict, Discrete, MultiDiscrete, converted
from voxelgym.state.calls import Outcome, WorldInput

_MAX_SLOTS = 2**24


def make(
    task: TaskSource = "Sandbox",
    num_envs: int = 1,
    *,
    max_episode_steps: int | Literal["task"] | None = "task",
    device: Any = None,
    num_threads: int | None = None,
    tasks: Sequence[TaskSource] | None = None,
    reward_fn: EventFunction | None = None,
    terminate_fn: EventFunction | None = None,
    final_observation: bool = False,
    num_slots: int = 0,
    **options: Any,
) -> "JaxEnv":
    """Make a batch of worlds for JAX, on JAX's default device.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        num_envs: The number of worlds.
        max_episode_steps: The step limit: a number, "task" or None for each task's own, or -1 for no limit.
        device: "cpu", "cuda", "cuda:N" or a `jax.Device`, to be refused if JAX's default device is another.
        num_threads: The number of CPU threads. The default is as many as the batch can use.
        tasks: Tasks to play in place of `task`. Worlds are assigned to them round-robin.
        reward_fn: Replaces the task's reward. JAX traces it, so its `Events` hold JAX arrays.
        terminate_fn: Ends episodes, besides the task's own ends. It is traced too.
        final_observation: Whether `info["final_observation"]` has the observations from before any restart.
        num_slots: The number of slots for `save` and `restore`. Each holds one world.
        **options: Env options, such as `obs`, `actions` and `seed_pool`, but not `on_reset` or `renderer="gl"`.

    Returns:
        The env.

    Raises:
        ValueError: A task or an option is invalid, or `device` is not JAX's default device.
        MemoryError: The worlds or the slots would not fit in memory.
        ImportError: JAX is on a GPU, and the CUDA packages are not installed.
        RuntimeError: JAX is on a device that voxelgym cannot use.
    """
    num_envs, num_slots = check_int("num_envs", num_envs, 1, 2**24), check_int("num_slots", num_slots, 0, _MAX_SLOTS)
    final_observation = check_bool("final_observation", final_observation)
    if options.pop("on_reset", None) is not None:
        raise ValueError("on_reset is Python, which cannot run under JAX: use the task's structures, or ext.on_tick.")
    callbacks = Callbacks(reward_fn, terminate_fn, None)
    configs = make_tasks(task, tasks, options, max_episode_steps)
    if configs[0].sensor_set.has_camera and not configs[0].sensor_set.casts_rays:
        raise ValueError('renderer="gl" draws from Python, which cannot run under JAX: use "raycast".')
    threads = useful_threads(configs[0], num_envs) if num_threads is None else num_threads
    with opened_backend(device, check_int("num_threads", threads, 1, MAX_THREADS)) as backend:
        batch = JaxBatch(configs, num_envs, backend, num_slots, callbacks.need_events, final_observation)
    return JaxEnv(batch, callbacks, final_observation)


class JaxEnv(TaskInterface):
    """A batch of worlds with the calls of gymnax and Craftax, which work inside `jax.jit`. `make` builds it.

    It is already batched, so it needs no `vmap` and no wrappers. Arrays start with the axis of the worlds and then,
    with the option `num_agents`, that of the agents. An error that depends on the values of arrays, such as an old
    state, is raised when the compiled code runs, as a `jax.errors.JaxRuntimeError`. The refused call changes nothing,
    but the calls before it in that code have run. If their state is lost, call `reset`.

    Attributes:
        num_envs: The number of worlds.
        num_agents: The option of that name.
        num_slots: The number of slots for `save` and `restore`.
        device: "cpu" or "cuda:N".
        default_params: The only `Params` that the calls accept, beside None.
    """

    metadata = METADATA | {"render_modes": []}
    _FIXED = TaskInterface._FIXED | {"tasks", "num_envs", "num_slots", "device", "final_observation"}

    def __init__(self, batch: JaxBatch, callbacks: Callbacks, final_observation: bool) -> None:
        self.num_envs, self.num_agents, self.num_slots = batch.count, batch.config.options.num_agents, batch.slot_count
        self.device, self.default_params = batch.backend.device, Params(batch.config.max_steps)
        self._callbacks, self._final_observation, self._worlds = callbacks, final_observation, batch
        self._attach_batch(batch)
        optional_keys = [*self._info_keys, *["alive"] * bool(self.num_agents)]
        self._results = Results(batch, optional_keys, self.achievement_names)
        self._results.sensor_outputs()  # raises now if JAX lacks a dtype
        # Each is compiled once, for calls from outside jit.
        self._reset, self._step = jax.jit(self._trace_reset), jax.jit(self._trace_step)
        self._call_with_inputs = jax.jit(self._trace_call_with_inputs, static_argnums=0)

    @property
    def num_actions(self) -> int:
        """The number of "discrete" actions."""
        return len(self._batch.config.action_names)

    def action_space(self, params: Params | None = None) -> Discrete | MultiDiscrete | Dict:
        """Return the space of one agent's actions.

        Args:
            params: None or `default_params`.

        Returns:
            A `Discrete`, a `MultiDiscrete` for "multi" actions, or a `Dict` for "keyboard".
        """
        self._check_params(params)
        return converted(self.agent_action_space)

    def observation_space(self, params: Params | None = None) -> Box | Dict:
        """Return the space of one agent's observations.

        Args:
            params: None or `default_params`.

        Returns:
            A `Box` for the presets "flat" and "rgb", and otherwise a `Dict`.
        """
        self._check_params(params)
        return converted(self.agent_observation_space)

    def reset(
        self,
        key: jax.Array,
        params: Params | None = None,
        *,
        world_seeds: Any = None,
        elapsed_steps: Any = 0,
        after: State | None = None,
    ) -> tuple[Any, State]:
        """Start a new episode in every world. All earlier states become old, and the slots empty.

        Args:
            key: One random key. It decides these episodes' worlds, and those of all later ones.
            params: None or `default_params`.
            world_seeds: Starts exactly these worlds, with or without a `seed_pool`. It is an integer for each world
                or one for all, or uint32 halves like `State.seeds`.
            elapsed_steps: Shortens each world's first episode by this many steps, which staggers their ends.
            after: The newest state, to keep the slots and to order this reset after the calls that lead to that state.
                Without it, XLA may run this reset among those calls, which then raise.

        Returns:
            `(observations, state)`.

        Raises:
            ValueError: An argument has the wrong shape or type, or the call is in a `vmap` of more than one.
        """
        self._check_params(params)
        seeds = None if world_seeds is None else arguments.seed_halves("world_seeds", world_seeds, self.num_envs)
        elapsed = arguments.step_counts("elapsed_steps", elapsed_steps, self.num_envs)
        return self._reset(
            arguments.one_key(key), seeds, elapsed, None if after is None else _checked_state(after).token
        )

    def step(
        self, key: Any, state: State, action: Any, params: Params | None = None
    ) -> tuple[Any, State, jax.Array, jax.Array, dict[str, Any]]:
        """Advance every world by one step. A world whose episode ends starts the next one at once.

        Args:
            key: Ignored: a trajectory depends only on its seed and its actions.
            state: The newest state.
            action: Integers with a row for each agent, and a last axis of heads for "multi" actions, or a dict of
                arrays for "keyboard". One that is out of range acts as the no-op, and sets `info["bad_action"]`.
            params: None or `default_params`.

        Returns:
            `(observations, state, reward, done, info)`. The observations and the state are those after any restart,
            and the rest describe the step before it. `done` is set by a termination or a truncation.

        Raises:
            ValueError: An argument has the wrong shape or type, or the call is in a `vmap` of more than one.
        """
        self._check_params(params)
        if self._keyboard:
            actions = arguments.keyboard_rows(self._keyboard, action, self._results.rows)
        else:
            actions = arguments.integers("The actions", action, self._results.rows + self._action_sizes.shape)
        return self._step(_checked_state(state), actions)

    def set_next_seeds(self, state: State, seeds: Any, mask: Any = True) -> State:
        """Choose the seed of worlds' next episodes. It lasts for one episode, and wins over `seed_pool`.

        Args:
            state: The newest state.
            seeds: An integer for each world or one for all, or uint32 halves like `State.seeds`.
            mask: A bool for each world. One that is False keeps any next seed that it has.

        Returns:
            The next state.

        Raises:
            ValueError: An argument has the wrong shape or type.
        """
        high, low = arguments.seed_halves("The seeds", seeds, self.num_envs).T
        fields = {"seed_high": high, "seed_low": low, "has_seed": arguments.flags("mask", mask, self.num_envs)}
        return self._call_with_inputs("set_next_seeds", _checked_state(state), fields)[1]

    def save(self, state: State, slots: Any) -> State:
        """Copy worlds into slots, with their episodes' returns and their later seeds.

        Args:
            state: The newest state.
            slots: For each world, a slot of its own, or -1 to leave it out.

        Returns:
            The next state.

        Raises:
            ValueError: `slots` has the wrong shape or type, or the env has no slots.
        """
        return self._call_with_inputs("save", _checked_state(state), {"slot": self._checked_slots(slots)})[1]

    def restore(self, state: State, slots: Any) -> tuple[Any, State]:
        """Put worlds in the states that slots hold. Any number of worlds may be restored from one slot.

        Args:
            state: The newest state.
            slots: For each world, a slot, or -1 to leave the world as it is. One number stands for all worlds.

        Returns:
            `(observations, state)`, of the whole batch.

        Raises:
            ValueError: `slots` has the wrong shape or type, or the env has no slots.
        """
        return self._call_with_inputs("restore", _checked_state(state), {"slot": self._checked_slots(slots)})

    def gymnasium_seeds(self, key: jax.Array) -> list[int]:
        """Return the seeds with which a Gymnasium batch plays the same worlds as `reset(key)`. Not for use in jit.

        Args:
            key: One random key.

        Returns:
            A seed for each world, for `envs.reset(seed=...)`.
        """
        halves = arguments.seeds_of_key(arguments.one_key(key), self.num_envs)
        return [high << 32 | low for high, low in np.asarray(halves).tolist()]

    def close(self) -> None:
        """Free the worlds and the slots now, even if compiled code refers to them. Any later call raises."""
        with suppress(jax.errors.JaxRuntimeError):  # a failed call's own results raise it
            jax.effects_barrier()
        self._worlds.close()

    def __reduce__(self) -> Any:
        raise TypeError("A JAX env cannot be copied or pickled, since compiled code refers to it: call make again.")

    def _check_params(self, params: Any) -> None:
        if params is not None and not (isinstance(params, Params) and params == self.default_params):
            given = " ".join(repr(params).split())
            raise ValueError(f"params must be None or env.default_params, not {given:.80}: give options to make.")

    def _checked_slots(self, slots: Any) -> Any:
        if not self.num_slots:
            raise ValueError("The env has no slots: make it with num_slots.")
        return arguments.integers("slots", slots, (self.num_envs,), or_one=True)

    def _trace_reset(self, key: jax.Array, seeds: Any, elapsed: Any, after: Any) -> tuple[Any, State]:
        results, (high, low) = self._results, arguments.seeds_of_key(key, self.num_envs).T
        exact = {} if seeds is None else {"has_seed": 1, "seed_high": seeds[:, 0], "seed_low": seeds[:, 1]}
        rows = arguments.pack(WorldInput, self.num_envs, key_high=high, key_low=low, elapsed_steps=elapsed, **exact)
        outputs = results.state_outputs | results.sensor_outputs()
        inputs = {"call.inputs": rows} | ({} if after is None else {TOKEN: after})
        (arrays,) = call(self._worlds, "reset", inputs, [outputs])
        return results.observation(arrays), results.state(arrays)

    def _trace_call_with_inputs(self, name: str, state: State, fields: dict[str, Any]) -> tuple[Any, State]:
        """Trace a call that takes fields of `WorldInput`. Only a restore has observations."""
        results, observes = self._results, name == "restore"
        inputs = {TOKEN: state.token, "call.inputs": arguments.pack(WorldInput, self.num_envs, **fields)}
        outputs = results.state_outputs | (results.sensor_outputs() if observes else {})
        (arrays,) = call(self._worlds, name, inputs, [outputs])
        return results.observation(arrays) if observes else None, results.state(arrays)

    def _trace_step(self, state: State, actions: jax.Array) -> tuple[Any, State, jax.Array, jax.Array, dict[str, Any]]:
        results, name, inputs = self._results, "step", {TOKEN: state.token, "call.actions": actions}
        if self._callbacks.need_events:
            name, inputs = "finish_step", self._trace_callbacks(inputs)
        sensors = results.sensor_outputs()
        outputs = [*[sensors] * self._final_observation, results.state_outputs | results.step_outputs | sensors]
        stages = call(self._worlds, name, inputs, outputs)
        reward, done, info = results.outcome(stages[-1])
        if self._final_observation:
            info["final_observation"] = results.observation(stages[0])
        return results.observation(stages[-1]), results.state(stages[-1]), reward, done, info

    def _trace_callbacks(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Trace a step's ticks, and then `reward_fn` and `terminate_fn`. Return the inputs of the rest of the step."""
        results, callbacks, agents = self._results, self._callbacks, self.num_envs * self._worlds.players
        outputs = {"events": jax.ShapeDtypeStruct(results.events_shape, np.float32)}
        (arrays,) = call(self._worlds, "start_step", inputs, [outputs | results.token_outputs | results.step_outputs])
        events = Events(arrays["events"], results.fields(arrays)["reward"].reshape(-1))
        reward = arguments.rewards(callbacks.reward_fn(events), agents) if callbacks.reward_fn else events.reward
        ends = callbacks.terminate_fn(events) if callbacks.terminate_fn else False
        terminated = arguments.flags("The result of terminate_fn", ends, agents)
        rows = arguments.pack(Outcome, agents, reward=reward, terminated=terminated)
        return {TOKEN: arrays[TOKEN], "call.outcomes": rows}


def _checked_state(state: Any) -> State:
    """Return a state, or raise ValueError. The callback copies a fixed number of bytes from its token."""
    if not isinstance(state, State):
        raise ValueError(f"The state must be what the env's last call returned, not a {type(state).__name__}.")
    if (np.shape(state.token), getattr(state.token, "dtype", None)) != ((2,), np.uint32):
        raise ValueError(f"The state's token must be two uint32, as the env returned it, not {state.token!r:.80}.")
    return state
