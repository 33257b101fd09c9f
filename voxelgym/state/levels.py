"""The structs that choose the seed of each episode. They are not part of a world's state, so no hash covers them."""

from voxelgym.jit import Struct, i64, struct, table, u32


@struct
class Level(Struct):
    """Where one world stands in its sequence of episodes. Every field is an i64, so that the host sees a 2D array."""

    draw_seed: i64  # keys the draws from the seed pool
    draws: i64  # the number of draws made with that key
    next_seed: i64  # from `set_next_seeds`
    has_next_seed: i64  # 1 if the next episode is to use `next_seed`, or else 0
    episodes: i64  # the number of episodes that the world has started


@table
class SeedPool(Struct):
    """The option `seed_pool`. Its entry i is `first + i * step`, modulo 2 ** 64, unless the seeds are listed."""

    first: i64
    step: i64
    last_high: u32  # the two halves of the index of its last entry
    last_low: u32
    mask_high: u32  # the same for the least number of the form 2 ** n - 1 that is no less than that index
    mask_low: u32
