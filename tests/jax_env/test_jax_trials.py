"""Shuffled recipes and trials inside jit, against the Gymnasium batch."""

import numpy as np
import pytest
from jax_scenes import actions_for, assert_same_steps, device, hashes, pair  # noqa: F401
from scenes import assert_same

pytestmark = pytest.mark.usefixtures("device")
KIT = dict.fromkeys(["log", "sand", "sponge", "red_wool"], 1)
SHORT = {"extends": "Recipes", "max_steps": 25, "trials": {"count": 2}, "start": {"inventory": KIT}}


@pytest.mark.slow
def test_trials_and_their_slots_go_as_in_a_gymnasium_batch():
    env, state, envs = pair(SHORT, 8, {"num_slots": 8}, obs=["trials", "inventory"])
    state, (obs, _, done, info) = assert_same_steps(env, state, envs, actions_for(envs, 40))
    assert info["trial"][:, 0].tolist() == [0] * 25 + [1] * 15 and not done.any() and obs["inventory"][..., 4:8].any()
    state, snapshot = env.save(state, np.arange(8)), envs.snapshot()
    state, (_, _, done, _) = assert_same_steps(env, state, envs, actions_for(envs, 40, seed=1))
    assert done[9].all()
    _, state = env.restore(state, np.arange(8))
    envs.restore(snapshot)
    assert_same(hashes(env), envs.state_hash())
    assert_same_steps(env, state, envs, actions_for(envs, 40, seed=2))
