"""Bridger: following a route that has no floor in places, or goes straight up or down."""

from voxelgym import Block

from .actions import Script, SkillFailed
from .body import COASTING
from .geometry import Cell, bearing, centre_of
from .pathfinding import swept
from .walking import Walker

BUILDING_BLOCKS = "netherrack", "dirt", "cobblestone"  # in the order in which they are used
_EDGE_PITCH = 84  # at which a player sees the side of its floor, if its middle is between these distances over the edge
_LEAST_LEAN, _MOST_LEAN, _FALLING_LEAN = 0.18, 0.26, 0.3  # blocks. At the last it falls
_STRIDE = 0.216  # how far one tick of walking carries a player
_MOST_STEPS = 60  # for one block


def _above(cell: Cell, height: int = 1) -> Cell:
    return cell[0], cell[1] + height, cell[2]


class Bridger:
    """Builds the floors that a route lacks. It needs turns of one degree, and the actions hop, sneak and sneak_back."""

    def __init__(self, walker: Walker) -> None:
        self._walker, self._controller = walker, walker.controller
        self._world, self._player = self._controller.world, self._controller.player

    def stock(self) -> int:
        """Return how many blocks the player has to build with."""
        return sum(map(self._player.count, BUILDING_BLOCKS))

    def builds(self, here: Cell, ahead: Cell) -> bool:
        """Return whether a move of a route uses up a block."""
        if here[::2] == ahead[::2]:
            return ahead[1] > here[1]
        return here[1] == ahead[1] and self._is_air(_above(ahead, -1))

    def _is_air(self, cell: Cell) -> bool:
        return bool(self._world.get_block(*cell) == Block.AIR)

    def follow(self, route: list[Cell]) -> Script:
        """Follow a route of `plan_leg`. If a cell cannot be reached, the walker avoids it for a while, and it fails."""
        at = 0
        while at < len(route) - 1:
            last = at
            while last < len(route) - 1 and route[last][::2] != route[last + 1][::2]:
                if self.builds(route[last], route[last + 1]):
                    break
                last += 1
            if last > at:
                yield from self._walker.follow(route[at : last + 1])
            else:
                last += 1
                try:
                    yield from self._build_or_dig(route[at], route[last])
                except SkillFailed:
                    self._walker.avoid(route[last])
                    raise
            at = last

    def _build_or_dig(self, here: Cell, ahead: Cell) -> Script:
        (x, y, z), (mid_x, _, mid_z) = self._player.pos, centre_of(here)
        if abs(y - here[1]) > 0.6 or max(abs(x - mid_x), abs(z - mid_z)) > 1:
            raise SkillFailed
        if ahead[1] < here[1]:
            yield from self._clear(here, [_above(here, -1)])
            yield from self._controller.wait(2)
            yield from self._walker.land()
        elif ahead[1] > here[1]:
            yield from self._clear(here, [_above(here, 2)])
            yield from self._pillar(here)
        else:
            aside = abs(x - mid_x) if ahead[0] == here[0] else abs(z - mid_z)
            if aside > 0.2 or not all(map(self._is_air, swept(here, ahead))):
                yield from self._clear(here, swept(here, ahead))
            yield from self._bridge(here, ahead)

    def _clear(self, here: Cell, cells: list[Cell]) -> Script:
        """Stand still in the middle of a cell, and dig out some cells that are next to it."""
        yield from self._walker.follow([here])
        yield from self._controller.settle()
        for cell in cells:
            if not self._is_air(cell):
                yield from self._controller.dig(cell)

    def _place(self) -> str:
        if not (item := next(filter(self._player.count, BUILDING_BLOCKS), None)):
            raise SkillFailed
        return f"place_{item}"

    def _pillar(self, here: Cell) -> Script:
        """Jump, and put a block where the feet were."""
        yield from self._controller.face(self._player.yaw, 90)
        for _ in range(_MOST_STEPS):
            if not self._is_air(here):
                yield from self._walker.land()
                return
            yield self._place() if self._player.pos[1] > here[1] + 1 else "hop" if self._player.on_ground else "noop"
        raise SkillFailed

    def _bridge(self, here: Cell, ahead: Cell) -> Script:
        """Back up to the edge of the floor, sneak over it, and put a block against its side."""
        player, (mid_x, _, mid_z), dx, dz = self._player, centre_of(here), ahead[0] - here[0], ahead[2] - here[2]
        yaw, floor = bearing(centre_of(ahead), centre_of(here))[0], _above(ahead, -1)
        yield from self._controller.face(yaw, _EDGE_PITCH)
        for _ in range(_MOST_STEPS):
            if not self._is_air(floor):
                return
            (x, y, z), (vx, _, vz) = player.pos, player.vel
            lean = (x - mid_x) * dx + (z - mid_z) * dz - 0.5
            if abs(y - here[1]) > 0.6 or abs((x - mid_x) * dz + (z - mid_z) * dx) > 0.45:
                break
            speed = vx * dx + vz * dz
            if lean < _LEAST_LEAN:
                yield "back" if lean + COASTING * speed + _STRIDE < _LEAST_LEAN / 2 else "sneak_back"
            else:  # it does not sneak while it places
                yield self._place() if lean < _MOST_LEAN and lean + speed < _FALLING_LEAN else "sneak"
        raise SkillFailed
