"""Going through Nether portals: the wait, the far portal and its site, and what is left behind."""

import itertools
import math

import numpy as np
import pytest
from portal_scenes import build_portal, portal_cells
from scenes import MIDNIGHT, Scene

import voxelgym
from voxelgym import Block

ROCK = (-20, 0, -20), (20, 127, 20)  # all of the Nether in which a portal from the origin looks for a site


@pytest.fixture
def scene():
    return Scene(dimensions=True)


def stand_in_portal(scene, corner=(0, 64, 0), along="x", dimension="overworld"):
    build_portal(scene.world, corner, along=along, dimension=dimension)
    scene.player.dimension = dimension
    scene.player.pos = corner[0] + 0.5, corner[1], corner[2] + 0.5


def go_through(scene):
    start = scene.player.dimension
    return scene.until(lambda: scene.player.dimension != start, 100)


def send_item(scene, pos=(0.5, 64.5, 0.5), dimension="overworld"):
    """Drops an item in a lone portal block. Returns it once it has gone through."""
    scene.player.pos = (pos[0], 64, pos[2] - 3) if dimension == "overworld" else scene.player.pos
    scene.world.set_block(*map(math.floor, pos), "portal", dimension=dimension)
    item = scene.world.spawn("item", pos, item="stick", dimension=dimension)
    scene.step()
    return item


def test_a_player_goes_after_80_ticks_and_the_count_falls_by_4_outside(scene):
    stand_in_portal(scene)
    scene.step(60)
    scene.player.pos = (0.5, 64, 3.5)
    scene.step(10)
    scene.player.pos = (0.5, 64, 0.5)
    assert go_through(scene) == 80 - (60 - 4 * 10)


@pytest.mark.parametrize(("outside", "returns"), [(9, False), (10, True)])
def test_a_player_must_step_out_for_10_ticks_before_going_back(scene, outside, returns):
    build_portal(scene.world, (0, 64, 0), dimension="nether")
    scene.world.fill((0, 63, 1), (0, 63, 2), "obsidian", dimension="nether")
    scene.world.fill((0, 64, 1), (0, 66, 2), "air", dimension="nether")
    stand_in_portal(scene)
    assert go_through(scene) == 80
    scene.step(90)
    assert (scene.player.dimension, scene.player.pos) == ("nether", (0.5, 64, 0.5))
    scene.player.pos = (0.5, 64, 2.5)
    scene.step(outside)
    scene.player.pos = (0.5, 64, 0.5)
    scene.step(80)
    assert (scene.player.dimension == "overworld") == returns


def test_coming_out_multiplies_by_8_and_builds_a_lit_frame_with_corners_on_the_ground(scene):
    stand_in_portal(scene, (100, 50, -30), "z", "nether")
    go_through(scene)
    assert scene.player.pos == (804.5, 64, -235.5) and scene.player.yaw == 0
    blocks = scene.world.get_blocks((800, 60, -240), (808, 70, -230))
    assert (blocks == Block.OBSIDIAN).sum() == 14 and (blocks == Block.PORTAL).sum() == 6
    scene.world.set_block(804, 63, -236, "air")
    scene.step()
    assert not portal_cells(scene.world, (800, 60, -240), (808, 70, -230))


def test_going_in_divides_by_8_and_takes_the_nearest_portal_in_3d_turning_with_it(scene):
    build_portal(scene.world, (-100, 10, 50), dimension="nether")
    build_portal(scene.world, (-130, 62, 50), along="z", dimension="nether")
    stand_in_portal(scene, (-800, 64, 400))
    go_through(scene)
    assert scene.player.pos == (-129.5, 62, 50.5) and scene.player.yaw == 90


@pytest.mark.parametrize(("x", "z", "found"), [(128, -128, True), (-128, 128, True), (129, 0, False), (0, -129, False)])
def test_the_search_reaches_128(scene, x, z, found):
    scene.world.set_block(x, 100, z, "portal", dimension="nether")
    assert (send_item(scene).pos == (x + 0.5, 100, z + 0.5)) == found


def test_a_portal_of_a_saved_map_is_found_unless_it_has_gone_out(scene, tmp_path):
    for x in (40, 80):
        build_portal(scene.world, (x, 64, 0))
    scene.world.save(tmp_path / "world")
    scene = Scene(dimensions=True, terrain=tmp_path / "world")
    scene.world.set_block(40, 63, 0, "air")
    stand_in_portal(scene, dimension="nether")
    go_through(scene)
    assert scene.player.pos == (80.5, 64, 0.5)


def carve(scene, *rooms, rock="netherrack"):
    scene.world.fill(*ROCK, rock, dimension="nether")
    for lo, hi in rooms:
        scene.world.fill(lo, hi, "air", dimension="nether")


def test_a_wide_site_comes_before_a_nearer_narrow_low_or_flooded_one(scene):
    narrow, low, flooded = ((0, 64, 0), (3, 67, 0)), ((0, 55, 0), (5, 57, 5)), ((0, 70, 0), (5, 75, 5))
    carve(scene, narrow, low, flooded, ((-16, 20, 13), (-14, 23, 16)))
    scene.world.fill((0, 70, 0), (5, 70, 5), "lava", dimension="nether")
    assert send_item(scene).pos == (-14.5, 20, 14.5)


def test_a_narrow_site_gets_ledges(scene):
    carve(scene, ((5, 40, 6), (8, 53, 8)))
    scene.world.fill((5, 41, 7), (8, 49, 7), "netherrack", dimension="nether")
    scene.world.fill((5, 40, 6), (8, 40, 8), "lava", dimension="nether")
    assert send_item(scene).pos == (6.5, 50, 7.5)
    assert (scene.world.get_blocks((6, 49, 6), (7, 49, 8), dimension="nether") == Block.OBSIDIAN).all()


@pytest.mark.parametrize(("rock", "y", "built_at"), [("netherrack", 64, 70), ("lava", 90, 90), ("air", 125, 118)])
def test_with_no_site_it_is_built_on_a_floor_and_sealed_from_lava(scene, rock, y, built_at):
    carve(scene, rock=rock)
    assert send_item(scene, (0.5, y + 0.5, 0.5)).pos == (0.5, built_at, 0.5)
    blocks = scene.world.get_blocks((-1, built_at - 1, -2), (2, built_at + 3, 2), dimension="nether")
    assert (blocks[1:3, 0, 1:4] == Block.OBSIDIAN).all() and not blocks[1:3, 1:4, [1, 3]].any()
    assert (blocks[1:3, 1:4, 2] == Block.PORTAL).all() and Block.LAVA not in blocks[:, 1:]


@pytest.mark.parametrize("seed", range(4))
def test_the_site_in_generated_terrain_is_the_one_that_reading_every_block_finds(seed):
    scene = Scene(dimensions=True, seed=seed)
    blocks = scene.world.get_blocks((-17, 0, -17), (17, 127, 17), dimension="nether")
    floors = np.isin(blocks, [Block.NETHERRACK, Block.GRAVEL, Block.GLOWSTONE, Block.NETHER_BRICK])
    room = floors[:, :-4] & np.all([blocks[:, rise : 124 + rise] == Block.AIR for rise in range(1, 5)], axis=0)
    sites = [
        np.argwhere(np.lib.stride_tricks.sliding_window_view(room, shape).all(axis=(3, 4, 5)))
        for shape in ((4, 1, 3), (3, 1, 4))
    ]
    nearest = min(math.dist(site, (16, 63, 16)) for site in itertools.chain(*sites))
    assert math.dist(np.floor(send_item(scene).pos), (0, 64, 0)) == nearest


def test_a_portal_is_built_inside_the_border(scene):
    stand_in_portal(scene, (249_998, 64, -250_000), dimension="nether")
    scene.player.pos = (250_000, 64, -250_000)
    go_through(scene)
    x, y, z = scene.player.pos
    assert 1_999_984 < x < 1_999_999 and y == 64 and -1_999_999 < z < -1_999_984


def test_other_entities_go_at_once_and_wait_300_ticks(scene):
    build_portal(scene.world, (0, 64, 0), dimension="nether")
    build_portal(scene.world)
    boat = scene.world.spawn("boat", (1, 64, 3.5))
    scene.step()
    assert (boat.dimension, boat.pos) == ("nether", (1, 64, 0.5))
    boat.dimension, scene.player.pos = "overworld", (4, 64, -4)  # the player's move unparks it
    for ticks, dimension in ((299, "overworld"), (300, "nether")):
        boat.pos = (8, 64, 0)
        scene.step(ticks)
        boat.pos = (1, 64, 3.5)
        scene.step()
        assert boat.dimension == dimension


def test_a_rider_and_its_vehicle_never_go(scene):
    cart = scene.world.spawn("minecart", (0.5, 64, 2))
    scene.player.pitch = 40
    scene.step(use=True)
    scene.world.fill((-1, 64, 1), (1, 66, 3), "portal")
    scene.step(100)
    assert scene.player.vehicle == cart and (cart.dimension, scene.player.dimension) == ("overworld", "overworld")


def test_a_portal_block_in_the_end_does_nothing(scene):
    assert send_item(scene, (0.5, 100, 0.5), "end").dimension == "end"


def test_what_was_left_behind_is_there_on_return(scene):
    world = scene.world
    build_portal(world, (0, 64, 0), dimension="nether")
    stand_in_portal(scene)
    scene.step(78)
    pig, item = world.spawn("pig", (8.5, 64, 8.5)), world.spawn("item", (5.5, 64, 0.5), item="diamond")
    world.set_block(-5, 64, 0, "chest")
    world.container(-5, 64, 0).put("apple", 3)
    world.set_block(-5, 64, 8, "water")
    go_through(scene)
    scene.step(200)
    assert world.get_block(-4, 64, 8) == Block.AIR
    world.fill((0, 64, 2), (0, 66, 2), "air", dimension="nether")
    scene.player.pos = (0.5, 64, 2.5)
    scene.step(10)
    scene.player.pos = (0.5, 64, 0.5)
    go_through(scene)
    assert scene.player.pos == (1.5, 64, 0.5) and math.dist(pig.pos, (8.5, 64, 8.5)) < 1 and item.count == 1
    assert world.container(-5, 64, 0).count("apple") == 3
    scene.step()
    assert world.get_block(-4, 64, 8) == Block.FLOWING_WATER


@pytest.mark.parametrize("dimension", ["nether", "end"])
def test_the_dead_come_back_in_the_overworld_and_their_items_stay(dimension):
    scene = Scene(dimensions=True, respawn=True)
    scene.player.give("diamond")
    scene.player.dimension = dimension
    scene.player.health = 0
    scene.until(lambda: scene.player.health > 0, 30)
    assert (scene.player.dimension, scene.player.pos) == ("overworld", (0.5, 64, 0.5))
    assert [item.dimension for item in scene.of_kind("item")] == [dimension]


def test_a_teammate_in_the_nether_is_not_pushed_or_chased_and_does_not_keep_the_night():
    env = voxelgym.parallel_env("Sandbox", num_agents=2, terrain="flat", mobs=False, dimensions=True, actions="multi")
    env.reset(seed=0)
    world, (home, away) = env.world, env.world.players
    home.pos, home.yaw, home.pitch, world.time = (0.5, 64, 0.5), 0, 30, MIDNIGHT
    world.set_block(0, 64, 2, "bed")
    world.fill((-1, 63, -1), (9, 67, 1), "obsidian", dimension="nether")
    world.fill((0, 64, 0), (0, 66, 0), "air", dimension="nether")
    world.fill((4, 64, 0), (4, 66, 0), "air", dimension="nether")
    away.dimension, away.pos = "nether", (0.5, 64, 0.5)
    zombie = world.spawn("zombie", (4.5, 64, 0.5), dimension="nether")
    for step in range(101):
        env.step(dict.fromkeys(env.agents, env.action(use=step == 0)))
    assert world.time < 10 and home.pos == away.pos == (0.5, 64, 0.5) and zombie.goal == "wander"


@pytest.mark.parametrize("terrain", ["flat", "biomes"])
def test_a_player_who_started_in_the_nether_respawns_on_land_in_the_overworld(terrain):
    scene = Scene(dimensions=True, respawn=True, start="nether", terrain=terrain)
    scene.player.health = 0
    scene.until(lambda: scene.player.health > 0, 30)
    assert (scene.world.start_dimension, scene.player.dimension) == ("nether", "overworld")
    assert scene.player.pos == Scene(terrain=terrain, start="land").player.pos


def test_the_distance_to_a_goal_does_not_count_from_another_dimension():
    scene = Scene("NavigateDense", dimensions=True)
    scene.player.invulnerable, scene.player.dimension = True, "end"
    assert scene.step() == 0
    scene.player.dimension, scene.player.pos = "overworld", np.add(scene.world.goal, (20, 0, 0))
    assert 0 < scene.step() < 100
