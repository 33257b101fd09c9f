"""Judge goals at the end of a step: what the players touch, which stage is next, and the events that rewards count."""

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.events import record_event
from voxelgym.sim.goals.clauses import is_active
from voxelgym.sim.goals.counting import add_progress
from voxelgym.sim.physics.collision import bounds_of, inflate
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import Entity, Player
from voxelgym.state.events import TOUCH_MARGIN, Event
from voxelgym.state.goals import BAN, GoalState, GoalVerb
from voxelgym.state.world import World


@rule
def _touches(w: World, body: Entity, block: int) -> bool:
    box = inflate(bounds_of(w, body), TOUCH_MARGIN, TOUCH_MARGIN)
    for y in range(floor(box[1]), floor(box[4]) + 1):
        for z in range(floor(box[2]), floor(box[5]) + 1):
            for x in range(floor(box[0]), floor(box[3]) + 1):
                found = get_block(w, x, y, z)
                if found == block or (found < BLOCK_IDS and w.content.blocks[found].counts_as == block):
                    return True
    return False


@rule
def _judge(w: World, player: Player, goal: GoalState) -> None:
    """Record a goal's events for this step, and move to its next stage if this one is done. A broken ban wins."""
    wanted = done = due = 0
    for number in range(goal.clause_count):
        clause = goal.clauses[number]
        if clause.stage != BAN:
            wanted, done = wanted + 1, done + int(clause.progress == clause.count)
            due += int(is_active(goal, clause))
        elif clause.progress > 0:
            goal.is_over = True
            record_event(w, player, Event.VIOLATED, 0, 1.0)
            return
    record_event(w, player, Event.PROGRESSED, 0, (done - goal.recorded) / wanted)
    goal.recorded, goal.is_over = done, done == wanted
    goal.stage += int(due == 0)
    if goal.is_over:
        record_event(w, player, Event.FULFILLED, 0, 1.0)


@optional
@rare_rule
def judge_goals(w: World) -> None:
    """Count the blocks that the players touch, and then judge each goal that is not over."""
    for index in range(len(w.players)):
        goal, body = w.goals[index], w.entities[index]
        for number in range(goal.clause_count if body.health > 0.0 else 0):
            clause = goal.clauses[number]
            if clause.verb == GoalVerb.REACH and is_active(goal, clause) and _touches(w, body, clause.subject):
                add_progress(w, index, GoalVerb.REACH, clause.subject, 1)
    for index in range(len(w.players)):
        if w.goals[index].clause_count > 0 and not w.goals[index].is_over:
            _judge(w, w.players[index], w.goals[index])
