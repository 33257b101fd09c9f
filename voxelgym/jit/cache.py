"""The folder in which compiled code is kept between processes, and the format of its entries.

An entry is compressed bytes behind their SHA-256 checksum. Its name holds a hash of everything that it depends on.
"""

import functools
import getpass
import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from voxelgym.files import write_bytes

_CHECKSUM_SIZE = hashlib.sha256().digest_size


class DamagedEntryError(Exception):
    """An entry whose bytes do not match its checksum."""


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("VOXELGYM_CACHE_DIR"):
        yield Path(os.path.expanduser(chosen)).absolute()  # a Dockerfile's ENV leaves "~" as it is
    yield platformdirs.user_cache_path("voxelgym")
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    shared = Path(tempfile.gettempdir(), f"voxelgym-{user}")
    shared.mkdir(mode=0o700, exist_ok=True)
    if not hasattr(os, "getuid") or shared.lstat().st_uid == user:  # never run code that another user left there
        yield shared


@functools.cache
def directories() -> tuple[list[Path], Path | None]:
    """Return the folders to read entries from, and the one to write them to, if any.

    The folders are $VOXELGYM_CACHE_DIR, the user's cache folder and a private temporary folder, up to the first that
    can be written. So a cache that was filled in a container image still serves when the image is read-only.
    """
    readable = []
    try:
        for folder in _candidates():
            readable.append(folder)
            if _is_writable(folder):
                return readable, folder
    except OSError:
        pass
    return readable, None


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def read_entry(path: Path) -> bytes | None:
    """Return an entry's contents, or None if there is no such entry. Raises DamagedEntryError."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, packed = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    if hashlib.sha256(path.name.encode() + packed).digest() != checksum:
        raise DamagedEntryError(path)
    return zlib.decompress(packed)


def write_entry(path: Path, contents: bytes) -> None:
    """Write an entry atomically. It is not flushed to the disk, since the checksum tells if it was cut short."""
    packed = zlib.compress(contents)
    path.parent.mkdir(exist_ok=True)
    write_bytes(path, hashlib.sha256(path.name.encode() + packed).digest() + packed, durable=False)
