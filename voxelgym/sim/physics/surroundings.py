"""Quick answers to the commonest questions of physics: collisions among nothing but air and solid cubes.

On the CPU each entity has a small cache of the cells round it, which is filled as cells are asked about. Most ticks of
most bodies then read no terrain. A cache holds facts about cells and not about its entity, and a "no" only sends the
caller to the general collision code. So nothing here can change a trajectory.

A GPU has no such caches. There they gain nothing, as a warp waits for whichever thread has to fill one.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import BlockDef, Form
from voxelgym.jit import floor, index_in, inline_rule, lowest_bit, rare_rule, rule
from voxelgym.jit.packets import packet_width
from voxelgym.sim.physics.collision import Bounds, Cells, cells_of, clip, overlap, sweep, swept_volume
from voxelgym.sim.world.blocks import block_def_at, get_block
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Entity
from voxelgym.state.world import Surroundings, World

# A cache covers 3 x 5 x 3 cells. The cell (x, y, z) from its corner has bit 9 y + 3 z + x of each mask.
_WIDTH, _HEIGHT = 3, 5
_LAYER = _WIDTH * _WIDTH
_ROW_STARTS = sum(1 << _WIDTH * z for z in range(_WIDTH))
_LAYER_STARTS = sum(1 << _LAYER * y for y in range(_HEIGHT))


@rule
def _is_full_block(block_def: BlockDef) -> bool:
    """Return whether a type of block is a solid cube, but for the slippery ones, which take the general code."""
    return block_def.solid and block_def.form == Form.CUBE and not block_def.slippery


@inline_rule
def _mask_of(near: Surroundings, cells: Cells) -> int:
    """Return the bits of a box of cells, or 0 if any of them is outside the cache."""
    x0, y0, z0 = cells[0] - near.x, cells[1] - near.y, cells[2] - near.z
    x1, y1, z1 = cells[3] - near.x, cells[4] - near.y, cells[5] - near.z
    if x0 | y0 | z0 | _WIDTH - x1 | _HEIGHT - y1 | _WIDTH - z1 < 0:
        return 0
    rows = _ROW_STARTS & (1 << _WIDTH * z1) - (1 << _WIDTH * z0)
    layers = _LAYER_STARTS & (1 << _LAYER * y1) - (1 << _LAYER * y0)
    return ((1 << x1) - (1 << x0)) * rows * layers


@inline_rule
def _cell_at(near: Surroundings, bit: int) -> tuple[int, int, int]:
    """Return the position of the cell that has this bit."""
    y, row = bit * 57 >> 9, bit * 43 >> 7  # bit // _LAYER and bit // _WIDTH
    return near.x + bit - _WIDTH * row, near.y + y, near.z + row - _WIDTH * y


@rare_rule
def _read_cells(w: World, near: Surroundings, e: Entity, cells: Cells) -> int:
    """Read a box of cells into a cache, and return their bits, or 0 if the box is too large or too far from `e`."""
    if near.revision != w.cache.revision or _mask_of(near, cells) == 0:
        near.x, near.y, near.z = floor(e.x) - 1, floor(e.y) - 1, floor(e.z) - 1
        near.revision, near.known, near.air, near.full = w.cache.revision, 0, 0, 0
    mask = _mask_of(near, cells)
    unknown = mask & ~near.known
    while unknown != 0:
        bit = lowest_bit(unknown)
        x, y, z = _cell_at(near, bit)
        block = get_block(w, x, y, z)
        is_fenced = has_dimensions(w) and block == Block.AIR and block_def_at(w, x, y - 1, z).is_fence
        near.air |= int(block == Block.AIR and not is_fenced) << bit
        near.full |= int(_is_full_block(w.content.blocks[block])) << bit
        unknown &= unknown - 1
    near.known |= mask
    return mask


@inline_rule
def _known_mask(w: World, near: Surroundings, e: Entity, cells: Cells) -> int:
    """Return the bits of a box of cells once the cache holds them, or 0 if it cannot."""
    mask = _mask_of(near, cells)
    if (mask != 0) & (mask & ~near.known == 0) & (near.revision == w.cache.revision):
        return mask
    return _read_cells(w, near, e, cells)


@inline_rule
def _has_cache(w: World, e: Entity) -> bool:
    return packet_width() > 1 and 0 <= index_in(w.entities, e) < len(w.surroundings)


@inline_rule
def is_known_air(w: World, e: Entity, box: Bounds) -> bool:
    """Return True only if every cell that a box near `e` enters is air. It may return False even then."""
    if not _has_cache(w, e):
        return False
    near = w.surroundings[index_in(w.entities, e)]
    mask = _known_mask(w, near, e, cells_of(box))
    return (mask != 0) & (mask & ~near.air == 0)


@inline_rule
def is_known_not_slippery(w: World, e: Entity) -> bool:
    """Return True only if the block under an entity is not slippery. It may return False even then."""
    return _has_cache(w, e) and stands_on_full_block(w, e)


@inline_rule
def stands_on_full_block(w: World, e: Entity) -> bool:
    """Return whether the centre of an entity's feet is exactly on top of a solid cube that is not slippery."""
    x, y, z = floor(e.x), floor(e.y), floor(e.z)
    if e.y != y:
        return False
    if not _has_cache(w, e):
        return _is_full_block(block_def_at(w, x, y - 1, z))
    near = w.surroundings[index_in(w.entities, e)]
    mask = _known_mask(w, near, e, (x, y - 1, z, x + 1, y, z + 1))
    return mask & near.full != 0


@inline_rule
def sweep_near(w: World, e: Entity, box: Bounds, axis: int, distance: float) -> float:
    """Return what `sweep` does, for a box near `e`."""
    if not _has_cache(w, e):
        return sweep(w, box, axis, distance)
    near, path = w.surroundings[index_in(w.entities, e)], swept_volume(box, axis, distance)
    mask = _known_mask(w, near, e, cells_of(path))
    if (mask == 0) | (mask & ~(near.air | near.full) != 0):
        return sweep(w, box, axis, distance)
    cubes = mask & near.full
    while cubes != 0:
        x, y, z = _cell_at(near, lowest_bit(cubes))
        cube = float(x), float(y), float(z), x + 1.0, y + 1.0, z + 1.0
        distance = clip(box, cube, axis, distance) if overlap(path, cube) else distance
        cubes &= cubes - 1
    return distance
