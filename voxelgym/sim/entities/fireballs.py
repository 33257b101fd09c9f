"""The fireballs of ghasts and blazes: their thrust, their hits, and striking the large one back.

projectiles.py moves them. A fireball's aim is the direction of its velocity, so one that is at rest stays there.
"""

from voxelgym.content.ids import Block, Kind
from voxelgym.content.tables import MAX_HEALTH
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.entities.damage import damage_with_knockback
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

BURN_TICKS = 100  # for which a fireball's victim burns
_RETURN_SPEED = 1.0  # blocks a tick


@rule
def apply_thrust(w: World, e: Entity, speed: float) -> None:
    """Accelerate a projectile, which moves at `speed`, along its flight."""
    if speed > 0.0:
        gain = 1.0 + w.content.kinds[e.kind].thrust / speed
        e.vx, e.vy, e.vz = e.vx * gain, e.vy * gain, e.vz * gain


@optional
@rule
def strike_back(w: World, index: int, e: Entity) -> None:
    """Send a large fireball along the gaze of player `index`, whose projectile it then is."""
    body = w.entities[index]
    dx, dy, dz = direction(body.yaw, body.pitch)
    e.vx, e.vy, e.vz = _RETURN_SPEED * dx, _RETURN_SPEED * dy, _RETURN_SPEED * dz
    e.shooter, e.age = body.serial + 1, 0


@rule
def hit_with_fireball(w: World, e: Entity, victim: Entity) -> None:
    """Deal the damage of a direct hit. A fireproof mob takes none, but a returned large one kills a flier."""
    kind, is_returned = w.content.kinds[victim.kind], 0 < e.shooter <= len(w.players)
    is_fatal = e.kind == Kind.GHAST_FIREBALL and is_returned and kind.flies and not kind.persistent
    if is_fatal or not kind.fireproof:
        damage = float(MAX_HEALTH) if is_fatal else w.content.kinds[e.kind].damage
        if damage_with_knockback(w, victim, damage, e.shooter - 1, e.vx, e.vz) and e.kind == Kind.SMALL_FIREBALL:
            victim.fire_timer = max(victim.fire_timer, BURN_TICKS)


@optional
@rare_rule
def ignite_at(w: World, e: Entity) -> None:
    """Put fire where a small fireball has stopped, in front of a block's face, if the work budget allows."""
    x, y, z = floor(e.x), floor(e.y), floor(e.z)
    if w.state.effort > 0 and get_block(w, x, y, z) == Block.AIR:
        change_block(w, x, y, z, Block.FIRE, 0)
