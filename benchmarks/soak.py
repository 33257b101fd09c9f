"""The soak test: plays every built-in task for a long time with bounds checks on, and validates every step's results.

    python benchmarks/soak.py --processes 16 --seconds 200
    compute-sanitizer --report-api-errors no python benchmarks/soak.py --device cuda

A round is one batch of one task in one kind of play (see soak_rounds.py). A short run shrinks the rounds, so that it
still covers them all.
"""

import argparse
import ctypes
import functools
import gc
import itertools
import math
import multiprocessing
import os
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

if __name__ == "__main__":  # voxelgym reads it on import, and the workers inherit it
    os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

from soak_rounds import SIZES, Fault, Round, every_round, open_envs, play

from voxelgym import task_ids
from voxelgym.jit.settings import BOUNDS_CHECK

CPU_STEPS, CUDA_STEPS = 100_000_000, 10_000
MAX_FAULTS = 5  # a process stops after this many
MEMORY_SLACK = 48e6  # bytes that the allocator may keep, or not, from one round to the next


@dataclass
class Report:
    """What one process has played and found. Steps and seconds are counted by kind of play."""

    steps: Counter[str] = field(default_factory=Counter)
    seconds: Counter[str] = field(default_factory=Counter)
    tasks: set[str] = field(default_factory=set)
    overflows: int = 0
    faults: list[str] = field(default_factory=list)
    memory: list[int] = field(default_factory=list)  # resident bytes after each round

    def early_and_late(self) -> tuple[float, float]:
        """Return the median memory, in bytes, of the second and last quarters. The first is spent filling caches."""
        quarter = max(len(self.memory) // 4, 1)
        early = self.memory[quarter : 2 * quarter] or self.memory
        return statistics.median(early), statistics.median(self.memory[-quarter:])


def resident_bytes() -> int:
    """Return this process's resident memory after freeing all that can be freed. Linux only."""
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # glibc keeps what has been freed, which is no leak
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def run_process(args: argparse.Namespace, deadline: float, process: int) -> Report:
    """Play this process's share of the rounds, until it has enough steps, the deadline passes or too many fail.

    One more batch ("lasting") stays open throughout and plays between rounds, so that a leak in it would show.
    """
    rounds, report = every_round(args.steps, args.device), Report()
    lasting = Round("voxelgym/Survival-v0", "lasting", "multi", min(16, rounds[0].worlds), min(200, rounds[0].steps))
    lasting_envs = open_envs(lasting, args.device)
    for number in itertools.count(process, args.processes) if args.round is None else [args.round]:
        for spec, envs in (rounds[number % len(rounds)], None), (lasting, lasting_envs):
            started, seed = time.perf_counter(), (args.seed << 32) + (number << 10)
            try:
                steps, overflows = play(envs or open_envs(spec, args.device), spec, seed, deadline)
            except Fault as fault:
                again = f"--steps {args.steps} --seed {args.seed} --round {number}"
                report.faults.append(
                    f"{spec.task}, {spec.kind} play, {spec.actions} actions, {fault} To repeat: {again}"
                )
                print("FAULT", report.faults[-1], flush=True)
                break
            report.steps[spec.kind] += steps
            report.seconds[spec.kind] += time.perf_counter() - started
            report.overflows += overflows
            if steps:
                report.tasks.add(spec.task)
        report.memory.append(resident_bytes())
        enough = report.steps.total() * args.processes >= args.steps
        if enough or time.time() > deadline or len(report.faults) >= MAX_FAULTS:
            break
    return report


def summarise(reports: list[Report]) -> bool:
    """Print the totals, and return whether the soak test passed."""
    print(f"{'play':18}{'steps':>14}{'steps/s a process':>20}")
    for kind in (*SIZES, "lasting"):
        if steps := sum(report.steps[kind] for report in reports):
            print(f"{kind:18}{steps:14,}{steps / sum(report.seconds[kind] for report in reports):20,.0f}")
    print(f"{'all':18}{sum(report.steps.total() for report in reports):14,}")
    missed = [task for task in task_ids() if not any(task in report.tasks for report in reports)]
    print(f"Tasks not played: {', '.join(missed) or 'none'}")
    print(f"Reported overflows in random play: {sum(report.overflows for report in reports):,}")
    faults = [fault for report in reports for fault in report.faults]
    for process, report in enumerate(reports):
        early, late = report.early_and_late()
        print(f"Process {process}: {len(report.memory)} rounds, {early / 1e6:.0f} MB early, {late / 1e6:.0f} MB late")
        if late > early + MEMORY_SLACK:
            faults.append(f"The memory of process {process} grew by {(late - early) / 1e6:.0f} MB.")
    print("\n".join(f"FAILED: {fault}" for fault in faults) or "Passed.")
    return not faults


def parse(argv: list[str] | None) -> argparse.Namespace:
    """Parse and check the command line; None means `sys.argv`."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, help=f"in total (default: {CPU_STEPS:,}, or {CUDA_STEPS:,} on CUDA)")
    parser.add_argument("--seconds", type=float, default=math.inf, help="time limit, not counting compilation")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--device", default="cpu", help="on cuda there are no experts, and no bounds checks of our own")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--round", type=int, help="play only this round, to reproduce a fault")
    args = parser.parse_args(argv)
    if args.steps is None:
        args.steps = CPU_STEPS if args.device == "cpu" else CUDA_STEPS
    if min(args.steps, args.processes) < 1 or not args.seconds > 0 or not 0 <= args.seed < 2**31:
        parser.error("--steps, --processes and --seconds must be above 0, and --seed from 0 to 2147483647")
    return args


def main(argv: list[str] | None = None) -> int:
    """Run the soak test, and return the exit status: 0 if it passed."""
    args = parse(argv)
    for kind in ("biome_sensors", "sensors", "far", "rich"):  # compiles every kernel once, and not in each process
        first = Round("voxelgym/Sandbox-v0", kind, "multi", 2, 2)
        play(open_envs(first, args.device), first, 0, math.inf)
    gc.freeze()  # or each collection would spend a second on the compiler's leftover objects
    print(f"Soaking on {args.device}; index checks are {'on' if BOUNDS_CHECK and args.device == 'cpu' else 'off'}.")
    job = functools.partial(run_process, args, time.time() + args.seconds)
    if args.processes == 1 or args.round is not None:
        return not summarise([job(0)])
    with ProcessPoolExecutor(args.processes, multiprocessing.get_context("spawn")) as pool:
        return not summarise(list(pool.map(job, range(args.processes))))


if __name__ == "__main__":
    sys.exit(main())
