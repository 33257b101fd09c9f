"""The fight in the End: the dragon's flight, parts, attacks and death, the crystals, the exit portal and the egg."""

import math
from collections import Counter

import numpy as np
import pytest
from scenes import Scene, click

import voxelgym
from voxelgym import Block

PLACE = (0.5, 64.0, 0.5)


def overworld(**options):
    """A scene with no End to get in the way. Its player cannot be hurt."""
    scene = Scene(dimensions=True, **options)
    scene.player.invulnerable = True
    return scene


def arrive(seed=0, **options):
    scene = overworld(seed=seed, **options)
    scene.player.dimension, scene.player.pos = "end", (0.5, 66, 0.5)
    scene.step()
    return scene


def hold_still(dragon, pos, yaw=0):
    dragon.pos, dragon.yaw, dragon.vel = pos, yaw, (0, 0, 0)


def test_the_dragon_and_a_crystal_on_each_pillar_appear_once_when_a_player_is_first_in_the_end():
    scene = overworld(difficulty="peaceful")
    scene.step(3)
    assert not scene.world.entities()
    scene.player.dimension = "end"
    scene.step()
    (dragon,), crystals = scene.of_kind("ender_dragon"), scene.of_kind("end_crystal")
    assert (dragon.dimension, dragon.health, dragon.pos) == ("end", 200, (0, 128, 0)) and len(crystals) in (10, 11)
    scene.step(100)
    assert Counter(e.kind for e in scene.world.entities()) == {"ender_dragon": 1, "end_crystal": len(crystals)}
    for crystal in crystals:
        x, y, z = map(math.floor, crystal.pos)
        assert scene.world.get_blocks((x, y - 1, z), (x, y, z), dimension="end").ravel().tolist() == [7, Block.FIRE]


def test_the_fight_runs_at_any_distance_and_is_frozen_while_no_player_is_in_the_end():
    scene = arrive(difficulty="peaceful")
    (dragon,), count = scene.of_kind("ender_dragon"), len(scene.of_kind("end_crystal"))
    scene.player.flying, scene.player.pos = True, (5000, 64, 0)
    scene.step(50)
    assert 10 < math.dist(dragon.pos, (0, 128, 0)) < 60
    scene.player.dimension, dragon.health = "overworld", 120
    scene.step()
    frozen = dragon.pos, dragon.vel, dragon.health
    scene.step(50)
    assert (dragon.pos, dragon.vel, dragon.health) == frozen
    scene.player.dimension = "end"
    scene.step()
    assert 0 < math.dist(dragon.pos, frozen[0]) < 1.5
    assert len(scene.of_kind("end_crystal")) == count and scene.of_kind("ender_dragon") == [dragon]


def test_it_roams_over_the_island_and_charges_the_player():
    scene = arrive()
    (dragon,), track = scene.of_kind("ender_dragon"), []
    for _ in range(2000):
        scene.player.pos, scene.player.vel = (0.5, 64, 0.5), (0, 0, 0)
        scene.step()
        track.append((*dragon.pos, dragon.yaw, dragon.goal == "chase"))
    x, y, z, yaw, chasing = np.array(track).T
    assert 1.1 < np.hypot(np.diff(x), np.diff(z)).max() <= 1.2 and np.hypot(x, z).max() < 110 and 45 < y.min() < 66
    assert 5 < np.abs((np.diff(yaw) + 180) % 360 - 180).max() <= 6.001 and 0.15 < chasing.mean() < 0.7
    assert np.sqrt(x * x + (y - 64) ** 2 + z * z).min() < 5


def test_the_parts_turn_with_the_dragon():
    dragon = overworld().world.spawn("ender_dragon", (10, 80, 20))
    dragon.yaw = 90
    assert dragon.parts == {
        "head": (4.5, 80, 20),
        "body": (10, 80, 20),
        "left_wing": (10, 82, 24.5),
        "right_wing": (10, 82, 15.5),
        "tail_1": (13.5, 80.5, 20),
        "tail_2": (15.5, 80.5, 20),
        "tail_3": (17.5, 80.5, 20),
    }


@pytest.mark.parametrize(
    ("pos", "yaw", "loss"),
    [
        ((0.5, 64, 10), 180, 8),  # the head, 2.5 from the eyes
        ((0.5, 64, 11), 180, 0),  # out of reach
        ((0.5, 64, 5), 90, 3),  # the body
        ((0.5, 62.5, 9), 90, 3),  # a wing
        ((0.5, 64, 11), 0, 3),  # the tail
        ((0.5, 59, 0.5), 0, 0),  # inside the box of 16 x 8, over the parts
    ],
)
def test_a_blow_deals_its_damage_to_the_head_and_a_quarter_plus_one_to_other_parts(pos, yaw, loss):
    scene = overworld()
    scene.hold("diamond_sword")
    dragon = scene.world.spawn("ender_dragon", pos)
    dragon.yaw = yaw
    scene.step(attack=True)
    assert dragon.health == 200 - loss and math.hypot(*dragon.vel[::2]) < 0.06


@pytest.mark.parametrize(("yaw", "losses"), [(180, range(6, 11)), (0, np.arange(6, 11) / 4 + 1)])
def test_an_arrow_finds_the_part(yaw, losses):
    scene = overworld()
    scene.player.give("arrow")
    scene.hold("bow")
    scene.step(20, use=True)
    dragon = scene.world.spawn("ender_dragon", (0.5, 64, 22))
    for _ in range(8):
        hold_still(dragon, (0.5, 64, 22), yaw)
        scene.step()
    assert 200 - dragon.health in losses and not scene.of_kind("arrow")


def test_a_blast_hurts_the_head_more_and_nothing_else_hurts_it_at_all():
    losses = []
    for pos, yaw in (((20.5, 100, 28), 180), ((20.5, 100, 30), 0), ((20.5, 100, 50), 0)):
        scene = overworld()
        scene.player.flying, scene.player.pos = True, (0, 100, 20)
        dragon, crystal = scene.world.spawn("ender_dragon", pos), scene.world.spawn("end_crystal", (20.5, 100, 20.5))
        dragon.yaw, crystal.health = yaw, 0
        scene.step()
        losses.append(200 - dragon.health)
    assert losses == pytest.approx([74, 74 / 4 + 1, 0], abs=1)
    scene.world.fill((10, 96, 40), (30, 108, 60), "lava")
    arrow = scene.world.spawn("arrow", (20.5, 101, 50))
    arrow.vel = (0, 0, 1)
    scene.step(10)
    assert dragon.health == 200 and not dragon.on_fire and not arrow.exists


@pytest.mark.parametrize(("difficulty", "loss"), [("peaceful", 0), ("normal", 10), ("hard", 15)])
def test_the_head_deals_10_within_one_block(difficulty, loss):
    scene = Scene(dimensions=True, difficulty=difficulty)
    dragon = scene.world.spawn("ender_dragon", PLACE)
    for z, health in ((9.0, 20), (8.6, 20 - loss)):
        hold_still(dragon, (0.5, 64, z), 180)
        scene.step()
        assert scene.player.health == health


def test_the_wings_push_and_deal_nothing():
    scene = Scene(dimensions=True)
    scene.world.spawn("ender_dragon", (8.5, 64, 0.5))
    scene.step()
    assert scene.player.health == 20 and scene.player.vel == pytest.approx((-4 / 8, 0.2 - 0.0784, 0), abs=0.02)


def test_for_10_ticks_after_a_hit_it_neither_hurts_nor_pushes():
    scene = Scene(dimensions=True)
    dragon = scene.world.spawn("ender_dragon", PLACE)
    for tick in range(11):
        assert scene.player.health == 20 and scene.player.pos == PLACE
        hold_still(dragon, (0.5, 64, 6), 180)
        scene.step(attack=tick == 0)
    assert scene.player.health == 10 and dragon.health == 199


def test_a_player_inside_its_box_is_not_jostled_and_can_build():
    scene = overworld()
    scene.world.spawn("ender_dragon", (2, 58, 2))
    scene.player.pitch = 45
    scene.player.give("end_stone")
    scene.step(place="end_stone")
    assert scene.player.count("end_stone") == 0 and scene.player.vel[::2] == (0, 0)


@pytest.mark.parametrize("dimension", ["overworld", "end"])
def test_head_and_body_erase_blocks_with_no_drops_but_three_kinds_stay(dimension):
    scene = overworld()
    scene.player.dimension, scene.player.flying, scene.player.pos = dimension, True, (0, 110, -20)
    scene.world.fill((-8, 109, -9), (8, 114, 9), "planks", dimension=dimension)
    for x, block in enumerate(("obsidian", "end_stone", "bedrock")):
        scene.world.set_block(x, 111, 0, block, dimension=dimension)
    scene.world.spawn("ender_dragon", (0.25, 110.25, 0.25), dimension=dimension)
    scene.step()
    counts = Counter(scene.world.get_blocks((-8, 109, -9), (8, 114, 9), dimension=dimension).ravel().tolist())
    assert counts[Block.AIR] == 6 * 4 * 6 + 4 * 4 * 4 - 3 and not scene.dropped()
    assert counts[Block.OBSIDIAN] == counts[Block.END_STONE] == counts[Block.BEDROCK] == 1


def test_erasing_keeps_within_the_work_budget():
    scene = overworld()
    dragon, erased = scene.world.spawn("ender_dragon", PLACE), []
    for tick in range(12):
        hold_still(dragon, (8 * tick, 30, 0))
        scene.step()
        erased.append(int((scene.world.get_blocks((8 * tick - 4, 28, -4), (8 * tick + 3, 35, 8)) == 0).sum()))
    assert erased[0] > 100 and erased[-1] == 32


def test_the_island_slows_it_to_four_fifths():
    scene, moves = arrive(), []
    (dragon,) = scene.of_kind("ender_dragon")
    for y in (110, 40):
        hold_still(dragon, (0, y, 0))
        scene.step()
        dragon.pos, dragon.vel = (0, y, 0), (0, 0, 1)
        scene.step()
        moves.append(dragon.pos[2])
    assert moves == pytest.approx([1.045, 0.8 * 1.045], abs=0.02)


def test_the_nearest_crystal_within_32_heals_it_and_deals_it_10_when_destroyed():
    scene = overworld()
    dragon = scene.world.spawn("ender_dragon", PLACE)
    near, far = (scene.world.spawn("end_crystal", (0.5, 64, z)) for z in (3.5, -15))

    def wait(ticks, z):
        for _ in range(ticks):
            hold_still(dragon, (0.5, 70, z))
            scene.step()

    wait(60, 46)
    dragon.health = 100
    wait(20, 46)
    assert dragon.crystal is None and dragon.health == 100
    wait(60, 20)
    dragon.health = 100
    wait(100, 20)
    assert dragon.crystal == near and dragon.health == 110
    far.health = 0
    scene.step()
    assert not far.exists and dragon.health == 110
    scene.step(attack=True)
    assert not near.exists and dragon.health == 100 and dragon.crystal is None


def test_any_hit_destroys_a_crystal_in_a_blast_of_power_6():
    scene = Scene(dimensions=True)
    crystal = scene.world.spawn("end_crystal", (0.5, 64, 10.5))
    scene.hold("snowball")
    click(scene)
    scene.until(lambda: not crystal.exists, 20)
    nearness = 1 - 10 / 12
    assert scene.player.health == 20 - math.floor(8 * 6 * (nearness * nearness + nearness) + 1)
    crater = np.argwhere(scene.world.get_blocks((-20, 50, -10), (20, 63, 30)) == Block.AIR)
    assert len(crater) > 5 and np.abs(crater - (20, 14, 20)).max() <= 7


def test_it_dies_over_200_ticks_and_leaves_12000_experience_and_the_exit_portal():
    scene = arrive()
    (dragon,), world = scene.of_kind("ender_dragon"), scene.world
    hold_still(dragon, (3.5, 90, -2.5))
    scene.player.flying, scene.player.pos, dragon.health = True, (60, 120, 0), 0

    def points():
        return sum(orb.count for orb in scene.of_kind("xp_orb"))

    scene.step(154)
    assert points() == 0 and dragon.pos == pytest.approx((3.5, 105.4, -2.5))
    scene.step()
    assert points() == 1000
    scene.step(44)
    assert points() == 9000 and world.get_block(4, 64, -3, dimension="end") != Block.END_PORTAL
    scene.step()
    assert points() == 12000 and len(scene.of_kind("xp_orb")) == 11 and not dragon.exists
    scene.player.pos = (3.5, 75, -2.5)
    scene.step(30)
    blocks = world.get_blocks((0, 63, -6), (6, 69, 0), dimension="end")
    radius = np.hypot(*np.mgrid[-3:4, -3:4])
    assert ((blocks[:, 1] == Block.END_PORTAL) == ((radius > 0) & (radius <= 2.5))).all()
    assert (blocks[:, 1][(radius > 2.5) & (radius <= 3.5)] == 7).all() and (blocks[:, 0][radius <= 2.5] == 7).all()
    assert blocks[3, :, 3].tolist() == [7] * 5 + [Block.DRAGON_EGG, 0]
    assert ((blocks[:, 3] == Block.TORCH) == (radius == 1)).all() and not scene.of_kind("ender_dragon")


def test_an_exit_portal_in_solid_ground_is_finished_when_the_work_budget_allows():
    scene = overworld()
    scene.world.fill((5, 64, 5), (15, 70, 15), "sand")
    dragon = scene.world.spawn("ender_dragon", (10.5, 80, 10.5))
    dragon.health = 0
    assert 200 <= scene.until(lambda: not dragon.exists, 400) < 300
    assert (scene.world.get_blocks((5, 64, 5), (15, 64, 15)) == Block.END_PORTAL).sum() == 20


@pytest.mark.parametrize(("hit", "killer"), [(True, 0), (False, 1)])
def test_the_kill_counts_for_the_last_player_to_hurt_it_or_else_the_nearest(hit, killer):
    task = {"extends": "Sandbox-v1", "rewards": {"kill": {"event": "killed", "of": "ender_dragon", "value": 1}}}
    env = voxelgym.parallel_env(task, num_agents=2, teams=2, terrain="flat", mobs=False, actions="multi")
    env.reset(seed=0)
    first, second = env.world.players
    first.pos, first.yaw, second.pos = PLACE, 0, (60, 64, 0)
    dragon, totals = env.world.spawn("ender_dragon", (0.5, 64, 11)), np.zeros(2)
    for tick in range(160):
        if tick == 150:
            dragon.health = 0
        rewards = env.step(dict.fromkeys(env.agents, env.action(attack=hit and tick == 0)))[1]
        totals += list(rewards.values())
        hold_still(dragon, (60, 100, 0))
    assert totals.tolist() == [killer == 0, killer == 1]


@pytest.mark.parametrize("verb", ["attack", "use"])
def test_the_egg_jumps_when_hit_or_used_and_then_falls(verb):
    scene = overworld(break_speed=1000)
    scene.world.set_block(0, 64, 2, "dragon_egg")
    scene.player.pitch = 30
    scene.step(**{verb: True})
    scene.step(60)
    ((x, y, z),) = np.argwhere(scene.world.get_blocks((-15, 57, -13), (15, 71, 17)) == Block.DRAGON_EGG)
    assert y + 57 == 64 and (x, z) != (15, 15) and not scene.loot()


def test_without_dimensions_the_egg_is_a_plain_block():
    scene = Scene(break_speed=1000)
    scene.player.pitch = 30
    scene.dig("dragon_egg", (0, 64, 2))
    assert scene.loot() == {"dragon_egg": 1}


@pytest.mark.parametrize("terrain", ["flat", "biomes"])
def test_a_team_can_start_on_the_arrival_floor_with_the_dragon_in_place(terrain):
    env = voxelgym.parallel_env("Sandbox-v1", num_agents=8, start="end", terrain=terrain)
    env.reset(seed=1)
    places = {player.pos for player in env.world.players if (player.dimension, player.yaw) == ("end", 90)}
    assert len(places) == 8 and (100.5, 49, 0.5) in places
    for x, y, z in np.floor(list(places)).astype(int):
        assert env.world.get_blocks((x, y - 1, z), (x, y + 2, z), dimension="end").ravel().tolist() == [49, 0, 0, 0]
    assert [entity.pos for entity in env.world.entities() if entity.kind == "ender_dragon"] == [(0, 128, 0)]
    with pytest.raises(ValueError, match="start='end' needs dimensions=True"):
        Scene(start="end")


def test_without_xray_far_crystals_are_listed_in_the_open_and_not_from_a_tunnel():
    scene = arrive(obs=["entities"], xray=False)
    assert (scene.obs["entities"][:, 0] == voxelgym.Kind.END_CRYSTAL).sum() >= 6
    scene.world.fill((0, 50, 0), (0, 51, 0), "air", dimension="end")
    scene.player.pos = (0.5, 50, 0.5)
    assert not scene.env.observe()["entities"].any()
