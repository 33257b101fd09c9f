"""The [shuffle] section of a task, as the kernels read it. A draw is a function of the seed, so worlds store none."""

from typing import Annotated

from voxelgym.content.ids import ITEM_IDS
from voxelgym.jit import Array, Struct, flag, table, u8, u16

MAX_GROUPS = 16
MAX_GROUP_SIZE = 32
NO_GROUP = 0


@table
class ShuffleGroup(Struct):
    """Items that are permuted among themselves in each episode."""

    count: u8  # entries of `items` in use
    items: Annotated[Array[u16], MAX_GROUP_SIZE]


@table
class Shuffle(Struct):
    """All the groups of a task. The first three arrays are by item id."""

    is_hidden: Annotated[Array[flag], ITEM_IDS]  # its recipe depends on the episode
    product_group: Annotated[Array[u8], ITEM_IDS]  # 1 + the index of the group that it trades recipes in, or NO_GROUP
    ingredient_group: Annotated[Array[u8], ITEM_IDS]  # the same for the group that it trades places in, as ingredient
    groups: Annotated[Array[ShuffleGroup], MAX_GROUPS]
