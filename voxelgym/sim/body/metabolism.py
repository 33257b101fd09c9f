"""What moving costs a player, and what its food does to its health."""

import math

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rule
from voxelgym.sim.body.hunger import HEAL_COST, add_exhaustion, update_hunger
from voxelgym.sim.entities.damage import apply_damage
from voxelgym.sim.physics.walking import JUMP_INTERVAL
from voxelgym.sim.rule_params import dial
from voxelgym.state.entity import Entity, Player
from voxelgym.state.task import Difficulty, RuleParam
from voxelgym.state.world import MINUTE, World

_HEALING_FOOD = 18
_INTERVAL = 80  # ticks for each point healed or starved
_STARVED_HEALTH = (20.0, 10.0, 1.0, 0.0)  # by difficulty: starving stops here


@rule
def _effort_of_moving(body: Entity, dx: float, dy: float, dz: float) -> float:
    jump = (0.8 if body.sprinting else 0.2) if body.jump_timer == JUMP_INTERVAL else 0.0
    if body.fluid == Behaviour.WATER:
        return jump + 0.015 * math.sqrt(dx * dx + dy * dy + dz * dz)
    return jump + ((0.1 if body.sprinting else 0.01) * math.sqrt(dx * dx + dz * dz) if body.on_ground else 0.0)


@rule
def metabolise(w: World, player: Player, body: Entity, dx: float, dy: float, dz: float) -> None:
    """One tick of a living player that has just moved this far."""
    if not body.flying and not body.invulnerable:
        add_exhaustion(player, _effort_of_moving(body, dx, dy, dz))
    update_hunger(player, w.task.difficulty != Difficulty.PEACEFUL)
    player.drain += dial(w, RuleParam.HUNGER_DRAIN)
    if player.drain >= MINUTE:
        player.drain, player.food = player.drain - MINUTE, max(player.food - 1, 0)
    most = w.content.kinds[body.kind].health
    healing = player.food >= _HEALING_FOOD and body.health < most
    player.food_timer = player.food_timer + 1 if healing or player.food == 0 else 0
    if player.food_timer == _INTERVAL:
        player.food_timer = 0
        if healing:
            body.health = min(body.health + 1.0, most)
            add_exhaustion(player, HEAL_COST)
        elif body.health > _STARVED_HEALTH[w.task.difficulty]:
            apply_damage(w, body, min(1.0, body.health - _STARVED_HEALTH[w.task.difficulty]), False)
