"""Walker: walking straight to a point, or along a route from the pathfinder, digging the way."""

import math
from collections.abc import Collection, Generator

import numpy as np

from voxelgym import Block

from .actions import Script, SkillFailed
from .block_types import LAVA, PASSABLE, WATER
from .body import AT_REST, COASTING
from .controller import Controller
from .geometry import SIDES, Cell, Point, bearing, cell_of, centre_of, direction, level_distance, wrapped
from .pathfinding import TOP, BlockMap, Pathfinder, swept

_STRIDE = 0.216  # how far one tick of walking carries a player, by the time it has slid to a halt
_SLACK = 0.14  # off the middle of a cell; a body fits a tunnel up to 0.2
_WALKING_PITCH, _LONG_RUN = 15, 4  # it looks ahead, at this pitch, on a straight of this many cells
_STEERING_SLACK = 12  # degrees off course that it walks on with; over half a turn, or it would dither
_TURN_BEFORE_WALKING = 45  # degrees off course, beyond which it stands still to turn even if it could do both
_STEPS_FOR_A_BLOCK, _STEPS_TO_TURN = 15, 40  # time limits
_LOOK_AHEAD = 5  # cells of a route, when cutting corners
_PASSING, _ARRIVING = 0.65, 0.5  # blocks off the middle of a cell, and of the last one, that count as reaching it
_AIMING_TICKS = 12  # added to each block's cost when cutting corners: it has to stop, aim, and turn back
_HALF_BODY = 0.35  # blocks, with a margin
_NO_FLOOR = PASSABLE | LAVA
_AVOID_TICKS = 1500
_LOWEST_DIG = 12  # a height that is clear of the lava and bedrock
_CORRIDOR_NODES, _WALKING_NODES, _DIGGING_NODES = 100, 1500, 6000  # limits of a search


def _is_at(pos: Point, cell: Cell, slack: float) -> bool:
    """Return whether feet are on or just over a cell, and within `slack` of its middle along x and z."""
    x, _, z = centre_of(cell)
    return max(abs(x - pos[0]), abs(z - pos[2])) < slack and -0.3 < pos[1] - cell[1] < 1.3


def _is_straight_walk(block_map: BlockMap, start: Point, end: Cell) -> bool:
    """Return whether a body can walk straight to a cell, on level ground or through water."""
    (x, _, z), (to_x, _, to_z), y = start, centre_of(end), end[1]
    steps, sides = math.ceil(4 * math.hypot(to_x - x, to_z - z)), (-_HALF_BODY, _HALF_BODY)
    line = [(x + (to_x - x) * step / steps, z + (to_z - z) * step / steps) for step in range(1, steps + 1)]
    for i, _, k in {cell_of((at_x, y, at_z)) for at_x, at_z in line}:
        if block_map[i, y, k] not in WATER and block_map[i, y - 1, k] in _NO_FLOOR:
            return False
    brushed = {cell_of((at_x + dx, y, at_z + dz)) for at_x, at_z in line for dx in sides for dz in sides}
    return all(block_map[i, y + up, k] in PASSABLE for i, _, k in brushed for up in (0, 1))


class Walker:
    """Moves a controller's player, and remembers which cells it failed to reach.

    By default it follows a route exactly, from the middle of one cell to the next, which fits any tunnel and needs the
    actions left, right and back. With `cut_corners` it steers for the furthest cell that is a straight walk away, which
    is faster in the open, and needs only turns, forward and jump.

    Attributes:
        controller: What it acts through.
        indoors: Set it to keep routes away from the open sky.
    """

    def __init__(self, controller: Controller, cut_corners: bool = False) -> None:
        self.controller, self._world, self._player = controller, controller.world, controller.player
        self.indoors, self._cut_corners = False, cut_corners
        self._avoided: dict[Cell, int] = {}  # each with the tick until which

    def avoid(self, cell: Cell) -> None:
        """Keep routes and digging out of a cell for the next 1,500 ticks."""
        self._avoided[cell] = self._world.tick + _AVOID_TICKS

    def blocked(self, block_map: BlockMap) -> np.ndarray:
        """Return the mask of the cells that are being avoided."""
        self._avoided = {cell: until for cell, until in self._avoided.items() if until > self._world.tick}
        return block_map.mask(self._avoided) | (self.indoors and block_map.outdoors)

    def _pathfinder(self, block_map: BlockMap, blocked: np.ndarray) -> Pathfinder:
        aiming = _AIMING_TICKS * self._cut_corners
        dig_ticks = {block: ticks + aiming for block, ticks in self.controller.dig_ticks().items()}
        return Pathfinder(block_map, dig_ticks, self.controller.dug, blocked)

    def route_to_nearest(self, block_map: BlockMap, goals: np.ndarray, max_ticks: int) -> list[Cell] | None:
        """Return the quickest route to any other cell of a mask, for `follow`, or None if it takes too long."""
        if not goals.any():
            return None
        return self._pathfinder(block_map, self.blocked(block_map)).route_to_nearest(self._footing(), goals, max_ticks)

    def step_towards(self, point: Point, jump: bool = False) -> str:
        """Return the next action on a straight line to a point: a turn, or a step forward."""
        yaw, step = bearing(self._player.pos, point)[0], "jump" if jump else "forward"
        if not self.controller.actions.is_multi:
            return self.controller.turn(yaw, slack=_STEERING_SLACK) or step
        if abs(wrapped(yaw - self._player.yaw)) > _TURN_BEFORE_WALKING:
            step = "hop" if jump else "noop"
        return f"{self.controller.turn(yaw, _WALKING_PITCH) or 'noop'}+{step}"

    def walk_to(self, point: Point, within: float) -> Script:
        """Walk straight over open ground, and stop within some blocks of a point. It gives up if that takes long."""
        player = self._player
        for _ in range(_STEPS_TO_TURN + math.ceil(_STEPS_FOR_A_BLOCK * level_distance(player.pos, point))):
            (x, y, z), (vx, _, vz) = player.pos, player.vel
            if level_distance((x + COASTING * vx, y, z + COASTING * vz), point) > within:
                yield self.step_towards(point, jump=y < math.floor(point[1]) - 0.2)
            elif math.hypot(vx, vz) > AT_REST or not player.on_ground:
                yield "noop"
            else:
                return

    def travel(self, goals: Collection[Cell], buried: bool = False, max_cells: int | None = None) -> Script:
        """Go to any one of some cells that lie together. Fails if there is no route, or it cannot be followed.

        Args:
            goals: The cells for the feet.
            buried: Whether they are underground, so that no search for a way on foot is worth trying first.
            max_cells: Walk only this many cells of the route, as when the goal is moving.
        """
        yield from self.land()
        start = self._footing()
        block_map = BlockMap.covering(self._world, [start, *goals])
        pathfinder = self._pathfinder(block_map, self.blocked(block_map))
        route = None if buried else pathfinder.route(start, goals, False, _WALKING_NODES)
        if not (route := route or pathfinder.route(start, goals, True, _DIGGING_NODES)):
            raise SkillFailed
        yield from self.follow(route[:max_cells])

    def clear_corridor(self, length: int) -> Generator[str, None, list[Cell]]:
        """Dig or walk `length` cells straight and level, and turn to face them. Return them, the nearest first."""
        yield from self.land()
        x, y, z = start = self._footing()
        ends = [(x + length * dx, y, z + length * dz) for dx, dz in SIDES]
        block_map = BlockMap.covering(self._world, ends)
        pathfinder = self._pathfinder(block_map, self.blocked(block_map) | block_map.water)
        for end in ends:
            route = pathfinder.route(start, [end], True, _CORRIDOR_NODES) or []
            if len(route) == length + 1 and all(cell[1] == y for cell in route):
                yield from self.follow(route)
                yield from self.controller.face(self._player.yaw + 180)
                return route[-2::-1]
        yield from self.tunnel_away()
        raise SkillFailed

    def tunnel_away(self) -> Script:
        """Dig a few steps down and to one side, which usually ends in solid ground."""
        x, y, z = self.controller.feet
        yield from self.travel([(x + 4 * dx, max(y - 3, _LOWEST_DIG), z + 4 * dz) for dx, dz in SIDES], buried=True)

    def land(self) -> Script:
        """Wait until the player is on the ground, or swim up until its head is out of water."""
        for _ in range(100):
            if self._world.get_block(*self._above(self.controller.feet)) in WATER:
                yield "jump"
            elif self._player.on_ground or self.controller.swimming:
                return
            else:
                yield "noop"

    @staticmethod
    def _above(cell: Cell, height: int = 1) -> Cell:
        return cell[0], cell[1] + height, cell[2]

    def _holds_up(self, cell: Cell) -> bool:
        return not self.controller.is_clear(self._above(cell, -1)) or self._world.get_block(*cell) in WATER

    def _footing(self) -> Cell:
        """Return the cell that the player stands in. At an edge, that is not the one that its middle is over."""
        (x, _, z), feet = self._player.pos, self.controller.feet
        corners = [(math.floor(x + dx), feet[1], math.floor(z + dz)) for dx in (-0.3, 0.3) for dz in (-0.3, 0.3)]
        return next((cell for cell in (feet, *corners, self._above(feet, -1)) if self._holds_up(cell)), feet)

    def follow(self, route: list[Cell]) -> Script:
        """Walk a route, digging what is in the way. If a cell cannot be reached, avoid it for a while, and fail."""
        return self._follow_cutting_corners(route) if self._cut_corners else self._follow_exactly(route)

    def _dig_way(self, here: Cell, ahead: Cell) -> Script:
        """Clear one move of a route. Sand or gravel may fill a cell several times."""
        for _ in range(12):
            if not (obstacles := self._obstacles(here, ahead)):
                break
            yield from self.controller.dig(obstacles[0])

    def _follow_cutting_corners(self, route: list[Cell]) -> Script:
        at = 0
        while at < len(route) - 1:
            try:
                yield from self._dig_way(route[at], route[at + 1])
                at += yield from self._steer(route[at : at + 1 + _LOOK_AHEAD], route[-1])
            except SkillFailed:
                self.avoid(route[at + 1])
                raise

    def _steer(self, cells: list[Cell], end: Cell) -> Generator[str, None, int]:
        """Walk from the first of a route's next cells until any later one is reached, and return its index."""
        controller, block_map = self.controller, BlockMap.covering(self._world, cells, margin=2)
        for _ in range(_STEPS_TO_TURN + _STEPS_FOR_A_BLOCK):
            pos, (_, level, _) = self._player.pos, controller.feet
            for index in range(len(cells) - 1, 0, -1):
                if _is_at(pos, cells[index], _ARRIVING if cells[index] == end else _PASSING):
                    return index
            if level < min(cells[0][1], cells[1][1]) - 1:  # it has fallen off the route
                break
            shortcuts = (cell for cell in cells[:1:-1] if cell[1] == cells[1][1] == level)
            waypoint = next((cell for cell in shortcuts if _is_straight_walk(block_map, pos, cell)), cells[1])
            yield self.step_towards(centre_of(waypoint), jump=waypoint[1] > level or controller.swimming)
        raise SkillFailed

    def _follow_exactly(self, route: list[Cell]) -> Script:
        """Walk from middle to middle. Fails too if the last pickaxe breaks, since the route was costed with one."""
        pickaxe, at = self.controller.pickaxe(), 0
        if len(route) == 1 or self._obstacles(route[0], route[1]) or route[0][1] < route[1][1]:
            yield from self._centre(route[0])
        while at < len(route) - 1:
            here, ahead = route[at], route[at + 1]
            yaw, _ = bearing(centre_of(here), centre_of(ahead))
            try:
                if not self.controller.swimming:
                    yield from self.controller.face(yaw)
                yield from self._dig_way(here, ahead)
                if not self._holds_up(ahead):
                    raise SkillFailed
                last = self._end_of_run(route, at)
                if last - at >= _LONG_RUN and not self.controller.swimming:
                    yield from self.controller.face(yaw, _WALKING_PITCH)
                yield from self._walk(route[last], yaw, self._goes_on(route, last))
            except SkillFailed:
                self.avoid(ahead)
                raise
            if pickaxe and not self.controller.pickaxe():
                raise SkillFailed
            at = last

    def _obstacles(self, here: Cell, ahead: Cell) -> list[Cell]:
        return [cell for cell in swept(here, ahead) if not self.controller.is_clear(cell)]

    @staticmethod
    def _goes_on(route: list[Cell], at: int) -> bool:
        """Return whether the route leaves a cell in the direction in which it came."""
        return at + 1 < len(route) and all(route[at + 1][i] + route[at - 1][i] == 2 * route[at][i] for i in (0, 2))

    def _end_of_run(self, route: list[Cell], at: int) -> int:
        """Return the last index up to which the route goes straight, level and clear."""
        step, last = np.subtract(route[at + 1], route[at]).tolist(), at + 1
        while step[1] == 0 and last + 1 < len(route) and np.subtract(route[last + 1], route[last]).tolist() == step:
            if self._obstacles(route[last], route[last + 1]) or not self._holds_up(route[last + 1]):
                break
            last += 1
        return last

    def _offsets(self, cell: Cell) -> tuple[float, float]:
        """Return how far the middle of a cell is ahead and to the left of where the player would come to rest."""
        (x, _, z), (vx, _, vz), (ahead_x, _, ahead_z) = self._player.pos, self._player.vel, direction(self._player.yaw)
        dx, dz = cell[0] + 0.5 - x - COASTING * vx, cell[2] + 0.5 - z - COASTING * vz
        return dx * ahead_x + dz * ahead_z, dx * ahead_z - dz * ahead_x

    def _correction(self, offset: float, onward: str, backward: str) -> str | None:
        """Return the step that lessens an offset in blocks, sneaking if a full one would overshoot, or None."""
        if abs(offset) <= _SLACK:
            return None
        name, stride = onward if offset > 0 else backward, _STRIDE * self.controller.actions.ticks_per_step
        if abs(offset) > stride - _SLACK:
            return name
        return "sneak" if name == "forward" else f"sneak_{name}"

    def _centre(self, cell: Cell) -> Script:
        for _ in range(0 if self.controller.swimming else 10):
            ahead, left = self._offsets(cell)
            if not (action := self._correction(left, "left", "right") or self._correction(ahead, "forward", "back")):
                return
            yield action

    def _walk(self, cell: Cell, yaw: float, may_overshoot: bool) -> Script:
        """Walk, jump, drop or swim to a cell that lies along `yaw`, sidestepping to keep to the middle."""
        controller, player = self.controller, self._player
        deadline = self._world.tick + 80 + 14 * math.dist(player.pos, cell)
        while self._world.tick < deadline:
            rise = cell[1] - player.pos[1]
            if controller.swimming or (
                not player.on_ground and self._world.get_block(*self._above(controller.feet, -1)) in WATER
            ):
                if self._world.get_block(*cell) in WATER and math.dist(player.pos[::2], centre_of(cell)[::2]) < 0.6:
                    return
                yield controller.turn(bearing(player.pos, centre_of(cell))[0], slack=20) or "jump"
                continue
            ahead, left = self._offsets(cell)
            if turn := controller.turn(yaw):
                yield turn
            elif not player.on_ground:
                yield "forward" if ahead > 0.4 and rise > -0.3 else "noop"
            elif rise > 1.3 or (rise > 0.5 and ahead < 0.3):
                break
            elif strafe := self._correction(left, "left", "right"):
                yield strafe
            elif rise > 0.5:
                yield "jump"
                yield from ["noop"] * (controller.jump_steps - 1)
            elif rise < -0.5:
                yield "forward" if ahead > -0.2 else "back"
            elif may_overshoot and -0.5 < ahead < 0:
                return
            elif step := self._correction(ahead, "forward", "back"):
                yield step
            else:
                return
        raise SkillFailed

    def roam(self, yaw: float, distance: int) -> Script:
        """Travel to the surface, `distance` blocks away along `yaw`."""
        (x, _, z), (dx, _, dz) = self.controller.feet, direction(yaw)
        x, z = x + round(dx * distance), z + round(dz * distance)
        block_map = BlockMap(self._world, (x - 2, 55, z - 2), (x + 2, TOP, z + 2))
        footing = (block_map.solid & (block_map.blocks != Block.LEAVES)) | block_map.water
        top = block_map.open & ~block_map.roofed & (np.roll(footing, 1, axis=1) | block_map.water)
        top &= ~np.roll(block_map.water, -1, axis=1)
        if not top.any():
            raise SkillFailed
        yield from self.travel([tuple(cell) for cell in block_map.cells(top).tolist()])
