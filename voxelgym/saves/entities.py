"""Converts entities to and from NBT tags, which hold local x. A mob's path is not saved: it finds one again.

Nor is its target, unless its kind needs dimensions: those stay angry, or are in the middle of a flight.
"""

import math
from collections.abc import Sequence

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import PACK_KINDS, Block, Item, Kind
from voxelgym.content.tables import Content, Group
from voxelgym.saves.nbt import Compound
from voxelgym.saves.stacks import read_stack, stack_tags
from voxelgym.saves.substitutes import Substitutes, entity_id
from voxelgym.saves.tags import EXTRA_TAG, clamped, compounds, exact_value, extra_tags, numbers, short, tag
from voxelgym.sim.angles import facing_quarter, wrap_degrees
from voxelgym.sim.dragon.death import DRAGON_DYING_TICKS
from voxelgym.sim.entities.paintings import hang_painting
from voxelgym.sim.world.dimensions import border_of, origin_at, origin_of
from voxelgym.state.dimensions import Dimension
from voxelgym.state.entity import DYING_TICKS, MAX_AIR, MAX_AXIS_SPEED, Entity, Stack
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import BORDER, MAX_ABS_Y

_MAX_SHORT = 2**15 - 1  # the most that an NBT short holds
_WALLS = ((3, 0, 1), (1, 1, 0), (2, 0, -1), (0, -1, 0))  # by a painting's Dir: our side, and dx and dz to its wall
_FLAGS = {"Flying": "flying", "Invulnerable": "invulnerable", "Critical": "critical"}
_COUNTS = {"PickupDelay": "pickup_timer", "Points": "xp", "Battering": "battering"}
_COUNTS |= {"PortalCooldown": "portal_timer", "Anger": "anger_timer", "Charge": "charge_ticks"}


def _pos_offset(kind: int, tables: Content) -> float:
    """Return the height above an entity's feet of the point that Minecraft's Pos tag holds."""
    kind_def = tables.kinds[kind]
    return (
        kind_def.eye
        if kind == Kind.PLAYER
        else kind_def.height / 2
        if kind_def.group in (Group.OBJECT, Group.VEHICLE)
        else 0.0
    )


def body_tags(e: Entity, tables: Content) -> Compound:
    """Return the tags that all entities share, players included: position, motion, health and timers."""
    tags: Compound = {
        "Pos": [np.float64(part) for part in (e.x - origin_at(e.x), e.y + _pos_offset(e.kind, tables), e.z)],
        "Motion": [np.float64(part) for part in (e.vx, e.vy, e.vz)],
        "Rotation": [np.float32(e.yaw), np.float32(e.pitch)],
        "FallDistance": np.float32(e.fall_distance),
        "Fire": short(e.fire_timer),
        "Air": short(e.air),
        "OnGround": np.int8(e.on_ground),
    }
    extra: Compound = {"Y": np.float64(e.y), "Yaw": np.float64(e.yaw), "Pitch": np.float64(e.pitch)}
    extra |= {"Health": np.float64(e.health), "Age": np.int32(e.age)}
    extra |= {name: np.int8(1) for name, field in _FLAGS.items() if getattr(e, field)}
    extra |= {name: short(getattr(e, field)) for name, field in _COUNTS.items() if getattr(e, field)}
    if tables.kinds[e.kind].group >= Group.PLAYER:
        tags |= {"HurtTime": short(e.hurt_timer), "DeathTime": short(e.death_timer)}
        tags |= {"Health": short(max(e.health, 0)), "AttackTime": short(e.mind.strike_timer)}
    return tags | {EXTRA_TAG: extra}


def _painting_tags(e: Entity) -> Compound:
    side = (facing_quarter(-e.yaw) + 2) & 3
    wall = math.floor(e.x) - origin_at(e.x) + _WALLS[side][1], math.floor(e.y + 0.5), math.floor(e.z) + _WALLS[side][2]
    tile = {f"Tile{axis}": np.int32(part) for axis, part in zip("XYZ", wall, strict=True)}
    return tile | {"Dir": np.int8(side), "Motive": "Kebab"}  # the name of a picture that is one block wide


def _kind_tags(e: Entity, tables: Content) -> Compound:
    """Return the tags that only this kind of entity has."""
    if e.kind == Kind.ITEM:
        return {"Item": stack_tags(e.stack), "Health": short(e.health), "Age": short(e.age)}
    if tables.kinds[e.kind].group == Group.PROJECTILE:
        cell: Compound = {f"{axis}Tile": np.int16(-1) for axis in "xyz"}
        cell |= {"player": np.int8(e.stack.count)} if e.kind == Kind.ARROW else {}  # whether it can be picked up
        return cell | {"inTile": np.int8(0), "shake": np.int8(0), "inGround": np.int8(e.on_ground)}
    if e.kind == Kind.PAINTING:
        return _painting_tags(e)
    if e.kind == Kind.PIG:
        return {"Saddle": np.int8(e.stack.count > 0)}
    if e.kind == Kind.SHEEP:
        return {"Sheared": np.int8(e.stack.count == 0)}
    if e.kind == Kind.TNT:
        return {"Fuse": np.int8(tables.kinds[Kind.TNT].fuse - e.fuse_ticks)}
    if e.kind in PACK_KINDS and e.stack.item:
        return {"Item": stack_tags(Stack(e.stack.item, 1)), "Sheared": np.int8(e.stack.count == 0)}
    return {"Tile": np.uint8(e.stack.item).astype(np.int8)} if e.kind == Kind.FALLING_BLOCK else {}


def _mind_tags(e: Entity) -> Compound:
    """Return our tags for the target of a kind that needs dimensions: a player, or a point that it flies to."""
    mind = e.mind
    tags: Compound = {"Target": np.int8(mind.prey), "Turn": np.float64(mind.turn), "Stride": np.float64(e.stride)}
    waypoint = mind.way_x - origin_at(mind.way_x), mind.way_y, mind.way_z
    return tags | ({"Waypoint": list(map(np.int32, waypoint))} if mind.way_y else {})


def _read_mind(extra: Compound, e: Entity) -> None:
    mind = e.mind
    mind.prey, mind.turn = clamped(extra, "Target", 0, MAX_PLAYERS), clamped(extra, "Turn", -360.0, 360.0)
    e.stride = clamped(extra, "Stride", 0.0, 1e9)
    if "Waypoint" in extra:
        x, mind.way_y, mind.way_z = (int(min(max(part, -BORDER), BORDER)) for part in numbers(extra, "Waypoint", 3))
        mind.way_x = origin_at(e.x) + x


def entity_tags(e: Entity, players: int, content: ContentSet) -> Compound:
    """Return the compound that saves an entity, in a world of `players` players."""
    tags: Compound = {"id": entity_id(content, e.kind)} | body_tags(e, content.tables) | _kind_tags(e, content.tables)
    # A shooter is 1 + a serial, or minus (1 + an index) for a player.
    links = {"Serial": e.serial, "Shooter": -e.shooter if e.shooter <= players else e.shooter, "Rider": e.rider}
    counts = {"Fuse": e.fuse_ticks, "EggTime": e.mind.egg_timer, "Wool": e.stack.item * (e.kind == Kind.SHEEP)}
    tags[EXTRA_TAG] |= {name: np.int64(value) for name, value in links.items() if value}
    tags[EXTRA_TAG] |= {name: short(value) for name, value in counts.items() if value}
    tags[EXTRA_TAG] |= _mind_tags(e) if content.tables.kinds[e.kind].dimensional else {}
    return tags


def read_body(tags: Compound, kind: int, tables: Content, dimension: int = Dimension.OVERWORLD) -> Entity:
    """Return an entity from the tags that `body_tags` writes. Raises ValueError for a bad tag or position."""
    e, extra, kind_def = Entity(kind=kind), extra_tags(tags), tables.kinds[kind]
    e.x, y, e.z = numbers(tags, "Pos", 3)
    if max(abs(e.x), abs(e.z)) > border_of(dimension) or abs(y) > 2 * MAX_ABS_Y:
        raise ValueError(f"It is at {e.x, y, e.z}, beyond the world's border at {border_of(dimension):,}.")
    if dimension != Dimension.OVERWORLD:
        e.x += origin_of(dimension)
    e.y = exact_value(
        round(y - _pos_offset(kind, tables), 6), extra, "Y", 1e-5
    )  # Minecraft adds the offset in single precision
    e.vx, e.vy, e.vz = np.clip(numbers(tags, "Motion", 3, [0.0] * 3), -MAX_AXIS_SPEED, MAX_AXIS_SPEED).tolist()
    yaw, pitch = numbers(tags, "Rotation", 2, [0.0] * 2)
    e.yaw = wrap_degrees(math.fmod(exact_value(yaw, extra, "Yaw", 1e-3), 360))
    e.pitch = min(max(exact_value(pitch, extra, "Pitch", 1e-3), -90), 90)
    health = clamped(tags if "Health" in tags else extra, "Health", 0.0, kind_def.health, kind_def.health)
    e.health = min(max(exact_value(health, extra, "Health", 1.0), 0.0), kind_def.health)
    e.age = clamped(tags if "Age" in tags else extra, "Age", 0, 2**30)
    e.fall_distance, e.on_ground = clamped(tags, "FallDistance", 0.0, MAX_ABS_Y), clamped(tags, "OnGround", 0, 1)
    e.fire_timer, e.air = clamped(tags, "Fire", 0, _MAX_SHORT), clamped(tags, "Air", -19, MAX_AIR, MAX_AIR)
    e.hurt_timer = clamped(tags, "HurtTime", 0, DYING_TICKS)
    dying_ticks = DRAGON_DYING_TICKS if kind == Kind.ENDER_DRAGON else DYING_TICKS
    e.death_timer = clamped(tags, "DeathTime", 0, dying_ticks - 1) if e.health == 0 else 0
    for name, field in _FLAGS.items():
        setattr(e, field, clamped(extra, name, 0, 1))
    for name, field in _COUNTS.items():
        setattr(e, field, clamped(extra, name, 0, _MAX_SHORT))
    return e


def _read_carried(tags: Compound, kind: int, substitutes: Substitutes) -> Stack:
    """Return the stack that an entity is or carries: a dropped item, a saddle, wool, a falling block and so on."""
    tables = substitutes.content.tables
    carried = tables.kinds[kind].carries
    if kind == Kind.ITEM:
        return read_stack(tag(tags, "Item", dict), substitutes)
    if kind in PACK_KINDS:
        item = read_stack(tag(tags, "Item", dict), substitutes).item if "Item" in tags else 0
        return Stack(item, 1 - clamped(tags, "Sheared", 0, 1)) if item else Stack()
    if kind == Kind.PIG:
        return Stack(Item.SADDLE, 1) if clamped(tags, "Saddle", 0, 1) else Stack()
    if kind == Kind.SHEEP:
        colour = substitutes.wool(clamped(tags, "Color", 0, 15))
        wool = clamped(extra_tags(tags), "Wool", int(Block.RED_WOOL), Block.WHITE_WOOL, colour)
        return Stack(wool, 1 - clamped(tags, "Sheared", 0, 1))
    if kind == Kind.FALLING_BLOCK:
        item = substitutes.item(tag(tags, "Tile", int, int(Block.SAND)) & 255, 0)
        return Stack(item if item and tables.items[item].block == item else Block.SAND, 1)
    return Stack(carried.tickets[0], 1) if carried.count and clamped(tags, "player", 0, 1, 1) else Stack()


def read_entity(tags: Compound, substitutes: Substitutes, dimension: int) -> tuple[Entity, int] | None:
    """Return an entity, with its serial as it was saved, and its Shooter tag. Return None if it is left out."""
    if not (kind := substitutes.kind(tag(tags, "id", str))):
        return None
    tables = substitutes.content.tables
    e, extra, fuse = read_body(tags, kind, tables, dimension), extra_tags(tags), tables.kinds[kind].fuse
    e.stack, e.serial = _read_carried(tags, kind, substitutes), clamped(extra, "Serial", 0, 2**32 - 1)
    e.fuse_ticks = fuse - clamped(tags, "Fuse", 0, fuse, fuse) if kind == Kind.TNT else clamped(extra, "Fuse", 0, fuse)
    e.mind.egg_timer, e.rider = clamped(extra, "EggTime", 0, _MAX_SHORT), clamped(extra, "Rider", 0, MAX_PLAYERS)
    e.mind.strike_timer = clamped(tags, "AttackTime", 0, 100)
    e.on_ground |= bool(clamped(tags, "inGround", 0, 1))
    if tables.kinds[kind].dimensional:
        _read_mind(extra, e)
        e.anger_timer = e.anger_timer or clamped(tags, "Anger", 0, _MAX_SHORT)
    if kind == Kind.XP_ORB:
        e.xp = max(e.xp or clamped(tags, "Value", 0, _MAX_SHORT), 1)
    if kind == Kind.PAINTING and not extra and "TileX" in tags:
        side, dx, dz = _WALLS[clamped(tags, "Dir", 0, 3)]
        border = border_of(dimension)
        x, y, z = (clamped(tags, f"Tile{axis}", 1 - border, border - 2) for axis in "XYZ")
        hang_painting(e, origin_of(dimension) + x - dx, y, z - dz, side)
    for _ in compounds(tags, "Items"):
        substitutes.note("stacks in minecarts left out")
    return None if kind == Kind.ITEM and not e.stack.count else (e, clamped(extra, "Shooter", -MAX_PLAYERS, 2**32))


def renumber_entities(found: Sequence[tuple[Entity, int]]) -> list[Entity]:
    """Give the results of `read_entity` serials from MAX_PLAYERS up, oldest first, and return the entities.

    Their `shooter` fields are changed to match. Starting at MAX_PLAYERS leaves room for any number of players.
    """
    ordered = sorted(found, key=lambda pair: pair[0].serial)
    serials = {e.serial: MAX_PLAYERS + index for index, (e, _) in enumerate(ordered)}
    for index, (e, shooter) in enumerate(ordered):
        e.serial, e.shooter = MAX_PLAYERS + index, -shooter if shooter <= 0 else 1 + serials.get(shooter - 1, -1)
    return [e for e, _ in ordered]
