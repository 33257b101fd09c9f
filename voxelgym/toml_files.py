"""Reading the TOML files that users write, which are task files and content packs, and checking their tables."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from voxelgym.errors import check_choice

Table = dict[str, Any]  # a parsed TOML table
LARGEST_FILE = 1 << 20  # bytes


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


def lower_keys(table: Table) -> Table:
    """Return a table with its own keys in lower case. Raises ValueError if two are then the same."""
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        key = Counter(key.lower() for key in table).most_common(1)[0][0]
        raise ValueError(f"The key {key!r} is there twice, in different letter case.")
    return lowered


def _text_of(data: bytes) -> str:
    """Decode UTF-8, or UTF-16 with a byte order mark, and make every line end a line feed."""
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"The file is not UTF-8 text ({error}). Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _parsed(text: str) -> Table:
    """Parse TOML. An error quotes its line in ASCII escapes, so that a no-break space or a curly quote shows."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        position = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(position[1]) - 1 if position else -1]
        hint = " Write true and false in lower case." * bool(re.search(r"= *(True|False|TRUE|FALSE)\b", line))
        raise ValueError(f"It is not valid TOML. {error}: {line!a:.120}.{hint}") from None


def read_toml(path: Path, what: str) -> Table:
    """Parse a file, which an error calls `what`. Raises ValueError for its contents, and OSError for the rest."""
    with path.open("rb") as stream:
        data = stream.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise ValueError(f"{what} may hold at most {LARGEST_FILE:,} bytes.")
    try:
        return _parsed(_text_of(data))
    except RecursionError:
        raise ValueError("Its tables or lists are nested too deeply.") from None
