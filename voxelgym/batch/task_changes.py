"""Changes to the tasks of a batch that exists: adding or replacing one, and giving worlds the tasks of a snapshot."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from voxelgym.batch.buffers import widen_achievements
from voxelgym.signals import defer_interrupts
from voxelgym.tasks.env_config import EnvConfig

if TYPE_CHECKING:
    from voxelgym.batch.batch import Batch


def _admit(batch: "Batch", config: EnvConfig) -> None:
    """Give the batch what a task needs: room in the pools, kernels in a step and columns of achievements."""
    tasks = batch.configs
    if tasks.covers(config):
        return
    before, columns = tasks.plan_key, len(tasks.achievements)
    tasks.check_needs(config)
    if not batch.closed:
        batch.memory.make_room_to_start(config.reserve)
    tasks.include_needs(config)
    if not batch.closed and len(tasks.achievements) > columns:
        widen_achievements(batch.backend, batch.buffers, batch.shards, len(tasks.achievements))
    if tasks.plan_key != before:
        batch.replan()


@defer_interrupts
def put_task(batch: "Batch", number: int, config: EnvConfig) -> None:
    """Replace the task of this number, or add one if `number` is their count. Episodes under way keep theirs."""
    tasks, could_switch, is_new = batch.configs, batch.configs.can_switch, number == len(batch.configs)
    _admit(batch, config)
    if not batch.closed:
        batch.memory.tasks.put(batch.memory.tasks.store(number, config, tasks.achievements))
    tasks.put(number, config)
    if not could_switch:
        batch.replan()
    if not is_new and not batch.closed:
        if number in batch.next_tasks:
            batch.memory.plan_tasks(batch.next_tasks)
        batch.memory.reclaim_tasks(at_once=config.map is not None)


def switch_to_tasks(batch: "Batch", indices: Sequence[int], tasks: Sequence[tuple[int, EnvConfig]]) -> None:
    """Give each world, or all of them, a task's number and the task itself, which may since have been replaced."""
    tables, refs = batch.memory.tasks, {}
    for number, config in tasks:
        if (number, id(config)) in refs:
            continue
        if config is batch.configs[number]:
            refs[number, id(config)] = tuple(tables.refs(number).tolist())
        else:
            _admit(batch, config)
            refs[number, id(config)] = tables.store(number, config, batch.configs.achievements)
    numbers = np.array(batch.backend.to_numpy(batch.buffers["task"]))
    for index, (number, config) in zip(indices, itertools.cycle(tasks)):
        numbers[index] = number
        batch.memory.assign_task(index, refs[number, id(config)])
    batch.backend.assign(batch.buffers["task"], numbers)
    batch.memory.reclaim_tasks()
