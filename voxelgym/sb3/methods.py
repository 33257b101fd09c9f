"""`VoxelVecEnv.env_method`: the single env's methods, applied to some of the VecEnv's envs."""

from typing import TYPE_CHECKING, Any

import numpy as np

from voxelgym.api.scenes import call_as_single_env
from voxelgym.api.step_results import copy_row, map_arrays, to_numpy
from voxelgym.batch.snapshot import Snapshot
from voxelgym.sb3.rows import whole_worlds

if TYPE_CHECKING:
    from voxelgym.sb3.vec_env import VoxelVecEnv


class EnvMethods:
    """The methods for the chosen rows (SB3's envs). Each takes a single env's arguments, and lists the results."""

    def __init__(self, envs: "VoxelVecEnv", rows: list[int]) -> None:
        self._envs, self._batch, self._rows, self._agents = envs, envs.envs, rows, envs._agents
        self._worlds = [row // self._agents for row in rows]

    def _observations(self, batched: Any) -> list[Any]:
        rows = map_arrays(self._envs._rows, batched)
        return [copy_row(rows, row) for row in self._rows]

    def action(self, **controls: Any) -> list[np.ndarray]:
        """Return the encoded "multi" action."""
        return [self._batch.action(**controls) for _ in self._rows]

    def action_masks(self) -> list[np.ndarray]:
        """Return each row's action mask."""
        return list(self._envs.action_masks()[self._rows])

    def observe(self) -> list[Any]:
        """Return each row's observation of its world as it is now."""
        return self._observations(self._batch.observe())

    def render(self) -> list[Any]:
        """Return a frame of each row's world."""
        return list(self._batch.render(self._worlds) or [None] * len(self._rows))

    def state(self) -> list[Any]:
        """Return the global state of each row's world."""
        return list(self._batch.state()[self._worlds])

    def state_hash(self) -> list[int]:
        """Return the state hash of each row's world."""
        return [int(value) for value in self._batch.state_hash(self._worlds)]

    def snapshot(self) -> list[Snapshot]:
        """Return a snapshot of each row's world."""
        return [self._batch.snapshot(world) for world in self._worlds]

    def restore(self, snapshot: Snapshot) -> list[Any]:
        """Restore the rows' worlds, and return each row's observation."""
        return self._observations(self._batch.restore(snapshot, whole_worlds("restore()", self._rows, self._agents)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> list[Any]:
        """Reset the rows' worlds, all with the same seed, and return each row's (observation, info)."""
        worlds, count = whole_worlds("reset()", self._rows, self._agents), self._batch.num_envs
        if (options := dict(options or {})).keys() - {"world_seed"}:
            raise ValueError('env_method("reset") takes only the option world_seed: give others to set_options().')
        mask = np.isin(np.arange(count), worlds)
        observations, info = self._batch.reset(seed=[seed] * count, options=options | {"reset_mask": mask})
        infos = self._envs._infos(info, worlds)
        return list(zip(self._observations(observations), map(infos.get, self._rows), strict=True))

    def step(self, *_: Any, **__: Any) -> list[Any]:
        """Raise ValueError, since the worlds of a batch cannot step separately."""
        raise ValueError("The worlds of a batch step together: call step() on the VecEnv itself.")

    def close(self) -> list[None]:
        """Raise ValueError, since the worlds of a batch cannot close separately."""
        raise ValueError("The worlds of a batch close together: call close() on the VecEnv itself.")

    def set_tasks(self, tasks: Any, worlds: Any = None) -> list[None]:
        """Set the task of the rows' worlds from their next reset on. With all rows, `worlds` may pick instead."""
        if worlds is None:
            worlds = whole_worlds("set_tasks()", self._rows, self._agents)
        elif len(set(self._rows)) < self._envs.num_envs:
            raise ValueError("Give set_tasks either indices or its own list of worlds, not both.")
        self._batch.set_tasks(tasks, worlds)
        return [None] * len(self._rows)

    def add_task(self, task: Any) -> list[int]:
        """Add a task to the batch, once, and return its number for each row."""
        return [self._batch.add_task(task)] * len(self._rows)

    def replace_task(self, number: int, task: Any) -> list[None]:
        """Replace one of the batch's tasks, which all rows share."""
        self._batch.replace_task(number, task)
        return [None] * len(self._rows)

    def set_next_seeds(self, seeds: Any) -> list[None]:
        """Set the seed of the next episode of the rows' worlds: one for all of them, or one for each world."""
        self._batch.set_next_seeds(seeds, whole_worlds("set_next_seeds()", self._rows, self._agents))
        return [None] * len(self._rows)

    def set_blocks(self, *args: Any, **kwargs: Any) -> list[None]:
        """Set the same blocks in each of the rows' worlds."""
        return self._in_each_world("set_blocks", args, kwargs)

    def spawn(self, *args: Any, **kwargs: Any) -> list[None]:
        """Add the same entities to each of the rows' worlds."""
        return self._in_each_world("spawn", args, kwargs)

    def _in_each_world(self, name: str, args: Any, kwargs: Any) -> list[None]:
        for world in whole_worlds(f"{name}()", self._rows, self._agents):
            call_as_single_env(self._batch, name, world, *args, **kwargs)
        return [None] * len(self._rows)

    def blocks_at(self, *args: Any, **kwargs: Any) -> list[np.ndarray]:
        """Read the same cells in each row's world."""
        return [to_numpy(call_as_single_env(self._batch, "blocks_at", one, *args, **kwargs)) for one in self._worlds]

    def give(self, *args: Any, **kwargs: Any) -> list[np.ndarray]:
        """Give the same items to each row's own player, and return how many fitted."""
        return list(map(to_numpy, self._for_each_player("give", args, kwargs)))

    def teleport(self, *args: Any, **kwargs: Any) -> list[None]:
        """Move each row's own player."""
        return self._for_each_player("teleport", args, kwargs)

    def _for_each_player(self, name: str, args: Any, kwargs: Any) -> list[Any]:
        if "agents" in kwargs:
            raise ValueError(f"Each env is one agent: choose the players of {name}() with indices, not agents.")
        return [
            call_as_single_env(self._batch, name, row // self._agents, *args, **kwargs, agents=row % self._agents)
            for row in self._rows
        ]

    def get_wrapper_attr(self, name: str) -> list[Any]:
        """Return each row's value of an attribute."""
        return self._envs.get_attr(name, self._rows)

    def has_wrapper_attr(self, name: str) -> list[bool]:
        """Return whether each row has an attribute."""
        return [self._has(name, row) for row in self._rows]

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> list[bool]:
        """Set an attribute of the rows that have it, or of all with `force`. Return whether each was set."""
        allowed = [force or self._has(name, row) for row in self._rows]
        self._envs.set_attr(name, value, np.array(self._rows)[allowed].tolist())
        return allowed

    def _has(self, name: str, row: int) -> bool:
        try:
            self._envs.get_attr(name, row)
        except AttributeError:
            return False
        return True
