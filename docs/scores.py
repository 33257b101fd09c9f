"""Measures the random and expert scores of the task page: `python docs/scores.py [TASK ...]`, and then `make docs`."""

import sys
from pathlib import Path

from baselines import command, keep

import voxelgym

SCORES = Path(__file__).with_name("scores.json")
KEPT = "rules_version episodes mean_return return_interval success_rate score".split()


def measure(task: str, policy: str) -> dict[str, object]:
    report = command("eval", task, "--policy", policy)
    return {key: report[key] for key in KEPT}


if __name__ == "__main__":
    names = [id.removeprefix("voxelgym/").removesuffix("-v0") for id in voxelgym.task_ids()]
    for name in sys.argv[1:] or [name for name in names if name != "Sandbox"]:
        keep(SCORES, name, {policy: measure(name, policy) for policy in ("random", "expert")})
