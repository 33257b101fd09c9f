"""Checks of the tables and values in a task file. Each raises ValueError, prefixed with where the fault is."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from voxelgym.content.ids import KINDS, Kind, lookup
from voxelgym.errors import check_choice, check_int, check_range, choice_error
from voxelgym.jit import Array
from voxelgym.state.events import MAX_SUBJECTS
from voxelgym.state.scenario import Range

T = TypeVar("T")
Table = dict[str, Any]  # a parsed TOML table
INT32_MAX = 2**31 - 1
_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)


class error_context:
    """Prefix any ValueError raised in the block with `where`: a file, a section or a key."""

    __slots__ = ("_where",)

    def __init__(self, where: object) -> None:
        self._where = where

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            raise ValueError(f"{self._where}: {error}") from None


def check_table(value: Any, keys: Sequence[str] | None = None, required: Sequence[str] = ()) -> Table:
    """Check that a value is a table with the `required` keys and none outside `keys` (if given), and return it."""
    if not isinstance(value, dict):
        raise ValueError(f"Expected a table of keys and values, not {value!r:.80}.")
    if keys:
        for key in value:
            if key not in keys:
                check_choice("key", key, keys)
    for key in required:
        if key not in value:
            raise ValueError(f"The key {key!r} is missing.")
    return value


def check_list(value: Any, most: int) -> list[Any]:
    """Check that a value is a list of at most `most` entries, and return it."""
    if not isinstance(value, list) or len(value) > most:
        raise ValueError(f"Expected a list of at most {most:,} entries, not {value!r:.80}.")
    return value


def check_name(what: str, value: Any) -> str:
    """Check that a value is an identifier of up to 64 ASCII characters that starts with a letter, and return it."""
    if not isinstance(value, str) or not _NAME.fullmatch(value):
        raise ValueError(
            f"{what} must be up to 64 letters, digits and underscores, starting with a letter, not {value!r:.80}."
        )
    return value


def read_named_rows(file: Table, section: str, most: int, read: Callable[[Table], T]) -> dict[str, T]:
    """Read a section whose rows have names of the user's choosing, and return `read(row)` by name.

    A missing section has no rows. More than `most` rows is an error.
    """
    if section not in file:
        return {}
    with error_context(f"[{section}]"):
        if isinstance(file[section], list):
            raise ValueError(f"Give each row a name, as in [{section}.first], and not [[{section}]].")
        rows, found = check_table(file[section]), {}
        if len(rows) > most:
            raise ValueError(f"There may be {most:,} rows, not {len(rows):,}.")
        for name, row in rows.items():
            with error_context(name):
                found[check_name("A row's name", name)] = read(check_table(row))
        return found


def read_int_range(row: Table, key: str, default: Any, low: int, high: int) -> Range:
    """Read `row[key]`, an int or [least, most] within `low` to `high`, as a `Range`."""
    if type(value := row.get(key, default)) is int and low <= value <= high:
        return Range(value, value)
    return Range(*check_range(key, value, low, high, check_int))


def lookup_ids(id_enum: Any, value: Any) -> list[int]:
    """Return the ids for a name, for a group ("wool", "monster" or "animal"), or for a list of those.

    `id_enum` is the enum to look them up in: Block, Item or Kind.
    """
    found: list[int] = []
    for name in value if isinstance(value, list) else [value]:
        word = name.lower() if isinstance(name, str) else None
        if word == "wool" and id_enum is not Kind:
            found += [int(member) for member in id_enum if member.name.endswith("_WOOL")]
        elif word in ("monster", "animal") and id_enum is Kind:
            found += [row["id"] for row in KINDS.values() if row["group"] == word]
        elif word in ("monsters", "animals") and id_enum is Kind:
            raise choice_error("kind", name, ("monster", "animal"))
        else:
            found.append(int(lookup(id_enum, name)))
    if not 1 <= len(found) <= MAX_SUBJECTS:
        raise ValueError(f"Expected 1 to {MAX_SUBJECTS} names, not {len(found)}.")
    return found


def fill(array: Array[T], values: Iterable[T]) -> None:
    """Copy values into a struct's array, from index 0. Later entries are left as they are."""
    for index, value in enumerate(values):
        array[index] = value
