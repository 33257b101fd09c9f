"""A scripted builder. It lays the furthest column first, so that nothing it has built hides what is left."""

from voxelgym import Block, WorldView

from ..skills.body import feet_of
from ..skills.crosshair import FINE, aim_to_place, look
from ..skills.footwork import walk_to
from ..skills.geometry import Cell, Point, centre_of, level_distance
from ..skills.survey import Survey
from .base import Script, Scripted

_SURVEYED = 6
_STANDING_BACK = 0.7  # from the edge of the site


def _stands(site: list[Cell]) -> list[Point]:
    """Places along the site's front edge, from the middle out."""
    (left, y, front), (right, _, _) = min(site), max(site)
    middle = (left + right + 1) / 2
    return [(middle + aside, y, front - _STANDING_BACK) for aside in (0, -1, 1, -2, 2)]


class Builder(Scripted):
    def play(self, world: WorldView) -> Script:
        player, blueprint = world.players[0], world.blueprint
        shape = [cell for cell, block in blueprint.items() if block != Block.AIR]
        stands = _stands(list(blueprint))
        yield from walk_to(world, stands[0], 0.25)
        for cell in sorted(shape, key=lambda cell: (-level_distance(centre_of(cell), stands[0]), cell[1])):
            for stand in stands:
                yield from walk_to(world, stand, 0.25)
                if aim := aim_to_place(Survey(world, feet_of(player), _SURVEYED), player, cell, FINE):
                    yield from look(player, aim, FINE)
                    yield f"place_{blueprint[cell].name.lower()}"
                    break
