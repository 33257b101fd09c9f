"""The part of a world's state that only an env with content packs has."""

from typing import Annotated

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.jit import Array, Struct, i64, struct
from voxelgym.state.events import PlacedCounts


@struct
class PackState(Struct):
    """What `WorldState.ledger` and `Score.reached` keep for built-in blocks, for those of packs, by id - BLOCK_IDS."""

    ledger: PlacedCounts
    reached: Annotated[Array[i64], BLOCK_IDS]  # bit p is set if player p has touched the block in this episode
