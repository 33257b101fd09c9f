"""Getting about by named actions: straight to a point, or along a route with digging."""

import math
from collections.abc import Generator

from voxelgym import Block, PlayerView, WorldView

from ..experts.base import Script
from .body import AT_REST, COASTING, WALKING_SLACK, feet_of
from .crosshair import COARSE, aim_to_dig, best_turn, look
from .geometry import Cell, Point, bearing, centre_of, level_distance, wrapped
from .survey import LOOK_AHEAD, OPEN, WATER, Survey, place_on, swept

_STEPS_FOR_A_BLOCK, _STEPS_TO_TURN = 15, 40
_DIGGING_STEPS = 800  # enough for stone by hand, afloat
_PASSING = 0.55  # blocks from the middle of a cell, at which it counts as reached
_UNDERFOOT = frozenset({Block.SNOW_LAYER, Block.BROWN_MUSHROOM, Block.RED_MUSHROOM, Block.WHEAT_CROP})


class WalkingSurvey(Survey):
    """A survey for walking, in which snow cover, mushrooms and crops read as air."""

    def __getitem__(self, cell: Cell) -> int:
        block = super().__getitem__(cell)
        return Block.AIR if block in _UNDERFOOT else block


def stride(player: PlayerView, target: Point, jump: bool = False) -> str:
    error = wrapped(bearing(player.pos, target)[0] - player.yaw)
    return (abs(error) > WALKING_SLACK and best_turn(error, COARSE)) or ("jump" if jump else "forward")


def walk_to(world: WorldView, target: Point, within: float) -> Script:
    """Comes to rest near a point, over open ground. It gives up if that takes too long."""
    player = world.players[0]
    for _ in range(_STEPS_TO_TURN + math.ceil(_STEPS_FOR_A_BLOCK * level_distance(player.pos, target))):
        (x, y, z), (vx, _, vz) = player.pos, player.vel
        if level_distance((x + COASTING * vx, y, z + COASTING * vz), target) > within:
            yield stride(player, target, jump=y < math.floor(target[1]) - 0.2)
        elif math.hypot(vx, vz) > AT_REST or not player.on_ground:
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


def follow(world: WorldView, route: list[Cell]) -> Generator[str, None, Cell | None]:
    """Returns the cell that it could not get to, or None at the end of the route."""
    player, reached = world.players[0], 0
    while reached < len(route) - 1:
        ahead, survey = route[reached + 1], WalkingSurvey(world, feet_of(player), LOOK_AHEAD + 2)
        for cell in swept(route[reached], ahead):
            if survey[cell] not in OPEN and not (yield from dig(world, cell)):
                return ahead
        waypoint = survey.waypoint(player, route, reached)
        for step in range(_STEPS_TO_TURN + _STEPS_FOR_A_BLOCK):
            if (progress := place_on(route, reached, player.pos, _PASSING, _PASSING)) > reached:
                reached = progress
                break
            feet, target = feet_of(player), ahead if step > _STEPS_FOR_A_BLOCK else waypoint
            yield stride(player, centre_of(target), jump=target[1] > feet[1] or survey[feet] in WATER)
        else:
            return ahead
    return None
