"""The native Gymnasium vector env: a batch of worlds on the CPU or a GPU."""

import functools
from collections.abc import Sequence
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from voxelgym.api.action_failures import step_and_record_failures
from voxelgym.api.async_steps import AsyncSteps, Finish, Work, release_finished_step
from voxelgym.api.base_env import METADATA, TaskInterface, cameras_for
from voxelgym.api.callbacks import Callbacks, EventFunction, ResetFunction, idle_agents
from voxelgym.api.global_state import global_state, global_state_space
from voxelgym.api.keyboard import batched
from voxelgym.api.levels import checked_world_seeds
from voxelgym.api.multitask import make_tasks
from voxelgym.api.next_episodes import NextEpisodes
from voxelgym.api.per_world import PerWorldAttributes
from voxelgym.api.registry import TaskSource
from voxelgym.api.scenes import SceneEditing
from voxelgym.api.seeds import LARGEST_SEED, checked_seed, fresh_seeds
from voxelgym.api.step_results import copy_row, map_arrays
from voxelgym.api.vector_info import VectorInfo
from voxelgym.api.vector_state import VectorState
from voxelgym.api.world_selection import Indices
from voxelgym.backends import open_backend
from voxelgym.backends.cpu import usable_cores
from voxelgym.backends.thread_pool import MAX_THREADS
from voxelgym.batch.batch import Batch
from voxelgym.batch.locking import synchronized
from voxelgym.errors import check_bool, check_choice, check_int, choice_error, is_sequence
from voxelgym.tasks.env_config import EnvConfig

_AGENTS_PER_THREAD = 64  # without a camera, fewer than this are not worth waking a thread for
_RESET_OPTIONS = ("reset_mask", "elapsed_steps", "tasks", "world_seed")


def _autoreset_mode(value: Any) -> AutoresetMode:
    for mode in AutoresetMode:
        if value in (mode, mode.value, mode.name, mode.name.lower()):
            return mode
    raise choice_error("autoreset_mode", value, (mode.value for mode in AutoresetMode))


def useful_threads(config: EnvConfig, worlds: int) -> int:
    """Return the default number of threads: as many as the batch can keep busy, within the usable cores."""
    agents = worlds * config.players
    useful = agents if config.sensor_set.has_camera else agents // _AGENTS_PER_THREAD
    return max(min(usable_cores(), worlds, useful), 1)


@synchronized
class VoxelVectorEnv(AsyncSteps, SceneEditing, NextEpisodes, VectorInfo, VectorState, VectorEnv[Any, Any, Any]):
    """A batch of worlds as a Gymnasium vector env. `gym.make_vec("voxelgym/<Task>-v0", num_envs=N)` builds it.

    Results are NumPy arrays on the CPU, and torch tensors on CUDA. Their first axis is the world. With the option
    `num_agents`, observations, actions, rewards and flags have a second axis for the agent.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        num_envs: The number of worlds.
        max_episode_steps: The step limit: a number, "task" or None for each task's own, or -1 for no limit.
        device: "cpu", "cuda", "cuda:N", or a `torch.device`.
        num_threads: The number of CPU threads. The default is as many as the batch can use.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", or Gymnasium's `AutoresetMode`.
        copy: If False, observations are the simulator's own buffers, which the next call overwrites.
        render_mode: None, or "rgb_array" to make `render` return frames.
        tasks: Tasks to play in place of `task`. They must have the same actions, items and sensor settings. Worlds
            are assigned to them round-robin, until `set_tasks` is called.
        reward_fn: Replaces the task's reward. It takes a step's `Events`, and returns a number for each agent.
        terminate_fn: Ends episodes, besides the task's own ends. It takes a step's `Events`, and returns a bool for
            each agent.
        on_reset: Called as `on_reset(envs, indices)` after those worlds restart, and before their first observation.
        disable_env_checker: Accepted as in `gym.make`, and ignored: Gymnasium's checker never wraps a vector env.
        **options: Env options, such as `obs`, `actions` and `terrain`. They override the task's defaults.

    Raises:
        ValueError: A task or an option is invalid, or the tasks cannot share a batch.
        MemoryError: The batch would not fit in memory. The message suggests sizes that would.
        ImportError: `device` is CUDA, and no CUDA extra is installed.
        RuntimeError: `device` is CUDA, and there is no usable GPU or driver.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _FIXED = TaskInterface._FIXED | {"tasks", "num_envs", "device", "num_threads", "autoreset_mode"}
    _FIXED |= {"_max_episode_steps"}  # the attribute of Gymnasium's TimeLimit, which a batch does not have

    def __init__(
        self,
        task: TaskSource = "Sandbox",
        num_envs: int = 1,
        *,
        max_episode_steps: int | Literal["task"] | None = "task",
        device: Any = "cpu",
        num_threads: int | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        render_mode: str | None = None,
        tasks: Sequence[TaskSource] | None = None,
        reward_fn: EventFunction | None = None,
        terminate_fn: EventFunction | None = None,
        on_reset: ResetFunction | None = None,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = check_int("num_envs", num_envs, 1, 2**24)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.copy, self.render_mode = check_bool("copy", copy), render_mode
        self._callbacks = callbacks = Callbacks(reward_fn, terminate_fn, on_reset)
        configs = make_tasks(task, tasks, options, max_episode_steps)
        if num_threads is None:
            num_threads = useful_threads(configs[0], self.num_envs)
        backend = open_backend(device, check_int("num_threads", num_threads, 1, MAX_THREADS))
        autoreset = self.autoreset_mode is AutoresetMode.NEXT_STEP
        cameras = cameras_for(configs[0], backend)
        self.device, self.num_threads = backend.device, backend.threads
        self.num_agents, self.max_episode_steps = configs[0].options.num_agents, configs[0].max_steps
        self._attach_batch(
            Batch(configs, self.num_envs, backend, autoreset, events=callbacks.need_events, cameras=cameras)
        )
        self.metadata["autoreset_mode"] = self.autoreset_mode
        given = options | callbacks.given | ({} if render_mode is None else {"render_mode": render_mode})
        self._per_world = PerWorldAttributes(self.num_envs, [task] if tasks is None else tasks, configs, given)
        self._rows = (self.num_envs, self.num_agents) if self.num_agents else (self.num_envs,)
        self.single_observation_space, self.single_action_space = (
            batch_space(space, self.num_agents) if self.num_agents else space
            for space in (self.agent_observation_space, self.agent_action_space)
        )
        self.single_state_space = global_state_space(configs[0])
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_action_space, self.action_space = map(batched, (self.single_action_space, self.action_space))
        self._all_worlds = backend.zeros([self.num_envs], bool)
        backend.assign(self._all_worlds, True)
        self._step_sources = None, None, {}  # a step must add no attribute, as another thread may be copying the env

    def _list_info_keys(self) -> list[str]:
        on_device = not self._batch.backend.on_host
        return super()._list_info_keys() + ["bad_action"] * on_device + ["alive"] * bool(self.num_agents)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a new episode in every world, or in some of them.

        Args:
            seed: An int gives world i the seed `seed + i`. A sequence has a seed or None for each world. With None, a
                world's seed is derived from its last one, or drawn at random for its first episode. With the option
                `seed_pool`, it seeds each world's draws from the pool instead.
            options: A dict with any of four keys. `reset_mask`, a bool for each world, resets only those that are
                True. `elapsed_steps`, a count for each world, shortens this one episode by that many steps, which
                staggers the ends of episodes. `tasks` is passed to `set_tasks` before the reset. `world_seed`, a
                seed or None for each world, starts exactly those worlds, with or without a pool.

        Returns:
            `(observations, info)`. The observations cover every world, and info's masks mark those that were reset.

        Raises:
            ValueError: A seed or an option is invalid.
            ResetNeeded: `reset_mask` leaves out some worlds before the first full reset.
        """
        self._callbacks.refuse_inside_on_reset("reset()")
        self._refuse_graph_capture("reset()")
        options = {check_choice("reset option", key, _RESET_OPTIONS): value for key, value in (options or {}).items()}
        mask, seeds = self._mask(options.get("reset_mask")), self._seeds(seed)
        elapsed = self._checked_per_world("elapsed_steps", options.get("elapsed_steps", [0] * self.num_envs), "iu")
        for extreme in (elapsed.min(), elapsed.max()):
            check_int("Each of elapsed_steps", int(extreme), 0, 2**62)
        world_seeds = checked_world_seeds(self._batch, options["world_seed"]) if "world_seed" in options else None
        if "tasks" in options:
            self.set_tasks(options["tasks"])
        if seed is not None and not is_sequence(seed):
            super().reset(seed=seeds[0])
        for index in np.flatnonzero(mask).tolist() if seed is not None else ():
            if seeds[index] is not None:
                self._per_world.seeds[index] = seeds[index]
        fallback = None if self._batch.has_seeds else fresh_seeds(self.np_random, self.num_envs)
        self._batch.reset(mask, seeds, elapsed.astype(np.int64), world_seeds, fallback)
        self.closed = False
        self._callbacks.after_restart(self, mask)
        return self._observation(self.copy), self._info(self._batch.buffers["active"])

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Advance every world by one step, which is `ticks_per_step` ticks.

        Args:
            actions: Integers of shape (num_envs,), or (num_envs, heads) for "multi" actions. With `num_agents`, an
                agent axis comes second. "discrete" actions may also be names. "keyboard" actions are a dict of such
                arrays, in which a missing key is 0. An out-of-range action in a CUDA tensor does not raise: it acts as
                the no-op, and sets `info["bad_action"]`.

        Returns:
            `(observations, rewards, terminated, truncated, info)`. Rewards are float64 on the CPU and float32 on CUDA.
            Rewards and flags have shape (num_envs,), or (num_envs, num_agents).

        Raises:
            ResetNeeded: `reset` has not been called, or autoreset is "Disabled" and a world has ended.
            ValueError: The actions are outside the action space. The worlds are unchanged.
            RuntimeError: A CUDA graph is being captured.
        """
        actions, finish = self._begin_step("step()", actions)
        return finish(functools.partial(step_and_record_failures, self._batch, actions))

    def _split_step(self, actions: Any) -> tuple[Work, Finish | None]:
        """Leave the user's functions to `step_wait`, so that they run on the user's thread, at a known time."""
        actions, finish = self._begin_step("step_async()", actions)
        actions = actions.copy() if self._batch.backend.on_host else actions  # on a GPU, step_async uses them at once
        advance = functools.partial(step_and_record_failures, self._batch, actions)
        return (advance, finish) if self._callbacks.given else (functools.partial(finish, advance), None)

    def _begin_step(self, what: str, actions: Any) -> tuple[Any, Finish]:
        """Check a step. Return its actions, and a function that takes the step, given one that advances the batch."""
        self._require_start(what)
        self._callbacks.refuse_inside_on_reset(what)
        batch, buffers = self._batch, self._batch.buffers
        actions = self._checked_actions(actions, self._rows)
        if self.autoreset_mode is AutoresetMode.DISABLED and buffers["ended"].any():
            ended = np.flatnonzero(batch.backend.to_numpy(buffers["ended"])).tolist()
            raise gym.error.ResetNeeded(f"Worlds {ended} have ended: reset them with the option reset_mask.")
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        restarting = None if same_step else self._callbacks.ended_worlds(batch)
        idle = idle_agents(batch) if self._callbacks.need_events else None
        return actions.reshape(-1, *self._action_sizes.shape), functools.partial(self._take_step, restarting, idle)

    def _take_step(self, restarting: np.ndarray | None, idle: Any, advance: Work) -> Any:
        """Call `advance` and the user's functions, restart worlds in "SameStep" mode, and return the step's results."""
        batch, buffers, same_step = self._batch, self._batch.buffers, self.autoreset_mode is AutoresetMode.SAME_STEP
        try:
            advance()
            if idle is not None:
                self._callbacks.after_step(batch, idle)
            reward = batch.backend.copy(buffers["reward"]) if batch.backend.on_host else buffers["reward"].float()
            terminated, truncated = batch.backend.copy(buffers["terminated"]), batch.backend.copy(buffers["truncated"])
            final = self._finish_episodes() if same_step else {}
        except BaseException:  # Ctrl-C, or an error in a callback: an episode that has ended must not go on
            release_finished_step(batch)
            if same_step and batch.started:
                self._restart_ended()
            elif restarting is not None and batch.started:
                restarted = restarting & ~batch.backend.to_numpy(buffers["ended"])
                self._callbacks.after_restart(self, restarted if restarted.any() else None)
            raise
        self._callbacks.after_restart(self, restarting)
        if self.num_agents:
            reward, terminated, truncated = map(self._by_agent, (reward, terminated, truncated))
        return self._observation(self.copy), reward, terminated, truncated, self._step_info() | final

    def _by_agent(self, rows: Any) -> Any:
        """Split a first axis of all agents into (num_envs, num_agents), if the env has an agent axis."""
        return rows.reshape(*self._rows, *rows.shape[1:]) if self.num_agents else rows

    def _observation(self, copy: bool) -> Any:
        observation = self._batch.observation(copy)
        return map_arrays(self._by_agent, observation) if self.num_agents else observation

    def observe(self) -> Any:
        """Observe the worlds now, with any edits made since the last step. No time passes, and no state changes.

        Returns:
            The observations of the whole batch, as `step` gives them.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        self._require_start("observe()")
        self._batch.refresh()
        return self._observation(self.copy)

    def action_masks(self) -> Any:
        """Return which actions could have an effect now.

        Returns:
            Bools of shape (num_envs, actions), or (num_envs, num_agents, actions). For "multi" actions, the choices of
            all heads are concatenated on the last axis.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: The env has "keyboard" actions.
        """
        self._require_start("action_masks()")
        return self._by_agent(self._action_masks())

    def state(self) -> Any:
        """Return each world's global state, for a centralised critic.

        Returns:
            A float32 row for each world, in `single_state_space`. For each agent in turn it has the alive flag, the
            team, and the `pose`, `vitals`, `entities` and `inventory` sensors.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        self._require_start("state()")
        return global_state(self._batch)

    def _finish_episodes(self) -> dict[str, Any]:
        """Restart the worlds that have just ended, and return the `final_obs` and `final_info` entries of info."""
        batch, ended = self._batch, self._batch.buffers["ended"]
        if not batch.backend.on_host:  # picking out rows would make the host wait for the GPU
            observations = self._observation(copy=True)
        elif ended.any():
            rows, observations = self._observation(copy=False), np.full(self.num_envs, None, object)
            for index in np.flatnonzero(ended).tolist():
                observations[index] = copy_row(rows, index)
        else:
            return {}
        final = {"final_obs": observations, "final_info": self._info(ended)}
        final |= {f"_{key}": batch.backend.copy(ended) for key in final}
        self._restart_ended()
        return final

    def _restart_ended(self) -> None:
        ended = self._callbacks.ended_worlds(self._batch)
        self._batch.restart_ended()
        self._callbacks.after_restart(self, ended)

    def _mask(self, value: Any) -> np.ndarray:
        mask = np.ones(self.num_envs, bool) if value is None else self._checked_per_world("reset_mask", value, "b")
        if not mask.any():
            raise ValueError("reset_mask must have at least one True.")
        if not mask.all():
            self._require_start("a reset of only some worlds")
        return mask

    def _seeds(self, seed: Any) -> list[int | None]:
        if is_sequence(seed):
            if len(seed) != self.num_envs:
                raise ValueError(f"A list of seeds must have {self.num_envs}, one for each world, not {len(seed)}.")
            return [checked_seed(one) for one in (seed.tolist() if hasattr(seed, "tolist") else seed)]
        first = checked_seed(seed)
        return [None if first is None else (first + index) & LARGEST_SEED for index in range(self.num_envs)]

    def render(self, indices: Indices = None) -> Any:
        """Draw some or all of the worlds. It never changes their episodes.

        Args:
            indices: The worlds: an index, a sequence of them, a bool mask, or None for all.

        Returns:
            A tuple with a uint8 array of shape (height, width, 3) for each, as set by `render_size`. If `render_mode`
            is None, it warns, and each entry is None.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An index is out of range.
        """
        if self.render_mode is None:
            gym.logger.warn('render() needs gym.make_vec(..., render_mode="rgb_array").')
            return (None,) * len(self._indices(indices))
        self._require_start("render()")
        return tuple(self._renderer.frame(index) for index in self._indices(indices))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Get an attribute of each world, as if each were a single env. As in Gymnasium, a method is called.

        Args:
            name: The attribute, such as "world", "spec" or "options".

        Returns:
            A tuple with a value for each world.

        Raises:
            AttributeError: There is no such attribute, or it is `np_random`, which worlds do not have.
        """
        return self.call(name)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method for each world, as if each were a single env.

        Args:
            name: The method. If it names an attribute that is not callable, its value is returned.
            *args: Passed to the method.
            **kwargs: Passed to the method.

        Returns:
            A tuple with a result for each world.

        Raises:
            ValueError: `name` is "reset", "restore", "close" or one of the step methods. Call those on the env itself.
            AttributeError: There is no such method or attribute.
        """
        return self._per_world.call(self, name, *args, **kwargs)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each world, as if each were a single env.

        Args:
            name: The attribute.
            values: One value for all worlds, or a list or tuple with one for each.

        Raises:
            ValueError: `name` is an option, the length is wrong, or the values differ for an attribute that the
                worlds share.
        """
        self._per_world.set(self, name, values)

    def close_extras(self, **kwargs: Any) -> None:
        """Free the worlds' memory. `close` calls this.

        The env and its views then raise ClosedEnvironmentError, until the next `reset` or `restore`.

        Args:
            **kwargs: Ignored.
        """
        self._free_memory()

    def __del__(self) -> None:
        """Do nothing. Older Gymnasiums close here, which would free worlds that views or recorders still use."""

    def __enter__(self) -> "VoxelVectorEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
