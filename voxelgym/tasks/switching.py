"""The kernel that moves worlds to their next task at a reset. A batch of one fixed task does not run it."""

from voxelgym.jit import rule, threads
from voxelgym.state.shard import Shard


@rule
def switch_tasks(shard: Shard) -> None:
    """Point each world that is about to reset at the task, content tables and saved map of its `next_task`."""
    for offset in threads(shard.count):
        world = shard.first + offset
        if shard.restart[world]:
            w, task = shard.worlds[world], shard.next_task[world]
            shard.task[world], w.task, w.content, w.map = task.number, task.task, task.content, task.map
