"""Copies between XLA's buffers and a batch's, by address: at once on the CPU, and on XLA's stream on a GPU."""

import ctypes
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend
from voxelgym.state.calls import Call

_DLPACK_CPU = 1


def check_device(backend: Backend, buffer: Any) -> None:
    """Raise RuntimeError unless XLA runs the call, whose buffer this is, on the backend's device."""
    kind, index = buffer.__dlpack_device__()
    if (found := "cpu" if kind == _DLPACK_CPU else f"cuda:{index}") != backend.device:
        raise RuntimeError(
            f"The env is on {backend.device}, and JAX is calling it on {found}: put the function's arguments on the "
            "env's device, or make an env for each device inside `with jax.default_device(...)`."
        )


class HostTransfers:
    """The CPU's transfers.

    Attributes:
        request: The host's copy of the `Call` that it sends.
        reply: Its copy of the one that comes back.
    """

    def __init__(self, backend: Any) -> None:
        self.request, self.reply = Call(), Call()

    def during(self, context: Any) -> AbstractContextManager[None]:
        """Return the context manager in which to run a call that XLA has given this execution context."""
        return nullcontext()

    def address_of(self, buffer: Any) -> int:
        """Return the address of one of XLA's buffers."""
        return np.asarray(buffer).ctypes.data

    def copy(self, target: int, source: int, size: int) -> None:
        """Copy bytes, after all earlier launches."""
        ctypes.memmove(target, source, size)

    def fetch_reply(self, address: int) -> None:
        """Start to copy the `Call` at this address to `reply`."""
        self.copy(ctypes.addressof(self.reply), address, ctypes.sizeof(Call))

    def wait_for_reply(self) -> None:
        """Wait until `reply` has arrived. Work that was queued after it is not waited for."""


class CudaTransfers(HostTransfers):
    """A GPU's transfers, through a `RawCudaBackend`."""

    def __init__(self, backend: Any) -> None:
        self._backend = backend
        self.request, self.reply = (
            Call.from_address(ctypes.memset(backend.pinned(ctypes.sizeof(Call)), 0, ctypes.sizeof(Call)))
            for _ in range(2)
        )

    def during(self, context: Any) -> AbstractContextManager[None]:
        return self._backend.on_stream(context.stream)

    def address_of(self, buffer: Any) -> int:
        return buffer.__cuda_array_interface__["data"][0]

    def copy(self, target: int, source: int, size: int) -> None:
        self._backend.copy_bytes(target, source, size)

    def fetch_reply(self, address: int) -> None:
        super().fetch_reply(address)
        self._backend.mark()

    def wait_for_reply(self) -> None:
        self._backend.wait_for_mark()
