"""Proposes places in the biomes that an episode may start in, directly enough that a reset needs only a few tries."""

from voxelgym.content.ids import Biome
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.rng import RngStream, randint, rng_cell
from voxelgym.sim.worldgen.biome_map import (
    BEACH_EDGE,
    BIOME_BITS,
    RIVER_EDGE,
    RIVER_WATER,
    ROW_SPACING,
    SPACING,
    biome_sample,
    hexagon_shape,
    noise_fields,
)
from voxelgym.sim.worldgen.biome_trees import biome_tree_on
from voxelgym.sim.worldgen.plants import TREE_GRID, spot_in_square
from voxelgym.sim.worldgen.settings import sea_level
from voxelgym.state.world import World

NO_GROUND = -1
_FARTHEST = 24  # hexagons from the origin
_SCATTER = 40  # blocks from a hexagon's middle, which keeps a start well inside it
_SPAN = 512  # blocks along x in which to look for a shore


@rare_rule
def _is_inland(w: World, biome: int, x: int, z: int) -> bool:
    """Return which side a place is on of the line that runs along the dry strip of the ocean, a beach or a river."""
    fields = noise_fields(w, x, z, sea_level(w))
    if biome == Biome.RIVER:
        return fields[3] > 0.5 * (RIVER_WATER + RIVER_EDGE)
    return fields[2] > (0.0 if biome == Biome.OCEAN else 0.4 * BEACH_EDGE)


@rule
def _shore_from(w: World, biome: int, x: int, z: int) -> tuple[int, bool]:
    """Return an x, east of this one, at which the line of `_is_inland` is crossed, and whether bisection found one."""
    side, step = _is_inland(w, biome, x, z), _SPAN
    if _is_inland(w, biome, x + step, z) == side:
        return x, False
    while step > 1:
        step >>= 1
        x += step if _is_inland(w, biome, x + step, z) == side else 0
    return x + int(not side), True


@optional
@rule
def propose_start(w: World, attempt: int) -> tuple[int, int, int]:
    """Return an x, the y of the ground and a z, for try number `attempt`.

    The y is NO_GROUND unless the place is dry, and in one of the task's `start_biomes`.
    """
    wanted, radius = w.task.start_biomes, min(1 + attempt // 2, _FARTHEST)
    along, across = rng_cell(w, RngStream.START, attempt, 0, 0), rng_cell(w, RngStream.START, attempt, 1, 0)
    i, k = randint(along, -radius, radius), randint(across, -radius, radius)
    x = floor(SPACING * (i - 0.5 * k)) + randint((along & 0xFFFF) << 16, -_SCATTER, _SCATTER)
    z = floor(ROW_SPACING * k) + randint((across & 0xFFFF) << 16, -_SCATTER, _SCATTER)
    found = wanted >> (hexagon_shape(w, i, k) & BIOME_BITS) & 1 == 1
    for biome in (Biome.OCEAN, Biome.RIVER, Biome.BEACH):
        if wanted == 1 << biome and not found and (biome != Biome.BEACH or w.task.generator[0].has_ocean):
            x, found = _shore_from(w, biome, x, z)
    if not found:
        return x, NO_GROUND, z
    ground, surface, _ = biome_sample(w, x, z)
    return x, ground if ground >= sea_level(w) and wanted >> (surface & BIOME_BITS) & 1 else NO_GROUND, z


@optional
@rule
def has_biome_tree_nearby(w: World, x: int, z: int) -> bool:
    """Return whether a tree, and not just a bush, stands in the grid square of (x, z) or in the eight around it."""
    for square in range(9):
        root_x, root_z, bits = spot_in_square(w, x // TREE_GRID + square % 3 - 1, z // TREE_GRID + square // 3 - 1)
        ground, surface, _ = biome_sample(w, root_x, root_z)
        if biome_tree_on(w, root_x, root_z, ground, surface, bits)[1] > 2:
            return True
    return False
