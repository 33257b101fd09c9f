"""Fixtures for the tests of `voxelgym train`."""

import json
import shutil

import pytest
from training_runs import FIXTURE

from voxelgym.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else err.splitlines()[-1]

    return run


@pytest.fixture
def old_run(tmp_path):
    """A finished run of 64 steps, with two rows in its log."""
    return shutil.copytree(FIXTURE, tmp_path / "old")
