"""Turns the arguments of a batched scene call into columns, and a row that a kernel has refused into an error.

The host checks only shapes, types and names. The kernels check the values, since those may be on a GPU.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from voxelgym.api.step_results import to_numpy
from voxelgym.batch.batch import Batch
from voxelgym.batch.coordinates import checked_cell, checked_dimension, checked_position
from voxelgym.batch.spawning import WORLD_IS_FULL, checked_load
from voxelgym.content.ids import is_member_type, lookup, member_name
from voxelgym.content.tables import DATA_VALUES
from voxelgym.errors import check_int, is_sequence, scalar
from voxelgym.sim.scenes.checks import MAX_GIVEN
from voxelgym.state.dimensions import DIMENSION_NAMES, Dimension
from voxelgym.state.scene_call import Operation, Problem, Refusal
from voxelgym.state.world import BORDER, CLASSIC_HEIGHT, CLASSIC_SIDE, HEIGHT, MAX_EDITS

_TRIPLES = ("cell", "position")  # the columns that have an (x, y, z) in each row


def ids_of(batch: Batch, operation: Operation) -> Any:
    """Return the batch's enum of the blocks, kinds or items that an operation takes, or None if it takes none."""
    content = batch.config.content
    enums = {Operation.SET_BLOCKS: content.Block, Operation.SPAWN: content.Kind, Operation.GIVE: content.Item}
    return enums.get(operation)


def allowed_ids(batch: Batch, operation: Operation, item: Any, count: Any) -> np.ndarray | None:
    """Return a bool for each id: whether a row may have it. For `spawn`, that depends on `item` and `count`."""
    if (enum := ids_of(batch, operation)) is None:
        return None
    allowed = np.zeros(max(enum) + 1, bool)
    if operation != Operation.SPAWN:
        allowed[np.fromiter(enum, np.int64)] = True
        return allowed
    for kind in enum:
        with suppress(ValueError):
            checked_load(batch.config.content, batch.config.options.dimensions, kind, item, count)
            allowed[kind] = True
    return allowed


def _row_error(operation: Operation, number: int, reason: object) -> ValueError:
    return ValueError(f"Row {number} of {operation.name.lower()}(): {reason}")


def _looked_up(enum: Any, operation: Operation, values: Any) -> Any:
    """Replace names by ids, looking each up once. Arrays of numbers are left for the kernel to check."""
    if not is_sequence(values):
        return int(lookup(enum, values))
    if hasattr(values, "dtype") and getattr(values.dtype, "kind", "i") not in "UOT":
        return values
    values = values.tolist() if hasattr(values, "tolist") else list(values)
    kinds = set(map(type, values))
    if any(map(is_member_type, kinds - {enum})):
        values = list(map(member_name, values))
    elif not any(issubclass(kind, str) for kind in kinds):
        return values
    ids = dict.fromkeys((value for value in values if isinstance(value, str)), 0)
    for name in ids:
        try:
            ids[name] = int(lookup(enum, name))
        except ValueError as error:
            raise _row_error(operation, values.index(name), error) from None
    return [ids[value] if isinstance(value, str) else value for value in values]


def _host_array(what: str, column: str, value: Any) -> np.ndarray:
    """Return an argument as int64, or as float64 for positions."""
    try:
        array = to_numpy(list(value) if is_sequence(value) and not hasattr(value, "ndim") else scalar(value))
    except ValueError:
        raise ValueError(f"The rows of {what} must all have the same shape, unlike {value!r:.80}.") from None
    if array.shape == (0,):
        array = np.zeros((0, 3) if column in _TRIPLES else 0, np.int64)
    elif not array.size:  # NumPy makes empty arrays of floats
        array = np.zeros(array.shape, np.int64)
    if column == "position" and array.dtype.kind in "iuf":
        return array.astype(np.float64)
    if array.dtype.kind not in "iu" or (array.dtype == np.uint64 and (array >> np.uint64(63)).any()):
        wanted = "numbers" if column == "position" else "integers that fit in an int64"
        raise ValueError(f"{what} must be {wanted}, not {value!r:.80} of type {array.dtype}.")
    return array.astype(np.int64, copy=False)


def _device_tensor(what: str, column: str, tensor: Any) -> Any:
    kind = str(tensor.dtype)
    if "uint64" in kind or not ("int" in kind or (column == "position" and "float" in kind)):
        wanted = "numbers" if column == "position" else "integers that fit in an int64"
        raise ValueError(f"{what} must be {wanted}, not a tensor of type {kind}.")
    return tensor


def _world_indices(batch: Batch, worlds: Any) -> Any:
    """Replace None, or a mask, by the indices that it stands for."""
    if worlds is None:
        return np.arange(batch.count)
    if not is_sequence(worlds):
        return worlds
    # Only a list is iterated: `iter` on a tensor makes an object for each of its rows.
    if "bool" not in str(worlds.dtype if hasattr(worlds, "dtype") else type(next(iter(worlds), 0))):
        return worlds
    if (mask := to_numpy(worlds)).dtype != bool or mask.shape != (batch.count,):
        raise ValueError(f"A mask of worlds must be {batch.count} bools, not {mask.dtype} of shape {mask.shape}.")
    return np.flatnonzero(mask)


def checked_columns(
    batch: Batch, operation: Operation, arguments: Mapping[str, tuple[str, Any]]
) -> tuple[int, dict[str, Any]]:
    """Return the number of rows, and the columns. `arguments` has the user's name and value for each column."""
    columns, lengths = {}, {}
    for column, (what, value) in arguments.items():
        value = _world_indices(batch, value) if column == "world" else value
        value = value.detach() if hasattr(value, "detach") else value
        if batch.backend.holds(value):
            array = _device_tensor(what, column, value)
        else:
            enum = {"id": ids_of(batch, operation), "dimension": Dimension}.get(column)
            value = _looked_up(enum, operation, value) if enum else value
            array = _host_array(what, column, value)
        shape, one = tuple(array.shape), (3,) if column in _TRIPLES else ()
        if shape != one:
            if shape[1:] != one or not shape:
                wanted = "(K, 3), or be one (x, y, z)" if one else "(K,), or be one value"
                raise ValueError(f"{what} must have the shape {wanted} for all K rows, not {shape}.")
            lengths[what] = shape[0]
        columns[column] = array
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{what} has {length:,}" for what, length in lengths.items())
        raise ValueError(f"The arguments of {operation.name.lower()}() must have the same number of rows: {found}.")
    return next(iter(lengths.values()), 1), columns


def _check_values(batch: Batch, refusal: Refusal) -> None:
    """Raise the error that the views would, if one of a row's values is invalid."""
    row, at, operation = refusal.row, refusal.position, Operation(refusal.operation)
    check_int("A world's index", row.world, 0, batch.count - 1)
    check_int("An agent's index", row.agent, 0, batch.players - 1)
    writes, has_dimensions = operation == Operation.SET_BLOCKS, batch.config.options.dimensions
    name = DIMENSION_NAMES[check_int("A dimension's number", row.dimension, 0, len(Dimension) - 1)]
    dimension, heights = checked_dimension(name, has_dimensions), (0, HEIGHT - 1) if writes else (-BORDER, BORDER)
    checked_cell("The cell", (row.x, row.y, row.z), *heights, dimension)
    check_int("data" if writes else "count", row.amount, 0, DATA_VALUES - 1 if writes else MAX_GIVEN)
    found = lookup(enum, row.id) if (enum := ids_of(batch, operation)) else None
    if operation == Operation.SPAWN:
        checked_load(batch.config.content, has_dimensions, found, refusal.item or None, refusal.count)
    if operation in (Operation.SPAWN, Operation.TELEPORT):
        checked_position((at.x, at.y, at.z), dimension)


def explain(batch: Batch, refusal: Refusal) -> ValueError:
    """Return the error for a row that a kernel has refused."""
    row, operation = refusal.row, Operation(refusal.operation)
    try:
        _check_values(batch, refusal)
    except ValueError as error:
        return _row_error(operation, refusal.number, error)
    if refusal.problem == Problem.OUTSIDE:
        size = f"{CLASSIC_SIDE} wide and {CLASSIC_HEIGHT} high"
        reason = f"{row.x, row.y, row.z} is outside classic terrain, which is {size}."
    elif operation == Operation.SPAWN:
        reason = f"World {row.world} has no room for it. {WORLD_IS_FULL}"
    else:
        reason = f"World {row.world} has no room for it. A world holds {MAX_EDITS:,} edits."
    return _row_error(operation, refusal.number, reason)
