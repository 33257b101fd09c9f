"""Block light for the camera: a flood fill of a cube of 64 cells a side round the eyes.

The result is kept for each agent, and is flooded again only when the cube moves or the cached terrain changes. A row of
64 cells along x is one 64-bit word, so a step of the flood is a few shifts for a whole row. A row's light levels are
four such words: one bit plane for each bit of the level.

In the overworld only the heights near an indexed source or deep lava are flooded. Beyond it any block may shine, so the
whole cube is, by dimension_light.py.
"""

from voxelgym.content.tables import OPAQUE
from voxelgym.jit import barrier, floor, lanes, rule, team, teams
from voxelgym.sensors.camera.dimension_light import LEVEL_BITS, flood_dimension
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.block_index import has_indexed_blocks, indexed_block, indexed_blocks_in
from voxelgym.sim.world.block_light import deep_lava_level
from voxelgym.sim.world.blocks import find_section
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.edits import cell_index
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.state.shard import LIGHT_VOLUME_ROWS, LIGHT_VOLUME_SIDE, LightFloodScratch, LightVolume, Shard, agent_of
from voxelgym.state.world import HEIGHT, World

BLOCK_LIGHT_REACH = (
    LIGHT_VOLUME_SIDE // 2 - 8
)  # the cube extends at least this many blocks from the eyes along each axis


@rule
def block_light_at(cube: LightVolume, x: int, y: int, z: int) -> int:
    """Return the block light, from 0 to 15, at a cell in world coordinates. Outside the cube it is 0."""
    x, z = x - cube.x, z - cube.z
    if not cube.bottom <= y < cube.top or (x | z) & -LIGHT_VOLUME_SIDE:
        return 0
    at, level = LEVEL_BITS * ((y - cube.bottom) * LIGHT_VOLUME_SIDE + z), 0
    for bit in range(LEVEL_BITS):
        level |= (cube.levels[at + bit] >> x & 1) << bit
    return level


@rule
def _cube_corner(eye: float) -> int:
    """Return the cube's lowest coordinate along one axis.

    The cube is four whole sections wide: those within BLOCK_LIGHT_REACH of the eyes, which the camera keeps in the
    cache.
    """
    return (floor(eye) + 8 & ~15) - LIGHT_VOLUME_SIDE // 2


@rule
def _find_heights(w: World, cube: LightVolume) -> None:
    """Set the cube's `bottom` and `top` to the heights that a source in it can light. Usually that is none."""
    floor_y, ceiling = min(max(cube.y, 0), HEIGHT), min(max(cube.y + LIGHT_VOLUME_SIDE, 0), HEIGHT)
    if is_cell_beyond_overworld(cube.x):
        cube.bottom, cube.top = floor_y, ceiling
        return
    lava_y = deep_lava_level(w.task.terrain)
    bottom, top = (0, lava_y + FULL_LIGHT) if floor_y <= lava_y else (HEIGHT, 0)
    for chunk in range(16 if has_indexed_blocks(w) else 0):
        run = indexed_blocks_in(w, cube.x + 16 * (chunk & 3), cube.z + 16 * (chunk >> 2), floor_y, ceiling)
        for number in range(run[0]):
            _, y, _, block = indexed_block(w, run, number)
            emits = w.content.blocks[block].emits
            if emits > 0:
                bottom, top = min(bottom, y - emits + 1), max(top, y + emits)
    cube.bottom = max(bottom, floor_y)
    cube.top = max(min(top, ceiling), cube.bottom)


@rule
def _read_row(w: World, cube: LightVolume, flood: LightFloodScratch, row: int) -> None:
    """Record which cells of a row let light through and which are sources, and give each source its own level."""
    y, z, passable, sources = cube.bottom + row // LIGHT_VOLUME_SIDE, cube.z + row % LIGHT_VOLUME_SIDE, 0, 0
    for bit in range(LEVEL_BITS):
        cube.levels[LEVEL_BITS * row + bit] = 0
    for start in range(0, LIGHT_VOLUME_SIDE, 16):
        cells, first = w.sections[find_section(w, cube.x + start, y, z)].cells, cell_index(0, y, z)
        for x in range(16):
            block = w.content.blocks[cells[first + x]]
            passable |= int(block.opacity != OPAQUE) << (start + x)
            if block.emits > 0:
                sources |= 1 << (start + x)
                for bit in range(LEVEL_BITS):
                    cube.levels[LEVEL_BITS * row + bit] |= (block.emits >> bit & 1) << (start + x)
    flood.passable[row], flood.sources[row] = passable, sources
    flood.reached[row] = flood.reached[LIGHT_VOLUME_ROWS + row] = 0


@rule
def _spread_row(cube: LightVolume, flood: LightFloodScratch, row: int, rows: int, level: int) -> None:
    """Give `level` to a row's unlit cells that are next to brighter ones, and start the sources of that level.

    `flood.reached` is double-buffered: its two halves take turns to be read and written.
    """
    at = (level & 1) * LIGHT_VOLUME_ROWS + row
    old = flood.reached[at]
    near = old << 1 | old >> 1
    near |= flood.reached[at - 1] if row % LIGHT_VOLUME_SIDE > 0 else 0
    near |= flood.reached[at + 1] if row % LIGHT_VOLUME_SIDE < LIGHT_VOLUME_SIDE - 1 else 0
    near |= flood.reached[at - LIGHT_VOLUME_SIDE] if row >= LIGHT_VOLUME_SIDE else 0
    near |= flood.reached[at + LIGHT_VOLUME_SIDE] if row + LIGHT_VOLUME_SIDE < rows else 0
    lit, starting = near & flood.passable[row] & ~old, flood.sources[row] & ~old
    if lit | starting:
        for bit in range(LEVEL_BITS):
            plane, wanted = cube.levels[LEVEL_BITS * row + bit], -(level >> bit & 1)
            starting &= ~(plane ^ wanted)
            cube.levels[LEVEL_BITS * row + bit] = plane & ~lit | wanted & lit
    flood.reached[at ^ LIGHT_VOLUME_ROWS] = old | lit | starting


@rule
def _refresh(w: World, cube: LightVolume, flood: LightFloodScratch, x: int, y: int, z: int) -> None:
    """Flood the cube whose lowest corner is (x, y, z), unless it is up to date. The whole team must call this."""
    stale = cube.revision != w.cache.revision or cube.x != x or cube.y != y or cube.z != z
    barrier()
    if not stale:
        return
    for _ in lanes(1):
        cube.x, cube.y, cube.z, cube.revision = x, y, z, w.cache.revision
        _find_heights(w, cube)
    barrier()
    rows = (cube.top - cube.bottom) * LIGHT_VOLUME_SIDE
    if is_cell_beyond_overworld(x):
        flood_dimension(w, cube, flood, rows)
        return
    for row in lanes(rows):
        _read_row(w, cube, flood, row)
    for level in range(FULL_LIGHT if rows else 0, 0, -1):
        barrier()
        for row in lanes(rows):
            _spread_row(cube, flood, row, rows, level)
    barrier()


@rule
def flood_light(shard: Shard) -> None:
    """Kernel: bring each agent's cube of block light up to date, in the active worlds."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            w = shard.worlds[world]
            body = w.entities[player]
            x, y, z = _cube_corner(body.x), _cube_corner(eye_y(w, body)), _cube_corner(body.z)
            _refresh(w, shard.glows[agent], shard.floods[team()], x, y, z)
