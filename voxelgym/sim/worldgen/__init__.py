"""Procedural terrain generation from a seed. `sim/world` stores and caches the result.

There are two generators, which must give the same blocks:

- `base`: `block_at`, one block at a time, for reads that miss the chunk cache.
- `generation`: the kernels that fill whole columns and sections of the chunk cache.

Both are made of `heightmap` (hills, sea and soil), `caves`, `ores`, `plants` and `dungeons`.
"""
