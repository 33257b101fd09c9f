"""The `flow` sensor: it warps the last frame onto this one, and repeats."""

import copy

import numpy as np
import pytest
from label_scenes import LABELS, furnish, labelled, pixel_centres, points, projected, row_of, warped
from pytest import approx
from scenes import BUSY, MIDNIGHT, MODES, assert_same, make_vec, random_actions

from voxelgym.sensors.camera.labels import MAX_FLOW
from voxelgym.state.history import TRACKED_ENTITIES


def assert_flow_of_still_points(last, obs):
    ground = (obs["segmentation"] > 0) & (obs["instances"] == 0)
    wanted = pixel_centres(obs) - projected(last, points(obs))
    assert obs["flow"][ground] == approx(wanted[ground], abs=0.02) and np.abs(wanted[ground]).max() > 0.5


@pytest.mark.parametrize("options", [{}, {"ticks_per_step": 3, "fov": 100, "image_size": (90, 51)}, {"renderer": "gl"}])
def test_the_last_frame_warps_onto_this_one(options, request):
    if "renderer" in options:
        request.getfixturevalue("gl")
    scene = labelled(**options)
    furnish(scene)
    scene.step()
    for controls in ({"forward": True, "yaw": 5}, {"left": True, "pitch": -5}, {"jump": True, "yaw": -15}):
        last = scene.obs
        scene.step(**controls)
        assert_flow_of_still_points(last, scene.obs)
        labels, in_view = warped(last, scene.obs, "segmentation")
        distances = np.linalg.norm(points(scene.obs) - last["camera_to_world"][:3, 3], axis=2)
        was_seen = in_view & (warped(last, scene.obs, "depth")[0] > 0.8 * distances)  # and not behind something
        now = scene.obs["segmentation"]  # at an edge, rounding to a pixel may give either side
        inside = np.all([np.roll(now, shift, axis) == now for shift in (1, -1) for axis in (0, 1)], axis=0)
        assert np.mean(was_seen & inside) > 0.5 and np.mean((labels == now)[was_seen & inside]) > 0.99


def test_signs_and_order_and_the_sky():
    scene = labelled(image_size=65)
    scene.player.pitch = -60
    scene.env.observe()
    scene.step(3, forward=True)
    assert not scene.obs["segmentation"].any() and not scene.obs["flow"].any()
    scene.step(pitch=5)  # the picture moves up
    assert scene.obs["flow"][32, 32] == approx([0, -scene.obs["intrinsics"][0, 0] * np.tan(np.radians(5))], abs=1e-4)
    scene.step(yaw=5)  # and now left
    assert scene.obs["flow"][32, 32, 0] < -1


def colour_error(last, obs, shown):
    return np.abs(warped(last, obs, "rgb")[0].astype(int) - obs["rgb"])[shown].mean()


@pytest.mark.parametrize("kind", ["zombie", "spider"])
def test_it_follows_walking_limbs_and_turning_bodies(kind):
    scene = labelled(image_size=200, start_time=MIDNIGHT, gamma=1, fov=50)
    scene.player.invulnerable, scene.player.pitch = True, 12
    mob, errors, kept = scene.world.spawn(kind, (1.5, 64, 6.5)), [], []
    mob.yaw = 90
    scene.step()
    for _ in range(14):
        last, before = scene.obs, np.array(mob.pos)
        scene.step(yaw=1)
        obs, shown = scene.obs, scene.obs["instances"] == mob.instance
        rigid = obs | {"flow": pixel_centres(obs) - projected(last, points(obs) - mob.pos + before)}
        errors.append([colour_error(last, frame, shown) for frame in (obs, rigid)])
        kept.append(np.mean(warped(last, obs, "instances")[0][shown] == mob.instance))
    exact, if_it_only_slid = np.mean(errors, axis=0)
    assert np.mean(kept) > 0.97 and exact < 0.7 * if_it_only_slid


def test_a_turn_of_a_mob_is_exact():
    scene = labelled(image_size=128)
    cow = scene.world.spawn("cow", (0.5, 64, 3.5))
    scene.step()
    last, before, heading = scene.obs, np.array(cow.pos), cow.yaw
    sine, cosine = np.sin(np.radians(20)), np.cos(np.radians(20))
    scene.step()
    moved, cow.yaw = np.array(cow.pos), heading + 20
    obs = scene.env.observe()
    shown = (obs["instances"] > 0) & (np.abs(points(obs)[..., 1] - 65) < 0.1)  # its back, which has no joints
    shown &= np.abs((points(obs) - moved) @ [-np.sin(np.radians(cow.yaw)), 0, np.cos(np.radians(cow.yaw))]) < 0.45
    unturned = (points(obs) - moved) @ np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]]) + before
    assert shown.sum() > 20
    assert obs["flow"][shown] == approx((pixel_centres(obs) - projected(last, unturned))[shown], abs=0.02)


def test_frames_that_are_reused_have_the_flow_of_their_entities_alone():
    scene = labelled()
    scene.step(5)
    arrow = scene.world.spawn("snowball", (-1, 66, 2.5))
    arrow.vel = 0.3, 0.05, 0
    scene.step(2)
    for _ in range(5):
        scene.step()
        shown = scene.obs["instances"] > 0
        assert shown.any() and (scene.obs["flow"][shown][:, 0] < -3).all() and not scene.obs["flow"][~shown].any()


def test_a_teleport_counts_unless_it_has_been_observed():
    scene = labelled()
    scene.step()
    last, scene.player.pos = scene.obs, (1.5, 64, 0.7)
    scene.step()
    assert_flow_of_still_points(last, scene.obs)
    scene.player.pos = 3, 64, 1
    assert_flow_of_still_points(last, scene.env.observe())
    scene.step()
    assert not scene.obs["flow"].any()
    scene.player.yaw = 180
    scene.step()
    assert (scene.obs["flow"] == MAX_FLOW).all()  # all of it was behind the camera


@pytest.mark.parametrize("mode", MODES[:2])
def test_it_is_zero_in_an_episodes_first_frame(mode):
    def move(envs, indices):
        envs.teleport(indices, [(5, 70, 5)] * len(indices))

    options = {"terrain": "flat", "actions": "multi", "max_episode_steps": 2, "autoreset_mode": mode, "on_reset": move}
    envs = make_vec("Sandbox", 1, obs=["flow"], image_size=8, seed_pool=[1], **options)
    assert not envs.reset(seed=0)[0]["flow"].any()
    moving = [envs.step([envs.action(yaw=5)])[0]["flow"].any() for _ in range(6)]
    assert moving == ([True, True, False] * 2 if mode == "NextStep" else [True, False] * 3)


def test_it_repeats_after_observe_restore_and_copying_in_any_slot():
    options = {"obs": LABELS, "image_size": 24, "num_agents": 2, "ticks_per_step": 2}
    envs, other = make_vec(BUSY, 2, **options), make_vec(BUSY, 3, **options)
    envs.reset(seed=0), other.reset(seed=9)
    actions = random_actions(envs.agent_action_space, 30, 2, 2)
    for row in actions[:20]:
        obs = envs.step(row)[0]
    assert obs["flow"][1].any()
    assert_same(envs.observe(), obs)
    assert_same(row_of(other.restore(envs.snapshot(1)), 2), row_of(obs, 1))
    envs.worlds[1].players[0].yaw += 10  # an edit that nothing has observed
    twin = copy.deepcopy(envs)
    other.restore(envs.snapshot(1))
    for row in actions[20:]:
        obs = envs.step(row)[0]
        assert_same(twin.step(row)[0], obs)
        assert_same(row_of(other.step(row[[1, 1, 1]])[0], 2), row_of(obs, 1))


def test_a_snapshot_from_an_env_without_flow_starts_it_again():
    plain, scene = labelled(obs=["pose"]), labelled()
    plain.step(3, yaw=5), scene.step(2, yaw=-5)
    last = scene.env.restore(plain.env.snapshot())
    assert not last["flow"].any()
    scene.step(yaw=5)
    assert_flow_of_still_points(last, scene.obs)
    plain.env.restore(scene.env.snapshot())
    assert plain.env.state_hash() == scene.env.state_hash()


def test_an_entity_that_is_new_or_beyond_the_limit_is_taken_to_be_at_rest():
    scene = labelled()
    scene.step()
    scene.world.spawn("pig", (0.5, 66, 3)).vel = 0.3, 0, 0
    scene.step()
    assert scene.obs["instances"].any() and not scene.obs["flow"].any()
    for index in range(TRACKED_ENTITIES):
        scene.world.spawn("arrow", (index / 40, 64.1, -8))
    late = scene.world.spawn("cow", (2, 66, 4))
    scene.step(3)
    shown = scene.obs["instances"] == late.instance
    assert shown.any() and not scene.obs["flow"][shown].any() and scene.obs["flow"].any()
