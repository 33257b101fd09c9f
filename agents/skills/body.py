"""The player's dimensions and limits, and where its eyes and feet are."""

from voxelgym import PlayerView

from .geometry import Cell, Point, cell_of

EYE_HEIGHT, REACH = 1.62, 4.5  # blocks; the reach is to a block, from the eyes
COASTING = 2.2  # a body that stops walking slides this many times its velocity
AT_REST = 0.005  # blocks a tick
FULL_FOOD = 20  # food points
EATING_TICKS = 32


def eye_of(player: PlayerView) -> Point:
    """Return the position of the player's eyes."""
    x, y, z = player.pos
    return x, y + EYE_HEIGHT, z


def feet_of(player: PlayerView) -> Cell:
    """Return the cell of the player's feet. On a floor that is a little short of a block, it is the cell above."""
    x, y, z = player.pos
    return cell_of((x, y + 0.2, z))
