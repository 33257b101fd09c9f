"""`SceneCall`, the argument of the kernels of a batched scene call. `batch/scene_calls.py` fills it."""

from enum import IntEnum
from typing import Annotated

from voxelgym.jit import Array, Pool, Struct, flag, i32, i64, rule, struct
from voxelgym.state.shard import Vector
from voxelgym.state.world import World


class Operation(IntEnum):
    """The public method that a call comes from."""

    SET_BLOCKS = 0
    BLOCKS_AT = 1
    SPAWN = 2
    GIVE = 3
    TELEPORT = 4


class Problem(IntEnum):
    """Why a row is refused."""

    NONE = 0
    VALUE = 1  # a number is out of range, or is not an id
    OUTSIDE = 2  # the cell is outside classic terrain
    FULL = 3  # the world can hold no more edits or entities


@struct
class Row(Struct):
    """The integers of one row of a call. Those that the call does not take are 0."""

    world: i64  # an index into SceneCall.worlds
    agent: i64  # an index into World.players
    x: i64  # a cell, in local x
    y: i64
    z: i64
    id: i64  # a Block, an Item or a Kind
    amount: i64  # a block's data value, or a number of items
    dimension: i64  # the Dimension of the cell or the position


@struct
class Refusal(Struct):
    """The first bad row of the first call that has been refused since the host last looked."""

    problem: i64  # a Problem; NONE if no call has been refused
    operation: i64  # an Operation
    number: i64  # of the row in its call
    item: i64  # this and the next are copied from the SceneCall
    count: i64
    row: Row
    position: Vector


@struct
class SceneCall(Struct):
    """The rows of one call, with its results and its scratch memory, which start as zeros."""

    operation: i64  # an Operation
    item: i64  # for SPAWN: the Item of every new entity, or 0
    count: i64  # for SPAWN: the size of its stack, or its experience points
    keeps_dimension: flag  # for TELEPORT: `check_rows` sets each Row.dimension to that of its player
    may_pause: flag  # a world whose pools run short stops early, and the host then grows them
    resuming: flag  # only the rows that `left` counts are to be applied
    bad_rows: Annotated[Array[i32], 1]  # if there is any, no row is applied
    worlds: Pool[World]  # all of the batch's
    allowed: Pool[flag]  # by id: Row.id may be this; empty if the call takes no ids
    rows: Pool[Row]  # (rows,)
    positions: Pool[Vector]  # (rows,) for SPAWN and TELEPORT, in local x, and otherwise empty
    order: Pool[i64]  # (rows,): the rows' numbers, sorted by world and then by number; empty for BLOCKS_AT
    problems: Pool[i64]  # (rows,): the Problem of each; if there is none, scratch memory for SET_BLOCKS
    results: Pool[i64]  # (rows,): the blocks read, or the items that fitted; scratch memory for SET_BLOCKS
    left: Pool[i64]  # (worlds,): how many of the world's rows wait for its pools to grow
    refusal: Pool[Refusal]  # (1,), which outlives the call


@struct
class PoolUse(Struct):
    """How full one world's pools are."""

    counts: Annotated[Array[i64], 5]  # the elements in use, in the order of GROWING_POOLS
    spare: Annotated[Array[i64], 5]  # how many can be added before the world needs more capacity; may be negative


@struct
class PoolSurvey(Struct):
    """The argument of the `survey_pools` kernel."""

    least: Annotated[Array[i64], 5]  # a pool counts as holding at least this many elements
    kept: Annotated[Array[i64], 5]  # the room that is kept for users' tick rules, and so is not spare
    worlds: Pool[World]
    uses: Pool[PoolUse]  # (worlds,): the output


@rule
def _first_place_from(call: SceneCall, world: int) -> int:
    low, high = 0, len(call.order)
    while low < high:
        middle = (low + high) >> 1
        if call.rows[call.order[middle]].world < world:
            low = middle + 1
        else:
            high = middle
    return low


@rule
def places_of(call: SceneCall, world: int) -> tuple[int, int]:
    """Return the indices (first, end) of the part of `call.order` that lists one world's rows."""
    return _first_place_from(call, world), _first_place_from(call, world + 1)


@rule
def places_left(call: SceneCall, world: int) -> tuple[int, int]:
    """Return what `places_of` does, without the rows that have been applied."""
    first, end = places_of(call, world)
    return end - call.left[world] if call.resuming else first, end
