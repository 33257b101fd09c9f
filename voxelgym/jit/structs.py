"""Structs: memory layouts declared by annotations, and read the same way by Python, the CPU and CUDA.

A struct is a `ctypes.Structure`, and rules get it by pointer. Reading a field gives a 64-bit int or float whatever its
stored width, so a rule computes the same values compiled or interpreted.
"""

import ctypes
import functools
import inspect
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, TypeVar, get_args, get_origin

import numpy as np

T = TypeVar("T")
S = TypeVar("S", bound="Struct")

flag = Annotated[bool, ctypes.c_bool]
u8 = Annotated[int, ctypes.c_uint8]
u16 = Annotated[int, ctypes.c_uint16]
u32 = Annotated[int, ctypes.c_uint32]
i8 = Annotated[int, ctypes.c_int8]
i16 = Annotated[int, ctypes.c_int16]
i32 = Annotated[int, ctypes.c_int32]
i64 = Annotated[int, ctypes.c_int64]
f32 = Annotated[float, ctypes.c_float]
f64 = Annotated[float, ctypes.c_double]

Ref = Annotated[T, "ref"]
"""A pointer to one struct. The host sets it through the field `<name>_address`.

The compiler takes it to be constant, so a kernel that assigns one must not follow it.
"""


class Array(Protocol[T]):
    """A fixed number of values inside a struct, declared as `Annotated[Array[u8], 256]`."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...
    def __len__(self) -> int: ...


class Pool(Generic[T]):
    """A pointer to values whose number is set at run time, so that no capacity is part of a compiled type."""

    address: int
    length: int
    element: ClassVar[Any]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> T:
        value: Any = self._slot(index)
        return value if isinstance(value, Struct) else value.value  # type: ignore[return-value]

    def __setitem__(self, index: int, value: T) -> None:
        self._slot(index).value = value

    def _slot(self, index: int) -> Any:
        if not 0 <= index < self.length:
            raise IndexError(f"index {index} is outside a pool of {self.length}")
        return self.element.from_address(self.address + index * ctypes.sizeof(self.element))

    def numpy(self) -> np.ndarray:
        """A view of a pool in host memory."""
        return array_at(self.address, dtype_of(self.element), self.length)


@dataclass(frozen=True)
class Field:
    kind: Literal["value", "array", "pool", "ref"]
    element: Any  # a ctypes scalar type or a Struct class
    offset: int
    length: int


class Struct(ctypes.Structure):
    """The base of classes decorated with `@struct` or `@table`."""

    layout: ClassVar[dict[str, Field]]
    read_only: ClassVar[bool]


def struct(cls: type[S]) -> type[S]:
    """Lays out a struct from its annotations."""
    fields: list[tuple[str, Any]] = []
    found = {}
    for name, annotation in inspect.get_annotations(cls).items():
        kind, element, length = _parse(annotation)
        stored = {"value": element, "array": element * length, "pool": _pool_of(element), "ref": ctypes.c_int64}[kind]
        fields.append((f"{name}_address" if kind == "ref" else name, stored))
        found[name] = (fields[-1][0], kind, element, length)
        if kind == "ref":
            setattr(cls, name, _follow(fields[-1][0], element))
    cls._fields_ = fields
    cls.layout = {name: Field(k, e, getattr(cls, stored).offset, n) for name, (stored, k, e, n) in found.items()}
    cls.read_only = False
    return cls


def table(cls: type[S]) -> type[S]:
    """A struct that only the host writes. The compiler may keep its fields in registers."""
    struct(cls).read_only = True
    return cls


@functools.cache
def dtype_of(element: Any) -> np.dtype:
    return np.dtype(element)


def array_at(address: int, dtype: np.dtype, count: int) -> np.ndarray:
    """A view of host memory that something else owns."""
    if count == 0:
        return np.empty(0, dtype)
    memory: Any = (ctypes.c_char * (count * dtype.itemsize)).from_address(address)
    return np.frombuffer(memory, dtype)


def element_of(annotation: Any) -> Any:
    return _parse(annotation)[1]


def _parse(annotation: Any) -> tuple[Any, Any, int]:
    if get_origin(annotation) is Pool:
        return "pool", _parse(get_args(annotation)[0])[1], 0
    if get_origin(annotation) is not Annotated:
        return "value", annotation, 0
    base, detail = get_args(annotation)
    if detail == "ref":
        return "ref", base, 0
    if get_origin(base) is Array:
        return "array", _parse(get_args(base)[0])[1], detail
    return "value", detail, 0


@functools.cache
def _pool_of(element: Any) -> type:
    fields = [("address", ctypes.c_int64), ("length", ctypes.c_int64)]
    return type(f"PoolOf{element.__name__}", (ctypes.Structure, Pool), {"_fields_": fields, "element": element})


def _follow(address_field: str, target: Any) -> property:
    return property(
        lambda self: target.from_address(getattr(self, address_field)),
        lambda self, value: setattr(self, address_field, ctypes.addressof(value)),
    )
