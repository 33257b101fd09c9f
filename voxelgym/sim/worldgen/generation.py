"""The kernels that generate whole columns and sections for the chunk cache, with one thread team for each.

The result equals `block_at` overlaid with the edits. In this module `bottom` is the y of a section's lowest blocks.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import barrier, lanes, lowest_bit, rule, teams
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.edits import cell_index, edit_position, edit_run, map_index
from voxelgym.sim.world.saved_map import saved_block, saved_chunk
from voxelgym.sim.world.sky_light import update_sky_maps
from voxelgym.sim.worldgen.biome_chunks import (
    add_biome_tree_shade,
    biome_top,
    fill_biome_column,
    fill_biome_ground,
    plant_biome_tree,
)
from voxelgym.sim.worldgen.caves import (
    cave_ceiling,
    cave_plane,
    cave_radius,
    is_carved,
    is_tunnel,
    is_tunnel_in,
    lattice_point,
    may_have_tunnel,
)
from voxelgym.sim.worldgen.dimension_terrain import fill_dimension_column, fill_dimension_section
from voxelgym.sim.worldgen.dungeons import ROOF, dungeon_block, dungeon_in_chunk, is_over_dungeon
from voxelgym.sim.worldgen.heightmap import TOP_LAVA, cave_block, flat_block, ground_height, hill_height, layer_block
from voxelgym.sim.worldgen.maze import fill_maze_column, fill_maze_section
from voxelgym.sim.worldgen.ores import GRID_OFFSET, vein_in_cell
from voxelgym.sim.worldgen.plants import (
    CROWN_RADIUS,
    CROWN_WIDTH,
    MUSHROOM_DEPTH,
    TREE_GRID,
    ground_cover,
    mushroom_spot,
    tree_block,
    tree_in_square,
)
from voxelgym.sim.worldgen.settings import factor, has_biomes, has_hills, sea_level
from voxelgym.sim.worldgen.stronghold_plan import may_have_stronghold
from voxelgym.sim.worldgen.strongholds import add_stronghold_shade, build_stronghold
from voxelgym.sim.worldgen.tint import fill_tints
from voxelgym.state.generator import Setting
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.shard import Shard
from voxelgym.state.world import HEIGHT, Column, Section, Tree, World


@rule
def _fill_natural_column(w: World, column: Column) -> None:
    """Fill a natural column's ground heights and trees."""
    relief = factor(w, Setting.RELIEF)
    for index in lanes(256):
        column.ground[index] = hill_height(w, column.x + (index & 15), column.z + (index >> 4), relief)
    for index in lanes(len(column.trees)):
        i, k = (column.x - CROWN_RADIUS) // TREE_GRID + index % 5, (column.z - CROWN_RADIUS) // TREE_GRID + index // 5
        x, y, z, height = tree_in_square(w, i, k)
        tree = column.trees[index]
        tree.x, tree.y, tree.z, tree.height = x - column.x, y, z - column.z, height


@rule
def _fill_caves_and_light(w: World, column: Column) -> None:
    """Fill a column's cave lattice and then, from that and its ground, its sky light maps without the trees."""
    for index in lanes(len(column.caves)):
        column.caves[index] = lattice_point(
            w, (column.x >> 3) + index % 3, index // 9, (column.z >> 3) + index // 3 % 3
        )
    barrier()
    dungeon, sea, radius = dungeon_in_chunk(w, column.x, column.z), sea_level(w), cave_radius(w)
    for index in lanes(256):
        x, z, y = index & 15, index >> 4, column.ground[index]
        if y <= cave_ceiling(y, sea):
            lowest = dungeon[1] + ROOF if is_over_dungeon(dungeon, column.x + x, column.z + z) else TOP_LAVA
            while y > lowest and is_tunnel_in(column, x, y, z, radius):
                y -= 1
        column.roof[index] = y + 1
        column.cover[index] = (sea if column.ground[index] < sea else y) + 1


@rule
def _crown_cell(tree: Tree, cell: int) -> tuple[int, int, bool]:
    """Return the (x, z) within the chunk of cell number `cell` under a tree's crown, and whether it is inside."""
    x, z = tree.x + cell % CROWN_WIDTH - CROWN_RADIUS, tree.z + cell // CROWN_WIDTH - CROWN_RADIUS
    return x, z, 0 <= x < 16 and 0 <= z < 16


@rule
def _add_tree_shade(w: World, column: Column, tree: Tree) -> None:
    """Raise a column's sky light maps over one tree's logs and leaves."""
    for cell in lanes(CROWN_WIDTH * CROWN_WIDTH):
        x, z, inside = _crown_cell(tree, cell)
        if inside:
            index = map_index(x, z)
            for y in range(tree.y + tree.height - 3, tree.y + tree.height + 1):
                block = tree_block(w, column.x + x, y, column.z + z, x - tree.x, y - tree.y, z - tree.z, tree.height)
                if block != Block.AIR:
                    column.cover[index] = max(column.cover[index], y + 1)
                if block == Block.LOG:
                    column.roof[index] = y + 1


@rule
def _generate_hilly_column(w: World, column: Column) -> None:
    """Fill a column of natural terrain or of biomes."""
    if has_biomes(w):
        fill_biome_column(w, column)
    else:
        _fill_natural_column(w, column)
    _fill_caves_and_light(w, column)
    for index in range(len(column.trees)):
        if column.trees[index].height > 0:
            barrier()
            if has_biomes(w):
                add_biome_tree_shade(w, column, column.trees[index])
            else:
                _add_tree_shade(w, column, column.trees[index])


@rule
def _generate_column(w: World, column: Column) -> None:
    """Fill a column's height maps and `top` from the saved map or the generator, and then apply the edits to them."""
    chunk, is_overworld = saved_chunk(w, column.x, column.z), not is_cell_beyond_overworld(column.x)
    if not is_overworld:
        fill_dimension_column(w, column)
    elif chunk != NOT_SAVED:
        for index in lanes(256):
            column.roof[index], column.cover[index] = w.map.chunks[chunk].roof[index], w.map.chunks[chunk].cover[index]
    elif len(w.task.maze):
        fill_maze_column(w, column)
    elif not has_hills(w.task.terrain):
        for index in lanes(256):
            column.roof[index] = column.cover[index] = ground_height(w, column.x, column.z) + 1
    else:
        _generate_hilly_column(w, column)
    if may_have_stronghold(w, column.x, 0, column.z) and chunk == NOT_SAVED:
        add_stronghold_shade(w, column)
    if has_biomes(w):
        fill_tints(w, column)
    barrier()
    for _ in lanes(1):
        top = 0 if chunk == NOT_SAVED else w.map.chunks[chunk].top
        if is_overworld:
            for index in range(256):
                top = max(top, column.cover[index])  # one over the highest block: room for a flower or snow
            column.top = max(top, biome_top(column)) if has_biomes(w) and chunk == NOT_SAVED else top
        elif chunk != NOT_SAVED:
            column.top = top
        first, end = edit_run(w, column.x, column.z, 0, HEIGHT)
        for index in range(first, end):
            x, y, z = edit_position(w.edits[index])
            update_sky_maps(w, column, column.x + x, y, column.z + z, w.edits[index] & 255)


@rule
def _fill_ground(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill a section of natural terrain with stone, soil and water, and the flowers and snow on the ground."""
    sea = sea_level(w)
    for rise in range(16):
        for index in lanes(256):
            section.cells[256 * rise + index] = layer_block(bottom + rise, column.ground[index], sea)
    for index in lanes(256):
        x, z, ground = index & 15, index >> 4, column.ground[index]
        if bottom <= ground + 1 < bottom + 16 and ground > sea:
            section.cells[cell_index(x, ground + 1, z)] = ground_cover(w, column.x + x, column.z + z, ground)


@rule
def _carve_caves(w: World, column: Column, section: Section, bottom: int) -> None:
    sea, radius = sea_level(w), cave_radius(w)
    for index in lanes(256):
        x, z, top = index & 15, index >> 4, min(cave_ceiling(column.ground[index], sea) + 1, bottom + 16)
        above = cave_plane(column, x, bottom >> 3, z) if top > bottom else 0
        for plane in range(bottom >> 3, top + 7 >> 3):
            below, above = above, cave_plane(column, x, plane + 1, z)
            for y in range(8 * plane, min(8 * plane + 8, top) if may_have_tunnel(below, above, radius) else 0):
                if is_tunnel(below, above, y, radius):
                    section.cells[cell_index(x, y, z)] = cave_block(y)


@rule
def _plant_mushrooms(w: World, column: Column, section: Section, bottom: int) -> None:
    for index in lanes(256):
        x, z, ground = column.x + (index & 15), column.z + (index >> 4), column.ground[index]
        if bottom >= ground - MUSHROOM_DEPTH:
            continue
        y, mushroom = mushroom_spot(w, x, bottom >> 4, z, ground)
        if mushroom != Block.AIR and section.cells[cell_index(x, y, z)] == Block.AIR:
            if not is_carved(w, x, y - 1, z, ground):
                section.cells[cell_index(x, y, z)] = mushroom


@rule
def _place_ores(w: World, column: Column, section: Section, bottom: int) -> None:
    for cell in lanes(5 * 5 * 4):
        i, k, j = cell % 5, cell // 5 % 5, cell // 25
        ore, vein = vein_in_cell(w, (column.x >> 2) + i, (bottom >> 2) + j, (column.z >> 2) + k)
        for layer in range(4 if vein != 0 else 0):
            bits = vein >> 16 * layer & 0xFFFF
            while bits != 0:
                bit, bits = lowest_bit(bits), bits & bits - 1
                x, z = 4 * i + (bit & 3) - GRID_OFFSET, 4 * k + (bit >> 2) - GRID_OFFSET
                index = cell_index(x, 4 * j + layer, z)
                if 0 <= x < 16 and 0 <= z < 16 and section.cells[index] == Block.STONE:
                    section.cells[index] = ore


@rule
def _place_dungeon(w: World, column: Column, section: Section, bottom: int) -> None:
    dungeon = dungeon_in_chunk(w, column.x, column.z)
    if dungeon[1] >> 4 == bottom >> 4:
        barrier()
        for index in lanes(4096):
            x, y, z = column.x + (index & 15), bottom + (index >> 8), column.z + (index >> 4 & 15)
            section.cells[index] = dungeon_block(dungeon, x, y, z, section.cells[index])


@rule
def _plant_tree(w: World, column: Column, section: Section, bottom: int, tree: Tree) -> None:
    for cell in lanes(CROWN_WIDTH * CROWN_WIDTH):
        x, z, inside = _crown_cell(tree, cell)
        if inside:
            for y in range(max(tree.y, bottom), min(tree.y + tree.height + 1, bottom + 16)):
                block = tree_block(w, column.x + x, y, column.z + z, x - tree.x, y - tree.y, z - tree.z, tree.height)
                index = cell_index(x, y, z)
                if block == Block.LOG or (block == Block.LEAVES and not w.content.blocks[section.cells[index]].opacity):
                    section.cells[index] = block


@rule
def _generate_hilly_section(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill a section of natural terrain or of biomes. Until the first barrier, each pillar has one lane to itself."""
    if has_biomes(w):
        fill_biome_ground(w, column, section, bottom)
    else:
        _fill_ground(w, column, section, bottom)
    _carve_caves(w, column, section, bottom)
    _plant_mushrooms(w, column, section, bottom)
    barrier()
    _place_ores(w, column, section, bottom)
    _place_dungeon(w, column, section, bottom)
    for index in range(len(column.trees)):
        tree = column.trees[index]
        if tree.height > 0 and bottom - tree.height <= tree.y < bottom + 16:
            barrier()
            if has_biomes(w):
                plant_biome_tree(w, column, section, bottom, tree)
            else:
                _plant_tree(w, column, section, bottom, tree)


@rule
def _generate_section(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill a section's blocks from the saved map or the generator, and then apply the edits."""
    chunk = saved_chunk(w, column.x, column.z)
    if chunk != NOT_SAVED:
        for index in lanes(4096):
            section.cells[index] = saved_block(w, chunk, index, bottom + (index >> 8), index >> 4)
    elif is_cell_beyond_overworld(column.x):
        fill_dimension_section(w, column, section, bottom)
    elif len(w.task.maze):
        fill_maze_section(w, column, section, bottom)
    elif not has_hills(w.task.terrain):
        for index in lanes(4096):
            section.cells[index] = flat_block(w, column.x, bottom + (index >> 8), column.z)
    else:
        _generate_hilly_section(w, column, section, bottom)
    if may_have_stronghold(w, column.x, bottom, column.z) and chunk == NOT_SAVED:
        build_stronghold(w, column, section, bottom)
    barrier()
    first, end = edit_run(w, column.x, column.z, bottom, bottom + 16)
    for offset in lanes(end - first):
        x, y, z = edit_position(w.edits[first + offset])
        section.cells[cell_index(x, y, z)] = w.edits[first + offset] & 255


@rule
def generate_columns(shard: Shard) -> None:
    """Kernel: generate each column that `list_needs` has queued."""
    for index in teams(shard.column_job_count[0]):
        job = shard.column_jobs[index]
        w = shard.worlds[job.world]
        _generate_column(w, w.columns[job.column])


@rule
def generate_sections(shard: Shard) -> None:
    """Kernel: generate each section that `assign_slots` has queued."""
    for index in teams(shard.section_job_count[0]):
        job = shard.section_jobs[index]
        w = shard.worlds[job.world]
        column = w.columns[job.column]
        _generate_section(w, column, w.sections[column.slots[job.level]], 16 * job.level)
