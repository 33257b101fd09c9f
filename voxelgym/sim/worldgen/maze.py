"""A task's maze, as part of the base terrain: a pure function of the terrain's seed, so a reset builds nothing.

It is made by recursive division. A region is cut in two by a wall with one doorway or two, and so is each half, until
it is one cell wide or is left as a room. Every cell can therefore be reached, and a block is found by following only
the halves that hold it. Cell (i, k) has its walls at x = 4 i and 4 i + 4, and at z = 4 k and 4 k + 4.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import lanes, optional, rare_rule, rule
from voxelgym.sim.rng import RngStream, hash32, randint, rng_terrain, uniform, weighted_choice
from voxelgym.sim.rule_params import sample_int
from voxelgym.state.generator import FLAT_GROUND
from voxelgym.state.mazes import CELL_PITCH, PILLAR_HEIGHT
from voxelgym.state.world import Column, Section, World

_SIZE, _LAYOUT, _SHUFFLE = range(3)  # what a draw is for
_ROOM_SIDE = 3  # the most cells along a room's side
_ROUNDS = 4  # of the Feistel network that shuffles the cells

Pillar = tuple[int, int, int]  # the blocks at one (x, z): the floor, what stands on it, and how high that is


@rule
def maze_size(w: World) -> int:
    """Return the number of cells along each side of this world's maze."""
    return sample_int(w.task.maze[0].size, rng_terrain(w, RngStream.MAZE, _SIZE, 0, 0))


@rule
def maze_corner(w: World) -> int:
    """Return the lowest x and z of this world's maze."""
    return 0 if w.task.maze[0].divided else -(CELL_PITCH // 2) * maze_size(w)


@rule
def object_count(w: World) -> int:
    """Return how many objects the maze holds: the first of the task's, up to one fewer than its size."""
    return min(w.task.maze[0].objects.count, maze_size(w) - 1)


@rule
def _shift(w: World, turn: int, value: int, size: int) -> int:
    return randint(rng_terrain(w, RngStream.MAZE, _SHUFFLE, turn, value), 0, size - 1)


@rule
def rank_of_cell(w: World, i: int, k: int) -> int:
    """Return a cell's place in a random order of all cells. Object n is in the cell of rank n."""
    size = maze_size(w)
    for turn in range(_ROUNDS):
        i, k = k, (i + _shift(w, turn, k, size)) % size
    return i * size + k


@rule
def cell_of_rank(w: World, rank: int) -> tuple[int, int]:
    """Return the cell (i, k) that has a rank: the inverse of `rank_of_cell`."""
    size = maze_size(w)
    i, k = rank // size, rank % size
    for turn in range(_ROUNDS - 1, -1, -1):
        i, k = (k + size - _shift(w, turn, i, size)) % size, i
    return i, k


@rule
def _is_doorway(w: World, bits: int, along: int, length: int) -> bool:
    """Return whether a wall of `length` cells is open `along` blocks from its end. No doorways are adjacent."""
    first, cell = randint(hash32(bits + 1), 0, length - 1), along // CELL_PITCH
    has_second = length > 2 and uniform(hash32(bits + 2)) < w.task.maze[0].loops
    second = (first + randint(hash32(bits + 3), 2, max(length - 2, 2))) % length
    return along % CELL_PITCH != 0 and (cell == first or (has_second and cell == second and abs(first - second) > 1))


@rule
def _locate(w: World, x: int, z: int, size: int) -> tuple[int, bool]:
    """Return the random bits of the inner wall, room or corridor that holds (x, z), and whether it is solid there."""
    bits, width, length = rng_terrain(w, RngStream.MAZE, _LAYOUT, 0, 0), size, size
    while min(width, length) > 1 and w.task.maze[0].divided:
        if max(width, length) <= min(_ROOM_SIDE, size - 1) and uniform(hash32(bits + 4)) < w.task.maze[0].rooms:
            break
        if length > width or (length == width and bits & 1 == 0):  # so that the wall always runs along z
            x, z, width, length = z, x, length, width
        cut = randint(hash32(bits + 5), 1, width - 1)
        if x == CELL_PITCH * cut:
            return bits, not _is_doorway(w, bits, z, length)
        if x < CELL_PITCH * cut:
            bits, width = hash32(bits + 6), cut
        else:
            bits, x, width = hash32(bits + 7), x - CELL_PITCH * cut, width - cut
    return bits, False


@optional
@rare_rule
def maze_pillar(w: World, x: int, z: int) -> Pillar:
    """Return the blocks at (x, z). The outer wall takes its block from the room beside it."""
    maze, size = w.task.maze[0], maze_size(w)
    side, x, z = CELL_PITCH * size, x - maze_corner(w), z - maze_corner(w)
    if not (0 <= x <= side and 0 <= z <= side):
        return int(Block.STONE), int(Block.AIR), 0
    bits, is_wall = _locate(w, min(max(x, 1), side - 1), min(max(z, 1), side - 1), size)
    floor = weighted_choice(maze.floors, hash32(bits + 8))
    if is_wall or min(x, z) == 0 or max(x, z) == side:
        return floor, weighted_choice(maze.walls, hash32(bits + 9)), maze.height
    if x % CELL_PITCH == 1 and z % CELL_PITCH == 1:  # a corner, which leaves the middle of the cell free
        rank = rank_of_cell(w, x // CELL_PITCH, z // CELL_PITCH)
        if rank < object_count(w):
            return floor, maze.objects.tickets[rank], PILLAR_HEIGHT
    return floor, int(Block.AIR), 0


@rule
def pillar_block(pillar: Pillar, y: int) -> int:
    """Return the block of a Pillar at a height."""
    if y <= FLAT_GROUND:
        return pillar[0] if y == FLAT_GROUND else Block.STONE
    return pillar[1] if y <= FLAT_GROUND + pillar[2] else Block.AIR


@optional
@rule
def fill_maze_column(w: World, column: Column) -> None:
    """Fill a column's sky light maps, with a team of threads."""
    for index in lanes(256):
        height = maze_pillar(w, column.x + (index & 15), column.z + (index >> 4))[2]
        column.roof[index] = column.cover[index] = FLAT_GROUND + height + 1


@optional
@rule
def fill_maze_section(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill a section whose lowest blocks are at y = `bottom`, with a team of threads."""
    for index in lanes(256):
        pillar = maze_pillar(w, column.x + (index & 15), column.z + (index >> 4))
        for rise in range(16):
            section.cells[256 * rise + index] = pillar_block(pillar, bottom + rise)
