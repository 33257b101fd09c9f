"""Helpers that the tests of mobs share."""

import math

from scenes import MIDNIGHT, Scene

MONSTERS = ("zombie", "skeleton", "creeper", "spider")
ANIMALS = ("pig", "cow", "sheep", "chicken")
HOME = (0.5, 64, 0.5)


def facing(kind, distance, **options):
    """A scene at night, with a mob straight ahead."""
    scene = Scene(**{"start_time": MIDNIGHT} | options)
    return scene, scene.world.spawn(kind, (0.5, 64, 0.5 + distance))


def among(scene, kinds):
    return [entity for entity in scene.world.entities() if entity.kind in kinds]


def gap(scene, mob):
    return math.dist(mob.pos, scene.player.pos)


def enclose(scene, block="stone"):
    scene.world.fill((-1, 64, -1), (1, 66, 1), block)
    scene.world.fill((0, 64, 0), (0, 65, 0), "air")
