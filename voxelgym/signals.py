"""Signal handling (Ctrl-C, SIGTERM and the other stop signals), so that a process can finish its files before it ends.

- `stop_requests` records the signals, for a loop to poll.
- `stops_as_interrupts` turns them into KeyboardInterrupt.
- `before_fatal_signal` runs a clean-up, and then lets the signal kill the process.
- `defer_termination` and `defer_interrupts` postpone them during a critical section.

All of these leave alone a signal that Python knows no handler for, but that C code handles.
"""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in enums, at ten times the cost of a call
import ctypes
import functools
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# A user repeats these two to force a stop. The others repeat by themselves: a closing terminal may send SIGHUP twice,
# and SIGXCPU comes every second.
_USER_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_OTHER_NAMES = ("SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU")
STOP_SIGNALS = (*_USER_SIGNALS, *(getattr(signal, name) for name in _OTHER_NAMES if hasattr(signal, name)))
_DEFERRED = [int(number) for number in (*STOP_SIGNALS, getattr(signal, "SIGALRM", None)) if number]
_CLEANUPS: dict[Callable[[], None], int] = {}  # with the id of the process that registered each
# Returns the address of a signal's handler as the system has it: 0 for SIG_DFL, and 1 for SIG_IGN.
_system_handler = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_python_dispatcher = 0  # the address of the C function that runs Python's handlers, once one has been set here


@dataclass(frozen=True)
class _Handler:
    """A signal handler of this module, as opposed to one of the user's program."""

    handle: Callable[[int], None]

    def __call__(self, number: int, _: object) -> None:
        self.handle(number)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _set_handler(number: int, handler: signal.Handlers | _Handler) -> None:
    global _python_dispatcher
    signal.signal(number, handler)
    if callable(handler):
        _python_dispatcher = _system_handler(number)


def _current_handler(number: int) -> Any:
    """Return a signal's handler, or None if C code has set one, as `faulthandler.register` does.

    Python could not put such a handler back, and `signal.getsignal` does not notice it.
    """
    handler, actual = signal.getsignal(number), _system_handler(number)
    expected = (_python_dispatcher or actual) if callable(handler) else handler
    return handler if actual == expected else None


def _means_stop(number: int) -> bool:
    """Return False for a signal that is ignored, as under nohup, or that the program uses for its own purpose."""
    handler = _current_handler(number)
    if handler is None or handler == signal.SIG_IGN:  # None was set outside Python, and could not be put back
        return number == signal.SIGINT and handler is not None
    return (
        number in (*_USER_SIGNALS, getattr(signal, "SIGHUP", 0))
        or handler == signal.SIG_DFL
        or type(handler) is _Handler
    )


@contextmanager
def _handled(handle: Callable[[int], None], wanted: Callable[[int], bool]) -> Iterator[None]:
    """Handle the wanted stop signals during the block. Off the main thread, which alone has handlers, do nothing."""
    before = {number: _current_handler(number) for number in STOP_SIGNALS if _on_main_thread() and wanted(number)}
    try:
        for number in before:
            _set_handler(number, _Handler(handle))
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def stop_requests(interrupt_at: int = 2) -> Iterator[list[int]]:
    """Collect the stop signals in a list, so that a loop can stop at a point where its files are whole.

    Args:
        interrupt_at: The count of SIGINT and SIGTERM that raises KeyboardInterrupt without waiting for the loop.
    """
    requests: list[int] = []

    def record(number: int) -> None:
        requests.append(number)
        if number in _USER_SIGNALS and sum(request in _USER_SIGNALS for request in requests) >= interrupt_at:
            raise KeyboardInterrupt

    with _handled(record, _means_stop):
        yield requests


@contextmanager
def defer_termination() -> Iterator[None]:
    """Postpone all stop signals until the block ends, including those that would kill the process.

    Use it for short writes to files, which outlive the process. `defer_interrupts` is cheaper, and postpones only
    the signals that have a Python handler.
    """
    delayed: list[int] = []
    try:
        with _handled(delayed.append, lambda number: _current_handler(number) not in (None, signal.SIG_IGN)):
            yield
    finally:
        for number in delayed:
            signal.raise_signal(number)


@contextmanager
def stops_as_interrupts() -> Iterator[None]:
    """Make the stop signals that would kill the process raise KeyboardInterrupt, so that clean-up code runs."""
    seen: list[int] = []

    def interrupt(number: int) -> None:
        seen.append(number)
        if number in _USER_SIGNALS or len(seen) == 1:
            raise KeyboardInterrupt

    with _handled(interrupt, lambda number: _current_handler(number) == signal.SIG_DFL):
        yield


def _clean_up_and_die(number: int) -> None:
    """Run the registered clean-ups in order, and then let the signal kill the process."""
    for cleanup, process in list(_CLEANUPS.items()):
        if process == os.getpid():  # a forked child leaves its parent's files alone
            with suppress(Exception):
                cleanup()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


_FATAL = _Handler(_clean_up_and_die)


@contextmanager
def before_fatal_signal(cleanup: Callable[[], None]) -> Iterator[None]:
    """Call `cleanup` if a stop signal is about to kill the process during the block. The process still dies of it.

    Signals that the program handles or ignores are left alone. Several blocks may end in any order.
    """

    def replace(old: signal.Handlers | _Handler, new: signal.Handlers | _Handler) -> None:
        for number in STOP_SIGNALS:
            if _on_main_thread() and _current_handler(number) == old:
                _set_handler(number, new)

    _CLEANUPS[cleanup] = os.getpid()
    try:
        replace(signal.SIG_DFL, _FATAL)
        yield
    finally:
        del _CLEANUPS[cleanup]
        if not _CLEANUPS:
            replace(_FATAL, signal.SIG_DFL)


def defer_interrupts(function: F) -> F:
    """Decorate a function so that Python's signal handlers, such as Ctrl-C's, run only after it has returned.

    Use it for changes to memory that take several statements. It costs about two microseconds a call. A signal with
    no handler still kills the process at once: `defer_termination` postpones those too.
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
