"""Measures a batch of many tasks: how fast they are added and replaced, their memory, and their cost to a step.

python benchmarks/many_tasks.py --device cuda --worlds 16384
"""

import argparse
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
from step_timing import seconds_to_step

import voxelgym
from voxelgym.cli.devices import hardware
from voxelgym.terminal import print_table

STEPS = 100  # in one timing
SIDE = 15  # of a maze, in blocks
CHUNK = 1000  # tasks that are generated, and then added in one timing


def maze(rng: np.random.Generator) -> dict[str, Any]:
    """Return a task with its own walls, goal, start, rewards and rule values."""
    layer = " ".join("".join(row) for row in np.where(rng.random((SIDE, SIDE)) < 0.25, "#", ".").tolist())
    x, z = rng.integers(SIDE, size=2).tolist()
    return {
        "name": f"Maze{rng.integers(2**62)}",
        "extends": "Navigate",
        "max_steps": 200,
        "options": {"terrain": "flat"},
        "start": {"yaw": int(rng.integers(360)), "inventory": {"dirt": int(rng.integers(1, 64))}},
        "rules": {"gravity": rng.uniform(0.9, 1.1), "damage": rng.uniform(0.5, 2)},
        "structures": {
            "walls": {"layers": [layer, layer], "legend": {"#": "cobblestone"}, "at": [1, 0, 1]},
            "target": {"block": "diamond_block", "at": [1 + x, 0, 1 + z], "goal": True},
        },
        "rewards": {"closer": {"event": "approached", "value": rng.uniform(0.1, 1)}},
        "success": {"value": rng.uniform(1, 10)},
    }


def resident_bytes() -> int:
    """Return the memory that this process has in use. It needs Linux."""
    (line,) = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmRSS"))
    return int(line.split()[1]) * 1024


def tasks_a_second(put: Any, count: int, rng: np.random.Generator) -> float:
    """Give `put` this many new tasks, and return its rate without the time taken to generate them."""
    seconds = 0.0
    for first in range(0, count, CHUNK):
        tasks = [maze(rng) for _ in range(min(CHUNK, count - first))]
        started = time.perf_counter()
        for task in tasks:
            put(task)
        seconds += time.perf_counter() - started
    return count / seconds


def main() -> None:
    """Print the figures. A batch of one maze and the batch of many take turns on the same actions."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=20)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    options = {"device": args.device} if args.device != "cpu" else {"num_threads": 1}
    first = maze(rng)
    one, many = (voxelgym.VoxelVectorEnv(first, args.worlds, **options) for _ in range(2))
    many.add_task(maze(rng))  # the first loads a kernel
    for envs in (one, many):
        envs.reset(seed=0, options={"elapsed_steps": np.arange(args.worlds) % 200})
        envs.step(np.zeros(args.worlds, int))

    def memory() -> int:
        return resident_bytes() + (many._batch.size if args.device != "cpu" else 0)

    before, added = memory(), tasks_a_second(many.add_task, args.tasks, rng)
    each, ratios = (memory() - before) / args.tasks, []
    for turn in range(args.rounds):
        many.set_tasks(rng.integers(args.tasks, size=args.worlds))
        actions = rng.integers(one.single_action_space.n, size=(STEPS, args.worlds))
        times = {envs: seconds_to_step(envs, actions) for envs in (one, many)[:: (-1) ** turn]}
        ratios.append(times[many] / times[one])
    replaced = tasks_a_second(lambda task: many.replace_task(rng.integers(args.tasks), task), 5 * CHUNK, rng)
    print(f"{hardware(args.device)}. {args.worlds} worlds, the median of {args.rounds} rounds.\n")
    figures = f"{added:,.0f}", f"{replaced:,.0f}", f"{each / 1000:.1f}", f"{statistics.median(ratios) - 1:.1%}"
    names = ["tasks", "added a second", "replaced a second", "KB each", "added to a step"]
    print_table([names, [f"{args.tasks:,}", *figures]], figures_from=0)


if __name__ == "__main__":
    main()
