"""The kernels that follow a user's Python callback. Only a batch with `terminate_fn` or `on_reset` runs them."""

from voxelgym.jit import rule, threads
from voxelgym.state.shard import Shard
from voxelgym.tasks.scoring import restart_measures


@rule
def end_agents(shard: Shard) -> None:
    """End the episode of each agent in play whose `terminated` flag the host has set, as a final reward term would.

    The worlds in which that happens become the only active ones.
    """
    for offset in threads(shard.count):
        world, changed, all_terminated = shard.first + offset, False, True
        for index in range(shard.players):
            agent, score = world * shard.players + index, shard.worlds[world].players[index].score
            if shard.terminated[agent] and shard.alive[agent]:
                score.finished, score.out = True, shard.players > 1
                shard.alive[agent], changed = False, True
                shard.worlds[world].state.trials_left = 0  # or the next trial would bring the agent back
            all_terminated &= shard.terminated[agent]
        shard.active[world] = changed
        shard.ended[world] |= all_terminated


@rule
def accept_edits(shard: Shard) -> None:
    """Make each active world's present state the one from which its next step's changes are measured."""
    for offset in threads(shard.count):
        if shard.active[shard.first + offset]:
            restart_measures(shard.worlds[shard.first + offset])
