"""A task file with one env's options: everything that fixes its spaces and its rules."""

import dataclasses
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from voxelgym.content.names import ITEM_IDS
from voxelgym.sensors.catalogue import PRESETS, TEXT, TEXT_SOURCES, Senses
from voxelgym.sim.classic import CROWD
from voxelgym.state.room import Counts
from voxelgym.state.stage import Span
from voxelgym.state.task import Dial, Difficulty, Site, Task, Terrain
from voxelgym.tasks.files.task import TaskFile
from voxelgym.tasks.options import Options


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

    @functools.cached_property
    def sensors(self) -> tuple[str, ...]:
        """Those in the observation."""
        obs = self.options.obs
        if not isinstance(obs, str):
            return obs
        return PRESETS[obs] + (() if obs in ("rgb", TEXT) else self.file.extra_sensors)

    @property
    def senses(self) -> Senses:
        o, wanted = self.options, self.sensors + (TEXT_SOURCES if TEXT in self.sensors else ())
        names = tuple(name for name in dict.fromkeys(wanted) if name != TEXT)
        sizes = len(self.counted_items), len(self.file.action_names), len(self.file.item_choices)
        return Senses(names, o.image_size, o.voxel_size, o.lidar_size, o.view_distance, o.fov, o.gamma, o.xray, *sizes)

    @property
    def reserve(self) -> Counts:
        """The most that a new world holds, beyond a few animals."""
        entities, parked, edits, updates, containers = self.file.reserve
        return entities + CROWD * (self.options.terrain == "classic"), parked, edits, updates, containers

    def with_options(self, **changes: object) -> "Setup":
        return dataclasses.replace(self, options=self.options.updated(changes))

    @functools.cached_property
    def fingerprint(self) -> str:
        """Equal for setups between which a snapshot can move: the state means the same in both."""
        task = Task.from_buffer_copy(self.file.task)
        rows = [task.terms[place] for place in range(task.term_count)]
        terms = [(term.event, term.role, [term.subjects[i] for i in range(term.subject_count)]) for term in rows]
        meaning = self.options.terrain, terms, task.stage.has_goal, task.stage.waves, task.stage.blueprint.block
        return hashlib.sha256(repr(meaning).encode()).hexdigest()[:16]

    def pack(self, achievement_names: Sequence[str]) -> Task:
        """`achievement_names` are those of the whole batch."""
        options, task = self.options, Task.from_buffer_copy(self.file.task)
        task.terrain, task.site = Terrain[options.terrain.upper()], Site[options.start.upper()]
        task.discrete, task.max_steps = self.discrete, self.max_steps or 0
        for name in ("mobs", "respawn", "ticks_per_step"):
            setattr(task, name, getattr(options, name))
        task.start.time, task.dials[Dial.BREAK_SPEED] = Span(*options.start_time), Span(*options.break_speed)
        task.difficulty = Difficulty[options.difficulty.upper()]
        task.time_frozen |= task.terrain == Terrain.CLASSIC
        for place, name in enumerate(self.file.achievement_names):
            task.terms[place].column = achievement_names.index(name)
        return task


def achievements_of(setups: Sequence[Setup]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for setup in setups for name in setup.file.achievement_names))
