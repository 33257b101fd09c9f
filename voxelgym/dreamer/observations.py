"""Converts sensors to the keys of DreamerV3's Minecraft task, and the other sensors to forms that its encoder reads.

The encoder takes any array of three axes for a uint8 image, and codes integers as one-hot, with one bound for all.
"""

from collections.abc import Mapping
from typing import Any

import elements
import numpy as np
from gymnasium.spaces import Box

from voxelgym.api.env import VoxelEnv
from voxelgym.sensors.registry import FIELDS, PIXEL_LABELS

FLAGS = ("is_first", "is_last", "is_terminal")
_LOGGED_ITEMS = ("log", "cobblestone", "iron_ingot", "diamond")  # those that DreamerV3's Minecraft task logs
_VITALS = {name: index for index, name in enumerate(FIELDS["vitals"])}
_METERS = {"health": _VITALS["health"], "hunger": _VITALS["food"], "breath": _VITALS["air"]}
_IMAGES = ("depth", "segmentation", *PIXEL_LABELS)
_FLOW_LEVELS = 24  # of uint8, for each unit of log(1 + pixels)
_GOAL = {name: index for index, name in enumerate(FIELDS["goal"])}
_GOAL_IDS = {"goal_verb": ("verb",), "goal_shape": ("shape",), "goal_subject": ("item", "block", "kind")}  # their sums
_GOAL_NUMBERS = [_GOAL[name] for name in ("amount", "stage", "forbidden", "progress", "active")]
_TOKEN_BASE = 32  # a token is given as two digits, which keeps its one-hot code short
_MAX_CLASSES = 512  # an integer sensor with more values than this is given as floats


def _flat_space(box: Box) -> Any:
    """Return the space of a sensor as a vector: int32 if its values can be one-hot, and otherwise float32."""
    if box.dtype.kind != "f" and box.low.min() >= 0 and box.high.max() < _MAX_CLASSES:
        return elements.Space(np.int32, (box.low.size,), 0, int(box.high.max()) + 1)
    return elements.Space(np.float32, (box.low.size,))


def _goal_spaces(box: Box) -> dict[str, Any]:
    """Return the spaces of the `goal` sensor's ids, which as floats would differ only slightly, and of its numbers."""
    spaces = {"goal": elements.Space(np.float32, (len(box.high) * len(_GOAL_NUMBERS),))}
    for key, fields in _GOAL_IDS.items():
        classes = max(int(box.high[0, _GOAL[field]]) for field in fields) + 1
        spaces[key] = elements.Space(np.int32, (len(box.high),), 0, classes)
    return spaces


def _goal_values(rows: np.ndarray) -> dict[str, Any]:
    ids = {key: sum(rows[:, _GOAL[field]].astype(np.int32) for field in fields) for key, fields in _GOAL_IDS.items()}
    return {"goal": rows[:, _GOAL_NUMBERS].ravel(), **ids}


def _levels(name: str, image: np.ndarray, box: Box) -> np.ndarray:
    """Return one of _IMAGES in the range from 0 to 255."""
    if name in ("depth", "z_depth"):
        return image * (255 / box.high)
    if name == "normals":
        return 128 + 127 * image
    if name == "flow":
        return (128 + _FLOW_LEVELS * np.sign(image) * np.log1p(np.abs(image))).clip(0, 255)
    return (image > 0) * ((image - 1) % 255 + 1) if name == "instances" else image


class Observations:
    """Converts one env's observations and infos. It remembers the episode's largest inventory.

    Attributes:
        spaces: The `elements.Space` of each key, with the reward and the flags.
    """

    def __init__(self, env: VoxelEnv, action_keys: list[str]) -> None:
        config, space = env._batch.config, env.observation_space
        self._only = None if isinstance(space, Mapping) else "rgb" if config.options.obs == "rgb" else "vector"
        self._boxes: dict[str, Any] = {self._only: space} if self._only else dict(space.items())  # type: ignore[attr-defined]
        items, names = config.counted_items, env.item_names
        self._empty_hand, self._other_item = len(items), len(items) + 1
        self._slots = {item: slot for slot, item in enumerate(items)} | {0: self._empty_hand}
        self._logged = {f"log/inventory/{name}": names.index(name) for name in _LOGGED_ITEMS if name in names}
        self._achievements = [f"log/achievement_{name}" for name in env.achievement_names]
        self._most: Any = 0
        self.spaces = {"reward": elements.Space(np.float32), **{flag: elements.Space(bool) for flag in FLAGS}}
        for name, box in self._boxes.items():
            spaces = self._spaces_of(name, box)
            for key in spaces.keys() & {*self.spaces, *action_keys}:
                raise ValueError(f"DreamerV3 would have two keys named {key!r}. Give your sensor another name.")
            self.spaces |= spaces
        outcomes = [*["log/success"] * ("success" in env._info_keys), *self._achievements]
        self.spaces |= {key: elements.Space(np.int32, (), 0, 2) for key in outcomes}

    def _spaces_of(self, name: str, box: Box) -> dict[str, Any]:
        if name == "rgb":
            return {"image": elements.Space(np.uint8, box.shape)}
        if name in _IMAGES:
            return {name: elements.Space(np.uint8, (*box.shape, 1)[:3])}
        if name == "inventory":
            counts = {key: elements.Space(np.float32, box.shape, 0) for key in ("inventory", "inventory_max")}
            return counts | {key: elements.Space(np.int64) for key in self._logged}
        if name == "vitals":
            equipped = elements.Space(np.float32, (self._other_item + 1,), 0, 1)
            return {"equipped": equipped, **{key: elements.Space(np.float32) for key in _METERS}}
        if name == "goal":
            return _goal_spaces(box)
        if name == "instruction":
            return {name: elements.Space(np.int32, (2 * box.low.size,), 0, _TOKEN_BASE)}
        return {name: _flat_space(box)}

    def convert(self, observation: Any, info: Mapping[str, Any], is_first: bool) -> dict[str, Any]:
        """Return the value of every key but the reward and the flags."""
        if is_first:
            self._most = 0
        result: dict[str, Any] = {}
        for name, value in ({self._only: observation} if self._only else observation).items():
            result |= self._values_of(name, value)
        if "success" in info:
            result["log/success"] = np.int32(info["success"])
        return result | dict(zip(self._achievements, map(np.int32, info.get("achievements", ())), strict=True))

    def _values_of(self, name: str, value: np.ndarray) -> dict[str, Any]:
        if name == "rgb":
            return {"image": value}
        if name in _IMAGES:
            return {
                name: np.rint(_levels(name, value, self._boxes[name])).astype(np.uint8).reshape(self.spaces[name].shape)
            }
        if name == "inventory":
            self._most = np.maximum(self._most, value)
            counts = {"inventory": value.astype(np.float32), "inventory_max": self._most.astype(np.float32)}
            return counts | {key: np.int64(value[slot]) for key, slot in self._logged.items()}
        if name == "vitals":
            equipped = np.zeros(self._other_item + 1, np.float32)
            equipped[self._slots.get(int(value[_VITALS["held_item"]]), self._other_item)] = 1
            return {"equipped": equipped, **{key: value[field] for key, field in _METERS.items()}}
        if name == "goal":
            return _goal_values(value)
        if name == "instruction":
            value = np.stack(np.divmod(value, _TOKEN_BASE), -1)
        return {name: value.ravel().astype(self.spaces[name].dtype)}
