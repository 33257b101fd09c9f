"""A step that `step_async` has started, and the background threads that run such steps."""

import contextvars
import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gymnasium.error import AlreadyPendingCallError

_MAX_THREADS = 1024  # one is started only when none is idle


@functools.cache
def _executor(process: int) -> ThreadPoolExecutor:
    """Return the threads that steps run on. Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="voxelgym-step")


def pending_error(what: str) -> AlreadyPendingCallError:
    """Return the error for a use of a batch between `step_async` and `step_wait`."""
    return AlreadyPendingCallError(f"A step is pending: call step_wait() before {what}.", "step")


class PendingStep:
    """Runs a function once, and keeps its result or its error. A batch holds one from `step_async` to `step_wait`.

    It waits on plain locks, since Ctrl-C can leave a `Future`'s condition held, and its worker would then never finish.

    Attributes:
        owner: The `id` of the env or wrapper that started it.
        finish: What `step_wait` still has to do, if anything. It is given a function that returns the result.
        thread: The identifier of the thread that is running it, which alone may use the batch.
        done: Whether the function has returned or raised.
    """

    def __init__(self, owner: int, work: Callable[[], Any], finish: Callable[[Callable[[], Any]], Any] | None) -> None:
        self.owner, self.finish, self.done = owner, finish, False
        self.thread: int | None = None
        self._work: list[Callable[[], Any]] = [work]  # popped by the one thread that runs it
        self._result: Any = None
        self._error: BaseException | None = None
        self._not_started, self._not_done = threading.Lock(), threading.Lock()
        self._not_started.acquire()
        self._not_done.acquire()

    def start_in_background(self) -> None:
        """Run the function on another thread, and return once that has begun.

        Without that wait, a caller that goes on in pure Python would keep the GIL from the thread for 5 ms.
        """
        try:
            _executor(os.getpid()).submit(contextvars.copy_context().run, self.run)
        except RuntimeError:  # Python is exiting, or out of threads
            self.run()
        self._not_started.acquire()

    def run(self) -> None:
        """Run the function on this thread, unless another has taken it."""
        try:
            work = self._work.pop()
        except IndexError:
            return
        self.thread = threading.get_ident()
        self._not_started.release()
        try:
            self._result = work()
        except BaseException as error:
            self._error = error
        del work  # it refers to the env, which the caller may drop as soon as it has the result
        self.thread, self.done = None, True
        self._not_done.release()

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the function to end, for at most this long, and return whether it has."""
        if not self.done and self._not_done.acquire(timeout=-1 if seconds is None else seconds):
            self._not_done.release()
        return self.done

    def result(self) -> Any:
        """Return what the function returned, or raise what it raised."""
        if self._error is not None:
            raise self._error
        return self._result
