"""Trains and scores the baselines of docs/baselines.md, into docs/results. Run `make docs` afterwards.

python docs/baselines.py train diamond-xray --seed 0    # to runs/baselines/diamond-xray-0
python docs/baselines.py score diamond-xray --seed 0    # on any machine that has that folder
python docs/baselines.py random survival                # a suite
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from voxelgym.cli.suites import SUITES
from voxelgym.tasks.files.loading import short_name

RESULTS, RUNS = Path(__file__).with_name("results"), Path("runs", "baselines")
RANDOM = "Random"


class Baseline(NamedTuple):
    """A method on a suite. `arguments` are those of `voxelgym train`, for each of its tasks in place of {task}."""

    suite: str
    method: str
    arguments: str


_GATES = "Portal,Fortress,Stronghold,Dragon"
_SMALL_BUDGET = "--num-envs 128 --horizon 16 --minibatches 4 --discount 0.99"
_LONG_TASKS = "--repeat 4 --rarity-bonus 0.5 --target-bonus 0.2 --max-episode-steps 3000"
BASELINES = {
    "diamond-pixels": Baseline("diamond-pixels", "PPO", "diamond-pixels --minutes 8"),
    "diamond-voxels": Baseline("diamond-voxels", "PPO", "diamond-voxels --minutes 4"),
    "diamond-xray": Baseline("diamond-xray", "PPO", "diamond --minutes 2"),
    "diamond-xray-1B": Baseline("diamond-xray", "PPO, 1B", "diamond --steps 1e9"),
    "diamond-xray-100M": Baseline("diamond-xray", "PPO, 100M", "diamond --steps 1e8"),
    "diamond-xray-1M": Baseline("diamond-xray", "PPO, 1M", f"diamond --steps 1e6 --device cpu {_SMALL_BUDGET}"),
    "survival": Baseline("survival", "PPO", "survival --minutes 8"),
    "survival-plain": Baseline("survival", "PPO, plain targets", "survival --minutes 8 --no-rescale-value-targets"),
    "drawn": Baseline("drawn", "PPO", "general --task {task} --minutes 0.75"),
    "gates": Baseline("gates", "PPO", f"general --task {{task}} --minutes 0.5 {_LONG_TASKS}"),
    "speedrun": Baseline("speedrun", "PPO", f"general --task Speedrun --curriculum {_GATES} --minutes 1 {_LONG_TASKS}"),
}


def _voxelgym(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "voxelgym", *map(str, arguments)], check=True)


def _folder(name: str, seed: int) -> str:
    """Return the folder of a run, with {task} in it if the suite has several."""
    return str(RUNS / f"{name}-{seed}") + "-{task}" * ("{task}" in BASELINES[name].arguments)


def train(name: str, seed: int) -> None:
    """Train a baseline on each task of its suite."""
    baseline = BASELINES[name]
    for task in map(short_name, SUITES[baseline.suite].options):
        arguments, out = shlex.split(baseline.arguments.format(task=task)), _folder(name, seed)
        _voxelgym("train", *arguments, "--seed", seed, "--videos", 0, "--out", out.format(task=task.lower()))


def score(name: str, seed: int, flags: list[str]) -> None:
    """Score a trained baseline."""
    suite, method, _ = BASELINES[name]
    out = RESULTS / f"{name}-{seed}.json"
    _voxelgym("score", suite, "--policy", _folder(name, seed), "--name", method, "--out", out, *flags)


def main() -> None:
    """Run the subcommand that the command line names. Other flags, such as --device, go to `voxelgym score`."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    for command in map(commands.add_parser, ("train", "score")):
        command.add_argument("name", choices=BASELINES)
        command.add_argument("--seed", type=int, default=0)
    commands.add_parser("random").add_argument("suite", choices=SUITES)
    args, flags = parser.parse_known_args()
    if args.command == "score":
        score(args.name, args.seed, flags)
    elif args.command == "random":
        _voxelgym("score", args.suite, "--name", RANDOM, "--out", RESULTS / f"{args.suite}-random.json", *flags)
    elif flags:
        parser.error(f"unrecognized arguments: {' '.join(flags)}")
    else:
        train(args.name, args.seed)


if __name__ == "__main__":
    main()
