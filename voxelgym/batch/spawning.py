"""Adds an entity to a world from Python, for `WorldView.spawn`."""

from typing import Any

from voxelgym.batch.coordinates import Vector
from voxelgym.batch.memory import WorldMemory
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Kind
from voxelgym.content.spawn_checks import check_kind_exists, check_spawn_item
from voxelgym.errors import check_int
from voxelgym.signals import defer_interrupts
from voxelgym.sim.scenes.bodies import spawn_in_slot
from voxelgym.state.entity import Entity
from voxelgym.state.world import MAX_ENTITIES, World

_MAX_ORB_POINTS = 30_000
WORLD_IS_FULL = f"A world holds {MAX_ENTITIES:,} active entities, and this one is full."


def checked_load(
    content: ContentSet, has_dimensions: bool, kind: Any, item: str | int | None, count: int
) -> tuple[int, int]:
    """Return the id of a new entity's item, or 0, and its count. Raise ValueError if they do not suit the kind."""
    check_kind_exists(content, kind, has_dimensions)
    held = check_spawn_item(content, kind, item)
    stack = content.tables.items[held].stack if held and kind == Kind.ITEM else 1
    most = _MAX_ORB_POINTS if kind == Kind.XP_ORB else stack
    return int(held or 0), check_int("count", count, 1, most)


@defer_interrupts
def spawn_entity(
    content: ContentSet,
    world: World,
    memory: WorldMemory,
    index: int,
    kind: Any,
    place: Vector,
    item: str | int | None,
    count: int,
) -> Entity:
    """Validate `item` and `count`, and add an entity in the first free slot. Raise ValueError if there is none."""
    held, count = checked_load(content, world.task.dimensions, kind, item, count)
    memory.make_room(index)
    kinds = world.entities.numpy()["kind"][: world.state.entity_end + 1]
    if kinds[slot := int(kinds.argmin())]:
        raise ValueError(WORLD_IS_FULL)
    spawn_in_slot(world, slot, kind, place, held, count)
    memory.make_room(index)
    return world.entities[slot]
