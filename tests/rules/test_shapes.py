"""Blocks that are not plain cubes: how they collide, are placed, are held up, and look."""

import itertools
import random

import numpy as np
import pytest
from pytest import approx
from scenes import NOON, Scene, reference

from voxelgym import Block
from voxelgym.content.shapes import SHAPES

HEADINGS = {0: (0, 1), 90: (-1, 0), 180: (0, -1), 270: (1, 0)}  # by yaw


def put(scene, item, yaw=0, pitch=40):
    """Places an item, and returns the x and z two cells ahead."""
    scene.player.yaw, scene.player.pitch = yaw, pitch
    scene.player.give(item)
    scene.step(place=item)
    return 2 * HEADINGS[yaw][0], 2 * HEADINGS[yaw][1]


def state(world, *cell):
    return world.get_block(*cell), world.get_data(*cell)


def test_a_slab_is_half_high_and_is_walked_onto(scene):
    scene.world.fill((0, 64, 2), (0, 64, 9), "slab")
    scene.step(20, forward=True)
    assert scene.player.pos[1] == approx(64.5) and scene.player.pos[2] > 4


def test_two_slabs_make_a_double_slab(scene):
    put(scene, "slab")
    put(scene, "slab", pitch=30)
    assert scene.world.get_block(0, 64, 2) == Block.DOUBLE_SLAB and not scene.carried()


def test_the_crosshair_passes_over_a_slab(scene):
    scene.world.set_block(0, 65, 1, "slab")
    scene.dig("dirt")
    assert scene.world.get_block(0, 65, 1) == Block.SLAB


@pytest.mark.parametrize("yaw", HEADINGS)
@pytest.mark.parametrize("item", ["wooden_stairs", "stone_stairs"])
def test_stairs_rise_away_from_the_player_and_stop_one_from_behind(scene, item, yaw):
    x, z = put(scene, item, yaw)
    heights = set()
    for _ in range(40):
        scene.step(forward=True)
        heights.add(round(scene.player.pos[1], 6))
    assert {64.5, 65} <= heights and max(heights) == 65
    scene.step(60, back=True)
    assert scene.player.pos == approx((0.5 + 1.4 * x, 64, 0.5 + 1.4 * z))


@pytest.mark.parametrize("yaw", HEADINGS)
def test_a_placed_door_bars_the_way_until_it_is_opened(scene, yaw):
    x, z = put(scene, "door", yaw)
    assert [scene.world.get_block(x, y, z) for y in (64, 65)] == [Block.WOODEN_DOOR] * 2
    scene.step(20, forward=True)
    assert scene.player.pos == approx((0.5 + 0.6 * x, 64, 0.5 + 0.6 * z))
    scene.step(use=True)
    scene.step(20, forward=True)
    assert max(map(abs, scene.player.pos[::2])) > 4


def test_the_reference_trace_of_a_ladder(scene):
    """Only heights compare, since the reference's ladder is thicker than 0.125."""
    case, player = reference("physics.json")["scenarios"]["climb_ladder"], scene.player
    for box in case["fill"]:
        scene.world.fill(box["min"], box["max"], box["block"], box.get("meta", 0))
    player.pos, player.vel, player.on_ground = map(case["start"].get, ("pos", "vel", "on_ground"))
    rows = []
    for segment in case["inputs"]:
        for _ in range(segment["ticks"]):
            scene.step(**dict.fromkeys(segment["keys"], True))
            rows.append([player.pos[1], player.vel[1]])
    np.testing.assert_allclose(rows, np.array(case["trace"])[:, [2, 5]], rtol=0, atol=1e-4)
    assert player.pos[2] == approx(2 - 0.125 - 0.3)


@pytest.mark.parametrize(("controls", "speed"), [({"forward": True}, 2.352), ({}, -3), ({"sneak": True}, 0)])
def test_speed_on_a_ladder(scene, controls, speed):
    scene.world.fill((0, 64, 1), (0, 90, 1), "stone")
    scene.world.fill((0, 64, 0), (0, 90, 0), "ladder", 2)
    scene.player.pos = (0.5, 75, 0.5)
    scene.step(10, **controls)
    start = scene.player.pos[1]
    scene.step(20, **controls)
    assert scene.player.pos[1] - start == approx(speed, abs=1e-3)


@pytest.mark.parametrize(
    ("item", "by_yaw"),
    [("torch", (4, 1, 3, 2)), ("redstone_torch", (4, 1, 3, 2)), ("lever", (4, 1, 3, 2)), ("ladder", (2, 5, 3, 4))],
)
def test_what_hangs_on_a_wall_drops_without_it(item, by_yaw):
    for (yaw, (dx, dz)), data in zip(HEADINGS.items(), by_yaw, strict=True):
        scene = Scene()
        scene.world.set_block(3 * dx, 65, 3 * dz, "stone")
        x, z = put(scene, item, yaw, pitch=0)
        scene.step(5)
        assert state(scene.world, x, 65, z) == (Block[item.upper()], data) and not scene.loot()
        scene.world.set_block(3 * dx, 65, 3 * dz, "air")
        scene.step(3)
        assert scene.world.get_block(x, 65, z) == Block.AIR and scene.loot() == {item: 1}


@pytest.mark.parametrize("item", ["torch", "door", "sign", "rail", "redstone", "pressure_plate"])
def test_what_stands_on_a_floor_drops_without_it(scene, item):
    put(scene, item)
    assert scene.world.get_block(0, 64, 2) != Block.AIR and not scene.loot()
    scene.world.set_block(0, 63, 2, "air")
    scene.step(3)
    assert not scene.world.get_blocks((0, 64, 2), (0, 65, 2)).any() and scene.loot() == {item: 1}


@pytest.mark.parametrize(
    ("item", "by_yaw"),
    [("sign", (8, 12, 0, 4)), ("rail", (0, 1, 0, 1)), ("furnace", (2, 5, 3, 4)), ("bed", (0, 1, 2, 3))],
)
def test_orientation_follows_the_yaw(item, by_yaw):
    for yaw, data in zip(HEADINGS, by_yaw, strict=True):
        scene = Scene()
        x, z = put(scene, item, yaw)
        assert state(scene.world, x, 64, z) == (Block[item.upper()], data)
        if item == "bed":
            assert state(scene.world, x * 3 // 2, 64, z * 3 // 2) == (Block.BED, data + 8)


@pytest.mark.parametrize(
    ("item", "obstacle"),
    [("ladder", None), ("sapling", None), ("seeds", None), ("door", (0, 65, 2)), ("bed", (0, 64, 3))],
)
def test_what_does_not_fit_is_kept(scene, item, obstacle):
    if obstacle:
        scene.world.set_block(*obstacle, "stone")
    put(scene, item)
    assert scene.world.get_block(0, 64, 2) == Block.AIR and scene.carried() == {item: 1}


@pytest.mark.parametrize(("item", "pitch"), [("door", 0), ("door", 35), ("bed", 35), ("bed", 20)])
def test_breaking_either_half_leaves_one_item(scene, item, pitch):
    put(scene, item)
    scene.player.pitch = pitch
    scene.until(scene.loot, attack=True)
    assert not scene.world.get_blocks((0, 64, 2), (0, 65, 3)).any() and scene.loot() == {item: 1}


def test_every_block_has_its_own_look():
    scene, looks = Scene(obs="rgb", image_size=48), {}
    for block in Block:
        scene.env.reset(seed=0)
        scene.world.time, scene.player.pitch = NOON, 35
        scene.world.set_block(0, 64, 2, block, 2 if block in (Block.FURNACE, Block.LIT_FURNACE) else 0)
        scene.step()
        looks.setdefault(scene.obs.tobytes(), []).append(block)
    alike = [blocks for blocks in looks.values() if len(blocks) > 1]
    assert alike == [[Block.FLOWING_WATER, Block.WATER], [Block.FLOWING_LAVA, Block.LAVA]]


@pytest.mark.parametrize("seed", range(4))
def test_no_body_moves_into_a_solid_block(seed):
    forms = {
        "stone": "cube",
        "slab": "slab",
        "stone_stairs": "stairs",
        "ladder": "ladder",
        "door": "door",
        "bed": "bed",
    }
    rng, scene, boxes = random.Random(seed), Scene(seed=seed), []
    scene.world.fill((-7, 64, -7), (7, 72, 7), "bedrock")
    scene.world.fill((-6, 64, -6), (6, 71, 6), "air")
    cells = [cell for cell in itertools.product(range(-6, 7), (64, 65, 66), range(-6, 7)) if sum(cell) % 2 == 0]
    for cell in rng.sample(cells, 90):
        block, data = rng.choice(list(forms)), rng.randrange(8)
        scene.world.set_block(*cell, block, data)
        boxes += [np.divide(box, 16) + np.tile(cell, 2) for box in SHAPES[forms[block]][1](data).boxes]
    boxes = np.array(boxes)
    scene.player.pos = (0.5, 68, 0.5)
    bodies = [(scene.player, 0.3, 1.8)]
    bodies += [(scene.world.spawn("zombie", (x, 68, 3.5)), 0.3, 1.8) for x in (-3.5, 3.5)]
    for body, _, _ in bodies:
        body.invulnerable = True
    visited = set()
    for tick in range(1000):
        if tick % 10 == 0:
            controls = {key: rng.random() < 0.5 for key in ("forward", "left", "jump", rng.choice(["sprint", "sneak"]))}
            scene.player.yaw = rng.uniform(0, 360)
            rng.choice(bodies)[0].vel = [rng.uniform(-1.5, 1.5) for _ in range(3)]
        scene.step(**controls)
        visited.add(tuple(np.floor(scene.player.pos)))
        for body, half, height in bodies:
            low, high = np.add(body.pos, (-half, 0, -half)), np.add(body.pos, (half, height, half))
            assert np.minimum(high - boxes[:, :3], boxes[:, 3:] - low).min(axis=1).max() < 1e-6, (tick, body.pos)
            assert min(*(low - (-6, 64, -6)), *((7, 72, 7) - high)) > -1e-6, (tick, body.pos)
    assert len(visited) > 30
