"""What only a GPU can show of voxelgym.jax. The tests in tests/jax_env run on a GPU too."""

import gc

import numpy as np
import pytest
from jax_scenes import KEY, actions_for, first_device, hashes, jax, pair, refused, roll_out, to_host
from scenes import assert_same, run_python

import voxelgym.jax

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def gpu():
    with jax.default_device(first_device("cuda")):
        yield


def test_a_policy_in_the_loop_over_several_shards_equals_the_cpus():
    """Each action depends on the last observation, so a copy that is out of order on the stream shows."""
    env, state, envs = pair("Diamond", 4096, {"num_slots": 4096}, max_episode_steps=25, num_threads=4)

    def policy(obs, step):
        return (obs["voxels"].astype("int32").sum((1, 2, 3)) + step) % env.num_actions

    def act(carry, step):
        return env.step(None, carry[1], policy(carry[0], step))[:2], None

    carry = env.restore(env.save(state, np.arange(4096)), np.arange(4096)[::-1])
    (obs, _), _ = jax.lax.scan(act, carry, np.arange(60))
    wanted, _ = envs.reset(seed=env.gymnasium_seeds(KEY)[::-1])
    for step in range(60):
        wanted = envs.step(policy(wanted, step))[0]
    assert_same(to_host(obs), wanted)
    assert_same(hashes(env), envs.state_hash())


def test_a_step_never_waits_for_the_stream_or_copies_an_array_to_the_host(monkeypatch):
    """The rows of 64 actions are aligned, which lets XLA fuse the scan's slices with the callback."""
    env, state, envs = pair("Gather", 64)
    actions, advance = jax.numpy.asarray(actions_for(envs, 100)), jax.jit(lambda *both: roll_out(env, *both))
    for name in ("read", "write"):
        monkeypatch.setattr(env._batch.backend, name, lambda *_: pytest.fail("the host waited for the stream"))
    with jax.transfer_guard_device_to_host("disallow"):
        _, (_, _, _, info) = jax.block_until_ready(advance(state, actions))
    assert info["timestep"][-1].tolist() == [100] * 64


def test_a_call_on_another_device_is_refused():
    env = voxelgym.jax.make("Gather", 2)
    with jax.default_device(jax.devices("cpu")[0]), refused("is on cuda:0, and JAX is calling it on cpu") as wait:
        wait(env.reset(KEY))


def test_close_frees_the_worlds():
    env = voxelgym.jax.make("Gather", 64, num_slots=64)
    env.reset(KEY)
    backend, freed = env._batch.backend, []
    arrays = [one for one in gc.get_objects() if type(one).__name__ == "DeviceArray" and one.backend is backend]
    for array in arrays:
        backend._release_with(array, lambda size=array.nbytes: freed.append(size))
    total = sum(array.nbytes for array in arrays)
    del arrays, array
    env.close()
    assert sum(freed) == total > 64 * 390_000


def test_worlds_come_from_jaxs_own_memory_when_the_driver_is_short():
    code = """
        from jax_scenes import actions_for, assert_same_steps, jax, pair
        from voxelgym.backends import cuda_raw

        cuda_raw._LEFT_FREE = 2**50
        env, state, envs = pair("Gather", 256, max_episode_steps=4)
        print(jax.devices()[0].memory_stats()["bytes_in_use"] / env._batch.size)
        assert_same_steps(env, state, envs, actions_for(envs, 9))
    """
    settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "true", "XLA_CLIENT_MEM_FRACTION": 0.1}
    assert float(run_python(code, **settings).stdout) > 0.5
