"""Several tasks in one vector env: loading them, checking that they can share a batch, and finding one by name."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from voxelgym.api.common import ITEM_NAMES, checked_step_limit, make_setup
from voxelgym.api.registry import load_task
from voxelgym.errors import check_int, choice_error, is_sequence, plain, scalar
from voxelgym.sensors.registry import TEXT
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.source import short_name, spellings_of

Source = str | os.PathLike[str]
_MAX_TASKS = 1024


def _step_limit(limit: Any, task: Source, main: Source) -> int | None:
    """Return one task's step limit. `gym.make_vec` passes the limit of `main`, which is not meant for the others."""
    if plain(limit) in ("task", None, load_task(main).max_steps):
        return load_task(task).max_steps
    return checked_step_limit("max_episode_steps", limit)


def _shared(setup: EnvConfig) -> dict[str, Any]:
    """Return the settings that all tasks of a batch must have in common, by the name that an error gives them."""
    sensor_set = dataclasses.asdict(setup.senses)
    if not setup.senses.has_camera:
        del sensor_set["gamma"], sensor_set["fov"], sensor_set["image_size"], sensor_set["renderer"]
    actions, items = sensor_set.pop("action_count"), sensor_set.pop("item_choices")
    shared = {"obs": setup.options.obs, "sensors": sensor_set.pop("names"), "actions": setup.options.actions}
    shared |= {name: getattr(setup.options, name) for name in ("num_agents", "teams", "messages")}
    if "inventory" not in setup.sensors:
        del sensor_set["inventory_size"]
    if setup.discrete or "action_mask" in setup.sensors:
        shared["the number of actions"] = actions
    if not setup.discrete or "item_mask" in setup.sensors:
        shared["the number of items"] = items
    return shared | sensor_set


def _check_same_numbering(first: EnvConfig, other: EnvConfig) -> None:
    """Raise ValueError unless each action and item number means the same in both tasks."""
    lists: dict[str, list[Sequence[str]]] = {}
    if first.discrete or "action_mask" in first.sensors:
        lists["action"] = [setup.action_names for setup in (first, other)]
    if not first.discrete or {"inventory", "item_mask"}.intersection(first.sensors):
        lists["item"] = [[ITEM_NAMES.get(item, "none") for item in setup.counted_items] for setup in (first, other)]
    for what, (ours, theirs) in lists.items():
        for place, (one, another) in enumerate(zip(ours, theirs, strict=False)):
            if one != another:
                raise ValueError(
                    f"{first.file.id} and {other.file.id} cannot share a batch: "
                    f"they differ in {what} {place} ({one} and {another})."
                )


def make_setups(main: Source, tasks: Any, options: Mapping[str, Any], limit: Any) -> list[EnvConfig]:
    """Return the config of each of `tasks`, or of `main` if that is None. Raise ValueError if they cannot mix."""
    if tasks is not None and (not is_sequence(tasks) or not 1 <= len(tasks) <= _MAX_TASKS):
        raise ValueError(f"tasks must be a list of 1 to {_MAX_TASKS:,} ids, names or files, not {tasks!r:.80}.")
    sources = [main] if tasks is None else map(scalar, tasks)
    setups = [make_setup(task, options, _step_limit(limit, task, main)) for task in sources]
    first = setups[0]
    for id, count in Counter(setup.file.id for setup in setups).items():
        if count > 1:
            raise ValueError(
                f"{id} is in tasks {count} times. List it once, and share out the worlds with set_tasks()."
            )
    for setup in setups:
        if TEXT in setup.sensors:
            raise ValueError("The text sensor is for the single env: use gym.make.")
        for name, value in _shared(setup).items():
            if value != _shared(first).get(name):
                raise ValueError(
                    f"{first.file.id} and {setup.file.id} cannot share a batch: they differ in {name} "
                    f"({_shared(first).get(name)} and {value})."
                )
        _check_same_numbering(first, setup)
    return setups


def task_number(setups: Sequence[EnvConfig], task: Any) -> int:
    """Return the index of a task in a batch, given its number, id, short name or file."""
    task = scalar(task)
    if not isinstance(task, str | os.PathLike):
        return check_int("A task's number", task, 0, len(setups) - 1)
    for name in _names_of(task):
        for number, setup in enumerate(setups):
            id = setup.file.id
            if name.lower().removeprefix("voxelgym:") in (*spellings_of(id), short_name(id).lower()):
                return number
    raise choice_error("task of this batch", os.fspath(task), (short_name(setup.file.id) for setup in setups))


def _names_of(task: Source) -> Iterator[str]:
    """Yield the name as given and then, if it is a file, the id of the task in it."""
    yield os.fspath(task)
    if os.path.isfile(task):
        yield load_task(task).id
