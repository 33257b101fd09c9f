"""Hunger: activity adds exhaustion, which uses up saturation first and then food points. Eating restores both."""

from voxelgym.content.tables import ItemDef
from voxelgym.jit import rule
from voxelgym.state.entity import MAX_FOOD, Player

INITIAL_SATURATION = 5.0  # of a new or respawned player
# the exhaustion of breaking a block, of hitting or being hit, and of healing a half heart
BREAK_COST, HIT_COST, HEAL_COST = 0.025, 0.3, 3.0
_MOST_EXHAUSTION = 40.0
_EXHAUSTION_PER_POINT = 4.0


@rule
def add_exhaustion(player: Player, amount: float) -> None:
    """Add to a player's exhaustion, up to its cap."""
    player.exhaustion = min(player.exhaustion + amount, _MOST_EXHAUSTION)


@rule
def update_hunger(player: Player, can_lose_food: bool) -> None:
    """Trade 4 exhaustion for a point of saturation or, if there is none and `can_lose_food`, a point of food."""
    if player.exhaustion > _EXHAUSTION_PER_POINT:
        player.exhaustion -= _EXHAUSTION_PER_POINT
        if player.saturation > 0.0:
            player.saturation = max(player.saturation - 1.0, 0.0)
        elif can_lose_food:
            player.food = max(player.food - 1, 0)


@rule
def can_eat(player: Player, item: ItemDef) -> bool:
    """Return whether a player can eat an item now. Most food needs a player who is not full."""
    return item.always_edible or (item.hunger > 0 and player.food < MAX_FOOD)


@rule
def feed(player: Player, item: ItemDef) -> None:
    """Add an item's food and saturation to a player's. Saturation never exceeds food."""
    player.food = min(player.food + item.hunger, MAX_FOOD)
    player.saturation = min(player.saturation + item.saturation, float(player.food))
