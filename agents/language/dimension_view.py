"""DimensionView: the part of a `WorldView` that `SkillEnv` reads, with its places in one dimension."""

import functools
from typing import Any

from voxelgym import WorldView

from ..skills.geometry import Cell, Point

DIMENSION_WORDS = {"overworld": "the overworld", "nether": "the Nether", "end": "the End"}


class DimensionView:
    """Reads the blocks and entities of one dimension. It has the task's goal and blueprint only if they are there."""

    def __init__(self, world: WorldView, dimension: str) -> None:
        self._world, self._has_start = world, dimension == world.start_dimension
        self.get_block = functools.partial(world.get_block, dimension=dimension)
        self.get_blocks = functools.partial(world.get_blocks, dimension=dimension)
        self.get_data = functools.partial(world.get_data, dimension=dimension)
        self.container = functools.partial(world.container, dimension=dimension)
        self.entities = functools.partial(world.entities, dimension=dimension)

    @property
    def goal(self) -> Point | None:
        """As `WorldView.goal`."""
        return self._world.goal if self._has_start else None

    @property
    def blueprint(self) -> dict[Cell, Any]:
        """As `WorldView.blueprint`."""
        return self._world.blueprint if self._has_start else {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)
