"""The structs that remember where entities were in the last frame, for the `flow` sensor.

Snapshots keep them, but they are not part of a world's state: no rule of the game reads them, and no hash covers them.
"""

from typing import Annotated

from voxelgym.jit import Array, Struct, flag, i32, i64, struct
from voxelgym.state.entity import Entity

TRACKED_ENTITIES = 512  # the first slots of World.entities, whose motion the flow follows


@struct
class TrackedEntity(Struct):
    """Two copies of one slot of World.entities."""

    earlier: Entity  # in the last observation before the last step
    latest: Entity  # in the last observation


@struct
class PoseHistory(Struct):
    """One world's entities in its last observations: see sensors/camera/history.py."""

    tick: i64  # of the last observation
    earlier_count: i32  # entries whose `earlier` is in use; 0 until the episode's first step
    latest_count: i32  # and whose `latest` is
    is_restored: flag  # it has just come from a snapshot, and the next observation leaves it as it is
    entities: Annotated[Array[TrackedEntity], TRACKED_ENTITIES]
