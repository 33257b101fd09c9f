"""Environmental damage and effects: currents, lava, fire, cactus, drowning, suffocation, sunlight and the void.

Fall damage is in fall_damage.py.
"""

from voxelgym.content.ids import Block, Kind
from voxelgym.content.tables import Behaviour, BlockDef, Group
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.blocks.fluid_levels import water_current
from voxelgym.sim.entities.damage import apply_damage
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.entities.portal_travel import note_portal_contact
from voxelgym.sim.entities.sunlight import is_caught_by_sun
from voxelgym.sim.physics.collision import bounds_of, cells_of, fluid_among, inflate, query_box, touches
from voxelgym.sim.physics.dragon_parts import is_crystal, is_dragon
from voxelgym.sim.physics.surroundings import is_known_air
from voxelgym.sim.world.block_index import has_indexed_blocks
from voxelgym.sim.world.blocks import block_def_at, is_opaque_cube
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import MAX_AIR, Entity
from voxelgym.state.task import Terrain
from voxelgym.state.world import World

VOID_Y = -64.0  # below this height an entity takes damage
_DROWNING_AIR = -20  # each time that air falls to this, the entity takes drowning damage
_BURN_TICKS = 300  # for which an entity burns after lava or sunlight
_FIRE_BLOCK_BURN_TICKS = 160  # the same after a fire block
_PLAYER_IGNITE_TICKS = 20  # in a fire block before a player catches fire; anything else does at once
_CURRENT = 0.014  # the acceleration of flowing water


@rule
def _block_at_eyes(w: World, e: Entity) -> BlockDef:
    return block_def_at(w, floor(e.x), floor(eye_y(w, e)), floor(e.z))


@rule
def eyes_in_water(w: World, e: Entity) -> bool:
    """Return whether an entity's eyes are in a cell of water."""
    return _block_at_eyes(w, e).behaviour == Behaviour.WATER


@rule
def _breathe(w: World, e: Entity, block_def: BlockDef) -> None:
    """Update air, and deal the damage of drowning and of suffocating in `block_def`, the block at the eyes."""
    e.air = e.air - 1 if block_def.behaviour == Behaviour.WATER and not e.invulnerable else MAX_AIR
    if e.air <= _DROWNING_AIR:
        e.air = 0
        apply_damage(w, e, 2.0, False)
    if is_opaque_cube(block_def):
        apply_damage(w, e, 1.0, False)


@rule
def _burn(w: World, e: Entity) -> None:
    """Deal the damage of burning, fire blocks and lava, and update the fire timer. Water puts the fire out."""
    if e.fire_timer > 0 and e.fluid != Behaviour.WATER:
        if e.fire_timer % 20 == 0:
            apply_damage(w, e, 1.0, False)
        e.fire_timer -= 1
    e.scorch_ticks = min(e.scorch_ticks + 1, _PLAYER_IGNITE_TICKS) if touches(e, Behaviour.FIRE) else 0
    if e.scorch_ticks > 0:
        apply_damage(w, e, 1.0, True)
        if e.kind != Kind.PLAYER or e.scorch_ticks == _PLAYER_IGNITE_TICKS:
            e.fire_timer = max(e.fire_timer, _FIRE_BLOCK_BURN_TICKS)
    if e.fluid == Behaviour.LAVA:
        apply_damage(w, e, 4.0, True)
        e.fire_timer = _BURN_TICKS
    if e.fluid == Behaviour.WATER or e.invulnerable or w.content.kinds[e.kind].indestructible:
        e.fire_timer = 0


@rare_rule
def _apply_contact_damage(w: World, e: Entity) -> None:
    """Deal the damage of the most harmful block, such as a cactus, whose cell a body is in."""
    (x0, y0, z0, x1, y1, z1), harm = cells_of(bounds_of(w, e)), 0
    for y in range(y0, y1):
        for z in range(z0, z1):
            for x in range(x0, x1):
                harm = max(harm, block_def_at(w, x, y, z).hurts)
    if harm > 0:
        apply_damage(w, e, float(harm), True)


@rule
def _apply_current(w: World, e: Entity) -> None:
    """Push an entity in water along the current, and cancel its fall."""
    e.fall_distance = 0.0
    if has_indexed_blocks(w) and not e.flying:  # water as it was generated lies still
        dx, dz = water_current(w, floor(e.x), floor(e.y), floor(e.z))
        e.vx, e.vz = e.vx + _CURRENT * dx, e.vz + _CURRENT * dz


@rule
def apply_hazards(w: World, e: Entity) -> None:
    """Run one tick of an entity's timers, then of currents, fire, drowning, suffocation, sunlight and the void.

    Sets `e.touching` and `e.fluid`. Entities can run in parallel. Dragons and end crystals have only the timers.
    """
    kind = w.content.kinds[e.kind]
    e.age += 1
    e.hurt_timer = max(e.hurt_timer - 1, 0)
    e.attacked_timer = max(e.attacked_timer - 1, 0)
    e.battering = max(e.battering - 1, 0)
    e.removed |= 0 < kind.lifetime <= e.age
    if (kind.group == Group.PROJECTILE and e.on_ground) or is_dragon(w, e) or is_crystal(w, e):
        return
    box, eyes = inflate(bounds_of(w, e), -0.001, -min(0.4, 0.45 * kind.height)), eye_y(w, e)
    if has_dimensions(w) and kind.flies:  # it feels only the column at its middle, where a ghast fills 25
        box = e.x - 0.001, box[1], e.z - 0.001, e.x + 0.001, box[4], e.z + 0.001
    in_air = is_known_air(w, e, (box[0], min(box[1], eyes - 0.001), box[2], box[3], max(box[4], eyes + 0.001), box[5]))
    e.touching = 1 << Behaviour.NONE if in_air else query_box(w, box)[1]
    if has_dimensions(w) and not in_air:
        note_portal_contact(w, e, box)
    e.fluid = fluid_among(e.touching)
    if e.fluid == Behaviour.WATER and e.kind != Kind.FALLING_BLOCK and kind.group != Group.FIXTURE:
        _apply_current(w, e)
    if has_dimensions(w) and kind.fireproof:
        e.fire_timer = 0
    else:
        _burn(w, e)
    if has_dimensions(w) and kind.hurt_by_water and e.fluid == Behaviour.WATER:
        apply_damage(w, e, 1.0, False)
    if kind.group >= Group.PLAYER:
        _breathe(w, e, w.content.blocks[Block.AIR] if in_air else _block_at_eyes(w, e))
        if touches(e, Behaviour.SAPLING) or (e.on_ground and e.y != floor(e.y)):  # beside a cactus, or on top of one
            _apply_contact_damage(w, e)
    if w.task.terrain == Terrain.CLASSIC and kind.group >= Group.PLAYER:
        return
    if kind.burns_by_day and e.fire_timer == 0 and is_caught_by_sun(w, e):
        e.fire_timer = _BURN_TICKS
    if e.y < VOID_Y:
        apply_damage(w, e, 4.0, False)
        e.removed |= kind.indestructible
