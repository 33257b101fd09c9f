"""`voxelgym collect`: shards that the stock library reads, that replay, and that survive kills and splits by rank."""

import errno
import io
import json
import shutil
import signal
import subprocess
import sys

import av
import numpy as np
import pytest
import webdataset
from scenes import DATA, assert_same, task_file

import voxelgym
from voxelgym.cli import main
from voxelgym.datasets import shard_folder
from voxelgym.files import locked

SMALL = "--image-size 32x24 --view-distance 12 --max-episode-steps 20"
FORMAT_1 = "Gather --frames 12 --image-size 16 --max-episode-steps 8 --shard-frames 12 --obs depth"
# Episodes end once the explorer has walked a little way, and so differ in length.
SHORT_WALKS = """
    max_steps = 60
    [options]
    terrain = "flat"
    [success]
    event = "moved"
    count = 3
    ends = true
"""
PACKED = '[options]\npacks = ["pack"]'
POLICIES = """
import os, signal
import numpy as np

calls = []

def turn(obs):
    calls.append(obs)
    if len(calls) == int(os.environ.get("STOP_AT", 0)):
        os.kill(os.getpid(), getattr(signal, os.environ["SIGNAL"]))
    return np.full(len(obs["vitals"]), 4)

def by_pixels(image):
    return image[:, 0, 0, 2] % 7
"""


def collect(out, arguments, status=0):
    assert main(["collect", *arguments.split(), "--out", str(out)]) == status
    return out


def read(folder, decoded=True):
    shards = webdataset.WebDataset(sorted(map(str, folder.glob("*.tar"))), shardshuffle=False)
    samples = sorted(shards.decode() if decoded else shards, key=lambda sample: sample["__key__"])
    return [{name: value for name, value in one.items() if name == "__key__" or name[0] != "_"} for one in samples]


def frames_of(sample):
    if "rgb.npy" in sample:
        return sample["rgb.npy"]
    with av.open(io.BytesIO(sample["rgb.mp4"])) as video:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])


def replayed(sample):
    """Replay a sample in a single env, check every array but the video, and return the true frames."""
    about, keys = sample["json"], sample.get("actions.npz")
    env, frames = voxelgym.VoxelEnv(about["task"], **about["options"]), []
    obs, _ = env.reset(seed=about["seed"])
    for step in range(about["frames"]):
        frames.append(obs.pop("rgb"))
        assert_same({name: sample[f"{name}.npy"][step] for name in obs}, obs)
        action = {key: keys[key][step] for key in keys} if keys else sample["actions.npy"][step]
        obs, reward, terminated, *_ = env.step(action)
        assert (np.float32(reward), terminated) == (sample["rewards.npy"][step], sample["terminated.npy"][step])
    ends = sample["terminated.npy"] | sample["truncated.npy"]
    assert ends.tolist() == [False] * (about["frames"] - 1) + [True] and about["terminated"] == terminated
    return np.stack(frames)


@pytest.fixture
def policies(tmp_path, monkeypatch):
    (tmp_path / "my_policies.py").write_text(POLICIES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("my_policies", None)


def test_an_episode_in_the_nether_has_its_dimension_and_local_poses(tmp_path):
    (sample,) = read(collect(tmp_path, f"Fortress --frames 20 {SMALL}"))
    assert (sample["dimension.npy"] == [0, 1, 0]).all() and np.abs(sample["pose.npy"][:, 0]).max() < 5000
    assert np.allclose(sample["camera_to_world.npy"][:, 0, 3], sample["pose.npy"][:, 0])


def test_shards_hold_the_frames_asked_for_and_replay_exactly(tmp_path, capsys):
    arguments = "Sandbox --frames 100 --image-size 32x24 --max-episode-steps 40 --seed 2 --shard-frames 50"
    samples = read(collect(tmp_path, f"{arguments} --video lossless --obs depth,segmentation,vitals --json"))
    output, index = capsys.readouterr(), json.loads((tmp_path / "index.json").read_text())
    assert json.loads(output.out)["frames"] == index["frames"] == 100 and "100 of 100 frames" in output.err
    assert (index["format"], index["complete"], index["fps"]) == (1, True, 20)
    assert [[one["frames"] for one in shard["episodes"]] for shard in index["shards"]] == [[40, 40], [20]]
    assert [one["json"]["seed"] for one in samples] == [2 * 10**9 + number for number in range(3)]
    for sample in samples:
        assert {"depth.npy", "segmentation.npy", "vitals.npy", "pose.npy", "actions.npz"} < sample.keys()
        assert {name.rpartition(".")[2] for name in sample} == {"__key__", "json", "mp4", "npy", "npz"}
        assert_same(frames_of(sample), replayed(sample))


@pytest.mark.parametrize("size", ["64x64", "33x21"])
def test_each_lossy_frame_is_nearest_to_the_true_frame_of_its_step(tmp_path, size):
    (sample,) = read(collect(tmp_path, f"Sandbox --frames 70 --image-size {size} --policy random --actions keyboard"))
    decoded, true = frames_of(sample).astype(np.float32), replayed(sample)
    errors = np.abs(decoded[:, None] - true).mean((2, 3, 4))
    assert errors.argmin(1).tolist() == list(range(70)) and errors.diagonal().mean() < 8


@pytest.mark.parametrize(
    "arguments", ["--policy expert", "--policy random --actions multi", "--policy my_policies:by_pixels --obs rgb"]
)
def test_other_policies_and_action_spaces_replay(tmp_path, policies, arguments):
    samples = read(collect(tmp_path / "out", f"Gather --frames 50 {SMALL} --video npy --num-envs 2 {arguments}"))
    assert len(samples) == 3
    for sample in samples:
        assert_same(frames_of(sample), replayed(sample))


def test_episodes_that_end_early_give_the_same_data_in_any_batch(tmp_path):
    task = task_file(tmp_path, SHORT_WALKS)
    for worlds in (1, 5):
        collect(tmp_path / str(worlds), f"{task} --frames 330 --image-size 8 --view-distance 4 --num-envs {worlds}")
    assert read(tmp_path / "1", decoded=False) == read(tmp_path / "5", decoded=False)
    task.unlink()
    samples = read(tmp_path / "5")
    lengths = [len(replayed(sample)) for sample in samples]
    assert sum(lengths) == 330 and len(set(lengths)) > 2 and any(one["json"]["success"] for one in samples)


def test_ranks_share_the_episodes_with_no_overlap(tmp_path):
    arguments = f"Sandbox --frames 120 {SMALL}"
    for rank in (2, 0, 1):
        collect(tmp_path / "split", f"{arguments} --world-size 3 --rank {rank}")
    assert read(tmp_path / "split", decoded=False) == read(collect(tmp_path / "whole", arguments), decoded=False)
    assert len(list((tmp_path / "split").glob("index-*-of-00003.json"))) == 3


def test_a_seed_pool_is_played_in_order(tmp_path, capsys):
    samples = read(collect(tmp_path, f"Sandbox --frames 60 {SMALL} --seed-pool 9,4"))
    assert [one["json"]["seed"] for one in samples] == [9, 4, 9] and "will repeat" in capsys.readouterr().err
    replayed(samples[1])


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "status", "kept"), [("SIGKILL", -signal.SIGKILL, 60), ("SIGTERM", 130, 80)])
def test_a_killed_run_resumes_with_no_episode_lost_or_repeated(tmp_path, policies, monkeypatch, stop, status, kept):
    arguments, out = f"Sandbox --frames 150 {SMALL} --policy my_policies:turn --shard-frames 60", tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setenv("STOP_AT", "50"), patch.setenv("SIGNAL", stop)
        command = [sys.executable, "-m", "voxelgym", "collect", *arguments.split(), "--num-envs", "2", "--out", out]
        assert subprocess.run(command, capture_output=True, timeout=300).returncode == status
    index, first = json.loads((out / "index.json").read_text()), (out / "shard-000000.tar").stat()
    assert index["frames"] == kept == 20 * len(read(out)) and not index["complete"]
    assert bool(list(out.glob(".*.partial"))) == (stop == "SIGKILL")
    collect(out, arguments)
    assert read(out, decoded=False) == read(collect(tmp_path / "whole", arguments), decoded=False)
    assert (out / "shard-000000.tar").stat().st_mtime_ns == first.st_mtime_ns and not list(out.glob(".*.partial"))


def test_a_shard_that_the_index_missed_is_replaced(tmp_path, monkeypatch, capsys):
    arguments, write = f"Sandbox --frames 60 {SMALL}", shard_folder.write_bytes

    def full_disk(path, data):
        if json.loads(data)["frames"] == 40:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(shard_folder, "write_bytes", full_disk)
        collect(tmp_path, arguments, status=1)
    assert "No space left" in capsys.readouterr().err and len(read(tmp_path)) == 2
    assert [one["json"]["episode"] for one in read(collect(tmp_path, arguments))] == [0, 1, 2]


def test_changed_arguments_and_damaged_folders_are_refused(tmp_path, capsys):
    arguments = f"Sandbox --frames 40 {SMALL}"
    before = {path: path.read_bytes() for path in collect(tmp_path, arguments).glob("[!.]*")}
    changes = {
        "--seed 1": "seed was 0 and is now 1",
        "--frames 60": "requested_frames was 40",
        "--fov 80": "fov was None and is now 80",
        "--obs depth": "obs was",
        "--policy random": "actions was 'keyboard'",
        "--world-size 2 --rank 1": "world_size was 1",
        "--video npy": "video was 'h264'",
    }
    for change, message in changes.items():
        collect(tmp_path, f"{arguments} {change}", status=1)
        assert message in capsys.readouterr().err
    collect(tmp_path, f"{arguments} --num-envs 3 --json")
    assert json.loads(capsys.readouterr().out)["new_frames"] == 0
    assert before == {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    with locked(tmp_path / ".rank-0.lock"):
        collect(tmp_path, arguments, status=1)
    assert "Another process" in capsys.readouterr().err
    for name, data, message in [
        ("shard-000001.tar", b"cut", "its size is not"),
        ("index.json", b'{"format": 2}', "has format 2"),
        ("index.json", b'{"format": 1, "sha', "is not an index"),
    ]:
        (tmp_path / name).write_bytes(data)
        collect(tmp_path, arguments, status=1)
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("Coop", "of one agent"),
        ("Sandbox --obs flat", "flat or text"),
        ("Sandbox --actions multi", 'actions="keyboard"'),
        ("Sandbox --rank 2 --world-size 2", "from 0 to 1"),
        ("Sandbox --video gif", "h264, lossless, npy"),
        ("Sandbox --policy expert", "expert"),
        ("Sandbox --device tpu", "cpu, cuda"),
    ],
)
def test_bad_arguments_are_refused_before_the_folder_is_made(tmp_path, capsys, arguments, message):
    collect(tmp_path / "out", f"{arguments} --frames 5", status=1)
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_ctrl_c_while_an_episode_is_written_keeps_its_shard(tmp_path, monkeypatch):
    arguments, write = f"Sandbox --frames 80 {SMALL} --shard-frames 80", shard_folder.write_sample

    def interrupted(tar, sample):
        if sample.key.endswith("2"):
            signal.raise_signal(signal.SIGINT)
        write(tar, sample)

    with monkeypatch.context() as patch:
        patch.setattr(shard_folder, "write_sample", interrupted)
        collect(tmp_path, arguments, status=130)
    assert json.loads((tmp_path / "index.json").read_text())["episodes"] == len(read(tmp_path)) == 3
    assert [one["json"]["episode"] for one in read(collect(tmp_path, arguments))] == [0, 1, 2, 3]


def test_a_task_files_pack_may_not_change_before_a_resume_or_a_replay(tmp_path, capsys):
    (pack := tmp_path / "pack" / "pack.toml").parent.mkdir()
    pack.write_text('format = 1\n[entities.brute]\nlike = "zombie"\nhealth = 60\n')
    arguments = f"{task_file(tmp_path, PACKED)} --frames 10 {SMALL} --world-size 2"
    (sample,) = read(collect(tmp_path / "out", arguments))
    replayed(sample)
    pack.write_text(pack.read_text().replace("60", "61"))
    collect(tmp_path / "out", f"{arguments} --rank 1", status=1)
    assert "packs was" in capsys.readouterr().err
    with pytest.raises(ValueError, match="pack"):
        replayed(sample)


def test_an_episode_with_a_drawn_goal_has_its_sentence(tmp_path):
    samples, env = read(collect(tmp_path, f"Goals --frames 60 {SMALL}")), voxelgym.VoxelEnv("Goals")
    for sample in samples:
        env.reset(seed=sample["json"]["seed"])
        assert sample["json"]["instruction"] == env.world.instruction
    assert len({sample["json"]["instruction"] for sample in samples}) == 3


def test_format_1_still_reads_replays_and_resumes(tmp_path):
    folder = shutil.copytree(DATA / "shards_format_1", tmp_path / "old")
    old, new = read(collect(folder, FORMAT_1)), read(collect(tmp_path / "new", FORMAT_1))
    for sample, fresh in zip(old, new, strict=True):
        assert np.abs(frames_of(sample) - replayed(sample).astype(float)).mean() < 10
        assert sample.keys() == fresh.keys() and sample["json"].keys() == fresh["json"].keys()
        assert sample["actions.npz"].keys() == fresh["actions.npz"].keys()
