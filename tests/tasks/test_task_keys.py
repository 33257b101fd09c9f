"""Each key of a task file does what docs/task-files.md says."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import MIDNIGHT, Scene, make_vec, task_file

from voxelgym import Block


@pytest.fixture
def staged(tmp_path):
    return lambda text, **options: Scene(task_file(tmp_path, text), **options)


def test_the_start(staged):
    scene = staged("""
        [start]
        time = 100
        inventory = { dirt = 70 }
        wear = ["iron_boots"]
        health = 7
        food = 3
        yaw = 270
        pitch = -30
        at = [5, 2, -3]
        """)
    player = scene.player
    assert (scene.world.time, player.count("dirt"), player.armour, player.health, player.food) == (100, 70, 2, 7, 3)
    assert (player.yaw, player.pitch, player.pos) == (-90, -30, (5.5, 66, -2.5))


def test_a_start_at_a_bearing_and_inside_a_structure(staged):
    scene = staged("""
        start = { distance = 10, bearing = 90 }
        structures.heap = { block = "log", size = [1, 3, 1], at = [-10, 0, 0] }
        """)
    assert scene.player.pos == (-9.5, 67, 0.5)


def fall(scene):
    scene.player.pos = (0.5, 74, 0.5)
    return scene.until(lambda: scene.player.pos[1] == 64)


def test_gravity_damage_and_break_speed(staged):
    usual, heavy, frail = staged(""), staged("rules.gravity = 4"), staged("rules.damage = 2")
    assert fall(heavy) < 0.6 * fall(usual) == 0.6 * fall(frail)
    assert 20 - frail.player.health == 2 * (20 - usual.player.health) > 0
    assert staged("rules.break_speed = 6").dig("log") == 10


def test_hunger_drain(staged):
    scene = staged("rules.hunger_drain = 12")
    scene.step(305)
    assert scene.player.food == 17


FIELD = """
    start.time = 6000
    structures.soil = { block = "farmland", data = 7, size = [3, 1, 3], at = [2, -1, 2] }
    structures.pond = { block = "water", at = [1, -1, 2] }
    """


@pytest.mark.parametrize(("growth", "stage"), [(0, 0), (1000, 7)])
def test_growth(staged, growth, stage):
    crop = f'structures.crop = {{ block = "wheat_crop", at = [3, 0, 3] }}\n    rules.growth = {growth}'
    scene = staged(FIELD + crop, ticks_per_step=20)
    scene.step(10)
    assert scene.world.get_data(3, 64, 3) == stage


@pytest.mark.parametrize(("rate", "stage", "crops"), [(0, 7, 1), (60, 7, 9), (60, 0, 1)])
def test_regrowth_needs_a_ripe_crop(staged, rate, stage, crops):
    crop = f'structures.crop = {{ block = "wheat_crop", data = {stage}, at = [3, 0, 3] }}\n'
    scene = staged(f"{FIELD}{crop}rules = {{ growth = 0, regrowth = {rate} }}", ticks_per_step=20)
    scene.step(30)
    assert (scene.world.get_blocks((2, 64, 2), (4, 64, 4)) == Block.WHEAT_CROP).sum() == crops


@pytest.mark.parametrize(("key", "time", "kinds"), [("monster_cap", MIDNIGHT, "zombie"), ("animal_cap", 6000, "pig")])
def test_caps(tmp_path, key, time, kinds):
    def count(cap):
        rules = {"monster_cap": 0, "animal_cap": 0} | {key: cap}
        text = "".join(f"rules.{name} = {value}\n" for name, value in rules.items())
        envs = make_vec(task_file(tmp_path, text), 4, start_time=time, ticks_per_step=32, obs=["vitals"])
        envs.reset(seed=0)
        for _ in range(15):
            envs.step([0] * 4)
        return sum(len(world.entities()) for world in envs.worlds)

    assert count(0) == 0 < count(8)


def test_recipes_and_food_belong_to_their_task(staged):
    scene = staged("""
        start = { inventory = { dirt = 5, log = 1, wheat = 1 }, food = 10 }
        food.wheat = [3, 0.5]
        [recipes]
        diamond = { ingredients = { dirt = 2 }, count = 3 }
        coal = { ingredients = { dirt = 1 }, table = true }
        planks = false
        """)
    for item in ("diamond", "coal", "planks"):
        scene.step(craft=item)
    scene.step(equip="wheat")
    scene.step(33, use=True)
    assert scene.carried() == {"dirt": 3, "log": 1, "diamond": 3} and scene.player.food == 13
    scene.world.set_block(2, 64, 0, "crafting_table")
    scene.step(craft="coal")
    plain = Scene()
    plain.player.give("log")
    plain.step(craft="planks")
    assert scene.player.count("coal") == 1 and plain.carried() == {"planks": 4}


@pytest.mark.parametrize(("shape", "cells"), [("solid", 60), ("walls", 42), ("room", 54)])
def test_boxes(staged, shape, cells):
    world = staged(f'structures.a = {{ block = "log", size = [4, 3, 5], at = [-18, 1, 14], shape = "{shape}" }}').world
    for lo, hi in (((-18, 65, 14), (-15, 67, 18)), ((-25, 64, 5), (-5, 75, 25))):
        assert (world.get_blocks(lo, hi) == Block.LOG).sum() == cells


def test_a_drawing(staged):
    world = staged("""
        [structures.a]
        at = [2, -1, 3]
        legend = { a = "log", A = { Block = "Wheat_Crop", data = 5 }, f = "farmland" }
        layers = ["a?. ??f", '''
            ..a
            ..A
            ''']
        """).world
    names = [[world.get_block(x, y, z).name for z in (3, 4) for x in (2, 3, 4)] for y in (63, 64)]
    assert names == ["LOG STONE AIR STONE STONE FARMLAND".split(), "AIR AIR LOG AIR AIR WHEAT_CROP".split()]
    assert world.get_data(4, 64, 4) == 5


def test_what_is_built_comes_to_life(staged):
    scene = staged('structures = { a = { block = "water", at = [20, 0, 0] }, b = { block = "sand", at = [0, 3, 3] } }')
    scene.step(30)
    assert scene.world.get_block(22, 64, 0) != Block.AIR and scene.world.get_block(0, 64, 3) == Block.SAND


def test_mobs_and_waves(staged):
    scene = staged("""
        rewards.wave = { event = "cleared" }
        [mobs]
        flock = { kind = "sheep", item = "red_wool", count = 3, distance = 6 }
        first = { kind = "pig", count = 2, wave = 1, at = [0, 0, 5] }
        second = { kind = ["cow"], wave = 2, at = [0, 0, 5] }
        """)
    assert [(e.item, round(math.dist(e.pos, scene.player.pos) / 2)) for e in scene.of_kind("sheep")] == [
        ("red_wool", 3)
    ] * 3
    for kind, count in (("pig", 2), ("cow", 1)):
        assert scene.until(lambda kind=kind: scene.of_kind(kind)) == 40 and len(scene.of_kind(kind)) == count
        assert scene.step(50) == 0
        for mob in scene.of_kind(kind):
            mob.health = 0
        assert scene.step() == 1
    assert scene.step(100) == 0 and not scene.of_kind("cow")


RANGES = """
    options = { terrain = "flat", mobs = false }
    rules = { gravity = [0.5, 2], break_speed = [1, 20] }
    structures.goal = { block = "gold_block", distance = [10, 20], bearing = [-30, 30], goal = true }
    structures.posts = { block = "log", at = [[-9, -5], [0, 9], [-9, -5]], count = [1, 4] }
    mobs.herd = { kind = "animal", count = [1, 4], at = [9, 0, 0] }
    blueprint = { block = "dirt", count = [2, 5], at = [-20, 0, 0] }
    [start]
    time = [0, 3]
    inventory = { dirt = [0, 3] }
    health = [1, 4]
    food = [10, 13]
    yaw = [0, 3]
    pitch = [0, 3]
    at = [[0, 3], 0, 0]
    """


def drawn(scene):
    world, player = scene.world, scene.player
    body = player.count("dirt"), player.health - 1, player.food - 10, player.yaw, player.pitch, player.pos[0] - 0.5
    posts = (world.get_blocks((-9, 64, -9), (-5, 73, -5)) == Block.LOG).sum()
    wholes = world.time, *body, posts - 1, len(world.entities()) - 1, sum(map(bool, world.blueprint.values())) - 2
    x, _, z = world.goal
    assert 9 < math.hypot(x - 0.5, z - 0.5) < 21 and abs(x - 0.5) < 0.7 * z
    player.pos, player.yaw, player.pitch = (0.5, 64, 0.5), 0, 0
    steps = scene.dig("log")
    player.pos = (0.5, 90, 0.5)
    scene.step(2)
    return *wholes, x, z, steps, player.pos[1]


def test_ranges_vary_by_episode_and_repeat_by_seed(staged):
    scene, rows, seeds = staged(RANGES), [], []
    for _ in range(40):
        seeds.append(int(scene.env.reset()[1]["seed"]))
        rows.append(drawn(scene))
    columns = list(zip(*rows, strict=True))
    assert all(set(column) == {0, 1, 2, 3} for column in columns[:10]) and len(set(columns)) == len(columns)
    assert all(len(set(column)) > 8 for column in columns[10:])
    scene.env.reset(seed=seeds[17])
    assert drawn(scene) == rows[17]


def test_a_place_on_the_ground_follows_the_terrain(tmp_path):
    text = 'structures.a = { block = "gold_block", at = [30, 0, 0], ground = GROUND, goal = true }'
    heights = []
    for ground in ("false", "true"):
        envs = make_vec(task_file(tmp_path, text.replace("GROUND", ground)), 8, mobs=False)
        envs.reset(seed=0)
        heights.append([world.goal[1] - world.players[0].pos[1] for world in envs.worlds])
    assert heights[0] == approx([0] * 8) and any(heights[1])


BIG = {
    "sand": 'structures.a = { block = "sand", size = [64, 4, 64], at = [-32, 5, 2] }',
    "water": 'structures.a = { block = "water", size = [128, 4, 128], at = [-64, 3, 2] }',
    "wire": 'structures.a = { block = "redstone_torch", size = [100, 1, 100], at = [-50, 0, 2] }',
    "mobs": 'mobs.a = { kind = "animal", count = 512, distance = [3, 90] }',
    "wave": 'mobs.a = { kind = "tnt", count = 30, distance = [20, 30], wave = 1 }',
}


@pytest.mark.parametrize("name", BIG)
def test_a_big_stage_has_room_though_the_host_looks_only_every_32_ticks(tmp_path, name):
    small = task_file(tmp_path, "", "Small")
    tasks, hashes = [small, task_file(tmp_path, BIG[name])], []
    for every in (1, 32):
        envs = make_vec(small, 1, tasks=tasks, terrain="flat", mobs=False, obs=["vitals"], max_episode_steps=140)
        envs._batch._check_every = every
        envs.reset(seed=0, options={"elapsed_steps": [139]})
        envs.set_tasks("Mine")
        assert not np.any([envs.step([0])[4]["overflow"] for _ in range(140)])
        hashes.append(envs.state_hash()[0])
    assert hashes[0] == hashes[1] and envs.worlds[0].task == "voxelgym/Mine-v0"
