"""What the live views share."""

from voxelgym.batch.batch import Batch
from voxelgym.state.world import World


class View:
    """It holds no address, but finds its world at each use: pools move as they grow, and a GPU's world is a copy."""

    __slots__ = ("_batch", "_index")

    def __init__(self, batch: Batch, index: int) -> None:
        self._batch, self._index = batch, index

    @property
    def _world(self) -> World:
        return self._batch.on_host(self._index)[0]

    def _make_room(self) -> None:
        """Call it after adding to a pool, since a step counts on finding room to spare."""
        _, memory, index = self._batch.on_host(self._index)
        memory.make_room(index)
