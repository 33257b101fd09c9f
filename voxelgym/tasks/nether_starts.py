"""The kernel that searches for starts in the Nether ahead of `restart_worlds`. It cannot change a trajectory.

A start takes a few hundred tries, and now and then thousands. On a GPU the whole batch would wait for the one thread
that restarts a world, so here a team makes the tries side by side.
"""

from voxelgym.jit import barrier, lanes, rule, teams
from voxelgym.sim.rng import set_seed
from voxelgym.sim.scenario.nether_start import skip_failing_tries
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.shard import Shard
from voxelgym.state.task import Site
from voxelgym.state.world import World
from voxelgym.tasks.levels import settle_seed


@rule
def _starts_in_nether(w: World) -> bool:
    """Return whether `start_episode` will call `build_nether_start`."""
    is_wanted = has_dimensions(w) and (w.task.site == Site.NETHER or w.task.site == Site.FORTRESS)
    return is_wanted and not w.map.has_spawn and len(w.task.maze) == 0


@rule
def find_nether_starts(shard: Shard) -> None:
    """Kernel: settle the seed of each world that is about to restart in the Nether, and set its `start_try`."""
    for offset in teams(shard.count):
        world = shard.first + offset
        if shard.restart[world] and _starts_in_nether(shard.worlds[world]):
            for _ in lanes(1):
                settle_seed(shard, world)
                set_seed(shard.worlds[world], shard.seed[world])
            barrier()
            skip_failing_tries(shard.worlds[world])
