"""Several tasks in one vector env: loading them, checking that they can share a batch, and finding one by name."""

import dataclasses
import itertools
import operator
import os
import weakref
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from voxelgym.api.base_env import checked_step_limit, make_config
from voxelgym.api.registry import TaskSource, load_task
from voxelgym.batch.task_list import MAX_TASKS, TaskList
from voxelgym.errors import check_int, choice_error, is_sequence, plain, scalar
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sensors.registry import TEXT
from voxelgym.sim.worldgen.packing import GeneratorSettings
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.loading import short_name, spellings_of
from voxelgym.tasks.files.packs import EnvPacks, packs_in
from voxelgym.tasks.files.task import TaskFile
from voxelgym.tasks.options import OPTION_SPECS, Options

_NAMES_SEARCHED = 1024  # for the nearest to a name that is unknown
# Options in which the tasks of a curriculum often differ, and on which no space depends.
_FREE_OPTIONS = (
    "goal_split",
    "goal_tiers",
    "gps",
    "maze_size",
    "terrain",
    "start",
    "start_time",
    "mobs",
    "difficulty",
    "break_speed",
    "spread",
    *GeneratorSettings._fields,
)
_other_options = operator.attrgetter(*(name for name in OPTION_SPECS if name not in _FREE_OPTIONS))


def _shared(config: EnvConfig) -> dict[str, Any]:
    """Return the settings that all tasks of a batch must have in common, by the name that an error gives them."""
    sensor_set = dataclasses.asdict(config.sensor_set)
    if not config.sensor_set.has_camera:
        del sensor_set["gamma"], sensor_set["renderer"]
        if "intrinsics" not in config.sensors:
            del sensor_set["fov"], sensor_set["image_size"]
    actions, items = sensor_set.pop("action_count"), sensor_set.pop("item_choices")
    shared: dict[str, Any] = {"packs": [f"{pack.name} {pack.digest}" for pack in config.content.packs]}
    shared |= {"obs": config.options.obs, "sensors": sensor_set.pop("names"), "actions": config.options.actions}
    shared |= {name: getattr(config.options, name) for name in ("num_agents", "teams", "messages", "seed_pool")}
    if config.sensor_set.has_camera:
        shared["textures"] = config.options.textures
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
        lists["item"] = [
            [first.content.item_names.get(item, "none") for item in config.counted_items] for config in (first, other)
        ]
    for what, (ours, theirs) in lists.items():
        for place, (one, another) in enumerate(zip(ours, theirs, strict=False)):
            if one != another:
                raise ValueError(
                    f"{first.file.id} and {other.file.id} cannot share a batch: "
                    f"they differ in {what} {place} ({one} and {another})."
                )


def _check_can_share(first: EnvConfig, other: EnvConfig) -> None:
    """Raise ValueError unless two tasks have the same spaces."""
    if first.options.dimensions != other.options.dimensions:
        raise ValueError(
            f"{first.file.id} and {other.file.id} cannot share a batch: only one has dimensions. "
            "Make the env with dimensions=True, which gives them to every task."
        )
    wanted = _shared(first)
    for name, value in _shared(other).items():
        if value != wanted.get(name):
            raise ValueError(
                f"{first.file.id} and {other.file.id} cannot share a batch: they differ in {name} "
                f"({wanted.get(name)} and {value})."
            )
    _check_same_numbering(first, other)


class _Configurer:
    """Gives each task of a batch the env's options and step limit, and checks that it can share the first's spaces.

    Args:
        first: The batch's first task.
        given: The names of the options that the env was made with.
        limit: The step limit of every task, None for no limit, or "task" for each task's own.
    """

    def __init__(self, first: EnvConfig, given: Sequence[str], limit: Any) -> None:
        self._first, self._limit = first, limit
        self._accepted: Any = None  # all that the spaces of the last task depended on
        self._given = {name: getattr(first.options, name) for name in given}
        self._last: tuple[Options, Options] = first.file.options, first.options  # a task's own, and those in force
        self._maps = weakref.WeakValueDictionary[Path, SavedMap]()  # tasks that name one saved world share it
        self._note_map(first)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Configurer, (self._first, list(self._given), self._limit)

    def _note_map(self, config: EnvConfig) -> None:
        if config.map and isinstance(config.file.options.terrain, Path) and "terrain" not in self._given:
            self._maps[config.file.options.terrain] = config.map

    def _options_for(self, own: Options) -> Options:
        if own is self._last[0]:
            return self._last[1]
        saved = self._maps.get(own.terrain) if isinstance(own.terrain, Path) else None
        changes = ({"terrain": saved} if saved else {}) | self._given
        return own.with_checked(changes)

    def __call__(self, file: TaskFile) -> EnvConfig:
        """Return a task's config, or raise ValueError."""
        limit = file.max_steps if self._limit == "task" else self._limit
        config = EnvConfig(file, self._options_for(file.options), limit)
        spaces = _other_options(config.options), file.action_names, file.items, file.extra_sensors
        if spaces != self._accepted:
            _check_can_share(self._first, config)
            self._accepted = spaces
        self._last = file.options, config.options
        self._note_map(config)
        return config


def make_tasks(main: TaskSource, tasks: Any, options: Mapping[str, Any], limit: Any) -> TaskList:
    """Return the config of each of `tasks`, or of `main` if that is None. Raise ValueError if they cannot mix."""
    if tasks is not None and (not is_sequence(tasks) or not 1 <= len(tasks) <= MAX_TASKS):
        raise ValueError(f"tasks must be a list of 1 to {MAX_TASKS:,} ids, names, files or dicts, not {tasks!r:.80}.")
    sources = [main] if tasks is None else [task if isinstance(task, Mapping) else scalar(task) for task in tasks]
    given = packs_in(options)  # read once, for all the tasks
    options = {name: value for name, value in options.items() if name.lower() != "packs"}
    # `gym.make_vec` passes the limit of `main`, which is not meant for the others.
    if plain(limit) in ("task", None, load_task(main, packs=given).max_steps):
        limit, first_limit = "task", load_task(sources[0], packs=given).max_steps
    else:
        limit = first_limit = checked_step_limit("max_episode_steps", limit)
    first = make_config(sources[0], {**options, "packs": given and given.content.packs}, first_limit)
    if TEXT in first.sensors:
        raise ValueError("The text sensor is for the single env: use gym.make.")
    configure = _Configurer(first, [name.lower() for name in options], limit)
    packs = EnvPacks(first.content, given is not None)
    configs = [first, *(configure(load_task(task, packs=packs)) for task in sources[1:])]
    named = (config for config, task in zip(configs, sources, strict=True) if not isinstance(task, Mapping))
    for id, count in Counter(config.file.id for config in named).items():
        if count > 1:
            raise ValueError(
                f"{id} is in tasks {count} times. List it once, and share out the worlds with set_tasks()."
            )
    return TaskList(configs, configure, packs.is_option)


def task_number(tasks: TaskList, task: Any) -> int:
    """Return the index of a task in a batch, given its number, id, short name, file or dict."""
    if type(task) is not int and isinstance(task, Mapping):
        file = load_task(task, packs=tasks.packs)
        for number in tasks.equal_to(file.tables):
            return number
        raise ValueError(f"This batch has no task equal to the dict of {file.id}. Add it with add_task().")
    if not isinstance(task := scalar(task), str | os.PathLike):
        return check_int("A task's number", task, 0, len(tasks) - 1)
    if (found := _number_named(tasks, os.fspath(task))) is None and os.path.isfile(task):
        file = load_task(task, packs=tasks.packs)
        found = next(iter(tasks.equal_to(file.tables)), None)
        found = _number_named(tasks, file.id) if found is None else found
    if found is None:
        names = dict.fromkeys(map(short_name, itertools.islice(tasks.ids, _NAMES_SEARCHED)))
        raise choice_error("task of this batch", os.fspath(task), names)
    return found


def _number_named(tasks: TaskList, name: str) -> int | None:
    """Return the first task that has an id or a short name, or None. Raise ValueError if another has the same id."""
    wanted = name.lower().removeprefix("voxelgym:")
    numbers = [
        number
        for number in sorted(tasks.named(wanted.removeprefix("voxelgym/").partition("-v")[0]))
        if wanted in (*spellings_of(tasks.ids[number]), short_name(tasks.ids[number]).lower())
    ]
    if numbers and (count := sum(tasks.ids[number] == tasks.ids[numbers[0]] for number in numbers)) > 1:
        raise ValueError(f"{count:,} tasks of this batch have the id {tasks.ids[numbers[0]]}. Give a task's number.")
    return numbers[0] if numbers else None
