"""Dealing damage: invulnerability after a hit, armour, difficulty, knockback, and which player gets the credit.

Amounts are in half hearts. See also fall_damage.py, hazards.py (fire, drowning) and death.py.
"""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.body.armour import damage_after_armour
from voxelgym.sim.body.hunger import HIT_COST, add_exhaustion
from voxelgym.sim.entities.provoking import provoke
from voxelgym.sim.events import record_event
from voxelgym.sim.players import are_allies
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.events import Event
from voxelgym.state.task import Difficulty, RuleParam
from voxelgym.state.world import World

HURT_TICKS = 20  # what a new hit sets the hurt timer to
INVULNERABLE_ABOVE = 10  # while the hurt timer is over this, a hit deals only its excess over the last
_KNOCKBACK = 0.4  # blocks a tick
_CREDIT_TICKS = 100  # for which a death counts as the attacker's kill
_FULL_ARMOUR = 25.0  # the points that would stop all of an attack
_PANIC_TICKS = 100  # for which a hurt animal flees
_VEHICLE_DAMAGE_SCALE = (
    10  # `Entity.battering` for each point of damage to a vehicle, which breaks above ten times its health
)


@rule
def _damage_vehicle(e: Entity, amount: float) -> None:
    """Add to a vehicle's accumulated damage, which decays by one in each tick, and break it if that is too much."""
    e.hurt_timer, e.battering = HURT_TICKS, e.battering + floor(_VEHICLE_DAMAGE_SCALE * amount)
    if e.battering > _VEHICLE_DAMAGE_SCALE * e.health:
        e.health = 0.0


@rare_rule
def _damage(w: World, e: Entity, amount: float, armoured: bool) -> bool:
    """Take `amount` from an entity's health, less what its armour stops if `armoured`.

    For 10 ticks after a hit, only the excess over that hit counts. Returns True for a new hit, to which the caller may
    add knockback.
    """
    kind = w.content.kinds[e.kind]
    if e.health <= 0.0 or e.invulnerable or kind.indestructible:
        return False
    if kind.group == Group.VEHICLE:
        _damage_vehicle(e, amount)
        return False
    is_new_hit = e.hurt_timer <= INVULNERABLE_ABOVE
    if is_new_hit:
        e.hurt_timer, e.last_damage = HURT_TICKS, 0.0
        e.mind.panic_timer = _PANIC_TICKS if kind.group == Group.ANIMAL else 0
    if amount > e.last_damage:
        damage, e.last_damage = amount - e.last_damage, amount
        if e.kind == Kind.PLAYER:
            player = w.players[e.serial]
            player.sleep_ticks = 0
            if armoured:
                damage = damage_after_armour(w, player, damage)
                add_exhaustion(player, HIT_COST)
            damage *= rule_param(w, RuleParam.DAMAGE)
            player.score.hurt += min(damage, e.health)
        elif armoured and has_dimensions(w):
            damage *= 1.0 - kind.armour / _FULL_ARMOUR
        e.health = max(e.health - damage, 0.0)
    return is_new_hit


@rule
def apply_damage(w: World, e: Entity, amount: float, armoured: bool) -> None:
    """Deal damage that has no attacker, such as fire or a fall. A player's armour stops some if `armoured`.

    It kills a mob of a wave only if a player has recently hit that mob, and so gets the credit.
    """
    if e.in_wave and e.attacked_timer == 0 and w.content.kinds[e.kind].group >= Group.MONSTER:
        amount = min(amount, max(e.health - 1.0, 0.0))
    _damage(w, e, amount, armoured)


@rule
def _scale_by_difficulty(difficulty: int, amount: float) -> float:
    """Scale a monster's damage to a player by the Difficulty."""
    if difficulty == Difficulty.EASY:
        return min(amount / 2.0 + 1.0, amount)
    return 1.5 * amount if difficulty == Difficulty.HARD else amount


@rule
def _damage_by_player(w: World, victim: Entity, amount: float, attacker: int) -> bool:
    """Deal a player's damage to another entity, and record its events. Return whether it was a new hit.

    Players who are out of the episode are immune, and so are allies unless the task has friendly fire.
    """
    is_pvp, before = victim.kind == Kind.PLAYER, victim.health
    if is_pvp and (
        w.players[victim.serial].score.out or (are_allies(w, attacker, victim.serial) and not w.task.friendly_fire)
    ):
        return False
    is_new_hit = _damage(w, victim, amount, True)
    victim.attacker, victim.attacked_timer = attacker, _CREDIT_TICKS
    if w.content.kinds[victim.kind].group >= Group.PLAYER:
        record_event(w, w.players[attacker], Event.DEALT, victim.kind, before - victim.health)
    if is_pvp:
        record_event(w, w.players[victim.serial], Event.WOUNDED, 0, before - victim.health)
    return is_new_hit


@rule
def _is_opponent_in_play(w: World, index: int, other: int) -> bool:
    return not (are_allies(w, index, other) or w.players[other].score.out)


@rule
def _damage_self(w: World, victim: Entity, amount: float) -> bool:
    """Deal a player's damage to itself, and share the credit among the opponents who are still in the episode."""
    before, opponents = victim.health, 0
    is_new_hit = _damage(w, victim, amount, True)
    for index in range(len(w.players)):
        opponents += _is_opponent_in_play(w, victim.serial, index)
    for index in range(len(w.players)):
        if _is_opponent_in_play(w, victim.serial, index):
            record_event(w, w.players[index], Event.DEALT, victim.kind, (before - victim.health) / opponents)
    if opponents > 0 or w.task.teams == 1:
        record_event(w, w.players[victim.serial], Event.WOUNDED, 0, before - victim.health)
    return is_new_hit


@rare_rule
def damage_by(w: World, victim: Entity, amount: float, attacker: int) -> bool:
    """Deal the damage of an attack by the player or monster with the serial `attacker`, or by NOBODY.

    Returns True for a new hit, as opposed to one that was ignored or came within 10 ticks of the last.
    """
    if attacker >= len(w.players):
        amount = _scale_by_difficulty(w.task.difficulty, amount) if victim.kind == Kind.PLAYER else amount
    elif attacker != NOBODY and not w.players[attacker].score.out:
        if attacker == victim.serial:
            return _damage_self(w, victim, amount)
        return _damage_by_player(w, victim, amount, attacker)
    return _damage(w, victim, amount, True)


@rare_rule
def damage_with_knockback(w: World, victim: Entity, amount: float, attacker: int, dx: float, dz: float) -> bool:
    """Call `damage_by` and, for a new hit, knock the victim back along (dx, dz). Return whether it was one.

    A player's hit angers a neutral mob, and others with it, so call it only where one thread runs the world.
    """
    if has_dimensions(w) and w.content.kinds[victim.kind].neutral and 0 <= attacker < len(w.players):
        provoke(w, victim, attacker)
    if not damage_by(w, victim, amount, attacker):
        return False
    push = _KNOCKBACK / max(math.sqrt(dx * dx + dz * dz), 1e-4)
    victim.vx, victim.vz = victim.vx / 2.0 + dx * push, victim.vz / 2.0 + dz * push
    victim.vy = min(victim.vy / 2.0 + _KNOCKBACK, _KNOCKBACK)
    return True
