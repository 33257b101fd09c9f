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
BASELINES = {  # the task that each is scored on, and what follows `voxelgym train`
    "diamond": ("Diamond", "diamond --minutes 1.6"),
    "diamond-100M": ("Diamond", "diamond --steps 1e8 --num-envs 8192 --minibatches 16"),
    "diamond-1M": ("Diamond", "diamond --steps 1e6 --num-envs 128 --minibatches 4 --device cpu"),
    "treechop": ("Treechop", "treechop"),
    "navigate": ("Navigate", "navigate"),
    "survival": ("Survival", "survival"),
    "coop": ("Coop", "coop"),
}
EPISODES = 200
_KEPT = "task rules_version episodes mean_return return_interval success_rate success_interval score".split()
_CURVE_POINTS = 50
_ABOUT = "baseline.json"


def command(*words: object) -> dict[str, Any]:
    line = [sys.executable, "-m", "voxelgym", *map(str, words), "--json"]
    return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)


def train(name: str, seed: int) -> None:
    (task, words), folder = BASELINES[name], Path("runs", "baselines", f"{name}-{seed}")
    result = command("train", *shlex.split(words), "--seed", seed, "--videos", 0, "--out", folder)
    about = {"name": name, "task": task, "command": f"voxelgym train {words}", "seed": seed}
    about |= {"hardware": hardware(result["device"]), "steps": result["steps"], "seconds": result["seconds"]}
    (folder / _ABOUT).write_text(json.dumps(about))


def curve(folder: Path) -> list[list[float]]:
    """Steps, and the mean return and success of the training episodes that ended since the last point."""
    with (folder / "metrics.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if float(row["episodes"])]
    table = np.array([[float(row[name]) for name in ("steps", "episodes", "return", "success")] for row in rows])
    parts = np.array_split(table, min(len(table), _CURVE_POINTS))
    return [[part[-1, 0], *np.average(part[:, 2:], 0, part[:, 1]).round(4).tolist()] for part in parts]


def scored(task: str, policy: object) -> dict[str, Any]:
    report = command("eval", task, "--policy", policy, "--episodes", EPISODES)
    rates = {name: row["rate"] for name, row in report["achievements"].items()}
    return {key: report[key] for key in _KEPT} | {"achievements": rates}


def keep(path: Path, key: str, result: dict[str, Any]) -> None:
    """Several processes may score at once."""
    with FileLock(path.with_suffix(".lock")), atomic_write(path) as scratch:
        results = json.loads(path.read_text()) | {key: result}
        lines = (f"{json.dumps(key)}: {json.dumps(row)}" for key, row in sorted(results.items()))
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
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
        about = json.loads((folder / _ABOUT).read_text())
        keep(
            RESULTS,
            f"{about['name']}-{about['seed']}",
            about | {"eval": scored(about["task"], folder), "curve": curve(folder)},
        )
    for task in getattr(args, "tasks", ()):
        keep(RESULTS, f"random-{task}", {"name": "random", "task": task, "eval": scored(task, "random")})


if __name__ == "__main__":
    main()
