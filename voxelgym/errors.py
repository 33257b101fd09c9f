"""Checks of user input, with errors that name the value and the valid choices."""

import difflib
import importlib
import operator
import os
from collections.abc import Callable, Iterable, KeysView, Mapping, Sequence, ValuesView
from decimal import Decimal
from enum import Enum
from numbers import Real
from types import ModuleType
from typing import Any

_MOST_CHOICES_SHOWN = 40


class UnknownOptionError(ValueError, TypeError):
    """A keyword that is no option. It is a TypeError too, which is how libraries learn that a keyword is not taken."""


def is_sequence(value: Any) -> bool:
    """Tell whether a value has items in order: a list, tuple, range, array, tensor or config list, but not text."""
    if isinstance(value, Sequence | KeysView | ValuesView):
        return not isinstance(value, str | bytes | bytearray)
    return getattr(value, "ndim", 0) > 0


def scalar(value: Any) -> Any:
    """Convert a number, bool or word of another library to Python's own type. Anything else is returned as it is."""
    if value is None or type(value) in (int, float, str, bool):
        return value
    if isinstance(value, Enum):
        return value.value if isinstance(value, int) or isinstance(value.value, str) else value.name
    if hasattr(value, "ndim"):
        return value.item() if value.ndim == 0 else value
    if isinstance(value, Decimal):
        return float(value)
    if (type(value).__module__, type(value).__name__) == ("torch", "device"):
        return str(value)
    return operator.index(value) if hasattr(value, "__index__") else value


def plain(value: Any) -> Any:
    """Convert a value to what JSON holds, where it can be: dicts, lists, tuples, text, numbers and bools."""
    if isinstance(value, Mapping):
        return {scalar(key): plain(part) for key, part in value.items()}
    if is_sequence(value):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    if isinstance(value, os.PathLike):  # a bare name, such as Path("flat"), must stay a path
        return os.path.join(os.curdir * (not os.path.dirname(value)), value)
    return scalar(value)


def choice_error(what: str, value: object, choices: Iterable[object]) -> ValueError:
    """The error for a value that is none of the choices."""
    names = [str(choice) for choice in choices]
    folded = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(value.lower()[:200], folded, n=1) if isinstance(value, str) else []
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    shown = ", ".join(names[:_MOST_CHOICES_SHOWN]) or "none"
    more = f" and {len(names) - _MOST_CHOICES_SHOWN} more" if len(names) > _MOST_CHOICES_SHOWN else ""
    return ValueError(f"Unknown {what} {value!r:.200}.{hint} Valid choices: {shown}{more}.")


def check_choice(what: str, value: Any, choices: Iterable[str]) -> str:
    """The choice that the value is, in any letter case unless the choices differ only in that."""
    names, value = list(choices), scalar(value)
    folded = {name.lower(): name for name in names}
    if not isinstance(value, str) or value.lower() not in folded:
        raise choice_error(what, value, names)
    return value if value in names else folded[value.lower()]


def check_int(what: str, value: Any, low: int, high: int) -> int:
    value = scalar(value)
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return value


def check_float(what: str, value: Any, low: float, high: float) -> float:
    value = scalar(value)
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise ValueError(f"{what} must be a number from {low:,} to {high:,}, not {value!r}.")
    return float(value)


def check_range(
    what: str, value: Any, low: Any, high: Any, check: Callable[[str, Any, Any, Any], Any] = check_float
) -> tuple[Any, Any]:
    """The ends of a range that is given as [least, most], or as one value."""
    if not is_sequence(value):
        return (check(what, value, low, high),) * 2
    least, most = (check(what, end, low, high) for end in check_sequence(f"The range {what}", value, "least", "most"))
    if least > most:
        raise ValueError(f"The range {what} = {list(plain(value))} is empty. Did you mean {list(plain(value))[::-1]}?")
    return least, most


def check_bool(what: str, value: Any) -> bool:
    if not isinstance(scalar(value), bool):
        raise ValueError(f"{what} must be True or False, not {value!r}.")
    return bool(value)


def check_sequence(what: str, value: Any, *names: str) -> tuple[Any, ...]:
    """The parts of a value such as (x, y, z)."""
    if not is_sequence(value) or len(value) != len(names):
        raise ValueError(f"{what} must be ({', '.join(names)}), not {value!r:.200}.")
    return tuple(value)


def require(module: str, purpose: str, extra: str) -> ModuleType:
    """Imports an optional dependency. If that fails, a one-line ImportError says why and what to install."""
    try:
        return importlib.import_module(module)
    except Exception as error:  # a broken install also raises OSError, AttributeError and others
        advice = f"voxelgym with its [{extra}] extra."
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise ImportError(f"{purpose} needs {module}: install {advice}") from error
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ImportError(
            f"{purpose} needs {module}, which failed to import ({cause}). For versions that work together, "
            f"install {advice}"
        ) from error
