"""Checks of user input, with errors that name the value and the valid choices."""

import difflib
import importlib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np

_MOST_CHOICES_SHOWN = 40


def unknown(what: str, value: object, choices: Iterable[object]) -> ValueError:
    """The error for a value that is none of the choices."""
    names = [str(choice) for choice in choices]
    nearest = difflib.get_close_matches(value.lower(), names, n=1) if isinstance(value, str) else []
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    shown = ", ".join(names[:_MOST_CHOICES_SHOWN]) or "none"
    more = f" and {len(names) - _MOST_CHOICES_SHOWN} more" if len(names) > _MOST_CHOICES_SHOWN else ""
    return ValueError(f"Unknown {what} {value!r}.{hint} Valid choices: {shown}{more}.")


def choice(what: str, value: Any, choices: Iterable[str]) -> str:
    names = list(choices)
    if not isinstance(value, str) or value not in names:
        raise unknown(what, value, names)
    return value


def whole(what: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def number(what: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value) or not low <= float(value) <= high:
        raise ValueError(f"{what} must be a number from {low:,} to {high:,}, not {value!r}.")
    return float(value)


def boolean(what: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{what} must be True or False, not {value!r}.")
    return bool(value)


def sequence(what: str, value: Any, *names: str) -> tuple[Any, ...]:
    """The parts of a value such as (x, y, z)."""
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if not listed or len(value) != len(names):
        raise ValueError(f"{what} must be ({', '.join(names)}), not {value!r}.")
    return tuple(value)


def require(module: str, purpose: str, extra: str) -> ModuleType:
    """Imports an optional dependency, or says in one line what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {module}: install voxelgym with its [{extra}] extra.") from error
