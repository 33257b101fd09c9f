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


def use_far_backend(monkeypatch):
    """Vector envs that are made from now on in this test have such worlds."""
    monkeypatch.setattr("voxelgym.api.vector.open_backend", lambda *_: _FarBackend(1))
