"""Tasks in the Nether and the End inside jit, against the Gymnasium batch."""

import pytest
from jax_scenes import actions_for, assert_same_steps, device, hashes, pair  # noqa: F401
from scenes import assert_same

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["Fortress", "Dragon"])
def test_episodes_go_as_in_a_gymnasium_batch(task):
    env, state, envs = pair({"extends": task, "max_steps": 70}, 4)
    assert_same_steps(env, state, envs, actions_for(envs, 100))
    assert_same(hashes(env), envs.state_hash())
