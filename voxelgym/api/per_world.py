"""The vector env's `call`, `get_attr` and `set_attr`: what each world would answer if it were a single env.

Gymnasium's SyncVectorEnv passes these calls to its sub-envs. A native batch has none, so the answers are built here.
"""

import dataclasses
import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.envs.registration import EnvSpec

from voxelgym.api.base_env import options_of
from voxelgym.api.registry import ENTRY_POINT, VECTOR_ENTRY_POINT
from voxelgym.api.scenes import SCENE_CALLS, call_as_single_env
from voxelgym.api.step_results import map_arrays
from voxelgym.batch.batch import Batch
from voxelgym.batch.task_list import TaskList
from voxelgym.errors import plain
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.encoding import decode_tables
from voxelgym.tasks.files.loading import built_in_paths

_VECTOR_ONLY = ("num_envs", "vectorization_mode", "tasks", "device", "num_threads", "autoreset_mode", "copy")


def _configs_of_worlds(batch: Batch) -> list[EnvConfig]:
    """Return each world's current task or, before a reset, the task that it will start with."""
    if batch.started:
        return [batch.config_of(index) for index in range(batch.count)]
    return [batch.configs[number] for number in batch.next_tasks.tolist()]


class PerWorldAttributes:
    """The attributes of each world of a `VoxelVectorEnv`.

    Each method takes that env as `envs`. It is not stored, since a reference cycle would delay freeing its memory.

    Attributes:
        seeds: The last seed that `reset` gave each world, or None.
    """

    def __init__(self, num_envs: int, tasks: Sequence[Any], configs: TaskList, options: Mapping[str, Any]) -> None:
        """Keep the tasks' names or paths and the single env's options as they were given, for each world's `spec`."""
        self.seeds: list[int | None] = [None] * num_envs
        named = (pair for pair in zip(tasks, configs, strict=True) if not isinstance(pair[0], Mapping))
        self._names = {
            config.file.tables: config.file.id if config.file.id in built_in_paths() else plain(task)
            for task, config in named
        }
        self._options = plain(options)
        self._differing: dict[str, tuple[Any, ...]] = {}  # from `set`, where the worlds' values differ

    def call(self, envs: Any, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return each world's result of a method, or its value of an attribute that is not callable."""
        if name in ("reset", "step", "step_async", "step_wait", "restore", "close"):
            raise ValueError(f"Call {name}() on the vector env itself.")
        if name in ("render", "action_masks", "state"):
            return tuple(getattr(envs, name)(*args, **kwargs))
        if name in ("add_task", "replace_task"):  # the worlds share their tasks
            return (getattr(envs, name)(*args, **kwargs),) * envs.num_envs
        if name == "observe":
            observations = envs.observe(*args, **kwargs)
            return tuple(map_arrays(operator.itemgetter(index), observations) for index in range(envs.num_envs))
        if name == "state_hash":
            return tuple(envs.state_hash(*args, **kwargs).tolist())
        if name == "snapshot":
            return tuple(envs.snapshot(index, *args, **kwargs) for index in range(envs.num_envs))
        if name in SCENE_CALLS:
            return tuple(call_as_single_env(envs, name, index, *args, **kwargs) for index in range(envs.num_envs))
        if name in ("get_wrapper_attr", "has_wrapper_attr", "set_wrapper_attr"):
            return tuple(getattr(self, f"_{name}")(envs, *args, **kwargs))
        return tuple(value(*args, **kwargs) if callable(value) else value for value in self.get(envs, name))

    def get(self, envs: Any, name: str) -> Sequence[Any]:
        """Return each world's value of an attribute, without calling it."""
        batch = envs._batch
        if name in self._differing:
            return self._differing[name]
        if name == "world":
            return envs.worlds
        if name == "np_random":
            raise AttributeError("A batch's worlds have no np_random: their random draws are hashes of their seeds.")
        if name == "np_random_seed":
            return [envs.np_random_seed if seed is None else seed for seed in self.seeds]
        if name == "spec":
            configs = _configs_of_worlds(batch)
            specs = {key: self._spec(envs, one) for key, one in {id(one): one for one in configs}.items()}
            return [specs[id(config)] for config in configs]
        if name in ("max_episode_steps", "_max_episode_steps"):
            return [config.max_steps for config in _configs_of_worlds(batch)]
        if name in ("options", "task_ids"):
            configs = _configs_of_worlds(batch)
            return [options_of(config) if name == "options" else [config.file.id] for config in configs]
        value = getattr(envs, f"single_{name}" if name in ("observation_space", "action_space") else name)
        if name == "metadata":
            value = {key: one for key, one in value.items() if key != "autoreset_mode"}
        return (value,) * envs.num_envs

    def set(self, envs: Any, name: str, values: Any) -> None:
        """Set an attribute from one value, or from a list or tuple with one for each world."""
        if name in envs._FIXED:
            raise envs._fixed_option_error(name)
        if not isinstance(values, list | tuple):
            values = [values] * envs.num_envs
        elif len(values) != envs.num_envs:
            raise ValueError(f"Give one value, or one for each of the {envs.num_envs} worlds, not {len(values)}.")
        if all(value is values[0] or (value == values[0]) is True for value in values):
            setattr(envs, name, values[0])
            self._differing.pop(name, None)
        elif hasattr(type(envs), name) or name == "copy" or name.endswith("_space"):
            raise ValueError(f"All worlds share {name}: give one value. To change one world, use worlds[i].")
        else:
            self._differing[name] = tuple(values)

    def _spec(self, envs: Any, config: EnvConfig) -> EnvSpec:
        """Return the spec from which `gym.make` builds a single env of one of the batch's tasks."""
        id, tables = config.file.id, config.file.tables
        spec = envs.spec or EnvSpec(id, ENTRY_POINT, vector_entry_point=VECTOR_ENTRY_POINT, kwargs=self._options)
        kwargs = {key: one for key, one in spec.kwargs.items() if key not in (*_VECTOR_ONLY, "max_episode_steps")}
        kwargs["task"] = self._names.get(tables) or decode_tables(tables)
        if not spec.kwargs.get("tasks") and tables == envs._batch.config.file.tables:
            id = spec.id  # a user may have registered the task under another id
        return dataclasses.replace(spec, id=id, kwargs=kwargs, max_episode_steps=config.max_steps)

    def _get_wrapper_attr(self, envs: Any, name: str) -> Sequence[Any]:
        values = self.get(envs, name)
        owner: Any = getattr(values[0], "__self__", None)
        if owner is envs:  # a method of the batch: each world gets only its own result
            return [functools.partial(_call_for_world, envs, name, index) for index in range(envs.num_envs)]
        return values

    def _has_wrapper_attr(self, envs: Any, name: str) -> list[bool]:
        try:
            self.get(envs, name)
        except AttributeError:
            return [False] * envs.num_envs
        return [True] * envs.num_envs

    def _set_wrapper_attr(self, envs: Any, name: str, value: Any, *, force: bool = True) -> list[bool]:
        if allowed := force or name in envs._FIXED or self._has_wrapper_attr(envs, name)[0]:
            self.set(envs, name, [value] * envs.num_envs)
        return [allowed] * envs.num_envs


def _call_for_world(envs: Any, name: str, index: int, /, *args: Any, **kwargs: Any) -> Any:
    if name in SCENE_CALLS:
        return call_as_single_env(envs, name, index, *args, **kwargs)
    return envs.call(name, *args, **kwargs)[index]
