"""Checks of the tables and values in a task file. Each raises ValueError, prefixed with where the fault is."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block, Kind, lookup
from voxelgym.errors import check_int, check_range, choice_error
from voxelgym.jit import Array
from voxelgym.state.events import MAX_SUBJECTS
from voxelgym.state.scenario import Range
from voxelgym.toml_files import Table, check_table, error_context

T = TypeVar("T")
INT32_MAX = 2**31 - 1
_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)
DIMENSION_MONSTERS = Kind.ZOMBIE_PIGMAN, Kind.GHAST, Kind.BLAZE, Kind.ENDERMAN, Kind.ENDER_DRAGON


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


def lookup_ids(content: ContentSet, id_enum: Any, value: Any, dimensions: bool = False) -> list[int]:
    """Return the ids for a name, for a group ("wool", "monster" or "animal"), or for a list of those.

    `id_enum` is the enum to look them up in: the Block, Item or Kind of `content`. "monster" has the
    DIMENSION_MONSTERS only with `dimensions`.
    """
    found: list[int] = []
    for name in value if isinstance(value, list) else [value]:
        word = name.lower() if isinstance(name, str) else None
        if word == "wool" and id_enum is not content.Kind:
            found += [int(member) for member in Block if member.name.endswith("_WOOL")]
        elif word in ("monster", "animal") and id_enum is content.Kind:
            members = (row["id"] for row in content.definitions.kinds.values() if row["group"] == word)
            found += [kind for kind in members if dimensions or kind not in DIMENSION_MONSTERS]
        elif word in ("monsters", "animals") and id_enum is content.Kind:
            raise choice_error("kind", name, ("monster", "animal"))
        else:
            found.append(int(lookup(id_enum, name)))
    if not 1 <= len(found) <= MAX_SUBJECTS:
        has_groups = len(found) > (len(value) if isinstance(value, list) else 1)
        hint = " A group counts as all of its members, with those of packs: name fewer, or load fewer." * has_groups
        raise ValueError(f"Expected 1 to {MAX_SUBJECTS} names, not {len(found)}.{hint}")
    return found


def fill(array: Array[T], values: Iterable[T]) -> None:
    """Copy values into a struct's array, from index 0. Later entries are left as they are."""
    for index, value in enumerate(values):
        array[index] = value
