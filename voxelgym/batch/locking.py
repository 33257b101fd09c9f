"""Thread safety: a lock for each batch, held by the envs' and views' public methods, and its repair after fork."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

C = TypeVar("C", bound=type)
F = TypeVar("F", bound=Callable[..., Any])
_BATCHES: "weakref.WeakSet[Any]" = weakref.WeakSet()


def holding_lock(method: F) -> F:
    """Decorate a method so that it holds the lock of `self._batch`."""

    @functools.wraps(method)
    def locked(self: Any, *args: Any, **kwargs: Any) -> Any:
        # On one line: a debugger's trace function may raise between two, which would leave the lock held.
        with self._batch.lock: return method(self, *args, **kwargs)  # fmt: skip  # noqa: E701

    return locked  # type: ignore[return-value]


def synchronized(cls: C) -> C:
    """Decorate a class so that each public method and property that it defines holds the lock of `self._batch`."""
    for name, member in list(vars(cls).items()):
        if name.startswith("_"):
            continue
        if isinstance(member, FunctionType):
            setattr(cls, name, holding_lock(member))
        elif isinstance(member, property) and member.fget:
            setter = member.fset and holding_lock(member.fset)
            setattr(cls, name, property(holding_lock(member.fget), setter, doc=member.__doc__))
    return cls


def guard_against_fork(batch: Any) -> None:
    """Register a batch, so that a forked child closes it if another thread held its lock at the fork."""
    _BATCHES.add(batch)


def _after_fork() -> None:
    """Close the batches that another thread was using: the child process may have half of a change."""
    for batch in list(_BATCHES):
        if batch.lock.acquire(blocking=False):
            batch.lock.release()
        else:
            batch.lock, batch.started = threading.RLock(), False
            batch.closed = "This process was forked while another thread used the env. Call reset() or restore()."


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
