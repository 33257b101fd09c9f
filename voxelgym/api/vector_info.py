"""The vector env's `info` dict, in Gymnasium's vector form, where "_key" marks the worlds for which "key" is valid."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.base_env import TaskInterface

_BY_AGENT = ("success", "is_success", "achievements", "alive", "bad_action")
_LOW_HALF = 2**32 - 1
_LOW_PLACE = int(sys.byteorder == "big")  # of a seed's two halves in memory


class VectorInfo(TaskInterface):
    """The part of the vector env that copies `info` out of the batch's buffers."""

    _all_worlds: Any  # a mask
    _by_agent: Callable[[Any], Any]
    # On the CPU: a step's `_info_sources`, after the buffer of achievements and the keys that they were made from.
    _step_sources: tuple[Any, Any, dict[str, np.ndarray]] = None, None, {}

    def _info_sources(self, mask: Any) -> dict[str, Any]:
        """Return the buffers, or views of them, that `info` is a copy of. A GPU's lack the halves of the seed."""
        batch = self._batch
        info = {key: batch.buffers[key] for key in self._info_keys}
        if "success" in info:
            info["is_success"] = info["success"]
        info |= {f"_{key}": mask for key in (*info, "seed_high", "seed_low")}
        if batch.backend.on_host:
            info["seed"], halves = info["seed"].view(np.uint64), info["seed"].view(np.uint32)
            info["seed_high"], info["seed_low"] = halves[1 - _LOW_PLACE :: 2], halves[_LOW_PLACE::2]
        return {key: self._by_agent(value) if key in _BY_AGENT else value for key, value in info.items()}

    def _info(self, mask: Any) -> dict[str, Any]:
        """Return the info of the worlds of a mask. On the CPU, the rows of the others are 0."""
        backend = self._batch.backend
        info = backend.copies(self._info_sources(mask))
        if backend.on_host:
            for value in info.values():
                value[~mask] = 0
        else:
            info["seed_high"], info["seed_low"] = info["seed"] >> 32 & _LOW_HALF, info["seed"] & _LOW_HALF
        return info

    def _step_info(self) -> dict[str, Any]:
        """Return the info of all worlds. On the CPU, where a step's Python runs from a cold cache, it only copies."""
        if not self._batch.backend.on_host:
            return self._info(self._all_worlds)
        achievements, keys, sources = self._step_sources
        if achievements is not self._batch.buffers["achievements"] or keys is not self._info_keys:
            sources = self._info_sources(self._all_worlds)
            self._step_sources = self._batch.buffers["achievements"], self._info_keys, sources
        return {key: source.copy() for key, source in sources.items()}
