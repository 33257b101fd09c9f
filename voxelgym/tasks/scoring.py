"""The events that are measured at the end of a step, and the step's reward."""

from voxelgym.content.ids import Block
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.entities.pool import distance_to
from voxelgym.sim.events import is_counted, record
from voxelgym.sim.physics.collision import bounds_of, inflate, overlap
from voxelgym.sim.players import are_allies
from voxelgym.sim.scenario.blueprint import count_matches
from voxelgym.sim.scenario.places import goal_point
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import Entity, Player, Score
from voxelgym.state.events import THE_GOAL, Event
from voxelgym.state.world import World

_TOUCH = 0.05  # a block this near the body is touched


@rule
def _goal_distance(w: World, body: Entity) -> float:
    x, y, z = goal_point(w)
    return distance_to(body, x, y, z)


@rule
def start_scoring(w: World) -> None:
    for index in range(len(w.players)):
        score, body = w.players[index].score, w.entities[index]
        score.health, score.distance = body.health, _goal_distance(w, body)
        score.matches = count_matches(w) if w.task.stage.blueprint.block != 0 else 0


@rule
def _reach(w: World, player: Player, subject: int) -> None:
    if not player.score.reached[subject]:
        player.score.reached[subject] = True
        record(w, player, Event.REACHED, subject, 1.0)


@rare_rule
def _feel(w: World, player: Player, body: Entity) -> None:
    """Each kind of block is reached once, and so is the goal."""
    box, goal = inflate(bounds_of(w, body), _TOUCH, _TOUCH), w.state.scenery.goal
    far_x, far_y, far_z = goal.x + goal.size_x, goal.y + goal.size_y, goal.z + goal.size_z
    plot = float(goal.x), float(goal.y), float(goal.z), float(far_x), float(far_y), float(far_z)
    if w.task.stage.has_goal and overlap(box, plot):
        _reach(w, player, THE_GOAL)
    for y in range(floor(box[1]), floor(box[4]) + 1):
        for z in range(floor(box[2]), floor(box[5]) + 1):
            for x in range(floor(box[0]), floor(box[3]) + 1):
                if get_block(w, x, y, z) != Block.AIR:
                    _reach(w, player, get_block(w, x, y, z))


@rule
def _inspect_site(w: World, player: Player) -> None:
    score, site, matches = player.score, w.state.scenery.site, count_matches(w)
    record(w, player, Event.MATCHED, 0, matches - score.matches)
    score.matches = matches
    if matches == site.size_x * site.size_y * site.size_z and not score.built:
        score.built = True
        record(w, player, Event.BUILT, 0, 1.0)


@rule
def _measure(w: World, player: Player, body: Entity) -> None:
    score = player.score
    record(w, player, Event.HURT, 0, score.hurt)
    record(w, player, Event.HEALTH, 0, body.health - score.health)
    record(w, player, Event.MOVED, 0, body.stride - score.stride)
    record(w, player, Event.SURVIVED, 0, w.state.tick - score.tick if body.health > 0.0 else 0)
    score.hurt, score.health, score.stride, score.tick = 0.0, body.health, body.stride, w.state.tick
    if w.task.stage.has_goal or w.task.stage.blueprint.block != 0:
        distance = _goal_distance(w, body)
        record(w, player, Event.APPROACHED, 0, score.distance - distance)
        score.distance = distance
    if w.task.stage.blueprint.block != 0:
        _inspect_site(w, player)
    if body.health > 0.0 and is_counted(w, Event.REACHED):
        _feel(w, player, body)


@rule
def _has_won(w: World, index: int) -> bool:
    for other in range(len(w.players)):
        if w.entities[other].health > 0.0 and not are_allies(w, index, other):
            return False
    return w.entities[index].health > 0.0


@rule
def close_step(w: World) -> None:
    """All are measured before any is paid, since a term may count what a teammate did."""
    for index in range(len(w.players)):
        player = w.players[index]
        if not player.score.out:
            _measure(w, player, w.entities[index])
        if w.task.teams > 1 and not w.task.respawn and not player.score.won and _has_won(w, index):
            player.score.won = True
            record(w, player, Event.WON, 0, 1.0)
    for index in range(len(w.players)):
        player = w.players[index]
        while player.score.achieved > 0:  # one achievement may be to have some others
            achieved, player.score.achieved = player.score.achieved, 0
            record(w, player, Event.ACHIEVED, 0, achieved)


@rule
def take_reward(score: Score) -> float:
    """The reward since the last call."""
    reward, score.reward = 0.0 if score.out else score.reward, 0.0
    return reward + 0.0  # never -0.0
