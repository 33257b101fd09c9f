"""Boats, saddled pigs, getting on and off, and breaking a vehicle."""

import math

import numpy as np
import pytest
from scenes import Scene, click

MOUNTS = ["boat", "minecart", "pig"]


def ahead(scene, kind):
    scene.player.pitch = 35
    return scene.world.spawn(kind, (0.5, 64, 2.3), item="saddle" if kind == "pig" else None)


def mounted(scene, kind):
    mount = ahead(scene, kind)
    click(scene)
    assert scene.player.vehicle == mount and scene.read("vitals")["riding"] == 1
    return mount


@pytest.fixture
def lake(scene):
    scene.world.fill((-4, 60, 1), (4, 63, 70), "water")
    return scene


def test_a_boat_is_put_on_water_and_floats(lake):
    lake.player.pitch = 35
    lake.hold("boat")
    click(lake)
    (boat,) = lake.of_kind("boat")
    lake.step(100)
    assert 63.6 < boat.pos[1] < 64 and abs(boat.vel[1]) < 0.02 and not lake.carried()


def test_a_sunken_boat_rises(lake):
    boat = lake.world.spawn("boat", (0.5, 61, 5))
    boat.vel = 0, -0.1, 0
    lake.step()
    assert boat.vel[1] == pytest.approx((-0.05 + 0.007) * 0.95)
    lake.step(150)
    assert 63.6 < boat.pos[1] < 64


def test_thrust_top_speed_and_drag(lake):
    boat = mounted(lake, "boat")
    lake.step(60)
    boat.vel = 0, 0, 0
    lake.step(forward=True)
    assert boat.vel[2] == pytest.approx(0.05 * 0.07 * 0.99)
    lake.step(80, forward=True)
    start = boat.pos[2]
    lake.step(forward=True)
    assert boat.pos[2] - start == pytest.approx(0.35)
    lake.step(10)
    assert boat.vel[2] == pytest.approx(0.35 * 0.99**11) and lake.player.air == 300


@pytest.mark.parametrize(("yaw", "key", "way"), [(90, "forward", (-1, 0)), (0, "left", (1, 0)), (180, "back", (0, 1))])
def test_a_boat_goes_where_its_rider_steers(lake, yaw, key, way):
    boat = mounted(lake, "boat")
    boat.vel, lake.player.yaw = (0, 0, 0), yaw
    lake.step(15, **{key: True})
    assert np.array(boat.vel[::2]) / math.hypot(*boat.vel[::2]) == pytest.approx(way, abs=1e-6)


def test_a_boat_on_land_loses_half_its_speed_each_tick(scene):
    boat = scene.world.spawn("boat", (0.5, 64, 5))
    scene.step()
    boat.vel = 0.2, 0, 0
    scene.step()
    assert boat.vel[0] == pytest.approx(0.1 * 0.99)


@pytest.mark.parametrize(("speed", "wreckage"), [(0.29, {}), (0.3, {"planks": 3, "stick": 2})])
def test_a_crash_leaves_planks_and_sticks(lake, speed, wreckage):
    boat = mounted(lake, "boat")
    lake.step(60)
    boat.pos, boat.vel = (4.2, boat.pos[1], 9), (speed, 0, 0)
    lake.step(2)
    assert lake.loot() == wreckage and boat.exists == (lake.player.vehicle is not None) == (not wreckage)


@pytest.mark.parametrize("kind", ["boat", "minecart"])
@pytest.mark.parametrize(("weapon", "pause", "blows"), [("stick", 0, 5), ("stick", 4, 8), ("iron_sword", 0, 1)])
def test_blows_add_up_to_break_a_vehicle(scene, kind, weapon, pause, blows):
    vehicle = ahead(scene, kind)
    scene.hold(weapon)
    for _ in range(blows):
        assert vehicle.exists
        scene.step(attack=True)
        scene.step(pause)
    assert not vehicle.exists and scene.loot() == {weapon: 1, kind: 1}


@pytest.mark.parametrize("kind", MOUNTS)
@pytest.mark.parametrize("cause", ["sneak", "teleport", "death", "the mount's death"])
def test_what_ends_a_ride(kind, cause):
    scene = Scene(respawn=True)
    mount = mounted(scene, kind)
    if cause == "teleport":
        scene.player.pos = 500.5, 64, 0.5
    elif cause != "sneak":
        (scene.player if cause == "death" else mount).health = 0
    scene.step(sneak=cause == "sneak")
    assert scene.player.vehicle is None and scene.player.pos[1] >= 64
    scene.step(40)
    assert scene.player.health == 20 and scene.player.pos[1] == 64
    if mount.exists:
        scene.player.pos, scene.player.pitch, mount.pos = (0.5, 64, 0.5), 35, (0.5, 64, 2.3)
        scene.step(2)
        click(scene)
        assert scene.player.vehicle == mount


@pytest.mark.parametrize("kind", MOUNTS)
def test_a_rider_goes_with_its_mount_and_cannot_hit_it(scene, kind):
    mount = mounted(scene, kind)
    mount.pos, scene.player.pitch = (300.5, 64, 0.5), 90
    scene.hold("diamond_sword")
    scene.step(5, attack=True)
    assert scene.player.vehicle == mount and scene.player.pos[::2] == mount.pos[::2] and mount.pos[0] > 299


def test_a_pig_needs_a_saddle_and_then_goes_where_its_rider_looks(scene):
    pig, scene.player.pitch = scene.world.spawn("pig", (0.5, 64, 2)), 35
    click(scene)
    assert scene.player.vehicle is None
    scene.hold("saddle")
    click(scene)
    assert pig.item == "saddle" and not scene.carried()
    click(scene)
    scene.player.yaw = 90
    scene.step(60, forward=True)
    assert scene.player.vehicle == pig and pig.pos[0] < -4 and abs(pig.pos[2] - 2) < 1.5
