"""The task registry: registers tasks as Gymnasium and PettingZoo ids, and finds a task by id, name or path."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import pettingzoo
from gymnasium.envs.registration import EnvSpec

from voxelgym.errors import choice_error, scalar
from voxelgym.tasks.files.dicts import read_dict
from voxelgym.tasks.files.encoding import decode_tables
from voxelgym.tasks.files.loading import built_in_paths, built_in_spellings, extends_chain, short_name
from voxelgym.tasks.files.task import TaskFile, read_task

TaskSource = str | os.PathLike[str] | Mapping[str, Any]  # an id, a short name, a file, or the keys of a file
ENTRY_POINT, VECTOR_ENTRY_POINT = "voxelgym:VoxelEnv", "voxelgym:VoxelVectorEnv"
_HERE = Path()
_MAX_PARENT_FILES = 64
_DICT_TASKS: dict[str, tuple[Mapping[str, Any], TaskFile]] = {}  # by registered id: its spec's dict, and that parsed
_PARENT_FILES: dict[str, tuple[dict[Path, bytes], TaskFile]] = {}  # by path: the files that were read, and the result


@functools.cache
def _built_in(id: str) -> TaskFile:
    return read_task(built_in_paths()[id])


def _register(id: str, max_steps: int | None, source: TaskSource) -> None:
    _DICT_TASKS.pop(id, None)
    gym.registry.pop(id, None)
    gym.register(
        id,
        entry_point=ENTRY_POINT,
        vector_entry_point=VECTOR_ENTRY_POINT,
        max_episode_steps=max_steps,
        kwargs={"task": source},
    )
    for kind, registry in (("parallel", pettingzoo.parallel_registry), ("aec", pettingzoo.aec_registry)):
        registry.pop(id, None)
        kwargs = {"task": source, "aec": kind == "aec"}
        pettingzoo.register(kind, id, "voxelgym.api.parallel:from_registry", max_cycles=max_steps, kwargs=kwargs)


def register_built_in() -> None:
    """Register the built-in tasks. Each file is fully validated only when its task is first used."""
    for id, path in built_in_paths().items():
        _register(id, extends_chain(path)[-1][1].get("max_steps"), id)


def register_task(path: TaskSource) -> str:
    """Validate a task, and register it with Gymnasium and PettingZoo. It replaces any earlier task of its id.

    Args:
        path: The task's TOML file, or a dict with the keys of one. The dict is copied, and must have a `name`.

    Returns:
        The task's id, such as "voxelgym/MyTask-v0", for `gym.make`.

    Raises:
        ValueError: The task is invalid, or has the id of a built-in task and differs from it.
    """
    if isinstance(path, Mapping):
        if not any(str(key).lower() == "name" for key in path):
            raise ValueError("The key 'name' is missing. A task needs one to be registered.")
        task, where = load_task(path), ""
        source: TaskSource = decode_tables(task.tables)
    else:
        task, where, source = read_task(Path(path)), f"{path}: ", str(Path(path).resolve())
    if task.id in built_in_paths():
        if task != _built_in(task.id):
            raise ValueError(f"{where}{task.id} is a built-in task. Give yours another name.")
        source = task.id
    _register(task.id, task.max_steps, source)
    if isinstance(source, Mapping):
        _DICT_TASKS[task.id] = source, task
    return task.id


def task_ids() -> list[str]:
    """List the tasks that `gym.make` can build.

    Returns:
        The ids of the built-in tasks, and of those added with `register_task`.
    """
    return [name for name, spec in gym.registry.items() if spec.entry_point == ENTRY_POINT]


def resolve_id(task: str | os.PathLike[str]) -> str:
    """Return the id for an id, a short name such as "Treechop", or a file. A file is registered as a side effect."""
    text = os.fspath(task)
    names = {short_name(name): name for name in task_ids()}
    spellings = names | {spelling: name for name in task_ids() for spelling in (name, name.removeprefix("voxelgym/"))}
    for spelling, name in spellings.items():
        if spelling.lower() == text.removeprefix("voxelgym:").lower():
            return name
    if text.lower().endswith(".toml") or Path(text).is_file():
        return register_task(text)
    raise choice_error("task", text, names)


def spec_of(task: TaskSource) -> EnvSpec:
    """Return the spec from which Gymnasium makes a task. A file is registered as a side effect, and a dict is not."""
    if not isinstance(task, Mapping):
        return gym.spec(resolve_id(task))
    file = load_task(task)
    return EnvSpec(
        file.id,
        ENTRY_POINT,
        vector_entry_point=VECTOR_ENTRY_POINT,
        max_episode_steps=file.max_steps,
        kwargs={"task": decode_tables(file.tables)},
    )


def load_task(task: TaskSource, folder: Path = _HERE) -> TaskFile:
    """Return the parsed task for an id, a short name, a path, or a dict whose relative paths start from `folder`."""
    if isinstance(task, Mapping):
        return read_dict(task, functools.partial(_load_parent, folder), folder)
    if not isinstance(task, str | os.PathLike):
        raise ValueError(f"A task is an id, a short name, a file or a dict, not {task!r:.80}.")
    found = os.fspath(task) if Path(task).is_file() else _registered(resolve_id(task))
    return found if isinstance(found, TaskFile) else read_task(Path(found))


def _registered(id: str) -> TaskFile | str:
    """Return the task that has a registered id or, if that is a user's file, its path."""
    source = gym.registry[id].kwargs["task"]
    if isinstance(source, Mapping):
        return _DICT_TASKS[id][1] if id in _DICT_TASKS and _DICT_TASKS[id][0] is source else load_task(source)
    return _built_in(source) if source in built_in_paths() else os.fspath(source)


def _load_parent(folder: Path, name: Any) -> TaskFile:
    """Return the task that a dict's `extends` names: a built-in one, a file, or one that is registered."""
    if not isinstance(name := scalar(name), str | os.PathLike):
        raise ValueError(f"Expected an id, a short name, a file or a dict, not {name!r:.80}.")
    if isinstance(name, str) and (id := built_in_spellings().get(name.lower())):
        return _built_in(id)
    if os.path.isfile(path := os.path.join(folder, name)):
        return _parent_file(path)
    if isinstance(name, os.PathLike) or name.lower().endswith(".toml"):
        raise ValueError(f"There is no file {Path(path)}.")
    is_id = name in gym.registry and gym.registry[name].entry_point == ENTRY_POINT
    found = _registered(name if is_id else resolve_id(name))
    return found if isinstance(found, TaskFile) else _parent_file(found)


def _parent_file(path: str) -> TaskFile:
    """Read a file that dicts extend. It is parsed again only if it, or a file that it extends, has changed."""
    contents, task = _PARENT_FILES.get(path := os.path.abspath(path), ({}, None))
    if task is None or not all(file.is_file() and file.read_bytes() == data for file, data in contents.items()):
        own = [file for file, _ in extends_chain(Path(path)) if file not in built_in_paths().values()]
        contents, task = {file: file.read_bytes() for file in own}, read_task(Path(path))
        if len(_PARENT_FILES) >= _MAX_PARENT_FILES:
            _PARENT_FILES.clear()
        _PARENT_FILES[path] = contents, task
    return task
