"""Several tasks in one vector env: loading them, checking that they can share a batch, and finding one by name."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from voxelgym.api.base_env import ITEM_NAMES, checked_step_limit, make_config
from voxelgym.api.registry import load_task
from voxelgym.errors import check_int, choice_error, is_sequence, plain, scalar
from voxelgym.sensors.registry import TEXT
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.loading import short_name, spellings_of

Source = str | os.PathLike[str]
_MAX_TASKS = 1024


def _step_limit(limit: Any, task: Source, main: Source) -> int | None:
    """Return one task's step limit. `gym.make_vec` passes the limit of `main`, which is not meant for the others."""
    if plain(limit) in ("task", None, load_task(main).max_steps):
        return load_task(task).max_steps
    return checked_step_limit("max_episode_steps", limit)


def _shared(config: EnvConfig) -> dict[str, Any]:
    """Return the settings that all tasks of a batch must have in common, by the name that an error gives them."""
    sensor_set = dataclasses.asdict(config.sensor_set)
    if not config.sensor_set.has_camera:
        del sensor_set["gamma"], sensor_set["fov"], sensor_set["image_size"], sensor_set["renderer"]
    actions, items = sensor_set.pop("action_count"), sensor_set.pop("item_choices")
    shared = {"obs": config.options.obs, "sensors": sensor_set.pop("names"), "actions": config.options.actions}
    shared |= {name: getattr(config.options, name) for name in ("num_agents", "teams", "messages", "seed_pool")}
    if "inventory" not in config.sensors:
        del sensor_set["inventory_size"]
    if config.discrete or "action_mask" in config.sensors:
        shared["the number of actions"] = actions
    if not config.discrete or "item_mask" in config.sensors:
        shared["the number of items"] = items
    return shared | sensor_set


def _check_same_numbering(first: EnvConfig, other: EnvConfig) -> None:
    """Raise ValueError unless each action and item number means the same in both tasks."""
    lists: dict[str, list[Sequence[str]]] = {}
    if first.discrete or "action_mask" in first.sensors:
        lists["action"] = [config.action_names for config in (first, other)]
    if not first.discrete or {"inventory", "item_mask"}.intersection(first.sensors):
        lists["item"] = [[ITEM_NAMES.get(item, "none") for item in config.counted_items] for config in (first, other)]
    for what, (ours, theirs) in lists.items():
        for place, (one, another) in enumerate(zip(ours, theirs, strict=False)):
            if one != another:
                raise ValueError(
                    f"{first.file.id} and {other.file.id} cannot share a batch: "
                    f"they differ in {what} {place} ({one} and {another})."
                )


def make_configs(main: Source, tasks: Any, options: Mapping[str, Any], limit: Any) -> list[EnvConfig]:
    """Return the config of each of `tasks`, or of `main` if that is None. Raise ValueError if they cannot mix."""
    if tasks is not None and (not is_sequence(tasks) or not 1 <= len(tasks) <= _MAX_TASKS):
        raise ValueError(f"tasks must be a list of 1 to {_MAX_TASKS:,} ids, names or files, not {tasks!r:.80}.")
    sources = [main] if tasks is None else map(scalar, tasks)
    configs = [make_config(task, options, _step_limit(limit, task, main)) for task in sources]
    first = configs[0]
    for id, count in Counter(config.file.id for config in configs).items():
        if count > 1:
            raise ValueError(
                f"{id} is in tasks {count} times. List it once, and share out the worlds with set_tasks()."
            )
    for config in configs:
        if TEXT in config.sensors:
            raise ValueError("The text sensor is for the single env: use gym.make.")
        for name, value in _shared(config).items():
            if value != _shared(first).get(name):
                raise ValueError(
                    f"{first.file.id} and {config.file.id} cannot share a batch: they differ in {name} "
                    f"({_shared(first).get(name)} and {value})."
                )
        _check_same_numbering(first, config)
    return configs


def task_number(configs: Sequence[EnvConfig], task: Any) -> int:
    """Return the index of a task in a batch, given its number, id, short name or file."""
    task = scalar(task)
    if not isinstance(task, str | os.PathLike):
        return check_int("A task's number", task, 0, len(configs) - 1)
    for name in _names_of(task):
        for number, config in enumerate(configs):
            id = config.file.id
            if name.lower().removeprefix("voxelgym:") in (*spellings_of(id), short_name(id).lower()):
                return number
    raise choice_error("task of this batch", os.fspath(task), (short_name(config.file.id) for config in configs))


def _names_of(task: Source) -> Iterator[str]:
    """Yield the name as given and then, if it is a file, the id of the task in it."""
    yield os.fspath(task)
    if os.path.isfile(task):
        yield load_task(task).id
