"""Saving and loading worlds as folders of NBT files, in the layout of Minecraft Infdev and Alpha.

Entry points:
    reading: `open_world` loads a folder.
    writing: `save_world` writes a live world.
    saved_map: `SavedMap`, a loaded world in memory, which all the worlds of a batch share.

Files:
    nbt, tags: the NBT format; checked reading of single tags.
    level, chunks: level.dat; the chunk files.
    dimensions: the subfolders and tags of the Nether and the End.
    folder_swap: swaps a new save for the old one without losing either.
    corruption: skips and reports the damaged parts of a save.
    formats: explains the formats that cannot be opened.

Contents:
    entities, players, stacks, tile_entities, block_updates: each converted to and from tags.
    light: the light arrays that other programs expect.
    numbering, substitutes: which Minecraft version's ids a save uses; their conversion to ours.
"""
