"""Measures the time from `import voxelgym` to the end of the first step of Diamond, in a new process each time.

The rows are: from source with an empty cache; again with that cache; after an edit to one mob's rule; with --wheel,
from that wheel with an empty cache; and with --against, from another commit's source with an empty cache.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from versions import ROOT, install, install_version, with_bytecode

from voxelgym.cli.devices import processor
from voxelgym.terminal import print_table

PROGRAM = """
import sys, time
if sys.argv[2] != "cpu":
    import torch
    torch.zeros(1, device=sys.argv[2])
started = time.perf_counter()
import gymnasium as gym, voxelgym
envs = gym.make_vec("voxelgym/Diamond-v0", 1, obs=sys.argv[1], device=sys.argv[2])
envs.reset(seed=0)
float(envs.step(envs.action_space.sample())[1][0])  # reading the reward waits for a GPU
print(time.perf_counter() - started)
"""


def first_step_seconds(obs: str, device: str, cache: str | Path, site: Path | None = None) -> float:
    """Time one process, which imports voxelgym from the folder `site` if that is given."""
    environment = os.environ | {"VOXELGYM_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", PROGRAM, obs, device]
    done = subprocess.run(command, cwd=site, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return float(done.stdout)


def edit_a_mobs_rule(site: Path) -> None:
    """Change the first figure in the mobs' goals, which is the range of a zombie's attack."""
    path = site / "voxelgym/sim/ai/goals.py"
    edited, count = re.subn(r"(?m)^([A-Z_]+ = \d+\.\d+)", r"\g<1>1", path.read_text(encoding="utf-8"), count=1)
    if not count:
        sys.exit(f"{path} has no constant to edit.")
    path.write_text(edited, encoding="utf-8")


def one_round(obs: str, args: argparse.Namespace, folder: Path) -> dict[str, float]:
    """Return the seconds of each row, once."""
    site, times = install(ROOT, folder / "site"), {}
    for row in ("from source", "cached", "after an edit"):
        if row == "after an edit":
            edit_a_mobs_rule(site)
        times[row] = first_step_seconds(obs, args.device, folder / "cache", site)
    if args.wheel:
        shutil.unpack_archive(args.wheel, folder / "wheel", "zip")
        times["from the wheel"] = first_step_seconds(obs, args.device, folder / "none", with_bytecode(folder / "wheel"))
    if args.against:
        other = install_version(args.against, folder / "other")
        times[f"{args.against} from source"] = first_step_seconds(obs, args.device, folder / "other cache", other)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--obs", nargs="+", choices=("voxels", "pixels"), default=["voxels", "pixels"])
    parser.add_argument("--device", default="cpu", help="on a GPU, the time starts once torch has loaded")
    parser.add_argument("--wheel", type=Path, help="a wheel from `make wheel`")
    parser.add_argument("--against", metavar="COMMIT", help="a commit to compare with")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    times: dict[str, dict[str, list[float]]] = {obs: defaultdict(list) for obs in args.obs}
    for obs in args.obs * args.rounds:
        with tempfile.TemporaryDirectory() as folder:
            for row, seconds in one_round(obs, args, Path(folder)).items():
                times[obs][row].append(seconds)
    if args.json:
        print(json.dumps({"processor": processor(), "device": args.device, **times}, indent=2))
        return
    print(f"Import to first step on {args.device}, in seconds, over {args.rounds} rounds. {processor()}.\n")
    rows = [
        [obs, row, *(f"{summary(seconds):.1f}" for summary in (statistics.median, min, max))]
        for obs, by_row in times.items()
        for row, seconds in by_row.items()
    ]
    print_table([["obs", "start", "median", "least", "most"], *rows], figures_from=2)


if __name__ == "__main__":
    main()
