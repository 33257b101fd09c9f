"""A task's tables as bytes: compact, immutable, and the key of the caches that make similar tasks quick to read."""

import functools
import json
import marshal
from typing import Any

from voxelgym.toml_files import Table

Encoded = tuple[tuple[str, bytes], ...]  # each top-level key, in alphabetical order, with its encoded value
_VERSION = 2  # of marshal's format: the last in which equal values always give equal bytes


def encode_value(value: Any) -> bytes:
    """Encode dicts, lists, text, numbers, bools and None. Anything else, such as a path, becomes text."""
    try:
        return marshal.dumps(value, _VERSION)
    except ValueError:
        return marshal.dumps(json.loads(json.dumps(value, default=str)), _VERSION)


def decode_value(data: bytes) -> Any:
    """Return a new copy of a value from `encode_value`. It is never given bytes from a file or the network."""
    return marshal.loads(data)


@functools.lru_cache(256)
def _shared(key: str, data: bytes) -> tuple[str, bytes]:
    """Return one object for equal entries, so that tasks store what they have in common once."""
    return key, data


def encode_tables(tables: Table, parent: Encoded = ()) -> Encoded:
    """Encode a task's merged tables. What it took unchanged from `shared_tables(parent)` is not encoded again."""
    inherited = shared_tables(parent)
    entries = {entry[0]: entry for entry in parent if tables.get(entry[0]) is inherited[entry[0]]}
    keys = sorted(tables.keys() - {"extends"})
    return tuple([entries.get(key) or _shared(key, encode_value(tables[key])) for key in keys])


def decode_tables(encoded: Encoded) -> Table:
    """Return a task's tables as a new dict, which extends nothing."""
    return {key: decode_value(data) for key, data in encoded}


@functools.lru_cache(32)
def shared_tables(encoded: Encoded) -> Table:
    """Return the tables of a task that others extend. They are shared between calls, and must not be changed."""
    return decode_tables(encoded)


def select(encoded: Encoded, *keys: str) -> Encoded:
    """Return the entries that have these keys."""
    return tuple([entry for entry in encoded if entry[0] in keys])
