"""Tiny runs of `voxelgym train`, a run that the release wrote, and their logs."""

import csv
import os
import subprocess
import sys

from scenes import TESTS

FIXTURE = TESTS / "data/run_format_1"
TINY = "--num-envs 8 --horizon 4 --width 8 --minibatches 2 --device cpu --videos 0 --max-episode-steps 6".split()


def logged(folder, name="steps"):
    with open(folder / "metrics.csv") as stream:
        return [float(row[name] or "nan") for row in csv.DictReader(stream)]


def start(tmp_path, *launcher, more=()):
    line = [sys.executable, *launcher, "-m", "voxelgym", "train", "gather", *TINY, "--out", "run", "--json", *more]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    return subprocess.Popen(
        line, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
