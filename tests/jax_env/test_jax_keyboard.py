"""The "keyboard" action space under JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scenes import make_vec

import voxelgym.jax

OPTIONS = {"actions": "keyboard", "obs": ["pose", "vitals"], "terrain": "flat"}


@pytest.mark.slow
def test_a_scan_of_keyboard_actions_equals_gymnasium_and_flags_bad_values():
    env, envs, key = voxelgym.jax.make("Sandbox", 3, **OPTIONS), make_vec("Sandbox", 3, **OPTIONS), jax.random.key(0)
    envs.reset(seed=env.gymnasium_seeds(key))
    steps = [envs.action_space.sample() for _ in range(10)]
    expected = [envs.step(actions)[0]["pose"] for actions in steps]
    assert set(env.action_space().spaces) == set(steps[0]) and env.action_space().contains(steps[0])

    def step(state, actions):
        obs, state, *_ = env.step(None, state, actions)
        return state, obs["pose"]

    state, poses = jax.lax.scan(step, env.reset(key)[1], jax.tree.map(lambda *rows: jnp.stack(rows), *steps))
    np.testing.assert_array_equal(poses, expected)
    with pytest.raises(ValueError, match="pitch nan for world 1"):
        env.step(None, state, {"camera": np.array([[0, 0], [np.nan, 0], [0, 0]])})
    actions = {"camera": jnp.array([[0, 3], [jnp.nan, 3], [0, 3]]), "jump": jnp.array([0, 0, 2]), "use": [0, 0, 0]}
    obs, *_, info = env.step(None, state, actions)
    assert info["bad_action"].tolist() == [False, True, True]
    assert (obs["pose"][:, 3] != poses[-1, :, 3]).tolist() == [True, False, False]
