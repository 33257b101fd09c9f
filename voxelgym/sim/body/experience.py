"""Experience points (XP) and levels."""

from voxelgym.jit import floor, rule
from voxelgym.state.entity import Player


@rule
def points_in_level(level: int) -> int:
    """Return the points that it takes to go from `level` to the next."""
    return 2 * level + 7 if level < 15 else 5 * level - 38 if level < 30 else 9 * level - 158


@rule
def level_of(xp: int) -> int:
    """Return the level that a total of `xp` points reaches."""
    level = 0
    while True:
        xp -= points_in_level(level)
        if xp < 0:
            return level
        level += 1


@rule
def award_whole_xp(player: Player, earned: float) -> float:
    """Add the whole points of `earned` to a player's XP, and return the fraction that is left."""
    points = floor(earned + 1e-9)
    player.xp += points
    return max(earned - points, 0.0)
