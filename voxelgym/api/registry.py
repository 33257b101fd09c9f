"""The task registry: registers task files as Gymnasium and PettingZoo ids, and finds a task by id, name or path."""

import functools
import os
from pathlib import Path

import gymnasium as gym
import pettingzoo

from voxelgym.errors import choice_error
from voxelgym.tasks.files.loading import built_in_paths, extends_chain, short_name
from voxelgym.tasks.files.task import TaskFile, read_task

ENTRY_POINT, VECTOR_ENTRY_POINT = "voxelgym:VoxelEnv", "voxelgym:VoxelVectorEnv"


@functools.cache
def _built_in(id: str) -> TaskFile:
    return read_task(built_in_paths()[id])


def _register(id: str, max_steps: int | None, source: str) -> None:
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


def register_task(path: str | os.PathLike[str]) -> str:
    """Validate a task file, and register it with Gymnasium and PettingZoo. It replaces any earlier task of its id.

    Args:
        path: The task's TOML file.

    Returns:
        The task's id, such as "voxelgym/MyTask-v0", for `gym.make`.

    Raises:
        ValueError: The file is invalid, or has the id of a built-in task and differs from it.
    """
    task = read_task(Path(path))
    built_in = task.id in built_in_paths()
    if built_in and task != _built_in(task.id):
        raise ValueError(f"{path}: {task.id} is a built-in task. Give yours another name.")
    _register(task.id, task.max_steps, task.id if built_in else str(Path(path).resolve()))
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


def load_task(task: str | os.PathLike[str]) -> TaskFile:
    """Return the parsed task file for an id, a short name or a path."""
    if not isinstance(task, str | os.PathLike):
        raise ValueError(f"A task is an id, a short name or a file, not {task!r:.80}.")
    source = os.fspath(task) if Path(task).is_file() else gym.spec(resolve_id(task)).kwargs["task"]
    return _built_in(source) if source in built_in_paths() else read_task(Path(source))
