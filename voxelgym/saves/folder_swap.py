"""Replaces a world's folder atomically, and keeps copies of whatever the new save would lose.

A save is written to a temporary folder beside the world, under a lock, and then the two are swapped.
"""

import ctypes
import glob
import os
import shutil
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from voxelgym.content.content_set import BUILT_IN, ContentSet
from voxelgym.files import STALE_SECONDS, check_writable, locked, remove_stale_temporaries, sync, temporary_path
from voxelgym.saves.chunks import chunk_files_beyond_overworld, find_chunks
from voxelgym.saves.formats import BACKUP, LEVEL
from voxelgym.saves.level import AnyPath, as_path, has_dimensions, is_world, locate_world, previous_folder, read_level
from voxelgym.saves.reading import partly_read_files
from voxelgym.saves.tags import EXTRA_TAG
from voxelgym.signals import defer_termination

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # arguments of renameat2
_REWRITTEN = {Path(LEVEL), Path(BACKUP), Path("session.lock")}
_RENAME_WAITS = (0.05, 0.2, 0.5, 1.0, 2.0)  # seconds


class NotSwappedError(OSError):
    """The world was saved under another name, which the message gives."""


def check_target(path: AnyPath) -> None:
    """Raise ValueError unless the path is absent, an empty folder, or a world whose level.dat can be read."""
    path = as_path(path)
    folder = locate_world(path)
    if os.path.ismount(folder):
        raise ValueError(f"Cannot save to {path}: it is a mount point, which cannot be swapped. Give a folder in it.")
    if is_world(folder):
        try:
            read_level(folder / LEVEL)
        except ValueError as error:
            raise ValueError(f"Will not save over {path}. {error}") from None
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        what = f"it has no {LEVEL}, and it is not empty" if folder.is_dir() else "it is a file"
        raise ValueError(f"Will not save over {path}: it is not a world, as {what}. Give a new folder or a world's.")
    check_writable(next(parent for parent in folder.parents if parent.exists()) / f"{folder.name}.new")


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step. Return False where the system cannot."""
    library, names = ctypes.CDLL(None) if os.name == "posix" else None, (os.fsencode(first), os.fsencode(second))
    if sys.platform == "linux" and (swap := getattr(library, "renameat2", None)):
        return bool(swap(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _RENAME_EXCHANGE) == 0)
    swap = getattr(library, "renamex_np", None)  # macOS
    return swap is not None and swap(*names, _RENAME_EXCHANGE) == 0


def _rename(folder: Path, target: Path) -> None:
    """Rename a folder, trying again for a while: Windows refuses while a reader has a file in it open."""
    for seconds in _RENAME_WAITS:
        with suppress(PermissionError):
            folder.rename(target)
            return
        time.sleep(seconds)
    folder.rename(target)


def _swap(scratch: Path, folder: Path) -> None:
    """Put the new folder in place: atomically if the system can, or else by two renames."""
    if not folder.exists():
        _rename(scratch, folder)
    elif not _exchange(scratch, folder):
        _rename(folder, previous_folder(folder))
        try:
            _rename(scratch, folder)
        except OSError:
            _rename(previous_folder(folder), folder)
            raise
        with suppress(OSError):  # the next save deletes it
            previous_folder(folder).rename(scratch)


@contextmanager
def _scratch_beside(folder: Path) -> Iterator[Path]:
    """Yield a new temporary folder beside `folder`, and delete it afterwards."""
    scratch = temporary_path(folder)
    try:
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _save_lock(folder: Path) -> Iterator[bool]:
    """Wait for any other save to this folder, and yield whether a lock is held. No lock file is left behind."""
    lock_file = folder.with_name(f".{folder.name}.saving")
    while True:
        with lock_file.open("ab") as opened, locked(lock_file) as is_held:
            if is_held and not _is_same_file(lock_file, opened.fileno()):
                continue  # the last holder deleted it, so a third save may have locked a new file
            try:
                yield is_held
            finally:
                opened.close()
                with suppress(OSError):
                    lock_file.unlink()
            return


def _is_same_file(path: Path, descriptor: int) -> bool:
    """Return whether `path` is still the file that `descriptor` has open."""
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def _recover_interrupted_save(folder: Path, is_locked: bool) -> None:
    """Recover from a save that was killed: restore the old world if it was moved, and delete temporary folders."""
    if locate_world(folder) != folder:
        with suppress(FileNotFoundError):
            folder.rmdir()
        _rename(previous_folder(folder), folder)
    elif previous_folder(folder).exists():  # renamed first, so that half of it is never taken for a world
        shutil.rmtree(previous_folder(folder).rename(temporary_path(folder)), ignore_errors=True)
    remove_stale_temporaries(folder.parent, glob.escape(folder.name), 0 if is_locked else STALE_SECONDS)


def _unused_name(folder: Path, suffix: str) -> Path:
    names = (folder.with_name(f"{folder.name}.{suffix}{number if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _copy(source: Path, target: Path, exclude: Iterable[Path] = ()) -> None:
    """Copy a file, link or folder, except for the paths in `exclude`. Hard links are used where they can be."""
    skipped, waiting = set(exclude), [(source, target)]
    entered = {parent for path in skipped for parent in path.parents}  # even if they are links
    while waiting:
        source, target = waiting.pop()
        if source in skipped:
            continue
        if source.is_dir() and (not source.is_symlink() or source in entered):
            names = os.listdir(source)
            waiting += [(source / name, target / name) for name in names]
            if not names:
                target.mkdir(parents=True, exist_ok=True)
        elif source.is_symlink() or source.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # another program's temporary file may have gone
                _copy_file(source, target / source.name if target.is_dir() else target)


def _copy_file(source: Path, target: Path) -> None:
    if source.is_symlink():
        target.symlink_to(source.readlink())
        return
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        shutil.copyfile(source, target)
        sync(target)
        with suppress(OSError):  # some file systems have no permissions
            shutil.copystat(source, target)


def _sync_folders(root: Path) -> None:
    for folder, _, _ in os.walk(root):
        sync(Path(folder))


def _back_up(folder: Path, names: Iterable[Path], suffix: str) -> Path:
    """Copy these files of a world into a new folder beside it, and return that folder."""
    with _scratch_beside(folder) as scratch:
        for name in names:
            _copy(folder / name, scratch / name)
        _sync_folders(scratch)
        kept = scratch.rename(_unused_name(folder, suffix))
    sync(folder.parent)
    return kept


def _back_up_unreadable(folder: Path, content: ContentSet, dimensions: bool) -> str | None:
    """Copy aside what a world holds that voxelgym cannot read. Return a warning that says where, if there is any."""
    if EXTRA_TAG not in (data := read_level(folder / LEVEL)):
        return f"{folder} was written by another program. It is kept as {_back_up(folder, [Path()], 'original')}."
    if has_dimensions(data) and not dimensions and chunk_files_beyond_overworld(folder):
        kept = _back_up(folder, [Path()], "original")
        return f"{folder} had a Nether or an End, and the world saved over it has no dimensions. It is kept as {kept}."
    try:
        unread = partly_read_files(folder, content, dimensions)
        names = sorted(name for name in unread if os.path.lexists(folder / name))
    except ValueError as error:
        return f"{error} The old world is kept as {_back_up(folder, [Path()], 'damaged')}."
    if not names:
        return None
    listed = ", ".join(name.as_posix() for name in names[:5]) + f" and {len(names) - 5:,} more" * (len(names) > 5)
    kept = _back_up(folder, names, "damaged")
    return f"{folder} had damaged or partly unreadable files ({listed}). They are kept in {kept}."


def _copy_extra_files(folder: Path, scratch: Path, dimensions: bool) -> None:
    """Copy what a user or another program keeps in the world's folder into the new one.

    That includes another program's Nether and End, unless the new world has `dimensions` of its own.
    """
    replaced = [*_REWRITTEN, *find_chunks(folder).files.values()]
    if dimensions or has_dimensions(read_level(folder / LEVEL)):
        replaced += chunk_files_beyond_overworld(folder)
    _copy(folder, scratch, exclude=(folder / name for name in replaced))


def _working_folder() -> Path | None:
    try:
        return Path.cwd()
    except OSError:  # another process's save has replaced it
        return None


def _put_in_place(scratch: Path, folder: Path) -> None:
    """Swap the new folder in. If that fails, keep it under another name and raise NotSwappedError."""
    working = _working_folder()
    try:
        _swap(scratch, folder)
    except OSError as error:
        kept = scratch.rename(_unused_name(folder, "new"))
        raise NotSwappedError(f"Cannot replace {folder}: {error.strerror}. The world is saved as {kept}.") from None
    finally:
        sync(folder.parent)
    if working and working.is_relative_to(folder):  # or the process would be left in the folder that is about to go
        os.chdir(working if working.is_dir() else folder)


@contextmanager
def replacing_world(path: AnyPath, content: ContentSet = BUILT_IN, dimensions: bool = False) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` only if the block ends without an error.

    The caller syncs the files that it writes. An OSError, such as that of a full disk, names `path`. What the old
    world holds is backed up if `content` lacks it, or if it needs `dimensions` and the new world has none.
    """
    check_target(path)
    folder, warning = as_path(path).expanduser().resolve(), None
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            _recover_interrupted_save(folder, stack.enter_context(_save_lock(folder)))
            scratch = stack.enter_context(_scratch_beside(folder))
            yield scratch
            if is_world(folder):
                _copy_extra_files(folder, scratch, dimensions)
                warning = _back_up_unreadable(folder, content, dimensions)
            if folder.exists():
                with suppress(OSError):  # some file systems have no permissions
                    shutil.copymode(folder, scratch)
            _sync_folders(scratch)
            with defer_termination():
                _put_in_place(scratch, folder)
    except NotSwappedError:
        raise
    except OSError as error:
        about = f" ({error.filename})" * Path(str(error.filename)).is_relative_to(folder)
        cause = f"{error.strerror or error}{about}"
        raise OSError(error.errno, f"Cannot save {folder}, which is unchanged: {cause}.") from None
    if warning:
        warnings.warn(warning, stacklevel=5)
