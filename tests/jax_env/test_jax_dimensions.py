"""Tasks in the Nether and the End inside jit, against the Gymnasium batch."""

import numpy as np
import pytest
from jax_scenes import actions_for, assert_same_steps, device, hashes, pair  # noqa: F401
from scenes import assert_same

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["Fortress", "Dragon"])
def test_episodes_and_their_slots_go_as_in_a_gymnasium_batch(task):
    env, state, envs = pair({"extends": task, "max_steps": 70}, 4, {"num_slots": 4})
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 50))
    state, snapshot = env.save(state, np.arange(4)), envs.snapshot()
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 50, seed=1))
    assert_same(hashes(env), envs.state_hash())
    obs, state = env.restore(state, np.arange(4))
    assert_same(np.asarray(obs["dimension"]), envs.restore(snapshot)["dimension"])
    assert_same(hashes(env), envs.state_hash())
    assert_same_steps(env, state, envs, actions_for(envs, 50, seed=2))
