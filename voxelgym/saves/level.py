"""Finds and reads a world's level.dat."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from voxelgym.saves import formats, nbt
from voxelgym.saves.formats import LEVEL
from voxelgym.saves.nbt import Compound, ReadBudget
from voxelgym.saves.tags import DIMENSIONS_FORMAT, EXTRA_TAG, FORMAT, extra_tags, tag

AnyPath = str | os.PathLike[str]


def as_path(path: AnyPath) -> Path:
    """Return a Path, or raise ValueError if the argument is empty or is not a path."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ValueError(f"A saved world is named by the path of a folder, not {path!r}.")
    return Path(os.fsdecode(path))


def previous_folder(folder: Path) -> Path:
    """Return where the old world is kept during a save, on a system that cannot swap two folders in one step."""
    return folder.with_name(f".{folder.name}.previous")


def locate_world(path: AnyPath) -> Path:
    """Return the world's resolved folder, or the old world's if a save was killed between its two renames."""
    folder = as_path(path).expanduser().resolve()
    if folder.name and previous_folder(folder).is_dir():
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return previous_folder(folder)
    return folder


def is_world(path: AnyPath) -> bool:
    """Return whether the folder holds a level.dat."""
    return (locate_world(path) / LEVEL).is_file()


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Turn a ValueError or OSError into a ValueError that names this file."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {path}. {error}") from None
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None


def read_root(path: Path, budget: ReadBudget | None = None) -> Compound:
    """Return an NBT file's root compound, charging `budget`. Strings that cannot be decoded are left as bytes."""
    if not path.is_file():  # a pipe would block
        raise ValueError("It is not a file.")
    with path.open("rb") as stream:
        data = stream.read(min(path.stat().st_size, nbt.MAX_FILE_BYTES) + 1)
    return nbt.loads(data, budget, keep_bad_text=True)[1]


def has_dimensions(data: Compound) -> bool:
    """Return whether the Data tag of a level.dat is that of a voxelgym world with dimensions."""
    return "Dimensions" in extra_tags(data)


def saved_with_dimensions(path: AnyPath) -> bool:
    """Return whether a folder holds a voxelgym world with dimensions. Raise ValueError if its level.dat is damaged."""
    return is_world(path) and has_dimensions(read_level(locate_world(path) / LEVEL))


def _is_known_format(data: Compound) -> bool:
    return bool(tag(extra_tags(data), "Format", int) == (DIMENSIONS_FORMAT if has_dimensions(data) else FORMAT))


def _checked_data(root: Compound) -> Compound:
    """Return the Data tag, after checking the tags that decide the terrain, for which no default would be right."""
    if "Data" not in root:
        raise ValueError(f"It is NBT, but not the {LEVEL} of a world: it has no tag Data.")
    data = tag(root, "Data", dict)
    tag(data, "version", int, 0)
    tag(data, "RandomSeed", int, 0)
    if EXTRA_TAG in data and _is_known_format(data):
        tag(extra_tags(data), "Terrain", str)
    return data


def read_level(path: Path) -> Compound:
    """Return the Data tag of a level.dat. If this version cannot open its world, raise ValueError with advice."""
    with errors_naming(path):
        if layout := formats.explain_layout(path.parent):
            raise ValueError(layout)
        root: Compound = {}
        try:
            data = _checked_data(root := read_root(path))
        except ValueError as error:
            other_format = formats.explain_root(root) or formats.explain_file(path)
            raise ValueError(other_format or f"{error} {formats.level_advice(path)}") from None
        if data.get("version"):
            raise ValueError(formats.explain_version(data["version"]))
        if EXTRA_TAG in data and not _is_known_format(data):
            raise ValueError(
                f"It has format {extra_tags(data)['Format']}, and this voxelgym reads format {FORMAT}, or "
                f"{DIMENSIONS_FORMAT} for a world with dimensions. Upgrade voxelgym."
            )
    return data
