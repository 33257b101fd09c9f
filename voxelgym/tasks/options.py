"""The options of `gym.make` and `gym.make_vec`, each declared once as a field of `Options`.

A field holds the option's default, its check, its help text and its command-line flag. The flags (cli/flags.py) and the
manual's tables (docs/tables.py) are derived from the fields, so a new option is one new field and a `make docs`.
"""

import dataclasses
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from voxelgym.content.biomes import BIOMES
from voxelgym.content.packs.reading import Pack, read_packs
from voxelgym.errors import (
    check_bool,
    check_choice,
    check_float,
    check_int,
    check_range,
    check_sequence,
    choice_error,
    is_sequence,
    plain,
    scalar,
)
from voxelgym.extensions.definitions import Extension, check_extensions
from voxelgym.saves.level import is_world
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sensors.registry import PRESETS, SENSORS, TEXT
from voxelgym.sim.worldgen.packing import DEFAULT_SETTINGS, LIMITS, RICHEST_ORE, GeneratorSettings, Span, check_setting
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.goals import Split
from voxelgym.state.mazes import MAX_MAZE_SIZE, MIN_MAZE_SIZE
from voxelgym.state.shard import MAX_SENSOR_DISTANCE
from voxelgym.state.task import MAX_MESSAGES, MAX_PLAYERS, Difficulty, Site, Terrain
from voxelgym.state.world import DAY_TICKS
from voxelgym.tasks.seed_lists import Seeds, check_seeds

# Takes an option's name and a user's value. Returns the value in its standard form, or raises ValueError.
Check = Callable[[str, Any], Any]


def _names_of(members: Iterable[Enum]) -> tuple[str, ...]:
    return tuple(member.name.lower() for member in members)


CAMERAS = ("first", "third", "overhead", "cutaway")
TERRAINS = _names_of(Terrain)
_generator_options = operator.attrgetter(*GeneratorSettings._fields)
_MAX_IMAGE_SIDE = 8192  # pixels
_MAX_VOXEL_SIDE = 65  # blocks


@dataclass(frozen=True)
class Flag:
    """How an option is given on the command line."""

    type: type  # str, int or float; bool for --name and --no-name; tuple for WxH; list for sensors; Path for folders
    metavar: str | None = None


@dataclass(frozen=True)
class OptionSpec:
    """The declaration of one option."""

    default: Any
    check: Check
    help: str  # Markdown, with links relative to docs/. Its first sentence is also the flag's help
    flag: Flag | None  # None if the commands have no flag for it


def _option(default: Any, check: Check, help: str, flag: Flag | None = None) -> Any:
    return dataclasses.field(default=default, metadata={"spec": OptionSpec(default, check, help, flag)})


def _setting(name: str, help: str, flag: Flag) -> Any:
    """Return the option for one of the generator's settings that is a number."""
    help += ": {} to {}. It is one number, or a [range](terrain.md#settings) to draw from".format(*LIMITS[name])
    return _option(getattr(DEFAULT_SETTINGS, name), check_setting, help, flag)


def _one_of(*choices: str) -> Check:
    return lambda name, value: check_choice(name, value, choices)


def _int(low: int, high: int) -> Check:
    return lambda name, value: check_int(name, value, low, high)


def _float(low: float, high: float) -> Check:
    return lambda name, value: check_float(name, value, low, high)


def _range(low: float, high: float, check_end: Callable[[str, Any, Any, Any], Any] = check_float) -> Check:
    """Return a check for (least, most), which each episode draws from. One number stands for both ends."""
    return lambda name, value: check_range(name, value, low, high, check_end)


def _optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def _size(*sides: str, largest: int) -> Check:
    """Return a check for a size with these sides. One int stands for all of them."""

    def check(name: str, value: Any) -> tuple[int, ...]:
        parts = [value] * len(sides) if isinstance(scalar(value), int) else check_sequence(name, value, *sides)
        named = zip(sides, parts, strict=True)
        return tuple(check_int(f"The {side} in {name}", part, 1, largest) for side, part in named)

    return check


_pixel_size = _size("height", "width", largest=_MAX_IMAGE_SIDE)


def check_image_size(name: str, value: Any) -> tuple[int, int]:
    """Check the size of an image, given as (height, width) or as one int, and return (height, width) in pixels."""
    height, width = _pixel_size(name, value)
    return height, width


def _voxel_size(name: str, value: Any) -> tuple[int, ...]:
    size = _size("height", "length", "width", largest=_MAX_VOXEL_SIDE)(name, value)
    if not all(side % 2 for side in size):
        raise ValueError(f"{name} must be odd, so that the agent is in the middle, not {value!r}.")
    return size


def _obs(name: str, value: Any, custom: tuple[str, ...] = ()) -> str | tuple[str, ...]:
    """Return the name of a preset, or the names of sensors without repeats. `custom` has those of users' sensors."""
    if not is_sequence(value):
        if isinstance(value, str) and value in (*SENSORS, *custom) and value not in PRESETS:
            raise ValueError(f"obs={value!r} is a sensor and not a preset: write obs=[{value!r}].")
        return check_choice("obs preset", value, PRESETS)
    if not len(value):
        raise ValueError(f"obs needs at least one sensor. Valid choices: {', '.join(SENSORS)}.")
    try:
        return tuple(dict.fromkeys(check_choice("sensor", sensor, (*SENSORS, TEXT, *custom)) for sensor in value))
    except ValueError as error:
        hint = "A custom sensor, even one that a checkpoint was trained with, needs the option extensions, in Python."
        raise ValueError(f"{error} {hint}") from None


def _terrain(name: str, value: Any) -> str | Path | SavedMap:
    """Return a generator's name, the path of a saved world, or a saved world that is already loaded."""
    if isinstance(value, SavedMap):
        return value
    value = scalar(value)
    if isinstance(value, str) and value.lower() in TERRAINS:
        return value.lower()
    if isinstance(value, os.PathLike) or (
        isinstance(value, str) and (os.path.exists(value) or is_world(value) or Path(value).parts[1:])
    ):
        return Path(value).expanduser()
    raise choice_error(name, value, (*TERRAINS, "or the folder of a saved world"))


def _names(name: str, value: Any) -> tuple[str, ...]:
    """Return the names in a sequence, or in text with commas between them."""
    given = value.replace(",", " ").split() if isinstance(value, str) else plain(value)
    if not is_sequence(given) or not len(given) or not all(isinstance(one, str) for one in given):
        raise ValueError(f"{name} must be one or more names, not {value!r:.80}.")
    return tuple(given)


def _listed(choices: Iterable[str]) -> str:
    """Return the choices as Markdown: `"a"`, `"b"` or `"c"`."""
    *first, last = (f'`"{choice}"`' for choice in choices)
    return f"{', '.join(first)} or {last}"


@dataclass(frozen=True)
class Options:
    """The checked options of one env. The constructor checks nothing: set values with `updated`."""

    obs: str | tuple[str, ...] = _option(
        "voxels",
        _obs,
        f"The observation: a preset ({_listed(PRESETS)}), or a list of [sensors](spaces.md)",
        Flag(list),
    )
    actions: str = _option(
        "discrete",
        _one_of("discrete", "multi", "keyboard"),
        'The action space: `"discrete"`, `"multi"` or [`"keyboard"`](migrating.md#keyboard-actions)',
        Flag(str),
    )
    image_size: tuple[int, int] = _option(
        (64, 64),
        _pixel_size,
        "The size of the camera sensors' images, in pixels. It is (height, width)",
        Flag(tuple, "WxH"),
    )
    voxel_size: tuple[int, int, int] = _option(
        (9, 9, 9),
        _voxel_size,
        f"The height, length and width of the `voxels` sensor, in blocks: odd, and up to {_MAX_VOXEL_SIDE}",
    )
    lidar_size: tuple[int, int] = _option(
        (5, 16),
        _size("rings", "beams", largest=1024),
        "The rings of the `lidar` sensor, and the beams in each ring",
    )
    view_distance: float = _option(
        32.0,
        _float(4, MAX_SENSOR_DISTANCE),
        f"How far the camera sees: 4 to {MAX_SENSOR_DISTANCE} blocks",
        Flag(float, "BLOCKS"),
    )
    fov: float = _option(
        70.0,
        _float(10, 150),
        "The camera's vertical field of view: 10 to 150 degrees",
        Flag(float, "DEGREES"),
    )
    gamma: float = _option(
        0.0,
        _float(0, 1),
        "How much the camera brightens dark places: 0 to 1. The game's light levels do not change",
        Flag(float),
    )
    textures: str = _option(
        "default",
        _one_of("default", "random"),
        'The look of blocks, mobs and the sky: `"default"`, or [`"random"`](textures.md) for new colours and patterns '
        "in each episode. The game does not change",
        Flag(str),
    )
    hud: bool = _option(
        False,
        check_bool,
        "Whether `rgb` shows [the hand, the hotbar and the meters](spaces.md#the-hud). No other sensor does",
        Flag(bool),
    )
    renderer: str = _option(
        "raycast",
        _one_of("raycast", "gl"),
        'What draws the camera sensors: `"raycast"`, or [`"gl"`](video.md#render-and-observations) for OpenGL meshes',
        Flag(str),
    )
    render_size: tuple[int, int] = _option(
        (360, 640),
        _pixel_size,
        "The height and width of [`render()`](video.md#render-and-observations), which never changes the episode",
    )
    render_camera: str = _option(
        "first",
        _one_of(*CAMERAS),
        f"The point of view of `render()`: {_listed(CAMERAS)}",
    )
    render_hud: bool = _option(
        False,
        check_bool,
        "Whether `render()` shows the hand, the hotbar and the status bars",
    )
    xray: bool = _option(
        True,
        check_bool,
        "Whether the `voxels` and `entities` sensors see through blocks. If not, they [leave out](spaces.md) what "
        "cannot be seen",
        Flag(bool),
    )
    gps: bool = _option(
        True,
        check_bool,
        "Whether the observation can tell where the agent is and which way it faces. If not, `pose`, `compass`, "
        "`camera_to_world` and `text` [leave that out](memory.md#what-the-agent-is-told)",
        Flag(bool),
    )
    terrain: str | Path | SavedMap = _option(  # noqa: RUF009 (it returns a dataclass field)
        "natural",
        _terrain,
        'The world: `"natural"`, [`"biomes"`](terrain.md), `"flat"`, [`"classic"`](entities.md#classic-terrain) or the '
        "folder of a [saved world](saves.md). Flat terrain is stone up to and including y = 63",
        Flag(str),
    )
    biomes: tuple[str, ...] | None = _option(
        None,
        check_setting,
        'The only [biomes](terrain.md#choosing-biomes) that `terrain="biomes"` has, such as `"desert,taiga"`. In '
        "Python it may be any sequence of names. `None` is all of them",
        Flag(str, "NAMES"),
    )
    relief: Span = _setting("relief", "A factor on the height of hills", Flag(float, "FACTOR"))  # noqa: RUF009
    sea_level: tuple[int, int] = _setting("sea_level", "The y of the highest water", Flag(int, "Y"))
    trees: Span = _setting("trees", "A factor on the number of trees", Flag(float, "FACTOR"))  # noqa: RUF009
    caves: Span = _setting("caves", "A factor on the volume of caves", Flag(float, "FACTOR"))  # noqa: RUF009
    ores: tuple[tuple[str, Span], ...] = _option(
        (),
        check_setting,
        f"Factors from 0 to {RICHEST_ORE}, or [ranges](terrain.md#settings), on the number of each ore's veins, as in "
        '`{"diamond_ore": 4}`',
    )
    dimensions: bool = _option(
        False,
        check_bool,
        "Whether the world has [the Nether and the End](dimensions.md), with portals, strongholds and endermen",
        Flag(bool),
    )
    seed_pool: Seeds | None = _option(  # noqa: RUF009
        None,
        _optional(check_seeds),
        'The [seeds](levels.md) that every episode draws its world from, such as `"0:200"` or `"3,5,8"`. In Python it '
        "may be any sequence, such as `range(200)`",
        Flag(str, "SEEDS"),
    )
    goal_split: str = _option(
        "train",
        _one_of(*_names_of(Split)),
        f"The [goals](goals.md#held-out-goals) to draw from, in a task that has a grammar: {_listed(_names_of(Split))}",
        Flag(str, "SPLIT"),
    )
    goal_tiers: tuple[str, ...] | None = _option(
        None,
        _optional(_names),
        'The [tiers](goals.md#tiers) of those goals, such as `"easy,medium"`. It may be a list. `None` is all',
        Flag(str, "NAMES"),
    )
    maze_size: tuple[int, int] | None = _option(
        None,
        _optional(_range(MIN_MAZE_SIZE, MAX_MAZE_SIZE, check_int)),
        f"The cells along a side of the task's [maze](memory.md#maze): {MIN_MAZE_SIZE} to {MAX_MAZE_SIZE}. A range "
        "`(least, most)` is drawn from in each episode. `None` is the task's own",
        Flag(int, "CELLS"),
    )
    start: str = _option(
        "land",
        _one_of(*dict.fromkeys((*_names_of(Site), *BIOMES))),
        "Where an episode starts: in a [biome](terrain.md#choosing-biomes) by its name, or in "
        f'{_listed(_names_of(Site))}. `"trees"` has a tree close by. Those beyond the overworld need '
        "`dimensions=True`",
        Flag(str),
    )
    start_time: tuple[int, int] | None = _option(
        None,
        _optional(_range(0, DAY_TICKS - 1, check_int)),
        f"The time of day at the start, from 0 to {DAY_TICKS - 1:,} ticks, where 6000 is noon. A range "
        "`(least, most)` is drawn from in each episode. `None` is sunrise, or the time of a saved world",
        Flag(int, "TICKS"),
    )
    mobs: bool = _option(
        True,
        check_bool,
        "Whether mobs spawn naturally, in dungeons too",
        Flag(bool),
    )
    difficulty: str = _option(
        "normal",
        _one_of(*_names_of(Difficulty)),
        f"The [difficulty](entities.md#spawning): {_listed(_names_of(Difficulty))}",
        Flag(str),
    )
    respawn: bool = _option(
        False,
        check_bool,
        "Whether a player who dies comes back, so that death does not end the episode",
        Flag(bool),
    )
    num_agents: int | None = _option(
        None,
        _optional(_int(1, MAX_PLAYERS)),
        f"The [agents](multi-agent.md) in each world: 1 to {MAX_PLAYERS}. `None` is the single-agent interface",
        Flag(int, "N"),
    )
    teams: int = _option(
        1,
        _int(1, MAX_PLAYERS),
        "The number of [teams](multi-agent.md). Agent i is on team i mod `teams`",
    )
    friendly_fire: bool = _option(
        True,
        check_bool,
        "Whether teammates' hits and arrows do damage",
    )
    messages: int = _option(
        0,
        _int(0, MAX_MESSAGES),
        f"How many different [messages](multi-agent.md) an agent can send: 0 to {MAX_MESSAGES}",
    )
    spread: int = _option(
        2,
        _int(0, 1_000_000),
        "How far from the origin several agents start, in blocks along x and z, unless the task places them",
    )
    ticks_per_step: int = _option(
        1,
        _int(1, CHECK_TICKS),
        f"The game ticks in a step: 1 to {CHECK_TICKS}. There are 20 ticks in a second",
        Flag(int, "N"),
    )
    break_speed: tuple[float, float] = _option(
        (1.0, 1.0),
        _range(0.001, 1_000_000),
        "A factor on the speed of digging. It is one number, or a range `(least, most)` to draw from in each episode",
        Flag(float, "FACTOR"),
    )
    extensions: tuple[Extension, ...] = _option(
        (),
        check_extensions,
        "Your own [sensors, rewards and tick rules](extensions.md), which are compiled into the step",
    )
    packs: tuple[Pack, ...] = _option(
        (),
        read_packs,
        "The folders of [content packs](packs.md), which add blocks, items, recipes, ores and mobs",
        Flag(Path, "DIR"),
    )

    @property
    def generator_settings(self) -> GeneratorSettings:
        """The options that the terrain generators take."""
        return GeneratorSettings._make(_generator_options(self))

    def updated(self, changes: Mapping[str, Any]) -> "Options":
        """Return a copy with these options checked and changed. Their names may be in any letter case.

        Raises:
            ValueError: If a name is not an option, or a value fails its check.
        """
        named = {check_choice("option", name, OPTION_SPECS): value for name, value in changes.items()}
        checked = {name: OPTION_SPECS[name].check(name, value) for name, value in named.items() if name != "obs"}
        if "obs" in named:  # it may name the sensors among the extensions
            custom = (one.name for one in checked.get("extensions", self.extensions) if one.kind == "sensor")
            checked["obs"] = _obs("obs", named["obs"], tuple(custom))
        return self.with_checked(checked)

    def with_checked(self, changes: Mapping[str, Any]) -> "Options":
        """Return a copy with these values, which have been checked. It is far quicker than `dataclasses.replace`."""
        options = object.__new__(Options)
        vars(options).update(vars(self), **changes)
        return options


OPTION_SPECS: dict[str, OptionSpec] = {field.name: field.metadata["spec"] for field in dataclasses.fields(Options)}
