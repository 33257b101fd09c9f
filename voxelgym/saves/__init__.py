"""Worlds on disk, in the layout of Minecraft Infdev and Alpha."""
