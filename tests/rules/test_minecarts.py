"""Rails, and the carts that follow them."""

import itertools
import math
import random

import pytest
from scenes import click

from voxelgym import Block
from voxelgym.state.world import BORDER

SIDES = {(0, 1): "s", (0, -1): "n", (1, 0): "e", (-1, 0): "w"}
LEVEL = {"ns": 0, "ew": 1, "es": 6, "sw": 7, "nw": 8, "en": 9}
RISING = {"e": 2, "w": 3, "n": 4, "s": 5}


def track(moves):
    """Cells from (3, 64, 3). A move is n, e, s or w, followed by + or - if it goes up or down."""
    cells = [(3, 64, 3)]
    for move in moves.split():
        (dx, dz), (x, y, z) = next(step for step, side in SIDES.items() if side == move[0]), cells[-1]
        cells.append((x + dx, y + move.count("+") - move.count("-"), z + dz))
    return cells


TRACKS = {
    "loop": track("s s s e e e n n n w w w"),
    "small loop": track("s e n w"),
    "bends": track("s s e s e s s w s s"),
    "stairs": track("e e+ e+"),
    "bend on a ledge": track("e e+ s s-"),
    "hill to the south": track("s s+ s+ s s s- s- s"),
    "hill to the east": track("e e+ e+ e e e- e- e"),
    "hilly loop": track("s s+ s e e e- e n n n w w w w"),
}


def shapes(cells):
    """The data value that joins each cell to those before and after it."""
    closed = cells[0] == cells[-1]
    found = {}
    for place, (x, y, z) in enumerate(cells[: len(cells) - closed]):
        ends = [cells[place - 1 - (place == 0)]] * (closed or place > 0) + cells[place + 1 : place + 2]
        heights = {SIDES[end[0] - x, end[2] - z]: end[1] for end in ends}
        sides = "".join(sorted(heights))
        level = next(data for pair, data in LEVEL.items() if sides in pair)
        found[x, y, z] = next((RISING[side] for side in heights if heights[side] > y), level)
    return found


def lay(scene, cells, how="with data"):
    rails = shapes(cells)
    for x, y, z in rails:
        scene.world.fill((x, 63, z), (x, y - 1, z), "stone")
    order = list(rails)[:: -1 if how.endswith("backwards") else 1]
    if how == "shuffled":
        random.Random(0).shuffle(order)
    for x, y, z in order:
        if how.startswith("by hand"):
            scene.player.pos, scene.player.pitch = (x + 0.5, y, z + 0.5), 90
            scene.hold("rail")
            click(scene)
        else:
            scene.world.set_block(x, y, z, "rail", rails[x, y, z] if how == "with data" else 0)
            scene.step(int(how == "shuffled"))
    scene.player.pos = 0.5, 64, 0.5
    scene.step(5)
    return rails


def cart_at(scene, cell, vel=(0, 0, 0)):
    cart = scene.world.spawn("minecart", (cell[0] + 0.5, cell[1], cell[2] + 0.5))
    cart.vel = vel
    return cart


def board(scene, cart):
    x, y, z = cart.pos
    scene.player.pos, scene.player.pitch = (x, y + 1, z), 90
    scene.step(use=True)
    assert scene.player.vehicle == cart


@pytest.fixture
def line(scene):
    scene.world.fill((3, 64, -10), (3, 64, 30), "rail")
    return scene


@pytest.mark.parametrize("how", ["with data", "with none", "shuffled", "by hand", "by hand, backwards"])
@pytest.mark.parametrize("name", TRACKS)
def test_rails_join_up(scene, name, how):
    rails = lay(scene, TRACKS[name], how)
    assert {cell: scene.world.get_data(*cell) for cell in rails} == rails
    assert all(scene.world.get_block(*cell) == Block.RAIL for cell in rails)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("name", TRACKS)
def test_a_ridden_cart_follows_the_track(scene, name, way):
    cells = TRACKS[name][::way]
    lay(scene, cells)
    cells += cells[1:] * 2 if cells[0] == cells[-1] else []
    cart = cart_at(scene, cells[0])
    board(scene, cart)
    cart.vel = 0.5 * (cells[1][0] - cells[0][0]), 0, 0.5 * (cells[1][2] - cells[0][2])
    for before, after in itertools.pairwise(cells):
        scene.until(lambda: tuple(map(math.floor, cart.pos[::2])) != before[::2], 20)  # noqa: B023
        assert tuple(map(math.floor, cart.pos[::2])) == after[::2] and 0 <= cart.pos[1] - after[1] < 1
        assert scene.player.pos[::2] == cart.pos[::2] and scene.player.health == 20


def test_a_field_of_rails_settles(scene):
    chance = random.Random(1)
    for x, z in itertools.product(range(2, 14), repeat=2):
        y = 64 + chance.randrange(2)
        scene.world.set_block(x, y - 1, z, "stone")
        scene.world.set_block(x, y, z, "rail" if chance.random() < 0.8 else "air", chance.randrange(16))
    scene.step(100)
    assert scene.world._world.state.update_count == 0


@pytest.mark.parametrize(("ridden", "share", "drag"), [(False, 1, 0.96), (True, 0.75, 0.997)])
@pytest.mark.parametrize("speed", [0.3, 2])
def test_drag_and_top_speed(line, ridden, share, drag, speed):
    cart = cart_at(line, (3, 64, 0))
    if ridden:
        board(line, cart)
    cart.vel, start = (0, 0, speed), cart.pos[2]
    line.step()
    assert (cart.pos[2] - start, cart.vel[2]) == pytest.approx((min(share * speed, 0.4), speed * drag))


def test_a_slope_adds_a_128th_and_a_slow_cart_rolls_back(scene):
    lay(scene, track("s s s+ s+ s+ s"))
    cart = cart_at(scene, (3, 65, 6))
    scene.step()
    assert cart.vel[2] == pytest.approx(-0.96 / 128) and cart.pos[1] == pytest.approx(65.5, abs=0.01)
    cart.vel = 0, 0, 0.05
    scene.step(100)
    assert cart.pos[1] == 64 and cart.pos[2] < 5


def test_a_block_ends_the_line(line):
    line.world.set_block(3, 64, 5, "stone")
    cart = cart_at(line, (3, 64, 0), (0, 0, 2))
    line.step(20)
    assert (cart.pos, cart.vel) == ((3.5, 64, 4.5), (0, 0, 0))


def test_off_the_end_it_slides_to_a_stop(line):
    cart = cart_at(line, (3, 64, 29), (0, 0, 0.4))
    line.until(lambda: cart.pos[2] > 31, 10)
    speed = cart.vel[2]
    line.step()
    assert cart.vel[2] == pytest.approx(speed / 2)
    cart.pos, cart.vel = (8, 70, 0), (0.2, 0, 0)
    line.step()
    assert cart.vel == pytest.approx((0.2 * 0.95, -0.04 * 0.95, 0))


def test_a_cart_is_put_on_a_rail_and_its_rider_shoves_it_off(line):
    line.player.pos, line.player.pitch = (3.5, 64, 0.5), 38
    line.hold("minecart")
    click(line)
    (cart,) = line.of_kind("minecart")
    assert cart.pos == (3.5, 64, 2.5) and not line.carried()
    click(line)
    line.step(40, forward=True)
    assert line.player.vehicle == cart and cart.pos[2] > 5


def test_a_cart_stays_inside_the_border(scene):
    scene.world.fill((BORDER - 3, 64, 0), (BORDER, 64, 0), "rail", 1)
    cart = cart_at(scene, (BORDER - 3, 64, 0))
    board(scene, cart)
    cart.vel = 1, 0, 0
    for _ in range(15):
        scene.step()
        assert scene.player.pos[0] <= BORDER
    assert cart.pos[0] == BORDER
