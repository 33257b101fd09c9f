"""Ctrl-C stops a command at once, in one line, and leaves no file behind."""

import signal
import subprocess
import sys

import pytest

from voxelgym.batch.batch import Batch
from voxelgym.cli import main


@pytest.mark.parametrize(
    "line",
    [
        "demo --num-envs 2",
        "rollout Gather",
        "record Gather --out a.mp4 --size 32",
        "eval Gather --episodes 2 --plot a.png",
        "bench --num-envs 4",
        "doctor",
        "play --draw-with raycast",
        "serve Gather --port 0 --seconds 1",
    ],
)
def test_while_the_step_compiles(line, tmp_path, monkeypatch, capsys):
    def first_step(*_):  # which is where a batch compiles
        signal.raise_signal(signal.SIGINT)
        pytest.fail("Ctrl-C had to wait for the compiler")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("voxelgym.play.window.open_display", lambda *_: None)
    monkeypatch.setattr(Batch, "step", first_step)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        assert main(line.split()) == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert capsys.readouterr().err.splitlines()[-1] == "voxelgym: Interrupted." and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("program", "quiet"), [(["-m", "voxelgym", "list"], True), (["bin/voxelgym"], True), (["-m", "mine"], False)]
)
def test_while_the_package_is_imported(program, quiet, tmp_path):
    (tmp_path / "bin").mkdir()
    for folder in (tmp_path, tmp_path / "bin"):
        (folder / "gymnasium.py").write_text("raise KeyboardInterrupt")
    for name in ("bin/voxelgym", "mine.py"):
        (tmp_path / name).write_text("from voxelgym.cli import main")
    done = subprocess.run([sys.executable, *program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == -signal.SIGINT and (done.stderr == "voxelgym: Interrupted.\n") == quiet
