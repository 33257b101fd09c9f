"""The kernel that gives worlds their next task, just before they restart. Only a batch of several tasks runs it."""

from voxelgym.jit import rule, threads
from voxelgym.state.shard import Shard


@rule
def switch_tasks(shard: Shard) -> None:
    for offset in threads(shard.count):
        world = shard.first + offset
        if shard.restart[world]:
            w, task = shard.worlds[world], shard.next_task[world]
            shard.task[world], w.task, w.content, w.map = (
                task,
                shard.tasks[task],
                shard.contents[task],
                shard.maps[task],
            )
