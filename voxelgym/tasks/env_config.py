"""`EnvConfig`: a task file combined with one env's options, which together fix its spaces and its rules."""

import copy
import dataclasses
import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box

from voxelgym.content.content_set import ContentSet
from voxelgym.extensions.budget import RESERVE
from voxelgym.extensions.kernels import ExtensionSet
from voxelgym.jit.structs import dtype_of
from voxelgym.saves.reading import NEEDS_DIMENSIONS, open_world
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sensors.camera.hud_layout import MIN_HUD_SIDE
from voxelgym.sensors.registry import PIXEL_LABEL_SOURCES, PIXEL_LABELS, PRESETS, SENSORS, TEXT, TEXT_SOURCES, SensorSet
from voxelgym.sim.classic import CROWD_SIZE
from voxelgym.sim.world.dimensions import origin_at
from voxelgym.sim.worldgen.packing import DEFAULT_SETTINGS, GeneratorSettings, pack_generator, start_biomes
from voxelgym.state.capacity import Counts
from voxelgym.state.events import RewardTerm
from voxelgym.state.mazes import Maze
from voxelgym.state.scenario import Place, Range
from voxelgym.state.task import Action, Difficulty, Head, RuleParam, Site, Task, Terrain
from voxelgym.tasks.actions import head_sizes
from voxelgym.tasks.files.arrays import TaskArrays, joined, rows_of
from voxelgym.tasks.files.checks import fill
from voxelgym.tasks.files.extents import check_extents
from voxelgym.tasks.files.mazes import check_maze_options
from voxelgym.tasks.files.task import ALL_ITEMS, TaskFile
from voxelgym.tasks.option_conflicts import check_conflicts
from voxelgym.tasks.options import Options


@dataclass(frozen=True)
class EnvConfig:
    """A task file with one env's options and step limit.

    Making one checks that they fit together, raising ValueError if not, and loads the saved world that `terrain` names.
    """

    file: TaskFile
    options: Options
    max_steps: int | None = None  # the kernels truncate an episode after this many steps; None for no limit

    def __post_init__(self) -> None:
        if self.options.teams > self.players:
            raise ValueError(f"{self.file.id} has {self.options.teams} teams, so num_agents must be at least that.")
        if self.file.needs_opponents and self.options.teams < 2:
            raise ValueError(f"{self.file.id} is won against another team, so teams must be at least 2.")
        if self.options.hud and "rgb" in self.sensors and min(self.options.image_size) < MIN_HUD_SIDE:
            raise ValueError(
                f"hud=True needs an image_size of at least {MIN_HUD_SIDE} pixels a side, not {self.options.image_size}."
            )
        check_conflicts(self.file, self.options)
        check_extents(self.file.extents, self.options.terrain)
        if self.options.messages < self.file.options.messages:
            raise ValueError(f"{self.file.id} has {self.file.options.messages} messages, and cannot have fewer.")
        if isinstance(self.options.terrain, Path):  # read once: the folder may be saved over while this is in use
            saved = open_world(self.options.terrain, self.content, self.options.dimensions)
            object.__setattr__(self, "options", self.options.updated({"terrain": saved}))
        if self.map and self.map.needs_dimensions and not self.options.dimensions:
            raise ValueError(f"The saved world {NEEDS_DIMENSIONS}")
        if self.map and self.options.dimensions and self.terrain == "classic":
            raise ValueError("The saved world has classic terrain, which is bounded: open it with dimensions=False.")
        check_maze_options(bool(self.file.arrays.maze), self.terrain, self.options.maze_size)
        if self.generator:  # packing it checks the settings
            self._start()

    @property
    def content(self) -> ContentSet:
        """The names, tables and pictures of the game with this env's packs. The task was read with them."""
        return self.file.content_set

    @property
    def map(self) -> SavedMap | None:
        """The saved world that is used as terrain, or None for generated terrain."""
        return self.options.terrain if isinstance(self.options.terrain, SavedMap) else None

    @property
    def terrain(self) -> str:
        """The name of the terrain generator. For a saved world, it generates the land beyond the saved chunks."""
        return self.map.terrain if self.map else str(self.options.terrain)

    @property
    def generator_settings(self) -> GeneratorSettings:
        """The settings that the terrain is generated with. A saved world has its own."""
        if self.map:
            return self.map.settings
        if self.terrain == "natural":
            return self.options.generator_settings._replace(biomes=None)
        return self.options.generator_settings if self.terrain == "biomes" else DEFAULT_SETTINGS

    @property
    def maze(self) -> bytes:
        """The bytes of `Task.maze`, with the option `maze_size` applied."""
        if not self.options.maze_size:
            return self.file.arrays.maze
        maze = Maze.from_buffer_copy(self.file.arrays.maze)
        maze.size = Range(*self.options.maze_size)
        return bytes(maze)

    @functools.cached_property
    def generator(self) -> bytes:
        """The bytes of `Task.generator`. If there are any, the kernels need their optional rules."""
        return pack_generator(self.terrain, self.generator_settings, self.content)

    def _start(self) -> tuple[Site, int]:
        """Return `Task.site` and `Task.start_biomes`. With a save, or no biomes, a biome counts as "land"."""
        start = self.options.start
        if start.upper() not in Site.__members__ and (self.map or self.terrain != "biomes"):
            start = "land"
        return start_biomes(start, self.generator_settings) if self.terrain == "biomes" else (Site[start.upper()], 0)

    @property
    def players(self) -> int:
        """The number of players in each world."""
        return self.options.num_agents or 1

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        """The names of the discrete actions: the task file's, then `say_1`, `say_2`... for each message."""
        return self.file.action_names + tuple(f"say_{1 + message}" for message in range(self.options.messages))

    @property
    def head_sizes(self) -> list[int]:
        """The number of choices on each head of a "multi" action."""
        return head_sizes(self.file.item_choices, self.options.messages)

    @property
    def discrete(self) -> bool:
        """Whether the action space is "discrete", and not "multi"."""
        return self.options.actions == "discrete"

    @property
    def ticks_per_second(self) -> int:
        """The ticks in a second of game time: 20, or 60 on classic terrain."""
        return 60 if self.terrain == "classic" else 20

    @property
    def counted_items(self) -> tuple[int, ...]:
        """The item id at each index of the inventory sensor."""
        return self.file.items or ALL_ITEMS

    @functools.cached_property
    def sensors(self) -> tuple[str, ...]:
        """The names of the sensors in the observation, with a preset expanded."""
        obs = self.options.obs
        if not isinstance(obs, str):
            return obs
        added = *self.file.extra_sensors, *["dimension"] * self.options.dimensions
        added += *["messages"] * (self.options.messages > 0), *self.custom_sensors
        return PRESETS[obs] + (() if obs in ("rgb", TEXT) else added)

    @property
    def custom_sensors(self) -> dict[str, Box]:
        """The space of each sensor among the option `extensions`, by its name."""
        return {one.name: one.space for one in self.options.extensions if one.space is not None}

    def space_of(self, sensor: str) -> Box:
        """Return a new copy of one agent's space for a sensor, built in or not, other than the text."""
        return self.sensor_set.space(sensor) if sensor in SENSORS else copy.deepcopy(self.custom_sensors[sensor])

    @property
    def needs_optional_rules(self) -> bool:
        """Whether its worlds reach a rule that is marked `optional`."""
        sections = self.file.grammar, self.file.arrays.maze, self.file.arrays.trail, self.file.arrays.shuffle
        return bool(self.generator) or any(sections) or self.options.textures == "random" or self.options.dimensions

    @property
    def has_tick_rules(self) -> bool:
        """Whether an extension may change the world."""
        return "on_tick" in [one.kind for one in self.options.extensions]

    @functools.cached_property
    def extension_set(self) -> ExtensionSet:
        """The extensions that run, frozen on first use. Raises CompileError for one that reads what it cannot."""
        return ExtensionSet(self.options.extensions, self.sensors, self.content.stand_ins())

    @property
    def sensor_set(self) -> SensorSet:
        """The sensors that the kernels compute, with their settings. "text" is replaced by those it is written from."""
        o, wanted = self.options, self.sensors + (TEXT_SOURCES if TEXT in self.sensors else ())
        wanted += PIXEL_LABEL_SOURCES * any(name in PIXEL_LABELS for name in wanted)
        names = tuple(name for name in dict.fromkeys(wanted) if name in SENSORS)
        counts = len(self.counted_items), len(self.action_names), len(self.file.item_choices), self.players
        sizes = *counts, self.content.block_ids, self.content.kind_ids, o.hud and "rgb" in names, o.dimensions
        return SensorSet(
            names, o.image_size, o.voxel_size, o.lidar_size, o.view_distance, o.fov, o.gamma, o.xray, o.renderer, *sizes
        )

    @functools.cached_property
    def reserve(self) -> Counts:
        """The most that a new world can hold in each growing pool, not counting a few animals."""
        from_terrain = self.map.reserve if self.map else (CROWD_SIZE * (self.terrain == "classic"), 0, 0, 0, 0)
        parts = self.file.reserve, from_terrain, *[RESERVE] * self.has_tick_rules
        entities, parked, edits, updates, containers = map(sum, zip(*parts, strict=True))
        return entities, parked, edits, updates, containers

    def with_options(self, **changes: object) -> "EnvConfig":
        """Return a copy with these options checked and changed."""
        return dataclasses.replace(self, options=self.options.updated(changes))

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of what gives a world's state its meaning: terrain, players, teams, reward terms, scenario and packs.

        A snapshot can be restored into any env whose config has the same fingerprint.
        """
        task = Task.from_buffer_copy(self.file.task)
        rows = rows_of(RewardTerm, self.file.arrays.terms)
        terms = [(term.event, term.role, [term.subjects[i] for i in range(term.subject_count)]) for term in rows]
        meaning = (
            self.map.digest if self.map else self.terrain + self.generator_settings.text,
            self.players,
            self.options.teams,
            terms,
            task.stage.has_goal,
            task.stage.waves,
            task.stage.blueprint.block,
            *(self.file.grammar.tiers if self.file.grammar else ()),
            *filter(None, (self.maze, self.file.arrays.trail)),
            *(pack.digest for pack in self.content.packs),
            *filter(None, (self.file.trials, self.file.arrays.shuffle)),
            *["dimensions"] * self.options.dimensions,
        )
        return hashlib.sha256(repr(meaning).encode()).hexdigest()[:16]

    def pack(self, columns: Mapping[str, int]) -> tuple[Task, TaskArrays]:
        """Return the `Task` struct that kernels read, with the options applied, and what its pools are to hold.

        Args:
            columns: The column of `info["achievements"]` for each achievement of the batch, by name.
        """
        options, task = self.options, Task.from_buffer_copy(self.file.task)
        task.terrain, (task.site, task.start_biomes) = Terrain[self.terrain.upper()], self._start()
        has_regional_items = task.terrain == Terrain.BIOMES or task.species or options.dimensions
        task.all_recipes = has_regional_items or self.file.items is not None
        task.discrete, task.max_steps = self.discrete, self.max_steps or 0
        for name in ("mobs", "respawn", "ticks_per_step", "teams", "friendly_fire", "dimensions"):
            setattr(task, name, getattr(options, name))
        time = options.start_time or (self.map.contents.time if self.map else 0,) * 2
        task.start.time, task.dials[RuleParam.BREAK_SPEED] = Range(*time), Range(*options.break_speed)
        task.difficulty = Difficulty[options.difficulty.upper()]
        task.hides_position = not options.gps
        task.time_frozen |= task.terrain == Terrain.CLASSIC
        sizes = self.head_sizes
        task.head_count, task.action_count = len(sizes), len(self.file.action_names) + options.messages
        fill(task.head_sizes, sizes)
        is_resumed_away = self.map and self.map.contents.bodies and origin_at(self.map.contents.bodies[0].x)
        if self.players > 1 and not task.start.is_placed and task.site != Site.CAVE and not is_resumed_away:
            spread = min(options.spread, 1) if self.file.arrays.maze else options.spread  # within one cell
            side = Range(-spread, spread)
            task.start.place = Place(x=side, z=side, on_ground=True)
            task.start.is_placed = task.start.is_spread = True
        terms = _with_columns(self.file.arrays.terms, tuple(map(columns.__getitem__, self.file.achievement_names)))
        grammar = self.file.grammar.pack(options.goal_split, options.goal_tiers) if self.file.grammar else b""
        actions = _with_messages(self.file.arrays.actions, options.messages)
        return task, self.file.arrays._replace(
            terms=terms, actions=actions, grammar=grammar, generator=self.generator, maze=self.maze
        )


@functools.lru_cache(64)
def _with_columns(terms: bytes, columns: tuple[int, ...]) -> bytes:
    """Return an array of reward terms in which the first ones, which are the achievements, have these columns."""
    if not columns:
        return terms
    data = bytearray(terms)
    np.frombuffer(data, dtype_of(RewardTerm))["column"][: len(columns)] = columns
    return bytes(data)


@functools.lru_cache(16)
def _with_messages(named: bytes, messages: int) -> bytes:
    """Return an array of actions, followed by the action that sends each message."""
    actions = [Action() for _ in range(messages)]
    for message, action in enumerate(actions, 1):
        action.choices[Head.MESSAGE] = message
    return named + joined(actions)
