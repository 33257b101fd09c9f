"""Dungeon generation: rooms of mossy cobblestone with a mob spawner and a chest.

Each lies inside one section. Caves cut through the walls. A chunk that has part of a stronghold has none.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import rule
from voxelgym.sim.rng import RngStream, randint, rng_terrain
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.saved_map import saved_chunk
from voxelgym.sim.worldgen.heightmap import ground_height
from voxelgym.sim.worldgen.settings import has_hills
from voxelgym.sim.worldgen.stronghold_plan import may_have_stronghold
from voxelgym.sim.worldgen.strongholds import has_stronghold_piece
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.world import World

NO_DUNGEON = -1  # in place of the spawner's y
HALF_SIDE, ROOF = 4, 4  # blocks from the spawner to the walls and to the ceiling; the floor is just under it
CHEST_OFFSET = 3  # blocks from the spawner, along +z
_ODDS = 40  # one chunk in this many has a dungeon, if its ground is high enough
_MIN_DEPTH = 14  # the least depth of the ceiling below the ground

Dungeon = tuple[int, int, int]  # a dungeon, as the position of its spawner


@rule
def dungeon_in_chunk(w: World, x: int, z: int) -> Dungeon:
    """Return the position of the spawner in the chunk that holds (x, z). Its y is NO_DUNGEON if there is none."""
    bits = rng_terrain(w, RngStream.DUNGEONS, x >> 4, 0, z >> 4)
    has_dungeons = has_hills(w.task.terrain) and not is_cell_beyond_overworld(x)
    if not has_dungeons or randint(bits, 1, _ODDS) != 1 or saved_chunk(w, x, z) != NOT_SAVED:
        return 0, NO_DUNGEON, 0
    if may_have_stronghold(w, x, 0, z) and has_stronghold_piece(w, x, z):
        return 0, NO_DUNGEON, 0
    x, z = (x & ~15) + HALF_SIDE + (bits & 7), (z & ~15) + HALF_SIDE + (bits >> 3 & 7)
    y = 16 + 16 * (bits >> 6 & 1) + 1 + (bits >> 7 & 255) % (15 - ROOF)
    return x, y if y + ROOF + _MIN_DEPTH <= ground_height(w, x, z) else NO_DUNGEON, z


@rule
def is_over_dungeon(dungeon: Dungeon, x: int, z: int) -> bool:
    """Return whether (x, z) is within a dungeon's footprint, walls included."""
    return dungeon[1] != NO_DUNGEON and max(abs(x - dungeon[0]), abs(z - dungeon[2])) <= HALF_SIDE


@rule
def dungeon_block(dungeon: Dungeon, x: int, y: int, z: int, natural: int) -> int:
    """Return the block at a position once the dungeon is built, where the terrain alone would have `natural`."""
    dx, dy, dz = x - dungeon[0], y - dungeon[1], z - dungeon[2]
    if not is_over_dungeon(dungeon, x, z) or not -1 <= dy <= ROOF:
        return natural
    if dy == -1 or dy == ROOF:
        return Block.MOSSY_COBBLESTONE
    if max(abs(dx), abs(dz)) == HALF_SIDE:
        hollow = natural == Block.AIR or natural == Block.BROWN_MUSHROOM or natural == Block.RED_MUSHROOM
        return Block.AIR if hollow else Block.MOSSY_COBBLESTONE
    if dx != 0 or dy != 0:
        return Block.AIR
    return Block.MOB_SPAWNER if dz == 0 else Block.CHEST if dz == CHEST_OFFSET else Block.AIR
