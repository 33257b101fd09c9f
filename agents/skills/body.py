"""What every script knows of a player's body."""

from voxelgym import PlayerView

from .geometry import Cell, Point, cell_of

EYE_HEIGHT, REACH = 1.62, 4.5  # blocks
TURN = 15  # degrees, of a named turn
WALKING_SLACK = 12  # degrees; over half a turn, or the walker would dither
COASTING = 2.2  # a body that stops walking slides this many times its velocity
AT_REST = 0.005  # blocks a tick


def eye_of(player: PlayerView) -> Point:
    x, y, z = player.pos
    return x, y + EYE_HEIGHT, z


def feet_of(player: PlayerView) -> Cell:
    x, y, z = player.pos
    return cell_of((x, y + 0.01, z))
