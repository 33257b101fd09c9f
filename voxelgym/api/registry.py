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
from voxelgym.tasks.files.packs import EnvPacks, packs_in
from voxelgym.tasks.files.task import TaskFile, read_task

TaskSource = str | os.PathLike[str] | Mapping[str, Any]  # an id, a short name, a file, or the keys of a file
ENTRY_POINT, VECTOR_ENTRY_POINT = "voxelgym:VoxelEnv", "voxelgym:VoxelVectorEnv"
_HERE = Path()
_MAX_PARENT_FILES = 64
_DICT_TASKS: dict[str, tuple[Mapping[str, Any], TaskFile]] = {}  # by registered id: its spec's dict, and that parsed
# By path and packs: the files that were read, and the result.
_PARENT_FILES: dict[tuple[str, EnvPacks | None], tuple[dict[Path, bytes], TaskFile]] = {}


@functools.lru_cache(128)
def _built_in(id: str, packs: EnvPacks | None = None) -> TaskFile:
    return read_task(built_in_paths()[id], packs)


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
        tables = extends_chain(path)[-1][1]
        _register(id, tables.get("max_steps") and tables["max_steps"] * tables.get("trials", {}).get("count", 1), id)


def register_task(path: TaskSource) -> str:
    """Validate a task, and register it with Gymnasium and PettingZoo. It replaces any earlier task of its id.

    Args:
        path: The task's TOML file, or a dict with the keys of one. The dict is copied, and must have a `name`.

    Returns:
        The task's id, such as "voxelgym/MyTask-v0", for `gym.make`.

    Raises:
        ValueError: The task is invalid, or has the id of a built-in task and differs from it.
    """
    return _register_task(path, None)


def _register_task(path: TaskSource, packs: EnvPacks | None) -> str:
    if isinstance(path, Mapping):
        if not any(str(key).lower() == "name" for key in path):
            raise ValueError("The key 'name' is missing. A task needs one to be registered.")
        task, where = load_task(path), ""
        source: TaskSource = decode_tables(task.tables)
    else:
        task, where, source = read_task(Path(path), packs), f"{path}: ", str(Path(path).resolve())
    if task.id in built_in_paths():
        if task != _built_in(task.id, packs):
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


def resolve_id(task: str | os.PathLike[str], packs: Any = None) -> str:
    """Return the id for an id, a short name such as "Treechop", or a file. A file is registered as a side effect.

    `packs` is the env option, which a file may need for its names.
    """
    text = os.fspath(task)
    names = {short_name(name): name for name in task_ids()}
    spellings = names | {spelling: name for name in task_ids() for spelling in (name, name.removeprefix("voxelgym/"))}
    for spelling, name in spellings.items():
        if spelling.lower() == text.removeprefix("voxelgym:").lower():
            return name
    if text.lower().endswith(".toml") or Path(text).is_file():
        return _register_task(text, packs_in({"packs": packs}))
    raise choice_error("task", text, names)


def spec_of(task: TaskSource, packs: Any = None) -> EnvSpec:
    """Return the spec from which Gymnasium makes a task. A file is registered as a side effect, and a dict is not."""
    if not isinstance(task, Mapping):
        return gym.spec(resolve_id(task, packs))
    file = load_task(task, packs=packs_in({"packs": packs}))
    return EnvSpec(
        file.id,
        ENTRY_POINT,
        vector_entry_point=VECTOR_ENTRY_POINT,
        max_episode_steps=file.max_steps,
        kwargs={"task": decode_tables(file.tables)},
    )


def load_task(task: TaskSource, folder: Path = _HERE, packs: EnvPacks | None = None) -> TaskFile:
    """Return the parsed task for an id, a short name, a path, or a dict whose relative paths start from `folder`."""
    if isinstance(task, Mapping):
        return read_dict(task, functools.partial(_load_parent, folder, packs), folder, packs)
    if not isinstance(task, str | os.PathLike):
        raise ValueError(f"A task is an id, a short name, a file or a dict, not {task!r:.80}.")
    found = os.fspath(task) if Path(task).is_file() else _registered(resolve_id(task), packs)
    return found if isinstance(found, TaskFile) else read_task(Path(found), packs)


def _registered(id: str, packs: EnvPacks | None) -> TaskFile | str:
    """Return the task that has a registered id or, if that is a user's file, its path."""
    source = gym.registry[id].kwargs["task"]
    if isinstance(source, Mapping):
        registered, task = _DICT_TASKS.get(id, (None, None))
        is_parsed = task and registered is source and (packs is None or packs.content is task.content_set)
        return task if task and is_parsed else load_task(source, packs=packs)
    return _built_in(source, packs) if source in built_in_paths() else os.fspath(source)


def _load_parent(folder: Path, packs: EnvPacks | None, name: Any) -> TaskFile:
    """Return the task that a dict's `extends` names: a built-in one, a file, or one that is registered."""
    if not isinstance(name := scalar(name), str | os.PathLike):
        raise ValueError(f"Expected an id, a short name, a file or a dict, not {name!r:.80}.")
    if isinstance(name, str) and (id := built_in_spellings().get(name.lower())):
        return _built_in(id)
    if os.path.isfile(path := os.path.join(folder, name)):
        return _parent_file(path, packs)
    if isinstance(name, os.PathLike) or name.lower().endswith(".toml"):
        raise ValueError(f"There is no file {Path(path)}.")
    is_id = name in gym.registry and gym.registry[name].entry_point == ENTRY_POINT
    found = _registered(name if is_id else resolve_id(name), packs)
    return found if isinstance(found, TaskFile) else _parent_file(found, packs)


def _parent_file(path: str, packs: EnvPacks | None) -> TaskFile:
    """Read a file that dicts extend. It is parsed again only if it, or a file that it extends, has changed."""
    contents, task = _PARENT_FILES.get((path := os.path.abspath(path), packs), ({}, None))
    if task is None or not all(file.is_file() and file.read_bytes() == data for file, data in contents.items()):
        own = [file for file, _ in extends_chain(Path(path)) if file not in built_in_paths().values()]
        contents, task = {file: file.read_bytes() for file in own}, read_task(Path(path), packs)
        if len(_PARENT_FILES) >= _MAX_PARENT_FILES:
            _PARENT_FILES.clear()
        _PARENT_FILES[path, packs] = contents, task
    return task
