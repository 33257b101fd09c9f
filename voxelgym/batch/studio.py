"""Frames for people. They are drawn from a copy of the world, so that rendering can never change a trajectory."""

from typing import Any

import numpy as np

from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch


class Studio:
    def __init__(self, source: Batch) -> None:
        self._source = source
        self._stages: dict[tuple[float, float], Batch] = {}  # the tasks of a batch may differ in gamma and fov

    def frame(self, index: int) -> np.ndarray:
        """The view of the world's first player who is still in the episode."""
        options = self._source.setup_of(index).options
        gamma, fov = look = options.gamma, options.fov
        if look not in self._stages:
            size = self._source.setup.options.render_size
            setups = [one.with_options(obs="rgb", image_size=size, gamma=gamma, fov=fov) for one in self._source.setups]
            self._stages[look] = Batch(setups, 1, CpuBackend(1))
        stage = self._stages[look]
        stage.restore(self._source.snapshot([index]), [0])
        return stage.buffers["rgb"][stage.buffers["alive"].argmax()].copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Studio, (self._source,)
