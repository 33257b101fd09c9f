"""Content packs: folders of data that add blocks, items, recipes, ores and mobs. docs/packs.md gives the format.

- `reading`: read one folder into a `Pack`.
- `keys`: the keys of each table's rows, and the checks of their values.
- `pictures`: read PNG files, and tint pictures.
- `merging`: add packs to the built-in definitions. It hands out ids, resolves `like` and checks names.
- `crafting`: the same for recipes, smelting and fuels.
- `records`: what saves, checkpoints and servers say of their packs, and the checks that an env has them.
"""
