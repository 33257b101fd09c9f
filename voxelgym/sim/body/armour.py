"""Armour: how much damage it stops, and how it wears out."""

from voxelgym.jit import rule
from voxelgym.sim.items.stacks import wear_down
from voxelgym.state.entity import Player
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World

MAX_ARMOUR_POINTS = 20  # of the best full set


@rule
def armour_points(w: World, player: Player) -> int:
    """Return the total protection of the armour that a player wears, up to MAX_ARMOUR_POINTS."""
    points = 0
    for slot in range(INVENTORY_SLOTS, len(player.slots)):
        points += w.content.items[player.slots[slot].item].protection
    return min(points, MAX_ARMOUR_POINTS)


@rule
def damage_after_armour(w: World, player: Player, damage: float) -> float:
    """Return the damage that gets through a player's armour, of which each point stops 4%. Every piece wears down."""
    through = damage * (25 - armour_points(w, player)) / 25.0
    for slot in range(INVENTORY_SLOTS, len(player.slots)):
        if player.slots[slot].count > 0:
            wear_down(w, player.slots[slot], max(int(damage / 4.0), 1))
    return through
