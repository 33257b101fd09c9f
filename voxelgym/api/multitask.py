"""The tasks of one vector env."""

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
_MOST_TASKS = 1024


def _step_limit(limit: Any, task: Source, main: Source) -> int | None:
    """`gym.make_vec` passes the limit of the id that it was given, which is not meant for the other tasks."""
    if plain(limit) in ("task", None, load_task(main).max_steps):
        return load_task(task).max_steps
    return checked_step_limit("max_episode_steps", limit)


def _shared(setup: EnvConfig) -> dict[str, Any]:
    """What the worlds of one batch cannot differ in."""
    senses = dataclasses.asdict(setup.senses)
    if not setup.senses.has_camera:
        del senses["gamma"], senses["fov"], senses["image_size"], senses["renderer"]
    actions, items = senses.pop("action_count"), senses.pop("item_choices")
    shared = {"obs": setup.options.obs, "sensors": senses.pop("names"), "actions": setup.options.actions}
    shared |= {name: getattr(setup.options, name) for name in ("num_agents", "teams", "messages")}
    if "inventory" not in setup.sensors:
        del senses["inventory_size"]
    if setup.discrete or "action_mask" in setup.sensors:
        shared["the number of actions"] = actions
    if not setup.discrete or "item_mask" in setup.sensors:
        shared["the number of items"] = items
    return shared | senses


def _check_meanings(first: EnvConfig, other: EnvConfig) -> None:
    """One number must stand for the same action or item in every world, and the env has one list of their names."""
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
    if tasks is not None and (not is_sequence(tasks) or not 1 <= len(tasks) <= _MOST_TASKS):
        raise ValueError(f"tasks must be a list of 1 to {_MOST_TASKS:,} ids, names or files, not {tasks!r:.80}.")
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
        _check_meanings(first, setup)
    return setups


def task_number(setups: Sequence[EnvConfig], task: Any) -> int:
    """Find a task in a batch by its number, id, short name or file."""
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
    yield os.fspath(task)
    if os.path.isfile(task):
        yield load_task(task).id
