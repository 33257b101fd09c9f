"""The scripted expert of Build, which places the blocks of the blueprint."""

from voxelgym import Block, WorldView

from ..skills.actions import Script
from ..skills.controller import Controller
from ..skills.geometry import Cell, Point, centre_of, level_distance
from ..skills.walking import Walker
from .base import ScriptedExpert

_STANDING_BACK = 0.7  # blocks from the edge of the site


def _standing_places(site: list[Cell]) -> list[Point]:
    """Return places along the site's front edge, from the middle out."""
    (left, y, front), (right, _, _) = min(site), max(site)
    middle = (left + right + 1) / 2
    return [(middle + aside, y, front - _STANDING_BACK) for aside in (0, -1, 1, -2, 2)]


class BuildExpert(ScriptedExpert):
    """Plays Build."""

    def play(self, world: WorldView) -> Script:
        """Place the furthest column first, so that nothing that is built hides what is left."""
        controller, blueprint = Controller(world, self.actions), world.blueprint
        walker, places = Walker(controller), _standing_places(list(blueprint))
        shape = [cell for cell, block in blueprint.items() if block != Block.AIR]
        yield from walker.walk_to(places[0], 0.25)
        for cell in sorted(shape, key=lambda cell: (-level_distance(centre_of(cell), places[0]), cell[1])):
            for place in places:
                yield from walker.walk_to(place, 0.25)
                if aim := controller.rays().aim_to_fill(cell):
                    yield from controller.face(*aim)
                    yield f"place_{blueprint[cell].name.lower()}"
                    break
