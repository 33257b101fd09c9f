"""Reads and writes Minecraft's NBT format, with limits on size and depth that the NBT libraries on PyPI do not set.

Reading gives dicts, lists, str, int, float and, for a byte array, bytes. In writing, a number is a NumPy scalar, whose
type picks the tag's.
"""

import gzip
import struct
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_FILE_BYTES = 8 << 20  # bytes, unpacked
MAX_DEPTH = 32  # levels of nested tags
MAX_TAGS = 500_000  # in a file

Compound = dict[str, Any]

_END, _BYTES, _STRING, _LIST, _COMPOUND = 0, 7, 8, 9, 10
_NUMBERS = {1: "b", 2: "h", 3: "i", 4: "q", 5: "f", 6: "d"}
_ARRAYS = {11: 3, 12: 4}  # the type of their elements
_TYPES = {np.int8: 1, np.int16: 2, np.int32: 3, np.int64: 4, np.float32: 5, np.float64: 6}
_TYPES |= {bytes: _BYTES, str: _STRING, list: _LIST, dict: _COMPOUND}  # type: ignore[dict-item]
_GZIP = b"\x1f\x8b"
_PIECE = 1 << 17  # bytes that are unpacked at a time


class LimitError(ValueError):
    """A file or a save is larger than a documented limit."""


@dataclass
class ReadBudget:
    """The unpacked bytes and the tags that the files of one world may still use, in all."""

    size: int = 4 << 30
    tags: int = 8_000_000

    def spend(self, size: int, tags: int) -> None:
        """Subtract from the budget, and raise LimitError if it runs out."""
        self.size, self.tags = self.size - size, self.tags - tags
        if min(self.size, self.tags) < 0:
            raise LimitError(f"A saved world may hold {ReadBudget.size:,} bytes and {ReadBudget.tags:,} tags.")


def _decompress(data: bytes, budget: ReadBudget) -> bytes:
    """Unpack a file that may be gzipped. A damaged file is charged to the budget too, which bounds the time spent."""
    if data.startswith(_GZIP) and len(data) <= MAX_FILE_BYTES:
        stream, plain = zlib.decompressobj(zlib.MAX_WBITS | 16), bytearray()
        while not stream.eof and len(plain) <= MAX_FILE_BYTES:
            try:
                piece = stream.decompress(data, _PIECE)
            except zlib.error as error:
                raise ValueError(f"Its compressed data is damaged ({error}).") from None
            if not piece and not stream.eof:
                raise ValueError("It is cut short.")
            budget.spend(len(piece), 0)
            plain += piece
            data = stream.unconsumed_tail
        data = bytes(plain)
    else:
        budget.spend(len(data), 0)
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"It unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")
    return data


class _Reader:
    """A parser of unpacked NBT, which counts the tags that it reads."""

    def __init__(self, data: bytes, keep_bad_text: bool) -> None:
        self._data, self._keep_bad_text, self._offset, self.tags = data, keep_bad_text, 0, 0

    def take(self, size: int) -> bytes:
        """Return the next `size` bytes."""
        self._offset += size
        if self._offset > len(self._data):
            raise ValueError("It is cut short.")
        return self._data[self._offset - size : self._offset]

    def _count(self, tags: int) -> None:
        self.tags += tags
        if self.tags > MAX_TAGS:
            raise LimitError(f"It has more than the limit of {MAX_TAGS:,} tags.")

    def _length(self) -> int:
        length = int.from_bytes(self.take(4), "big", signed=True)
        if length < 0:
            raise ValueError(f"It is damaged: a length is {length}.")
        return length

    def _numbers(self, kind: int, count: int) -> list[Any]:
        code = _NUMBERS[kind]
        return list(struct.unpack(f">{count}{code}", self.take(count * struct.calcsize(f">{code}"))))

    def text(self, keep_bad: bool = False) -> Any:
        """Read a string in Java's modified UTF-8 or in plain UTF-8. With `keep_bad`, return a bad one as bytes.

        Java writes NUL as two bytes, and each half of a surrogate pair separately.
        """
        data = self.take(int.from_bytes(self.take(2), "big"))
        if data.isascii():
            return data.decode()
        try:
            halves = data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            if keep_bad:
                return data
            raise ValueError(f"It is damaged: {data[:40]!r} is not text.") from None
        return halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    def _list(self, kind: int, depth: int) -> list[Any]:
        count = self._length()
        if kind in _NUMBERS:
            if count > max(MAX_TAGS, len(self._data)):
                raise ValueError(f"It is damaged: a list is longer than the file and the limit of {MAX_TAGS:,} tags.")
            self._count(count)
            return self._numbers(kind, count)
        return [self.value(kind, depth + 1) for _ in range(count)]

    def value(self, kind: int, depth: int) -> Any:
        """Read the payload of a tag of type `kind`, nested `depth` deep."""
        self._count(1)
        if depth > MAX_DEPTH:
            raise LimitError(f"Its tags are nested deeper than the limit of {MAX_DEPTH}.")
        if kind in _NUMBERS:
            return self._numbers(kind, 1)[0]
        if kind == _BYTES:
            return self.take(self._length())
        if kind == _STRING:
            return self.text(self._keep_bad_text)
        if kind == _LIST or kind in _ARRAYS:
            return self._list(_ARRAYS.get(kind) or self.take(1)[0], depth)
        if kind != _COMPOUND:
            raise ValueError(f"It is damaged: there is no type of tag {kind}.")
        compound = {}
        while (kind := self.take(1)[0]) != _END:
            name = self.text()
            compound[name] = self.value(kind, depth + 1)
        return compound


def loads(data: bytes, budget: ReadBudget | None = None, keep_bad_text: bool = False) -> tuple[str, Compound]:
    """Return the root's name and tags, from a file that may be gzipped.

    With `keep_bad_text`, a string that cannot be decoded is returned as bytes, and does not fail the whole file.
    """
    budget = budget or ReadBudget()
    plain = _decompress(data, budget)
    if not plain:
        raise ValueError("It is empty.")
    if plain[0] != _COMPOUND:
        raise ValueError(f"It is not an NBT file: it starts with {plain[:8]!r}.")
    reader = _Reader(plain[1:], keep_bad_text)
    try:
        return reader.text(), reader.value(_COMPOUND, 1)
    finally:
        budget.spend(0, reader.tags)


def _text(text: str) -> bytes:
    if not text.isascii():
        text = "".join(map(chr, np.frombuffer(text.encode("utf-16-le", "surrogatepass"), "<u2").tolist()))
    data = text.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")
    return struct.pack(">H", len(data)) + data


def _payload(value: Any) -> bytes:
    kind = _TYPES[type(value)]
    if kind in _NUMBERS:
        return struct.pack(f">{_NUMBERS[kind]}", value)
    if kind == _BYTES:
        return struct.pack(">i", len(value)) + value
    if kind == _STRING:
        return _text(value)
    if kind == _LIST:  # Alpha gives an empty list the type of a byte
        return struct.pack(">bi", _TYPES[type(value[0])] if value else 1, len(value)) + b"".join(map(_payload, value))
    return b"".join(bytes([_TYPES[type(part)]]) + _text(name) + _payload(part) for name, part in value.items()) + b"\0"


def dumps(root: Compound) -> bytes:
    """Return a gzipped NBT file with this root compound. The same tags always give the same bytes."""
    return gzip.compress(bytes([_COMPOUND]) + _text("") + _payload(root), compresslevel=6, mtime=0)
