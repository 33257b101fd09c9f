"""An HDF5 file that grows a group at a time, and is valid at every moment.

HDF5 changes its index in place, so a kill or a full disk in the middle of a write can cost the whole file. Here the
file has two index groups that link to the same members. The superblock names one of them as the root, and that one is
never changed. New members go into the other, and one write of the superblock's 96 bytes then makes it the root. The
result is an ordinary HDF5 file. The library itself writes only to memory, so it meets no disk error and no lock.
"""

import io
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import h5py

from voxelgym.files import append_bytes, is_locked, sync
from voxelgym.signals import defer_termination

# Version 0 of the superblock, in the HDF5 file format specification. It ends with the root's symbol table entry:
# the address of the group's header, and 24 bytes of cached data, which are zero when there is none.
_SUPERBLOCK_SIZE, _ROOT_ENTRY, _ROOT_ENTRY_OFFSET = 96, struct.Struct("<Q24x"), 64
_PAGE = 4096
_GROWTH_WHILE_READ = 1.1  # a new index costs a link for each member, so they are made only this often


class _CopyOnWriteFile(io.RawIOBase):
    """A view of a file that keeps all changes in memory, in `pages` by their offsets."""

    def __init__(self, file: BinaryIO, superblock: bytes) -> None:
        self._file, self._position = file, 0
        self.size = self.old_size = file.seek(0, os.SEEK_END)
        self.pages: dict[int, bytearray] = {}
        self.write(superblock)
        self.seek(0)

    def _spans(self, length: int) -> Iterator[tuple[int, bytearray, slice, slice]]:
        """Advance by `length` bytes. Yield each page's offset and bytes, the part passed, and its place in `length`."""
        start, self._position = self._position, self._position + length
        for offset in range(start - start % _PAGE, start + length, _PAGE):
            if (page := self.pages.get(offset)) is None:
                self._file.seek(offset)
                page = bytearray(self._file.read(_PAGE).ljust(_PAGE, b"\0"))
            low, high = max(offset, start), min(offset + _PAGE, start + length)
            yield offset, page, slice(low - offset, high - offset), slice(low - start, high - start)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Move to an offset, and return the new position."""
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        """Fill a buffer from the current position. Bytes past the end read as zero."""
        target = memoryview(buffer).cast("B")
        for _, page, in_page, in_buffer in self._spans(len(target)):
            target[in_buffer] = page[in_page]
        return len(target)

    def write(self, buffer: Any) -> int:
        """Write to the pages in memory, extending the size if needed."""
        data = bytes(buffer)
        for offset, page, in_page, in_buffer in self._spans(len(data)):
            page[in_page] = data[in_buffer]
            self.pages[offset] = page
        self.truncate(self._position)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        """Extend the file to `size`. It never shrinks, since HDF5 ignores bytes past its end."""
        self.size = max(self.size, size or 0)
        return self.size

    def between(self, start: int, end: int) -> bytes:
        """Return the bytes from `start` up to `end`, with the changes."""
        self.seek(start)
        return self.read(end - start)


def _write_at(file: BinaryIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    file.write(data)
    file.flush()


class GrowingFile:
    """Makes an HDF5 file whose root holds the groups `{prefix}0`, `{prefix}1` and so on.

    Attributes:
        path: The file. Set it after moving the file.
        added: How many groups have been added.
        published: How many of them a reader sees.
    """

    def __init__(self, path: Path, prefix: str) -> None:
        self.path, self._prefix, self.added, self.published = path, prefix, 0, 0
        self._superblock = b""  # the writer's own, whose root holds the indexes, named by number
        self._indexes, self._address = 0, 0  # how many there are, and the address of the working one
        self._working: str | None = None
        self._root: str | None = None
        self._former_root: str | None = None
        self._damaged = False
        path.touch()

    @contextmanager
    def _editing(self) -> Iterator[Any]:
        """Yield the file for changes that readers cannot see. If the disk is full, none of them is made."""
        with self.path.open("r+b") as file:
            draft = _CopyOnWriteFile(file, self._superblock)
            with h5py.File(draft, "r+" if self._superblock else "w", libver="earliest") as editable:
                yield editable
            append_bytes(self.path, draft.between(draft.old_size, draft.size))
            self._damaged = True  # a copy-on-write file system can be too full even to overwrite
            for offset in draft.pages:
                start, end = max(offset, _SUPERBLOCK_SIZE), min(offset + _PAGE, draft.old_size)
                if start < end:
                    _write_at(file, start, draft.between(start, end))
            self._superblock, self._damaged = draft.between(0, _SUPERBLOCK_SIZE), False

    def add(self, fill: Callable[[Any], None]) -> None:
        """Add a group, and call `fill` to write its contents. After an OSError, earlier ones can be published."""
        with defer_termination():
            name = self._working or self._former_root
            if not name or (not self._working and is_locked(self.path)):  # a reader may be using the former root
                name, self._former_root, self._indexes = str(self._indexes), None, self._indexes + 1
            with self._editing() as file:
                index = file[name] if name in file else file.create_group(name, track_order=True)
                for number in range(len(index), self.added):
                    index[f"{self._prefix}{number}"] = file[f"{self._root}/{self._prefix}{number}"]
                fill(index.create_group(f"{self._prefix}{self.added}", track_order=True))
                address = h5py.h5o.get_info(index.id).addr
            self._working, self._address, self.added = name, address, self.added + 1

    def publish(self, last: bool) -> None:
        """Make the added groups visible. While the file has a reader, wait until it has grown by 10%, unless `last`."""
        too_few = self.added < self.published * _GROWTH_WHILE_READ
        if not self._working or self._damaged or (too_few and not last and is_locked(self.path)):
            return
        with defer_termination():
            sync(self.path)
            with self.path.open("r+b") as file:
                _write_at(file, 0, self._superblock[:_ROOT_ENTRY_OFFSET] + _ROOT_ENTRY.pack(self._address))
            self._former_root, self._root, self._working, self.published = self._root, self._working, None, self.added
            sync(self.path)
