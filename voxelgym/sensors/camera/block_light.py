"""Block light for the camera, in a cube of 64 round the eyes. It is flooded again after a move or an edit.

A row of 64 cells along x is one word with a bit for each, so a step of the flood is a few shifts for a whole row.
"""

from voxelgym.content.tables import OPAQUE
from voxelgym.jit import barrier, floor, lanes, rule, team, teams
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.block_index import has_landmarks, landmark, landmarks_in
from voxelgym.sim.world.block_light import deep_lava_level
from voxelgym.sim.world.blocks import find_section
from voxelgym.sim.world.edits import cell_index
from voxelgym.sim.world.light import FULL_LIGHT
from voxelgym.state.shard import GLOW_ROWS, GLOW_SIDE, Flood, Glow, Shard, agent_of
from voxelgym.state.world import HEIGHT, World

GLOW_REACH = GLOW_SIDE // 2 - 8
_BITS = 4  # of a light level


@rule
def glow_at(glow: Glow, x: int, y: int, z: int) -> int:
    x, z = x - glow.x, z - glow.z
    if not glow.bottom <= y < glow.top or (x | z) & -GLOW_SIDE:
        return 0
    at, level = _BITS * ((y - glow.bottom) * GLOW_SIDE + z), 0
    for bit in range(_BITS):
        level |= (glow.levels[at + bit] >> x & 1) << bit
    return level


@rule
def _cube_corner(eye: float) -> int:
    """The cube is four whole sections wide: those within GLOW_REACH of the eyes, which the camera keeps resident."""
    return (floor(eye) + 8 & ~15) - GLOW_SIDE // 2


@rule
def _find_heights(w: World, glow: Glow) -> None:
    """Narrows the flood to the heights that a source in the cube can light; to none, most of the time."""
    floor_y, ceiling = min(max(glow.y, 0), HEIGHT), min(max(glow.y + GLOW_SIDE, 0), HEIGHT)
    lava_y = deep_lava_level(w.task.terrain)
    bottom, top = (0, lava_y + FULL_LIGHT) if floor_y <= lava_y else (HEIGHT, 0)
    for chunk in range(16 if has_landmarks(w) else 0):
        run = landmarks_in(w, glow.x + 16 * (chunk & 3), glow.z + 16 * (chunk >> 2), floor_y, ceiling)
        for number in range(run[0]):
            _, y, _, block = landmark(w, run, number)
            emits = w.content.blocks[block].emits
            if emits > 0:
                bottom, top = min(bottom, y - emits + 1), max(top, y + emits)
    glow.bottom = max(bottom, floor_y)
    glow.top = max(min(top, ceiling), glow.bottom)


@rule
def _read_row(w: World, glow: Glow, flood: Flood, row: int) -> None:
    """Notes which cells let light through, and starts each source at its own level."""
    y, z, passable, sources = glow.bottom + row // GLOW_SIDE, glow.z + row % GLOW_SIDE, 0, 0
    for bit in range(_BITS):
        glow.levels[_BITS * row + bit] = 0
    for start in range(0, GLOW_SIDE, 16):
        cells, first = w.sections[find_section(w, glow.x + start, y, z)].cells, cell_index(0, y, z)
        for x in range(16):
            block = w.content.blocks[cells[first + x]]
            passable |= int(block.opacity != OPAQUE) << (start + x)
            if block.emits > 0:
                sources |= 1 << (start + x)
                for bit in range(_BITS):
                    glow.levels[_BITS * row + bit] |= (block.emits >> bit & 1) << (start + x)
    flood.passable[row], flood.sources[row] = passable, sources
    flood.reached[row] = flood.reached[GLOW_ROWS + row] = 0


@rule
def _spread_row(glow: Glow, flood: Flood, row: int, rows: int, level: int) -> None:
    """Gives `level` to the cells beside those that are brighter. The halves of `reached` take turns to be written."""
    at = (level & 1) * GLOW_ROWS + row
    old = flood.reached[at]
    near = old << 1 | old >> 1
    near |= flood.reached[at - 1] if row % GLOW_SIDE > 0 else 0
    near |= flood.reached[at + 1] if row % GLOW_SIDE < GLOW_SIDE - 1 else 0
    near |= flood.reached[at - GLOW_SIDE] if row >= GLOW_SIDE else 0
    near |= flood.reached[at + GLOW_SIDE] if row + GLOW_SIDE < rows else 0
    lit, starting = near & flood.passable[row] & ~old, flood.sources[row] & ~old
    if lit | starting:
        for bit in range(_BITS):
            plane, wanted = glow.levels[_BITS * row + bit], -(level >> bit & 1)
            starting &= ~(plane ^ wanted)
            glow.levels[_BITS * row + bit] = plane & ~lit | wanted & lit
    flood.reached[at ^ GLOW_ROWS] = old | lit | starting


@rule
def _refresh(w: World, glow: Glow, flood: Flood, x: int, y: int, z: int) -> None:
    stale = glow.revision != w.cache.revision or glow.x != x or glow.y != y or glow.z != z
    barrier()
    if not stale:
        return
    for _ in lanes(1):
        glow.x, glow.y, glow.z, glow.revision = x, y, z, w.cache.revision
        _find_heights(w, glow)
    barrier()
    rows = (glow.top - glow.bottom) * GLOW_SIDE
    for row in lanes(rows):
        _read_row(w, glow, flood, row)
    for level in range(FULL_LIGHT if rows else 0, 0, -1):
        barrier()
        for row in lanes(rows):
            _spread_row(glow, flood, row, rows, level)
    barrier()


@rule
def flood_light(shard: Shard) -> None:
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            w = shard.worlds[world]
            body = w.entities[player]
            x, y, z = _cube_corner(body.x), _cube_corner(eye_y(w, body)), _cube_corner(body.z)
            _refresh(w, shard.glows[agent], shard.floods[team()], x, y, z)
