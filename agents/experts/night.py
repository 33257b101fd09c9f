"""A scripted way through the night: dig a shaft, roof it over, and wait."""

from voxelgym import Block, WorldView

from ..skills.body import feet_of
from ..skills.crosshair import COARSE, aim_to_place, look
from ..skills.footwork import WalkingSurvey, dig, follow, walk_to
from ..skills.geometry import SIDES, Cell, centre_of
from ..skills.survey import Survey
from .base import Script, Scripted

_DEPTH = 3  # a body and a roof
_SURVEYED, _BUDGET = 16, 60
_SOFT = frozenset({Block.GRASS, Block.DIRT, Block.SAND, Block.GRAVEL})
_FIRM = _SOFT | {Block.STONE, Block.COAL_ORE, Block.IRON_ORE}
_CENTRED = 0.19  # a body is 0.6 wide, and the shaft 1


def _suits(survey: Survey, cell: Cell) -> bool:
    """Whether a shaft under this cell is quick to dig, and has a floor and four walls."""
    x, y, z = cell
    levels = range(y - _DEPTH, y)
    return (
        survey[cell] == Block.AIR
        and all(survey[x, level, z] in _SOFT for level in levels)
        and survey[x, y - _DEPTH - 1, z] in _FIRM
        and all(survey[x + dx, level, z + dz] in _FIRM for dx, dz in SIDES for level in levels)
    )


def _route_to_site(world: WorldView, shunned: set[Cell]) -> list[Cell]:
    """With no good site near, it makes do with where it is."""
    feet = feet_of(world.players[0])
    survey = WalkingSurvey(world, feet, _SURVEYED)
    if _suits(survey, feet):
        return [feet]
    return survey.route(feet, lambda cell: _suits(survey, cell), shunned, _BUDGET) or [feet]


def dig_in(world: WorldView) -> Script:
    """Digs a shaft nearby, and ends once the player is at the bottom with a roof on."""
    player = world.players[0]
    shunned: set[Cell] = set()
    while True:
        route = _route_to_site(world, shunned)
        if missed := (yield from follow(world, route)):
            shunned.add(missed)
            yield "noop"
            continue
        x, y, z = route[-1]
        for level in range(y, y - _DEPTH, -1):
            yield from walk_to(world, centre_of((x, level, z)), _CENTRED)
            yield from dig(world, (x, level - 1, z))
        yield from walk_to(world, centre_of((x, y - _DEPTH, z)), _CENTRED + 0.1)
        roof, feet = (x, y - 1, z), feet_of(player)
        if feet == (x, y - _DEPTH, z) and (aim := aim_to_place(Survey(world, feet, 2), player, roof, COARSE)):
            yield from look(player, aim)
            yield "place_cobblestone"
            if world.get_block(*roof) == Block.COBBLESTONE:
                return
        yield "noop"


class Burrower(Scripted):
    def play(self, world: WorldView) -> Script:
        return dig_in(world)
