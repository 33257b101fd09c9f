"""The vector env's methods that choose the task and the seed of each world's next episode."""

from typing import Any

import numpy as np

from voxelgym.api.levels import set_next_seeds
from voxelgym.api.multitask import task_number
from voxelgym.api.registry import TaskSource, load_task
from voxelgym.api.world_selection import Indices, WorldSelection
from voxelgym.batch.levels import EPISODES
from voxelgym.batch.locking import synchronized
from voxelgym.batch.task_changes import put_task
from voxelgym.batch.task_list import MAX_TASKS
from voxelgym.errors import is_sequence


@synchronized
class NextEpisodes(WorldSelection):
    """Adds and replaces a batch's tasks, and chooses which task and seed each world plays next."""

    def set_tasks(self, tasks: Any, indices: Indices = None) -> None:
        """Choose the task that worlds play from their next reset on, whether that is manual or automatic.

        Args:
            tasks: One task for all the chosen worlds, or a sequence with one for each. A task is one of the
                batch's, given by its number, id, short name, file or dict.
            indices: The worlds: an index, a sequence of them, a bool mask, or None for all.

        Raises:
            ValueError: A task is not in this batch, an index is out of range, or the lengths differ.
        """
        chosen, batch = self._indices(indices), self._batch
        if not is_sequence(tasks):
            tasks = [tasks]
        elif len(tasks) != len(chosen):
            raise ValueError(f"Give one task, or one for each of the {len(chosen)} worlds, not {len(tasks)}.")
        given = tasks.tolist() if hasattr(tasks, "tolist") else tasks
        batch.plan_tasks(chosen, [task_number(batch.configs, one) for one in given])

    def add_task(self, task: TaskSource) -> int:
        """Add a task to the batch, with the options that the env was made with. `set_tasks` gives it to worlds.

        Args:
            task: A dict with the keys of a task file, an id, a short name or a file. Its name need not be unique.

        Returns:
            Its number, which `set_tasks` takes and `info["task"]` reports. Numbers count up from the last task's.

        Raises:
            ValueError: The task is invalid or cannot share the batch's spaces, or the batch has 1,000,000 tasks.
            MemoryError: The worlds' pools would not fit if they had room for its structures and mobs.
        """
        if (number := len(self._batch.configs)) >= MAX_TASKS:
            raise ValueError(f"A batch may have {MAX_TASKS:,} tasks. Use replace_task() on one that is not needed.")
        self._put_task(number, task)
        return number

    def replace_task(self, number: int, task: TaskSource) -> None:
        """Put another task in the place of one of the batch's.

        Episodes that are under way finish under the old task, whose memory is then reused. Every later episode of this
        number plays the new one.

        Args:
            number: The task to replace: its number, or anything else that `set_tasks` takes for one task.
            task: The new task, as for `add_task`.

        Raises:
            ValueError: The batch has no such task, or the new one is invalid or cannot share the batch's spaces.
            MemoryError: The worlds' pools would not fit if they had room for its structures and mobs.
        """
        self._put_task(task_number(self._batch.configs, number), task)

    def _put_task(self, number: int, task: TaskSource) -> None:
        config = self._batch.configs.configure(load_task(task, packs=self._batch.configs.packs))
        try:
            put_task(self._batch, number, config)
        finally:  # Ctrl-C is raised after the change
            self._info_keys = self._list_info_keys()
            vars(self)["max_episode_steps"] = self._batch.configs[0].max_steps

    def set_next_seeds(self, seeds: Any, indices: Indices = None) -> None:
        """Choose the seed of worlds' next episodes, whether those start by an autoreset or by `reset`.

        A seed lasts for one episode, and wins over `seed_pool`. Only a reset that names the world wins over it: one
        with `world_seed` or, if there is no pool, with `seed`.

        Args:
            seeds: One seed for each chosen world, or one for all of them. With a mask, there may instead be one for
                every world of the batch. On CUDA it may be a tensor on the device, whose int64 values are read as
                unsigned, and the call then does not wait for the GPU.
            indices: The worlds: an index, a sequence of them, a bool mask, or None for all. If both arguments are
                tensors on the device, an index that is out of range is skipped.

        Raises:
            ValueError: A seed or an index is out of range, or the lengths differ.
        """
        set_next_seeds(self._batch, seeds, indices, self._indices)

    @property
    def seeds(self) -> Any:
        """The seed of each world's current episode, with shape (num_envs,): uint64 on the CPU, and int64 on CUDA.

        Two episodes in a row can have the same seed: `episode_counts` tells them apart.
        """
        self._batch.check_open()
        seeds = self._batch.backend.copy(self._batch.buffers["seed"])
        return seeds.view(np.uint64) if self._batch.backend.on_host else seeds

    @property
    def episode_counts(self) -> Any:
        """How many episodes each world has started, as int64 of shape (num_envs,). `restore` puts it back too.

        A recurrent policy can detect a new episode by a change of this count.
        """
        self._batch.check_open()
        return self._batch.backend.copy(self._batch.buffers["levels"][:, EPISODES])
