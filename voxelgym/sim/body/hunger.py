"""Food, saturation and exhaustion."""

from voxelgym.content.tables import ItemDef
from voxelgym.jit import rule
from voxelgym.state.entity import MAX_FOOD, Player

FIRST_SATURATION = 5.0
BREAK_COST, HIT_COST, HEAL_COST = 0.025, 0.3, 3.0  # in exhaustion
_MOST_EXHAUSTION = 40.0
_EXHAUSTION_PER_POINT = 4.0


@rule
def add_exhaustion(player: Player, amount: float) -> None:
    player.exhaustion = min(player.exhaustion + amount, _MOST_EXHAUSTION)


@rule
def update_hunger(player: Player, hungers: bool) -> None:
    if player.exhaustion > _EXHAUSTION_PER_POINT:
        player.exhaustion -= _EXHAUSTION_PER_POINT
        if player.saturation > 0.0:
            player.saturation = max(player.saturation - 1.0, 0.0)
        elif hungers:
            player.food = max(player.food - 1, 0)


@rule
def can_eat(player: Player, item: ItemDef) -> bool:
    return item.always_edible or (item.hunger > 0 and player.food < MAX_FOOD)


@rule
def feed(player: Player, item: ItemDef) -> None:
    player.food = min(player.food + item.hunger, MAX_FOOD)
    player.saturation = min(player.saturation + item.saturation, float(player.food))
