"""The settings of a task's [maze] and [trail], as the kernels read them.

Neither has state of its own. What is sought is in the players' `GoalState`, and where it is in `ScenarioState.goal`.
"""

from voxelgym.content.tables import WeightedTable
from voxelgym.jit import Struct, f64, flag, i32, table, u8
from voxelgym.state.scenario import Range

CELL_PITCH = 4  # blocks from one wall of a maze to the next: a cell is 3 x 3 inside
MIN_MAZE_SIZE, MAX_MAZE_SIZE = 3, 32  # in cells a side
MARKER_GAP = 3  # blocks between a trail's markers along x or z, so that the next is always within the default voxels
PILLAR_HEIGHT = 2  # of an object or a marker: more than a jump


@table
class Maze(Struct):
    """A square maze on flat terrain, which sim/worldgen/maze.py computes from the terrain's seed."""

    size: Range  # in cells a side
    height: i32  # of the walls, in blocks
    rooms: f64  # the chance that a region of up to 3 x 3 cells is left undivided
    loops: f64  # the chance that a wall has a second doorway
    divided: flag  # False for one room, whose middle is at x = z = 0
    walls: WeightedTable  # Block ids, drawn for each wall
    floors: WeightedTable  # drawn for each room or corridor
    objects: WeightedTable  # distinct; empty in a maze with nothing to find


@table
class Trail(Struct):
    """A trail of markers that leads away from the origin, to which the players must then return."""

    legs: Range  # the number of straight parts
    distance: Range  # of each leg's end from the origin, in blocks
    radius: f64  # how near the origin counts as there, in blocks
    marker: u8  # a Block
