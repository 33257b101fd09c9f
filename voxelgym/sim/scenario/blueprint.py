"""The blueprint of a building task: a random, connected shape made of stacks of one block on a small site."""

from voxelgym.jit import rare_rule, rule
from voxelgym.sim.rng import hash32, randint
from voxelgym.sim.rule_params import sample_int
from voxelgym.sim.scenario.places import ScenarioPart, rng_scenario, sample_position, scenario_key, set_box
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.scenario import BLUEPRINT_SIDE
from voxelgym.state.world import World

_TRIES = 2000


@rule
def _height_at(w: World, dx: int, dz: int) -> int:
    """Return the shape's height at an offset from the site's corner; 0 outside the site."""
    site = w.state.scenery.site
    return w.state.scenery.heights[dz * BLUEPRINT_SIDE + dx] if 0 <= dx < site.size_x and 0 <= dz < site.size_z else 0


@rule
def _touches_shape(w: World, dx: int, dz: int) -> bool:
    """Return whether the shape has a block at this offset or at one of its four neighbours."""
    return (
        _height_at(w, dx, dz)
        + _height_at(w, dx - 1, dz)
        + _height_at(w, dx + 1, dz)
        + _height_at(w, dx, dz - 1)
        + _height_at(w, dx, dz + 1)
        > 0
    )


@rare_rule
def generate_blueprint(w: World) -> None:
    """Choose this episode's building site and random shape. The site is also the goal, unless the task has another."""
    blueprint, scenario, key = w.task.stage.blueprint, w.state.scenery, scenario_key(w, ScenarioPart.BLUEPRINT, 0, 0)
    corner = sample_position(w, blueprint.place, key, 0.0)
    set_box(scenario.site, corner, blueprint.size)
    if not w.task.stage.has_goal:
        set_box(scenario.goal, corner, blueprint.size)
    wanted, laid = sample_int(blueprint.count, rng_scenario(w, key, 5)), 0
    for attempt in range(_TRIES):
        bits = scenario_key(w, ScenarioPart.BLUEPRINT, 1, attempt)
        dx, dz = randint(bits, 0, blueprint.size.x - 1), randint(hash32(bits), 0, blueprint.size.z - 1)
        if _height_at(w, dx, dz) < blueprint.size.y and (laid == 0 or _touches_shape(w, dx, dz)):
            scenario.heights[dz * BLUEPRINT_SIDE + dx] += 1
            laid += 1
            if laid == wanted:
                break


@rule
def is_in_shape(w: World, x: int, y: int, z: int) -> bool:
    """Return whether the blueprint asks for a block at a world position."""
    site = w.state.scenery.site
    return 0 <= y - site.y < _height_at(w, x - site.x, z - site.z)


@rare_rule
def count_matches(w: World) -> int:
    """Return how many cells of the site are right: they hold the blueprint's block if and only if it asks for one."""
    site, matches = w.state.scenery.site, 0
    for y in range(site.y, site.y + site.size_y):
        for z in range(site.z, site.z + site.size_z):
            for x in range(site.x, site.x + site.size_x):
                matches += (get_block(w, x, y, z) == w.task.stage.blueprint.block) == is_in_shape(w, x, y, z)
    return matches
