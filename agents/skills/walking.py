"""Travel from the middle of one cell to the next, digging the way."""

import math
from collections.abc import Collection, Generator

import numpy as np

from voxelgym import Block

from ..experts.base import Script
from .body import COASTING
from .controller import Limbs, Setback
from .geometry import SIDES, Cell, bearing, centre_of, direction
from .pathfinding import TOP, Ground, Router, ground_between
from .survey import WATER, swept

_STRIDE = 0.216  # how far one tick of walking carries a player, by the time it has slid to a halt
_SLACK = 0.14  # off the middle of a cell; a body fits a tunnel up to 0.2
_WALKING_PITCH, _LONG_RUN = 15, 4
_SHUN_TICKS = 1500
_LOWEST_DIG = 12  # clear of the lava and bedrock
_ALLEY_PATIENCE, _WALKING_PATIENCE, _DIGGING_PATIENCE = 100, 1500, 6000


class Trekker:
    def __init__(self, limbs: Limbs) -> None:
        self.limbs, self._world, self._player = limbs, limbs.world, limbs.player
        self.indoors = False  # whether to keep away from the open sky
        self._shunned: dict[Cell, int] = {}

    def shun(self, cell: Cell) -> None:
        self._shunned[cell] = self._world.tick + _SHUN_TICKS

    def barred(self, ground: Ground) -> np.ndarray:
        self._shunned = {cell: until for cell, until in self._shunned.items() if until > self._world.tick}
        return ground.mask(self._shunned) | (self.indoors and ground.outdoors())

    def travel(self, goals: Collection[Cell], buried: bool = False, most_cells: int | None = None) -> Script:
        """Goes to any one of some cells that lie together, or only the first `most_cells` of the way."""
        yield from self._land()
        start = self._footing()
        ground = ground_between(self._world, [start, *goals])
        router = Router(ground, self.limbs.dig_ticks(), self.limbs.dug, self.barred(ground))
        route = None if buried else router.route(start, goals, False, _WALKING_PATIENCE)
        if not (route := route or router.route(start, goals, True, _DIGGING_PATIENCE)):
            raise Setback
        yield from self._follow(route[:most_cells])

    def clear_alley(self, length: int) -> Generator[str, None, list[Cell]]:
        """Goes straight and level for some cells, and turns to face them. Returns them, the nearest first."""
        yield from self._land()
        x, y, z = start = self._footing()
        ends = [(x + length * dx, y, z + length * dz) for dx, dz in SIDES]
        ground = ground_between(self._world, ends)
        router = Router(ground, self.limbs.dig_ticks(), self.limbs.dug, self.barred(ground) | ground.water)
        for end in ends:
            route = router.route(start, [end], True, _ALLEY_PATIENCE) or []
            if len(route) == length + 1 and all(cell[1] == y for cell in route):
                yield from self._follow(route)
                yield from self.limbs.face(self._player.yaw + 180)
                return route[-2::-1]
        yield from self.burrow_away()
        raise Setback

    def burrow_away(self) -> Script:
        """A few steps down and to one side, which usually ends in solid ground."""
        x, y, z = self.limbs.feet
        yield from self.travel([(x + 4 * dx, max(y - 3, _LOWEST_DIG), z + 4 * dz) for dx, dz in SIDES], buried=True)

    def _land(self) -> Script:
        for _ in range(100):
            if self._world.get_block(*self._above(self.limbs.feet)) in WATER:
                yield "jump"
            elif self._player.on_ground or self.limbs.swimming:
                return
            else:
                yield "noop"

    @staticmethod
    def _above(cell: Cell, height: int = 1) -> Cell:
        return cell[0], cell[1] + height, cell[2]

    def _holds_up(self, cell: Cell) -> bool:
        return not self.limbs.is_clear(self._above(cell, -1)) or self._world.get_block(*cell) in WATER

    def _footing(self) -> Cell:
        """The cell that the player stands in; at a brink, that is not the one that its middle is over."""
        (x, _, z), feet = self._player.pos, self.limbs.feet
        corners = [(math.floor(x + dx), feet[1], math.floor(z + dz)) for dx in (-0.3, 0.3) for dz in (-0.3, 0.3)]
        return next((cell for cell in (feet, *corners, self._above(feet, -1)) if self._holds_up(cell)), feet)

    def _follow(self, route: list[Cell]) -> Script:
        pickaxe, at = self.limbs.pickaxe(), 0
        if len(route) == 1 or self._obstacles(route[0], route[1]) or route[0][1] < route[1][1]:
            yield from self._centre(route[0])
        while at < len(route) - 1:
            here, ahead = route[at], route[at + 1]
            yaw, _ = bearing(centre_of(here), centre_of(ahead))
            try:
                if not self.limbs.swimming:
                    yield from self.limbs.face(yaw)
                for _ in range(12):
                    if not (obstacles := self._obstacles(here, ahead)):
                        break
                    yield from self.limbs.dig(obstacles[0])
                if not self._holds_up(ahead):
                    raise Setback
                last = self._end_of_run(route, at)
                if last - at >= _LONG_RUN and not self.limbs.swimming:
                    yield from self.limbs.face(yaw, _WALKING_PITCH)
                yield from self._walk(route[last], yaw, self._goes_on(route, last))
            except Setback:
                self.shun(ahead)
                raise
            if pickaxe and not self.limbs.pickaxe():
                raise Setback
            at = last

    def _obstacles(self, here: Cell, ahead: Cell) -> list[Cell]:
        return [cell for cell in swept(here, ahead) if not self.limbs.is_clear(cell)]

    @staticmethod
    def _goes_on(route: list[Cell], at: int) -> bool:
        """Whether the route leaves a cell in the direction in which it came."""
        return at + 1 < len(route) and all(route[at + 1][i] + route[at - 1][i] == 2 * route[at][i] for i in (0, 2))

    def _end_of_run(self, route: list[Cell], at: int) -> int:
        """How far the route goes straight, level and clear."""
        step, last = np.subtract(route[at + 1], route[at]).tolist(), at + 1
        while step[1] == 0 and last + 1 < len(route) and np.subtract(route[last + 1], route[last]).tolist() == step:
            if self._obstacles(route[last], route[last + 1]) or not self._holds_up(route[last + 1]):
                break
            last += 1
        return last

    def _offsets(self, cell: Cell) -> tuple[float, float]:
        """How far the middle of a cell is ahead and to the left of where the player would come to rest."""
        (x, _, z), (vx, _, vz), (ahead_x, _, ahead_z) = self._player.pos, self._player.vel, direction(self._player.yaw)
        dx, dz = cell[0] + 0.5 - x - COASTING * vx, cell[2] + 0.5 - z - COASTING * vz
        return dx * ahead_x + dz * ahead_z, dx * ahead_z - dz * ahead_x

    def _nudge(self, offset: float, onward: str, backward: str) -> str | None:
        if abs(offset) <= _SLACK:
            return None
        name, stride = onward if offset > 0 else backward, _STRIDE * self.limbs.rules.ticks_per_step
        if abs(offset) > stride - _SLACK:
            return name
        return "sneak" if name == "forward" else f"sneak_{name}"

    def _centre(self, cell: Cell) -> Script:
        for _ in range(0 if self.limbs.swimming else 10):
            ahead, left = self._offsets(cell)
            if not (action := self._nudge(left, "left", "right") or self._nudge(ahead, "forward", "back")):
                return
            yield action

    def _walk(self, cell: Cell, yaw: float, may_overshoot: bool) -> Script:
        limbs, player = self.limbs, self._player
        deadline = self._world.tick + 80 + 14 * math.dist(player.pos, cell)
        while self._world.tick < deadline:
            rise = cell[1] - player.pos[1]
            if limbs.swimming or (
                not player.on_ground and self._world.get_block(*self._above(limbs.feet, -1)) in WATER
            ):
                if self._world.get_block(*cell) in WATER and math.dist(player.pos[::2], centre_of(cell)[::2]) < 0.6:
                    return
                yield limbs.turn(bearing(player.pos, centre_of(cell))[0], slack=20) or "jump"
                continue
            ahead, left = self._offsets(cell)
            if turn := limbs.turn(yaw):
                yield turn
            elif not player.on_ground:
                yield "forward" if ahead > 0.4 and rise > -0.3 else "noop"
            elif rise > 1.3 or (rise > 0.5 and ahead < 0.3):
                break
            elif strafe := self._nudge(left, "left", "right"):
                yield strafe
            elif rise > 0.5:
                yield "jump"
                yield from ["noop"] * (limbs.rules.jump_steps - 1)
            elif rise < -0.5:
                yield "forward" if ahead > -0.2 else "back"
            elif may_overshoot and -0.5 < ahead < 0:
                return
            elif step := self._nudge(ahead, "forward", "back"):
                yield step
            else:
                return
        raise Setback

    def roam(self, yaw: float, distance: int) -> Script:
        """To the surface, some way off."""
        (x, _, z), (dx, _, dz) = self.limbs.feet, direction(yaw)
        x, z = x + round(dx * distance), z + round(dz * distance)
        ground = Ground(self._world, (x - 2, 55, z - 2), (x + 2, TOP, z + 2))
        footing = (ground.solid & (ground.blocks != Block.LEAVES)) | ground.water
        top = ground.open & ~ground.roofed & (np.roll(footing, 1, axis=1) | ground.water)
        top &= ~np.roll(ground.water, -1, axis=1)
        if not top.any():
            raise Setback
        yield from self.travel([tuple(cell) for cell in ground.cells(top).tolist()])
