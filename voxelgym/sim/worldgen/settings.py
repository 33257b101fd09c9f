"""The generator's settings in one world: relief, sea level, trees, caves and the richness of the ores.

Each is drawn from the task's range by the terrain's seed, so nothing is stored, and a saved world keeps its values.
"""

import math

from voxelgym.jit import inline_rule, optional, rule
from voxelgym.jit.optional_rules import in_full_build
from voxelgym.sim.rng import hash32, uniform
from voxelgym.state.generator import TOP_WATER, Setting
from voxelgym.state.task import Terrain
from voxelgym.state.world import World


@rule
def has_hills(terrain: int) -> bool:
    """Return whether a Terrain has hills, water, caves, ores and trees."""
    return terrain == Terrain.NATURAL or terrain == Terrain.BIOMES


@inline_rule
def has_biomes(w: World) -> bool:
    """Return whether the terrain has biomes. A lean build leaves out whatever depends on that."""
    return w.task.terrain == Terrain.BIOMES and in_full_build()


@optional
@inline_rule
def drawn(w: World, setting: int) -> float:
    """Return the value of a Setting. The task must have a Generator."""
    bounds = w.task.generator[0].ranges[setting]
    if bounds.least == bounds.most:
        return bounds.least
    bits = hash32(w.state.land_a ^ w.state.land_b + (setting + 1) * 0x3C6EF372)
    return bounds.least + (bounds.most - bounds.least) * uniform(bits)


@inline_rule
def factor(w: World, setting: int) -> float:
    """Return the value of a Setting whose default is 1."""
    return drawn(w, setting) if len(w.task.generator) else 1.0


@inline_rule
def sea_level(w: World) -> int:
    """Return the y of the highest generated water."""
    return int(drawn(w, Setting.SEA_LEVEL)) if len(w.task.generator) else TOP_WATER


@inline_rule
def cave_width(w: World) -> float:
    """Return the factor on the width of tunnels, whose square is that on their volume."""
    return math.sqrt(drawn(w, Setting.CAVES)) if len(w.task.generator) else 1.0
