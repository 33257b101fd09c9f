"""A player's hunger in each tick: exhaustion from moving, natural healing (regeneration) and starvation."""

import math

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rule
from voxelgym.sim.body.hunger import HEAL_COST, add_exhaustion, update_hunger
from voxelgym.sim.entities.damage import apply_damage
from voxelgym.sim.physics.walking import JUMP_INTERVAL
from voxelgym.sim.rule_params import rule_param
from voxelgym.state.entity import Entity, Player
from voxelgym.state.task import Difficulty, RuleParam
from voxelgym.state.world import MINUTE, World

_HEALING_FOOD = 18  # the least food points for healing
_INTERVAL = 80  # ticks for each half heart that is healed or lost to starvation
_STARVED_HEALTH = (20.0, 10.0, 1.0, 0.0)  # by Difficulty: starvation stops at this health


@rule
def _movement_exhaustion(body: Entity, dx: float, dy: float, dz: float) -> float:
    """Return the exhaustion from one tick's jumping, swimming, sprinting or walking."""
    jump = (0.8 if body.sprinting else 0.2) if body.jump_timer == JUMP_INTERVAL else 0.0
    if body.fluid == Behaviour.WATER:
        return jump + 0.015 * math.sqrt(dx * dx + dy * dy + dz * dz)
    return jump + ((0.1 if body.sprinting else 0.01) * math.sqrt(dx * dx + dz * dz) if body.on_ground else 0.0)


@rule
def update_metabolism(w: World, player: Player, body: Entity, dx: float, dy: float, dz: float) -> None:
    """Run one tick of hunger, healing and starvation for a living player who has just moved by (dx, dy, dz)."""
    if not body.flying and not body.invulnerable:
        add_exhaustion(player, _movement_exhaustion(body, dx, dy, dz))
    update_hunger(player, w.task.difficulty != Difficulty.PEACEFUL)
    player.drain += rule_param(w, RuleParam.HUNGER_DRAIN)
    if player.drain >= MINUTE:
        player.drain, player.food = player.drain - MINUTE, max(player.food - 1, 0)
    max_health = w.content.kinds[body.kind].health
    healing = player.food >= _HEALING_FOOD and body.health < max_health
    player.food_timer = player.food_timer + 1 if healing or player.food == 0 else 0
    if player.food_timer == _INTERVAL:
        player.food_timer = 0
        if healing:
            body.health = min(body.health + 1.0, max_health)
            add_exhaustion(player, HEAL_COST)
        elif body.health > _STARVED_HEALTH[w.task.difficulty]:
            apply_damage(w, body, min(1.0, body.health - _STARVED_HEALTH[w.task.difficulty]), False)
