"""File helpers: atomic writes, clean-up of stale temporary files, and locks between processes."""

import errno
import glob
import os
import secrets
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

STALE_SECONDS = 3600.0
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LOCKS_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def temporary_path(path: Path) -> Path:
    """Return an unused hidden name beside `path`, of the form that `remove_stale_temporaries` looks for."""
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")


def remove_stale_temporaries(folder: Path, pattern: str = "*", age: float = STALE_SECONDS) -> None:
    """Delete the temporary files and folders that killed writers left in a folder.

    Args:
        folder: Where to look.
        pattern: A glob of the final names whose temporaries are deleted.
        age: Seconds since the last write, from which one counts as stale. Pass 0 while holding the folder's lock.
    """
    for stale in folder.glob(f".{pattern}.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            if not age or time.time() - stale.lstat().st_mtime >= age:
                shutil.rmtree(stale) if stale.is_dir() else stale.unlink()


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    is_folder = path.is_dir()
    ignored = [OSError] if is_folder else []  # Windows and some network file systems cannot flush a folder
    with suppress(*ignored):
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def atomic_write(path: Path, temporary_folder: Path | None = None, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block ends without an error.

    A kill or a power cut leaves the old file or the new one. Stale temporaries of the same path are deleted first.
    The temporary is beside `path`, or in `temporary_folder`, which must be on the same file system.
    Without `durable` nothing is flushed or cleared away, which suits many small files that can be made again.
    """
    temporary = temporary_path((temporary_folder or path.parent) / path.name)
    flush = sync if durable else lambda _: None
    if durable:
        remove_stale_temporaries(temporary.parent, glob.escape(path.name))
    try:
        yield temporary
        flush(temporary)
        os.replace(temporary, path)
        flush(path.parent)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def errors_named(path: Path) -> Iterator[None]:
    """Make an OSError from the block name `path`, in place of a temporary file or of nothing."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_bytes(path: Path, data: bytes, durable: bool = True) -> None:
    """Write a whole file atomically. An OSError, such as that of a full disk, names `path`."""
    with errors_named(path), atomic_write(path, durable=durable) as temporary:
        temporary.write_bytes(data)


def append_bytes(path: Path, data: bytes | bytearray) -> None:
    """Add to the end of an existing file. If not all of the data fits, the file is left as it was."""
    with errors_named(path), path.open("r+b", buffering=0) as file:
        size, rest = file.seek(0, os.SEEK_END), memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except BaseException:
            file.truncate(size)
            raise


def unused_path(path: Path) -> Path:
    """Return `path` if nothing is there, or else the first free one of name-2.ext, name-3.ext and so on."""
    found, number = path, 1
    while found.exists():
        number += 1
        found = path.with_stem(f"{path.stem}-{number}")
    return found


def check_writable(path: Path) -> None:
    """Raise ValueError unless a file can be made at `path`."""
    if path.is_dir():
        raise ValueError(f"Cannot write {path}: it is a folder.")
    try:
        with tempfile.TemporaryFile(dir=path.parent):
            pass
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}.") from None


def is_locked(path: Path) -> bool:
    """Return whether someone holds a lock on a file, as HDF5's readers do. It is False where there are no locks."""
    if sys.platform != "win32":
        import fcntl

        try:
            with path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


@contextmanager
def locked(lock_file: Path, busy_message: str | None = None, wait: bool = True) -> Iterator[bool]:
    """Hold a lock between processes. The system releases it if the holder is killed.

    Args:
        lock_file: The file to lock. It is made if it is missing.
        busy_message: If given, a lock that another process holds raises ValueError with this text, and a file system
            with no locks gives a warning. Otherwise the call waits, and goes on in silence where there are no locks.
        wait: If False, a lock that another process holds raises BlockingIOError.

    Yields:
        Whether the lock is held, which it is not on a file system with no locks.
    """
    lock = FileLock(lock_file)
    try:
        lock.acquire(timeout=-1 if wait and not busy_message else 0)
    except Timeout:
        raise ValueError(busy_message) if busy_message else BlockingIOError(errno.EAGAIN, "Locked") from None
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in _LOCKS_UNSUPPORTED:
            raise
        if busy_message:
            warnings.warn(f"Cannot lock {lock_file}: its file system has no locks. Use one writer.", stacklevel=3)
    try:
        yield lock.is_locked
    finally:
        lock.release()
