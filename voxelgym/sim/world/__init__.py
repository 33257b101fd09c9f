"""Terrain, edits, the section cache and light."""
