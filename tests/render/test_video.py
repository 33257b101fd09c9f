import os
import signal
import subprocess
import sys

import av
import numpy as np
import pytest
from disks import full_at

from voxelgym.render.video_writer import VideoWriter


def plain(colour, height=32, width=48):
    return np.full((height, width, 3), colour, np.uint8)


def decode(path):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(stream)]
        return np.array(frames), (stream.codec_context.name, stream.codec_context.pix_fmt, stream.average_rate)


@pytest.mark.parametrize(("size", "padded"), [((32, 48), (32, 48)), ((33, 47), (34, 48)), ((1, 1), (2, 2))])
@pytest.mark.parametrize("fps", [20, 2.5])
def test_frames_come_back_in_order(tmp_path, size, padded, fps):
    colours = [(20 * step, 200 - 10 * step, 60) for step in range(12)]
    with VideoWriter(tmp_path / "a: b.mp4", fps) as video:
        for colour in colours:
            video.write(plain(colour, *size))
    frames, encoding = decode(tmp_path / "a: b.mp4")
    assert encoding == ("h264", "yuv420p", fps)
    assert frames.shape == (12, *padded, 3)
    assert np.abs(frames[:, -1, -1] - np.array(colours)).max() < 16


def test_the_file_appears_only_on_closing(tmp_path):
    path = tmp_path / "film.mp4"
    path.write_bytes(b"older")
    video = VideoWriter(path, 20)
    video.write(plain(0))
    assert path.read_bytes() == b"older"
    video.close()
    video.close()
    assert len(decode(path)[0]) == 1
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(ValueError, match="closed"):
        video.write(plain(0))


def test_an_error_leaves_a_playable_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "film.mp4", 20) as video:
        for step in range(7):
            video.write(plain(step))
        raise KeyboardInterrupt
    assert len(decode(tmp_path / "film.mp4")[0]) == 7


def test_without_frames_an_older_file_stays(tmp_path):
    path = tmp_path / "film.mp4"
    path.write_bytes(b"older")
    VideoWriter(path, 20).close()
    assert path.read_bytes() == b"older"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat(tmp_path):
    def resident_pages():
        with open("/proc/self/statm") as status:
            return int(status.read().split()[1])

    with VideoWriter(tmp_path / "film.mp4", 20) as video:
        for step in range(5000):
            video.write(plain(step % 256, 96, 128))
            if step == 500:
                before = resident_pages()
        assert (resident_pages() - before) * 4096 < 20e6  # the frames come to 166 MB


@pytest.mark.parametrize("frame", [plain(0, 16, 16), plain(0).astype(float), plain(0)[..., 0]])
def test_a_frame_that_does_not_fit_is_refused(tmp_path, frame):
    with VideoWriter(tmp_path / "film.mp4", 20) as video:
        video.write(plain(0))
        with pytest.raises(ValueError, match="shape"):
            video.write(frame)
    assert len(decode(tmp_path / "film.mp4")[0]) == 1


def noise(count):
    return np.random.default_rng(0).integers(256, size=(count, 32, 48, 3), dtype=np.uint8)


def test_a_finished_mp4_is_an_ordinary_one(tmp_path):
    with VideoWriter(tmp_path / "film.mp4", 20) as video:
        for step in range(40):
            video.write(plain(step))
    data = (tmp_path / "film.mp4").read_bytes()
    assert b"moof" not in data and data.index(b"moov") < data.index(b"mdat")
    with av.open(str(tmp_path / "film.mp4")) as film:
        assert (film.streams.video[0].frames, film.duration) == (40, 2_000_000)
        assert [frame.time for frame in film.decode(video=0)] == pytest.approx([step / 20 for step in range(40)])


@pytest.mark.parametrize("name", ["film.mp4", "film.gif"])
@pytest.mark.parametrize("count", [10, 200], ids=["near the end", "early"])
def test_a_full_disk_keeps_the_frames_that_fitted(tmp_path, name, count):
    with pytest.raises(OSError, match="has the first") as caught, full_at(6000), VideoWriter(tmp_path / name) as video:
        for frame in noise(count):
            video.write(frame)
    assert f"first {len(decode(tmp_path / name)[0])} frames" in str(caught.value) and os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("name", ["film.mp4", "film.gif"])
def test_an_older_film_stays_if_no_frame_fits(tmp_path, name):
    (tmp_path / name).write_bytes(b"older")
    with pytest.raises(OSError, match=name), full_at(100), VideoWriter(tmp_path / name) as video:
        video.write(noise(1)[0])
    assert (tmp_path / name).read_bytes() == b"older" and os.listdir(tmp_path) == [name]


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR1", "SIGKILL"])
def test_a_signal_that_kills_the_process_leaves_the_frames(tmp_path, name):
    script = f"""
import signal, numpy
from voxelgym.render.video_writer import VideoWriter
videos = [VideoWriter(name) for name in ("a.mp4", "b.gif")]
for step in range(400):
    videos[step % 2].write(numpy.full((16, 16, 3), step // 2, numpy.uint8))
signal.raise_signal(signal.{name})
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -getattr(signal, name)
    mp4, gif = sorted(tmp_path.iterdir())
    if name != "SIGKILL":
        assert [(path.name, len(decode(path)[0])) for path in (mp4, gif)] == [("a.mp4", 200), ("b.gif", 200)]
        return
    assert len(decode(mp4)[0]) > 100 and len(decode(gif)[0]) == 200
    os.utime(mp4, (0, 0))
    VideoWriter(tmp_path / "a.mp4").close()
    assert list(tmp_path.iterdir()) == [gif]
