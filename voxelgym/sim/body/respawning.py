"""Respawning, and what a player drops on dying in a world that goes on."""

from voxelgym.content.ids import Block
from voxelgym.jit import clear, rare_rule, rule
from voxelgym.sim.body.experience import level_of
from voxelgym.sim.body.hunger import INITIAL_SATURATION
from voxelgym.sim.body.sleep import BED_HEIGHT
from voxelgym.sim.entities.drops import drop_item, drop_xp
from voxelgym.sim.events import record_event
from voxelgym.sim.items.inventory import remove_recoverable
from voxelgym.sim.physics.collision import bounds_of, query_box
from voxelgym.sim.physics.walking import RESTING_VY
from voxelgym.sim.players import has_vanished
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import MAX_AIR, MAX_FOOD, Entity, Player
from voxelgym.state.events import Event
from voxelgym.state.world import World

_XP_PER_LEVEL, _MOST_XP = 7, 100  # dropped where a player dies


@rule
def reset_body(w: World, player: Player, body: Entity, x: float, y: float, z: float) -> None:
    """Reset a player to full health, air and food, at rest at (x, y, z). Its yaw and inventory are kept."""
    kind, serial, yaw = body.kind, body.serial, body.yaw
    clear(body)
    body.kind, body.serial, body.yaw, body.x, body.y, body.z = kind, serial, yaw, x, y, z
    body.health, body.air, body.vy, body.on_ground = w.content.kinds[kind].health, MAX_AIR, RESTING_VY, True
    player.food, player.saturation, player.exhaustion, player.food_timer = MAX_FOOD, INITIAL_SATURATION, 0.0, 0


@rule
def lift_out_of_blocks(w: World, body: Entity) -> None:
    """Move a body up, a block at a time, until it overlaps nothing solid."""
    while query_box(w, bounds_of(w, body))[0]:
        body.y += 1.0


@rule
def _reset_score_baselines(w: World, player: Player, body: Entity) -> None:
    """Reset the score's baselines, so that respawning neither refunds the lost health nor counts as distance moved."""
    record_event(w, player, Event.HEALTH, 0, -player.score.health)
    player.score.health, player.score.stride = body.health, 0.0


@rare_rule
def drop_inventory(w: World, player: Player, body: Entity) -> None:
    """Drop a dead player's items and armour, and some of its XP. The rest of the XP is lost."""
    for slot in range(0 if has_vanished(body) else len(player.slots)):
        stack = player.slots[slot]
        drop_item(w, stack.item, stack.count, stack.wear, body.x, body.y + 0.3, body.z)
        remove_recoverable(player, stack, stack.count)
    drop_xp(w, min(_XP_PER_LEVEL * level_of(player.xp), _MOST_XP), body.x, body.y + 0.3, body.z)
    player.xp = 0


@rule
def spawn_point(w: World, player: Player, may_use_bed: bool) -> tuple[float, float, float]:
    """Return the top of a player's bed, if that still stands, or else its start. Both are in the overworld."""
    bed, start = player.bed, player.start
    if may_use_bed and player.has_bed and get_block(w, bed.x, bed.y, bed.z) == Block.BED:
        return bed.x + 0.5, bed.y + BED_HEIGHT, bed.z + 0.5
    return start.x + 0.5, float(start.y), start.z + 0.5


@rare_rule
def respawn(w: World, player: Player, body: Entity) -> None:
    """Bring a player back to life on its bed if that still stands, or else where it started."""
    player.has_bed &= get_block(w, player.bed.x, player.bed.y, player.bed.z) == Block.BED
    x, y, z = spawn_point(w, player, True)
    reset_body(w, player, body, x, y, z)
    _reset_score_baselines(w, player, body)
    lift_out_of_blocks(w, body)
