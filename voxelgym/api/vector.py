"""A batch of worlds as a native Gymnasium vector env."""

import os
from collections.abc import Sequence
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from voxelgym.api.common import METADATA, TaskInterface, cameras_for
from voxelgym.api.events import RewardFunction, checked_reward_function, step_batch
from voxelgym.api.global_state import joint_state, joint_state_space
from voxelgym.api.multitask import make_setups, task_number
from voxelgym.api.per_world import PerWorldAttributes
from voxelgym.api.seeds import LARGEST_SEED, checked_seed, fresh_seeds
from voxelgym.api.step_results import copy_row, each_part, on_host
from voxelgym.backends import open_backend
from voxelgym.backends.cpu import usable_cores
from voxelgym.backends.thread_pool import MOST_THREADS
from voxelgym.batch.batch import Batch
from voxelgym.batch.locking import synchronized
from voxelgym.batch.snapshot import Snapshot
from voxelgym.batch.world_view import WorldView, WorldViews
from voxelgym.errors import check_bool, check_choice, check_int, choice_error, is_sequence, scalar
from voxelgym.tasks.env_config import EnvConfig

_AGENTS_PER_THREAD = 64  # without a camera, fewer than this are not worth waking a thread for
_RESET_OPTIONS = ("reset_mask", "elapsed_steps", "tasks")
_BY_AGENT = ("success", "is_success", "achievements", "alive", "bad_action")
_LOW_HALF = 2**32 - 1
Indices = int | Sequence[int] | np.ndarray | None


def _autoreset_mode(value: Any) -> AutoresetMode:
    for mode in AutoresetMode:
        if value in (mode, mode.value, mode.name, mode.name.lower()):
            return mode
    raise choice_error("autoreset_mode", value, (mode.value for mode in AutoresetMode))


def _useful_threads(setup: EnvConfig, worlds: int) -> int:
    agents = worlds * setup.players
    shares = agents if setup.senses.has_camera else agents // _AGENTS_PER_THREAD
    return max(min(usable_cores(), worlds, shares), 1)


@synchronized
class VoxelVectorEnv(TaskInterface, VectorEnv[Any, Any, Any]):
    """What `gym.make_vec("voxelgym/<Task>-v0", num_envs=N, **options)` builds.

    With `num_agents`, what belongs to an agent has a second axis for it, after that of the worlds.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _FIXED = TaskInterface._FIXED | {"tasks", "num_envs", "device", "num_threads", "autoreset_mode"}
    _FIXED |= {"_max_episode_steps"}  # the attribute of Gymnasium's TimeLimit, which a batch does not have

    def __init__(
        self,
        task: str | os.PathLike[str] = "Sandbox",
        num_envs: int = 1,
        *,
        max_episode_steps: int | Literal["task"] | None = "task",
        device: Any = "cpu",
        num_threads: int | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        render_mode: str | None = None,
        tasks: Sequence[str | os.PathLike[str]] | None = None,
        reward_fn: RewardFunction | None = None,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        """`disable_env_checker` is taken as `gym.make` takes it: Gymnasium's checker never wraps a vector env."""
        self.num_envs = check_int("num_envs", num_envs, 1, 2**24)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.copy, self.render_mode = check_bool("copy", copy), render_mode
        self._reward_function = checked_reward_function(reward_fn)
        setups = make_setups(task, tasks, options, max_episode_steps)
        if num_threads is None:
            num_threads = _useful_threads(setups[0], self.num_envs)
        backend = open_backend(device, check_int("num_threads", num_threads, 1, MOST_THREADS))
        autoreset = self.autoreset_mode is AutoresetMode.NEXT_STEP
        cameras = cameras_for(setups[0], backend)
        self.device, self.num_threads = backend.device, backend.threads
        self.num_agents, self.max_episode_steps = setups[0].options.num_agents, setups[0].max_steps
        self._adopt(Batch(setups, self.num_envs, backend, autoreset, events=reward_fn is not None, cameras=cameras))
        self.metadata["autoreset_mode"] = self.autoreset_mode
        given = {"render_mode": render_mode, "reward_fn": reward_fn}
        given = options | {name: value for name, value in given.items() if value is not None}
        self._per_world = PerWorldAttributes(self.num_envs, [task] if tasks is None else tasks, given)
        self._rows = (self.num_envs, self.num_agents) if self.num_agents else (self.num_envs,)
        self.single_observation_space, self.single_action_space = (
            batch_space(space, self.num_agents) if self.num_agents else space
            for space in (self.agent_observation_space, self.agent_action_space)
        )
        self.single_state_space = joint_state_space(setups[0])
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._info_keys += [] if backend.on_host else ["bad_action"]
        self._info_keys += ["alive"] if self.num_agents else []
        self._all = backend.zeros([self.num_envs], bool)
        backend.assign(self._all, True)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """An int seed gives world i the seed `seed + i`.

        Options: `reset_mask`, a bool for each world, leaves the others as they are; `elapsed_steps`, a count for each
        world, shortens this one episode by that much, which spreads out the ends of a batch's episodes; `tasks`
        is as for `set_tasks`.
        """
        options = {check_choice("reset option", key, _RESET_OPTIONS): value for key, value in (options or {}).items()}
        mask, seeds = self._mask(options.get("reset_mask")), self._seeds(seed)
        elapsed = self._by_world("elapsed_steps", options.get("elapsed_steps", [0] * self.num_envs), "iu")
        for extreme in (elapsed.min(), elapsed.max()):
            check_int("Each of elapsed_steps", int(extreme), 0, 2**62)
        if "tasks" in options:
            self.set_tasks(options["tasks"])
        if seed is not None and not is_sequence(seed):
            super().reset(seed=seeds[0])
        for index in np.flatnonzero(mask).tolist() if seed is not None else ():
            if seeds[index] is not None:
                self._per_world.seeds[index] = seeds[index]
        if not self._batch.has_seeds:
            drawn = fresh_seeds(self.np_random, self.num_envs)
            seeds = [fallback if given is None else given for given, fallback in zip(seeds, drawn, strict=True)]
        self._batch.reset(mask, seeds, elapsed.astype(np.int64))
        self.closed = False
        return self._observation(self.copy), self._info(self._batch.buffers["active"])

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._require_start("step()")
        batch, buffers = self._batch, self._batch.buffers
        actions = self._checked_actions(actions, self._rows)
        if self.autoreset_mode is AutoresetMode.DISABLED and buffers["ended"].any():
            ended = np.flatnonzero(batch.backend.to_numpy(buffers["ended"])).tolist()
            raise gym.error.ResetNeeded(f"Worlds {ended} have ended: reset them with the option reset_mask.")
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        try:
            step_batch(batch, actions.reshape(-1, *self._choices.shape), self._reward_function)
            reward = batch.backend.copy(buffers["reward"]) if batch.backend.on_host else buffers["reward"].float()
            terminated, truncated = batch.backend.copy(buffers["terminated"]), batch.backend.copy(buffers["truncated"])
            final = self._finish_episodes() if same_step else {}
        except BaseException:  # Ctrl-C, or an error in reward_fn: an episode that has ended must not go on
            if same_step and batch.started:
                batch.restart_ended()
            raise
        reward, terminated, truncated = map(self._by_agent, (reward, terminated, truncated))
        return self._observation(self.copy), reward, terminated, truncated, self._info(self._all) | final

    def _by_agent(self, rows: Any) -> Any:
        return rows.reshape(*self._rows, *rows.shape[1:]) if self.num_agents else rows

    def _observation(self, copy: bool) -> Any:
        return each_part(self._by_agent, self._batch.observation(copy))

    def action_masks(self) -> Any:
        """For each agent, the actions that could do something, as flat bools; for "multi", head by head."""
        self._require_start("action_masks()")
        return self._by_agent(self._action_masks())

    def state(self) -> Any:
        """A row for each world, in `single_state_space`, for a centralised critic."""
        self._require_start("state()")
        return joint_state(self._batch)

    def set_tasks(self, tasks: Any, indices: Indices = None) -> None:
        """Gives every world, or the chosen ones, a task from its next reset on: one for all, or one each.

        A task is one of those that the env was made with, by its number, id, short name or file.
        """
        chosen, batch = self._indices(indices), self._batch
        if not is_sequence(tasks):
            tasks = [tasks]
        elif len(tasks) != len(chosen):
            raise ValueError(f"Give one task, or one for each of the {len(chosen)} worlds, not {len(tasks)}.")
        given = tasks.tolist() if hasattr(tasks, "tolist") else tasks
        batch.plan_tasks(chosen, [task_number(batch.setups, one) for one in given])

    def _finish_episodes(self) -> dict[str, Any]:
        """Restarts the worlds that have just ended, and returns the info keys that describe their last step."""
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
        batch.restart_ended()
        return final

    def _info(self, mask: Any) -> dict[str, Any]:
        backend = self._batch.backend
        info = {key: self._batch.buffers[key] for key in self._info_keys}
        if "success" in info:
            info["is_success"] = info["success"]
        masks = {f"_{key}": mask for key in (*info, "seed_high", "seed_low")}
        info = backend.copies(info | masks)
        for key, value in info.items():
            info[key] = self._by_agent(value) if key in _BY_AGENT else value
            if backend.on_host and mask is not self._all and key not in masks:
                info[key][~mask] = 0
        if backend.on_host:
            info["seed"] = seeds = info["seed"].view(np.uint64)
            info["seed_high"], info["seed_low"] = (seeds >> 32).astype(np.uint32), seeds.astype(np.uint32)
        else:
            info["seed_high"], info["seed_low"] = info["seed"] >> 32 & _LOW_HALF, info["seed"] & _LOW_HALF
        return info

    def _by_world(self, name: str, value: Any, kinds: str) -> np.ndarray:
        array = on_host(value)
        if array.shape != (self.num_envs,) or array.dtype.kind not in kinds:
            wanted = "bools" if kinds == "b" else "integers"
            raise ValueError(f"{name} must be {self.num_envs} {wanted}, not {array.dtype} of shape {array.shape}.")
        return array

    def _mask(self, value: Any) -> np.ndarray:
        mask = np.ones(self.num_envs, bool) if value is None else self._by_world("reset_mask", value, "b")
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

    def _indices(self, indices: Indices) -> list[int]:
        if indices is None:
            return list(range(self.num_envs))
        if is_sequence(indices) and not hasattr(indices, "ndim"):
            indices = [scalar(index) for index in indices]  # type: ignore[union-attr]
        array = np.atleast_1d(on_host(scalar(indices)))
        if array.dtype == bool:
            return np.flatnonzero(self._by_world("A mask of worlds", array, "b")).tolist()
        return [check_int("A world's index", index, 0, self.num_envs - 1) for index in array.tolist()]

    def render(self, indices: Indices = None) -> Any:
        """A tuple with a frame of each world, or of the chosen ones, if `render_mode` is "rgb_array"."""
        if self.render_mode is None:
            gym.logger.warn('render() needs gym.make_vec(..., render_mode="rgb_array").')
            return (None,) * len(self._indices(indices))
        self._require_start("render()")
        return tuple(self._studio.frame(index) for index in self._indices(indices))

    @property
    def seeds(self) -> Any:
        """The seed of each world's episode, as in `info`. A policy with a memory can tell a new episode by it."""
        self._batch.check_open()
        seeds = self._batch.backend.copy(self._batch.buffers["seed"])
        return seeds.view(np.uint64) if self._batch.backend.on_host else seeds

    @property
    def worlds(self) -> Sequence[WorldView]:
        self._require_start("using the worlds")
        return WorldViews(self._batch)

    def snapshot(self, indices: Indices = None) -> Snapshot:
        """The whole state of every world, or of the chosen ones."""
        self._require_start("snapshot()")
        return self._batch.snapshot(self._indices(indices))

    def restore(self, snapshot: Snapshot, indices: Indices = None) -> Any:
        """Restores every world, or the chosen ones, and gives the batch's observation.

        A snapshot of one world goes into each of them.
        """
        chosen = self._indices(indices)
        if len(set(chosen)) < self.num_envs:
            self._require_start("restoring only some worlds")
        self._batch.restore(snapshot, chosen)
        self.closed = False
        return self._observation(self.copy)

    def state_hash(self, indices: Indices = None) -> np.ndarray:
        """A uint64 for every world, or for the chosen ones, that is equal for equal states on any device."""
        self._require_start("state_hash()")
        return np.array(self._batch.hashes(self._indices(indices)), np.uint64)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return what each world's single env has under a name. As in Gymnasium, a method is called."""
        return self.call(name)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return what calling this method on each world's single env would, or the attribute if it is no method."""
        return self._per_world.call(self, name, *args, **kwargs)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each world, from one value or a list with one for each. Options cannot be set."""
        self._per_world.set(self, name, values)

    def close_extras(self, **kwargs: Any) -> None:
        """Free the worlds' memory. Until the next `reset` or `restore`, the env and its views raise an error."""
        self._free_memory()

    def __del__(self) -> None:
        """Do nothing. Older Gymnasiums close here, which would free worlds that views or recorders still use."""

    def __enter__(self) -> "VoxelVectorEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
