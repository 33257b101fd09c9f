"""Getting hurt, and dying."""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.body.armour import absorb
from voxelgym.sim.body.hunger import HIT_COST, add_exhaustion
from voxelgym.sim.events import record
from voxelgym.sim.players import are_allies
from voxelgym.sim.rule_params import dial
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.events import Event
from voxelgym.state.task import Difficulty, RuleParam
from voxelgym.state.world import World

HURT_TICKS = 20
GUARDED_ABOVE = 10  # while the hurt timer is over this, a hit deals only its excess over the last
_KNOCKBACK = 0.4
_CREDIT_TICKS = 100  # for which a death counts as the attacker's kill
_PANIC_TICKS = 100
_BATTERING = 10  # for each point of damage to a vehicle, which breaks above ten times its health


@rule
def _batter(e: Entity, amount: float) -> None:
    e.hurt_timer, e.battering = HURT_TICKS, e.battering + floor(_BATTERING * amount)
    if e.battering > _BATTERING * e.health:
        e.health = 0.0


@rare_rule
def _damage(w: World, e: Entity, amount: float, armoured: bool) -> bool:
    """Deals damage, of which armour stops some if `armoured`. True if it landed in full, when a blow knocks back."""
    kind = w.content.kinds[e.kind]
    if e.health <= 0.0 or e.invulnerable or kind.indestructible:
        return False
    if kind.group == Group.VEHICLE:
        _batter(e, amount)
        return False
    fresh = e.hurt_timer <= GUARDED_ABOVE
    if fresh:
        e.hurt_timer, e.last_damage = HURT_TICKS, 0.0
        e.mind.panic_timer = _PANIC_TICKS if kind.group == Group.ANIMAL else 0
    if amount > e.last_damage:
        damage, e.last_damage = amount - e.last_damage, amount
        if e.kind == Kind.PLAYER:
            player = w.players[e.serial]
            player.sleep_ticks = 0
            if armoured:
                damage = absorb(w, player, damage)
                add_exhaustion(player, HIT_COST)
            damage *= dial(w, RuleParam.DAMAGE)
            player.score.hurt += min(damage, e.health)
        e.health = max(e.health - damage, 0.0)
    return fresh


@rule
def apply_damage(w: World, e: Entity, amount: float, armoured: bool) -> None:
    """Deals the damage of a hazard, such as fire or a fall. It kills a wave's mob only if a player gets the credit."""
    if e.in_wave and e.attacked_timer == 0 and w.content.kinds[e.kind].group >= Group.MONSTER:
        amount = min(amount, max(e.health - 1.0, 0.0))
    _damage(w, e, amount, armoured)


@rule
def _by_difficulty(difficulty: int, amount: float) -> float:
    if difficulty == Difficulty.EASY:
        return min(amount / 2.0 + 1.0, amount)
    return 1.5 * amount if difficulty == Difficulty.HARD else amount


@rule
def _wound_by_player(w: World, victim: Entity, amount: float, attacker: int) -> bool:
    duel, before = victim.kind == Kind.PLAYER, victim.health
    if duel and (
        w.players[victim.serial].score.out or (are_allies(w, attacker, victim.serial) and not w.task.friendly_fire)
    ):
        return False
    fresh = _damage(w, victim, amount, True)
    victim.attacker, victim.attacked_timer = attacker, _CREDIT_TICKS
    if w.content.kinds[victim.kind].group >= Group.PLAYER:
        record(w, w.players[attacker], Event.DEALT, victim.kind, before - victim.health)
    if duel:
        record(w, w.players[victim.serial], Event.WOUNDED, 0, before - victim.health)
    return fresh


@rule
def _is_opponent_in_play(w: World, index: int, other: int) -> bool:
    return not (are_allies(w, index, other) or w.players[other].score.out)


@rule
def _wound_oneself(w: World, victim: Entity, amount: float) -> bool:
    """Deals the damage, and shares the credit among the opponents that can still be paid."""
    before, opponents = victim.health, 0
    fresh = _damage(w, victim, amount, True)
    for index in range(len(w.players)):
        opponents += _is_opponent_in_play(w, victim.serial, index)
    for index in range(len(w.players)):
        if _is_opponent_in_play(w, victim.serial, index):
            record(w, w.players[index], Event.DEALT, victim.kind, (before - victim.health) / opponents)
    if opponents > 0 or w.task.teams == 1:
        record(w, w.players[victim.serial], Event.WOUNDED, 0, before - victim.health)
    return fresh


@rare_rule
def damage_by(w: World, victim: Entity, amount: float, blamed: int) -> bool:
    """Deals the damage of an attack by the player or monster with the serial `blamed`, or by NOBODY."""
    if blamed >= len(w.players):
        amount = _by_difficulty(w.task.difficulty, amount) if victim.kind == Kind.PLAYER else amount
    elif blamed != NOBODY and not w.players[blamed].score.out:
        if blamed == victim.serial:
            return _wound_oneself(w, victim, amount)
        return _wound_by_player(w, victim, amount, blamed)
    return _damage(w, victim, amount, True)


@rare_rule
def strike(w: World, victim: Entity, amount: float, blamed: int, dx: float, dz: float) -> bool:
    """`damage_by`, with a knock along (dx, dz)."""
    if not damage_by(w, victim, amount, blamed):
        return False
    push = _KNOCKBACK / max(math.sqrt(dx * dx + dz * dz), 1e-4)
    victim.vx, victim.vz = victim.vx / 2.0 + dx * push, victim.vz / 2.0 + dz * push
    victim.vy = min(victim.vy / 2.0 + _KNOCKBACK, _KNOCKBACK)
    return True
