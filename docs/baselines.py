"""Trains and scores the baselines of docs/baselines.md. Run `make docs` afterwards.

python docs/baselines.py train diamond --seed 0     # to runs/baselines/diamond-0
python docs/baselines.py score runs/baselines/*     # on any machine
python docs/baselines.py random Diamond
"""

import argparse
import csv
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from voxelgym.cli.devices import hardware
from voxelgym.files import atomic_write

RESULTS = Path(__file__).with_name("baselines.json")
BASELINES = {  # the task that each is scored on, and the arguments of `voxelgym train`
    "diamond": ("Diamond", "diamond --minutes 1.6"),
    "diamond-100M": ("Diamond", "diamond --steps 1e8 --num-envs 8192 --minibatches 16"),
    "diamond-1M": ("Diamond", "diamond --steps 1e6 --num-envs 128 --minibatches 4 --device cpu"),
    "treechop": ("Treechop", "treechop"),
    "navigate": ("Navigate", "navigate"),
    "survival": ("Survival", "survival"),
    "coop": ("Coop", "coop"),
}
EPISODES = 200
_REPORT_KEYS = "task rules_version episodes mean_return return_interval success_rate success_interval score".split()
_CURVE_POINTS = 50
_METADATA_FILE = "baseline.json"


def command(*arguments: object) -> dict[str, Any]:
    """Run `voxelgym ARGUMENTS --json` in a new process, and return what it prints."""
    line = [sys.executable, "-m", "voxelgym", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)


def train(name: str, seed: int) -> None:
    """Train a baseline into runs/baselines/NAME-SEED, and record its command, hardware and time there."""
    (task, arguments), folder = BASELINES[name], Path("runs", "baselines", f"{name}-{seed}")
    result = command("train", *shlex.split(arguments), "--seed", seed, "--videos", 0, "--out", folder)
    metadata = {"name": name, "task": task, "command": f"voxelgym train {arguments}", "seed": seed}
    metadata |= {"hardware": hardware(result["device"]), "steps": result["steps"], "seconds": result["seconds"]}
    (folder / _METADATA_FILE).write_text(json.dumps(metadata))


def curve(folder: Path) -> list[list[float]]:
    """Return a run's learning curve: up to 50 points of [steps, mean return, success rate] of training episodes."""
    with (folder / "metrics.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if float(row["episodes"])]
    table = np.array([[float(row[name]) for name in ("steps", "episodes", "return", "success")] for row in rows])
    parts = np.array_split(table, min(len(table), _CURVE_POINTS))
    return [[part[-1, 0], *np.average(part[:, 2:], 0, part[:, 1]).round(4).tolist()] for part in parts]


def evaluate(task: str, policy: object) -> dict[str, Any]:
    """Score a policy with `voxelgym eval`, and return the part of the report that the manual shows."""
    report = command("eval", task, "--policy", policy, "--episodes", EPISODES)
    rates = {name: row["rate"] for name, row in report["achievements"].items()}
    return {key: report[key] for key in _REPORT_KEYS} | {"achievements": rates}


def keep(path: Path, key: str, result: dict[str, Any]) -> None:
    """Set one key of a JSON results file, under a lock, since several processes may score at once."""
    with FileLock(path.with_suffix(".lock")), atomic_write(path) as scratch:
        results = json.loads(path.read_text()) | {key: result}
        lines = (f"{json.dumps(key)}: {json.dumps(row)}" for key, row in sorted(results.items()))
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    """Run the subcommand that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    training = commands.add_parser("train")
    training.add_argument("name", choices=BASELINES)
    training.add_argument("--seed", type=int, default=0)
    commands.add_parser("score").add_argument("folders", type=Path, nargs="+")
    commands.add_parser("random").add_argument("tasks", nargs="+", choices={task for task, _ in BASELINES.values()})
    args = parser.parse_args()
    if args.command == "train":
        train(args.name, args.seed)
    for folder in getattr(args, "folders", ()):
        metadata = json.loads((folder / _METADATA_FILE).read_text())
        keep(
            RESULTS,
            f"{metadata['name']}-{metadata['seed']}",
            metadata | {"eval": evaluate(metadata["task"], folder), "curve": curve(folder)},
        )
    for task in getattr(args, "tasks", ()):
        keep(RESULTS, f"random-{task}", {"name": "random", "task": task, "eval": evaluate(task, "random")})


if __name__ == "__main__":
    main()
