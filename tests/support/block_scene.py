"""One compact scene, round the start on flat terrain, that sets off every block system."""

import numpy as np
from scenes import make_vec, random_actions

from voxelgym import Item

OPTIONS = {"terrain": "flat", "actions": "multi", "break_speed": 20, "respawn": True}
KIT = {
    "bread": 8,
    "water_bucket": 1,
    "lava_bucket": 1,
    "bucket": 2,
    "iron_chestplate": 1,
    "leather_boots": 1,
    "door": 1,
    "bed": 1,
    "flint_and_steel": 1,
    "iron_hoe": 1,
    "diamond_pickaxe": 1,
    "seeds": 16,
    "torch": 32,
    "sand": 32,
    "planks": 64,
    "slab": 16,
    "ladder": 16,
    "redstone": 32,
    "redstone_torch": 8,
    "lever": 4,
    "iron_ore": 16,
    "coal": 16,
}
CHEST, FURNACE, DOOR = (-2, 64, 0), (2, 64, 0), (-3, 64, -6)
POOLS = (4, 63, 3), (12, 63, 4)
SAND = (-2, 64, 3), (-2, 66, 3)
WOODPILE = (-9, 64, 6), (-7, 65, 8)
CANOPY = (-2, 69, 6), (2, 69, 9)
FIELD = (4, 64, -6), (8, 64, -3)


def built(num_envs, **options):
    envs = make_vec("Sandbox", num_envs, **OPTIONS | options)
    envs.reset(seed=0)
    for world in envs.worlds:
        build(world)
    return envs


def kit_actions(envs, steps):
    """Random actions whose item is always one of the kit's."""
    actions = random_actions(envs.single_action_space, steps, envs.num_envs)
    items = np.array([Item[name.upper()] for name in KIT])
    actions[..., 7] = items[actions[..., 7] % len(items)]
    return actions


def build(world):
    world.fill((4, 63, 3), (12, 63, 3), "air")
    world.set_block(4, 63, 3, "lava")
    world.set_block(12, 63, 3, "water")
    world.set_block(8, 63, 4, "lava")

    world.fill((-2, 68, 3), (-2, 70, 3), "sand")
    world.fill(*WOODPILE, "bookshelf")
    world.fill((-9, 64, 5), (-7, 64, 5), "fire")

    world.fill(*CANOPY, "leaves")
    world.set_block(0, 68, 7, "log")
    world.set_block(0, 68, 7, "air")

    world.fill((4, 63, -6), (8, 63, -3), "farmland", 7)
    world.fill(*FIELD, "wheat_crop")
    world.set_block(6, 63, -2, "water")
    world.fill((0, 63, -3), (2, 63, -2), "dirt")
    world.set_block(1, 63, -3, "grass")
    world.set_block(2, 64, -3, "sapling", 8)

    _build_clock(world)
    world.set_block(*FURNACE, "furnace", 4)
    world.container(*FURNACE).put("iron_ore", 8)
    world.container(*FURNACE).put("coal", 1)
    world.set_block(*CHEST, "chest", 5)
    world.container(*CHEST).put("apple", 5)
    for cell in ((2, 65, 0), (3, 64, -4), (-3, 64, 2)):
        world.set_block(*cell, "torch", 5)

    player = world.players[0]
    player.food = 12
    for item, count in KIT.items():
        player.give(item, count)


def _build_clock(world):
    """A ring of five torches, which is too slow to burn out, with a door beside its wire."""
    for x in (-12, -9, -6):
        world.set_block(x, 64, -6, "stone")
        world.set_block(x + 1, 64, -6, "redstone_torch_off" if x == -9 else "redstone_torch", 1)
        world.set_block(x + 2, 64, -6, "redstone_wire")
    for x in (-6, -9):
        world.set_block(x, 64, -8, "stone")
        world.set_block(x - 1, 64, -8, "redstone_torch_off" if x == -6 else "redstone_torch", 2)
        world.set_block(x - 2, 64, -8, "redstone_wire")
    world.fill((-14, 64, -8), (-12, 64, -8), "redstone_wire")
    for x, z in ((-4, -7), (-4, -8), (-5, -8), (-14, -7), (-14, -6), (-13, -6)):
        world.set_block(x, 64, z, "redstone_wire")
    world.set_block(*DOOR, "wooden_door", 0)
    world.set_block(DOOR[0], DOOR[1] + 1, DOOR[2], "wooden_door", 8)
