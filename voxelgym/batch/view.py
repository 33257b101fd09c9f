"""The base class of the live views of worlds, players, entities and containers."""

from voxelgym.batch.batch import Batch
from voxelgym.content.content_set import ContentSet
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

    def _make_room(self) -> None:
        """Grow the world's pools if needed. Call it after adding to one, since a step assumes spare capacity."""
        _, memory, index = self._batch.on_host(self._index)
        memory.make_room(index)
