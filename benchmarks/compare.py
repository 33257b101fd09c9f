"""Runs `voxelgym bench` beside Crafter and Craftax-Classic, and prints the ratios.

On the CPU, everything is pinned to one core. A peer (another simulator) that is not installed is left out.

    python benchmarks/compare.py --peer-python peers/bin/python
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from peers import PEERS

from voxelgym.terminal import print_table

PEERS_BY_OBS = {"voxels": ("crafter", "craftax-symbolic"), "pixels": ("crafter", "craftax-pixels")}


def pin_to_one_core() -> None:
    """Pin this process and its future children to one core. JAX has no setting that limits it to one thread."""
    if not hasattr(os, "sched_setaffinity"):
        sys.exit("A fair comparison needs to pin processes to one core, which this system cannot do.")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def result_of(name: str, command: list[str]) -> dict[str, Any]:
    """Run a command and return the JSON that it prints, or {"error": its last line of stderr} if it fails."""
    print(f"Measuring {name} ...", file=sys.stderr)
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        return {"error": str(error)}
    if done.returncode:
        return {"error": (done.stderr.strip() or f"exit status {done.returncode}").splitlines()[-1]}
    return json.loads(done.stdout)


def measure(args: argparse.Namespace) -> dict[str, Any]:
    """Benchmark voxelgym and each peer in a process of its own, and return the results with their ratios."""
    shared = ["--device", args.device, "--seconds", str(args.seconds)]
    bench = result_of("voxelgym", [sys.executable, "-m", "voxelgym", "bench", "--json", *shared, "--rows", *args.rows])
    if "error" in bench:
        sys.exit(bench["error"])
    shared += ["--batch-sizes", *map(str, args.batch_sizes)] if args.batch_sizes else []
    script = str(Path(__file__).with_name("peers.py"))
    peers = {name: result_of(name, [args.peer_python, script, name, *shared]) for name in args.peers}
    speeds = {name: peer["steps_per_second"] for name, peer in peers.items() if "error" not in peer}
    for row in bench["rows"]:
        row["ratios"] = {
            name: row["steps_per_second"] / speeds[name] for name in PEERS_BY_OBS[row["obs"]] if name in speeds
        }
    script = str(Path(__file__).with_name("one_env.py"))
    one_env = (
        result_of("one env", [sys.executable, script, "--seconds", str(args.seconds)]) if "crafter" in speeds else {}
    )
    return {"voxelgym": bench, "one_env": one_env, "peers": peers}


def show(result: dict[str, Any]) -> None:
    """Print the result of `measure` as a table."""
    bench = result["voxelgym"]
    peers = {name: peer for name, peer in result["peers"].items() if "error" not in peer}
    where = "one core" if bench["device"] == "cpu" else "the GPU, but Crafter on one core"
    print(f"{bench['hardware']}. Random actions, resets included, on {where}.\n")
    table = [["", "worlds", "steps/s", *(f"x {name}" for name in peers)]]
    named = [(f"voxelgym {row['obs']}, {row['row']}", row) for row in bench["rows"]]
    for label, row in named + [(f"{name} {peer['version']}", peer) for name, peer in peers.items()]:
        ratios = [f"{row['ratios'][name]:,.2f}" if name in row.get("ratios", ()) else "" for name in peers]
        table.append([label, f"{row['num_envs']:,}", f"{row['steps_per_second']:,.0f}", *ratios])
    print_table(table, figures_from=1)
    for name, speed in result["one_env"].items():
        if name != "error":
            ratio = speed / peers["crafter"][name]
            print(
                f"One env through gym.make: {speed:,.0f} {name.replace('_', ' ')}, which is {ratio:,.1f} x Crafter's."
            )
    for name, peer in result["peers"].items():
        if name not in peers:
            print(f"Left out {name}: {peer['error']}")


def main() -> None:
    """Run the comparison that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has crafter, craftax and numba")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--rows", nargs="+", default=["random", "sprint", "underground"], help="of voxelgym bench")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--batch-sizes", type=int, nargs="+", help="to try for Craftax; the best counts")
    parser.add_argument("--seconds", type=float, default=5.0, help="least time for each figure")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.device == "cpu":
        pin_to_one_core()
    result = measure(args)
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        show(result)


if __name__ == "__main__":
    main()
