"""Packets: many 32-bit values, computed side by side. The bodies here are what they mean when interpreted.

On a CPU a packet is a vector register of 16 lanes. On a GPU it is one value, since each lane is a thread already.
Operators work lane by lane, and a plain number stands for the same value in every lane. Ints wrap round, and never mix
with Floats but through `as_floats` and `as_ints`. There are no in-place operators.

A rule with one of these annotations is compiled for whatever it is given, so it can serve plain numbers too.
"""

import ctypes
import math
from typing import Annotated, Any

import numpy as np

from voxelgym.jit.structs import Pool, array_at

CPU_WIDTH = 16

Ints = Annotated[Any, "packet"]
Floats = Annotated[Any, "packet"]
Flags = Annotated[Any, "packet"]


def packet_width() -> int:
    return CPU_WIDTH


def lane_numbers() -> Ints:
    return np.arange(CPU_WIDTH, dtype=np.int32)


def _is_packet(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def _narrowed(value: Any) -> Any:
    if _is_packet(value) or isinstance(value, bool):
        return value
    return np.float32(value) if isinstance(value, float) else np.int32(value)


def where(flags: Flags, chosen: Any, otherwise: Any) -> Any:
    if not _is_packet(flags):
        return chosen if flags else otherwise
    return np.where(flags, _narrowed(chosen), _narrowed(otherwise))


def minimum(first: Any, second: Any) -> Any:
    return where(first < second, first, second)


def maximum(first: Any, second: Any) -> Any:
    return where(first > second, first, second)


def root(values: Floats) -> Floats:
    return np.sqrt(values) if _is_packet(values) else math.sqrt(values)


def as_floats(values: Ints) -> Floats:
    return values.astype(np.float32) if _is_packet(values) else float(values)


def as_ints(values: Floats) -> Ints:
    """Towards zero. Every lane must be in range."""
    return values.astype(np.int32) if _is_packet(values) else int(values)


def highest_bit(values: Ints) -> Ints:
    """The number of the highest bit that is set. Every lane must be positive."""
    return np.frexp(values)[1].astype(np.int32) - 1


def any_of(flags: Flags) -> bool:
    return bool(np.any(flags))


def first_of(flags: Flags) -> int:
    """The lowest lane that is set. One must be."""
    return int(np.argmax(flags))


def lane_of(values: Any, lane: int) -> Any:
    return values[lane].item() if _is_packet(values) else values


def gather(span: Any, words: Ints) -> Any:
    """The 32-bit words at these places in the memory of an Array or a Pool: Floats if it is of f32, and else Ints."""
    memory = (
        span.numpy() if isinstance(span, Pool) else array_at(ctypes.addressof(span), np.dtype(span._type_), len(span))
    )
    if np.min(words) < 0:
        raise IndexError(f"word {np.min(words)} is before the start")
    found = memory.view(np.float32 if memory.dtype == np.float32 else np.int32)[words]
    return found if _is_packet(words) else found.item()


def gather_nearby(span: Any, words: Ints) -> Any:
    """`gather`, which is several times faster on a CPU if the words are close together. The span holds 16 or more."""
    return gather(span, words)


def load_bytes(span: Any, start: int) -> Ints:
    """A byte for each lane, from side by side in an Array or a Pool of u8."""
    return np.array([span[start + lane] for lane in range(CPU_WIDTH)], np.int32)


def store_words(span: Any, start: int, values: Any) -> None:
    """Writes every lane, side by side in an Array or a Pool of 32-bit numbers."""
    for lane in range(CPU_WIDTH):
        span[start + lane] = lane_of(values, lane)


def store_rgb_tile(span: Any, start: int, stride: int, colours: Ints) -> None:
    """Writes each lane's 0xRRGGBB as 3 bytes of an Array or a Pool of u8, in rows of 4 lanes, `stride` bytes apart."""
    for lane in range(CPU_WIDTH):
        for channel in range(3):
            span[start + lane // 4 * stride + lane % 4 * 3 + channel] = lane_of(colours, lane) >> 16 - 8 * channel & 255
