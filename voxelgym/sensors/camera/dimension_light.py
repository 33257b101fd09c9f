"""The camera's flood of block light in the Nether and the End, where all of a cube may be lit.

It gives the same light as that of block_light.py, and on a CPU it floods a whole cube in a third of the time.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import OPAQUE
from voxelgym.jit import barrier, inline_rule, lanes, lowest_bit, optional, rule
from voxelgym.jit.packets import gather, lane_numbers, lane_of, packet_width, where
from voxelgym.sim.world.blocks import find_section
from voxelgym.sim.world.dimensions import is_in_nether
from voxelgym.sim.world.edits import cell_index
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.state.shard import LIGHT_VOLUME_ROWS, LIGHT_VOLUME_SIDE, LightFloodScratch, LightVolume
from voxelgym.state.world import World

LEVEL_BITS = 4  # of a light level


@inline_rule
def _add_sources(cube: LightVolume, flood: LightFloodScratch, row: int, cells: int, level: int) -> None:
    flood.sources[row] |= cells
    for bit in range(LEVEL_BITS):
        cube.levels[LEVEL_BITS * row + bit] |= cells & -(level >> bit & 1)


@rule
def _read_section_rows(w: World, cube: LightVolume, flood: LightFloodScratch, first: int, start: int) -> None:
    """Read the 16 cells from x = `start` of a packet of rows. Nearly all are air, lava or the dimension's rock."""
    y, z = cube.bottom + first // LIGHT_VOLUME_SIDE, cube.z + first % LIGHT_VOLUME_SIDE
    slot, corner = find_section(w, cube.x + start, y, z), cell_index(0, y, z)
    rock = Block.NETHERRACK if is_in_nether(cube.x) else Block.END_STONE
    words = 4 * lane_numbers() + (slot << 10 | corner >> 2)
    air = lava = rocks = words & 0
    for word in range(4):
        four = gather(w.sections, words + word)
        for byte in range(4):
            block, bit = four >> 8 * byte & 255, 1 << 4 * word + byte
            air, lava = where(block == Block.AIR, air | bit, air), where(block == Block.LAVA, lava | bit, lava)
            rocks = where(block == rock, rocks | bit, rocks)
    rest = (air | lava | rocks) ^ 0xFFFF
    for lane in range(packet_width()):
        row, others = first + lane, lane_of(rest, lane)
        flood.passable[row] |= lane_of(air, lane) << start
        if lane_of(lava, lane) != 0:
            _add_sources(cube, flood, row, lane_of(lava, lane) << start, FULL_LIGHT)
        while others:
            x, others = lowest_bit(others), others & others - 1
            other = w.content.blocks[w.sections[slot].cells[corner + 16 * lane + x]]
            flood.passable[row] |= int(other.opacity != OPAQUE) << start + x
            if other.emits > 0:
                _add_sources(cube, flood, row, 1 << start + x, other.emits)


@rule
def _read_rows(w: World, cube: LightVolume, flood: LightFloodScratch, first: int) -> None:
    """Record which cells of a packet of rows let light through and which are sources, with their levels."""
    for row in range(first, first + packet_width()):
        flood.passable[row] = flood.sources[row] = flood.reached[row] = 0
    for plane in range(LEVEL_BITS * first, LEVEL_BITS * (first + packet_width())):
        cube.levels[plane] = 0
    for start in range(0, LIGHT_VOLUME_SIDE, 16):
        _read_section_rows(w, cube, flood, first, start)


@inline_rule
def _find_newly_lit(flood: LightFloodScratch, row: int, below: int, above: int, before: int, after: int) -> None:
    """Put a row's unlit cells that are next to lit ones in the second half of `flood.reached`, from four other rows."""
    old, place = flood.reached[row], row & LIGHT_VOLUME_SIDE - 1
    near = old << 1 | old >> 1 | flood.reached[below] | flood.reached[above]
    near |= flood.reached[before] & -int(place != 0) | flood.reached[after] & -int(place != LIGHT_VOLUME_SIDE - 1)
    flood.reached[LIGHT_VOLUME_ROWS + row] = near & flood.passable[row] & ~old


@rule
def _spread(cube: LightVolume, flood: LightFloodScratch, rows: int, level: int) -> None:
    """Give `level` to the unlit cells that are next to brighter ones, and start the sources of that level.

    The two long loops have no branch, and only fixed offsets between what they read and write, so they are vectorised.
    """
    side = LIGHT_VOLUME_SIDE
    for inner in lanes(rows - 2 * side):
        row = inner + side
        _find_newly_lit(flood, row, row - side, row + side, row - 1, row + 1)
    for low in lanes(side):  # the lowest and the highest layer
        high = rows - side + low
        _find_newly_lit(flood, low, low, low + side, max(low - 1, 0), low + 1)
        _find_newly_lit(flood, high, high - side, high, high - 1, min(high + 1, rows - 1))
    barrier()
    for row in lanes(rows):
        lit, old = flood.reached[LIGHT_VOLUME_ROWS + row], flood.reached[row]
        starting = flood.sources[row] & ~old
        for bit in range(LEVEL_BITS):
            plane, wanted = cube.levels[LEVEL_BITS * row + bit], -(level >> bit & 1)
            starting &= ~(plane ^ wanted)
            cube.levels[LEVEL_BITS * row + bit] = plane & ~lit | wanted & lit
        flood.reached[row] = old | lit | starting
    barrier()


@optional
@rule
def flood_dimension(w: World, cube: LightVolume, flood: LightFloodScratch, rows: int) -> None:
    """Flood a cube whose rows are those of whole sections, or none. The whole team must call this."""
    for packet in lanes(rows // packet_width()):
        _read_rows(w, cube, flood, packet * packet_width())
    barrier()
    for level in range(FULL_LIGHT if rows else 0, 0, -1):
        _spread(cube, flood, rows, level)
