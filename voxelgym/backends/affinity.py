"""Keeps a helper thread on its core while it sleeps.

In a virtual machine, Linux may wake a thread on top of one that is running, while other cores are idle. With 16 threads
that costs a third of the speed.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_current_core = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else None  # PyDLL keeps the GIL
_thread = threading.local()


@contextmanager
def resting_in_place() -> Iterator[None]:
    """Within it the thread may run wherever it could before. After it, it is held to the core that it is on."""
    if _current_core is None:
        yield
        return
    with suppress(OSError):
        if os.sched_getaffinity(0) == getattr(_thread, "held_to", None):  # or else the user has chosen since
            os.sched_setaffinity(0, _thread.allowed)
    yield
    with suppress(OSError, ValueError):
        _thread.allowed, _thread.held_to = os.sched_getaffinity(0), {_current_core()}
        os.sched_setaffinity(0, _thread.held_to)
