"""Thread safety: a lock for each batch, held by the envs' and views' public methods, and its repair after fork.

Those methods also refuse to run between `step_async` and `step_wait`.
"""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from voxelgym.batch.pending import pending_error

C = TypeVar("C", bound=type)
F = TypeVar("F", bound=Callable[..., Any])
_BATCHES: "weakref.WeakSet[Any]" = weakref.WeakSet()


def refuse_if_pending(batch: Any, what: str) -> None:
    """Raise AlreadyPendingCallError if a step is pending, unless this thread is running it."""
    if batch.pending is not None and batch.pending.thread != threading.get_ident():
        raise pending_error(what)


def holding_lock(method: F, while_pending: bool = False) -> F:
    """Decorate a method so that it holds the lock of `self._batch`, and is refused while a step is pending."""

    def checked(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not while_pending:
            refuse_if_pending(self._batch, f"using {method.__name__}")
        return method(self, *args, **kwargs)

    @functools.wraps(method)
    def locked(self: Any, *args: Any, **kwargs: Any) -> Any:
        batch = self._batch
        # On one line: a debugger's trace function may raise between two, which would leave the lock held.
        with batch.lock: return (checked if batch.pending else method)(self, *args, **kwargs)  # fmt: skip  # noqa: E701

    return locked  # type: ignore[return-value]


def synchronized(cls: C) -> C:
    """Decorate a class so that each public method and property that it defines holds the lock of `self._batch`.

    Those that the class names in `_WHILE_PENDING` use no world, and so are allowed while a step is pending. Those
    in `_SELF_LOCKING` take the lock themselves, to save the cost of a wrapper.
    """
    for name, member in list(vars(cls).items()):
        if name.startswith("_") or name in vars(cls).get("_SELF_LOCKING", ()):
            continue
        allowed = name in vars(cls).get("_WHILE_PENDING", ())
        if isinstance(member, FunctionType):
            setattr(cls, name, holding_lock(member, allowed))
        elif isinstance(member, property) and member.fget:
            setter = member.fset and holding_lock(member.fset)
            setattr(cls, name, property(holding_lock(member.fget, allowed), setter, doc=member.__doc__))
    return cls


def guard_against_fork(batch: Any) -> None:
    """Register a batch, so that a forked child closes it if it was in use on another thread at the fork."""
    _BATCHES.add(batch)


def _after_fork() -> None:
    """Close the batches that another thread was using: the child process may have half of a change."""
    for batch in list(_BATCHES):
        if batch.pending is None and batch.lock.acquire(blocking=False):
            batch.lock.release()
        else:
            cause = "another thread used the env" if batch.pending is None else "a step was pending"
            batch.lock, batch.started, batch.pending = threading.RLock(), False, None
            batch.closed = f"This process was forked while {cause}. Call reset() or restore()."


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
