"""The masks of actions that would do something. They ask the same question as the verbs do before they act."""

from voxelgym.jit import lanes, rule, teams
from voxelgym.sim.items.aiming import aim_of
from voxelgym.sim.items.verbs import would_act
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.task import ITEM_VERBS, Head, Verb
from voxelgym.state.world import World


@rule
def _mask(shard: Shard, w: World, player: int, agent: int) -> None:
    task, aim = w.task, aim_of(w, player)
    for number in lanes(task.action_count if len(shard.action_mask) else 0):
        choices = task.actions[number].choices
        verb, item = choices[Head.VERB], task.items[choices[Head.ITEM]]
        shard.action_mask[agent * task.action_count + number] = verb < Verb.CRAFT or would_act(
            w, player, verb, item, aim
        )
    items = task.head_sizes[Head.ITEM]
    for place in lanes(ITEM_VERBS * items if len(shard.item_mask) else 0):
        possible = would_act(w, player, Verb.CRAFT + place // items, task.items[place % items], aim)
        shard.item_mask[agent * ITEM_VERBS * items + place] = possible


@rule
def sense_masks(shard: Shard) -> None:
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _mask(shard, shard.worlds[world], player, agent)
