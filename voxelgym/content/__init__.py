"""The game's content: blocks, items, recipes, entity kinds and art.

It is declared in the TOML files here, each of which explains its keys at the top, and packed into tables for rules.

- `ids`: read the files, and make the `Block`, `Item` and `Kind` enums.
- `tables` and `texels`: the structs of the content tables, and of textures.
- `definitions`: the rows of the files in one object, to which packs can add.
- `packing`: check the rows and fill the tables. `content()` returns the built-in ones.
- `content_set`: the names, tables and pictures of one env, with its packs. Host code asks this.
- `packs`: read users' content packs, and add their rows.
- `biomes`: check and pack the biomes and their trees.
- `shapes`: the boxes of each block form.
- `recipes`: crafting recipes, and matching them to a crafting grid.
- `spawn_checks`: check an entity that a user asks to spawn.
- `art`: textures and skins, painted by code.
"""
