"""Checked reading of a compound's tags."""

import math
from typing import Any

import numpy as np

from voxelgym.saves.nbt import Compound

OURS = "voxelgym"  # the one tag under which a compound keeps what Minecraft's have no place for
FORMAT = 1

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
    """A number of the type of `low`, brought within the range that the rules can take."""
    return type(low)(min(max(_finite(compound, name, compound.get(name, default)), low), high))


def numbers(compound: Compound, name: str, count: int, default: list[float] | None = None) -> list[float]:
    values = tag(compound, name, list, default)
    if len(values) != count:
        raise TagError(compound, name, f"should hold {count} numbers, not {len(values)}")
    return [float(_finite(compound, name, value)) for value in values]


def compounds(compound: Compound, name: str) -> list[Compound]:
    values = tag(compound, name, list, [])
    if values and not isinstance(values[0], dict):
        raise TagError(compound, name, f"should list compounds, not {values[0]!r:.40}")
    return values


def ours(compound: Compound) -> Compound:
    return tag(compound, OURS, dict, {})


def refined(rough: float, extra: Compound, name: str, tolerance: float) -> float:
    """Our exact figure for one that Minecraft's tag rounds, unless another program has since changed that tag."""
    exact = float(_finite(extra, name, extra.get(name, rough)))
    return exact if abs(exact - rough) < tolerance else rough


def short(value: float) -> np.int16:
    return np.int16(min(max(math.ceil(value), -(2**15)), 2**15 - 1))
