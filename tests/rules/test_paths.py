"""How a monster finds its way to the player."""

import itertools
import math

import numpy as np
import pytest
from mob_scenes import enclose, facing, gap
from pytest import approx
from scenes import MIDNIGHT, Scene

from voxelgym import Block


def chase(scene, mob, limit=600):
    """The places that the mob passes on its way to a first strike, which it must reach unhurt."""
    trail, health = [], mob.health
    scene.until(lambda: trail.append(mob.pos) or scene.player.health < 20, limit)
    assert mob.health == health and not mob.on_fire
    return np.array(trail)


def in_a_u(kind="zombie", block="glass", half_width=3, depth=4, turns=0):
    """The mob is inside a U whose closed end is towards the player."""

    def turned(x, y, z):
        for _ in range(turns):
            x, z = -z, x
        return x, y, z

    scene = Scene(start_time=MIDNIGHT)
    mob = scene.world.spawn(kind, np.add(turned(0, 64, 6), (0.5, 0, 0.5)).tolist())
    scene.step(4)
    left, right, end = -half_width, half_width, 4 + depth
    for x0, z0, x1, z1 in ((left, 4, right, 4), (left, 4, left, end), (right, 4, right, end)):
        corners = turned(x0, 64, z0), turned(x1, 66, z1)
        scene.world.fill(np.min(corners, axis=0), np.max(corners, axis=0), block)
    return scene, mob


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(
    ("kind", "block", "half_width", "depth"),
    [
        ("zombie", "glass", 1, 3),
        ("zombie", "glass", 3, 4),
        ("zombie", "stone", 3, 4),
        ("zombie", "stone", 5, 6),
        ("zombie", "glass", 7, 8),
        ("spider", "stone", 2, 3),
        ("spider", "stone", 5, 6),
    ],
)
def test_a_monster_walks_round_a_u_shaped_wall(kind, block, half_width, depth, turns):
    trail = chase(*in_a_u(kind, block, half_width, depth, turns))
    shortest = 2 * (half_width + depth) + half_width + 6
    assert len(trail) < 60 + 1.3 * shortest * 20 / 2.3


def test_a_snapshot_in_the_middle_of_a_search_replays_exactly():
    scene, _ = in_a_u(half_width=5, depth=6)
    scene.until(lambda: scene.world._world.state.pathfinder_count, 100)
    scene.step()
    assert scene.world._world.state.pathfinder_count
    snapshot, other = scene.env.snapshot(), Scene(start_time=MIDNIGHT, seed=5)

    def play(scene):
        return [(scene.step(), scene.env.state_hash()) for _ in range(300)]

    first = play(scene)
    assert scene.player.health < 20
    for target in (scene, other):
        target.env.restore(snapshot)
        assert play(target) == first


@pytest.mark.parametrize("kind", ["zombie", "spider"])
def test_a_path_climbs_steps_that_are_round_the_side(kind):
    scene, mob = facing(kind, 9)
    scene.world.fill((-2, 64, -2), (2, 66, 2), "glass")
    scene.world.fill((3, 64, -2), (4, 65, 0), "glass")
    scene.world.fill((5, 64, -2), (6, 64, 0), "glass")
    scene.player.pos = (0.5, 67, 0.5)
    assert chase(scene, mob)[:, 0].max() > 5


def test_a_wide_mob_does_not_try_a_step_that_is_half_under_a_roof():
    scene, spider = facing("spider", 7)
    scene.world.fill((-8, 64, -3), (8, 64, 3), "stone")
    scene.world.fill((-3, 65, 5), (3, 65, 5), "stone")
    scene.world.fill((-3, 65, 4), (-1, 65, 4), "stone")
    scene.world.fill((0, 64, 3), (0, 64, 3), "air")
    scene.world.fill((0, 65, 3), (0, 65, 4), "stone")
    scene.player.pos = (0.5, 65, 0.5)
    chase(scene, spider, 200)


def test_a_path_starts_from_the_ground_and_not_from_the_top_of_a_jump():
    scene, zombie = facing("zombie", 5)
    scene.world.fill((-3, 64, 3), (3, 65, 4), "glass")
    scene.step(4)
    zombie.pos, zombie.vel, zombie._body.mind.lost = (0.5, 65.2, 5.3), (0, 0.3, 0), True
    chase(scene, zombie, 140)


@pytest.mark.parametrize(("height", "drops"), [(3, True), (4, False)])
def test_a_zombie_drops_three_blocks_and_no_more(height, drops):
    scene, zombie = facing("zombie", 8)
    scene.world.fill((-2, 64, 6), (2, 63 + height, 10), "glass")
    zombie.pos = (0.5, 64 + height, 8.5)
    scene.step(200)
    assert (scene.player.health < 20, zombie.pos[1], zombie.health) == (drops, approx(64 if drops else 68), 20)


@pytest.mark.parametrize("start", [0.5, 3.2, -5.9])
@pytest.mark.parametrize("kind", ["zombie", "spider"])
@pytest.mark.parametrize(("block", "bottom"), [("lava", 63), ("air", 54)], ids=["lava", "cliff"])
def test_a_path_goes_round_lava_and_cliffs(block, bottom, kind, start):
    scene, mob = facing(kind, 10)
    mob.pos = (start, 64, 10.5)
    scene.world.fill((-4, bottom, 5), (4, 63, 7), block)
    scene.step()
    mob._body.attacked_timer = 1000  # or the lava's light would calm a spider
    assert chase(scene, mob)[:, 1].min() >= 64


def test_a_zombie_swims_across_a_lake():
    scene, zombie = facing("zombie", 13)
    scene.world.fill((-20, 60, 3), (20, 63, 11), "water")
    assert chase(scene, zombie, 300)[:, 1].min() < 63.5


@pytest.mark.parametrize("side", range(4))
@pytest.mark.parametrize("is_open", [False, True])
def test_a_path_goes_through_a_door_only_if_it_is_open(is_open, side):
    scene, _ = facing("zombie", 8)
    scene.world.fill((-4, 64, -4), (4, 66, 4), "glass")
    scene.world.fill((-3, 64, -3), (3, 66, 3), "air")
    x, z = [(-4, 1), (1, -4), (4, 1), (2, 4)][side]
    scene.world.set_block(x, 64, z, "door", side + 4 * is_open)
    scene.world.set_block(x, 65, z, "door", side + 4 * is_open + 8)
    scene.step(300)
    assert scene.world.get_block(x, 65, z) == Block.DOOR and (scene.player.health < 20) == is_open


@pytest.mark.parametrize(("kind", "width", "passes"), [("zombie", 1, True), ("spider", 1, False), ("spider", 2, True)])
def test_a_spider_needs_a_gap_of_two(kind, width, passes):
    scene, _ = facing(kind, 8)
    scene.world.fill((-4, 64, -4), (4, 66, 4), "glass")
    scene.world.fill((-3, 64, -3), (3, 66, 3), "air")
    scene.world.fill((4, 64, 1), (4, 65, width), "air")
    scene.step(250)
    assert (scene.player.health < 20) == passes


def test_a_zombie_with_no_way_in_waits_outside():
    scene, zombie = facing("zombie", 6)
    enclose(scene, "glass")
    scene.step(300)
    assert gap(scene, zombie) < 2.5 and zombie.pos[1] == 64 and scene.player.health == 20


def test_every_zombie_of_a_pack_gets_its_turn_to_search():
    scene, first = in_a_u(half_width=4)
    scene.player.invulnerable = True
    pack = [first] + [scene.world.spawn("zombie", (x + 0.5, 64, 7.5)) for x in range(-3, 4)]
    scene.step(450)
    assert all(gap(scene, zombie) < 3 for zombie in pack)


def test_chasers_arrive_over_natural_ground():
    scene, arrived = Scene(terrain="natural", start_time=MIDNIGHT, ticks_per_step=10), []
    for seed, (dx, dz) in itertools.product(range(12), [(9, 5), (-4, -10)]):
        scene.env.reset(seed=seed)
        x, z = math.floor(scene.player.pos[0]) + dx, math.floor(scene.player.pos[2]) + dz
        column = scene.world.get_blocks((x, 0, z), (x, 127, z)).ravel()
        top = int(np.flatnonzero(column)[-1])
        if column[top] in (Block.GRASS, Block.SAND, Block.WATER):
            zombie = scene.world.spawn("zombie", (x + 0.5, top + 1, z + 0.5))
            zombie._body.mind.prey = 1
            scene.step(30)
            arrived.append(scene.player.health < 20 and zombie.health == 20)
    assert len(arrived) > 12 and all(arrived)
