"""`voxelgym train --resume`: after a stop, a kill or a full disk, and with files that were changed or lost."""

import errno
import os
import shutil
import signal
import time

import pytest
import voxelgym_agents
from disks import full_at
from safetensors.torch import load_file
from training_runs import FIXTURE, logged, start
from voxelgym_agents.training.checkpoints import read_checkpoint
from voxelgym_agents.training.config import read_config


def test_the_fixture_of_format_1_plays_and_resumes(command, old_run):
    assert command("eval", "Gather", "--policy", "old", "--episodes", 1)["options"] == {"obs": ["target", "aim"]}
    assert command("train", "old", "--resume", "--steps", 96)["updates"] == 3
    assert logged(old_run) == [32, 64, 96] and load_file("old/checkpoint.safetensors")["optimiser.steps"] == 6


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_stopped_goes_on(command, tmp_path, stop):
    folder, deadline = tmp_path / "run", time.monotonic() + 600
    with start(tmp_path, more=["--checkpoint-seconds", "0.2"]) as process:
        while not (folder / "curves.png").exists() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(0.1)
        process.send_signal(stop)
        err = process.communicate()[1]
    saved = read_checkpoint(folder / "checkpoint.safetensors").progress.steps
    if stop == signal.SIGINT:
        assert process.returncode == 130 and f"Saved at step {saved:,}" in err and logged(folder)[-1] == saved
    assert command("train", "gather", "--out", folder, "--resume", "--steps", saved + 64)["steps"] == saved + 64
    assert logged(folder) == list(range(32, saved + 65, 32))
    assert load_file(folder / "checkpoint.safetensors")["optimiser.steps"] == 2 * (saved + 64) / 32


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"}


def by_line(change):
    return lambda data: b"".join(change(line) + b"\n" for line in data.splitlines())


READABLE_LOGS = {
    "BOM and CRLF": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "no last newline": bytes.rstrip,
    "cut by a kill": lambda data: data + b"9",
    "blank rows": lambda data: data + b",,,\n\n",
    "quoted and reordered": by_line(lambda line: b",".join(b'"%s"' % cell for cell in line.split(b",")[::-1])),
}


@pytest.mark.parametrize("save", READABLE_LOGS.values(), ids=READABLE_LOGS)
def test_resuming_reads_a_log_that_another_program_saved(command, old_run, save):
    clean = (old_run / "metrics.csv").read_text()
    (old_run / "metrics.csv").write_bytes(save(clean.encode()))
    before = contents(old_run)
    command("train", old_run, "--resume", "--steps", 96)
    assert (old_run / "metrics.csv").read_text().startswith(clean) and logged(old_run) == [32, 64, 96]
    assert contents(old_run / "before-resume") | {"checkpoint.safetensors": before["checkpoint.safetensors"]} == before


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("metrics.csv", lambda data: data.replace(b",", b";"), "commas"),
        ("metrics.csv", lambda data: data.decode().encode("utf-16"), "UTF-8"),
        ("metrics.csv", by_line(lambda line: line + b",note"), "'note'"),
        ("metrics.csv", lambda data: data.replace(b"\n32,", b"\n"), "row 1"),
        ("checkpoint.safetensors", lambda data: b"", "is empty"),
        ("checkpoint.safetensors", lambda data: data[:-9], "cut short"),
        ("checkpoint.safetensors", None, "is missing"),
    ],
)
def test_a_refused_resume_changes_nothing(command, old_run, name, change, said):
    path = old_run / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    before = contents(old_run)
    message = command("train", old_run, "--resume", "--steps", 96)
    assert name in message and said in message and contents(old_run) == before


def test_resuming_an_older_checkpoint_keeps_the_later_files(command, old_run):
    command("train", old_run, "--resume", "--steps", 128)
    shutil.copy(FIXTURE / "checkpoint.safetensors", old_run)
    (old_run / "videos").mkdir()
    (film := old_run / "videos/step-000000000096.mp4").write_bytes(b"older")
    later = contents(old_run)
    command("train", old_run, "--resume", "--steps", 96, "--videos", 1)
    names = "config.toml", "metrics.csv", "policy.safetensors"
    assert contents(old_run / "before-resume-2") == {name: later[name] for name in names}
    assert film.read_bytes() == b"older" and len(os.listdir(film.parent)) == 2


@pytest.mark.parametrize("lost", [["policy"], ["policy", "checkpoint"]])
def test_a_run_that_was_killed_while_saving_resumes(command, old_run, lost):
    for name in lost:
        (old_run / f"{name}.safetensors").rename(old_run / f".{name}.safetensors.0123abcd.partial")
    command("train", old_run, "--resume")
    assert read_checkpoint(old_run).progress.steps == 64 and not list(old_run.glob(".*.partial"))
    assert logged(old_run) == logged(old_run / "before-resume") == [32, 64]


@pytest.mark.parametrize("size", [300, 4000, 30_000])
def test_a_full_disk_stops_a_run_that_then_resumes(command, old_run, size):
    with full_at(size):
        assert "File too large" in command("train", old_run, "--resume", "--steps", 640)
    assert logged(old_run)[:2] == [32, 64] and not list(old_run.rglob("*.partial"))
    command("train", old_run, "--resume", "--steps", 672)
    assert logged(old_run) == list(range(32, 673, 32))


def test_training_needs_no_locks(old_run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with pytest.warns(UserWarning, match="no locks"):
        assert voxelgym_agents.train(old_run, resume=True, steps=96)["steps"] == 96


def test_a_run_that_has_lost_its_config_resumes_with_its_checkpoints(command, old_run):
    wanted = read_config(old_run).updated({"steps": 96})
    (old_run / "config.toml").unlink()
    assert "holds a run" in command("train", "gather", "--out", old_run)
    with pytest.warns(UserWarning, match="config.toml is missing"):
        voxelgym_agents.train(old_run, resume=True, steps=96)
    assert logged(old_run) == [32, 64, 96] and read_config(old_run) == wanted
