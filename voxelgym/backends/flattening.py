"""Concatenates arrays' rows as float32 on all the threads of a pool, for obs="flat" on the CPU."""

import ctypes
import itertools
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from voxelgym.backends.thread_pool import ThreadPool, native_call
from voxelgym.jit import Array, Pool, Ref, Struct, f32, i16, i64, native, rule, struct, table, u8

_MAX_PARTS = 16
_POOLS = {np.dtype(np.uint8): "ids", np.dtype(np.int16): "counts", np.dtype(np.float32): "floats"}  # of a Part


@table
class Part(Struct):
    """One array, of shape (rows, width). It is in the pool of its type, and the other two are empty."""

    width: i64
    ids: Pool[u8]
    counts: Pool[i16]
    floats: Pool[f32]


@table
class Flattening(Struct):
    """The arrays to concatenate, and the result."""

    result: Pool[f32]  # (rows, width)
    width: i64
    part_count: i64
    parts: Annotated[Array[Part], _MAX_PARTS]


@struct
class RowRange(Struct):
    """One thread's argument to `flatten_rows`."""

    whole: Ref[Flattening]
    first: i64
    end: i64


@rule
def flatten_rows(job: RowRange) -> None:
    """Kernel, for the CPU: write a range of the result's rows."""
    whole = job.whole
    for row in range(job.first, job.end):
        at = row * whole.width
        for number in range(whole.part_count):
            part = whole.parts[number]
            for column in range(part.width if len(part.ids) else 0):
                whole.result[at + column] = part.ids[row * part.width + column]
            for column in range(part.width if len(part.counts) else 0):
                whole.result[at + column] = part.counts[row * part.width + column]
            for column in range(part.width if len(part.floats) else 0):
                whole.result[at + column] = part.floats[row * part.width + column]
            at += part.width


def can_flatten(arrays: Sequence[np.ndarray]) -> bool:
    """Return whether `flatten_in_parallel` takes these arrays."""
    return len(arrays) <= _MAX_PARTS and all(array.dtype in _POOLS and array.flags.c_contiguous for array in arrays)


def flatten_in_parallel(pool: ThreadPool, arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Return what `Backend.flatten` does, for arrays of equal length that pass `can_flatten`."""
    rows, whole = len(arrays[0]), Flattening(part_count=len(arrays))
    for number, array in enumerate(arrays):
        part = whole.parts[number]
        source = getattr(part, _POOLS[array.dtype])
        part.width, source.address, source.length = array.size // rows, array.ctypes.data, array.size
        whole.width += part.width
    result = np.empty((rows, whole.width), np.float32)
    whole.result.address, whole.result.length = result.ctypes.data, result.size
    ranges = itertools.pairwise(rows * job // pool.threads for job in range(pool.threads + 1))
    jobs = (RowRange * pool.threads)(*(RowRange(ctypes.addressof(whole), first, end) for first, end in ranges))
    call = native_call(native.address(flatten_rows), (0, 0, ctypes.addressof(jobs)), (0, 0, ctypes.sizeof(RowRange)))
    pool.run(call, True, jobs=pool.threads)
    return result
