"""Adds an entity to a world from Python, for `WorldView.spawn`."""

import math
from typing import Any

from voxelgym.batch.coordinates import Vector
from voxelgym.batch.memory import WorldMemory
from voxelgym.content.ids import Kind
from voxelgym.content.packing import content
from voxelgym.content.spawn_checks import check_spawn_item
from voxelgym.content.tables import Form
from voxelgym.errors import check_int
from voxelgym.signals import defer_interrupts
from voxelgym.sim.entities.paintings import hang_painting
from voxelgym.sim.entities.pool import init_entity
from voxelgym.sim.world.blocks import side_neighbour
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.state.entity import Entity
from voxelgym.state.world import MAX_ENTITIES, World

_MAX_ORB_POINTS = 30_000


def _find_wall(world: World, painting: Entity) -> None:
    """Hang a painting on a full block beside it, if there is one."""
    x, y, z = (math.floor(part) for part in (painting.x, painting.y, painting.z))
    for side in range(4):
        wall_x, wall_z = side_neighbour(x, z, side)
        if content().blocks[read_blocks(world, (wall_x, y, wall_z), (1, 1, 1)).item()].form == Form.CUBE:
            hang_painting(painting, x, y, z, side)


@defer_interrupts
def spawn_entity(
    world: World, memory: WorldMemory, index: int, kind: Any, place: Vector, item: str | int | None, count: int
) -> Entity:
    """Validate `item` and `count`, and add an entity in the first free slot. Raise ValueError if there is none."""
    held = check_spawn_item(kind, item)
    most = _MAX_ORB_POINTS if kind == Kind.XP_ORB else content().items[held].stack if held and kind == Kind.ITEM else 1
    count = check_int("count", count, 1, most)
    memory.make_room(index)
    kinds = world.entities.numpy()["kind"][: world.state.entity_end + 1]
    if kinds[slot := int(kinds.argmin())]:
        raise ValueError(f"A world holds {MAX_ENTITIES:,} active entities, and this one is full.")
    world.state.entity_end, entity = max(world.state.entity_end, slot + 1), world.entities[slot]
    init_entity(world, entity, kind, *place)
    if held:
        entity.stack.item, entity.stack.count = held, count
    elif kind == Kind.XP_ORB:
        entity.xp = count
    elif kind == Kind.PAINTING:
        _find_wall(world, entity)
    memory.make_room(index)
    return world.entities[slot]
