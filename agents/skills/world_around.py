"""WorldAround: a view of a world that reads the dimension which the player is in."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from voxelgym import EntityView, WorldView


class WorldAround:
    """A `WorldView` whose blocks and entities are those of its first player's dimension, at the time of each call."""

    def __init__(self, world: WorldView) -> None:
        self._world, self.players = world, world.players

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)

    def get_block(self, x: int, y: int, z: int, *, dimension: str | None = None) -> Any:
        """Read one block."""
        return self._world.get_block(x, y, z, dimension=dimension or self.players[0].dimension)

    def get_data(self, x: int, y: int, z: int, *, dimension: str | None = None) -> int:
        """Read one block's data value."""
        return self._world.get_data(x, y, z, dimension=dimension or self.players[0].dimension)

    def get_blocks(self, lo: Sequence[int], hi: Sequence[int], *, dimension: str | None = None) -> np.ndarray:
        """Read a box of blocks."""
        return self._world.get_blocks(lo, hi, dimension=dimension or self.players[0].dimension)

    def entities(self, *, dimension: str | None = None) -> list[EntityView]:
        """List the entities but the players."""
        return self._world.entities(dimension=dimension or self.players[0].dimension)


def around_player(world: WorldView) -> WorldView:
    """Return a `WorldAround`, typed as the `WorldView` that skills take."""
    return cast(WorldView, WorldAround(world))
