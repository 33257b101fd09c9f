"""Getting hurt, and dying."""

import math

from voxelgym.content.names import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.body.armour import absorb
from voxelgym.sim.body.hunger import HIT_COST, tire
from voxelgym.sim.chance import Purpose, between, tick_bits
from voxelgym.sim.entities.drops import spill
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

HURT_TICKS = 20
GUARDED_ABOVE = 10  # while the hurt timer is over this, a hit deals only its excess over the last
DYING_TICKS = 20
SAFE_FALL = 3.0
_KNOCKBACK = 0.4
_CREDIT_TICKS = 100  # for which a death counts as the attacker's kill


@rare_rule
def hurt(w: World, e: Entity, amount: float, armoured: bool) -> bool:
    """Deals damage, of which armour stops some if `armoured`. True if it landed in full, when a blow knocks back."""
    if e.health <= 0.0 or e.invulnerable:
        return False
    fresh = e.hurt_timer <= GUARDED_ABOVE
    if fresh:
        e.hurt_timer, e.last_damage = HURT_TICKS, 0.0
    if amount > e.last_damage:
        damage, e.last_damage = amount - e.last_damage, amount
        if e.kind == Kind.PLAYER:
            player = w.players[e.serial]
            player.sleep_ticks = 0
            if armoured:
                damage = absorb(w, player, damage)
                tire(player, HIT_COST)
        e.health = max(e.health - damage, 0.0)
    return fresh


@rule
def strike(w: World, attacker: Entity, victim: Entity, amount: float) -> bool:
    if attacker.kind == Kind.PLAYER:
        victim.attacker, victim.attacked_timer = attacker.serial, _CREDIT_TICKS
    if not hurt(w, victim, amount, True):
        return False
    dx, dz = victim.x - attacker.x, victim.z - attacker.z
    push = _KNOCKBACK / max(math.sqrt(dx * dx + dz * dz), 1e-4)
    victim.vx, victim.vz = victim.vx / 2.0 + dx * push, victim.vz / 2.0 + dz * push
    victim.vy = min(victim.vy / 2.0 + _KNOCKBACK, _KNOCKBACK)
    return True


@rule
def land(w: World, e: Entity, fallen: float) -> None:
    if fallen > SAFE_FALL:
        hurt(w, e, math.ceil(fallen - SAFE_FALL), False)


@rule
def lie_dying(w: World, e: Entity) -> None:
    """A dead mob drops its loot at once, and is removed once it has fallen over."""
    kind = w.content.kinds[e.kind]
    e.forward = e.leftward = 0.0
    e.jumping = False
    if e.death_timer == 0:
        if e.attacked_timer > 0:
            w.players[e.attacker].xp += between(tick_bits(w, Purpose.XP, e.serial, 0), kind.least_xp, kind.most_xp)
        for index in range(len(kind.drops)):
            drop = kind.drops[index]
            count = between(tick_bits(w, Purpose.LOOT, e.serial, index), drop.least, drop.most)
            spill(w, drop.item, count, 0, e.x, e.y + 0.3, e.z)
    e.death_timer = min(e.death_timer + 1, DYING_TICKS)
    if e.death_timer == DYING_TICKS and kind.group != Group.PLAYER:
        e.removed = True
