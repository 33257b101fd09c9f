"""Compares this tree's speed with another commit's, on the rows of `voxelgym bench`, and fails on a slowdown.

Each version keeps a batch in a process of its own. They play the same steps, and take turns of a fraction of a second,
so that a change in the machine's speed reaches both. A row's ratio is the median over its turns.

    python benchmarks/against.py                # against the release
    python benchmarks/against.py main --obs voxels one-env
    python benchmarks/against.py --device cuda --rows random night
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from versions import RELEASE, ROOT, install, install_version

from voxelgym.cli.devices import hardware
from voxelgym.cli.timing import EPISODE_STEPS, ROWS, TASK
from voxelgym.terminal import print_table

WORKER = Path(__file__).with_name("against_worker.py").read_text(encoding="utf-8")
AGENTS = {"cpu": {"voxels": 256, "pixels": 256}, "cuda": {"voxels": 16_384, "pixels": 4_096}}  # for each thread
TURN_STEPS = {"cpu": {"voxels": 25, "pixels": 1, "one-env": 1000}, "cuda": {"voxels": 64, "pixels": 32}}


def case_of(obs: str, row: str, args: argparse.Namespace) -> dict[str, Any]:
    """Return what a worker needs to know of one row."""
    kind, options = args.device.partition(":")[0], ROWS[row] | {"max_episode_steps": EPISODE_STEPS}
    case = {"task": TASK, "row": row, "steps": TURN_STEPS[kind][obs], "options": options}
    if obs == "one-env":
        return case | {"worlds": 0}
    options |= {"obs": obs, "device": args.device, "num_threads": args.threads}
    return case | {"worlds": AGENTS[kind][obs] * args.threads // options.get("num_agents", 1)}


def ask(worker: subprocess.Popen[str]) -> dict[str, Any]:
    """Have a worker take a turn, and return its figures."""
    assert worker.stdin and worker.stdout
    print(file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline() or sys.exit("A version failed: see its error above."))


def compare(case: dict[str, Any], sites: list[Path], turns: int) -> dict[str, Any]:
    """Time one case in the old and the new version."""
    command, pipe = [sys.executable, "-c", WORKER, json.dumps(case)], subprocess.PIPE
    with ExitStack() as stack:
        old, new = (
            stack.enter_context(subprocess.Popen(command, cwd=site, stdin=pipe, stdout=pipe, text=True))
            for site in sites
        )
        ask(old), ask(new)  # this turn waits for their warm-up, and is not counted
        if case["options"].get("num_threads", 1) == 1 and hasattr(os, "sched_setaffinity"):
            for worker in (old, new):  # cores may differ in speed
                os.sched_setaffinity(worker.pid, {max(os.sched_getaffinity(0))})
        pairs = [(ask(old), ask(new)) if turn % 2 else (ask(new), ask(old))[::-1] for turn in range(turns)]
    ratios = [after["speed"] / before["speed"] for before, after in pairs]
    speeds = [statistics.median(pair[side]["speed"] for pair in pairs) for side in (0, 1)]
    return {
        "steps_per_second": speeds,
        "ratio_quartiles": statistics.quantiles(ratios, n=4),
        "megabytes_per_player": [side["megabytes"] for side in pairs[-1]],
        "same_states": all(before["hash"] == after["hash"] for before, after in pairs),
    }


def show(results: list[dict[str, Any]], args: argparse.Namespace) -> None:
    """Print the results as a table."""
    print(f"Steps a second, over {args.turns} turns. {hardware(args.device)}.\n")
    table = [["obs", "row", args.version, "this tree", "ratio", "quartiles", "MB/player", "same states"]]
    for result in results:
        low, ratio, high = result["ratio_quartiles"]
        figures = [*(f"{speed:,.0f}" for speed in result["steps_per_second"]), f"{ratio:.2f}", f"{low:.2f}-{high:.2f}"]
        memory = "{:.2f}, {:.2f}".format(*result["megabytes_per_player"])
        table.append([result["obs"], result["row"], *figures, memory, "yes" if result["same_states"] else "NO"])
    print_table(table, figures_from=2)


def main() -> None:
    """Run the comparison that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("version", nargs="?", default=RELEASE, help="a commit, or the path of a source tree")
    parser.add_argument("--obs", nargs="+", choices=TURN_STEPS["cpu"], help="one-env is voxels through gym.make")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=["random", "sprint", "underground", "night"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--turns", type=int, default=40)
    parser.add_argument("--least", type=float, default=0.95, help="exit with 1 if a row's ratio is below this")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    possible = TURN_STEPS[args.device.partition(":")[0]]
    chosen = [obs for obs in args.obs or possible if obs in possible]
    cases = [(obs, row) for obs in chosen for row in (["random"] if obs == "one-env" else args.rows)]
    results: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        sites = [install_version(args.version, Path(folder, "old")), install(ROOT, Path(folder, "new"))]
        for obs, row in cases:
            results.append({"obs": obs, "row": row} | compare(case_of(obs, row, args), sites, args.turns))
            print(f"{obs}, {row}: {results[-1]['ratio_quartiles'][1]:.2f}", file=sys.stderr, flush=True)
    if args.json:
        print(json.dumps({"hardware": hardware(args.device), "against": args.version, "rows": results}, indent=2))
    else:
        show(results, args)
    if any(result["ratio_quartiles"][1] < args.least or not result["same_states"] for result in results):
        sys.exit(f"A row is below {args.least} of the speed of {args.version}, or its states differ.")


if __name__ == "__main__":
    main()
