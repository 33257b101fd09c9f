"""Blocks, items, recipes, entity kinds and art: the TOML files here, checked and packed into tables."""
