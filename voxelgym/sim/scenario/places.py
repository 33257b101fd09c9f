"""Draws a task's places for this episode. Each thing that is drawn has a key of its own."""

from enum import IntEnum

from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.spawning import standing_room
from voxelgym.sim.rng import RngStream, rng_cell
from voxelgym.sim.rule_params import pick, pick_whole
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.sim.worldgen.heightmap import TOP_WATER
from voxelgym.state.scenario import Place, Plot, Size
from voxelgym.state.task import Terrain
from voxelgym.state.world import World

_TRIES = 32  # for dry, open ground


class Prop(IntEnum):
    START = 0
    STRUCTURE = 1
    TROOP = 2
    BLUEPRINT = 3


@rule
def prop_key(w: World, prop: int, number: int, copy: int) -> int:
    return rng_cell(w, RngStream.STAGE, prop, number, copy)


@rule
def stage_bits(w: World, key: int, draw: int) -> int:
    return rng_cell(w, RngStream.STAGE, key, -1, draw)


@rare_rule
def locate(w: World, place: Place, key: int, turn: float) -> tuple[int, int, int]:
    """`turn` adds to the bearing. With no dry, open ground to be had, it is on the sea, or in what stands there."""
    scenery, x, y, z = w.state.scenery, 0, 0, 0
    for attempt in range(_TRIES):
        dx, _, dz = direction(turn + pick(place.bearing, stage_bits(w, key, 8 * attempt)), 0.0)
        distance = pick(place.distance, stage_bits(w, key, 8 * attempt + 1))
        x = scenery.origin_x + floor(distance * dx + 0.5) + pick_whole(place.x, stage_bits(w, key, 8 * attempt + 2))
        z = scenery.origin_z + floor(distance * dz + 0.5) + pick_whole(place.z, stage_bits(w, key, 8 * attempt + 3))
        y = surface_height(w, x, z) + 1 if place.on_ground else scenery.origin_y
        if not place.on_ground or standing_room(w, x, y, z, 0) == y:
            break
        y = max(y, TOP_WATER + 1) if w.task.terrain == Terrain.NATURAL else scenery.origin_y
    return x, y + pick_whole(place.y, stage_bits(w, key, 4)), z


@rule
def mark_out(plot: Plot, corner: tuple[int, int, int], size: Size) -> None:
    plot.x, plot.y, plot.z = corner
    plot.size_x, plot.size_y, plot.size_z = size.x, size.y, size.z


@rule
def goal_point(w: World) -> tuple[float, float, float]:
    """The middle of the goal's floor."""
    goal = w.state.scenery.goal
    return goal.x + 0.5 * goal.size_x, float(goal.y), goal.z + 0.5 * goal.size_z
