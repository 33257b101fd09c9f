"""The block rules of the Nether: lava, water, beds, fire, soul sand, fences and spawners."""

import numpy as np
import pytest
from scenes import AHEAD, ON_FLOOR, Scene, click

from voxelgym import Block


class Room(Scene):
    """A Scene's floor of stone, with air over it, in any dimension."""

    def __init__(self, dimension="nether", floor="stone", **options):
        super().__init__(dimensions=True, **options)
        self.where = {"dimension": dimension}
        self.fill((-12, 62, -12), (12, 63, 12), floor)
        self.fill((-12, 64, -12), (12, 73, 12), "air")
        self.player.dimension, self.player.pos = dimension, (0.5, 64, 0.5)

    def fill(self, lo, hi, block):
        self.world.fill(lo, hi, block, **self.where)

    def put(self, cell, block):
        self.world.set_block(*cell, block, **self.where)

    def at(self, cell):
        return self.world.get_block(*cell, **self.where)

    def count(self, block):
        return int((self.world.get_blocks((-12, 62, -12), (12, 73, 12), **self.where) == block).sum())


@pytest.mark.parametrize(("dimension", "interval", "reach"), [("nether", 10, 7), ("overworld", 30, 3), ("end", 30, 3)])
def test_lava_flows_faster_and_farther_in_the_nether(dimension, interval, reach):
    room = Room(dimension)
    room.player.pos = (10.5, 64, 10.5)
    room.put((0, 64, 0), "lava")
    room.until(lambda: room.at((1, 64, 0)) != Block.AIR)
    assert room.until(lambda: room.at((2, 64, 0)) != Block.AIR) == interval
    room.step(10 * interval)
    assert [room.at((x, 64, 0)) != Block.AIR for x in (reach, reach + 1)] == [True, False]


@pytest.mark.parametrize(("dimension", "left"), [("nether", Block.AIR), ("end", Block.WATER)])
def test_neither_a_bucket_nor_ice_leaves_water_in_the_nether(dimension, left):
    room = Room(dimension, break_speed=100)
    room.put(ON_FLOOR, "stone")
    room.put(AHEAD, "ice")
    room.until(lambda: room.at(AHEAD) != Block.ICE, attack=True)
    assert room.at(AHEAD) == left
    room = Room(dimension)
    room.hold("water_bucket")
    room.player.pitch = 45
    room.step(use=True)
    assert room.carried() == {"bucket": 1} and (room.at(ON_FLOOR) == Block.AIR) == (left == Block.AIR)


@pytest.mark.parametrize("dimension", ["nether", "end"])
def test_a_bed_explodes_with_a_power_of_5_and_with_fire(dimension):
    room = Room(dimension, "obsidian", respawn=True)
    room.hold("bed")
    room.player.pitch = 45
    click(room)
    room.step(4)
    assert room.at(ON_FLOOR) == Block.BED
    near, far = (room.world.spawn("cow", (x, 64, 2.5), **room.where) for x in (9.5, -10.5))
    room.step(use=True)
    assert room.count(Block.BED) == 0 and room.player.health == 0 and not room.player.asleep
    assert near.health == 10 - 5 and far.health == 10 and not room.of_kind("tnt") and "bed" not in room.dropped()
    assert 25 < room.count(Block.FIRE) < 75, "a third of a disc with a radius of about 7"


def test_a_ghasts_fireball_leaves_fire_and_tnt_none():
    fires = {}
    for kind in ("ghast_fireball", "tnt"):
        room = Room(floor="obsidian")
        for x in range(-9, 10, 3):
            room.world.spawn(kind, (x + 0.5, 64.5, 10.5), **room.where).vel = (0, -1, 0)
        room.until(lambda room=room, kind=kind: not room.of_kind(kind), 120)
        fires[kind] = room.count(Block.FIRE)
    assert fires["ghast_fireball"] > 3 and fires["tnt"] == 0


@pytest.mark.parametrize(
    ("dimension", "floor", "lasts"),
    [
        ("nether", "netherrack", True),
        ("overworld", "netherrack", True),
        ("end", "bedrock", True),
        ("nether", "bedrock", False),
        ("nether", "stone", False),
    ],
)
def test_fire_on_netherrack_never_dies(dimension, floor, lasts):
    room = Room(dimension, floor)
    room.put(ON_FLOOR, "fire")
    room.step(200)
    assert (room.at(ON_FLOOR) == Block.FIRE) == lasts


def test_everlasting_fire_burns_what_is_put_beside_it_and_needs_its_floor():
    room = Room(floor="netherrack")
    room.put((0, 64, 6), "fire")
    room.step(100)
    room.put((1, 64, 6), "leaves")
    room.until(lambda: room.at((1, 64, 6)) != Block.LEAVES, 2000)
    assert room.at((0, 64, 6)) == Block.FIRE
    room.put((0, 63, 6), "air")
    assert room.until(lambda: room.at((0, 64, 6)) == Block.AIR) <= 21


def test_soul_sand_is_low_and_keeps_two_fifths_of_the_speed():
    room = Room(floor="soul_sand")
    room.step(20, forward=True)
    before = room.player.pos
    room.step(forward=True)
    assert room.player.pos[1] == 63.875
    assert room.player.pos[2] - before[2] == pytest.approx(0.098 / (1 - 0.546 * 0.4), rel=1e-3)


@pytest.mark.parametrize("dimension", ["nether", "overworld"])
def test_fences_join_up_and_cannot_be_jumped(dimension):
    room = Room(dimension)
    room.fill((-3, 64, 2), (3, 64, 2), "nether_brick_fence")
    room.player.pos = (1.0, 64, 0.5)  # between two posts, which alone would let it through
    room.step(40, forward=True, jump=True)
    assert 2 < room.player.pos[2] < 2.2
    room.player.pos = (0.5, 67, 2.5)
    room.step(20)
    assert room.player.pos[1] == 65.5
    room.fill((-3, 64, 2), (3, 64, 2), "air")
    for x in (0, 1):
        room.put((x, 64, 2 + x), "nether_brick_fence")
    room.player.pos = (1.0, 64, 0.5)
    room.step(30, forward=True)
    assert room.player.pos[2] > 5


def test_a_blaze_rod_burns_for_2400_ticks():
    room = Room()
    room.put(ON_FLOOR, "furnace")
    furnace = room.world.container(*ON_FLOOR, **room.where)
    furnace.put("iron_ore", 20)
    furnace.put("blaze_rod", 1)
    room.step(2700)
    assert ("iron_ingot", 12, 0) in furnace.slots


@pytest.mark.parametrize("mobs", [True, False])
def test_a_fortress_spawner_makes_blazes_at_any_light_once_a_player_is_near(mobs):
    scene = Scene(dimensions=True, mobs=mobs)
    x, y, z = scene.world.locate("blaze_spawner")
    assert scene.world.get_block(x, y, z, dimension="nether") == Block.MOB_SPAWNER
    scene.world.fill((x - 1, y + 3, z - 1), (x + 1, y + 3, z + 1), "glowstone", dimension="nether")
    scene.player.dimension, scene.player.pos = "nether", (x + 0.5, y + 1, z + 0.5)
    scene.step(22)
    blazes = scene.of_kind("blaze")
    assert bool(blazes) == mobs and all(abs(np.subtract(e.pos, (x + 0.5, y, z + 0.5))).max() < 4.5 for e in blazes)
