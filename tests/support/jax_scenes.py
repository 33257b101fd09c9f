"""Helpers for the tests of voxelgym.jax, which run on each of its devices, against a Gymnasium batch on the CPU."""

import os
from contextlib import contextmanager

import numpy as np
import pytest
from scenes import assert_same, random_actions

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # test processes share the GPU
jax = pytest.importorskip("jax")

import voxelgym.jax  # noqa: E402
from voxelgym import Block, ext  # noqa: E402

KEY = np.array([0, 7], np.uint32)  # jax.random.PRNGKey(7), with no backend started
FLAT = {"terrain": "flat", "mobs": False}


def first_device(platform):
    try:
        return jax.devices(platform)[0]
    except RuntimeError:
        pytest.skip("JAX has no GPU")


@contextmanager
def quick_compiles(wanted=True):
    """Skip LLVM's passes, which are slow. XLA's own, which may reorder, merge or drop calls, still run."""
    name = "jax_disable_most_optimizations"
    before = jax.config.values[name]
    jax.config.update(name, wanted)
    try:
        yield
    finally:
        jax.config.update(name, before)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    with jax.default_device(first_device(request.param)), quick_compiles(request.param == "cpu"):
        yield request.param


@ext.on_tick
def build_while_turned(world):
    """Fill a world's pool of edits, at 24 a tick, for as long as its player is not facing +z."""
    if ext.rotation(ext.player(world, 0))[0] != 0:
        done = int(ext.get_state(world, 0))
        for cell in range(done, done + 24):  # in the order of their keys, so that no edit moves the others
            ext.set_block(world, cell % 16 + cell // 8192 * 16, 67 + cell // 256 % 32, cell // 16 % 16, Block.PLANKS)
        ext.set_state(world, 0, done + 24)


def to_host(tree):
    return jax.tree.map(np.asarray, tree)


def whole_seeds(high, low):
    return np.asarray(high).astype(np.uint64) << np.uint64(32) | np.asarray(low)


def hashes(env):
    jax.effects_barrier()
    return np.array(env._batch.hashes(range(env.num_envs)), np.uint64)


@contextmanager
def refused(message):
    """The block's compiled code raises. Call the result on what it returns, which may not have been computed yet."""
    with pytest.raises(jax.errors.JaxRuntimeError, match=message):
        yield jax.block_until_ready
    jax._src.dispatch.runtime_tokens.clear()  # or JAX raises the error again, at a barrier or at exit


def pair(task, num_envs, jax_options=(), **options):
    """A JAX env after a reset, its state, and a Gymnasium batch of the same worlds."""
    env = voxelgym.jax.make(task, num_envs, **options, **dict(jax_options))
    envs = voxelgym.VoxelVectorEnv(task, num_envs, autoreset_mode="SameStep", **options)
    obs, state = env.reset(KEY)
    assert_same(to_host(obs), envs.reset(seed=env.gymnasium_seeds(KEY))[0])
    return env, state, envs


def roll_out(env, state, actions):
    """The last state, and each step's (obs, reward, done, info), from one scan."""

    def step(state, action):
        obs, state, *rest = env.step(KEY, state, action, env.default_params)
        return state, (obs, *rest)

    return jax.lax.scan(step, state, actions)


_compiled_roll_out = jax.jit(roll_out, static_argnums=0)


def actions_for(envs, steps, seed=0):
    rows = (envs.num_envs, envs.num_agents) if envs.num_agents else (envs.num_envs,)
    return random_actions(envs.agent_action_space, steps, *rows, seed=seed)


def assert_same_steps(env, state, envs, actions):
    """Step both envs, and compare all that they return. Returns the new state, and the JAX env's results."""
    state, results = _compiled_roll_out(env, state, actions)
    results = to_host(results)
    for step, row in enumerate(actions):
        obs, reward, done, info = jax.tree.map(lambda rows, step=step: rows[step], results)
        wanted_obs, wanted_reward, terminated, truncated, wanted = envs.step(row)
        assert_same((obs, reward, done), (wanted_obs, wanted_reward.astype(np.float32), terminated | truncated))
        assert_same((info["terminated"], info["truncated"]), (terminated, truncated))
        _assert_same_info(envs, info, wanted, obs)
    assert_same(whole_seeds(*np.asarray(state.seeds).T), envs.seeds)
    assert_same(hashes(env), envs.state_hash())
    return state, results


def _assert_same_info(envs, info, wanted, obs):
    """Gymnasium has an episode that has just ended in `final_info`."""
    ended = wanted.get("_final_info", np.zeros(envs.num_envs, bool))
    for world in range(envs.num_envs):
        played = wanted["final_info"] if ended[world] else wanted
        assert (info["returned_episode"][world] == ended[world]).all()
        for key in {"seed_high", "seed_low", "overflow", "success", "alive", "task"} & (played.keys() | info.keys()):
            assert (info[key][world] == played[key][world]).all(), key
        for column, name in enumerate(envs.achievement_names):
            earned = played["achievements"][world][..., column] & ended[world]
            assert (info[f"Achievements/{name}"][world] == 100 * earned).all(), name
        if "final_observation" in info:
            found, going_on = jax.tree.map(lambda rows, world=world: rows[world], (info["final_observation"], obs))
            assert_same(found, wanted["final_obs"][world] if ended[world] else going_on)
