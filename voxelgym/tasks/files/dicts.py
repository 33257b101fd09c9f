"""Reading a task that is given in Python, as a mapping with the keys of a task file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from voxelgym.content.ids import member_name
from voxelgym.errors import is_sequence, plain, scalar
from voxelgym.tasks.files.encoding import encode_tables, shared_tables
from voxelgym.tasks.files.loading import FORMAT, LONGEST_CHAIN, check_format, extended
from voxelgym.tasks.files.packs import EnvPacks, content_for
from voxelgym.tasks.files.task import TaskFile, decode_task, parse_task
from voxelgym.toml_files import Table, error_context

DEFAULT_NAME = "Task"
_LONGEST_LIST = 1 << 20
_SCALARS = frozenset({str, int, float, bool, type(None)})


def _table(mapping: Mapping[Any, Any], lower: bool = True) -> Table:
    """Return a copy of a mapping as TOML would give it, with keys in lower case except for the symbols of a legend."""
    table = {}
    for key, value in mapping.items():
        name = key if type(key) is str else str(next(iter(plain({key: None}))))
        if (name := name.lower() if lower else name) in table:
            raise ValueError(f"The key {name!r} is there twice, in different letter case.")
        if type(value) in _SCALARS:
            table[name] = value
        elif type(value) is dict or (type(value) is not list and isinstance(value, Mapping)):
            table[name] = _table(value, name != "legend")
        elif name == "seed_pool" and isinstance(value, range):  # it may be too long to list
            table |= plain({name: value})
        else:
            table[name] = _value(value)
    return table


def _value(value: Any) -> Any:
    """Return a copy of a value in the types that TOML gives, or raise ValueError if it is not data."""
    if is_sequence(value):
        if len(value[: _LONGEST_LIST + 1] if type(value) is range else value) > _LONGEST_LIST:
            raise ValueError(f"A list may have at most {_LONGEST_LIST:,} entries.")
        return [part if type(part) in _SCALARS else _value(part) for part in value]
    if isinstance(value, Mapping):
        return _table(value)
    if not isinstance(converted := plain(member_name(value)), str | int | float | None):
        raise ValueError(
            f"A task holds only dicts, lists, text, numbers and bools, not {value!r:.80}. "
            "Functions and extensions are options of the env."
        )
    return converted


def read_dict(
    task: Mapping[Any, Any],
    load_parent: Callable[[Any], TaskFile],
    folder: Path,
    packs: EnvPacks | None,
    depth: int = 1,
) -> TaskFile:
    """Check a task that is a mapping. Later changes to the mapping do not affect the result.

    Args:
        task: It has the keys of a task file, but `format` and `name` may be left out.
        load_parent: Loads the task that `extends` names. A mapping there is read by this function.
        folder: What the relative paths of a saved world and of packs start from.
        packs: Those of the env that it is for, if they are known.
        depth: The number of mappings in the chain of `extends`, from the user's up to this one.

    Raises:
        ValueError: If it is not a valid task.
    """
    own, parents = {}, []
    for key, value in task.items():
        if type(key) is not str or key.lower() != "extends":
            own[key] = value
        else:
            parents.append(value)
    with error_context(f"The task {name!r:.80}" if isinstance(name := scalar(own.get("name")), str) else "The task"):
        try:
            tables = {"format": FORMAT, "name": DEFAULT_NAME} | check_format(_table(own))
        except RecursionError:
            raise ValueError("Its dicts or lists are nested too deeply, or contain themselves.") from None
        if len(parents) > 1:
            raise ValueError("The key 'extends' is there twice, in different letter case.")
        with error_context("extends"):
            if parents and depth == LONGEST_CHAIN:
                raise ValueError(f"A chain of tasks that extend each other may be {LONGEST_CHAIN} long.")
            if parents and isinstance(parents[0], Mapping):
                inherited = read_dict(parents[0], load_parent, folder, packs, depth + 1).tables
            else:
                inherited = load_parent(parents[0]).tables if parents else ()
        merged = extended(shared_tables(inherited), tables, folder)
        content, encoded = content_for(merged, packs), encode_tables(merged, inherited)
        return parse_task(content, merged, encoded) if depth == 1 else decode_task(content, encoded)
