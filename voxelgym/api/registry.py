"""Task files as Gymnasium ids."""

import functools
import os
from importlib.resources import files
from pathlib import Path

import gymnasium as gym

from voxelgym.errors import unknown
from voxelgym.tasks.files import TaskFile, read_task

_ENTRY_POINT = "voxelgym:VoxelEnv"


@functools.cache
def _built_in() -> dict[str, TaskFile]:
    paths = sorted(Path(str(entry)) for entry in files("voxelgym_envs").iterdir() if entry.name.endswith(".toml"))
    return {task.id: task for task in map(read_task, paths)}


def _register(task: TaskFile, source: str) -> None:
    gym.registry.pop(task.id, None)
    gym.register(
        task.id,
        entry_point=_ENTRY_POINT,
        vector_entry_point="voxelgym:VoxelVectorEnv",
        max_episode_steps=task.max_steps,
        kwargs={"task": source},
    )


def register_built_in() -> None:
    for task in _built_in().values():
        _register(task, task.id)


def register_task(path: str | os.PathLike[str]) -> str:
    """Checks a task file, registers it with Gymnasium, and returns its id. Registering an id again replaces it."""
    task = read_task(Path(path))
    if task.id in _built_in() and task != _built_in()[task.id]:
        raise ValueError(f"{path}: {task.id} is a built-in task. Give yours another name.")
    _register(task, task.id if task.id in _built_in() else str(Path(path).resolve()))
    return task.id


def task_ids() -> list[str]:
    """The ids of the built-in tasks, and of those that have been registered."""
    return [name for name, spec in gym.registry.items() if spec.entry_point == _ENTRY_POINT]


def resolve_id(task: str | os.PathLike[str]) -> str:
    """The id for an id, a short name such as "Treechop", or a file, which is registered on the way."""
    text = os.fspath(task)
    names = {name.removeprefix("voxelgym/").rpartition("-v")[0]: name for name in task_ids()}
    spellings = names | {spelling: name for name in task_ids() for spelling in (name, name.removeprefix("voxelgym/"))}
    for spelling, name in spellings.items():
        if spelling.lower() == text.removeprefix("voxelgym:").lower():
            return name
    if text.lower().endswith(".toml") or Path(text).is_file():
        return register_task(text)
    raise unknown("task", text, names)


def load_task(task: str | os.PathLike[str]) -> TaskFile:
    source = str(task) if Path(task).is_file() else gym.spec(resolve_id(task)).kwargs["task"]
    return _built_in().get(source) or read_task(Path(source))
