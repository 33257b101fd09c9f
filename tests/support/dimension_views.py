"""Things to look at in the Nether and the End, for the tests of both renderers."""

import numpy as np

from voxelgym import Kind
from voxelgym.sensors.camera.output import ENTITY_LABELS

NEW_KINDS = "zombie_pigman blaze enderman end_crystal small_fireball ghast_fireball ender_pearl eye_of_ender".split()


def in_a_hall(world):
    """Puts the player at (0.5, 64, 0.5) in the Nether, facing +z, in a closed hall that no light reaches."""
    player = world.players[0]
    player.dimension = "nether"
    world.fill((-9, 63, -3), (9, 73, 15), "netherrack", dimension="nether")
    world.fill((-8, 64, -2), (8, 72, 14), "air", dimension="nether")
    player.pos, player.yaw, player.pitch, player.invulnerable = (0.5, 64, 0.5), 0, 0, True


def among_mobs(world):
    in_a_hall(world)
    world.set_block(2, 64, 7, "glowstone", dimension="nether")
    world.fill((-5, 64, 9), (-4, 66, 9), "portal", dimension="nether")
    world.spawn("ghast", (0.5, 68, 11), dimension="nether").yaw = 160
    for place, kind in enumerate(NEW_KINDS):
        world.spawn(kind, (place * 1.2 - 3.5, 64, 5.5 - place // 4), dimension="nether").yaw = 140 + 10 * place


def in_a_portal(world, arrange=in_a_hall):
    arrange(world)
    world.fill((0, 64, 0), (1, 66, 0), "portal", dimension="nether")
    world.players[0].yaw = -35


def among_mobs_in_a_portal(world):
    in_a_portal(world, among_mobs)


def over_the_lava_sea(world):
    """Puts the player in the open, 3 blocks over generated lava."""
    blocks = world.get_blocks((-96, 31, -96), (95, 38, 95), dimension="nether")
    is_open = (blocks[:, 0] == 11) & (blocks[:, 1:] == 0).all(1)
    x, z = np.argwhere(is_open.reshape(24, 8, 24, 8).all((1, 3)))[0] * 8 - 92
    player = world.players[0]
    player.dimension = "nether"
    player.pos, player.yaw, player.pitch, player.flying = (x + 0.3, 35, z + 0.6), 37, 10, True


def with_a_dragon(world, place=(0.5, 112, 14.5), yaw=120):
    """Puts the player on a floor high over the End's island, facing +z, and returns a dragon. No tick has run."""
    player = world.players[0]
    player.dimension = "end"
    world.fill((-8, 109, -8), (8, 109, 8), "end_stone", dimension="end")
    player.pos, player.yaw, player.pitch, player.invulnerable = (0.5, 110, 0.5), 0, 0, True
    dragon = next((one for one in world.entities() if one.kind == "ender_dragon"), None)
    dragon = dragon or world.spawn("ender_dragon", place, dimension="end")
    dragon.pos, dragon.yaw = place, yaw
    return dragon


def with_a_beam(world):
    dragon = with_a_dragon(world, (6.5, 116, 20.5))
    dragon._body.shooter = world.spawn("end_crystal", (-5.5, 110, 8.5), dimension="end")._body.serial + 1
    return dragon


def with_a_dying_dragon(world):
    dragon = with_a_dragon(world)
    dragon._body.health, dragon._body.death_timer = 0, 120


def pixels_of(obs, kind):
    return obs["segmentation"] == ENTITY_LABELS + Kind[kind.upper()]
