"""The cutaway camera shows a player underground in both renderers, and debris stays small."""

import numpy as np
import pytest
from scenes import MIDNIGHT, NOON, Scene

from voxelgym.render.cutaway import Cutaway
from voxelgym.render.follow_camera import FollowCamera

SIZE = 90, 160


@pytest.fixture(params=["raycast", "gl"])
def renderer(request):
    if request.param == "gl":
        request.getfixturevalue("gl")
    return request.param


def in_a_tunnel(yaw=90, x=0, **options):
    """A player 24 blocks under flat stone, at the end of a tunnel that runs the way it faces."""
    scene = Scene(**{"start_time": NOON} | options)
    scene.world.fill((x, 40, 0), (x + 4, 41, 0) if yaw == 90 else (x, 41, 4), "air")
    scene.player.pos, scene.player.yaw = (x + 0.5, 40, 0.5), yaw
    return scene


def camera_for(scene, renderer):
    return FollowCamera(scene.env._batch.config, SIZE, renderer, 32, False)


def draw(scene, camera, name="cutaway", now=None):
    return camera.draw(scene.env._batch.images([0])[0], 0, name, now).astype(int)


def yellow(frame):
    return np.sum((frame[..., 0] > 2 * frame[..., 2] + 30) & (frame[..., 1] > 2 * frame[..., 2]))


def red(frame):
    return np.sum(frame[..., 0] > 2 * frame[..., 1] + 20)


@pytest.mark.parametrize(("yaw", "x", "time"), [(90, 0, NOON), (180, -1_000_000, MIDNIGHT)])
def test_it_shows_the_player_and_ore_in_the_wall_with_no_holes(renderer, yaw, x, time):
    scene = in_a_tunnel(yaw, x, start_time=time)
    camera = camera_for(scene, renderer)
    before, first_person, frame = scene.env.state_hash(), draw(scene, camera, "first"), draw(scene, camera)
    assert yellow(frame[35:60, 70:90]) >= 4 and red(frame) == 0
    assert 20 < frame.max(2).min() and frame[..., 2].max() < 250  # neither the dark sky nor the light one shows through
    assert scene.env.state_hash() == before and (draw(scene, camera, "first") == first_person).all()
    scene.world.set_block(*((x - 2, 41, 0) if yaw == 90 else (x, 41, -2)), "redstone_ore")
    assert red(draw(scene, camera)) >= 3


def test_what_is_in_the_cut_is_not_drawn(renderer):
    scene = in_a_tunnel()
    camera = camera_for(scene, renderer)
    before = draw(scene, camera)
    scene.world.fill((0, 41, 3), (1, 43, 3), "red_wool")
    scene.world.fill((1, 42, 4), (2, 43, 5), "air")
    scene.world.spawn("pig", (1.5, 42, 4.5))
    assert np.abs(draw(scene, camera) - before).max() <= 1


@pytest.mark.parametrize("y", [1, 126, 300, -40])
def test_it_works_at_and_beyond_the_ends_of_the_world(renderer, y):
    scene = Scene(start_time=NOON)
    scene.world.fill((0, 1, 0), (0, 2, 0), "air")
    scene.player.pos, scene.player.yaw = (0.5, y, 0.5), 90
    frame = draw(scene, camera_for(scene, renderer))
    assert np.ptp(frame[35:60, 70:90].sum(2)) > 15


def test_the_cut_and_the_camera_move_smoothly_through_a_turn_and_a_fall():
    scene = in_a_tunnel()
    batch = scene.env._batch
    cutaway, path = Cutaway(batch.config.content), []
    for frame in range(300):
        cutaway.follow(batch.on_host(0)[0], 0, 1 / 3 if frame else np.inf)
        path.append([*cutaway.cut.low, cutaway.yaw / 5, scene.player.pos[1] + cutaway.lag])
        assert max(cutaway.cut.low[::2]) == 0.5  # one wall always passes through the player
        scene.player.pos, scene.player.yaw = (0.5, 39, 0.5), 0
    assert np.abs(np.diff(path, axis=0)).max() < 0.3
    np.testing.assert_allclose(np.subtract(path[-1], path[0]), (7, -1, -7, -10, -1), atol=0.01)


@pytest.mark.usefixtures("gl")
def test_debris_next_to_the_eye_is_small():
    scene = Scene(start_time=NOON)
    camera = camera_for(scene, "gl")
    scene.world.set_block(0, 65, 1, "red_wool")
    draw(scene, camera, "first", 0.0)
    scene.world.set_block(0, 65, 1, "air")
    assert 5 < max(red(draw(scene, camera, "first", now)) for now in (0.0, 2.0, 4.0)) < 0.003 * np.prod(SIZE)


@pytest.mark.usefixtures("gl")
def test_a_cut_through_leaves_has_the_biomes_tint():
    def colour(biome):
        scene = Scene(terrain="biomes", biomes=[biome], start_time=NOON)
        scene.world.fill((-12, 100, -12), (12, 120, 12), "leaves", data=4)
        scene.player.pos, scene.player.yaw = (0.5, 110.5, 0.5), 90
        return np.median(draw(scene, camera_for(scene, "gl")), (0, 1))

    expected = np.array([0xAE, 0xA4, 0x2A]) / (0x59, 0xAE, 0x30)
    np.testing.assert_allclose(colour("desert") / colour("forest"), expected, rtol=0.06)


@pytest.mark.usefixtures("gl")
def test_the_land_keeps_its_daylight_round_a_shallow_pit():
    def land(depth):
        scene = Scene(start_time=NOON)
        scene.world.fill((-20, 63, -20), (20, 63, 20), "red_wool")
        scene.world.fill((0, 64 - depth, 0), (0, 64, 0), "air")
        scene.player.pos, scene.player.yaw = (0.5, 64 - depth, 0.5), 90
        frame = draw(scene, camera_for(scene, "gl"))
        return np.percentile(frame[frame[..., 0] > 2 * frame[..., 1] + 20][:, 0], 90)

    assert land(2) == pytest.approx(land(0), rel=0.05)


def test_the_overhead_camera_rises_through_the_leaves_of_every_species():
    def boom(leaves):
        scene = Scene(start_time=NOON)
        scene.world.fill((-8, 68, -8), (8, 68, 8), leaves, data=4)
        draw(scene, camera := camera_for(scene, "raycast"), "overhead")
        return camera.player(0).pos[1]

    assert boom("birch_leaves") == boom("jungle_log") == boom("leaves") > 69 > boom("stone")
