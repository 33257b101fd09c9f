"""The base class of the live views of worlds, players, entities and containers."""

from typing import Any

from voxelgym.batch.batch import Batch
from voxelgym.batch.coordinates import checked_dimension
from voxelgym.content.content_set import ContentSet
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import World


class View:
    """Refers to one world of a batch, and looks it up on each use: pools move as they grow, and a GPU's is a copy."""

    __slots__ = ("_batch", "_index")

    def __init__(self, batch: Batch, index: int) -> None:
        self._batch, self._index = batch, index

    @property
    def _world(self) -> World:
        return self._batch.on_host(self._index)[0]

    @property
    def _content(self) -> ContentSet:
        return self._batch.config.content

    def _dimension(self, name: Any) -> int:
        """Return the Dimension that a user has named, or raise ValueError if this world does not have it."""
        if type(name) is str and name == "overworld":
            return Dimension.OVERWORLD
        return checked_dimension(name, self._world.task.dimensions)

    def _make_room(self) -> None:
        """Grow the world's pools if needed. Call it after adding to one, since a step assumes spare capacity."""
        _, memory, index = self._batch.on_host(self._index)
        memory.make_room(index)
