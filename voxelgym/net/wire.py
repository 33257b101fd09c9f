"""The wire format: serialises messages to bytes. Each field declares its type and bounds, and decoding checks both.

A message is the protocol's version (u8), the number of its kind (u8), then its fields in order, little-endian.
"""

import inspect
import struct
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

VERSION = 1


class ProtocolError(ValueError):
    """The other end sent something that the protocol does not allow, or was refused at the handshake."""


def printable(text: str) -> str:
    """Return the text with each unprintable character replaced by "?"."""
    return "".join(char if char.isprintable() else "?" for char in text)


class Cursor:
    """A read position in a message. `left` is the count of unread bytes."""

    def __init__(self, data: bytes) -> None:
        self._data, self.left = data, len(data)

    def take(self, size: int) -> bytes:
        """Return the next `size` bytes, or raise ProtocolError if there are fewer."""
        if size > self.left:
            raise ProtocolError("is cut short")
        start, self.left = len(self._data) - self.left, self.left - size
        return self._data[start : start + size]


class Codec(Protocol):
    """Encodes and decodes one field."""

    def write(self, value: Any) -> bytes:
        """Return the bytes of a value."""

    def read(self, cursor: Cursor) -> Any:
        """Read a value. A ProtocolError's text is a predicate, to which `decode` adds the field's name."""


class Number:
    """A number from `low` to `high` inclusive. `code` is a `struct` format letter. An integer may omit its bounds."""

    def __init__(self, code: str, low: float | None = None, high: float | None = None) -> None:
        self.dtype, self._struct, self.is_bounded = np.dtype(f"<{code}"), struct.Struct(f"<{code}"), low is not None
        self.low = np.iinfo(self.dtype).min if low is None else low
        self.high = np.iinfo(self.dtype).max if high is None else high

    def check(self, value: float) -> None:
        """Raise ProtocolError if the value is out of bounds."""
        if not self.low <= value <= self.high:  # NaN too
            raise ProtocolError(f"has {value}, which is not from {self.low} to {self.high}")

    def write(self, value: float) -> bytes:
        """Return the number's bytes. Its bounds are not checked."""
        return self._struct.pack(value)

    def read(self, cursor: Cursor) -> Any:
        """Read a number, and check its bounds."""
        (value,) = self._struct.unpack(cursor.take(self._struct.size))
        self.check(value)
        return value


def _length_prefix(max_length: int, min_length: int = 0) -> Number:
    """Return the smallest unsigned Number that can hold a length prefix."""
    return Number("B" if max_length < 1 << 8 else "H" if max_length < 1 << 16 else "I", min_length, max_length)


class Blob:
    """A byte string of up to `max_length` bytes."""

    def __init__(self, max_length: int) -> None:
        self._count = _length_prefix(max_length)

    def write(self, value: bytes) -> bytes:
        """Return the length, then the bytes."""
        return self._count.write(len(value)) + value

    def read(self, cursor: Cursor) -> bytes:
        """Read a byte string, and check its length."""
        return cursor.take(self._count.read(cursor))


class Text:
    """A string of up to `max_length` printable characters, so that it is safe to show on a terminal."""

    def __init__(self, max_length: int) -> None:
        self._max_length, self._blob = max_length, Blob(4 * max_length)

    def write(self, value: str) -> bytes:
        """Return the text as UTF-8, cut to length and with unprintable characters replaced."""
        return self._blob.write(printable(value[: self._max_length]).encode())

    def read(self, cursor: Cursor) -> str:
        """Read a string, and check that it is printable and short enough."""
        try:
            text = self._blob.read(cursor).decode()
        except UnicodeDecodeError:
            raise ProtocolError("is not UTF-8") from None
        if len(text) > self._max_length or not text.isprintable():
            raise ProtocolError(f"is not up to {self._max_length} printable characters")
        return text


class ListOf:
    """A sequence of up to `max_length` values of one codec."""

    def __init__(self, element: Codec, max_length: int) -> None:
        self._element, self._count = element, _length_prefix(max_length)

    def write(self, value: Sequence[Any]) -> bytes:
        """Return the length, then each element."""
        return self._count.write(len(value)) + b"".join(map(self._element.write, value))

    def read(self, cursor: Cursor) -> tuple[Any, ...]:
        """Read the elements as a tuple."""
        return tuple(self._element.read(cursor) for _ in range(self._count.read(cursor)))


class Rows:
    """A NumPy structured array of `min_length` to `max_length` rows. A column is a Number, or (Number, count)."""

    def __init__(self, max_length: int, min_length: int = 0, /, **columns: Number | tuple[Number, int]) -> None:
        shaped = {name: column if isinstance(column, tuple) else (column, ()) for name, column in columns.items()}
        self.dtype = np.dtype([(name, number.dtype, shape) for name, (number, shape) in shaped.items()])
        self.bounded = {name: number for name, (number, _) in shaped.items() if number.is_bounded}
        self.max_length, self.empty, self._count = (
            max_length,
            np.zeros(0, self.dtype),
            _length_prefix(max_length, min_length),
        )

    def of(self, *columns: Any) -> np.ndarray:
        """Return an array of this type from one sequence for each column, in order."""
        rows = np.empty(len(columns[0]), self.dtype)
        for name, column in zip(self.dtype.names or (), columns, strict=True):
            rows[name] = column
        return rows

    def write(self, value: np.ndarray) -> bytes:
        """Return the count of rows, then their bytes."""
        return self._count.write(len(value)) + value.tobytes()

    def read(self, cursor: Cursor) -> np.ndarray:
        """Read an array, which must not be written to, and check the bounds of its columns."""
        if not (count := self._count.read(cursor)):
            return self.empty
        rows = np.frombuffer(cursor.take(count * self.dtype.itemsize), self.dtype)
        for name, number in self.bounded.items():
            number.check(rows[name].min().item())
            number.check(rows[name].max().item())
        return rows


class Message:
    """The base of the message dataclasses. Each has a `kind` number, and fields that are `Annotated` with a Codec."""

    KIND: ClassVar[int]
    CODECS: ClassVar[dict[str, Codec]]

    def __init_subclass__(cls, kind: int) -> None:
        cls.KIND = kind
        own = {name: annotation.__metadata__[0] for name, annotation in inspect.get_annotations(cls).items()}
        cls.CODECS = getattr(cls, "CODECS", {}) | own


def encode(message: Message) -> bytes:
    """Return the bytes of a message."""
    fields = (codec.write(getattr(message, name)) for name, codec in message.CODECS.items())
    return bytes((VERSION, message.KIND)) + b"".join(fields)


def decode(data: bytes | str, kinds: Sequence[type[Message]]) -> Message:
    """Return the message in `data`. Raises ProtocolError unless it is a valid message of one of these kinds."""
    if not isinstance(data, bytes) or len(data) < 2:
        raise ProtocolError("A message must be binary, and at least 2 bytes long.")
    if data[0] != VERSION:
        raise ProtocolError(
            f"A message is of protocol version {data[0]}, not {VERSION}: use one voxelgym on both ends."
        )
    if (kind := next((kind for kind in kinds if kind.KIND == data[1]), None)) is None:
        raise ProtocolError(f"A message of kind {data[1]} has no place here.")
    cursor, values = Cursor(data[2:]), []
    for name, codec in kind.CODECS.items():
        try:
            values.append(codec.read(cursor))
        except ProtocolError as error:
            raise ProtocolError(f"{kind.__name__}.{name} {error}.") from None
    if cursor.left:
        raise ProtocolError(f"{kind.__name__} has {cursor.left:,} bytes too many.")
    return kind(*values)
