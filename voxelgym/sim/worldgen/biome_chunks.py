"""The biomes' part in generating whole columns and sections: see generation.py. A whole thread team calls each rule."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import WIDEST_CROWN, TreeDef
from voxelgym.jit import barrier, lanes, optional, rule
from voxelgym.sim.world.edits import cell_index, map_index
from voxelgym.sim.worldgen.biome_cover import COVER_DEPTH, bare_block, biome_of, plant_at, soil_block
from voxelgym.sim.worldgen.biome_map import SNOWY, biome_sample, sample_with
from voxelgym.sim.worldgen.biome_trees import FIRST_SQUARE_BACK, biome_tree_on
from voxelgym.sim.worldgen.caves import cave_ceiling, cave_radius, is_tunnel_in
from voxelgym.sim.worldgen.heightmap import SOIL_DEPTH
from voxelgym.sim.worldgen.plants import TREE_GRID, spot_in_square
from voxelgym.sim.worldgen.settings import drawn, sea_level
from voxelgym.sim.worldgen.tree_shapes import LONGEST_VINE, TALLEST_STALK, tree_part
from voxelgym.state.generator import Setting
from voxelgym.state.world import Column, Section, Tree, World


@optional
@rule
def fill_biome_column(w: World, column: Column) -> None:
    """Fill a column's ground heights, surfaces and trees."""
    sea, relief, west, north = sea_level(w), drawn(w, Setting.RELIEF), column.x, column.z
    for index in lanes(256):
        ground, surface, _ = sample_with(w, west + (index & 15), north + (index >> 4), sea, relief)
        column.ground[index], column.surfaces[index] = ground, surface
    barrier()
    first_i, first_k = (west - FIRST_SQUARE_BACK) // TREE_GRID, (north - FIRST_SQUARE_BACK) // TREE_GRID
    for index in lanes(len(column.trees)):
        x, z, bits = spot_in_square(w, first_i + index % 5, first_k + index // 5)
        tree = column.trees[index]
        tree.x, tree.z, tree.height = x - west, z - north, 0
        if max(abs(2 * tree.x - 15), abs(2 * tree.z - 15)) <= 15 + 2 * WIDEST_CROWN:
            is_inside, cell = (tree.x | tree.z) >> 4 == 0, map_index(x, z)
            ground, surface, _ = (column.ground[cell], column.surfaces[cell], 0) if is_inside else biome_sample(w, x, z)
            tree.y, tree.height, tree.kind = biome_tree_on(w, x, z, ground, surface, bits)


@optional
@rule
def biome_top(column: Column) -> int:
    """Return a height that no cactus or reeds of a column pass. The sky light maps leave them out."""
    top = 0
    for index in range(256):
        top = max(top, column.ground[index])
    return top + TALLEST_STALK


@rule
def _crown_in_chunk(tree_def: TreeDef, tree: Tree) -> tuple[int, int, int, int]:
    """Return the part of a crown in the chunk: its least and greatest dx from the trunk, its least dz, and its rows."""
    north, south = max(-tree_def.widest, -tree.z), min(tree_def.widest, 15 - tree.z)
    return max(-tree_def.widest, -tree.x), min(tree_def.widest, 15 - tree.x), north, max(south - north + 1, 0)


@optional
@rule
def add_biome_tree_shade(w: World, column: Column, tree: Tree) -> None:
    """Raise a column's sky light maps over one tree's logs and leaves."""
    tree_def = w.content.trees[tree.kind]
    west, east, north, rows = _crown_in_chunk(tree_def, tree)
    for cell in lanes(8 * rows):
        dx, dz = west + (cell & 7), north + (cell >> 3)
        if dx <= east:
            x, z = column.x + tree.x + dx, column.z + tree.z + dz
            for dy in range(tree.height, tree.height - tree_def.layers, -1):
                if tree_part(w, tree_def, x, tree.y + dy, z, dx, dy, dz, tree.height) == tree_def.leaves:
                    column.cover[map_index(x, z)] = max(column.cover[map_index(x, z)], tree.y + dy + 1)
                    break
            if dx == 0 and dz == 0:
                column.roof[map_index(x, z)] = tree.y + tree.height


@optional
@rule
def plant_biome_tree(w: World, column: Column, section: Section, bottom: int, tree: Tree) -> None:
    """Add the part of one tree that lies in a section. Each block takes the place of any that is less opaque."""
    tree_def, base, height = w.content.trees[tree.kind], tree.y, tree.height
    west, east, north, rows = _crown_in_chunk(tree_def, tree)
    crown = max(height - tree_def.layers + 1 - (LONGEST_VINE if tree_def.vines else 0), 0)
    for cell in lanes(8 * rows):
        dx, dz = west + (cell & 7), north + (cell >> 3)
        if dx <= east:
            x, z, lowest = column.x + tree.x + dx, column.z + tree.z + dz, 0 if dx == 0 and dz == 0 else crown
            for y in range(max(base + lowest, bottom), min(base + height + 1, bottom + 16)):
                block = tree_part(w, tree_def, x, y, z, dx, y - base, dz, height)
                if block == tree_def.log or (
                    block != Block.AIR and w.content.blocks[section.cells[cell_index(x, y, z)]].opacity == 0
                ):
                    section.cells[cell_index(x, y, z)] = block


@optional
@rule
def fill_biome_ground(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill a section with stone, soil, water and ice, and the plants and snow on those."""
    sea, radius, end = sea_level(w), cave_radius(w), bottom + 16
    for rise in range(16):
        for index in lanes(256):
            section.cells[256 * rise + index] = bare_block(bottom + rise, column.ground[index], sea)
    for index in lanes(256):
        x, z, ground, surface = index & 15, index >> 4, column.ground[index], column.surfaces[index]
        if bottom <= ground < end + COVER_DEPTH - 1:
            biome = biome_of(w, surface)
            for depth in range(SOIL_DEPTH if biome.subsoil == Block.STONE else COVER_DEPTH):
                if bottom <= ground - depth < end:
                    section.cells[cell_index(x, ground - depth, z)] = soil_block(biome, surface, depth, ground < sea)
        if surface & SNOWY and ground < sea and bottom <= sea < end:
            section.cells[cell_index(x, sea, z)] = Block.ICE
        base = max(ground, sea)
        if bottom - TALLEST_STALK <= base < end - 1:
            plant, height = plant_at(w, column.x + x, column.z + z, ground, surface, sea)
            if height and not (ground <= cave_ceiling(ground, sea) and is_tunnel_in(column, x, ground, z, radius)):
                for y in range(max(base + 1, bottom), min(base + height + 1, end)):
                    section.cells[cell_index(x, y, z)] = plant
