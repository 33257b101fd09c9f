"""When a world's pools must grow.

A kernel cannot allocate. The host grows a pool while it still has room for whatever CHECK_TICKS ticks can add, so the
moment at which it grows never shows in a trajectory.
"""

from voxelgym.jit import rule
from voxelgym.state.world import MAX_EDITS, MAX_ENTITIES, MAX_PARKED, World

CHECK_TICKS = 32  # the host looks at least this often; also the most ticks in a step
_SPARE_ENTITIES = 3 * CHECK_TICKS  # for each player
_SPARE_EDITS = 8 * CHECK_TICKS


@rule
def room_needed(entities: int, parked: int, edits: int, players: int) -> tuple[int, int, int]:
    """The capacities of GROWING_POOLS that these counts call for. Any entity may move to the other pool in one tick."""
    bodies = entities + parked + _SPARE_ENTITIES * players
    return min(bodies, MAX_ENTITIES), min(bodies, MAX_PARKED), min(edits + _SPARE_EDITS * players, MAX_EDITS)


@rule
def is_short_of_room(w: World) -> bool:
    entities, parked, edits = room_needed(w.state.entity_end, w.state.parked_count, w.state.edit_count, len(w.players))
    return entities > len(w.entities) or parked > len(w.parked) or edits > len(w.edits)
