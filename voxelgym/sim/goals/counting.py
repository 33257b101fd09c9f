"""Count what a player does towards the active clauses of its team's goals.

Items and kills come from sim/events.py, so dropping and picking up, or placing and breaking, adds nothing.
"""

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.goals.clauses import is_active
from voxelgym.sim.players import are_allies
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.events import Event
from voxelgym.state.goals import BuildShape, Clause, GoalVerb
from voxelgym.state.world import World

Triple = tuple[int, int, int]


@rule
def _verb_of(event: int) -> int:
    """Return the GoalVerb that counts an Event, or NONE."""
    if event == Event.COLLECTED:
        return GoalVerb.OBTAIN
    if event == Event.CRAFTED:
        return GoalVerb.CRAFT
    if event == Event.PLACED:
        return GoalVerb.PLACE
    return GoalVerb.DEFEAT if event == Event.KILLED else GoalVerb.NONE


@rule
def add_progress(w: World, player: int, verb: int, subject: int, amount: int) -> None:
    """Add to every active clause of a verb and a subject, in the goals of a player and its teammates."""
    for index in range(len(w.players)):
        goal = w.goals[index]
        for number in range(goal.clause_count if are_allies(w, index, player) else 0):
            clause = goal.clauses[number]
            if clause.verb == verb and clause.subject == subject and is_active(goal, clause):
                clause.progress = min(clause.progress + amount, clause.count)


@optional
@rare_rule
def count_event(w: World, player: int, event: int, subject: int, amount: float) -> None:
    """Count an event of a player, if a verb asks for it. A species also counts as its plain block, as for rewards."""
    if _verb_of(event) != GoalVerb.NONE:
        add_progress(w, player, _verb_of(event), subject, int(amount))
        if event != Event.KILLED and subject < BLOCK_IDS and w.content.blocks[subject].counts_as != subject:
            add_progress(w, player, _verb_of(event), w.content.blocks[subject].counts_as, int(amount))


@rule
def _is_filled(w: World, block: int, corner: Triple, size: Triple) -> bool:
    for y in range(corner[1], corner[1] + size[1]):
        for z in range(corner[2], corner[2] + size[2]):
            for x in range(corner[0], corner[0] + size[0]):
                if get_block(w, x, y, z) != block:
                    return False
    return True


@rare_rule
def _is_in_box(w: World, block: int, cell: Triple, size: Triple) -> bool:
    """Return whether a cell is in some box of this size that is all of one block."""
    for dy in range(size[1]):
        for dz in range(size[2]):
            for dx in range(size[0]):
                if _is_filled(w, block, (cell[0] - dx, cell[1] - dy, cell[2] - dz), size):
                    return True
    return False


@rule
def _is_in_shape(w: World, clause: Clause, cell: Triple, size: int) -> bool:
    """Return whether a cell is part of a clause's shape, at this size and facing either way."""
    if clause.shape == BuildShape.TOWER:
        return _is_in_box(w, clause.subject, cell, (1, size, 1))
    if clause.shape == BuildShape.SQUARE:
        return _is_in_box(w, clause.subject, cell, (size, 1, size))
    height = 2 if clause.shape == BuildShape.WALL else 1
    along_x = _is_in_box(w, clause.subject, cell, (size, height, 1))
    return along_x or _is_in_box(w, clause.subject, cell, (1, height, size))


@optional
@rare_rule
def count_built(w: World, player: int, x: int, y: int, z: int) -> None:
    """Raise each active clause of BUILD to the size of the largest shape that a block just placed is part of."""
    for index in range(len(w.players)):
        goal = w.goals[index]
        for number in range(goal.clause_count if are_allies(w, index, player) else 0):
            clause = goal.clauses[number]
            while clause.verb == GoalVerb.BUILD and is_active(goal, clause):
                if not _is_in_shape(w, clause, (x, y, z), clause.progress + 1):
                    break
                clause.progress += 1
