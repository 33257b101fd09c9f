"""A task file with one env's options: everything that fixes its spaces and its rules."""

import dataclasses
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from voxelgym.content.names import ITEM_IDS
from voxelgym.jit import Array
from voxelgym.sensors.catalogue import Senses
from voxelgym.state.task import Amount, Difficulty, RewardTerm, Site, Task, Terrain
from voxelgym.tasks.actions import head_sizes
from voxelgym.tasks.files import TaskFile
from voxelgym.tasks.options import Options

T = TypeVar("T")


@dataclass(frozen=True)
class Setup:
    file: TaskFile
    options: Options
    max_steps: int | None = None  # where the kernel truncates

    @property
    def discrete(self) -> bool:
        return self.options.actions == "discrete"

    @property
    def ticks_per_second(self) -> int:
        return 60 if self.options.terrain == "classic" else 20

    @property
    def counted_items(self) -> tuple[int, ...]:
        """The item id at each place of the inventory sensor."""
        return self.file.items or tuple(range(ITEM_IDS))

    @property
    def senses(self) -> Senses:
        o = self.options
        sizes = len(self.counted_items), len(self.file.actions), len(self.file.item_choices)
        return Senses(o.sensors, o.image_size, o.voxel_size, o.lidar_size, o.view_distance, o.fov, o.gamma, *sizes)

    def with_options(self, **changes: object) -> "Setup":
        return dataclasses.replace(self, options=self.options.updated(changes))

    def fingerprint(self) -> str:
        """Equal for setups between which a snapshot can move: the state means the same in both."""
        meaning = self.options.terrain, [item for item, _, _ in self.file.gains], self.file.goal
        return hashlib.sha256(repr(meaning).encode()).hexdigest()[:16]

    def pack(self) -> Task:
        file, options, task = self.file, self.options, Task()
        task.terrain, task.site = Terrain[options.terrain.upper()], Site[options.start.upper()]
        task.discrete, task.max_steps = self.discrete, self.max_steps or 0
        for name in ("mobs", "respawn", "ticks_per_step", "break_speed"):
            setattr(task, name, getattr(options, name))
        for name in ("time_frozen", "instant_smelting", "pitch_limit", "health_reward", "success_ends"):
            setattr(task, name, getattr(file, name))
        task.start_time = file.start_time if options.start_time is None else options.start_time
        task.difficulty = Difficulty[options.difficulty.upper()]
        task.time_frozen |= task.terrain == Terrain.CLASSIC
        task.goal = Amount(*file.goal or ())
        task.term_count, task.action_count = len(file.gains), len(file.actions)
        places = dict.fromkeys(range(ITEM_IDS), -1) | {item: place for place, item in enumerate(self.counted_items)}
        _fill(task.kit, [Amount(*amount) for amount in file.kit.items()])
        _fill(task.terms, [RewardTerm(item, limit, value) for item, value, limit in file.gains])
        _fill(task.head_sizes, head_sizes(file.item_choices))
        _fill(task.items, file.item_choices)
        _fill(task.item_places, places.values())
        for place, (choices, hold) in enumerate(file.actions.values()):
            _fill(task.actions[place].choices, choices)
            task.actions[place].hold = hold
        return task


def _fill(array: Array[T], values: Iterable[T]) -> None:
    for place, value in enumerate(values):
        array[place] = value
