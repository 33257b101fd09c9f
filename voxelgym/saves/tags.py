"""Reads single tags from an NBT compound, checking their types and ranges."""

import math
from typing import Any

import numpy as np

from voxelgym.saves.nbt import Compound

EXTRA_TAG = "voxelgym"  # the name of the child compound that holds whatever Minecraft has no tag for
FORMAT = 1  # the version of those extra tags
DIMENSIONS_FORMAT = 2  # that of a world with dimensions, which a reader of format 1 must refuse

_NAMES = {dict: "a compound", list: "a list", str: "text", bytes: "a byte array", int: "a whole number"}


class TagError(ValueError):
    """One tag of a compound is missing or has a bad value."""

    def __init__(self, compound: Compound, name: str, problem: str) -> None:
        super().__init__(f"The tag {name} {problem}.")
        self._compound, self._name = compound, name

    def delete_tag(self) -> bool:
        """Delete the tag from its compound, and return whether it was there."""
        return self._compound.pop(self._name, None) is not None


def tag(compound: Compound, name: str, kind: type, default: Any = None) -> Any:
    """Return a tag of the given type. With no default, it must be there."""
    if name not in compound and default is None:
        raise TagError(compound, name, "is missing")
    value = compound.get(name, default)
    if not isinstance(value, kind):
        raise TagError(compound, name, f"should be {_NAMES[kind]}, not {value!r:.40}")
    return value


def _finite(compound: Compound, name: str, value: Any) -> Any:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise TagError(compound, name, f"should hold a number, not {value!r:.40}")
    return value


def clamped(compound: Compound, name: str, low: Any, high: Any, default: Any = 0) -> Any:
    """Return a numeric tag clamped from `low` to `high`, as the type of `low`. Raises TagError unless it is finite."""
    return type(low)(min(max(_finite(compound, name, compound.get(name, default)), low), high))


def numbers(compound: Compound, name: str, count: int, default: list[float] | None = None) -> list[float]:
    """Return a list tag of exactly `count` finite numbers, as floats. With no default, it must be there."""
    values = tag(compound, name, list, default)
    if len(values) != count:
        raise TagError(compound, name, f"should hold {count} numbers, not {len(values)}")
    return [float(_finite(compound, name, value)) for value in values]


def compounds(compound: Compound, name: str) -> list[Compound]:
    """Return a list tag of compounds, which is empty if the tag is missing."""
    values = tag(compound, name, list, [])
    if values and not isinstance(values[0], dict):
        raise TagError(compound, name, f"should list compounds, not {values[0]!r:.40}")
    return values


def extra_tags(compound: Compound) -> Compound:
    """Return the child compound of voxelgym's extra tags, which is empty if there is none."""
    return tag(compound, EXTRA_TAG, dict, {})


def exact_value(rounded: float, extra: Compound, name: str, tolerance: float) -> float:
    """Return the exact value in our tag `name`, for one that Minecraft's tag holds as `rounded`.

    If they differ by `tolerance` or more, another program has changed Minecraft's tag, so `rounded` is returned.
    """
    exact = float(_finite(extra, name, extra.get(name, rounded)))
    return exact if abs(exact - rounded) < tolerance else rounded


def short(value: float) -> np.int16:
    """Return a number rounded up and clamped to an NBT short."""
    return np.int16(min(max(math.ceil(value), -(2**15)), 2**15 - 1))
