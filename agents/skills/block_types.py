"""Sets of blocks that the skills treat alike."""

from voxelgym import Block

WATER = frozenset({Block.WATER, Block.FLOWING_WATER})
LAVA = frozenset({Block.LAVA, Block.FLOWING_LAVA})
FALLING = frozenset({Block.SAND, Block.GRAVEL})  # they fall when the block under them goes
SOIL = FALLING | {Block.DIRT, Block.GRASS, Block.CLAY}  # ground that is quick to dig by hand
PASSABLE = WATER | {  # what is safe to walk through, and is taken to hide nothing
    *(Block.AIR, Block.SAPLING, Block.YELLOW_FLOWER, Block.RED_FLOWER, Block.BROWN_MUSHROOM, Block.RED_MUSHROOM),
    *(Block.TORCH, Block.SNOW_LAYER, Block.WHEAT_CROP, Block.RAIL),
    *(Block.TALL_GRASS, Block.DEAD_BUSH, Block.REEDS, Block.VINE),
    *(Block.BIRCH_SAPLING, Block.SPRUCE_SAPLING, Block.JUNGLE_SAPLING),
}
PLAIN = {  # what the skills take each species of log and leaves for
    Block[f"{species}_{plain.name}"]: plain
    for species in ("BIRCH", "SPRUCE", "JUNGLE")
    for plain in (Block.LOG, Block.LEAVES)
}
