"""Bodies that overlap, and very many of them."""

import itertools
import math

import numpy as np
import pytest
from mob_scenes import ANIMALS, MONSTERS, facing
from scenes import MIDNIGHT, Scene, make_vec


@pytest.mark.parametrize("x", [0.5, 4, -32, 1000], ids=lambda x: f"x={x}")
def test_two_minecarts_that_overlap_part_evenly(scene, x):
    scene.player.pos = (x, 64, 8)
    carts = [scene.world.spawn("minecart", (x + dx, 64, 0.5)) for dx in (-0.2, 0.2)]
    scene.step(60)
    west, east = (cart.pos[0] - x for cart in carts)
    assert east - west >= 0.98 and west == pytest.approx(-east)


def test_bodies_far_apart_or_one_above_the_other_do_not_push(scene):
    scene.world.set_block(0, 66, 8, "stone")
    places = [(-15.5, 64, 0.5), (16.6, 64, 0.5), (0.5, 64, 8.5), (0.6, 67, 8.5)]
    carts = [scene.world.spawn("minecart", place) for place in places]
    scene.step(20)
    assert [cart.pos for cart in carts] == [pytest.approx(place) for place in places]


def test_a_mob_pushes_the_player():
    scene, _ = facing("pig", 0.3)
    scene.step(5)
    assert scene.player.pos[2] < 0.45


def test_a_heap_of_mobs_spreads_out():
    scene = Scene(start_time=MIDNIGHT)
    cows = [scene.world.spawn("cow", (0.5, 64, 12.5)) for _ in range(12)]
    scene.step(150)
    assert min(math.dist(a.pos, b.pos) for a, b in itertools.combinations(cows, 2)) > 0.5


def test_500_spawns_do_no_harm_to_the_next_world():
    def play(count):
        envs = make_vec("Sandbox", 2, terrain="flat", start_time=MIDNIGHT, ticks_per_step=10)
        envs.reset(seed=0)
        world, kinds = envs.worlds[0], itertools.cycle(MONSTERS + ANIMALS)
        world.players[0].invulnerable = True
        for index in range(count):
            world.spawn(next(kinds), (index % 5, 64, 6 + index % 7))
        hashes = [(envs.step(np.zeros(2, int)), int(envs.state_hash(1)[0]))[1] for _ in range(20)]
        assert world.tick == 200 and all(np.isfinite(entity.pos).all() for entity in world.entities())
        return hashes

    assert play(500) == play(0)
