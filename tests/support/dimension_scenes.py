"""Busy scenes of the rules of the Nether and the End, for the tests that compare devices, builds and batch shapes.

A scene is a function that sets up one new world of `Sandbox-v1` through its `WorldView`, the same way each time. The
world's player then takes random actions for the scene's steps, so the rules should run whatever the player does.
"""

from collections.abc import Callable
from typing import NamedTuple


class DimensionScene(NamedTuple):
    set_up: Callable
    steps: int
    options: dict  # of the env, over Sandbox-v1's


SCENES = {}


def scene(steps=200, **options):
    """Registers a scene under the name of its function."""

    def register(set_up):
        SCENES[set_up.__name__] = DimensionScene(set_up, steps, options)
        return set_up

    return register


@scene(terrain="flat")
def old_rules_in_the_nether(world):
    """Falling sand, TNT, lava and overworld mobs, where x is stored far from 0 and the keys of cells are negative."""
    player = world.players[0]
    player.dimension = "nether"
    world.fill((-6, 63, -6), (6, 63, 6), "netherrack", dimension="nether")
    world.fill((-6, 64, -6), (6, 70, 6), "air", dimension="nether")
    player.pos = (0.5, 64, 0.5)
    world.fill((-3, 68, 3), (-2, 69, 4), "sand", dimension="nether")
    world.set_block(5, 64, -5, "lava", dimension="nether")
    for kind, x, z in (("tnt", -5.5, -5.5), ("skeleton", 4.5, 4.5), ("pig", -2.5, 0.5)):
        world.spawn(kind, (x, 64, z), dimension="nether")
