"""The batched scene calls, which the single, vector and PettingZoo envs share."""

import functools
import weakref
from typing import Any

import numpy as np

from voxelgym.api.base_env import TaskInterface
from voxelgym.api.scene_rows import allowed_ids, checked_columns, explain, ids_of
from voxelgym.api.step_results import to_numpy
from voxelgym.batch.locking import synchronized
from voxelgym.content.ids import lookup
from voxelgym.errors import check_int
from voxelgym.sim.scenes.checks import MAX_GIVEN
from voxelgym.state.scene_call import Operation, SceneCall

SCENE_CALLS = tuple(operation.name.lower() for operation in Operation)


@synchronized
class SceneEditing(TaskInterface):
    """Edits and reads many worlds in one call. Each call has K rows, which take effect in order."""

    def set_blocks(self, worlds: Any, cells: Any, blocks: Any, data: Any = 0, *, dimension: Any = "overworld") -> None:
        """Set K blocks, as `WorldView.set_block` would for each row in turn.

        Each argument has K rows, or is one value for all of them. On CUDA any may be a tensor on the device. The call
        then does not wait for the GPU, so the error of a bad row is raised by a later step.

        Args:
            worlds: World indices, of shape (K,); or a bool mask of the worlds, or None for all. A single env's is 0.
            cells: Integer (x, y, z), of shape (K, 3), with y from 0 to 127.
            blocks: Names or ids of blocks, of shape (K,).
            data: Their data values, from 0 to 15, of shape (K,).
            dimension: "overworld", "nether" or "end", or its index in the `dimension` sensor; or one for each row.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An argument or a row is invalid, or a world cannot store so many edits. Nothing has changed.
        """
        columns = {"cell": ("cells", cells), "id": ("blocks", blocks), "amount": ("data", data)}
        self._run_rows(SceneCall(Operation.SET_BLOCKS), worlds, **columns, dimension=("dimension", dimension))

    def blocks_at(self, worlds: Any, cells: Any, *, dimension: Any = "overworld") -> Any:
        """Read K blocks. Above and below the world there is air.

        Args:
            worlds: As for `set_blocks`.
            cells: Integer (x, y, z), of shape (K, 3), or one for all rows.
            dimension: As for `set_blocks`.

        Returns:
            The int64 block ids, of shape (K,): a NumPy array, or a torch tensor on CUDA.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An argument or a row is invalid.
        """
        call = SceneCall(Operation.BLOCKS_AT)
        return self._run_rows(call, worlds, cell=("cells", cells), dimension=("dimension", dimension))

    def spawn(
        self,
        worlds: Any,
        kind: Any,
        positions: Any,
        *,
        item: str | int | None = None,
        count: int = 1,
        dimension: Any = "overworld",
    ) -> None:
        """Add K entities, as `WorldView.spawn` would for each row in turn.

        Args:
            worlds: As for `set_blocks`.
            kind: The name or id of a `Kind`, such as "pig", or one for each row.
            positions: The (x, y, z) of the centre of the feet, of shape (K, 3), or one for all rows.
            item: For all rows: the item of a dropped stack or a falling block, or a sheep's wool or a pig's saddle.
            count: For all rows: the number of items in a dropped stack, or the experience points in an orb.
            dimension: As for `set_blocks`.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An argument or a row is invalid, or a world has no room for its entities. Nothing has changed.
        """
        held = 0 if item is None else lookup(ids_of(self._batch, Operation.GIVE), item)
        call = SceneCall(Operation.SPAWN, held, check_int("count", count, 1, MAX_GIVEN))
        columns = {"id": ("kind", kind), "position": ("positions", positions), "dimension": ("dimension", dimension)}
        self._run_rows(call, worlds, **columns)

    def give(self, worlds: Any, item: Any, counts: Any = 1, *, agents: Any = 0) -> Any:
        """Add items to K inventories, as `PlayerView.give` would for each row in turn. They count towards rewards.

        Args:
            worlds: As for `set_blocks`.
            item: An item's name or id, or one for each row.
            counts: How many to add, or a number for each row.
            agents: The index of a player in its world, or one for each row.

        Returns:
            How many fitted, as int64 of shape (K,): a NumPy array, or a torch tensor on CUDA.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An argument or a row is invalid. Nothing has changed.
        """
        call = SceneCall(Operation.GIVE)
        return self._run_rows(call, worlds, id=("item", item), amount=("counts", counts), agent=("agents", agents))

    def teleport(self, worlds: Any, positions: Any, *, agents: Any = 0, dimension: Any = None) -> None:
        """Move K players, as setting `PlayerView.pos` would for each row in turn. That ends any fall or ride.

        Args:
            worlds: As for `set_blocks`.
            positions: The (x, y, z) of the centre of the feet, of shape (K, 3), or one for all rows.
            agents: The index of a player in its world, or one for each row.
            dimension: As for `set_blocks`, or None to leave each player in the dimension that it is in.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: An argument or a row is invalid. Nothing has changed.
        """
        call = SceneCall(Operation.TELEPORT, keeps_dimension=dimension is None)
        columns = {} if dimension is None else {"dimension": ("dimension", dimension)}
        self._run_rows(call, worlds, position=("positions", positions), agent=("agents", agents), **columns)

    def _run_rows(self, call: SceneCall, worlds: Any, **arguments: tuple[str, Any]) -> Any:
        """Run a call. `arguments` has the user's name and value for each column but the worlds."""
        batch, operation = self._batch, Operation(call.operation)
        self._require_start(f"{operation.name.lower()}()")
        count, columns = checked_columns(batch, operation, {"world": ("worlds", worlds)} | arguments)
        if count == 0:
            return batch.backend.zeros([0], np.int64)
        allowed = allowed_ids(batch, operation, call.item or None, call.count)
        return batch.scene_calls().run(call, count, columns, allowed, functools.partial(explain, weakref.proxy(batch)))


def call_as_single_env(envs: SceneEditing, name: str, world: int, /, worlds: Any, *args: Any, **kwargs: Any) -> Any:
    """Make a scene call on one world of a batch, with the arguments of a single env, whose only world is 0."""
    own = to_numpy(0 if worlds is None else worlds)
    if own.size and (own.dtype.kind not in "iu" or own.any()):
        raise ValueError(
            f"Each env has only world 0, so worlds cannot be {worlds!r:.80}. "
            f"To choose among a batch's worlds, call {name}() on the VoxelVectorEnv itself."
        )
    return getattr(envs, name)(np.full(own.shape, world), *args, **kwargs)
