"""Times PPO on Diamond, with the default network, a horizon of 32 and no action repeat, from voxels and from pixels.

Each row is a call of `voxelgym_agents.train` in a new process, timed by the wall clock from the end of its warm-up, so
that it includes the logs. The worlds are new, so it is day in them, and they slow down as they fill with mobs.

    python benchmarks/training.py
    python benchmarks/training.py --against 8de39f5 --obs voxels
    python benchmarks/training.py --device cpu --worlds 64 --updates 10
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from versions import PACKAGES, ROOT, install, install_version

from voxelgym.cli.devices import hardware
from voxelgym.terminal import print_table

WORLDS = {"voxels": 8192, "pixels": 4096}
HORIZON, WARM_UP = 32, 5  # updates, in which the graphs are captured
WITH_TRAINER = PACKAGES | {"agents": "voxelgym_agents", "configs": "voxelgym_configs"}
WORKER = """
import json, pathlib, sys, tempfile, time
import voxelgym_agents

times = [time.perf_counter()]
with tempfile.TemporaryDirectory() as folder:
    (config := pathlib.Path(folder, "diamond.toml")).write_text('task = "Diamond"')
    settings, report = json.loads(sys.argv[1]), lambda *_: times.append(time.perf_counter())
    voxelgym_agents.train(config, pathlib.Path(folder, "run"), report=report, **settings)
print(json.dumps(times))
"""


def measure(site: Path, obs: str, overlap: bool, args: argparse.Namespace) -> dict[str, Any]:
    """Train with the version in `site`, and return its speed and the time that it took to start."""
    worlds = args.worlds or WORLDS[obs]
    settings = {"num_envs": worlds, "horizon": HORIZON, "steps": (WARM_UP + args.updates) * HORIZON * worlds}
    settings |= {"device": args.device, "videos": 0, "env": {"obs": obs}} | ({"overlap": True} if overlap else {})
    done = subprocess.run([sys.executable, "-c", WORKER, json.dumps(settings)], cwd=site, stdout=subprocess.PIPE)
    times = json.loads(done.stdout or sys.exit("A version failed: see its error above."))
    speed = args.updates * HORIZON * worlds / (times[-1] - times[WARM_UP])
    return {"obs": obs, "worlds": worlds, "steps_per_second": speed, "start_seconds": times[WARM_UP] - times[0]}


def main() -> None:
    """Measure the rows that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", metavar="VERSION", help="also time a commit, or the source tree at a path")
    parser.add_argument("--obs", nargs="+", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--worlds", type=int, help="the default is 8,192 for voxels and 4,096 for pixels")
    parser.add_argument("--updates", type=int, default=30, help="how many are timed")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        site = install(ROOT, Path(folder, "new"), WITH_TRAINER)
        trainers = {"this tree": (site, False), "this tree, overlap": (site, True)}
        if args.against:
            trainers[args.against] = install_version(args.against, Path(folder, "old"), WITH_TRAINER), False
        rows = [
            {"trainer": name} | measure(where, obs, overlap, args)
            for obs in args.obs
            for name, (where, overlap) in trainers.items()
        ]
    if args.json:
        print(json.dumps({"hardware": hardware(args.device), "updates": args.updates, "rows": rows}, indent=2))
        return
    print(f"Training on Diamond, over {args.updates} updates. {hardware(args.device)}.\n")
    cells = "{obs}", "{trainer}", "{worlds:,}", "{steps_per_second:,.0f}", "{start_seconds:.1f}"
    table = [[cell.format(**row) for cell in cells] for row in rows]
    print_table([["obs", "trainer", "worlds", "steps/s", "start, s"], *table], figures_from=2)


if __name__ == "__main__":
    main()
