"""Replacing a world's folder in one step."""

import ctypes
import glob
import os
import secrets
import shutil
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from voxelgym.files import check_writable
from voxelgym.saves.chunks import place_of
from voxelgym.saves.level import LEVEL, read_level
from voxelgym.saves.tags import OURS

_AT_WORKING_FOLDER, _EXCHANGE = -100, 2
_ABANDONED = 3600  # seconds after which a scratch folder belongs to a save that was killed
_REWRITTEN = (LEVEL, f"{LEVEL}_old", "session.lock")


def _set_aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.previous")


def whereabouts(path: str | os.PathLike[str]) -> Path:
    """The folder, or where the old world waits if a save was killed between the two renames of `_swap`."""
    folder = Path(path).expanduser().resolve()
    return _set_aside(folder) if not folder.exists() and _set_aside(folder).is_dir() else folder


def is_world(path: str | os.PathLike[str]) -> bool:
    return (whereabouts(path) / LEVEL).is_file()


def check_target(path: str | os.PathLike[str]) -> None:
    """Raises unless a world can be saved there: it is absent, an empty folder, or a world that could be opened."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ValueError(f"A world is saved to the path of a folder, not {path!r}.")
    folder = whereabouts(path)
    if os.path.ismount(folder):
        raise ValueError(f"Cannot save to {path}: it is a mount point, which cannot be swapped. Give a folder in it.")
    if is_world(folder):
        try:
            read_level(folder / LEVEL)
        except ValueError as error:
            raise ValueError(f"Will not save over {path}. {error}") from None
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"Will not save over {path}: it is not a world, as it has no {LEVEL}, and it is not empty.")
    check_writable(next(parent for parent in folder.parents if parent.exists()) / f"{folder.name}.new")


def _exchange(first: Path, second: Path) -> bool:
    """False where the system cannot swap two folders in one step."""
    library, names = ctypes.CDLL(None) if os.name == "posix" else None, (os.fsencode(first), os.fsencode(second))
    if sys.platform == "linux" and (swap := getattr(library, "renameat2", None)):
        return bool(swap(_AT_WORKING_FOLDER, names[0], _AT_WORKING_FOLDER, names[1], _EXCHANGE) == 0)
    swap = getattr(library, "renamex_np", None)  # macOS
    return swap is not None and swap(*names, _EXCHANGE) == 0


def _swap(scratch: Path, folder: Path) -> None:
    if not folder.exists():
        scratch.rename(folder)
    elif not _exchange(scratch, folder):
        folder.rename(_set_aside(folder))
        try:
            scratch.rename(folder)
        except OSError:
            _set_aside(folder).rename(folder)
            raise
        _set_aside(folder).rename(scratch)


@contextmanager
def _scratch_beside(folder: Path) -> Iterator[Path]:
    scratch = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}.partial")
    try:
        scratch.mkdir(parents=True)
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _tidy_after_kills(folder: Path) -> None:
    if whereabouts(folder) != folder:
        _set_aside(folder).rename(folder)
    shutil.rmtree(_set_aside(folder), ignore_errors=True)
    for scratch in folder.parent.glob(f".{glob.escape(folder.name)}.????????.partial"):
        with suppress(FileNotFoundError):
            if scratch.stat().st_mtime < time.time() - _ABANDONED:
                shutil.rmtree(scratch, ignore_errors=True)


def _unused_name(folder: Path, suffix: str) -> Path:
    names = (folder.with_name(f"{folder.name}.{suffix}{number if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not name.exists())


def _keep_original(folder: Path) -> None:
    """Our save lacks whatever we could not read."""
    original = _unused_name(folder, "original")
    with _scratch_beside(folder) as scratch:
        shutil.copytree(folder, scratch, symlinks=True, dirs_exist_ok=True, copy_function=shutil.copyfile)
        scratch.rename(original)
    warnings.warn(f"{folder} was written by another program. It is kept as {original}.", stacklevel=6)


def _carry_over(folder: Path, scratch: Path) -> None:
    """What a user or another program keeps in the folder stays there."""
    for source in folder.rglob("*"):
        name = source.relative_to(folder)
        if source.is_dir() and not source.is_symlink() and not any(source.iterdir()):
            (scratch / name).mkdir(parents=True, exist_ok=True)
        elif (source.is_symlink() or source.is_file()) and str(name) not in _REWRITTEN and place_of(name) is None:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, scratch / name, follow_symlinks=False)


@contextmanager
def replacing_world(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `path` only if the block ends without an error."""
    check_target(path)
    folder = Path(path).expanduser().resolve()
    _tidy_after_kills(folder)
    working = Path.cwd()
    with _scratch_beside(folder) as scratch:
        yield scratch
        if is_world(folder):
            if OURS not in read_level(folder / LEVEL):
                _keep_original(folder)
            _carry_over(folder, scratch)
        if folder.exists():
            shutil.copymode(folder, scratch)
        try:
            _swap(scratch, folder)
        except OSError as error:
            kept = scratch.rename(_unused_name(folder, "new"))
            raise OSError(f"Cannot replace {folder}: {error.strerror}. The world is saved as {kept}.") from None
        if working.is_relative_to(folder):  # or the process would be left in the folder that is about to go
            os.chdir(working if working.is_dir() else folder)
