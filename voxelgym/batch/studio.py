"""Frames for people. They are drawn from a copy of the world, so that rendering can never change a trajectory."""

from typing import Any

import numpy as np

from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch


class Studio:
    def __init__(self, source: Batch) -> None:
        self._source = source
        self._stage: Batch | None = None

    def frame(self, index: int) -> np.ndarray:
        """The view of the world's first player who is still in the episode."""
        if self._stage is None:
            size = self._source.setup.options.render_size
            setups = [setup.with_options(obs="rgb", image_size=size) for setup in self._source.setups]
            self._stage = Batch(setups, 1, CpuBackend(1))
        self._stage.restore(self._source.snapshot([index]), [0])
        return self._stage.buffers["rgb"][self._stage.buffers["alive"].argmax()].copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Studio, (self._source,)
