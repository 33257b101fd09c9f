"""The options of `gym.make`, checked. A pair that is not a size is a range, drawn from in each episode."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxelgym.errors import (
    check_bool,
    check_choice,
    check_float,
    check_int,
    check_range,
    check_sequence,
    choice_error,
    is_sequence,
    scalar,
)
from voxelgym.saves.maps import SavedMap
from voxelgym.sensors.registry import PRESETS, SENSORS, TEXT
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.shard import FARTHEST_VIEW
from voxelgym.state.task import MAX_MESSAGES, MAX_PLAYERS, Difficulty, Site, Terrain
from voxelgym.state.world import DAY_TICKS

CAMERAS = ("first", "third", "overhead")
TERRAINS = tuple(terrain.name.lower() for terrain in Terrain)
_LARGEST_IMAGE = 8192
_LARGEST_CROP = 65


@dataclass(frozen=True)
class Options:
    obs: str | tuple[str, ...] = "voxels"
    actions: str = "discrete"
    image_size: tuple[int, int] = (64, 64)
    voxel_size: tuple[int, int, int] = (9, 9, 9)
    lidar_size: tuple[int, int] = (5, 16)
    view_distance: float = 32.0
    fov: float = 70.0
    gamma: float = 0.0
    renderer: str = "raycast"
    render_size: tuple[int, int] = (360, 640)
    render_camera: str = "first"
    render_hud: bool = False
    xray: bool = True
    terrain: str | Path | SavedMap = "natural"
    start: str = "land"
    start_time: tuple[int, int] | None = None  # None for sunrise, or the time of a saved world
    mobs: bool = True
    difficulty: str = "normal"
    respawn: bool = False
    num_agents: int | None = None  # None for the single-agent interface
    teams: int = 1
    friendly_fire: bool = True
    messages: int = 0
    spread: int = 2
    ticks_per_step: int = 1
    break_speed: tuple[float, float] = (1.0, 1.0)

    def updated(self, changes: Mapping[str, Any]) -> "Options":
        named = {check_choice("option", name, _CHECKS): value for name, value in changes.items()}
        return dataclasses.replace(self, **{name: _CHECKS[name](name, value) for name, value in named.items()})


def _obs(name: str, value: Any) -> str | tuple[str, ...]:
    if not is_sequence(value):
        if isinstance(value, str) and value in SENSORS and value not in PRESETS:
            raise ValueError(f"obs={value!r} is a sensor and not a preset: write obs=[{value!r}].")
        return check_choice("obs preset", value, PRESETS)
    if not len(value):
        raise ValueError(f"obs needs at least one sensor. Valid choices: {', '.join(SENSORS)}.")
    return tuple(dict.fromkeys(check_choice("sensor", sensor, (*SENSORS, TEXT)) for sensor in value))


def _terrain(name: str, value: Any) -> str | Path | SavedMap:
    if isinstance(value, SavedMap):
        return value
    value = scalar(value)
    if isinstance(value, str) and value.lower() in TERRAINS:
        return value.lower()
    if isinstance(value, os.PathLike) or (isinstance(value, str) and (os.path.exists(value) or Path(value).parts[1:])):
        return Path(value).expanduser()
    raise choice_error(name, value, (*TERRAINS, "or the folder of a saved world"))


def _size(name: str, value: Any, sides: tuple[str, ...], largest: int) -> tuple[int, ...]:
    parts = [value] * len(sides) if isinstance(scalar(value), int) else check_sequence(name, value, *sides)
    return tuple(check_int(f"The {side} in {name}", part, 1, largest) for side, part in zip(sides, parts, strict=True))


def image_size(name: str, value: Any) -> tuple[int, int]:
    height, width = _size(name, value, ("height", "width"), _LARGEST_IMAGE)
    return height, width


def _voxel_size(name: str, value: Any) -> tuple[int, ...]:
    size = _size(name, value, ("height", "length", "width"), _LARGEST_CROP)
    if not all(side % 2 for side in size):
        raise ValueError(f"{name} must be odd, so that the agent is in the middle, not {value!r}.")
    return size


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "obs": _obs,
    "actions": lambda name, value: check_choice(name, value, ("discrete", "multi")),
    "image_size": image_size,
    "voxel_size": _voxel_size,
    "lidar_size": lambda name, value: _size(name, value, ("rings", "beams"), 1024),
    "view_distance": lambda name, value: check_float(name, value, 4, FARTHEST_VIEW),
    "fov": lambda name, value: check_float(name, value, 10, 150),
    "gamma": lambda name, value: check_float(name, value, 0, 1),
    "renderer": lambda name, value: check_choice(name, value, ("raycast", "gl")),
    "render_camera": lambda name, value: check_choice(name, value, CAMERAS),
    "render_hud": check_bool,
    "render_size": image_size,
    "xray": check_bool,
    "terrain": _terrain,
    "start": lambda name, value: check_choice(name, value, (site.name.lower() for site in Site)),
    "start_time": lambda name, value: None if value is None else check_range(name, value, 0, DAY_TICKS - 1, check_int),
    "mobs": check_bool,
    "difficulty": lambda name, value: check_choice(name, value, (level.name.lower() for level in Difficulty)),
    "respawn": check_bool,
    "num_agents": lambda name, value: None if value is None else check_int(name, value, 1, MAX_PLAYERS),
    "teams": lambda name, value: check_int(name, value, 1, MAX_PLAYERS),
    "friendly_fire": check_bool,
    "messages": lambda name, value: check_int(name, value, 0, MAX_MESSAGES),
    "spread": lambda name, value: check_int(name, value, 0, 1_000_000),
    "ticks_per_step": lambda name, value: check_int(name, value, 1, CHECK_TICKS),
    "break_speed": lambda name, value: check_range(name, value, 0.001, 1_000_000),
}
