"""Measures speed against the number of threads, beside as many processes, which share nothing.

The processes show how much the machine can give: its cores may be hyperthreads, or short of memory bandwidth.

    python benchmarks/threads.py --threads 8 16
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from voxelgym.cli.devices import hardware
from voxelgym.cli.timing import BenchCase, measure
from voxelgym.host.cores import usable_cores
from voxelgym.terminal import print_table

WORLDS = {"voxels": 256, "pixels": 32}  # for each thread


def speed(obs: str, threads: int, seconds: float) -> float:
    """Return the steps a second of one batch on this many threads."""
    return measure(BenchCase(obs, "random", "cpu", WORLDS[obs] * threads, threads, seconds=seconds))["steps_per_second"]


def speed_of_processes(obs: str, count: int, seconds: float) -> float:
    """Return the total steps a second of `count` single-threaded processes that run at once."""
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
        return sum(pool.map(speed, [obs] * count, [1] * count, [seconds] * count))


def main() -> None:
    """Print a table of the speed-up from threads and from processes."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--threads", type=int, nargs="+", default=[usable_cores()])
    parser.add_argument("--obs", nargs="+", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--seconds", type=float, default=3.0, help="least time for each figure")
    args = parser.parse_args()
    table = [["obs", "threads", "steps/s", "x one", "as processes", "x one"]]
    for obs in args.obs:
        one = speed(obs, 1, args.seconds)
        table.append([obs, "1", f"{one:,.0f}", "", "", ""])
        for count in args.threads:
            both = speed(obs, count, args.seconds), speed_of_processes(obs, count, args.seconds)
            table.append([obs, str(count), *(text for got in both for text in (f"{got:,.0f}", f"{got / one:.1f}"))])
    print(f"{hardware('cpu')}. Random actions, resets included.\n")
    print_table(table, figures_from=1)


if __name__ == "__main__":
    main()
