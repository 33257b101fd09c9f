"""Busy scenes of the rules of the Nether and the End, for the tests that compare devices, builds and batch shapes.

A scene is a function that sets up one new world of `Sandbox-v1` through its `WorldView`, the same way each time. The
world's player then takes random actions for the scene's steps, so the rules should run whatever the player does.
"""

from collections.abc import Callable
from typing import NamedTuple

from portal_scenes import build_frame
from scenes import make_vec, random_actions


class DimensionScene(NamedTuple):
    set_up: Callable
    steps: int
    options: dict  # of the env, over Sandbox-v1's


SCENES = {}
GAME_TASKS = ["Portal", "Fortress", "Stronghold", "Dragon", "Speedrun"]
DIMENSION_TASKS = [*GAME_TASKS, "Sandbox-v1"]


def scene(steps=200, **options):
    """Registers a scene under the name of its function."""

    def register(set_up):
        SCENES[set_up.__name__] = DimensionScene(set_up, steps, options)
        return set_up

    return register


def open_scene(name, num_envs=1, seed=7, **options):
    """A batch in which every world has the scene, with the seeds from `seed` up."""
    envs = make_vec("Sandbox-v1", num_envs, **{"respawn": True} | SCENES[name].options | options)
    envs.reset(seed=seed)
    for world in envs.worlds:
        SCENES[name].set_up(world)
    return envs


def scene_hashes(name, num_envs=1, each_step=None, **options):
    """The hash after every step of a batch's last world, which has the same seed and actions in any batch."""
    envs, steps, hashes = open_scene(name, num_envs, 8 - num_envs, **options), SCENES[name].steps, []
    actions = random_actions(envs.single_action_space, steps, num_envs, seed=1)
    actions[:, -1] = random_actions(envs.single_action_space, steps)
    for row in actions:
        envs.step(row)
        if each_step:
            each_step(envs)
        hashes.append(int(envs.state_hash(num_envs - 1)[0]))
    return hashes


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


@scene()
def a_stronghold_and_its_portal(world):
    """Eyes in flight, a ring that lacks one eye under the crosshair, and bodies that fall to the End and come back."""
    player, (x, y, z) = world.players[0], world.locate("portal_room")
    world.fill((x - 2, y, z - 1), (x + 2, y, z + 1), "end_portal_frame", 4)
    world.fill((x - 1, y, z - 2), (x + 1, y, z + 2), "end_portal_frame", 4)
    world.fill((x - 1, y, z - 1), (x + 1, y, z + 1), "air")
    world.set_block(x + 2, y, z, "end_portal_frame", 1)
    player.pos, player.pitch = (x + 2.5, y + 1, z + 0.5), 90
    player.give("eye_of_ender", 64)
    world.set_block(x - 3, y - 2, z - 3, "end_portal")
    world.spawn("zombie", (x - 2.5, y, z - 2.5))
    world.spawn("item", (x - 2.5, y + 2, z - 2.5), item="diamond")
    world.set_block(0, 100, 0, "end_portal", dimension="end")
    world.spawn("snowball", (0.5, 102, 0.5), dimension="end")
    for place in ((x, y, z), world.locate("stronghold")):
        for offset in range(1, 5):
            world.spawn("eye_of_ender", (place[0] + offset, place[1] + 2, place[2] - offset))


@scene(start="fortress", terrain="flat")
def a_fortress_and_its_blocks(world):
    """A spawner's platform, with a bed under the crosshair, flowing lava, lasting fire, soul sand and fences."""
    player, (x, y, z), nether = world.players[0], world.locate("blaze_spawner"), {"dimension": "nether"}
    world.fill((x - 6, y - 3, z - 6), (x + 6, y - 2, z + 6), "netherrack", **nether)
    world.fill((x - 2, y - 1, z - 2), (x - 1, y - 1, z + 2), "soul_sand", **nether)
    world.set_block(x + 1, y, z, "bed", 0, **nether)
    world.set_block(x + 1, y, z + 1, "bed", 8, **nether)
    for dx, dz, block in ((6, 6, "lava"), (-6, -6, "fire"), (-6, -5, "planks"), (6, -6, "ice"), (5, -6, "glowstone")):
        world.set_block(x + dx, y - 1, z + dz, block, **nether)
    player.pos, player.pitch, player.invulnerable = (x + 1.5, y + 1, z + 0.5), 90, True
    player.give("water_bucket")
    for dz in (-1, 0, 1):
        world.spawn("pig", (x - 1.5, y, z + 0.5 + dz), **nether)
    world.spawn("ghast_fireball", (x - 5.5, y + 1, z + 5.5), **nether).vel = (0, -0.5, 0)


@scene()
def nether_portals(world):
    """Frames that light and go out, and bodies that go through both ways, to portals that are found and built."""
    x, y, z = (int(part // 1) for part in world.players[0].pos)
    world.fill((x - 3, y - 1, z - 3), (x + 3, y + 4, z + 3), "obsidian")
    world.fill((x - 2, y, z - 2), (x + 2, y + 3, z + 2), "portal")  # so that no random walk leaves it
    world.spawn("pig", (x + 1.5, y, z + 1.5))
    lo, _ = build_frame(world, (x + 12, y + 12, z), 21, 21, "z")
    world.set_block(*lo, "fire")
    world.fill((x + 13, y + 11, z + 5), (x + 15, y + 11, z + 7), "obsidian")
    world.spawn("tnt", (x + 14.5, y + 12, z + 6.5))
    world.spawn("snowball", (x + 12.5, y + 20, z + 3.5))
    world.set_block(900, 40, -700, "portal", dimension="nether")
    world.spawn("arrow", (900.5, 40.4, -699.5), dimension="nether")


@scene(steps=230, start="end")
def dragon_fight(world):
    """Beside the End's own dragon: one that erases and bites, one that dies, crystals that explode, an egg."""
    player, end = world.players[0], {"dimension": "end"}
    player.pos, player.yaw, player.invulnerable = (0.5, 65, 0.5), 0, True
    player.give("diamond_sword")
    world.fill((-1, 64, -1), (1, 64, 1), "dragon_egg", **end)
    world.fill((-4, 65, 6), (4, 69, 12), "planks", **end)
    world.set_block(0, 66, 4, "chest", **end)
    dragon = world.spawn("ender_dragon", (0.5, 65, 16), **end)
    dragon.yaw, dragon.vel, dragon.health = 180, (0, 0, -1), 150
    world.spawn("ender_dragon", (-14.5, 70, -9.5), **end).health = 0
    for x in (10.5, 16.5):
        world.spawn("end_crystal", (x, 66, 12.5), **end)
    world.spawn("arrow", (10.5, 80, 12.5), **end)
    world.spawn("pig", (0.5, 66, -4.5), **end)


@scene(steps=220, start_time=18000)
def new_mobs_and_their_projectiles(world):
    """In the Nether, where packs spawn: pigmen in reach, ghasts, blazes, and endermen that teleport."""
    player, nether = world.players[0], {"dimension": "nether"}
    player.dimension = "nether"
    world.fill((-26, 63, -26), (26, 63, 26), "netherrack", **nether)
    world.fill((-26, 64, -26), (26, 72, 26), "air", **nether)
    world.fill((9, 64, 9), (10, 64, 10), "water", **nether)
    player.pos, player.yaw, player.pitch, player.invulnerable = (0.5, 64, 0.5), 0, 0, True
    player.give("ender_pearl", 16)
    places = {
        "zombie_pigman": [(1.5, 1.5), (-0.5, 1.5), (1.5, -0.5), (-0.5, -0.5)],
        "ghast": [(-15.5, 12.5), (18.5, -9.5)],
        "blaze": [(6.5, -3.5), (-7.5, 2.5)],
        "enderman": [(0.5, 24.5), (9.5, 9.5), (-9.5, -9.5)],
    }
    for kind, spots in places.items():
        for x, z in spots:
            world.spawn(kind, (x, 64 + 2 * (kind == "ghast"), z), **nether)
    world.spawn("arrow", (-9.5, 70, -9.5), **nether)
    world.spawn("ghast_fireball", (0.5, 65.2, 2.5), **nether)
