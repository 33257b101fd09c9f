"""Snapshots, deep copies and pickles."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest
from scenes import BUSY, MODES, Scene, assert_same, make, make_vec, random_actions

import voxelgym

COPIERS = {"deepcopy": copy.deepcopy, "pickle": lambda value: pickle.loads(pickle.dumps(value))}


def play(env, steps, seed=0):
    """What each step of a single env returned, and the hash after it. An ended episode is reset."""
    record = []
    for action in random_actions(env.action_space, steps, seed=seed):
        record.append((env.step(action), env.unwrapped.state_hash()))
        if any(record[-1][0][2:4]):
            record.append(env.reset())
    return record


def play_batch(envs, steps, seed=0):
    record = []
    for actions in random_actions(envs.single_action_space, steps, envs.num_envs, seed=seed):
        record.append((envs.step(actions), envs.state_hash()))
        ended = record[-1][0][2] | record[-1][0][3]
        if envs.autoreset_mode.value == "Disabled" and ended.any():
            record.append(envs.reset(options={"reset_mask": ended}))
    return record


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_snapshot_replays_exactly_and_so_does_the_next_episode(elsewhere):
    env = voxelgym.VoxelEnv(BUSY, obs=["voxels", "rgb", "entities"], image_size=12)
    env.reset(seed=1)
    obs = play(env, 200)[-1][0][0]
    snapshot = COPIERS["pickle"](env.snapshot())
    future = play(env, 200, seed=1), env.reset()
    if elsewhere:
        env = voxelgym.VoxelEnv(BUSY, obs=["voxels", "rgb", "entities"], image_size=12)
    for _ in range(2):
        assert_same(env.restore(snapshot), obs)
        assert_same((play(env, 200, seed=1), env.reset()), future)


def test_restoring_within_an_episode_undoes_edits_in_view():
    scene = Scene(obs=["voxels", "rgb"], break_speed=1000)
    snapshot, obs = scene.env.snapshot(), scene.obs
    scene.step(20, attack=True, pitch=15)
    scene.world.fill((-2, 64, 3), (2, 90, 3), "planks")
    scene.step()
    assert_same(scene.env.restore(snapshot), obs)


def test_a_snapshot_of_grown_pools_fits_a_new_env(scene):
    scene.world.fill((-30, 64, 5), (30, 70, 30), "planks")
    for z in range(300):
        scene.world.spawn("pig", (-40, 64, z - 150))
    scene.step()
    other = Scene(seed=5)
    other.env.restore(scene.env.snapshot())
    assert_same(play(other.env, 20), play(scene.env, 20))


def test_chosen_worlds_are_restored_and_the_others_left_alone():
    envs = make_vec(BUSY, 4)
    envs.reset(seed=0)
    play_batch(envs, 30)
    early, pair = envs.state_hash(), envs.snapshot([0, 3])
    last_obs = play_batch(envs, 30)[-1][0][0]
    late = envs.state_hash()
    obs = envs.restore(pair, [2, 1])
    assert envs.state_hash().tolist() == [late[0], early[3], early[0], late[3]]
    assert_same(obs["voxels"][[0, 3]], last_obs["voxels"][[0, 3]])
    envs.restore(envs.snapshot(0))
    assert envs.state_hash().tolist() == [late[0]] * 4
    assert envs.state_hash(np.array([True, False, False, True])).shape == (2,)


def test_a_snapshot_moves_between_single_and_vector_envs_and_keeps_the_step_count():
    env, envs = make("Gather"), make_vec("Gather", 2, obs="pixels")
    env.reset(seed=0)
    play(env, 198)
    envs.reset(seed=5)
    envs.restore(env.unwrapped.snapshot(), 1)
    assert envs.state_hash()[1] == env.unwrapped.state_hash()
    assert [envs.step([0, 0])[3].tolist() for _ in range(2)] == [[False, False], [False, True]]


def test_a_snapshot_that_does_not_fit_is_refused(scene):
    envs = make_vec("Sandbox", 2, terrain="flat")
    envs.reset(seed=0)
    before = scene.env.state_hash()
    for snapshot, error, message in [
        (Scene("Gather").env.snapshot(), ValueError, "another task"),
        (Scene(terrain="natural").env.snapshot(), ValueError, "terrain"),
        (envs.snapshot(), ValueError, "2 worlds"),
        (dataclasses.replace(scene.env.snapshot(), _version="0"), ValueError, "rules version"),
        (b"state", TypeError, "bytes"),
    ]:
        with pytest.raises(error, match=message):
            scene.env.restore(snapshot)
    assert scene.env.state_hash() == before


@pytest.mark.parametrize("how", COPIERS)
def test_a_copy_of_an_env_goes_on_alike_and_apart(how):
    env = make("Diamond", max_episode_steps=300, render_mode="rgb_array", render_size=16)
    env.reset(seed=2)
    play(env, 100)
    frame = env.render()
    twin, before = COPIERS[how](env), env.unwrapped.state_hash()
    assert_same(twin.render(), frame)
    future = play(twin, 500, seed=1), twin.render()
    assert env.unwrapped.state_hash() == before
    assert_same((play(env, 500, seed=1), env.render()), future)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("how", COPIERS)
def test_a_copy_of_a_vector_env_keeps_a_pending_reset(how, mode):
    envs = make_vec(BUSY, 3, max_episode_steps=40, autoreset_mode=mode, num_threads=2)
    envs.reset(seed=2, options={"elapsed_steps": [0, 5, 10]})
    play_batch(envs, 30)
    twin = COPIERS[how](envs)
    assert_same(play_batch(twin, 100, seed=1), play_batch(envs, 100, seed=1))


@pytest.mark.parametrize("how", COPIERS)
def test_copies_made_before_the_first_reset_get_worlds_of_their_own(how):
    env = make("Gather")
    assert len({COPIERS[how](env).reset()[1]["seed"] for _ in range(4)}) == 4
