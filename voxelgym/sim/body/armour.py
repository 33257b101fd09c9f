"""Armour."""

from voxelgym.jit import rule
from voxelgym.sim.items.stacks import wear_down
from voxelgym.state.entity import Player
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World

MOST_POINTS = 20


@rule
def armour_points(w: World, player: Player) -> int:
    points = 0
    for slot in range(INVENTORY_SLOTS, len(player.slots)):
        points += w.content.items[player.slots[slot].item].protection
    return points


@rule
def absorb(w: World, player: Player, damage: float) -> float:
    """What gets through: each point stops 4%. Every piece wears."""
    through = damage * (25 - armour_points(w, player)) / 25.0
    for slot in range(INVENTORY_SLOTS, len(player.slots)):
        if player.slots[slot].count > 0:
            wear_down(w, player.slots[slot], max(int(damage / 4.0), 1))
    return through
