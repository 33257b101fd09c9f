"""Movement at 20 Hz, on land and in fluids."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import Scene, reference

TRACES = [
    "free_fall_20",
    "standing_jump",
    "walk_40_release_10",
    "sprint_40_release_10",
    "walk_jump_onto_step",
    "sink_in_water",
]


def blocks_per_second(scene, **controls):
    scene.step(40, **controls)
    start = scene.player.pos
    scene.step(20, **controls)
    return math.dist(start, scene.player.pos)


@pytest.mark.parametrize("name", TRACES)
def test_reference_trace(scene, name):
    case, player = reference("physics.json")["scenarios"][name], scene.player
    for box in case["fill"]:
        scene.world.fill(box["min"], box["max"], box["block"])
    player.pos, player.vel, player.on_ground, player.yaw = map(
        case["start"].get, ("pos", "vel", "on_ground", "yaw_deg")
    )
    rows = []
    for segment in case["inputs"]:
        for _ in range(segment["ticks"]):
            scene.step(**dict.fromkeys(segment["keys"], True))
            rows.append([len(rows) + 1, *player.pos, *player.vel, player.on_ground])
    np.testing.assert_allclose(rows, case["trace"], rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("keys", "speed"),
    [("forward", 4.317), ("back", 4.317), ("forward sprint", 5.612), ("forward sneak", 1.295), ("forward left", 4.405)],
)
def test_speed_on_land(scene, keys, speed):
    assert blocks_per_second(scene, **dict.fromkeys(keys.split(), True)) == approx(speed, abs=1e-3)


@pytest.mark.parametrize(("food", "speed"), [(6, 4.317), (7, 5.612)])
def test_sprinting_needs_food_above_six(scene, food, speed):
    scene.player.food = food
    assert blocks_per_second(scene, forward=True, sprint=True) == approx(speed, abs=1e-3)


@pytest.mark.parametrize(
    ("yaw", "key", "direction"),
    [
        (0, "forward", (0, 1)),
        (90, "forward", (-1, 0)),
        (-90, "back", (-1, 0)),
        (0, "left", (1, 0)),
        (180, "right", (1, 0)),
    ],
)
def test_directions(scene, yaw, key, direction):
    scene.player.yaw = yaw
    scene.step(**{key: True})
    assert scene.player.pos == approx((0.5 + 0.098 * direction[0], 64, 0.5 + 0.098 * direction[1]))


def test_a_step_turns_before_it_moves(scene):
    scene.step(yaw=45, forward=True)
    assert scene.player.pos == approx((0.5 - 0.098 / 2**0.5, 64, 0.5 + 0.098 / 2**0.5))


def test_pitch_stops_at_the_vertical_and_yaw_wraps(scene):
    scene.step(7, yaw=45, pitch=45)
    assert (scene.player.yaw, scene.player.pitch) == (-45, 90)


def test_jump(scene):
    heights = []
    while not heights or not scene.player.on_ground:
        scene.step(jump=not heights)
        heights.append(scene.player.pos[1] - 64)
    assert heights[4:6] == approx([1.249187] * 2, abs=1e-6)
    assert len(heights) == 12


def test_a_sprinting_jump_adds_speed_along_the_facing(scene):
    scene.step(forward=True, sprint=True, jump=True)
    assert scene.player.pos[2] == approx(0.5 + 0.2 + 0.098 * 1.3)


def test_held_jumps_are_ten_ticks_apart(scene):
    scene.world.set_block(0, 66, 0, "stone")
    jumps = []
    for tick in range(30):
        grounded = scene.player.on_ground
        scene.step(jump=True)
        jumps += [tick] * (grounded and not scene.player.on_ground)
    assert jumps == [0, 10, 20]


def test_resting_and_terminal_speed(scene):
    scene.step(3)
    assert scene.player.vel == approx((0, -0.0784, 0))
    scene.player.pos = (0.5, 3000, 0.5)
    scene.step(600)
    assert scene.player.vel[1] == approx(-3.92, abs=1e-4)


def test_a_fast_fall_stops_on_a_thin_floor(scene):
    scene.world.set_block(0, 100, 0, "slab")
    scene.player.pos = (0.5, 1000, 0.5)
    scene.step()
    scene.until(lambda: scene.player.on_ground)
    assert scene.player.pos[1] == approx(100.5)


def test_a_wall_stops_one_axis_only(scene):
    scene.world.fill((-1, 64, 2), (12, 64, 2), "stone")
    scene.step(30, forward=True, left=True)
    x, y, z = scene.player.pos
    assert x > 4 and (y, z) == approx((64, 1.7))


def test_a_slab_is_stepped_onto(scene):
    scene.world.fill((0, 64, 2), (0, 64, 9), "slab")
    scene.step(20, forward=True)
    assert scene.player.pos[1] == approx(64.5) and scene.player.pos[2] > 4


@pytest.mark.parametrize("yaw", [0, 45, 90, 200])
@pytest.mark.parametrize("sneak", [False, True])
def test_sneaking_stops_at_a_ledge(scene, yaw, sneak):
    scene.world.set_block(0, 65, 0, "stone")
    scene.player.pos, scene.player.yaw = (0.5, 66, 0.5), yaw
    scene.step(60, forward=True, sneak=sneak)
    x, y, z = scene.player.pos
    assert y == approx(66 if sneak else 64)
    assert (0.7 < max(abs(x - 0.5), abs(z - 0.5)) <= 0.8) == sneak


def test_swimming_and_sinking(scene):
    scene.world.fill((-1, 64, -1), (1, 90, 12), "water")
    assert blocks_per_second(scene, forward=True) == approx(1.96, abs=1e-3)
    scene.player.pos, scene.player.vel = (0.5, 80, 0.5), (0, 0, 0)
    assert blocks_per_second(scene) == approx(2, abs=1e-3)
    scene.step(60, jump=True)
    assert scene.player.vel[1] == approx(((0.04 * 0.8) - 0.02) / (1 - 0.8), abs=1e-4)


def test_lava_halves_the_velocity(scene):
    scene.world.fill((-1, 64, -1), (1, 75, 3), "lava")
    scene.player.pos, scene.player.vel = (0.5, 70, 0.5), (0.2, 0, 0)
    scene.step()
    assert scene.player.vel == approx((0.1, -0.02, 0))


def test_a_swimmer_climbs_onto_the_bank(scene):
    scene.world.fill((-2, 60, -2), (2, 63, 2), "water")
    scene.player.pos = (0.5, 61, 0.5)
    scene.until(lambda: scene.player.on_ground and scene.player.pos[2] > 3.3, 150, forward=True, jump=True)
    assert scene.player.pos[1] == approx(64)


@pytest.mark.parametrize("origin", [-1, -17, 1_000_000, -1_000_000])
def test_movement_is_the_same_everywhere(origin):
    paths = []
    for shift in (0, origin):
        scene = Scene()
        scene.world.fill((shift - 6, 64, shift + 3), (shift + 6, 64, shift + 4), "stone")
        scene.player.pos, scene.player.yaw = (shift + 0.5, 64, shift + 0.5), 20
        paths.append([])
        for tick in range(50):
            scene.step(forward=True, jump=tick == 25)
            paths[-1].append(np.subtract(scene.player.pos, (shift, 0, shift)))
    np.testing.assert_allclose(*paths, rtol=0, atol=1e-6)


def test_a_long_step_holds_movement_and_turns_once():
    long, short = Scene(ticks_per_step=4), Scene()
    long.step(forward=True, yaw=15)
    short.step(forward=True, yaw=15)
    short.step(3, forward=True)
    assert (long.player.pos, long.player.yaw, long.world.tick) == (short.player.pos, 15, 4)
