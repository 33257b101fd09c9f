import os
import shutil
import signal
import subprocess

import gymnasium as gym
import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")  # torch's threads spin, and would starve the other workers
pytest.register_assert_rewrite("scenes", "jax_scenes")

from scenes import Scene  # noqa: E402

from voxelgym.render.gl.context import NoGLError, renderer_name  # noqa: E402


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture
def gl():
    """Without GL the test is skipped, unless VOXELGYM_TEST_GRAPHICS is set, as it is in CI."""
    try:
        renderer_name()
    except NoGLError as error:
        (pytest.fail if os.environ.get("VOXELGYM_TEST_GRAPHICS") else pytest.skip)(str(error))


@pytest.fixture
def display(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("VOXELGYM_TEST_GRAPHICS") else pytest.skip)("it needs Xvfb and xdotool")
    command = "Xvfb -displayfd 1 -nolisten tcp -screen 0 640x480x24".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


@pytest.fixture(autouse=True)
def _default_signals():
    """A shell starts a background job with these ignored, and importing pygame takes SIGQUIT."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGQUIT"):
        signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def _keep_the_registry():
    """A task that one test registers is unknown to the next."""
    before = dict(gym.registry)
    yield
    gym.registry.clear()
    gym.registry.update(before)
