"""Generates terrain from a seed: the ground, caves, ores, plants and dungeons. `sim/world` stores and caches it."""
