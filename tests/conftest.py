import gymnasium as gym
import pytest

pytest.register_assert_rewrite("scenes")

from scenes import Scene  # noqa: E402


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture(autouse=True)
def _keep_the_registry():
    """A task that one test registers is unknown to the next."""
    before = dict(gym.registry)
    yield
    gym.registry.clear()
    gym.registry.update(before)
