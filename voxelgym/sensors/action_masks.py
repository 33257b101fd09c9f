"""The action_mask and item_mask sensors: which actions would do something if they were taken now.

They call `would_act`, as the verbs do before they act, so a mask cannot disagree with the rules.
"""

from voxelgym.jit import lanes, rule, teams
from voxelgym.sim.items.aiming import aim_of
from voxelgym.sim.items.verbs import would_act
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.task import ITEM_VERBS, Head, Verb
from voxelgym.state.world import World


@rule
def _write_masks(shard: Shard, w: World, player: int, agent: int) -> None:
    """Write whichever of one agent's masks are on. A discrete action that takes no item is always allowed."""
    task, aim = w.task, aim_of(w, player)
    for number in lanes(task.action_count if len(shard.action_mask) else 0):
        choices = task.actions[number].choices
        verb, item = choices[Head.VERB], task.items[choices[Head.ITEM]]
        shard.action_mask[agent * task.action_count + number] = verb < Verb.CRAFT or would_act(
            w, player, verb, item, aim
        )
    items = task.head_sizes[Head.ITEM]
    for index in lanes(ITEM_VERBS * items if len(shard.item_mask) else 0):
        possible = would_act(w, player, Verb.CRAFT + index // items, task.items[index % items], aim)
        shard.item_mask[agent * ITEM_VERBS * items + index] = possible


@rule
def sense_masks(shard: Shard) -> None:
    """Kernel: fill `shard.action_mask` and `shard.item_mask` for each agent of the active worlds."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _write_masks(shard, shard.worlds[world], player, agent)
