"""Reward and success."""

from voxelgym.jit import rule
from voxelgym.state.world import World


@rule
def score(w: World, index: int) -> float:
    """A player's reward since the last call. Gains pay on their high-water mark, so no loop pays twice."""
    task, player, health = w.task, w.players[index], w.entities[index].health
    reward = task.health_reward * (health - player.scored_health)
    player.scored_health = health
    for place in range(task.term_count):
        term = task.terms[place]
        earned = min(player.gained[term.item], term.limit)
        if earned > player.paid[place]:
            reward += term.value * (earned - player.paid[place])
            player.paid[place] = earned
    if task.goal.item != 0 and player.gained[task.goal.item] >= task.goal.count:
        player.succeeded = True
    return reward + 0.0  # never -0.0
