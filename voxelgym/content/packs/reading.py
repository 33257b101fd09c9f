"""Reads a content pack's folder into a `Pack`. Nothing in the folder is run, and nothing outside it is opened."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voxelgym.content.packs import keys
from voxelgym.content.packs.pictures import file_in, read_png
from voxelgym.content.packs.records import PackRecord, lacking_pack
from voxelgym.content.tables import SKIN_HEIGHT, SKIN_WIDTH, TEXTURE_SIZE
from voxelgym.errors import check_int, is_sequence
from voxelgym.toml_files import Table, check_table, error_context, lower_keys, read_toml

FORMAT = 1  # the latest version of the file format
FILE_NAME = "pack.toml"
MAX_PACKS = 32  # in one env
_MAX_ROWS = 512  # in one table; `merging` has the lower limits on what all packs add
MAX_NAME = 60  # characters


@dataclass(frozen=True)
class Pack:
    """One pack as it was read, with each value checked and each picture's pixels in place of its file name."""

    name: str  # for messages
    folder: Path
    digest: str  # a hash of `tables`
    tables: dict[str, Table] = field(repr=False, compare=False)  # the rows by name, for each of `keys.SECTIONS`

    def where(self, section: str, row: str) -> str:
        """Return the file and the row, to start an error message with."""
        return f"{self.folder / FILE_NAME}: [{section}.{row}]"

    def pinned(self) -> dict[str, str]:
        """Return an entry for the option `packs` that loads this very version or fails, for a stored env spec."""
        return {"folder": str(self.folder), "name": self.name, "digest": self.digest}

    def __deepcopy__(self, memo: Any) -> "Pack":
        return self


def _with_pixels(folder: Path, section: str, texture: str | dict[str, str]) -> Any:
    """Return the value of a row's `texture` with each file's pixels in place of its name."""
    if isinstance(texture, dict):
        return {face: _with_pixels(folder, section, file) for face, file in texture.items()}
    size = (SKIN_WIDTH, SKIN_HEIGHT) if section == "entities" else (TEXTURE_SIZE, TEXTURE_SIZE)
    with error_context(f"texture {texture!r:.200}"):
        return read_png(folder, texture, *size)


def _read_section(folder: Path, section: str, value: Any) -> Table:
    with error_context(f"[{section}]"):
        if isinstance(value, list):
            raise ValueError(f"Give each row a name, as in [{section}.ruby], and not [[{section}]].")
        if len(check_table(value)) > _MAX_ROWS:
            raise ValueError(f"There may be {_MAX_ROWS} rows, and {list(value)[_MAX_ROWS]!r:.80} is one too many.")
    rows: Table = {}
    for key, given in value.items():
        with error_context(f"[{section}.{key:.80}]"):
            name = keys.symbol("A symbol", key) if section == "symbols" else keys.name("A row's name", key)
            if name in rows:
                raise ValueError("It is there twice, in different spellings.")
            row = rows[name] = keys.SECTIONS[section](name, given)
            if isinstance(row, dict) and row.get("texture"):
                row["texture"] = _with_pixels(folder, section, row["texture"])
    return rows


def _checked_file(folder: Path) -> Table:
    """Return the file's tables, after checking its format and its top-level keys."""
    try:
        file = lower_keys(read_toml(file_in(folder, FILE_NAME), "A pack's file"))
    except OSError as error:
        raise ValueError(f"It cannot be read: {error.strerror}.") from None
    if type(file.get("format")) is int and file["format"] > FORMAT:
        raise ValueError(f"It has format {file['format']}, and this voxelgym reads up to {FORMAT}. Upgrade voxelgym.")
    check_table(file, ["format", "name", "description", *keys.SECTIONS], required=["format"])
    check_int("format", file["format"], 1, FORMAT)
    name = file.setdefault("name", folder.name[:MAX_NAME] or "pack")
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise ValueError(f"name must be text of 1 to {MAX_NAME} characters, not {name!r:.80}.")
    return file


def read_pack(source: str | os.PathLike[str]) -> Pack:
    """Read a pack from its folder or its pack.toml. Raises ValueError, naming the file and the row, for any fault."""
    given = Path(os.path.abspath(os.path.expanduser(source)))
    folder = Path(os.path.realpath(given.parent if given.name.lower() == FILE_NAME and not given.is_dir() else given))
    if not os.path.isdir(folder):
        lack = f"Give a folder that holds {FILE_NAME}" if os.path.exists(folder) else "There is no such folder"
        raise ValueError(f"Cannot load the content pack {given}. {lack}.")
    with error_context(folder / FILE_NAME):
        file = _checked_file(folder)
        tables = {section: _read_section(folder, section, file.get(section, {})) for section in keys.SECTIONS}
    filled = {section: rows for section, rows in tables.items() if rows}
    return Pack(file["name"], folder, hashlib.sha256(repr(filled).encode()).hexdigest()[:16], tables)


def _read_pinned(entry: Mapping[str, str]) -> Pack:
    """Read the pack that the result of `Pack.pinned` stands for."""
    needed, folder = PackRecord(entry["name"], entry["digest"]), entry["folder"]
    if not os.path.isdir(folder):
        raise lacking_pack("This env", needed, f"there is no folder {folder}")
    if (pack := read_pack(folder)).digest != needed.digest:
        raise lacking_pack("This env", needed, f"{folder} holds another version of it")
    return pack


def _read_entry(what: str, entry: Any) -> Pack:
    if isinstance(entry, Pack):
        return entry
    if isinstance(entry, Mapping) and all(isinstance(entry.get(key), str) for key in ("folder", "name", "digest")):
        return _read_pinned(entry)
    if not isinstance(entry, str | os.PathLike) or not entry or "\0" in str(entry):
        raise ValueError(f"{what} must be a list of folders, and {entry!r:.200} is not the path of one.")
    return read_pack(entry)


def read_packs(what: str, value: Any) -> tuple[Pack, ...]:
    """Return the packs in a list of folders, or in one folder, without repeats. None gives no packs."""
    entries = () if value is None else value if is_sequence(value) else [value]
    if len(entries) > MAX_PACKS:
        raise ValueError(f"{what} may list {MAX_PACKS} folders, not {len(entries):,}.")
    return tuple({pack.digest: pack for pack in (_read_entry(what, entry) for entry in entries)}.values())
