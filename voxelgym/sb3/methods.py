"""The single env's methods, for some of the envs of a `VoxelVecEnv`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from voxelgym.api.step_results import copy_row, each_part
from voxelgym.batch.snapshot import Snapshot
from voxelgym.sb3.rows import whole_worlds

if TYPE_CHECKING:
    from voxelgym.sb3.vec_env import VoxelVecEnv


class Methods:
    """Does the work of `env_method`. Each method takes the single env's arguments, and gives a result a row."""

    def __init__(self, envs: "VoxelVecEnv", rows: list[int]) -> None:
        self._envs, self._batch, self._rows, self._agents = envs, envs.envs, rows, envs._agents
        self._worlds = [row // self._agents for row in rows]

    def _observations(self, batched: Any) -> list[Any]:
        rows = each_part(self._envs._rows, batched)
        return [copy_row(rows, row) for row in self._rows]

    def action(self, **controls: Any) -> list[np.ndarray]:
        return [self._batch.action(**controls) for _ in self._rows]

    def action_masks(self) -> list[np.ndarray]:
        return list(self._envs.action_masks()[self._rows])

    def render(self) -> list[Any]:
        return list(self._batch.render(self._worlds) or [None] * len(self._rows))

    def state(self) -> list[Any]:
        return list(self._batch.state()[self._worlds])

    def state_hash(self) -> list[int]:
        return [int(value) for value in self._batch.state_hash(self._worlds)]

    def snapshot(self) -> list[Snapshot]:
        return [self._batch.snapshot(world) for world in self._worlds]

    def restore(self, snapshot: Snapshot) -> list[Any]:
        return self._observations(self._batch.restore(snapshot, whole_worlds("restore()", self._rows, self._agents)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> list[Any]:
        worlds, count = whole_worlds("reset()", self._rows, self._agents), self._batch.num_envs
        if options:
            raise ValueError('env_method("reset") takes no options: give them to set_options(), and call reset().')
        mask = np.isin(np.arange(count), worlds)
        observations, info = self._batch.reset(seed=[seed] * count, options={"reset_mask": mask})
        infos = self._envs._infos(info, worlds)
        return list(zip(self._observations(observations), map(infos.get, self._rows), strict=True))

    def step(self, *_: Any, **__: Any) -> list[Any]:
        raise ValueError("The worlds of a batch step together: call step() on the VecEnv itself.")

    def close(self) -> list[None]:
        raise ValueError("The worlds of a batch close together: call close() on the VecEnv itself.")

    def set_tasks(self, tasks: Any, worlds: Any = None) -> list[None]:
        """Gives the rows' worlds a task from their next reset on. With all rows, `worlds` may choose instead."""
        if worlds is None:
            worlds = whole_worlds("set_tasks()", self._rows, self._agents)
        elif len(set(self._rows)) < self._envs.num_envs:
            raise ValueError("Give set_tasks either indices or its own list of worlds, not both.")
        self._batch.set_tasks(tasks, worlds)
        return [None] * len(self._rows)

    def get_wrapper_attr(self, name: str) -> list[Any]:
        return self._envs.get_attr(name, self._rows)

    def has_wrapper_attr(self, name: str) -> list[bool]:
        return [self._has(name, row) for row in self._rows]

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> list[bool]:
        allowed = [force or self._has(name, row) for row in self._rows]
        self._envs.set_attr(name, value, np.array(self._rows)[allowed].tolist())
        return allowed

    def _has(self, name: str, row: int) -> bool:
        try:
            self._envs.get_attr(name, row)
        except AttributeError:
            return False
        return True
