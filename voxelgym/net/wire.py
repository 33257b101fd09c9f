"""Messages as bytes. Each field declares its type and its bounds, and reading checks both.

A message is the protocol's version (u8), the number of its kind (u8), then its fields in order, little-endian.
"""

import inspect
import struct
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

VERSION = 1


class ProtocolError(ValueError):
    """The other end sent what no sound peer would."""


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


class Cursor:
    def __init__(self, data: bytes) -> None:
        self._data, self.left = data, len(data)

    def take(self, size: int) -> bytes:
        if size > self.left:
            raise ProtocolError("is cut short")
        start, self.left = len(self._data) - self.left, self.left - size
        return self._data[start : start + size]


class Codec(Protocol):
    def write(self, value: Any) -> bytes: ...
    def read(self, cursor: Cursor) -> Any: ...


class Number:
    """`code` is a letter of the struct module. An integer with no bounds may be anything that fits."""

    def __init__(self, code: str, low: float | None = None, high: float | None = None) -> None:
        self.dtype, self._struct, self.is_bounded = np.dtype(f"<{code}"), struct.Struct(f"<{code}"), low is not None
        self.low = np.iinfo(self.dtype).min if low is None else low
        self.high = np.iinfo(self.dtype).max if high is None else high

    def check(self, value: float) -> None:
        if not self.low <= value <= self.high:  # NaN too
            raise ProtocolError(f"has {value}, which is not from {self.low} to {self.high}")

    def write(self, value: float) -> bytes:
        return self._struct.pack(value)

    def read(self, cursor: Cursor) -> Any:
        (value,) = self._struct.unpack(cursor.take(self._struct.size))
        self.check(value)
        return value


def _counter(most: int, least: int = 0) -> Number:
    return Number("B" if most < 1 << 8 else "H" if most < 1 << 16 else "I", least, most)


class Blob:
    def __init__(self, most: int) -> None:
        self._count = _counter(most)

    def write(self, value: bytes) -> bytes:
        return self._count.write(len(value)) + value

    def read(self, cursor: Cursor) -> bytes:
        return cursor.take(self._count.read(cursor))


class Text:
    """Up to `most` printable characters, so that it is safe on a terminal. Writing makes a text fit."""

    def __init__(self, most: int) -> None:
        self._most, self._blob = most, Blob(4 * most)

    def write(self, value: str) -> bytes:
        return self._blob.write(printable(value[: self._most]).encode())

    def read(self, cursor: Cursor) -> str:
        try:
            text = self._blob.read(cursor).decode()
        except UnicodeDecodeError:
            raise ProtocolError("is not UTF-8") from None
        if len(text) > self._most or not text.isprintable():
            raise ProtocolError(f"is not up to {self._most} printable characters")
        return text


class Listed:
    def __init__(self, element: Codec, most: int) -> None:
        self._element, self._count = element, _counter(most)

    def write(self, value: Sequence[Any]) -> bytes:
        return self._count.write(len(value)) + b"".join(map(self._element.write, value))

    def read(self, cursor: Cursor) -> tuple[Any, ...]:
        return tuple(self._element.read(cursor) for _ in range(self._count.read(cursor)))


class Rows:
    """A structured array. A column is a Number, or a Number and how many of it."""

    def __init__(self, most: int, least: int = 0, /, **columns: Number | tuple[Number, int]) -> None:
        shaped = {name: one if isinstance(one, tuple) else (one, ()) for name, one in columns.items()}
        self.dtype = np.dtype([(name, number.dtype, shape) for name, (number, shape) in shaped.items()])
        self.bounded = {name: number for name, (number, _) in shaped.items() if number.is_bounded}
        self.most, self.empty, self._count = most, np.zeros(0, self.dtype), _counter(most, least)

    def of(self, *columns: Any) -> np.ndarray:
        rows = np.empty(len(columns[0]), self.dtype)
        for name, column in zip(self.dtype.names or (), columns, strict=True):
            rows[name] = column
        return rows

    def write(self, value: np.ndarray) -> bytes:
        return self._count.write(len(value)) + value.tobytes()

    def read(self, cursor: Cursor) -> np.ndarray:
        if not (count := self._count.read(cursor)):
            return self.empty
        rows = np.frombuffer(cursor.take(count * self.dtype.itemsize), self.dtype)
        for name, number in self.bounded.items():
            number.check(rows[name].min().item())
            number.check(rows[name].max().item())
        return rows


class Message:
    """The base of dataclasses whose fields are each `Annotated` with a Codec."""

    KIND: ClassVar[int]
    CODECS: ClassVar[dict[str, Codec]]

    def __init_subclass__(cls, kind: int) -> None:
        cls.KIND = kind
        cls.CODECS = {name: annotation.__metadata__[0] for name, annotation in inspect.get_annotations(cls).items()}


def encode(message: Message) -> bytes:
    fields = (codec.write(getattr(message, name)) for name, codec in message.CODECS.items())
    return bytes((VERSION, message.KIND)) + b"".join(fields)


def decode(data: bytes | str, kinds: Sequence[type[Message]]) -> Message:
    """Raises ProtocolError unless it is a sound message of one of these kinds."""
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
