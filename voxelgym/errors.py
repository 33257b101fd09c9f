"""Checks of user input, with errors that name the value and the valid choices."""

import difflib
import importlib
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np

_MOST_CHOICES_SHOWN = 40


def unknown(what: str, value: object, choices: Iterable[object]) -> ValueError:
    """The error for a value that is none of the choices."""
    names = [str(choice) for choice in choices]
    folded = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(value.lower()[:200], folded, n=1) if isinstance(value, str) else []
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    shown = ", ".join(names[:_MOST_CHOICES_SHOWN]) or "none"
    more = f" and {len(names) - _MOST_CHOICES_SHOWN} more" if len(names) > _MOST_CHOICES_SHOWN else ""
    return ValueError(f"Unknown {what} {value!r:.200}.{hint} Valid choices: {shown}{more}.")


def choice(what: str, value: Any, choices: Iterable[str]) -> str:
    """The choice that the value is, in any letter case unless the choices differ only in that."""
    names = list(choices)
    folded = {name.lower(): name for name in names}
    if not isinstance(value, str) or value.lower() not in folded:
        raise unknown(what, value, names)
    return value if value in names else folded[value.lower()]


def whole(what: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def number(what: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise ValueError(f"{what} must be a number from {low:,} to {high:,}, not {value!r}.")
    return float(value)


def span(
    what: str, value: Any, low: Any, high: Any, check: Callable[[str, Any, Any, Any], Any] = number
) -> tuple[Any, Any]:
    """The ends of a range that is given as [least, most], or as one value."""
    if not isinstance(value, list | tuple):
        return (check(what, value, low, high),) * 2
    least, most = (check(what, end, low, high) for end in sequence(f"The range {what}", value, "least", "most"))
    if least > most:
        raise ValueError(f"The range {what} = {list(value)} is empty. Did you mean {list(value)[::-1]}?")
    return least, most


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
