"""Where two rules of a world with dimensions meet, and the figures of its drops and recipes."""

import numpy as np
import pytest
from portal_scenes import build_portal
from scenes import AHEAD, Scene

from voxelgym import Block, Kind


def linked_portals(**options):
    """A portal 3 ahead of the player, which leads to one in a room of the Nether."""
    scene = Scene(dimensions=True, **options)
    scene.world.fill((-8, 63, -8), (8, 70, 8), "netherrack", dimension="nether")
    scene.world.fill((-7, 64, -7), (7, 69, 7), "air", dimension="nether")
    build_portal(scene.world, (0, 64, 0), dimension="nether")
    build_portal(scene.world, (0, 64, 3))
    return scene


def test_a_pearl_through_a_portal_lands_there_and_leaves_its_thrower():
    scene = linked_portals()
    scene.hold("ender_pearl")
    scene.step(use=True)
    (pearl,) = scene.of_kind("ender_pearl")
    scene.until(lambda: pearl.dimension == "nether", 5)
    assert pearl.vel[2] > 1.4
    scene.until(lambda: not pearl.exists, 20)
    assert (scene.player.dimension, scene.player.pos, scene.player.health) == ("overworld", (0.5, 64, 0.5), 20)


def test_a_fireball_through_a_portal_explodes_on_the_far_side():
    scene = linked_portals()
    ball = scene.world.spawn("ghast_fireball", (1, 65, 2.5))
    ball.vel = (0, 0, 0.2)
    scene.until(lambda: not ball.exists, 40)
    wall = scene.world.get_blocks((-2, 63, 6), (3, 67, 8), dimension="nether")
    assert (wall[:, 0] != Block.NETHERRACK).any() or (wall[:, :, 2] != Block.NETHERRACK).any()
    assert scene.player.health == 20 and scene.world.get_block(0, 64, 3) == Block.PORTAL


def test_one_who_dies_in_a_portal_stays_and_its_items_go_through():
    scene = linked_portals(respawn=True)
    scene.player.give("diamond", 3)
    scene.player.pos = (1, 64, 3.5)
    scene.step(79)
    scene.player.health = 0
    scene.until(lambda: scene.player.health > 0, 30)
    (item,) = scene.of_kind("item")
    assert (scene.player.dimension, item.dimension, item.item, item.count) == ("overworld", "nether", "diamond", 3)
    scene.player.pos = (1, 64, 3.5)
    assert scene.until(lambda: scene.player.dimension == "nether", 100) == 80


@pytest.mark.parametrize("kind", ["small_fireball", "ghast_fireball"])
def test_a_fireball_destroys_a_crystal(kind):
    scene = Scene(dimensions=True)
    crystal, ball = scene.world.spawn("end_crystal", (0.5, 80, 20.5)), scene.world.spawn(kind, (0.5, 80.5, 16))
    ball.vel = (0, 0, 1.5)
    scene.until(lambda: not crystal.exists, 5)


def test_a_bed_deals_its_damage_to_the_dragon_for_its_user_and_the_kill_counts_once():
    rewards = {"dealt": {"event": "dealt", "of": "ender_dragon"}}
    rewards["killed"] = {"event": "killed", "of": "ender_dragon", "value": 1000}
    scene = Scene({"options": {"dimensions": True, "start": "end"}, "rewards": rewards})
    (dragon,), player, paid = scene.of_kind("ender_dragon"), scene.player, []
    player.invulnerable, player.flying, player.yaw, player.pitch = True, True, 0, 90
    for health in (200, 5):
        scene.world.set_block(200, 100, 0, "bed", dimension="end")
        player.pos, player.vel = (200.5, 101.5, 0.5), (0, 0, 0)
        dragon.pos, dragon.yaw, dragon.vel, dragon.health = (200.5, 100, 9), 180, (0, 0, 0), health
        paid.append((scene.step(use=True), health - dragon.health))
        paid.append(scene.step(12))
    assert paid[0][0] == paid[0][1] > 30 and paid[1:] == [0, (1005, 5), 0]
    player.dimension = "overworld"
    assert scene.step(5) == 0
    player.dimension = "end"
    assert scene.step(200) == 0 and not scene.of_kind("ender_dragon")


def test_the_dying_dragon_is_in_the_entities_sensor_on_every_tick():
    scene = Scene(dimensions=True, obs=["entities"])
    scene.world.spawn("ender_dragon", (0.5, 70, 20.5)).health = 0
    for _ in range(40):
        scene.step()
        assert scene.read("entities")["kind"] == Kind.ENDER_DRAGON


def test_a_ghast_does_not_push_wherever_it_is_on_the_grid():
    scene = Scene(dimensions=True)
    scene.player.invulnerable = True
    ghast = scene.world.spawn("ghast", (0.5, 64, 0.5))
    for x in np.arange(0, 4, 0.5):
        scene.player.pos, ghast.pos = (x, 64, 0.5), (x + 1.9, 64, 0.5)
        scene.step()
        assert scene.player.pos == (x, 64, 0.5)


@pytest.mark.parametrize(("dimensions", "made"), [(False, 0), (True, 4)])
def test_a_shuffled_recipe_of_the_dimensions_needs_them_too(dimensions, made):
    task = {"shuffle": {"rock": {"ingredients": ["stone", "cobblestone"]}}}
    scene = Scene(task | {"start": {"inventory": {"stone": 4, "cobblestone": 4}}}, dimensions=dimensions)
    scene.step(craft="stone_bricks")
    assert scene.carried()["stone_bricks"] == made


@pytest.mark.parametrize(
    ("item", "count", "ingredients"),
    [
        ("blaze_powder", 2, {"blaze_rod": 1}),
        ("eye_of_ender", 1, {"ender_pearl": 1, "blaze_powder": 1}),
        ("gold_nugget", 9, {"gold_ingot": 1}),
        ("glowstone", 1, {"glowstone_dust": 4}),
        ("stone_bricks", 4, {"stone": 4}),
        ("nether_brick_fence", 6, {"nether_brick": 6}),
        ("nether_brick_stairs", 4, {"nether_brick": 6}),
    ],
)
@pytest.mark.parametrize("dimensions", [False, True])
def test_recipes(item, count, ingredients, dimensions):
    scene = Scene(dimensions=dimensions)
    scene.world.set_block(*AHEAD, "crafting_table")
    for ingredient, needed in ingredients.items():
        scene.player.give(ingredient, needed)
    scene.step(craft=item)
    assert scene.carried() == ({item: count} if dimensions else ingredients)


def test_glowstone_drops_2_to_4_dust():
    scene, counts = Scene(dimensions=True, break_speed=100), set()
    for _ in range(20):
        before = scene.loot()["glowstone_dust"]
        scene.dig("glowstone")
        counts.add(scene.loot()["glowstone_dust"] - before)
    assert counts == {2, 3, 4}


@pytest.mark.parametrize(
    ("kind", "health", "xp", "most"),
    [
        ("zombie_pigman", 20, 5, {"rotten_flesh": 1, "gold_nugget": 1}),
        ("ghast", 10, 5, {"gunpowder": 2, "ghast_tear": 1}),
        ("blaze", 20, 10, {"blaze_rod": 1}),
        ("enderman", 40, 5, {"ender_pearl": 1}),
    ],
)
def test_health_drops_and_experience(kind, health, xp, most):
    scene, seen = Scene(dimensions=True), []
    for seed in range(20):
        scene.env.reset(seed=seed)
        mob = scene.world.spawn(kind, (0.5, 64, 3))
        assert mob.health == health
        mob.health = 0.5
        scene.step(attack=True)
        assert [orb.count for orb in scene.of_kind("xp_orb")] == [xp]
        seen.append(scene.dropped())
    assert set().union(*seen) == set(most)
    assert all({drops[item] for drops in seen} == set(range(count + 1)) for item, count in most.items())
