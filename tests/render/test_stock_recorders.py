"""Gymnasium's and SB3's recorders. They encode through MoviePy, which our own encoder stands in for."""

import sys
from types import SimpleNamespace

import av
import gymnasium as gym
import pytest
from scenes import make

from voxelgym.render.video_writer import VideoWriter

FILMED = {"render_mode": "rgb_array", "render_size": (18, 32)}


class Clip:
    def __init__(self, frames, fps):
        self.frames, self.fps = frames, fps

    def write_videofile(self, path, **_):
        with VideoWriter(path, self.fps) as video:
            for frame in self.frames:
                video.write(frame)


@pytest.fixture(autouse=True)
def moviepy(monkeypatch):
    for name in ("moviepy", "moviepy.video.io.ImageSequenceClip"):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(ImageSequenceClip=Clip))


def film_in(folder):
    (path,) = folder.glob("*.mp4")
    with av.open(path) as file:
        stream = file.streams.video[0]
        return len(list(file.decode(stream))), (stream.height, stream.width), stream.average_rate


def test_gymnasiums_record_video(tmp_path):
    with gym.wrappers.RecordVideo(make("Gather", **FILMED), str(tmp_path / "films")) as env:
        env.reset(seed=0)
        for _ in range(6):
            env.step(0)
    assert film_in(tmp_path / "films") == (7, (18, 32), 5)


@pytest.mark.parametrize("native", [False, True])
def test_stable_baselines_video_recorder(tmp_path, native):
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from voxelgym.sb3 import VoxelVecEnv

    envs = VoxelVecEnv("Gather", 1, **FILMED) if native else vec_env.DummyVecEnv([lambda: make("Gather", **FILMED)])
    envs = vec_env.VecVideoRecorder(envs, str(tmp_path), lambda step: step == 0, video_length=50)
    envs.reset()
    for _ in range(6):
        envs.step([0])
    envs.close()
    assert film_in(tmp_path) == (7, (18, 32), 5)
