"""Choosing the seed of a world's next episode, inside the kernel that restarts it."""

from voxelgym.jit import rule
from voxelgym.sim.rng import RngStream, next_seed, rng_seed
from voxelgym.state.levels import Level, SeedPool
from voxelgym.state.shard import Shard


@rule
def _draw_index(pool: SeedPool, level: Level) -> int:
    """Return a uniform index into the pool, by rejection sampling. It depends only on the key and the draw's number."""
    number, attempt = level.draws, 0
    level.draws += 1
    while True:
        high = rng_seed(level.draw_seed, RngStream.SEED_POOL, number, attempt, 0) & pool.mask_high
        low = rng_seed(level.draw_seed, RngStream.SEED_POOL, number, attempt, 1) & pool.mask_low
        if high < pool.last_high or (high == pool.last_high and low <= pool.last_low):
            return high << 32 | low
        attempt += 1


@rule
def settle_seed(shard: Shard, world: int) -> None:
    """Put the next episode's seed in `shard.seed`, and set `shard.reseed` so that it stays until the restart.

    That is the first there is of: the seed given to this reset, the one from `set_next_seeds`, a draw from the pool,
    and one derived from the last episode's.
    """
    level = shard.levels[world]
    if not shard.reseed[world]:
        if level.has_next_seed != 0:
            shard.seed[world] = level.next_seed
        elif len(shard.seed_pool) == 0:
            shard.seed[world] = next_seed(shard.worlds[world])
        else:
            pool = shard.seed_pool[0]
            index = _draw_index(pool, level)
            shard.seed[world] = shard.listed_seeds[index] if len(shard.listed_seeds) else pool.first + index * pool.step
    shard.reseed[world] = True


@rule
def choose_seed(shard: Shard, world: int) -> None:
    """Count a new episode, and put its seed in `shard.seed`."""
    settle_seed(shard, world)
    level = shard.levels[world]
    level.next_seed = level.has_next_seed = 0
    level.episodes += 1
