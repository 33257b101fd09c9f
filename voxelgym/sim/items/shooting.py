"""A player's ranged attacks: shooting the bow, and throwing projectiles such as snowballs and eggs."""

from voxelgym.content.ids import Item, Kind
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.body.sleep import can_act
from voxelgym.sim.entities.pool import NO_SLOT
from voxelgym.sim.entities.projectiles import launch_projectile
from voxelgym.sim.events import record_event
from voxelgym.sim.items.eyes import use_eye
from voxelgym.sim.items.inventory import consume, count_of, held_stack
from voxelgym.sim.items.stacks import shrink, wear_down
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Player
from voxelgym.state.events import Event
from voxelgym.state.world import World

FULL_DRAW = 20  # ticks to draw the bow fully
_WEAKEST_DRAW = 0.1  # the least charge, from 0 to 1, that shoots
_SPREAD = 1.0


@rule
def can_draw(player: Player) -> bool:
    """Return whether a player holds a bow and has an arrow."""
    return held_stack(player).item == Item.BOW and count_of(player, Item.ARROW) > 0


@rare_rule
def release_bow(w: World, index: int) -> None:
    """Release player `index`'s bow. The arrow's speed grows with the time drawn, and a full draw is critical."""
    player, body = w.players[index], w.entities[index]
    seconds, player.draw_ticks = player.draw_ticks / FULL_DRAW, 0
    charge = min((seconds * seconds + 2.0 * seconds) / 3.0, 1.0)
    if charge >= _WEAKEST_DRAW and can_draw(player) and can_act(w, index):
        speed = charge * w.content.kinds[Kind.ARROW].speed
        slot = launch_projectile(w, body, Kind.ARROW, direction(body.yaw, body.pitch), speed, _SPREAD)
        if slot != NO_SLOT:
            w.entities[slot].critical = charge == 1.0
            consume(player, Item.ARROW, Item.ARROW, 1, True)
            wear_down(w, held_stack(player), 1)


@rule
def throw(w: World, index: int, kind: int) -> bool:
    """Throw one of the held item as a projectile of a Kind. Return whether anything happened."""
    if w.content.kinds[kind].dimensional and not has_dimensions(w):
        return False
    if has_dimensions(w) and kind == Kind.EYE_OF_ENDER:
        return use_eye(w, index)
    body = w.entities[index]
    if (
        launch_projectile(w, body, kind, direction(body.yaw, body.pitch), w.content.kinds[kind].speed, _SPREAD)
        == NO_SLOT
    ):
        return False
    shrink(held_stack(w.players[index]), 1)
    record_event(w, w.players[index], Event.THROWN, kind, 1.0)
    return True
