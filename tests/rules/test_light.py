"""Block light, as the rules and the camera see it."""

import random

import numpy as np
import pytest
from light_scenes import assert_lights_agree, camera_glow
from mob_scenes import MONSTERS, among
from scenes import MIDNIGHT, NOON, Scene, make_vec

from voxelgym import Block
from voxelgym.sensors.camera.block_light import block_light_at
from voxelgym.sim.world.sky_light import SHADE, is_above_untouched_ground, light_from_above

EMITS = {
    "torch": 14,
    "fire": 15,
    "lava": 15,
    "flowing_lava": 15,
    "lit_furnace": 13,
    "redstone_torch": 7,
    "brown_mushroom": 1,
}
REACH = 14


def cave(**options):
    scene = Scene(**options)
    scene.world.time = NOON
    scene.world.fill((-4, 40, -4), (4, 43, 4), "air")
    scene.player.pos, scene.player.pitch = (0.5, 40, 0.5), 40
    return scene


def test_a_cave_is_dark_until_a_torch_is_placed_and_after_it_is_broken():
    scene = cave(obs="rgb")
    scene.player.give("torch")
    scene.step()
    dark = scene.obs.mean()
    scene.step(place="torch")
    assert dark < 15 and scene.obs.mean() > 5 * dark
    scene.until(lambda: scene.world.get_block(0, 40, 2) == Block.AIR, 5, attack=True)
    assert scene.obs.mean() == pytest.approx(dark, abs=1)


@pytest.mark.parametrize("block", [name for name in EMITS if name != "flowing_lava"])
def test_a_source_loses_one_level_a_step(block):
    scene = Scene(obs="rgb", image_size=8)
    scene.world.set_block(0, 64, 3, block)
    scene.step()
    glow = camera_glow(scene)
    assert [block_light_at(glow, x, 64, 3) for x in range(17)] == [max(EMITS[block] - x, 0) for x in range(17)]


@pytest.mark.parametrize("torches", [False, True])
def test_torches_stop_monsters_from_spawning(torches):
    scene, seen = Scene(mobs=True, ticks_per_step=32), set()
    scene.player.invulnerable = True
    for x in range(-36, 37, 6) if torches else ():
        for z in range(-36, 37, 6):
            scene.world.set_block(x, 64, z, "torch")
    for _ in range(100):
        scene.world.time = MIDNIGHT
        scene.step()
        seen.update(among(scene, MONSTERS))
    assert not seen if torches else len(seen) >= 8 and {mob.kind for mob in seen} == set(MONSTERS)


@pytest.mark.parametrize("view_distance", [4, 32])
def test_the_cameras_light_equals_a_flood_fill_after_edits_moves_and_a_restore(view_distance):
    scene, rng = cave(obs="rgb", image_size=8, view_distance=view_distance), random.Random(1)
    box = (-9, 38, -9), (9, 46, 9)
    scene.world.fill((-8, 40, -8), (8, 45, 8), "air")

    def scatter():
        for block in ["stone"] * 200 + ["glass", "leaves", "slab"] * 10 + list(EMITS):
            scene.world.set_block(rng.randint(-8, 8), rng.randint(40, 45), rng.randint(-8, 8), block)
        scene.step()
        assert_lights_agree(scene, *box)

    scatter()
    before = scene.env.snapshot()
    scatter()
    scene.player.pos = (8.5, 64, -8.5)
    scene.step(40)
    scene.player.pos = (8.5, 41, -8.5)
    scene.step()
    assert_lights_agree(scene, *box)
    scene.env.restore(before)
    assert_lights_agree(scene, *box)


def test_the_cameras_light_equals_a_flood_fill_near_natural_lava():
    scene = Scene(terrain="natural", obs="rgb", image_size=8)
    layers = scene.world.get_blocks((-100, 10, -100), (100, 11, 100))
    x, z = (np.argwhere((layers[:, 0] == Block.LAVA) & (layers[:, 1] == Block.AIR))[0] - 100).tolist()
    scene.player.pos, scene.player.flying = (x + 0.5, 11, z + 0.5), True
    scene.step()
    assert_lights_agree(scene, (x - 8, 8, z - 8), (x + 8, 22, z + 8))


def test_the_light_under_an_empty_column_does_not_depend_on_the_cache():
    scene, lights = Scene(terrain="classic"), []
    for x in (200.5, 0.5):
        scene.player.pos = (x, 43, 8.5)
        scene.step()
        lights.append([light_from_above(scene.env._batch.on_host(0)[0], -1, y, 8) for y in (-1, 0)])
    assert lights == [[0, 15], [0, 15]]


@pytest.mark.parametrize("seed", range(3))
def test_open_country_has_no_dark_place_for_a_monster_to_fall_to(seed):
    envs = make_vec("Sandbox", 1, start="forest")
    envs.reset(seed=seed)
    view, world = envs.worlds[0], envs._batch.on_host(0)[0]
    x, _, z = map(int, view.players[0].pos)
    view.fill((x, 120, z), (x + 6, 120, z + 6), "stone")
    places = [(x + dx, z + dz) for dx in range(-30, 31, 3) for dz in range(-30, 31, 3)]
    open_places = [(x, z) for x, z in places if is_above_untouched_ground(world, x, 127, z)]
    assert len(places) > len(open_places) > len(places) // 2
    for x, z in open_places:
        blocks = view.get_blocks((x, 0, z), (x, 127, z)).ravel()
        landing = max(y for y in range(128) if blocks[y] not in (Block.AIR, Block.LEAVES))
        assert light_from_above(world, x, landing + 1, z) >= SHADE and not is_above_untouched_ground(world, x, 20, z)
