"""Measures what a simple sensor, reward and tick rule add to a step, and how long each takes to compile.

python benchmarks/extensions.py --device cuda --worlds 16384
"""

import argparse
import statistics
import time
from typing import Any

import gymnasium as gym
import numpy as np
from step_timing import seconds_to_step

from voxelgym import Block, ext
from voxelgym.cli.devices import hardware
from voxelgym.terminal import print_table

STEPS = 100  # in one timing
STAMP = time.time_ns()  # makes each function new to the compile cache


@ext.sensor(shape=(1,))
def height(world: ext.World, player: ext.Entity, out: Any) -> None:
    """Sense the player's height."""
    out[0] = ext.position(player)[1] + (ext.tick(world) == STAMP)


@ext.reward
def on_gold(world: ext.World, player: ext.Entity) -> float:
    """Pay for standing on gold."""
    x, y, z = ext.cell(player)
    return 1.0 if ext.block_at(world, x, y - 1, z) == Block.GOLD_BLOCK and ext.tick(world) != STAMP else 0.0


@ext.on_tick
def count_grass(world: ext.World) -> None:
    """Count the ticks spent on grass. No block changes, so every batch plays the same trajectories."""
    x, y, z = ext.cell(ext.player(world, 0))
    if ext.block_at(world, x, y - 1, z) == Block.GRASS and ext.tick(world) != STAMP:
        ext.set_state(world, 0, ext.get_state(world, 0) + 1)


def main() -> None:
    """Print a table of each extension's cost, from batches that take turns on the same actions."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=20)
    args = parser.parse_args()
    options = {"device": args.device} if args.device != "cpu" else {"num_threads": 1}
    batches, starts = {}, {}
    for name, extensions in {"none": [], "sensor": [height], "reward": [on_gold], "on_tick": [count_grass]}.items():
        started = time.perf_counter()
        batches[name] = envs = gym.make_vec("voxelgym/Diamond-v0", args.worlds, extensions=extensions, **options)
        envs.reset(seed=0)
        envs.step(np.zeros(args.worlds, int))
        starts[name] = time.perf_counter() - started
    rng, ratios = np.random.default_rng(0), {name: [] for name in batches}
    for _ in range(args.rounds):
        actions = rng.integers(envs.single_action_space.n, size=(STEPS, args.worlds))
        times = {str(name): seconds_to_step(batches[name], actions) for name in rng.permutation(list(batches))}
        for name, seconds in times.items():
            ratios[name].append(seconds / times["none"])
    table = [["extension", "seconds to the first step", "added to a step"]]
    table += [[name, f"{starts[name]:.1f}", f"{statistics.median(ratios[name]) - 1:.1%}"] for name in batches]
    print(f"{hardware(args.device)}. Diamond, {args.worlds} worlds, the median of {args.rounds} rounds.\n")
    print_table(table, figures_from=1)


if __name__ == "__main__":
    main()
