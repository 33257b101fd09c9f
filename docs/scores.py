"""Measures the random and expert scores of the task page: `python docs/scores.py [TASK ...]`, and then `make docs`."""

import json
import subprocess
import sys
from pathlib import Path

import voxelgym
from voxelgym.files import replacing

SCORES = Path(__file__).with_name("scores.json")
KEPT = "rules_version episodes mean_return return_interval success_rate score".split()


def measure(task: str, policy: str) -> dict[str, object]:
    command = [sys.executable, "-m", "voxelgym", "eval", task, "--policy", policy, "--json"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return {key: report[key] for key in KEPT}


if __name__ == "__main__":
    names = [id.removeprefix("voxelgym/").removesuffix("-v0") for id in voxelgym.task_ids()]
    for name in sys.argv[1:] or [name for name in names if name != "Sandbox"]:
        row = {policy: measure(name, policy) for policy in ("random", "expert")}
        scores = json.loads(SCORES.read_text()) | {name: row}
        with replacing(SCORES) as scratch:
            lines = (f"{json.dumps(task)}: {json.dumps(figures)}" for task, figures in sorted(scores.items()))
            scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n")
