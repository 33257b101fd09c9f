"""The terrain of the Nether, by block and by section: caverns, the lava sea, bedrock and what grows in the caverns.

A *pillar* is all the blocks at one (x, z). Its *traits* say what its floors and ceilings carry. Each such feature
depends on the density at its own cell and at a few others of its pillar, so none needs its neighbours generated.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import barrier, inline_rule, lanes, optional, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.sim.world.edits import cell_index
from voxelgym.sim.worldgen.fortress_pieces import HIGHEST_PART, NOT_BUILT, built_block, built_data
from voxelgym.sim.worldgen.fortresses import NO_FORTRESS, fortress_in_region, fortress_pillar
from voxelgym.sim.worldgen.nether_caverns import BURIED, SOLID, density_at, density_in, density_on_plane, fill_lattice
from voxelgym.sim.worldgen.noise import lattice_cell, value_noise
from voxelgym.state.world import HEIGHT, Column, Section, World

LAVA_SEA = 31  # the y of its highest blocks
_RAGGED = 4  # layers of ragged bedrock next to the whole ones
_LOWEST_PATCH, _HIGHEST_PATCH, _PATCH_DEPTH = 60, 65, 2  # of soul sand and gravel
_PATCH_NOISE = 0.42  # over this, a patch covers the floor
_LOWEST_GLOWSTONE = 40
_FALLING = 8  # the data value of falling lava
_LOWEST_POCKET, _HIGHEST_POCKET = 16, 111

# A pillar's traits: the length of the glowstone that hangs from its ceilings, or else what is on its floors.
_HANGING = 7
_FIRE, _BROWN_MUSHROOM, _RED_MUSHROOM, _SOUL_SAND, _GRAVEL = 8, 16, 24, 32, 40
_LAVA_FALL = 48  # from its lowest ceiling into the sea
_BUILT = 64  # a fortress covers it, and it has no other trait


@rule
def _patch_trait(w: World, x: int, z: int) -> int:
    cell = lattice_cell(w, RngStream.NETHER_PATCHES, x / 16.0, z / 16.0)
    return _SOUL_SAND if value_noise(cell, 1) > _PATCH_NOISE else _GRAVEL if value_noise(cell, 2) > 0.55 else 0


@rule
def _scattered_trait(w: World, x: int, z: int) -> int:
    """Return a pillar's glowstone, fire, mushroom or lava fall. Glowstone and fire come in clusters."""
    chunk = rng_terrain(w, RngStream.NETHER_FEATURES, x >> 4, -1, z >> 4)
    bits = rng_terrain(w, RngStream.NETHER_FEATURES, x, -2, z)
    dx, dz = abs((x & 15) - 4 - (chunk & 7)), abs((z & 15) - 4 - (chunk >> 3 & 7))
    if chunk >> 6 & 3 == 0 and max(dx, dz) <= 2 and dx + dz <= 3:
        return 3 - dx - dz + (bits & 1) * (1 + (bits >> 1 & 1))
    dx, dz = abs((x & 15) - 4 - (chunk >> 8 & 7)), abs((z & 15) - 4 - (chunk >> 11 & 7))
    if chunk >> 14 & 3 == 0 and max(dx, dz) <= 4 and bits & 7 == 0:
        return _FIRE
    if bits >> 12 & 2047 == 0:
        return _LAVA_FALL
    return 0 if bits >> 3 & 255 else _RED_MUSHROOM if bits >> 11 & 1 else _BROWN_MUSHROOM


@rule
def _natural_traits(w: World, x: int, z: int) -> int:
    scattered = _scattered_trait(w, x, z)
    return scattered if scattered else _patch_trait(w, x, z)


@inline_rule
def _feature(traits: int, y: int, is_solid: bool) -> tuple[int, int]:
    """Return (dy, block): a cell becomes `block` if a surface lies between it and the cell `dy` above."""
    if is_solid:
        is_patch = traits >= _SOUL_SAND and _LOWEST_PATCH <= y <= _HIGHEST_PATCH
        return _PATCH_DEPTH * int(is_patch), Block.SOUL_SAND if traits == _SOUL_SAND else Block.GRAVEL
    if traits <= _HANGING:
        return traits * int(y >= _LOWEST_GLOWSTONE), Block.GLOWSTONE
    block = Block.FIRE if traits == _FIRE else Block.RED_MUSHROOM if traits == _RED_MUSHROOM else Block.BROWN_MUSHROOM
    return -int(traits < _SOUL_SAND), block


@inline_rule
def _plain_block(y: int, is_solid: bool) -> int:
    return Block.NETHERRACK if is_solid else Block.LAVA if y <= LAVA_SEA else Block.AIR


@rule
def _is_bedrock(w: World, x: int, y: int, z: int) -> bool:
    depth = min(y, HEIGHT - 1 - y)
    if depth > _RAGGED:
        return False
    bits = rng_terrain(w, RngStream.NETHER_FEATURES, x, -3 - (y >> 6), z)
    return (bits >> 6 * depth & 63) * (_RAGGED + 1) >> 6 >= depth


@rule
def _pocket_cell(w: World, x: int, y: int, z: int) -> int:
    """Return the `cell_index` in a block's section that is a lava spring if it is buried, or -1 if none is.

    A spring flows when it is dug out.
    """
    if not _LOWEST_POCKET <= y <= _HIGHEST_POCKET:
        return -1
    return rng_terrain(w, RngStream.NETHER_FEATURES, x >> 4, y >> 4, z >> 4) & 4095


@rare_rule
def _top_of_fall(w: World, x: int, z: int) -> int:
    """Return the y of the spring, in the ceiling over the sea, of a pillar with a lava fall; or 0 if it has no room."""
    y = LAVA_SEA
    while density_at(w, x, y, z) <= SOLID:
        y += 8 if y & 7 == 0 and density_at(w, x, y + 8, z) <= SOLID else 1
    return y if LAVA_SEA < y <= _HIGHEST_POCKET else 0


@optional
@rare_rule
def nether_data(w: World, x: int, y: int, z: int) -> int:
    """Return the data value of a generated block above the sea: that of a fortress's stairs, or of falling lava."""
    fortress = fortress_in_region(w, x, z)
    pillar = 0 if fortress[1] == NO_FORTRESS else fortress_pillar(fortress, x, z)
    if pillar:
        return built_data(pillar, y - fortress[1])
    return _FALLING if _scattered_trait(w, x, z) == _LAVA_FALL and y < _top_of_fall(w, x, z) else 0


@rule
def nether_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a generated block."""
    if not 0 <= y < HEIGHT:
        return Block.AIR
    if _is_bedrock(w, x, y, z):
        return Block.BEDROCK
    fortress = fortress_in_region(w, x, z)
    pillar = 0 if fortress[1] == NO_FORTRESS else fortress_pillar(fortress, x, z)
    built = built_block(pillar, y - fortress[1]) if pillar else NOT_BUILT
    if built != NOT_BUILT:
        return built
    density = density_at(w, x, y, z)
    is_solid = density > SOLID
    if density > BURIED and pillar == 0 and _pocket_cell(w, x, y, z) == cell_index(x, y, z):
        return Block.LAVA
    is_patch_high = _LOWEST_PATCH <= y <= _HIGHEST_PATCH
    if pillar == 0 and y > LAVA_SEA and (is_patch_high or density <= BURIED):
        traits = _natural_traits(w, x, z) if is_solid and is_patch_high else _scattered_trait(w, x, z)
        if traits == _LAVA_FALL:
            return Block.LAVA if y <= _top_of_fall(w, x, z) else _plain_block(y, is_solid)
        dy, block = _feature(traits, y, is_solid)
        for other in range(y + min(dy, 1), y + dy + 1 if dy else y):
            if (density_at(w, x, other, z) > SOLID) != is_solid:
                return block
    return _plain_block(y, is_solid)


@rule
def fill_nether_column(w: World, column: Column) -> None:
    """Fill a column's `top`, its lattice of densities in `caves`, and its pillars' traits in `ground`."""
    fill_lattice(w, column)
    fortress = fortress_in_region(w, column.x, column.z)
    for index in lanes(256):
        x, z = column.x + (index & 15), column.z + (index >> 4)
        is_built = fortress[1] != NO_FORTRESS and fortress_pillar(fortress, x, z) != 0
        column.ground[index] = _BUILT if is_built else _natural_traits(w, x, z)
    for _ in lanes(1):
        column.top = HEIGHT - 1


@rule
def _fill_caverns(column: Column, section: Section, bottom: int) -> None:
    for row in lanes(256):
        y, z = bottom + (row >> 4), row & 15
        hollow, east = _plain_block(y, False), density_on_plane(column, 0, y, z)
        for half in range(2):
            west, east = east, density_on_plane(column, half + 1, y, z)
            for x in range(8):
                section.cells[16 * row + 8 * half + x] = (
                    Block.NETHERRACK if 8 * west + x * (east - west) > SOLID else hollow
                )


@rule
def _add_features(column: Column, section: Section, bottom: int, x: int, z: int, traits: int) -> None:
    is_patch = traits >= _SOUL_SAND
    first, end = (_LOWEST_PATCH, _HIGHEST_PATCH + 1) if is_patch else (LAVA_SEA + 1, HEIGHT)
    for y in range(max(first, bottom), min(end, bottom + 16)):
        is_solid = section.cells[cell_index(x, y, z)] == Block.NETHERRACK
        dy, block = _feature(traits, y, is_solid)
        for other in range(y + min(dy, 1), y + dy + 1 if dy else y):
            if (density_in(column, x, other, z) > SOLID) != is_solid:
                section.cells[cell_index(x, y, z)] = block


@rule
def _add_fortress(w: World, column: Column, section: Section, bottom: int, x: int, z: int) -> None:
    fortress = fortress_in_region(w, column.x, column.z)
    pillar = fortress_pillar(fortress, column.x + x, column.z + z)
    for y in range(bottom, min(bottom + 16, fortress[1] + HIGHEST_PART + 1)):
        built = built_block(pillar, y - fortress[1])
        if built != NOT_BUILT:
            section.cells[cell_index(x, y, z)] = built


@rule
def fill_nether_section(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill a section. After the barrier, each pillar has one lane to itself."""
    _fill_caverns(column, section, bottom)
    barrier()
    pocket = _pocket_cell(w, column.x, bottom, column.z)
    first_ragged = 0 if bottom == 0 else HEIGHT - 1 - _RAGGED
    for index in lanes(256):
        x, z, traits = index & 15, index >> 4, column.ground[index]
        if traits == _BUILT:
            _add_fortress(w, column, section, bottom, x, z)
        elif traits == _LAVA_FALL:
            for y in range(max(bottom, LAVA_SEA), min(bottom + 16, _top_of_fall(w, column.x + x, column.z + z) + 1)):
                section.cells[cell_index(x, y, z)] = Block.LAVA
        elif traits != 0:
            _add_features(column, section, bottom, x, z, traits)
        if pocket >= 0 and pocket & 255 == index and traits != _BUILT:
            if density_in(column, x, bottom + (pocket >> 8), z) > BURIED:
                section.cells[pocket] = Block.LAVA
        for y in range(first_ragged, min(first_ragged + _RAGGED + 1, bottom + 16)):
            if _is_bedrock(w, column.x + x, y, column.z + z):
                section.cells[cell_index(x, y, z)] = Block.BEDROCK
