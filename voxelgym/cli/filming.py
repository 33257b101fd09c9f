"""Films the first world of a batch."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.cli.policies import Policy
from voxelgym.cli.terminal import progress
from voxelgym.media.video import VideoWriter

SIZE = 360, 640  # height, width
VIEW_DISTANCE = 64.0
SECONDS = 20
_CAMERA_OPTIONS = "terrain", "num_agents", "view_distance", "fov", "gamma"


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the encoder stops between frames. A second one interrupts at once."""
    requests: list[int] = []

    def note(number: int, _: object) -> None:
        requests.append(number)
        if len(requests) > 1:
            raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, note) for number in numbers}
    try:
        yield requests
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def make_camera(task: str, size: tuple[int, int], options: Mapping[str, Any]) -> Any:
    """An env that only draws snapshots. It is apart, so that its longer view does not change what a policy sees."""
    chosen = {name: options[name] for name in _CAMERA_OPTIONS if name in options}
    chosen.setdefault("view_distance", VIEW_DISTANCE)
    return gym.make_vec(task, 1, obs="rgb", image_size=size, **chosen)


def _frame(envs: Any, camera: Any) -> np.ndarray:
    """The first agent's view."""
    frames = camera.restore(envs.snapshot(0))
    return frames.reshape(-1, *frames.shape[-3:])[0]


def film(envs: Any, policy: Policy, camera: Any, video: VideoWriter, steps: int, seed: int) -> dict[str, Any]:
    """Writes the first state and the one after each step, going on into new episodes, and closes the video."""
    observations, _ = envs.reset(seed=seed)
    first, reward = _frame(envs, camera), 0.0
    with _stop_requests() as stops, closing(video), progress("Filming", steps) as done:
        for step in range(steps):
            observations, rewards, *_ = envs.step(policy(observations))
            if step == 0:  # not sooner, or a policy that fails at once would replace an older film
                video.write(first)
            video.write(_frame(envs, camera))
            reward += float(rewards[0].mean())
            done(step + 1)
            if stops:
                raise KeyboardInterrupt(f"{video.path} has the first {video.frames:,} frames.")
    height, width = (side + side % 2 for side in first.shape[:2])
    length = {"frames": video.frames, "fps": float(video.fps), "seconds": float(video.frames / video.fps)}
    return {"out": str(video.path), "width": width, "height": height, **length, "total_reward": reward}


def described(film: dict[str, Any]) -> str:
    return "{out}: {seconds:.1f} s, {frames:,} frames of {width}x{height}".format(**film)
