"""Holding Ctrl-C and its like back until files are whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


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
