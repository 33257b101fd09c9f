"""The part of a world's state that belongs to users' tick rules (`voxelgym.ext`)."""

from typing import Annotated

from voxelgym.jit import Array, Struct, f64, i64, struct

STATE_SIZE = 16


@struct
class ExtensionState(Struct):
    """What tick rules keep for a world. It is all zeros at the start of an episode."""

    spent: i64  # effort that their changes have cost and that has not come back yet: see extensions/budget.py
    values: Annotated[Array[f64], STATE_SIZE]  # of `ext.get_state` and `ext.set_state`
