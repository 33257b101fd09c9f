"""The labels and the HUD under JAX, against the Gymnasium batch."""

import numpy as np
import pytest
from jax_scenes import actions_for, assert_same_steps, device, jax, pair, to_host  # noqa: F401
from label_scenes import LABELS
from scenes import BUSY, assert_same

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.slow
@pytest.mark.parametrize("final_observation", [False, True])
def test_flow_repeats_from_any_slot_and_through_restarts(final_observation):
    settings = {"num_slots": 2, "final_observation": final_observation}
    env, state, envs = pair(BUSY, 2, settings, obs=LABELS, hud=True, image_size=32, max_episode_steps=20)
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 8))
    state, snapshot, seen = env.save(state, [-1, 1]), envs.snapshot(1), envs.observe()
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 8, seed=1))
    obs, state = jax.jit(env.restore)(state, np.array([1, 1]))
    assert_same(to_host(obs), envs.restore(snapshot))
    assert_same(to_host(obs)["flow"][0], seen["flow"][1])
    assert seen["flow"][1].any()
    for seed in (2, 3):
        state, _ = assert_same_steps(env, state, envs, actions_for(envs, 8, seed=seed))
