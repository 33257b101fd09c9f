"""What the commands print, and their exit status, when their output does not fit."""

import json
import os
import subprocess
import sys

import pytest
from disks import full_at

from voxelgym.cli import main


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("word", ["list", "--version"])
def test_stdout_on_a_full_disk(word):
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-m", "voxelgym", word], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "voxelgym: [Errno 28] No space left on device\n")


def test_eval_keeps_its_scores_and_the_older_plot(tmp_path, capsys):
    plot = tmp_path / "plot.png"
    words = [*"eval Gather --episodes 2 --max-episode-steps 3 --json --plot".split(), str(plot)]
    assert main(words) == 0
    older, _ = plot.read_bytes(), capsys.readouterr()
    with full_at(2000):
        assert main(words) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["lengths"] == [3, 3] and len(err.splitlines()) == 1 and str(plot) in err
    assert plot.read_bytes() == older and list(tmp_path.iterdir()) == [plot]
