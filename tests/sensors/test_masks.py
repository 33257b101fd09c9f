"""The masks say exactly which actions would do something, and the lidar measures what is there."""

import math
import random

import numpy as np
import pytest
from scenes import AHEAD, Scene

from voxelgym import Block, Item, Kind

VERBS = ("craft", "equip", "wear", "place", "smelt", "store", "take")
ITEMS = """log planks stick coal cobblestone sand iron_ore iron_ingot iron_helmet leather_helmet torch slab door bed
    ladder seeds water_bucket lava_bucket flint_and_steel bucket sign""".split()
PROPS = "chest furnace crafting_table slab stone farmland water torch snow_layer air".split()
LO, HI = (-5, 62, -5), (5, 69, 5)
ITEM_HEAD = 7


def random_scene(seed, **options):
    """A random inventory among random blocks, one of which is usually in the crosshair."""
    rng = random.Random(seed)
    scene = Scene(obs=["action_mask", "item_mask"], **options)
    stores = []
    for cell in ((2, 64, 0), (-2, 64, 1), (0, 64, 2)):
        block = PROPS[seed % len(PROPS) if seed % 3 == 2 else seed % 3] if cell[0] == 0 else rng.choice(PROPS)
        scene.world.set_block(*cell, block)
        if block in ("chest", "furnace"):
            stores.append(scene.world.container(*cell))
            for item in rng.choices(ITEMS, k=rng.choice([0, 4, 40])):
                stores[-1].put(item, rng.choice([1, 2, 64]))
    for item in rng.choices(ITEMS, k=rng.choice([4, 12, 24])):
        scene.player.give(item, rng.choice([1, 1, 3, 9]))
    scene.player.give("dirt", rng.choice([0, 0, 36 * 64]))
    scene.player.move(rng.randrange(9), rng.randrange(40))
    scene.player.selected, scene.player.pitch = rng.randrange(9), rng.choice([25, 25, 25, 35, 35, 80, -30])
    scene.step(rng.choice([1, 1, 210]), name="noop" if options.get("actions") == "discrete" else None)
    return scene, stores


def outcome(scene, stores, snapshot, action):
    scene.env.restore(snapshot)
    scene.env.step(action)
    held = [(store.slots, store.burn_ticks) for store in stores]
    return scene.player.slots, scene.player.selected, held, scene.world.get_blocks(LO, HI).tobytes()


@pytest.mark.parametrize("seed", range(30))
def test_the_item_mask_is_true_exactly_when_something_changes(seed):
    scene, stores = random_scene(seed)
    mask, snapshot = scene.obs["item_mask"].copy(), scene.env.snapshot()
    idle = outcome(scene, stores, snapshot, scene.env.action())
    columns = {item: scene.env.action(craft=item)[ITEM_HEAD] for item in Item}
    assert mask.any()
    for row, verb in enumerate(VERBS):
        for item, column in columns.items():
            if mask[row, column] or item.name.lower() in ITEMS:
                action = scene.env.action(**{verb: item}, amount=("one", "stack")[seed % 2])
                assert (outcome(scene, stores, snapshot, action) != idle) == mask[row, column], (verb, item)


@pytest.mark.parametrize(("task", "seed"), [("Sandbox", 1), ("Sandbox", 2), *(("Diamond", seed) for seed in range(20))])
def test_the_action_mask_is_true_exactly_when_something_changes(task, seed):
    scene, stores = random_scene(seed, task=task, actions="discrete")
    mask, snapshot = scene.obs["action_mask"].copy(), scene.env.snapshot()
    idle = outcome(scene, stores, snapshot, 0)
    for action, name in enumerate(scene.env.action_names):
        expected = not name.startswith(VERBS) or outcome(scene, stores, snapshot, action) != idle
        assert mask[action] == expected, name


def test_a_dead_player_can_do_nothing_with_items():
    scene, _ = random_scene(0, respawn=True)
    scene.player.health = 0
    scene.step()
    assert not scene.obs["item_mask"].any()


def test_lidar_rings_meet_the_ground():
    lidar = Scene(obs=["lidar"]).obs["lidar"]
    distances = [32, 32, 32, 1.62 / math.sin(math.radians(30)), 1.62 / math.sin(math.radians(60))]
    np.testing.assert_allclose(lidar[..., 0], np.repeat(distances, 16).reshape(5, 16), atol=1e-4)
    assert (lidar[:3, :, 1] == Block.AIR).all() and (lidar[3:, :, 1] == Block.STONE).all()


@pytest.mark.parametrize("quarters", range(4))
def test_lidar_beams_go_round_to_the_right_and_turn_with_the_yaw(quarters):
    scene = Scene(obs=["lidar"], lidar_size=(1, 4))
    scene.world.set_block(*AHEAD, "log")
    scene.world.set_block(-4, 65, 0, "glass")
    scene.world.set_block(7, 65, 0, "planks")
    scene.world.spawn("zombie", (0.5, 64, -5.5))
    scene.player.yaw, scene.player.pitch = 90 * quarters, 50
    scene.step()
    expected = [(1.5, Block.LOG), (3.5, Block.GLASS), (5.7, 128 + Kind.ZOMBIE), (6.5, Block.PLANKS)]
    np.testing.assert_allclose(scene.obs["lidar"][0], np.roll(expected, -quarters, 0), atol=0.1)
