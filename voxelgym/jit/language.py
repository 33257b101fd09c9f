"""The compile decorator and the primitives. The bodies here are what they mean on a CPU and when interpreted.

A kernel is a rule that takes one struct. On a GPU it runs as many teams of many lanes (threads); on a
CPU it is one team with one lane. A kernel shares out its work by looping over `threads`, or over `teams` and `lanes`.
"""

import ctypes
import math
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from voxelgym.jit.structs import Array, Pool, Struct

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S", bound=Struct)

CACHE_LINE = 64  # bytes
PREFETCHED_BYTES = 5 * CACHE_LINE
RULES: set[Callable[..., Any]] = set()
SOURCE_TIMES: dict[str, int] = {}  # when each file of rules had last been changed, as it was imported
NEVER_INLINED: set[Callable[..., Any]] = set()
ALWAYS_INLINED: set[Callable[..., Any]] = set()


def rule(function: F) -> F:
    """Marks a function that kernels may call. Its annotations are its one compiled signature.

    The function itself is returned, so calling it from Python interprets it.
    """
    RULES.add(function)
    if (source := function.__code__.co_filename) not in SOURCE_TIMES:
        with suppress(OSError):  # a notebook's cell has no file
            SOURCE_TIMES[source] = os.stat(source).st_mtime_ns
    return function


def rare_rule(function: F) -> F:
    """A rule that is large or seldom reached, and is kept out of line so that its callers stay small."""
    NEVER_INLINED.add(function)
    return rule(function)


def inline_rule(function: F) -> F:
    """A rule that is always copied into its callers, so that their loops can use a CPU's vector registers."""
    ALWAYS_INLINED.add(function)
    return rule(function)


def threads(count: int) -> range:
    """This thread's share of `count` jobs, each done by one thread alone."""
    return range(count)


def teams(count: int) -> range:
    """This team's share of `count` jobs, each done by all its lanes together."""
    return range(count)


def lanes(count: int) -> range:
    """This lane's share of `count` parts of its team's job."""
    return range(count)


def team() -> int:
    """The number of this team, to pick its scratch memory."""
    return 0


def barrier() -> None:
    """Waits until every lane of the team is here."""


def claim(counter: Array[int], count: int) -> int:
    """Atomically adds to `counter[0]`, an i32, and returns what it held."""
    counter[0] += count
    return counter[0] - count


def peek(counter: Array[int]) -> int:
    """Reads `counter[0]`, an i32 that other threads write, and sees all that its last writer had done. CPU only."""
    return counter[0]


def swap(counter: Array[int], value: int) -> int:
    """Atomically sets `counter[0]`, an i32, and returns what it held. CPU only."""
    old, counter[0] = counter[0], value
    return old


def call(address: int, first: int, second: int, third: int) -> int:
    """Calls a C function of up to three words, and returns its result as an i32. CPU only."""
    return int(ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 3)(address)(first, second, third))


def prefetch(target: Struct) -> None:
    """Starts to load the first PREFETCHED_BYTES of a struct into the processor's cache, and does not wait. CPU only."""


def prefetch_at(span: Any, index: int) -> None:
    """The same for one number of an Array or a Pool, with those that share its line of the cache."""


def require(condition: bool) -> None:
    """Make this rule fail unless a condition holds. Only a direct caller in a user's code notices, and stops."""
    if not condition:
        raise IndexError("an argument is out of range")


def floor(value: float) -> int:
    """`math.floor`, which in a CUDA kernel would give a float."""
    return math.floor(value)


def lowest_bit(bits: int) -> int:
    """The number of the lowest bit that is set. One must be."""
    return (bits & -bits).bit_length() - 1


def index_in(pool: Pool[S], element: S) -> int:
    """The index of a struct in a pool. For a struct that is elsewhere, it is outside the pool's range."""
    return (ctypes.addressof(element) - pool.address) // ctypes.sizeof(element)


def copy(target: S, source: S) -> None:
    """Copies every field of `source` to `target`, a struct of the same type."""
    ctypes.memmove(ctypes.addressof(target), ctypes.addressof(source), ctypes.sizeof(target))


def clear(target: Struct) -> None:
    """Sets every field of `target` to zero."""
    ctypes.memset(ctypes.addressof(target), 0, ctypes.sizeof(target))
