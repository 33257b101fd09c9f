"""The damage that the dragon takes, which depends on the part that is hit."""

from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.dragon.flight import drop_target
from voxelgym.sim.entities.damage import damage_by
from voxelgym.sim.physics.dragon_parts import DragonPart
from voxelgym.sim.physics.raycast import Ray, hit_dragon
from voxelgym.state.entity import Entity
from voxelgym.state.world import World


@rule
def damage_to_part(part: int, amount: float) -> float:
    """Return what the dragon loses when `amount` is dealt to a DragonPart."""
    return amount if part == DragonPart.HEAD else amount / 4.0 + 1.0


@optional
@rare_rule
def hurt_dragon(w: World, e: Entity, loss: float, attacker: int) -> bool:
    """Take `loss` from a dragon, for a player or NOBODY, and make it drop its target. Return True for a new hit."""
    drop_target(e)
    return damage_by(w, e, loss, attacker)


@optional
@rare_rule
def strike_dragon(w: World, e: Entity, ray: Ray, margin: float, amount: float, attacker: int) -> bool:
    """Deal a blow or a shot to the first part on a ray, whose boxes are inflated by `margin`. It is not knocked back.

    It counts only if `attacker` is the serial of a player. Returns True for a new hit.
    """
    if not 0 <= attacker < len(w.players):
        return False
    return hurt_dragon(w, e, damage_to_part(hit_dragon(ray, e, margin)[1], amount), attacker)
