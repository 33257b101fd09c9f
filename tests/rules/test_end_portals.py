"""Eyes of ender, the frames that they fill, and travel to and from the End."""

import math

import pytest
from scenes import Scene, click

from voxelgym import Block

EYE = 4
RING = [(dx, dz) for dx in range(-2, 3) for dz in range(-2, 3) if max(abs(dx), abs(dz)) == 2 and abs(dx) != abs(dz)]


def with_eyes(count=16, **options):
    scene = Scene("Sandbox-v1", **options)
    scene.hold("eye_of_ender", count)
    return scene


def test_an_eye_flies_12_towards_the_nearest_stronghold_and_8_up_through_blocks_for_80_ticks():
    scene = with_eyes()
    x, _, z = scene.world.locate("stronghold")
    scene.world.fill((-14, 68, -14), (14, 69, 14), "stone")
    scene.step(use=True)
    (eye,) = scene.of_kind("eye_of_ender")
    scene.step(78)
    scale = 12 / math.hypot(x, z)
    assert eye.pos == pytest.approx((0.5 + x * scale, 65.62 + 8, 0.5 + z * scale))
    scene.step()
    assert not eye.exists and scene.player.count("eye_of_ender") == 15


def test_within_12_an_eye_flies_to_the_stair():
    scene = with_eyes()
    x, y, z = scene.world.locate("stronghold")
    scene.player.pos = (x + 8.5, 64, z - 8)
    scene.step(use=True)
    scene.step(70)
    assert scene.of_kind("eye_of_ender")[0].pos == pytest.approx((x + 0.5, y + 0.5, z + 0.5))


def test_four_eyes_in_five_drop():
    scene = with_eyes()
    for _ in range(400):
        scene.world.spawn("eye_of_ender", (0.5, 65, 0.5))
    scene.step(80)
    assert not scene.of_kind("eye_of_ender") and 295 < scene.dropped()["eye_of_ender"] < 345


@pytest.mark.parametrize("dimension", ["nether", "end"])
def test_an_eye_is_kept_where_there_is_no_stronghold(dimension):
    scene = with_eyes()
    scene.player.dimension, scene.player.flying = dimension, True
    click(scene)
    assert scene.player.count("eye_of_ender") == 16 and not scene.of_kind("eye_of_ender")


def test_an_eye_does_nothing_without_dimensions():
    scene = Scene()
    scene.hold("eye_of_ender")
    click(scene)
    scene.world.set_block(0, 65, 2, "end_portal_frame")
    click(scene)
    assert scene.player.count("eye_of_ender") == 1 and not scene.world.entities() and not scene.world.get_data(0, 65, 2)


def use_on(scene, x, y, z):
    scene.player.pos, scene.player.pitch = (x + 0.5, y + 1, z + 0.5), 90
    click(scene)


def hole(world):
    return set(world.get_blocks((9, 64, 9), (11, 64, 11)).ravel().tolist())


@pytest.mark.parametrize("last", range(0, 12, 5))
def test_the_twelfth_eye_opens_the_portal_however_the_frames_face(last):
    scene = with_eyes()
    for number, (dx, dz) in enumerate(RING):
        scene.world.set_block(10 + dx, 64, 10 + dz, "end_portal_frame", number % 4)
    scene.world.set_block(10, 64, 10, "dirt")
    for dx, dz in RING[last + 1 :] + RING[: last + 1]:
        assert Block.END_PORTAL not in hole(scene.world)
        use_on(scene, 10 + dx, 64, 10 + dz)
        use_on(scene, 10 + dx, 64, 10 + dz)  # a full frame takes no more, and the eye is not thrown
    assert hole(scene.world) == {Block.END_PORTAL} and scene.player.count("eye_of_ender") == 4
    assert [scene.world.get_data(10 + dx, 64, 10 + dz) for dx, dz in RING] == [n % 4 + EYE for n in range(12)]


def test_a_ring_with_a_gap_stays_shut_and_a_full_one_opens_when_it_is_used():
    scene = with_eyes()
    for dx, dz in RING[1:]:
        scene.world.set_block(10 + dx, 64, 10 + dz, "end_portal_frame", EYE)
    use_on(scene, 12, 64, 10)
    assert hole(scene.world) == {Block.AIR}
    scene.world.set_block(10 + RING[0][0], 64, 10 + RING[0][1], "end_portal_frame", EYE)
    use_on(scene, 12, 64, 10)
    assert hole(scene.world) == {Block.END_PORTAL} and scene.player.count("eye_of_ender") == 16


def test_a_strongholds_portal_opens_and_takes_a_player_before_the_lava_does():
    scene = with_eyes()
    x, y, z = scene.world.locate("portal_room")
    empty = sum(scene.world.get_data(x + dx, y, z + dz) < EYE for dx, dz in RING)
    for dx, dz in RING:
        use_on(scene, x + dx, y, z + dz)
    assert scene.player.count("eye_of_ender") == 16 - empty
    scene.player.pos = (x + 0.5, y + 2, z + 0.5)
    scene.until(lambda: scene.player.dimension == "end", 10)
    assert scene.player.health == 20


def test_each_arrival_rebuilds_the_floor_and_clears_three_layers():
    scene = with_eyes()
    scene.world.set_block(0, 64, 0, "end_portal")
    for _ in range(2):
        scene.world.fill((97, 47, -3), (103, 52, 3), "dirt", dimension="end")
        scene.player.dimension = "overworld"
        scene.player.pos = (0.5, 64, 0.5)
        scene.step()
        assert (scene.player.dimension, scene.player.pos, scene.player.yaw) == ("end", (100.5, 49, 0.5), 90)
        blocks = scene.world.get_blocks((97, 47, -3), (103, 52, 3), dimension="end")
        assert (blocks[1:6, 1, 1:6] == Block.OBSIDIAN).all() and (blocks[1:6, 2:5, 1:6] == Block.AIR).all()
        assert (blocks != Block.DIRT).sum() == 100


def test_chests_over_the_floor_lose_nothing_however_many_they_are():
    scene = with_eyes()
    scene.world.set_block(0, 64, 0, "end_portal")
    scene.world.fill((98, 49, -2), (102, 49, -2), "chest", dimension="end")
    for x in range(98, 103):
        scene.world.container(x, 49, -2, dimension="end").put("diamond", 27 * 64)
    scene.player.invulnerable = True
    scene.step(80)
    assert (scene.world.get_blocks((98, 49, -2), (102, 49, -2), dimension="end") == Block.AIR).all()
    assert scene.loot()["diamond"] == 5 * 27 * 64


def test_other_bodies_go_at_once_and_wait_there():
    scene = with_eyes()
    scene.world.set_block(5, 64, 5, "end_portal")
    bodies = [scene.world.spawn("pig", (5.5, 64, 5.5)), scene.world.spawn("item", (5.5, 64, 5.5), item="diamond")]
    scene.step(5)
    assert [(body.dimension, body.pos) for body in bodies] == [("end", (100.5, 49, 0.5))] * 2


@pytest.mark.parametrize("has_bed", [False, True])
def test_in_the_end_it_leads_to_the_spawn_point_with_everything_kept(has_bed):
    scene = with_eyes()
    if has_bed:
        scene.world.time, scene.player.pitch = 18000, 40
        scene.hold("bed")
        click(scene)
        click(scene)
        assert scene.player.asleep
        scene.world.time = 0
        scene.step()
    x, _, z = scene.player.respawn_point
    scene.world.set_block(20, 100, 0, "end_portal", dimension="end")
    scene.player.dimension = "end"
    scene.player.pos, scene.player.health, scene.player.xp = (20.5, 100, 0.5), 7, 30
    scene.step()
    assert scene.player.dimension == "overworld" and scene.player.pos[::2] == (x + 0.5, z + 0.5) and (z > 0) == has_bed
    assert (scene.player.health, scene.player.xp, scene.player.count("eye_of_ender")) == (7, 30, 16)


def test_a_player_who_started_in_the_end_leaves_it_for_the_overworld():
    scene = with_eyes(start="end")
    scene.world.set_block(*map(math.floor, scene.player.pos), "end_portal", dimension="end")
    scene.step()
    assert (scene.player.dimension, scene.player.pos) == ("overworld", (0.5, 64, 0.5))
