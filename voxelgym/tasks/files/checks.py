"""Checks of a file's tables and values, whose errors say where they were found."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from voxelgym.content.ids import KINDS, Kind, lookup
from voxelgym.errors import check_choice, check_int, check_range, choice_error
from voxelgym.jit import Array
from voxelgym.state.events import MAX_SUBJECTS
from voxelgym.state.scenario import Range

T = TypeVar("T")
Table = dict[str, Any]
MOST = 2**31 - 1
_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)


@contextmanager
def reading(place: object) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def keyed(value: Any, keys: Sequence[str] | None = None, required: Sequence[str] = ()) -> Table:
    if not isinstance(value, dict):
        raise ValueError(f"Expected a table of keys and values, not {value!r:.80}.")
    for key in value if keys else ():
        check_choice("key", key, keys or ())
    for key in required:
        if key not in value:
            raise ValueError(f"The key {key!r} is missing.")
    return value


def listed(value: Any, most: int) -> list[Any]:
    if not isinstance(value, list) or len(value) > most:
        raise ValueError(f"Expected a list of at most {most:,} entries, not {value!r:.80}.")
    return value


def checked_name(what: str, value: Any) -> str:
    if not isinstance(value, str) or not _NAME.fullmatch(value):
        raise ValueError(
            f"{what} must be up to 64 letters, digits and underscores, from a letter on, not {value!r:.80}."
        )
    return value


def named_rows(file: Table, section: str, most: int, read: Callable[[Table], T]) -> dict[str, T]:
    """A section in which each row has a name of the user's choosing."""
    with reading(f"[{section}]"):
        if isinstance(file.get(section), list):
            raise ValueError(f"Give each row a name, as in [{section}.first], and not [[{section}]].")
        rows, found = keyed(file.get(section, {})), {}
        if len(rows) > most:
            raise ValueError(f"There may be {most:,} rows, not {len(rows):,}.")
        for name, row in rows.items():
            with reading(name):
                found[checked_name("A row's name", name)] = read(keyed(row))
        return found


def whole_span(row: Table, key: str, default: Any, low: int, high: int) -> Range:
    return Range(*check_range(key, row.get(key, default), low, high, check_int))


def group_of(names: Any, value: Any) -> list[int]:
    """The ids for a name, for a group's name such as "wool" or "monster", or for a list of those."""
    found: list[int] = []
    for name in value if isinstance(value, list) else [value]:
        word = name.lower() if isinstance(name, str) else None
        if word == "wool" and names is not Kind:
            found += [int(member) for member in names if member.name.endswith("_WOOL")]
        elif word in ("monster", "animal") and names is Kind:
            found += [row["id"] for row in KINDS.values() if row["group"] == word]
        elif word in ("monsters", "animals") and names is Kind:
            raise choice_error("kind", name, ("monster", "animal"))
        else:
            found.append(int(lookup(names, name)))
    if not 1 <= len(found) <= MAX_SUBJECTS:
        raise ValueError(f"Name from 1 to {MAX_SUBJECTS}, not {len(found)}.")
    return found


def fill(array: Array[T], values: Iterable[T]) -> None:
    for place, value in enumerate(values):
        array[place] = value
