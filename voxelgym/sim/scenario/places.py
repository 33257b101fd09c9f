"""Draw the random positions of a scenario for this episode.

Each thing that is placed has its own random key, so its draws do not depend on the others.
"""

from enum import IntEnum

from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.spawning import find_standing_height
from voxelgym.sim.rng import RngStream, rng_cell
from voxelgym.sim.rule_params import sample_float, sample_int
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.sim.worldgen.settings import has_hills, sea_level
from voxelgym.state.scenario import BlockBox, Place, Size
from voxelgym.state.world import World

_TRIES = 32  # attempts to find dry, open ground
_CAVERN_SLOPE = 8  # beyond the overworld, the ground is a floor within this many blocks of the origin's height


class ScenarioPart(IntEnum):
    """The kinds of thing that a scenario places. Each has its own random keys."""

    START = 0
    STRUCTURE = 1
    MOB_GROUP = 2  # a MobGroup
    BLUEPRINT = 3


@rule
def scenario_key(w: World, part: int, number: int, copy: int) -> int:
    """Return the random key of one copy of a scenario's part: `part` is a ScenarioPart, and `number` says which one."""
    return rng_cell(w, RngStream.SCENARIO, part, number, copy)


@rule
def rng_scenario(w: World, key: int, draw: int) -> int:
    """Return the 32 random bits of draw number `draw` for a key from `scenario_key`."""
    return rng_cell(w, RngStream.SCENARIO, key, -1, draw)


@rare_rule
def sample_position(w: World, place: Place, key: int, turn: float) -> tuple[int, int, int]:
    """Draw a block position from a Place. `turn` is added to its bearing, in degrees.

    A place that is `on_ground` is drawn again until it is on dry, open ground. If every attempt fails, the last is
    used, on the sea's surface or inside whatever stands there.
    """
    scenario, x, y, z = w.state.scenery, 0, 0, 0
    for attempt in range(_TRIES):
        dx, _, dz = direction(turn + sample_float(place.bearing, rng_scenario(w, key, 8 * attempt)), 0.0)
        distance = sample_float(place.distance, rng_scenario(w, key, 8 * attempt + 1))
        x = scenario.origin_x + floor(distance * dx + 0.5) + sample_int(place.x, rng_scenario(w, key, 8 * attempt + 2))
        z = scenario.origin_z + floor(distance * dz + 0.5) + sample_int(place.z, rng_scenario(w, key, 8 * attempt + 3))
        if place.on_ground and is_cell_beyond_overworld(x):
            y = find_standing_height(w, x, scenario.origin_y + _CAVERN_SLOPE, z, 2 * _CAVERN_SLOPE)
            if y >= 0:
                break
            y = scenario.origin_y
            continue
        y = surface_height(w, x, z) + 1 if place.on_ground else scenario.origin_y
        if not place.on_ground or find_standing_height(w, x, y, z, 0) == y:
            break
        y = max(y, sea_level(w) + 1) if has_hills(w.task.terrain) else scenario.origin_y
    return x, y + sample_int(place.y, rng_scenario(w, key, 4)), z


@rule
def set_box(box: BlockBox, corner: tuple[int, int, int], size: Size) -> None:
    """Set a box's lowest corner and size."""
    box.x, box.y, box.z = corner
    box.size_x, box.size_y, box.size_z = size.x, size.y, size.z


@rule
def goal_point(w: World) -> tuple[float, float, float]:
    """Return the centre of the floor of the goal's box."""
    goal = w.state.scenery.goal
    return goal.x + 0.5 * goal.size_x, float(goal.y), goal.z + 0.5 * goal.size_z
