"""The terrain's height map, from Perlin noise, and its layers: bedrock, stone, soil, sand, sea and lava."""

from voxelgym.content.ids import Block
from voxelgym.jit import floor, inline_rule, rare_rule, rule
from voxelgym.sim.rng import RngStream
from voxelgym.sim.worldgen.biome_map import LOWEST_GROUND, biome_sample
from voxelgym.sim.worldgen.maze import maze_pillar, pillar_block
from voxelgym.sim.worldgen.noise import perlin
from voxelgym.sim.worldgen.settings import factor
from voxelgym.state.generator import FLAT_GROUND, Setting
from voxelgym.state.task import Terrain
from voxelgym.state.world import CLASSIC_HEIGHT, CLASSIC_SIDE, HEIGHT, World

BEACH_HEIGHT = 1  # ground up to this far over sea level is sand
CLASSIC_GROUND = 42  # the y of the ground in Terrain.CLASSIC
SOIL_DEPTH = 4  # blocks of dirt or sand over the stone
TOP_LAVA = 10  # caves are filled with lava up to this height
SNOW_LINE = 94  # ground at least this high has a snow layer on it
_DEEP_SNOW = 99  # ground at least this high is a snow block
_HIGHEST_HILL = 116


@rule
def is_buildable(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a cell is inside the world: within its height and, for classic terrain, its sides."""
    if w.task.terrain == Terrain.CLASSIC:
        return 0 <= x < CLASSIC_SIDE and 0 <= y < CLASSIC_HEIGHT and 0 <= z < CLASSIC_SIDE
    return 0 <= y < HEIGHT


@rule
def _flat_ground(w: World, x: int, z: int) -> int:
    """Return the y of the ground in flat or classic terrain; -1 outside the classic world. A maze's walls count."""
    if w.task.terrain == Terrain.FLAT:
        return FLAT_GROUND + (maze_pillar(w, x, z)[2] if len(w.task.maze) else 0)
    return CLASSIC_GROUND if is_buildable(w, x, 0, z) else -1


@rule
def flat_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a block of flat or classic terrain."""
    if len(w.task.maze):
        return pillar_block(maze_pillar(w, x, z), y)
    if y > _flat_ground(w, x, z):
        return Block.AIR
    return Block.GRASS if w.task.terrain == Terrain.CLASSIC and y == CLASSIC_GROUND else Block.STONE


@inline_rule
def hill_height(w: World, x: int, z: int, relief: float) -> int:
    """Return the y of the ground in natural terrain: three octaves of noise round y = 64."""
    hills = 32.0 * perlin(w, RngStream.HILLS, x, z, 0.005) + 16.0 * perlin(w, RngStream.HILLS + 1, x, z, 0.01)
    height = 64 + floor(relief * (hills + 4.0 * perlin(w, RngStream.HILLS + 2, x, z, 0.05)) + 0.5)
    return min(max(height, LOWEST_GROUND), _HIGHEST_HILL)


@rare_rule
def ground_height(w: World, x: int, z: int) -> int:
    """Return the y of the highest block of generated ground at (x, z), before caves, for any Terrain."""
    if w.task.terrain == Terrain.NATURAL:
        return hill_height(w, x, z, factor(w, Setting.RELIEF))
    return biome_sample(w, x, z)[0] if w.task.terrain == Terrain.BIOMES else _flat_ground(w, x, z)


@rule
def cave_block(y: int) -> int:
    """Return what fills a cave at height y."""
    return Block.LAVA if y <= TOP_LAVA else Block.AIR


@rule
def layer_block(y: int, ground: int, sea: int) -> int:
    """Return the block of natural terrain at height y, before caves, ores and plants. `sea` is the sea level."""
    if y > ground:
        return Block.WATER if y <= sea else Block.AIR
    if y <= ground - SOIL_DEPTH:
        return Block.STONE if y > 0 else Block.BEDROCK
    if ground <= sea + BEACH_HEIGHT:
        return Block.SAND
    return Block.DIRT if y < ground else Block.GRASS if ground < _DEEP_SNOW else Block.SNOW
