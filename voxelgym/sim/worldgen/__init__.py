"""Procedural terrain generation from a seed. `sim/world` stores and caches the result.

There are two generators, which must give the same blocks:

- `base`: `block_at`, one block at a time, for reads that miss the chunk cache.
- `generation`: the kernels that fill whole columns and sections of the chunk cache.

Both are made of `noise`, `heightmap` (hills, sea and soil), `caves`, `ores`, `plants` and `dungeons`. `settings` gives
a world's relief, sea level and the like, and `packing` checks and packs their ranges on the host.

The biomes share the caves, ores and dungeons, and their own rules are optional (see jit/optional_rules.py):

- `biome_map`: which biome is where, and the height of the ground.
- `biome_cover`, `biome_trees` and `tree_shapes`: what lies and grows on it.
- `biome_blocks` and `biome_chunks`: their parts of the two generators.
- `biome_start`: where an episode starts.
- `tint`: the colours of grass, leaves and water.

`dimension_terrain` leads both generators to `end` and to `nether`, which is made of `nether_caverns`, `fortresses` and
`fortress_pieces`.

`stronghold_plan` and `strongholds` lay strongholds over any of the overworld's terrains, and `generated_data` gives the
data values of generated blocks.

`maze` is a task's maze on flat terrain, for both generators. Its rules are optional too.
"""
