"""Holding Ctrl-C and its like back until files are whole."""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in enums, at ten times the cost of a call
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
_DEFERRED_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGALRM", "SIGUSR1", "SIGUSR2")
_DEFERRED = [int(getattr(signal, name)) for name in _DEFERRED_NAMES if hasattr(signal, name)]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back until the block ends, for a write that cannot be made atomic."""
    with stop_requests() as requests:
        yield
    for number in requests:
        signal.raise_signal(number)


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Collects Ctrl-C, SIGTERM and SIGHUP, so that a loop can stop where its files are whole.

    A second interrupts, unless it is SIGHUP, which a terminal may send twice as it closes.
    """
    requests: list[int] = []

    def note(number: int, _: object) -> None:
        requests.append(number)
        if len(requests) > 1 and number in (signal.SIGINT, signal.SIGTERM):
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    numbers *= threading.current_thread() is threading.main_thread()
    handlers = {number: signal.signal(number, note) for number in numbers}
    try:
        yield requests
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def uninterruptible(function: F) -> F:
    """Decorate a function so that the Python handlers of signals, such as Ctrl-C's, run only once it has returned.

    It is for changes to memory or files that take several statements. It costs about two microseconds a call.
    """

    @functools.wraps(function)
    def deferring(*args: Any, **kwargs: Any) -> Any:
        if threading.current_thread() is not threading.main_thread():  # only that one runs handlers
            return function(*args, **kwargs)
        handlers = {number: handler for number in _DEFERRED if callable(handler := _signal.getsignal(number))}
        pending: dict[int, FrameType | None] = {}
        try:
            for number in handlers:
                _signal.signal(number, pending.__setitem__)
            return function(*args, **kwargs)
        finally:
            for number, handler in reversed(handlers.items()):
                _signal.signal(number, handler)
            for number, frame in pending.items():
                handlers[number](number, frame)

    return deferring  # type: ignore[return-value]
