"""Vector envs that take a GPU's code paths on the CPU: their worlds cannot be read in place."""

import numpy as np

from voxelgym.backends.base import Backend
from voxelgym.backends.cpu import CpuBackend


class _Floats(np.ndarray):
    def float(self):
        return np.asarray(self, np.float32)


class _FarBackend(CpuBackend):
    on_host = False
    editing = Backend.editing

    def zeros(self, shape, dtype):
        array = super().zeros(shape, dtype)
        return array.view(_Floats) if array.dtype == np.float64 else array


class _OnDevice(np.ndarray):
    pass


def on_device(values):
    """An array that the backend of `use_counting_backend` takes for a tensor on its GPU."""
    return np.asarray(values).view(_OnDevice)


class _CountingBackend(_FarBackend):
    waits = 0

    def holds(self, value):
        return isinstance(value, _OnDevice)

    def argsort(self, tensor):
        return np.argsort(tensor, kind="stable")

    def to_numpy(self, tensor):
        self.waits += 1
        return np.array(tensor)

    def read(self, address, size):
        self.waits += 1
        return super().read(address, size)


def use_counting_backend(monkeypatch):
    """As `use_far_backend`, with a backend that counts the times at which it would wait for a GPU."""
    monkeypatch.setattr("voxelgym.api.vector.open_backend", lambda *_: _CountingBackend(1))


def use_far_backend(monkeypatch):
    """Vector envs that are made from now on in this test have such worlds."""
    monkeypatch.setattr("voxelgym.api.vector.open_backend", lambda *_: _FarBackend(1))
