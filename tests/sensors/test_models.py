"""Entities as the camera sees them."""

import numpy as np
import pytest
from scenes import NOON, PLAIN_KINDS, Scene

from voxelgym import Kind
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sim.angles import direction

KINDS = [kind.name.lower() for kind in PLAIN_KINDS if kind > Kind.PLAYER]
MOBS = ["zombie", "skeleton", "creeper", "spider", "pig", "cow", "sheep", "chicken"]


@pytest.fixture(scope="module")
def camera():
    return Scene(obs=["rgb", "segmentation"], image_size=96, start_time=NOON)


def posed(scene, kind, z=4.5, **options):
    scene.env.reset(seed=0)
    scene.player.pitch, scene.player.invulnerable = 15, True
    return scene.world.spawn(kind, (0.5, 64, z), **options)


def outline(scene, kind):
    return scene.obs["segmentation"].squeeze() == ENTITY_LABELS + Kind[kind.upper()]


def colour(scene, kind):
    return scene.obs["rgb"][outline(scene, kind)].mean(axis=0)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_drawn_and_labelled(camera, kind):
    entity = posed(camera, kind, 2.7, item="log" if kind == "item" else None)
    entity.pos = 0.5, 64.5, 2.7
    camera.step()
    rows, columns = outline(camera, kind).nonzero()
    assert entity.kind == kind and len(rows) >= 4 and abs(columns.mean() - 47.5) < 5


@pytest.mark.parametrize("kind", MOBS)
def test_a_hurt_mob_flashes_red_and_a_dead_one_falls_over(camera, kind):
    mob = posed(camera, kind)
    camera.step()
    calm, upright = colour(camera, kind), outline(camera, kind).nonzero()[1].mean()
    camera.world.spawn("snowball", (0.5, 64.3, 5.5)).vel = 0, 0, -1
    camera.step()
    hurt = colour(camera, kind)
    assert hurt[0] - hurt[1] > calm[0] - calm[1] + 25
    mob.health, mob.vel, mob.yaw = 0, (0, 0, 0), 180
    camera.step(12)
    assert abs(outline(camera, kind).nonzero()[1].mean() - upright) > 3


def test_legs_swing_as_a_mob_walks(camera):
    pig, widths = posed(camera, "pig", 3.5), set()
    for _ in range(20):
        pig.pos, pig.vel, pig.yaw = (0.5, 64, 3.5), (-0.2, 0, 0), 90
        camera.step()
        rows, columns = outline(camera, "pig").nonzero()
        widths.add(np.ptp(columns[rows >= rows.max() - 3]))
    assert max(widths) - min(widths) >= 3


def test_a_head_follows_the_gaze(camera):
    tops = []
    for pitch in (-60, 60):
        cow = posed(camera, "cow", 3.5)
        cow.yaw, cow.pitch, cow.health = 90, pitch, 0  # a dead mob holds its gaze
        camera.step()
        tops.append(outline(camera, "cow").nonzero()[0].min())
    assert tops[0] < tops[1]


def test_a_head_turns_on_its_body(camera):
    middles = []
    for turn in (-60, 60):
        pig = posed(camera, "pig", 3.5)
        pig.yaw, pig.health, pig._body.head_yaw = 180, 0, turn
        camera.step()
        middles.append(outline(camera, "pig").nonzero()[1].mean())
    assert middles[0] > middles[1] + 2  # it faces the camera, so its right is our left


def test_lit_tnt_flashes_and_swells(camera):
    posed(camera, "tnt")
    camera.step()
    bright, size = colour(camera, "tnt").sum(), outline(camera, "tnt").sum()
    camera.step(5)
    assert colour(camera, "tnt").sum() < bright - 100
    camera.step(73)
    assert outline(camera, "tnt").sum() > 1.4 * size


def test_wool_has_its_colour(camera):
    for item, channel in (("red_wool", 0), ("green_wool", 1), ("ultramarine_wool", 2)):
        posed(camera, "sheep", item=item).yaw = 90
        camera.step()
        assert colour(camera, "sheep").argmax() == channel


@pytest.mark.parametrize("yaw", [0, 45, 90, 200])
def test_a_snowball_is_never_seen_edge_on(camera, yaw):
    ball, camera.player.yaw = posed(camera, "snowball"), yaw
    dx, _, dz = direction(yaw, 0)
    for _ in range(60):
        ball.pos, ball.vel = (0.5 + 2 * dx, 65, 0.5 + 2 * dz), (0, 0, 0)
        camera.step()
        assert np.ptp(outline(camera, "snowball").nonzero()[1]) >= 6
