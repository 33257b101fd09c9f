"""Opens the backend for JAX's default device, and lets it take memory that JAX has preallocated."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp

from voxelgym.backends.base import Backend
from voxelgym.backends.cpu import CpuBackend
from voxelgym.errors import choice_error, require

_GPU_EXTRAS = "jax-cuda12] or [jax-cuda13"
_ROW = 1 << 20  # bytes in a row of a borrowed array: no axis may be too long for a 32-bit index


def _name_of(device: Any) -> str:
    """Return "cpu" or "cuda:N" for a device of JAX's, or JAX's own name if it is of another kind."""
    if device.platform == "cpu":
        return "cpu"
    return f"cuda:{device.local_hardware_id}" if str(device).startswith("cuda") else str(device)


def _check_wanted(wanted: Any, default: Any) -> None:
    """Raise ValueError unless the option `device` names JAX's default device."""
    name = _name_of(wanted) if isinstance(wanted, jax.Device) else re.sub("^gpu", "cuda", str(wanted).lower())
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise choice_error("device", wanted, ("cpu", "cuda", "cuda:N", "or a jax.Device"))
    if name not in (found := _name_of(default), found.partition(":")[0]):
        has_no_gpu = name != "cpu" and jax.default_backend() == "cpu"
        install = f"install voxelgym with its [{_GPU_EXTRAS}] extra and check JAX_PLATFORMS"
        choose = "make and run the env inside `with jax.default_device(...)`"
        raise ValueError(
            f"The env is to be on {name}, and JAX is on {found}: {install if has_no_gpu else choose}, "
            "or leave out `device`."
        )


def _borrow(device: Any, size: int) -> tuple[int, object] | None:
    """Return the address and the owner of zeros from JAX's allocator, or None if it has no room."""
    try:
        with jax.ensure_compile_time_eval():
            array = jnp.zeros((-(-size // _ROW), _ROW), jnp.uint8, device=device).block_until_ready()
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        return None
    return array.unsafe_buffer_pointer(), array


@contextmanager
def opened_backend(wanted: Any, threads: int) -> Iterator[Backend]:
    """Yield the backend of JAX's default device, which `wanted` must name unless it is None.

    JAX takes most of a GPU's memory when it starts. What the block allocates comes from that share if need be.
    """
    with jax.ensure_compile_time_eval():
        (device,) = jax.device_put(0).devices()
    if wanted is not None:
        _check_wanted(wanted, device)
    if (name := _name_of(device)) == "cpu":
        yield CpuBackend(threads)
        return
    if not name.startswith("cuda"):
        raise RuntimeError(f"JAX is on {name}, and voxelgym runs on a CPU or an NVIDIA GPU: set JAX_PLATFORMS=cpu.")
    require("cuda.bindings.driver", "voxelgym.jax on a GPU", _GPU_EXTRAS)
    from voxelgym.backends.cuda_raw import RawCudaBackend

    backend, used = RawCudaBackend(device.local_hardware_id), device.memory_stats() or {}
    unused = max(used.get("pool_bytes", 0) - used.get("bytes_in_use", 0), 0)
    with backend.borrowing(functools.partial(_borrow, device), unused):
        yield backend
