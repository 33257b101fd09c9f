"""Which mob a blow would hit: the player's view against the mobs' boxes."""

import math
from collections.abc import Iterable

from voxelgym import EntityView

from .controller import Controller
from .geometry import Point, direction

CREATURE_REACH = 3.0  # blocks from the eyes to a mob's box
_SIZES = {"enderman": (0.6, 2.9), "spider": (1.4, 0.9), "ghast_fireball": (1.0, 1.0)}  # width and height
_USUAL_SIZE = 0.6, 1.8
_MARGIN = 0.1  # that the game adds round a box


def _distance_to_box(eye: Point, way: Point, entity: EntityView) -> float:
    """Return how far a ray goes before it enters an entity's box, or infinity if it misses."""
    (x, y, z), (width, height) = entity.pos, _SIZES.get(entity.kind, _USUAL_SIZE)
    enter, leave, half = 0.0, math.inf, width / 2
    for start, step, low, high in zip(eye, way, (x - half, y, z - half), (x + half, y + height, z + half), strict=True):
        near, far = sorted(((low - _MARGIN - start) / (step or 1e-12), (high + _MARGIN - start) / (step or 1e-12)))
        enter, leave = max(enter, near), min(leave, far)
    return enter if enter <= leave else math.inf


def first_hit(controller: Controller, entities: Iterable[EntityView]) -> EntityView | None:
    """Return the one of some entities that an attack would hit now, or None if it would hit a block or nothing."""
    eye, way = controller.eye, direction(controller.player.yaw, controller.player.pitch)
    hits = [(_distance_to_box(eye, way, entity), entity) for entity in entities if entity.health > 0]
    distance, entity = min(hits, key=lambda hit: hit[0], default=(math.inf, None))
    if distance >= CREATURE_REACH:
        return None
    x, y, z = (start + distance * step for start, step in zip(eye, way, strict=True))
    return entity if controller.rays().sees((x, y, z)) else None
