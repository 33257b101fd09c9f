"""The targets of a maze: one of its objects is named, and another whenever a player enters that one's cell."""

from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.events import record_event
from voxelgym.sim.goals.clauses import add_clause, begin_goal
from voxelgym.sim.rng import RngStream, hash32, randint, rng_cell
from voxelgym.sim.worldgen.maze import cell_of_rank, maze_size, object_count, rank_of_cell
from voxelgym.state.events import Event
from voxelgym.state.generator import FLAT_GROUND
from voxelgym.state.goals import BuildShape, GoalVerb
from voxelgym.state.mazes import CELL_PITCH
from voxelgym.state.world import World

NOBODY_THERE = -1


@rule
def set_target(w: World, x: int, y: int, z: int) -> None:
    """Make the goal's box the 3 x 3 blocks round (x, z)."""
    box = w.state.scenery.goal
    box.x, box.y, box.z, box.size_x, box.size_y, box.size_z = x - 1, y, z - 1, 3, 1, 3


@rule
def player_at_target(w: World) -> int:
    """Return a living player whose feet are over the goal's box, or NOBODY_THERE. A tie goes to each in turn."""
    box = w.state.scenery.goal
    for offset in range(len(w.players)):
        index = (w.state.steps + offset) % len(w.players)
        body = w.entities[index]
        if 0 <= floor(body.x) - box.x < box.size_x and 0 <= floor(body.z) - box.z < box.size_z:
            if body.health > 0.0 and not w.players[index].score.out:
                return index
    return NOBODY_THERE


@rule
def _middle_of(w: World, rank: int) -> tuple[int, int]:
    i, k = cell_of_rank(w, rank)
    return CELL_PITCH * i + CELL_PITCH // 2, CELL_PITCH * k + CELL_PITCH // 2


@optional
@rare_rule
def maze_start(w: World) -> tuple[int, int, int, int]:
    """Return the x, y, z and yaw of the start: the middle of a random cell that has no object, or of the one room."""
    if not w.task.maze[0].divided:
        return 0, FLAT_GROUND + 1, 0, 0
    x, z = _middle_of(
        w, randint(rng_cell(w, RngStream.START, 0, 0, 0), object_count(w), maze_size(w) * maze_size(w) - 1)
    )
    return x, FLAT_GROUND + 1, z, 15 * randint(rng_cell(w, RngStream.START, 0, 3, 0), -12, 11)


@rule
def _name_target(w: World, rank: int, bits: int) -> None:
    """Give every player the goal of reaching an object. The goal keeps `bits`, from which the next is drawn."""
    x, z = _middle_of(w, rank)
    set_target(w, x, FLAT_GROUND + 1, z)
    for index in range(len(w.players)):
        begin_goal(w.goals[index], bits)
        add_clause(w.goals[index], GoalVerb.REACH, BuildShape.NONE, w.task.maze[0].objects.tickets[rank], 1, 1)


@optional
@rare_rule
def start_targets(w: World) -> None:
    """Name the episode's first target, if the maze has objects."""
    if object_count(w) > 0:
        rank = randint(rng_cell(w, RngStream.TARGETS, 0, 0, 0), 0, object_count(w) - 1)
        _name_target(w, rank, rng_cell(w, RngStream.TARGETS, 1, 0, 0))


@optional
@rule
def judge_targets(w: World) -> None:
    """If a player is at the target, record FULFILLED and name another. Their order depends only on the seed."""
    finder = player_at_target(w)
    if finder != NOBODY_THERE and object_count(w) > 0:
        record_event(w, w.players[finder], Event.FULFILLED, 0, 1.0)
        box, count, bits = w.state.scenery.goal, object_count(w), w.goals[0].wording
        rank = rank_of_cell(w, box.x // CELL_PITCH, box.z // CELL_PITCH)
        following = (rank + randint(rng_cell(w, RngStream.TARGETS, 2, 0, bits), 1, count - 1)) % count
        _name_target(w, following, hash32(bits + 1))
