"""The scripted explorer as a policy: one kernel for the whole batch, on the env's device."""

import ctypes
from typing import Any

import numpy as np

from voxelgym.api.keyboard import CAMERA, KEY_NAMES
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.batch.locking import holding_lock
from voxelgym.batch.pool_room import point_pools
from voxelgym.explorer.deciding import explore
from voxelgym.explorer.memory import KEYS, ExplorerCall, Memory

EXPLORER_OPTIONS = {"actions": "keyboard"}


class Explorer:
    """A policy that reads the worlds, and ignores observations. It notices each new episode by itself."""

    def __init__(self, envs: Any) -> None:
        envs = getattr(envs, "unwrapped", None)
        if not isinstance(envs, VoxelVectorEnv):
            raise ValueError("The explorer plays a native vector env, from gym.make_vec.")
        if not envs._keyboard:
            raise ValueError('The explorer turns by any angle, and so needs actions="keyboard".')
        self._envs, self._batch = envs, envs._batch
        batch = self._batch
        self._memories = batch.backend.zeros([batch.count * batch.players * ctypes.sizeof(Memory)], np.uint8)
        self._names = [name for name in KEY_NAMES if name in envs._keyboard.space().spaces]
        batch.backend.prepare([explore])

    @holding_lock
    def __call__(self, observations: Any = None) -> dict[str, Any]:
        """Return the next actions, as new arrays on the env's device. It does not wait for a GPU."""
        self._envs._require_start("the explorer plays")
        batch, backend, rows = self._batch, self._batch.backend, self._envs._rows
        batch.scene_calls()  # so that the worlds hold every edit
        keys, camera = backend.zeros([KEYS, *rows], np.int64), backend.zeros([*rows, 2], np.float32)
        call = ExplorerCall()
        point_pools(call, backend, batch.memory, {"memories": self._memories, "keys": keys, "camera": camera})
        backend.run([explore], call)
        return dict(zip(self._names, keys, strict=False)) | {CAMERA: camera}
