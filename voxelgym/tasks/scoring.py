"""Scoring at the end of a step: the events that are measured from the state, and the step's reward.

Most events are recorded by the rules as they happen (sim/events.py). These, such as distance moved, time survived and
reaching the goal, are found by comparing the state with that of the step before.
"""

from voxelgym.content.ids import BLOCK_IDS, Block
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.entities.pool import distance_to
from voxelgym.sim.events import is_counted, record_event
from voxelgym.sim.goals.judging import judge_goals
from voxelgym.sim.physics.collision import bounds_of, inflate, overlap
from voxelgym.sim.players import are_allies
from voxelgym.sim.scenario.blueprint import count_matches
from voxelgym.sim.scenario.places import goal_point
from voxelgym.sim.scenario.targets import judge_targets
from voxelgym.sim.scenario.trail import judge_trail
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.dimensions import dimension_at, has_dimensions
from voxelgym.state.entity import Entity, Player, Score
from voxelgym.state.events import THE_GOAL, TOUCH_MARGIN, Event
from voxelgym.state.world import World


@rule
def _goal_distance(w: World, body: Entity) -> float:
    x, y, z = goal_point(w)
    return distance_to(body, x, y, z)


@rule
def _is_in_goals_dimension(w: World, body: Entity) -> bool:
    """Return whether a distance to the goal means anything. One who comes back is paid the change since leaving."""
    return not has_dimensions(w) or dimension_at(floor(body.x)) == dimension_at(w.state.scenery.origin_x)


@rule
def start_scoring(w: World) -> None:
    """Store each player's starting health, distance to the goal and blueprint matches, to measure changes from."""
    for index in range(len(w.players)):
        score, body = w.players[index].score, w.entities[index]
        score.health, score.distance = body.health, _goal_distance(w, body)
        score.matches = count_matches(w) if w.task.stage.blueprint.block != 0 else 0
        score.last_dimension = dimension_at(floor(body.x))


@rule
def restart_measures(w: World) -> None:
    """Store again those of the starting values that `_measure` uses, so that edits since then count as no change."""
    has_blueprint = w.task.stage.blueprint.block != 0
    for index in range(len(w.players)):
        score, body = w.players[index].score, w.entities[index]
        score.health, score.last_dimension = body.health, dimension_at(floor(body.x))
        if (w.task.stage.has_goal or has_blueprint) and _is_in_goals_dimension(w, body):
            score.distance = _goal_distance(w, body)
        if has_blueprint:
            score.matches = count_matches(w)


@rule
def _record_reached(w: World, player: Player, subject: int) -> None:
    """Record REACHED for a block id or THE_GOAL, unless the player has reached it before in this episode."""
    if subject < BLOCK_IDS:
        is_first, player.score.reached[subject] = not player.score.reached[subject], True
    else:
        is_first = w.packs[0].reached[subject - BLOCK_IDS] >> player.index & 1 == 0
        w.packs[0].reached[subject - BLOCK_IDS] |= 1 << player.index
    if is_first:
        record_event(w, player, Event.REACHED, subject, 1.0)


@rare_rule
def _record_touches(w: World, player: Player, body: Entity) -> None:
    """Record REACHED for the goal and for each type of block that the player touches."""
    box, goal = inflate(bounds_of(w, body), TOUCH_MARGIN, TOUCH_MARGIN), w.state.scenery.goal
    far_x, far_y, far_z = goal.x + goal.size_x, goal.y + goal.size_y, goal.z + goal.size_z
    goal_box = float(goal.x), float(goal.y), float(goal.z), float(far_x), float(far_y), float(far_z)
    if w.task.stage.has_goal and overlap(box, goal_box):
        _record_reached(w, player, THE_GOAL)
    for y in range(floor(box[1]), floor(box[4]) + 1):
        for z in range(floor(box[2]), floor(box[5]) + 1):
            for x in range(floor(box[0]), floor(box[3]) + 1):
                if get_block(w, x, y, z) != Block.AIR:
                    _record_reached(w, player, get_block(w, x, y, z))


@rule
def _score_dimension(w: World, player: Player, body: Entity) -> None:
    """Record ENTERED if the player has come into a dimension, unless it has done so before in this episode."""
    score, dimension = player.score, dimension_at(floor(body.x))
    if dimension != score.last_dimension and score.entered_dimensions >> dimension & 1 == 0:
        score.entered_dimensions |= 1 << dimension
        record_event(w, player, Event.ENTERED, dimension, 1.0)
    score.last_dimension = dimension


@rule
def _score_blueprint(w: World, player: Player) -> None:
    """Record the change in cells that match the blueprint, and BUILT the first time that all of them do."""
    score, site, matches = player.score, w.state.scenery.site, count_matches(w)
    record_event(w, player, Event.MATCHED, 0, matches - score.matches)
    score.matches = matches
    if matches == site.size_x * site.size_y * site.size_z and not score.built:
        score.built = True
        record_event(w, player, Event.BUILT, 0, 1.0)


@rule
def _measure(w: World, player: Player, body: Entity) -> None:
    """Record one player's measured events for this step."""
    score = player.score
    record_event(w, player, Event.HURT, 0, score.hurt)
    record_event(w, player, Event.HEALTH, 0, body.health - score.health)
    record_event(w, player, Event.MOVED, 0, body.stride - score.stride)
    record_event(w, player, Event.SURVIVED, 0, w.state.tick - score.tick if body.health > 0.0 else 0)
    score.hurt, score.health, score.stride, score.tick = 0.0, body.health, body.stride, w.state.tick
    if (w.task.stage.has_goal or w.task.stage.blueprint.block != 0) and _is_in_goals_dimension(w, body):
        distance = _goal_distance(w, body)
        record_event(w, player, Event.APPROACHED, 0, score.distance - distance)
        score.distance = distance
    if w.task.stage.blueprint.block != 0:
        _score_blueprint(w, player)
    if has_dimensions(w):
        _score_dimension(w, player, body)
    if body.health > 0.0 and is_counted(w, Event.REACHED):
        _record_touches(w, player, body)


@rule
def _has_won(w: World, index: int) -> bool:
    """Return whether this player is alive and every opponent is dead."""
    for other in range(len(w.players)):
        if w.entities[other].health > 0.0 and not are_allies(w, index, other):
            return False
    return w.entities[index].health > 0.0


@rule
def score_step(w: World) -> None:
    """Record the measured events of every player, then ACHIEVED for the achievements earned in this step.

    Call it before any `take_reward`, since a shared term pays a player for what a teammate did.
    """
    for index in range(len(w.players)):
        player = w.players[index]
        if not player.score.out:
            _measure(w, player, w.entities[index])
        if w.task.teams > 1 and not w.task.respawn and not player.score.won and _has_won(w, index):
            player.score.won = True
            record_event(w, player, Event.WON, 0, 1.0)
    if len(w.task.grammar):
        judge_goals(w)
    if len(w.task.maze):
        judge_targets(w)
    if len(w.task.trail):
        judge_trail(w)
    for index in range(len(w.players)):
        player = w.players[index]
        while player.score.achieved > 0:  # an achievement can count other achievements, so repeat
            achieved, player.score.achieved = player.score.achieved, 0
            record_event(w, player, Event.ACHIEVED, 0, achieved)


@rule
def take_reward(score: Score) -> float:
    """Return the reward gathered since the last call, and reset it. A player who is out of the episode gets 0."""
    reward, score.reward = 0.0 if score.out else score.reward, 0.0
    return reward + 0.0  # never -0.0
