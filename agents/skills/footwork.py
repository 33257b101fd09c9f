"""Footwork: stepping about a small floor without turning, and out of the way of fireballs."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

from voxelgym import Block, EntityView

from .block_types import LAVA, PASSABLE
from .body import COASTING
from .controller import Controller
from .geometry import SIDES, Cell, Point, direction
from .pathfinding import BlockMap

Tile = tuple[int, int]  # x and z
MOVES = {"forward": 0, "left": -90, "right": 90, "back": 180}  # degrees from the view
_OPEN = PASSABLE | {Block.FIRE}
_NO_FLOOR = _OPEN | LAVA | {Block.NETHER_BRICK_FENCE}
_DIAGONALS = (1, 1), (1, -1), (-1, 1), (-1, -1)
_AROUND = [(dx, dz) for dx in range(-3, 4) for dz in range(-3, 4)]
_HALF_BODY, _HALF_TARGET = 0.3, 0.6  # blocks: the player's box, and the larger one that projectiles hit
_CENTRED, _STALLED = 0.18, 0.03  # blocks off the middle of a tile, and blocks a tick
_SPARE = 0.15  # blocks to keep between that and a fireball's line
_SIDESTEP, _TOUCH = 0.8, 0.2  # blocks: the moves that are weighed up, and the steps in which they meet a wall


class Footwork:
    """Moves a player over the floor that can be walked to from some cells: level ground and stairs, within a radius.

    Attributes:
        heights: The y of the feet on each tile of the floor.
    """

    def __init__(self, controller: Controller, seeds: Sequence[Cell], radius: int) -> None:
        self._world, self._player = controller.world, controller.player
        self._steps_to: dict[Tile, dict[Tile, int]] = {}
        self.heights: dict[Tile, int] = {}
        blocks = BlockMap.centred(controller.world, seeds[0], radius, half_height=6)
        queue = deque(seeds)
        while queue:
            x, y, z = queue.popleft()
            if (x, z) in self.heights or blocks[x, y - 1, z] in _NO_FLOOR:
                continue
            if blocks[x, y, z] in _OPEN and blocks[x, y + 1, z] in _OPEN:
                self.heights[x, z] = y
                on_stairs = blocks[x, y - 1, z] == Block.NETHER_BRICK_STAIRS
                for dx, dz in SIDES:
                    queue.append((x + dx, y + (blocks[x + dx, y, z + dz] == Block.NETHER_BRICK_STAIRS), z + dz))
                    queue += [(x + dx, y - 1, z + dz)] * on_stairs

    def nearest_tile(self, point: Point) -> tuple[Tile, float]:
        """Return the floor's nearest tile to a point, and how far the point is beyond its edge: infinity if over 3."""
        if (own := (math.floor(point[0]), math.floor(point[2]))) in self.heights:
            return own, 0.0
        middle = point[0] - 0.5, point[2] - 0.5
        near = (tile for dx, dz in _AROUND if (tile := (own[0] + dx, own[1] + dz)) in self.heights)
        best = min(near, key=lambda tile: math.dist(tile, middle), default=None)
        return (best, math.dist(best, middle) - 0.5) if best else (next(iter(self.heights)), math.inf)

    def steps_to(self, goal: Tile) -> dict[Tile, int]:
        """Return the number of steps from each tile to one of them."""
        if goal not in self._steps_to:
            steps, queue = self._steps_to.setdefault(goal, {goal: 0}), deque([goal])
            while queue:
                x, z = here = queue.popleft()
                for there in ((x + dx, z + dz) for dx, dz in SIDES):
                    if there not in steps and abs(self.heights.get(there, -9) - self.heights[here]) <= 1:
                        steps[there] = steps[here] + 1
                        queue.append(there)
        return self._steps_to[goal]

    def _resting_place(self) -> tuple[float, float]:
        (x, _, z), (vx, _, vz) = self._player.pos, self._player.vel
        return x + COASTING * vx, z + COASTING * vz

    def move_along(self, dx: float, dz: float, moves: Iterable[str] = MOVES) -> str:
        """Return the one of some moves, by default all four, that goes most nearly along a direction."""
        off = math.degrees(math.atan2(-dx, dz)) - self._player.yaw
        return max(moves, key=lambda move: math.cos(math.radians(off - MOVES[move])))

    def step_to(self, goal: Tile) -> str | None:
        """Return the next move towards a tile, or None if the player will come to rest near its middle."""
        (x, z), steps = (here := self.nearest_tile(self._player.pos))[0], self.steps_to(goal)
        ways = [(x, z), *((x + dx, z + dz) for dx, dz in SIDES)]
        ways += [(x + dx, z + dz) for dx, dz in _DIAGONALS if (x + dx, z) in steps and (x, z + dz) in steps]
        way = here[0] if here[1] else min(ways, key=lambda tile: steps.get(tile, math.inf))
        at_x, at_z = self._resting_place()
        dx, dz = way[0] + 0.5 - at_x, way[1] + 0.5 - at_z
        if way == goal and max(abs(dx), abs(dz)) < _CENTRED:
            return None
        if math.hypot(*self._player.vel[::2]) > _STALLED or here[1]:
            return self.move_along(dx, dz)
        start = self._player.pos[::2]  # a wall may be in the way, so take the best of the moves that get somewhere
        free = [move for move in MOVES if math.dist(self.place_after(move), start) > _SIDESTEP / 2]
        return self.move_along(dx, dz, free or MOVES)

    def is_burning(self, tile: Tile) -> bool:
        """Return whether there is fire on a tile of the floor."""
        return tile in self.heights and self._world.get_block(tile[0], self.heights[tile], tile[1]) == Block.FIRE

    def way_out_of_fire(self) -> Tile | None:
        """Return the nearest tile with no fire on it, if the player touches fire. Otherwise None."""
        (x, _, z), sides = self._player.pos, (-_HALF_BODY, _HALF_BODY)
        if not any(map(self.is_burning, {(math.floor(x + dx), math.floor(z + dz)) for dx in sides for dz in sides})):
            return None
        near = (tile for dx, dz in _AROUND if (tile := (math.floor(x) + dx, math.floor(z) + dz)) in self.heights)
        tiles = sorted(near, key=lambda tile: math.dist(tile, (x - 0.5, z - 0.5)))
        steps, clear = self.steps_to(tiles[0]), (tile for tile in tiles[:12] if not self.is_burning(tile))
        return min(clear, key=lambda tile: steps.get(tile, math.inf), default=None)

    def _fits(self, x: float, z: float) -> bool:
        sides = -_HALF_BODY + 0.01, _HALF_BODY - 0.01
        return all((math.floor(x + dx), math.floor(z + dz)) in self.heights for dx in sides for dz in sides)

    def place_after(self, action: str) -> tuple[float, float]:
        """Return the x and z that a few steps of an action lead to. A move stops at the edge of the floor."""
        if action not in MOVES:
            return self._resting_place()
        (x, _, z), (vx, _, vz) = self._player.pos, self._player.vel
        dx, _, dz = direction(self._player.yaw + MOVES[action])
        x, z = (x + vx, z + vz) if self._fits(x + vx, z + vz) else (x, z)
        for _ in range(round(_SIDESTEP / _TOUCH)):
            x += _TOUCH * dx * self._fits(x + _TOUCH * dx, z)
            z += _TOUCH * dz * self._fits(x, z + _TOUCH * dz)
        return x, z

    def dodging(self, action: str, fireballs: Sequence[EntityView]) -> str:
        """Return an action if it keeps the player out of the lines of some fireballs, or else the best that does."""
        (x, y, z), lines = self._player.pos, []
        for fireball in fireballs:
            (at_x, at_y, at_z), (vx, vy, vz) = fireball.pos, fireball.vel
            speed = math.hypot(vx, vz) or 1e-9
            ahead = ((x - at_x) * vx + (z - at_z) * vz) / speed
            if ahead > -_HALF_TARGET and -1.0 < at_y + ahead * vy / speed - y < 2.8:
                lines.append((at_x, at_z, vx / speed, vz / speed))

        def exposure(choice: str) -> float:
            to_x, to_z = self.place_after(choice)
            return sum(
                max(_HALF_TARGET * (abs(dx) + abs(dz)) + _SPARE - abs((to_x - at_x) * dz - (to_z - at_z) * dx), 0)
                for at_x, at_z, dx, dz in lines
            )

        return min((action, "noop", *MOVES), key=exposure) if lines and exposure(action) else action
