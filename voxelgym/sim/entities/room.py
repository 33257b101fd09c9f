"""Whether the whole body of an entity fits at a place: for teleports, and for spawning tall and wide mobs."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rule
from voxelgym.sim.physics.collision import Bounds, fluid_among, query_box
from voxelgym.state.world import World


@rule
def bounds_at(w: World, kind: int, x: float, y: float, z: float) -> Bounds:
    """Return the bounding box that an entity of a Kind would have with its feet at a point."""
    half, height = w.content.kinds[kind].half_width, w.content.kinds[kind].height
    return x - half, y, z - half, x + half, y + height, z + half


@rule
def has_room(w: World, kind: int, x: float, y: float, z: float) -> bool:
    """Return whether an entity of a Kind, with its feet at a point, would meet neither a solid block nor a fluid."""
    solid, behaviours = query_box(w, bounds_at(w, kind, x, y, z))
    return not solid and fluid_among(behaviours) == Behaviour.NONE
