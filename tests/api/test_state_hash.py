"""`state_hash()` depends on the world, and not on how an env observes it or pays for it."""

import pickle

import numpy as np
import pytest
from scenes import BUSY, Scene, make_vec, random_actions, trajectory

import voxelgym
from voxelgym import Block
from voxelgym.sensors.registry import SENSORS


def own_reward(events):
    return events.reward


@pytest.mark.parametrize("task", ["Gather", "Navigate", "Combat", "Build", "Arena", "Commons"])
def test_a_reward_function_changes_no_hash(task):
    plain, paid = (make_vec(task, 2, obs=["vitals"], reward_fn=function) for function in (None, own_reward))
    plain.reset(seed=0)
    paid.reset(seed=0)
    for actions in random_actions(plain.agent_action_space, 250, *plain.action_space.shape):
        assert np.array_equal(plain.step(actions)[1], paid.step(actions)[1])
        assert plain.state_hash().tolist() == paid.state_hash().tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"reward_fn": own_reward, "num_envs": 3, "slot": 2},
        {"obs": [name for name in SENSORS if name != "messages"], "image_size": 8, "xray": False},
        {"copy": False, "view_distance": 8},
    ],
    ids=["reward_fn", "sensors", "copy"],
)
def test_what_is_not_the_world_changes_no_hash(options):
    assert trajectory(steps=200, **options) == trajectory(steps=200)


def test_the_kind_of_env_and_its_autoreset_mode_change_no_hash():
    single = voxelgym.VoxelEnv(BUSY, reward_fn=own_reward)
    batches = [make_vec(BUSY, 1, autoreset_mode=mode) for mode in ("NextStep", "SameStep", "Disabled")]
    for env in (single, *batches):
        env.reset(seed=0)
    for action in random_actions(single.action_space, 100):
        single.step(action)
        for envs in batches:
            envs.step(action[None])
            assert envs.state_hash()[0] == single.state_hash()


@pytest.mark.parametrize("functions", [(None, own_reward), (own_reward, None)])
def test_a_snapshot_moves_between_envs_with_and_without_a_reward_function(functions):
    source, target = (Scene("Gather", reward_fn=function) for function in functions)
    source.step(5, forward=True)
    target.env.restore(pickle.loads(pickle.dumps(source.env.snapshot())))
    for _ in range(5):
        assert source.env.state_hash() == target.env.state_hash()
        assert source.step(forward=True) == target.step(forward=True)


def test_a_reward_function_sees_each_block_reached_once_even_after_a_restore():
    scene = Scene(reward_fn=lambda events: events.reached[:, Block.STONE])
    assert scene.step(5) == 1
    scene.env.restore(scene.env.snapshot())
    assert scene.step(5) == 0
