"""`step_async` and `step_wait`, for the vector env and for the `AsyncStep` wrapper."""

import functools
import math
import multiprocessing
import threading
from collections.abc import Callable
from typing import Any

from gymnasium.error import NoAsyncCallError

from voxelgym.batch.batch import Batch
from voxelgym.batch.pending import PendingStep, pending_error
from voxelgym.errors import check_float
from voxelgym.signals import defer_interrupts

Work = Callable[[], Any]
Finish = Callable[[Work], Any]


class StepTimeoutError(multiprocessing.TimeoutError, TimeoutError):
    """Raised when `step_wait` times out. Gymnasium raises the first base class, and most code catches the second."""


def release_finished_step(batch: Batch) -> None:
    """Let every thread use the batch again, if its pending step has run."""
    if batch.pending is not None and batch.pending.done:
        batch.pending = None


@defer_interrupts
def _start(batch: Batch, pending: PendingStep) -> None:
    """Run a step on a background thread or, as launches on a GPU already return at once, on this one."""
    batch.pending = pending
    if batch.backend.on_host:
        pending.start_in_background()
    else:
        pending.run()


def _collect(batch: Batch, pending: PendingStep) -> Any:
    release_finished_step(batch)
    return pending.result()


class AsyncSteps:
    """Adds `step_async` and `step_wait` to a vector env or wrapper that has `_batch` and defines `_split_step`.

    These methods take the batch's lock themselves, and never hold it while they wait: the step may need it.
    """

    _batch: Batch

    def _split_step(self, actions: Any) -> tuple[Work, Finish | None]:
        """Check and copy the actions. Return the work to do in the background, and any that `step_wait` must do."""
        raise NotImplementedError

    def step_async(self, actions: Any) -> None:
        """Start a step, and return at once. On the CPU the worlds step on other threads, without the GIL.

        Until `step_wait`, calls that read or change the worlds raise Gymnasium's `AlreadyPendingCallError`.

        Args:
            actions: As for `step`. They are copied, so the caller may overwrite them.

        Raises:
            AlreadyPendingCallError: A step is already pending.
            ResetNeeded: As for `step`. No step is then pending.
            ValueError: The actions are outside the action space. No step is then pending.
        """
        with self._batch.lock: self._start_step(actions)  # fmt: skip  # noqa: E701  # one line, as in `holding_lock`

    def _start_step(self, actions: Any) -> None:
        if self._batch.pending is not None:
            raise pending_error("another step_async()")
        _start(self._batch, PendingStep(id(self), *self._split_step(actions)))

    def step_wait(self, timeout: float | None = None) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Wait for the step that `step_async` started. It returns, or raises, what `step` would have.

        Args:
            timeout: The most seconds to wait, or None for no limit.

        Returns:
            `(observations, rewards, terminated, truncated, info)`, as from `step`.

        Raises:
            NoAsyncCallError: No step is pending.
            TimeoutError: The step has not ended. It is still pending, as it is after Ctrl-C during the wait. The
                error is also a `multiprocessing.TimeoutError`, which Gymnasium raises.
            ValueError: `timeout` is negative, or is not a number.
        """
        if timeout is not None:
            timeout = min(check_float("timeout", timeout, 0, math.inf), threading.TIMEOUT_MAX)
        pending = self._own_step(self._batch.pending)
        if not pending.wait(timeout):
            raise StepTimeoutError(f"The step has not ended after {timeout} seconds. Call step_wait() again.")
        with self._batch.lock: return self._end_step(pending)  # fmt: skip  # noqa: E701

    def _own_step(self, pending: PendingStep | None) -> PendingStep:
        """Return the step if it is the batch's pending one, and this object started it. Otherwise raise."""
        if pending is None or pending is not self._batch.pending:
            self._batch.check_open()
            raise NoAsyncCallError("No step is pending: call step_async() before step_wait().", "step")
        if pending.owner != id(self):
            raise NoAsyncCallError("Call step_wait() on the env or wrapper whose step_async() was called.", "step")
        return pending

    def _end_step(self, pending: PendingStep) -> Any:
        collect = functools.partial(_collect, self._batch, self._own_step(pending))
        return collect() if pending.finish is None else pending.finish(collect)

    def close(self, **kwargs: Any) -> None:
        """Close the env, and free its worlds. A pending step is waited for, and its result is dropped.

        Args:
            **kwargs: Passed on to Gymnasium's `close`.
        """
        pending = self._batch.pending
        if pending is not None and pending.thread != threading.get_ident():
            pending.wait()
            with self._batch.lock: release_finished_step(self._batch)  # fmt: skip  # noqa: E701
        super().close(**kwargs)  # type: ignore[misc]
