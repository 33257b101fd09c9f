"""A trail: markers that lead the players away from the origin, and then each player's one guess at where that was.

Only the next marker stands, so nothing leads back. A goal's first clause counts the markers, and is removed after the
last. Positions here are relative to the origin.
"""

from voxelgym.content.tables import Form
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.events import record_event
from voxelgym.sim.goals.clauses import add_clause, begin_goal
from voxelgym.sim.rng import RngStream, rng_cell, uniform
from voxelgym.sim.rule_params import sample_float, sample_int
from voxelgym.sim.scenario.targets import NOBODY_THERE, player_at_target, set_target
from voxelgym.sim.world.saved_map import base_data, surface_height
from voxelgym.sim.world.set_block import set_block
from voxelgym.sim.worldgen.base import block_at
from voxelgym.state.events import Event
from voxelgym.state.goals import MAX_COUNT, BuildShape, GoalVerb
from voxelgym.state.mazes import MARKER_GAP, PILLAR_HEIGHT
from voxelgym.state.task import Head, Verb
from voxelgym.state.world import HEIGHT, World

_LEGS, _BEARING, _DISTANCE, _WORDING = range(4)  # what a draw is for


@rule
def _end_of_leg(w: World, leg: int) -> tuple[int, int]:
    dx, _, dz = direction(360.0 * uniform(rng_cell(w, RngStream.TRAIL, _BEARING, leg, 0)), 0.0)
    distance = sample_float(w.task.trail[0].distance, rng_cell(w, RngStream.TRAIL, _DISTANCE, leg, 0))
    return floor(distance * dx + 0.5), floor(distance * dz + 0.5)


@rule
def _walk(w: World, most: int) -> tuple[int, int, int]:
    """Follow the trail for up to `most` markers. Return the x and z of the last, and how many there were."""
    x = z = count = 0
    for leg in range(sample_int(w.task.trail[0].legs, rng_cell(w, RngStream.TRAIL, _LEGS, 0, 0))):
        end_x, end_z = _end_of_leg(w, leg)
        while count < most and max(abs(end_x - x), abs(end_z - z)) >= MARKER_GAP:
            share = MARKER_GAP / max(abs(end_x - x), abs(end_z - z))
            x, z, count = x + floor(share * (end_x - x) + 0.5), z + floor(share * (end_z - z) + 0.5), count + 1
    return x, z, count


@rare_rule
def _raise_marker(w: World, number: int) -> None:
    """Build marker `number`, from 1, on the ground, and make it the target."""
    x, z, _ = _walk(w, number)
    x, z = x + w.state.scenery.origin_x, z + w.state.scenery.origin_z
    bottom = min(surface_height(w, x, z) + 1, HEIGHT - PILLAR_HEIGHT)
    while bottom < HEIGHT - PILLAR_HEIGHT and w.content.blocks[block_at(w, x, bottom, z)].form == Form.FLUID:
        bottom += 1
    set_target(w, x, bottom, z)
    for y in range(bottom, bottom + PILLAR_HEIGHT):
        set_block(w, x, y, z, w.task.trail[0].marker, 0)


@rule
def _remove_marker(w: World) -> None:
    """Put back the base terrain where the marker stands."""
    box = w.state.scenery.goal
    x, z = box.x + 1, box.z + 1
    for y in range(box.y, box.y + PILLAR_HEIGHT):
        set_block(w, x, y, z, block_at(w, x, y, z), base_data(w, x, y, z))


@rule
def _set_goals(w: World, markers: int) -> None:
    """Give every player the goal of reaching this many markers, if any, and then of returning."""
    for index in range(len(w.players)):
        goal = w.goals[index]
        begin_goal(goal, rng_cell(w, RngStream.TRAIL, _WORDING, 0, 0))
        if markers > 0:
            add_clause(goal, GoalVerb.REACH, BuildShape.NONE, w.task.trail[0].marker, markers, 1)
        add_clause(goal, GoalVerb.RETURN, BuildShape.NONE, 0, 1, goal.clause_count + 1)


@optional
@rare_rule
def start_trail(w: World) -> None:
    """Set the players' goals, and build the first marker."""
    _set_goals(w, _walk(w, MAX_COUNT)[2])
    _raise_marker(w, 1)


@rare_rule
def _pass_marker(w: World, finder: int) -> None:
    """Record PROGRESSED, and replace the marker with the next or, after the last, send the players back."""
    clause, scenario = w.goals[0].clauses[0], w.state.scenery
    record_event(w, w.players[finder], Event.PROGRESSED, 0, 1.0 / clause.count)
    _remove_marker(w)
    for index in range(len(w.players)):
        w.goals[index].clauses[0].progress += 1
    if clause.progress < clause.count:
        _raise_marker(w, clause.progress + 1)
    else:
        _set_goals(w, 0)
        set_target(w, scenario.origin_x, scenario.origin_y, scenario.origin_z)


@rule
def _judge_guess(w: World, index: int) -> None:
    """End a player's goal, as FULFILLED if it stands near the origin and as VIOLATED if not."""
    body, goal, radius = w.entities[index], w.goals[index], w.task.trail[0].radius
    dx, dz = body.x - w.state.scenery.origin_x - 0.5, body.z - w.state.scenery.origin_z - 0.5
    is_home = dx * dx + dz * dz <= radius * radius
    goal.is_over, goal.clauses[0].progress = True, int(is_home)
    record_event(w, w.players[index], Event.FULFILLED if is_home else Event.VIOLATED, 0, 1.0)


@optional
@rule
def judge_trail(w: World) -> None:
    """On the way out, pass a marker that a player has come to. On the way back, take the verb `use` as a guess."""
    if w.goals[0].clauses[0].verb == GoalVerb.REACH:
        finder = player_at_target(w)
        if finder != NOBODY_THERE:
            _pass_marker(w, finder)
        return
    for index in range(len(w.players)):
        if w.players[index].action.choices[Head.VERB] == Verb.USE and not w.goals[index].is_over:
            _judge_guess(w, index)
