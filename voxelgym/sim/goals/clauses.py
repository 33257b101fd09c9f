"""Write a player's goal. To name a target, call `begin_goal` and then `add_clause`, at any time in an episode."""

from voxelgym.jit import clear, rule
from voxelgym.state.goals import BAN, Clause, GoalState


@rule
def begin_goal(goal: GoalState, wording: int) -> None:
    """Empty a goal, and put it at its first stage. `wording` is 32 random bits, for the words of its instruction."""
    clear(goal)
    goal.stage, goal.wording = 1, wording


@rule
def add_clause(goal: GoalState, verb: int, shape: int, subject: int, count: int, stage: int) -> None:
    """Append a clause. Stages count up from 1, and any with the stage BAN come last."""
    clause = goal.clauses[goal.clause_count]
    clause.verb, clause.shape, clause.subject, clause.count, clause.stage = verb, shape, subject, count, stage
    goal.clause_count += 1


@rule
def is_active(goal: GoalState, clause: Clause) -> bool:
    """Return whether what the player does now counts for a clause: it is a ban, or is due and not done."""
    return not goal.is_over and (clause.stage == BAN or clause.stage == goal.stage) and clause.progress < clause.count
