"""The kernels that give worlds their next task, just before they restart. Only a batch of several tasks runs them."""

from voxelgym.jit import rule, threads
from voxelgym.state.shard import Shard


@rule
def _switch(shard: Shard, world: int) -> None:
    w, task = shard.worlds[world], shard.next_task[world]
    shard.task[world], w.task, w.content, w.map = task, shard.tasks[task], shard.contents[task], shard.maps[task]


@rule
def switch_before_restart(shard: Shard) -> None:
    for offset in threads(shard.count):
        if shard.restart[shard.first + offset]:
            _switch(shard, shard.first + offset)


@rule
def switch_before_step(shard: Shard) -> None:
    for offset in threads(shard.count):
        if shard.autoreset and shard.ended[shard.first + offset]:
            _switch(shard, shard.first + offset)
