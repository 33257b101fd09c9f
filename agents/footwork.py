"""Getting about by named actions: straight to a point, or along a route with digging."""

import math
from collections.abc import Generator

from voxelgym import Block, PlayerView, WorldView

from .crosshair import COARSE, aim_to_dig, best_turn, look, wrapped
from .scripts import Script
from .steering import Point, bearing
from .survey import OPEN, WATER, Cell, Survey, cell_of, centre_of, swept

_SLACK = 12  # degrees; over half a turn, or the walker would dither
_COASTING = 2.2  # a body that stops walking slides this many times its velocity
_AT_REST = 0.005
_STEPS_FOR_A_BLOCK, _STEPS_TO_TURN = 15, 40
_DIGGING_STEPS = 800  # enough for stone by hand, afloat
_LOOK_AHEAD = 5  # cells of a route
_UNDERFOOT = frozenset({Block.SNOW_LAYER, Block.BROWN_MUSHROOM, Block.RED_MUSHROOM})


class Ground(Survey):
    """A survey for walking, in which snow cover and mushrooms read as air."""

    def __getitem__(self, cell: Cell) -> int:
        block = super().__getitem__(cell)
        return Block.AIR if block in _UNDERFOOT else block


def feet_of(player: PlayerView) -> Cell:
    x, y, z = player.pos
    return cell_of((x, y + 0.01, z))


def level_distance(start: Point, end: Point) -> float:
    return math.hypot(end[0] - start[0], end[2] - start[2])


def stride(player: PlayerView, target: Point, jump: bool = False) -> str:
    error = wrapped(bearing(player.pos, target)[0] - player.yaw)
    return (abs(error) > _SLACK and best_turn(error, COARSE)) or ("jump" if jump else "forward")


def walk_to(world: WorldView, target: Point, within: float) -> Script:
    """Comes to rest near a point, over open ground. It gives up if that takes too long."""
    player = world.players[0]
    for _ in range(_STEPS_TO_TURN + math.ceil(_STEPS_FOR_A_BLOCK * level_distance(player.pos, target))):
        (x, y, z), (vx, _, vz) = player.pos, player.vel
        if level_distance((x + _COASTING * vx, y, z + _COASTING * vz), target) > within:
            yield stride(player, target, jump=y < math.floor(target[1]) - 0.2)
        elif math.hypot(vx, vz) > _AT_REST or not player.on_ground:
            yield "noop"
        else:
            return


def dig(world: WorldView, cell: Cell) -> Generator[str, None, bool]:
    """Returns whether the block is gone."""
    player, place, aim = world.players[0], None, None
    for _ in range(_DIGGING_STEPS):
        if world.get_block(*cell) in OPEN:
            return True
        if player.air < 100:
            break
        if player.pos != place:
            place, aim = player.pos, aim_to_dig(Survey(world, feet_of(player), 5), player, cell, COARSE)
        if aim is None:
            break
        yield next(look(player, aim), "attack")
    return False


def _place_on(route: list[Cell], reached: int, pos: Point) -> int:
    for index in range(min(reached + _LOOK_AHEAD, len(route) - 1), reached, -1):
        x, _, z = centre_of(route[index])
        if max(abs(x - pos[0]), abs(z - pos[2])) < 0.55 and -0.3 < pos[1] - route[index][1] < 1.3:
            return index
    return reached


def _waypoint(survey: Survey, player: PlayerView, cells: list[Cell]) -> Cell:
    """The furthest of the next cells that is a straight walk away, which cuts the grid's corners."""
    level = (cell for cell in reversed(cells) if cell[1] == cells[0][1] == feet_of(player)[1])
    return next((cell for cell in level if survey.is_plain_walk(player.pos, cell)), cells[0])


def follow(world: WorldView, route: list[Cell]) -> Generator[str, None, Cell | None]:
    """Returns the cell that it could not get to, or None at the end of the route."""
    player, reached = world.players[0], 0
    while reached < len(route) - 1:
        ahead, survey = route[reached + 1], Ground(world, feet_of(player), _LOOK_AHEAD + 2)
        for cell in swept(route[reached], ahead):
            if survey[cell] not in OPEN and not (yield from dig(world, cell)):
                return ahead
        waypoint = _waypoint(survey, player, route[reached + 1 : reached + 1 + _LOOK_AHEAD])
        for step in range(_STEPS_TO_TURN + _STEPS_FOR_A_BLOCK):
            if (progress := _place_on(route, reached, player.pos)) > reached:
                reached = progress
                break
            feet, target = feet_of(player), ahead if step > _STEPS_FOR_A_BLOCK else waypoint
            yield stride(player, centre_of(target), jump=target[1] > feet[1] or survey[feet] in WATER)
        else:
            return ahead
    return None
