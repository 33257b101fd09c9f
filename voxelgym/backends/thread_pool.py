"""Threads that share out native calls among themselves, with no Python between one call and the next.

Helpers that come back through Python must each wait for the GIL. So one that runs out of work stays in native code,
watching for more: first closely, and then between naps, for about as long as a policy takes to think. The caller never
waits for a helper to arrive: whoever is there takes the shares of those who are not.
"""

import ctypes
import functools
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, ClassVar

from voxelgym.jit import Array, Pool, Ref, Struct, call, claim, flag, i32, i64, native, peek, rule, struct, swap

MOST_THREADS = 1024
_MOST_ERRANDS = 512
# With no work about, a helper gives up its core this often, for about half a millisecond, and then takes naps.
_YIELDS, _NAPS = 1500, 200
_NAP = 1 if sys.platform == "win32" else 200  # milliseconds there, and microseconds elsewhere


@struct
class NativeCall(Struct):
    """A function of three words, called once for each share. Share n has the arguments first + n * step."""

    function: i64
    first: Annotated[Array[i64], 3]
    step: Annotated[Array[i64], 3]


@struct
class Counter(Struct):
    """It has a cache line to itself."""

    value: Annotated[Array[i32], 16]


@struct
class WorkQueue(Struct):
    round: Counter
    unfinished: Counter
    patience: Counter
    shares: Pool[Counter]  # 1 while one is on offer
    threads: i64
    give_way: i64  # the system's function for yielding a core,
    nap: i64  # and for sleeping
    failed: flag  # a kernel went out of bounds
    checked: flag  # the functions are kernels, which return a status
    errand_count: i64
    errands: Annotated[Array[NativeCall], _MOST_ERRANDS]


@struct
class Worker(Struct):
    board: Ref[WorkQueue]
    index: i64  # 0 for the caller
    on_duty: flag  # it has been called, and has not left. Its thread may wait much longer for the GIL


@rule
def _do_share(board: WorkQueue, share: int) -> None:
    for number in range(board.errand_count):
        first, step = board.errands[number].first, board.errands[number].step
        one, two, three = first[0] + share * step[0], first[1] + share * step[1], first[2] + share * step[2]
        if call(board.errands[number].function, one, two, three) > 0 and board.checked:
            board.failed = True
            break
    claim(board.unfinished.value, -1)


@rule
def _take_shares(board: WorkQueue, index: int) -> None:
    """Its own, whose worlds are still in its cache, and then the others' from the far end."""
    count = len(board.shares)
    start, end = index * count // board.threads, (index + 1) * count // board.threads
    for turn in range(count):
        share = start + turn if start + turn < end else (end - 1 - turn + count) % count
        if peek(board.shares[share].value) == 1 and swap(board.shares[share].value, 0) == 1:
            _do_share(board, share)


@rule
def run_worker(hand: Worker) -> None:
    board, seen, idle = hand.board, -1, 0
    if hand.index == 0:
        swap(board.unfinished.value, len(board.shares))
        for share in range(len(board.shares)):
            swap(board.shares[share].value, 1)
        claim(board.round.value, 1)
    while idle < (peek(board.patience.value) if hand.index > 0 else 1):
        if peek(board.round.value) != seen:
            seen, idle = peek(board.round.value), 0
            _take_shares(board, hand.index)
        idle += peek(board.unfinished.value) == 0
        if board.threads > 1:
            call(board.give_way if idle < _YIELDS else board.nap, _NAP, 0, 0)
    hand.on_duty = False


@functools.cache
def _pool(process: int, helpers: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own pools."""
    return ThreadPoolExecutor(helpers, thread_name_prefix="voxelgym")


def address_of(function: object) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0  # type: ignore[arg-type]


def _yielding_and_sleeping() -> tuple[object, object]:
    if sys.platform == "win32":
        return ctypes.windll.kernel32.SwitchToThread, ctypes.windll.kernel32.Sleep
    return ctypes.CDLL(None).sched_yield, ctypes.CDLL(None).usleep


def native_call(function: int, first: Sequence[int], step: Sequence[int]) -> bytes:
    return bytes(NativeCall(function, tuple(first), tuple(step)))


class ThreadPool:
    _latest: ClassVar[WorkQueue] = WorkQueue()  # only its helpers linger

    def __init__(self, threads: int, shares: int) -> None:
        self.shares, self._offers = shares, (Counter * shares)()
        give_way, nap = map(address_of, _yielding_and_sleeping())
        self._board = WorkQueue(threads=min(threads, shares), give_way=give_way, nap=nap)
        self._board.shares.address, self._board.shares.length = ctypes.addressof(self._offers), shares
        self._hands = [Worker(ctypes.addressof(self._board), index) for index in range(self._board.threads)]
        self._errands = memoryview(self._board.errands).cast("B")  # type: ignore[arg-type]
        self._work, self._process, self._lock = native.load(run_worker), os.getpid(), threading.Lock()

    def _help(self, hand: Worker) -> None:
        """As a method, it keeps the board alive for as long as a helper watches it."""
        self._work(hand)

    def run(self, errands: bytes, checked: bool) -> None:
        """Returns when every share is done, so that even after Ctrl-C no kernel outlives the memory that it writes."""
        if self._process != os.getpid():
            self._process, self._lock = os.getpid(), threading.Lock()
            for hand in self._hands:
                hand.on_duty = False
        with self._lock:
            board = self._board
            board.errand_count, board.checked, board.failed = len(errands) // ctypes.sizeof(NativeCall), checked, False
            self._errands[: len(errands)] = errands
            if len(self._hands) > 1:
                self._call_helpers()
            self._work(self._hands[0])
        if board.failed:
            raise IndexError("A kernel went out of bounds. NUMBA_DISABLE_JIT=1 shows where.")

    def _call_helpers(self) -> None:
        if ThreadPool._latest is not self._board:
            ThreadPool._latest.patience.value[0] = 0
        ThreadPool._latest, self._board.patience.value[0] = self._board, _YIELDS + _NAPS
        for hand in self._hands[1:]:
            if not hand.on_duty:
                try:
                    hand.on_duty = True
                    _pool(self._process, len(self._hands) - 1).submit(self._help, hand)
                except RuntimeError:  # Python is exiting, or out of threads: the caller does the work
                    pass
                except BaseException:  # such as Ctrl-C
                    hand.on_duty = False
                    raise
