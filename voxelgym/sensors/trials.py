"""The trials sensor: where an agent stands in its episode's trials. `FIELDS` in registry.py names its fields."""

from voxelgym.jit import rule, threads
from voxelgym.state.shard import Shard, agent_of

TRIAL_FIELDS = 4


@rule
def sense_trials(shard: Shard) -> None:
    """Kernel: fill `shard.trials` for each agent of the active worlds. A task without [trials] has one trial."""
    for offset in threads(shard.count * shard.players):
        world, _, agent = agent_of(shard, offset)
        if shard.active[world]:
            w, out, at = shard.worlds[world], shard.trials, agent * TRIAL_FIELDS
            ticks = w.task.trial_steps * w.task.ticks_per_step
            out[at], out[at + 1], out[at + 2] = w.state.tick == 0, w.state.trial, w.state.trials_left
            out[at + 3] = max(ticks - w.state.tick, 0) / ticks if ticks > 0 else 1.0
