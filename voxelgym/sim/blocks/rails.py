"""Rail shapes: a rail turns, curves or slopes to connect with its neighbours.

It changes shape only if that connects more of its two ends. Its data value is its shape: see content/shapes.py.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.world.blocks import get_block, get_data, side_neighbour
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.world import World

NO_RAIL = -(1 << 30)  # in place of a height
_SHAPES = 10
_FIRST_ENDS = (2, 0, 0, 1, 3, 2, 3, 3, 2, 2)  # by data value: sides, as `side_neighbour` numbers them
_SECOND_ENDS = (3, 1, 1, 0, 2, 3, 1, 0, 0, 1)


@rule
def rail_ends(data: int) -> tuple[int, int, bool]:
    """Return the two sides that a rail with this data value leaves by, and whether it slopes up to the second."""
    shape = data if data < _SHAPES else 0
    return _FIRST_ENDS[shape], _SECOND_ENDS[shape], 2 <= shape <= 5


@rare_rule
def _rail_beyond(w: World, x: int, y: int, z: int, side: int, rises: bool) -> int:
    """Return the y of the rail past one end, or NO_RAIL. A level end also meets the top of a slope one block lower."""
    x, z = side_neighbour(x, z, side)
    if get_block(w, x, y + int(rises), z) == Block.RAIL:
        return y + int(rises)
    return y - 1 if not rises and get_block(w, x, y - 1, z) == Block.RAIL else NO_RAIL


@rare_rule
def _joins(w: World, x: int, y: int, z: int, side: int, rises: bool) -> bool:
    """Return whether there is a rail past one end that points back at it, or that has an unconnected end."""
    y = _rail_beyond(w, x, y, z, side, rises)
    if y == NO_RAIL:
        return False
    x, z = side_neighbour(x, z, side)
    first, second, sloped = rail_ends(get_data(w, x, y, z))
    if first == side ^ 1 or second == side ^ 1:
        return True
    return _rail_beyond(w, x, y, z, first, False) == NO_RAIL or _rail_beyond(w, x, y, z, second, sloped) == NO_RAIL


@rule
def _joined_ends(w: World, x: int, y: int, z: int, data: int) -> int:
    """Return how many ends, 0 to 2, a rail would connect if it had this data value."""
    first, second, rises = rail_ends(data)
    return int(_joins(w, x, y, z, first, False)) + int(_joins(w, x, y, z, second, rises))


@rare_rule
def _wake_rails_round(w: World, x: int, y: int, z: int) -> None:
    """Schedule the rails on the four sides of a cell. Ordinary neighbour updates miss those a block higher or lower."""
    for side in range(4):
        next_x, next_z = side_neighbour(x, z, side)
        if get_block(w, next_x, y, next_z) == Block.RAIL:
            schedule(w, next_x, y, next_z, Behaviour.RAIL, 0)


@rare_rule
def update_rail(w: World, x: int, y: int, z: int) -> None:
    """Run a rail's update: take the shape that connects the most ends, and wake the rails on other levels."""
    best = old = get_data(w, x, y, z)
    most = _joined_ends(w, x, y, z, old)
    for data in range(_SHAPES if most < 2 else 0):
        joined = _joined_ends(w, x, y, z, data)
        if joined > most:
            best, most = data, joined
    if best != old:
        set_block(w, x, y, z, Block.RAIL, best)
        _wake_rails_round(w, x, y + 1, z)  # a higher rail may need to turn towards the top of this slope
    _wake_rails_round(w, x, y - 1, z)  # a lower rail may need to slope up to this one
