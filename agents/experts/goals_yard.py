"""Moving about the yard of Goals: above its floor, round its pillars, and off the patches that a goal forbids."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from voxelgym import Block, EntityView, WorldView

from ..skills.actions import ActionSet, Script
from ..skills.controller import Controller
from ..skills.gathering import Gatherer
from ..skills.geometry import GOLDEN_ANGLE, Cell, cell_of, direction
from ..skills.pathfinding import BlockMap
from ..skills.self_defence import Defender
from ..skills.walking import Walker

GROUND, _RADIUS = 64, 11  # as in envs/goals.toml: the y of the feet, and the blocks from the middle to a wall
_DIGGING_TICKS = 300  # added to the cost of each block in the way, which a later clause may need
_MARGIN = 0.95  # from the middle of a body to that of a forbidden cell, along an axis, while it walks freely


class _YardController(Controller):
    def dig_ticks(self) -> dict[int, int]:
        return {block: ticks + _DIGGING_TICKS for block, ticks in super().dig_ticks().items()}


class Yard(Walker):
    """A walker that never digs the floor, and never steps on the blocks that are named in `banned`.

    Attributes:
        forbidden: The cells above those blocks.
    """

    def __init__(self, world: WorldView, actions: ActionSet, banned: Sequence[str]) -> None:
        super().__init__(_YardController(world, actions))
        self.forbidden = {(x, y + 1, z) for name in banned for x, y, z in self.find(name)}
        self._heading = 0.0

    def survey(self) -> BlockMap:
        """Return a map of the yard, from its floor up."""
        return BlockMap(self.controller.world, (-_RADIUS, GROUND - 1, -_RADIUS), (_RADIUS, GROUND + 4, _RADIUS))

    def find(self, block: str) -> list[Cell]:
        """Return the cells of the yard that hold a block."""
        return self.survey().find(Block[block.upper()])

    def blocked(self, block_map: BlockMap) -> np.ndarray:
        """Return the mask of the cells that routes and digging keep out of."""
        mask = super().blocked(block_map) | block_map.mask(self.forbidden)
        mask[:, : max(GROUND - block_map.corner[1], 0)] = True
        return mask

    def move_elsewhere(self) -> Script:
        """Walk a few blocks, in another direction each time. May fail."""
        self._avoided.clear()
        self._heading += GOLDEN_ANGLE
        (x, _, z), (dx, _, dz) = self.controller.player.pos, direction(self._heading)
        x, _, z = cell_of((0.7 * x + 3 * dx, GROUND, 0.7 * z + 3 * dz))
        yield from self.travel([(x + i, GROUND, z + k) for i in (0, 1) for k in (0, 1)])


class YardGatherer(Gatherer):
    """A gatherer that looks for every block in the yard, and not at the depth where it would be generated."""

    def __init__(self, yard: Yard) -> None:
        super().__init__(yard)
        self._yard = yard

    def _search_areas(self, block: Block) -> Iterator[BlockMap]:
        yield self._yard.survey()


class YardDefender(Defender):
    """A fighter that does not charge across a forbidden cell."""

    def __init__(self, yard: Yard) -> None:
        super().__init__(yard.controller)
        self._yard = yard

    def close_in(self, entity: EntityView) -> str | None:
        """Return the next action straight towards an entity, or None if a forbidden cell is near that line."""
        (x, _, z), (to_x, _, to_z) = self._yard.controller.player.pos, entity.pos
        steps = math.ceil(3 * math.hypot(to_x - x, to_z - z)) + 1
        line = [(x + (to_x - x) * step / steps, z + (to_z - z) * step / steps) for step in range(steps)]
        for cell_x, _, cell_z in self._yard.forbidden:
            if any(max(abs(cell_x + 0.5 - i), abs(cell_z + 0.5 - k)) < _MARGIN for i, k in line):
                return None
        return super().close_in(entity)
