"""A JAX env returns what the Gymnasium batch does, and the `info` that Craftax's scripts log."""

import numpy as np
import pytest
from jax_scenes import (
    FLAT,
    KEY,
    actions_for,
    assert_same_steps,
    build_while_turned,
    device,  # noqa: F401
    jax,
    pair,
    refused,
    roll_out,
    to_host,
    whole_seeds,
)
from scenes import BUSY, MIDNIGHT, assert_same, task_file

import voxelgym.jax
from voxelgym import Item, ext

pytestmark = pytest.mark.usefixtures("device")
FINAL = {"final_observation": True}
CASES = {
    "busy": (BUSY, {"ticks_per_step": 2}, FINAL),
    "flat": ("Gather", {"obs": "flat", "seed_pool": range(3, 2**64, 5), "num_threads": 2}, {}),
    "rgb": ("Gather", {"obs": "rgb", "image_size": 8}, FINAL),
    "textures": ("Gather", {"obs": "rgb", "image_size": 8, "textures": "random"}, {}),
    "team": ("Coop", {"obs": "pixels", "image_size": 8, "num_agents": 3, "messages": 2}, {}),
    "mixed": ("Diamond", {"tasks": ["WoodenPickaxe", "Diamond"], "seed_pool": [2**64 - 1, 4]}, {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_steps_equal_the_gymnasium_batchs(case):
    task, options, jax_options = CASES[case]
    env, state, envs = pair(task, 5, jax_options, max_episode_steps=40, **options)
    _, (obs, _, done, _) = assert_same_steps(env, state, envs, actions_for(envs, 90))
    assert done[39].all() and jax.jit(env.observation_space().contains)(obs)


@pytest.mark.slow
@pytest.mark.parametrize("agents", [None, 2])
def test_traced_reward_and_terminate_functions_equal_the_batchs(agents):
    functions = {
        "reward_fn": lambda events: events.reward + events.collected[:, Item.DIRT] + events.survived + 1,
        "terminate_fn": lambda events: events.moved > 0.5,
    }
    env, state, envs = pair("Gather", 4, FINAL, num_agents=agents, obs=["vitals", "action_mask"], **functions)
    _, (_, reward, _, info) = assert_same_steps(env, state, envs, actions_for(envs, 60))
    assert info["returned_episode"].sum() > 4 and reward.max() >= 5 and (reward == 0).any() == bool(agents)


def test_info_has_returns_lengths_and_achievements_in_the_shape_of_the_reward(tmp_path):
    text = """
        max_steps = 30
        options = { terrain = "flat", mobs = false, ticks_per_step = 4 }
        actions = { noop = {}, forward = { forward = true } }
        rewards.alive = { event = "survived", value = 0.25 }
        achievements.walk = { event = "moved", count = 2 }
        success = { event = "moved", count = 13, ends = true }
    """
    env, state, envs = pair(task_file(tmp_path, text), 6, obs=["pose"])
    _, (_, reward, done, info) = assert_same_steps(env, state, envs, actions_for(envs, 100))
    assert all(value.shape == reward.shape for value in info.values())
    assert info["terminated"].any() and info["truncated"].any() and info["Achievements/walk"].max() == 100
    assert_same(info["discount"], 1 - done.astype(np.float32))
    running, last = np.zeros((2, 6)), np.zeros((2, 6))
    for step in range(100):
        running += [reward[step], np.ones(6)]
        last, running = np.where(done[step], running, last), running * ~done[step]
        assert info["returned_episode_returns"][step] == pytest.approx(last[0])
        assert (info["returned_episode_lengths"][step] == last[1]).all() and (info["timestep"][step] == step + 1).all()


def test_the_key_decides_the_worlds_whatever_came_before():
    env = voxelgym.jax.make("Gather", 8, max_episode_steps=3, obs=["pose"])

    @jax.jit
    def play(key):
        obs, state = env.reset(key)
        state, results = roll_out(env, state, np.full((8, 8), 6))
        return env.set_next_seeds(state, 5), (obs, results)

    first, other, again = (to_host(play(jax.random.key(seed))[1]) for seed in (0, 1, 0))
    assert_same(first, again)
    seeds = [set(whole_seeds(run[1][3]["seed_high"], run[1][3]["seed_low"]).ravel().tolist()) for run in (first, other)]
    assert len(seeds[0] | seeds[1]) == 2 * 8 * 3 and min(seeds[0]) >= 2**62
    assert env.gymnasium_seeds(jax.random.key(7)) == env.gymnasium_seeds(jax.random.PRNGKey(7))


def test_chosen_seeds_and_staggered_ends_equal_the_batchs():
    env, _, envs = pair("Gather", 3, max_episode_steps=4, seed_pool=range(9), obs=["pose"])
    exact, elapsed = [2**64 - 1, 0, 2**63 + 5], np.arange(3)
    obs, state = env.reset(KEY, world_seeds=exact, elapsed_steps=elapsed)
    wanted, _ = envs.reset(seed=env.gymnasium_seeds(KEY), options={"world_seed": exact, "elapsed_steps": elapsed})
    assert_same(to_host(obs), wanted)
    mask = np.array([True, False, True])
    state = jax.jit(lambda state: env.set_next_seeds(state, state.seeds[::-1], mask))(state)
    envs.set_next_seeds(exact[::-1], mask)
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 6))
    state = jax.jit(env.set_next_seeds)(state, np.array([10, 11, 12]))
    envs.set_next_seeds([10, 11, 12])
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 4))
    assert state.seeds.tolist() == [[0, 10], [0, 11], [0, 12]]


def test_a_bad_action_is_a_flagged_no_op():
    env, state, envs = pair("Sandbox", 4, start_time=MIDNIGHT, obs=["pose"])
    obs, _, _, _, info = env.step(None, state, np.array([-1, 6, 2**32 + 6, env.num_actions]))
    assert info["bad_action"].tolist() == [True, False, True, True]
    assert_same(to_host(obs), envs.step(np.array([0, 6, 0, 0]))[0])


@ext.sensor(shape=1, dtype="int16")
def seed(world, player, out):
    """It has the name of another buffer, and fails once its player looks down."""
    out[int(ext.rotation(player)[1] > 0)] = ext.get_state(world, 0)


@ext.reward
def for_building(world, player):
    return ext.get_state(world, 0)


@pytest.mark.slow
@pytest.mark.parametrize("ticks", [8, 20])
def test_extensions_equal_the_batchs_while_pools_grow_and_raise_when_they_fail(ticks):
    options = {"extensions": [build_while_turned, seed, for_building], "obs": ["voxels", "seed"], **FLAT}
    env, state, envs = pair("Gather", 3, ticks_per_step=ticks, start="land", **options)
    actions = np.zeros((640 // ticks, 3), int)
    actions[0, :2] = env.action_names.index("turn_left")
    state, (obs, _, _, info) = assert_same_steps(env, state, envs, actions)
    assert obs["seed"][-1, :, 0].tolist() == [24 * 640, 24 * 640, 0] and not info["overflow"].any()
    with refused("seed used an index") as wait:
        wait(roll_out(env, state, np.full((2, 3), env.action_names.index("turn_down"))))
    with refused("after an error or Ctrl-C, call reset") as wait:
        wait(assert_same_steps(env, state, envs, actions))
    assert env.reset(KEY)[0]["seed"].tolist() == [[0]] * 3
