"""Validation of user input, with errors that name the value and the valid choices, and imports of optional packages.

Each `check_*` function returns the value as a plain Python type, or raises ValueError. `what` names it in the error.
"""

import difflib
import importlib
import operator
import os
from collections.abc import Callable, Iterable, KeysView, Mapping, Sequence, ValuesView
from decimal import Decimal
from enum import Enum, IntEnum
from numbers import Real
from types import ModuleType
from typing import Any

_MAX_CHOICES_SHOWN = 40


class UnknownOptionError(ValueError, TypeError):
    """An unknown keyword argument. It is also a TypeError, which libraries catch to detect unsupported ones."""


def is_sequence(value: Any) -> bool:
    """Return whether a value has items in order: a list, tuple, range, array, tensor or config list, but no string."""
    if type(value) in (int, float, list):  # the common cases, for which `isinstance` of an ABC is slow
        return type(value) is list
    if isinstance(value, Sequence | KeysView | ValuesView):
        return not isinstance(value, str | bytes | bytearray)
    return getattr(value, "ndim", 0) > 0


def scalar(value: Any) -> Any:
    """Convert a number, bool, string, enum or device of another library to a Python type. Leave others as is."""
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
    """Convert a value recursively to JSON's types where possible: dicts, lists, tuples, strings and numbers."""
    if isinstance(value, Mapping):
        return {_plain_key(key): _plain_entry(key, part) for key, part in value.items()}
    if is_sequence(value):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    if isinstance(value, os.PathLike):  # a bare name, such as Path("flat"), must stay a path
        return os.path.join(os.curdir * (not os.path.dirname(value)), value)
    return scalar(value)


def _plain_key(key: Any) -> Any:
    """Convert a mapping's key. One such as `Item.COAL` becomes its name, since JSON would make text of its number."""
    return key.name.lower() if isinstance(key, IntEnum) else scalar(key)


def _plain_entry(key: Any, value: Any) -> Any:
    """Convert a mapping's value. A seed pool's range may be too long to list, so it becomes the option's text."""
    if isinstance(value, range) and str(key).lower() == "seed_pool":
        return f"{value.start}:{value.stop}" + f":{value.step}" * (value.step != 1)
    return plain(value)


def choice_error(what: str, value: object, choices: Iterable[object]) -> ValueError:
    """Return the error for a value that is none of the choices. It lists them, and suggests the nearest."""
    names = [str(choice) for choice in choices]
    folded = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(value.lower()[:200], folded, n=1) if isinstance(value, str) else []
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    shown = ", ".join(names[:_MAX_CHOICES_SHOWN]) or "none"
    more = f" and {len(names) - _MAX_CHOICES_SHOWN} more" if len(names) > _MAX_CHOICES_SHOWN else ""
    return ValueError(f"Unknown {what} {value!r:.200}.{hint} Valid choices: {shown}{more}.")


def check_choice(what: str, value: Any, choices: Iterable[str]) -> str:
    """Return the choice that matches the value. Letter case is ignored, unless choices differ only in case."""
    names, value = list(choices), scalar(value)
    if type(value) is str and value in names:
        return value
    folded = {name.lower(): name for name in names}
    if not isinstance(value, str) or value.lower() not in folded:
        raise choice_error(what, value, names)
    return value if value in names else folded[value.lower()]


def check_int(what: str, value: Any, low: int, high: int) -> int:
    """Return an integer from `low` to `high` inclusive. Floats and bools are refused."""
    value = value if type(value) is int else scalar(value)
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return value


def check_float(what: str, value: Any, low: float, high: float) -> float:
    """Return a number from `low` to `high` inclusive, as a float. NaN and bools are refused."""
    if type(value) in (int, float) and low <= value <= high:
        return float(value)
    value = scalar(value)
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise ValueError(f"{what} must be a number from {low:,} to {high:,}, not {value!r}.")
    return float(value)


def check_range(
    what: str, value: Any, low: Any, high: Any, check: Callable[[str, Any, Any, Any], Any] = check_float
) -> tuple[Any, Any]:
    """Return the two ends of a range that is given as [least, most] or as one value. `check` validates each end."""
    if not is_sequence(value):
        return (check(what, value, low, high),) * 2
    least, most = (check(what, end, low, high) for end in check_sequence(f"The range {what}", value, "least", "most"))
    if least > most:
        raise ValueError(f"The range {what} = {list(plain(value))} is empty. Did you mean {list(plain(value))[::-1]}?")
    return least, most


def check_bool(what: str, value: Any) -> bool:
    """Return a bool. Other truthy and falsy values, such as 0 and 1, are refused."""
    if type(value) is not bool and not isinstance(scalar(value), bool):
        raise ValueError(f"{what} must be True or False, not {value!r}.")
    return bool(value)


def check_sequence(what: str, value: Any, *names: str) -> tuple[Any, ...]:
    """Return the items of a sequence that must have one for each of `names`, such as "x", "y", "z"."""
    if not is_sequence(value) or len(value) != len(names):
        raise ValueError(f"{what} must be ({', '.join(names)}), not {value!r:.200}.")
    return tuple(value)


def require(module: str, purpose: str, extra: str) -> ModuleType:
    """Import an optional dependency, or raise a one-line ImportError that names the cause and the extra to install."""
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
