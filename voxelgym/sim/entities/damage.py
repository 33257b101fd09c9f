"""Getting hurt, and dying."""

import math

from voxelgym.content.tables import Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.chance import Purpose, between, tick_bits
from voxelgym.sim.entities.drops import spill
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

HURT_TICKS = 20
GUARDED_ABOVE = 10  # while the hurt timer is over this, a hit deals only its excess over the last
DYING_TICKS = 20
SAFE_FALL = 3.0
_KNOCKBACK = 0.4


@rare_rule
def hurt(w: World, e: Entity, amount: float) -> bool:
    """Deals damage. True if it landed in full, which is when a blow also knocks back."""
    if e.health <= 0.0:
        return False
    fresh = e.hurt_timer <= GUARDED_ABOVE
    if fresh:
        e.hurt_timer, e.last_damage = HURT_TICKS, 0.0
    if amount > e.last_damage:
        e.health = max(e.health - (amount - e.last_damage), 0.0)
        e.last_damage = amount
    return fresh


@rule
def strike(w: World, attacker: Entity, victim: Entity, amount: float) -> bool:
    if not hurt(w, victim, amount):
        return False
    dx, dz = victim.x - attacker.x, victim.z - attacker.z
    push = _KNOCKBACK / max(math.sqrt(dx * dx + dz * dz), 1e-4)
    victim.vx, victim.vz = victim.vx / 2.0 + dx * push, victim.vz / 2.0 + dz * push
    victim.vy = min(victim.vy / 2.0 + _KNOCKBACK, _KNOCKBACK)
    return True


@rule
def land(w: World, e: Entity, fallen: float) -> None:
    if fallen > SAFE_FALL:
        hurt(w, e, math.ceil(fallen - SAFE_FALL))


@rule
def lie_dying(w: World, e: Entity) -> None:
    """A dead mob drops its loot at once, and is removed once it has fallen over."""
    kind = w.content.kinds[e.kind]
    e.forward = e.leftward = 0.0
    e.jumping = False
    if e.death_timer == 0:
        for index in range(len(kind.drops)):
            drop = kind.drops[index]
            count = between(tick_bits(w, Purpose.LOOT, e.serial, index), drop.least, drop.most)
            spill(w, drop.item, count, 0, e.x, e.y + 0.3, e.z)
    e.death_timer = min(e.death_timer + 1, DYING_TICKS)
    if e.death_timer == DYING_TICKS and kind.group != Group.PLAYER:
        e.removed = True
