"""Times the batched scene calls: `set_blocks`, `blocks_at`, `spawn`, `give` and `teleport`.

python benchmarks/scenes.py --device cuda
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym import Block, Item
from voxelgym.cli.devices import hardware
from voxelgym.terminal import print_table

BLOCKS = [Block.AIR, Block.STONE, Block.PLANKS, Block.GLASS, Block.SAND, Block.WATER]
FAR = (1000, 0, 1000)  # an offset to terrain that no world has cached


def calls_for(envs: Any, edits: int, rng: np.random.Generator) -> dict[str, tuple[int, Callable[[], Any]]]:
    """Return the number of rows of each call, and a function that makes it, with arrays on the batch's device."""
    count, poses = envs.num_envs, envs.observe()["pose"][:, :3]
    starts, convert = np.array(poses.tolist()), np.asarray
    if envs.device != "cpu":
        import torch

        def convert(array: Any) -> Any:
            return torch.as_tensor(array, device=envs.device)

    worlds = rng.integers(count, size=edits)
    near = np.floor(starts[worlds]).astype(int) + rng.integers(-8, 9, (edits, 3))
    anywhere = rng.integers((-16, 0, -16), (16, 128, 16), (edits, 3)) + near * (1, 0, 1)
    rows = worlds, near, anywhere, near + FAR, rng.choice(BLOCKS, edits), np.arange(count), starts + 1
    worlds, near, anywhere, far, blocks, each, above = map(convert, rows)
    return {
        "set_blocks, within 8 blocks of the players": (edits, lambda: envs.set_blocks(worlds, near, blocks)),
        "set_blocks, within 24 blocks, at any height": (edits, lambda: envs.set_blocks(worlds, anywhere, blocks)),
        "set_blocks, 1,000 blocks away": (edits, lambda: envs.set_blocks(worlds, far, blocks)),
        "blocks_at": (edits, lambda: envs.blocks_at(worlds, near)),
        "spawn": (count, lambda: envs.spawn(each, "pig", above)),
        "give": (count, lambda: envs.give(each, Item.LOG, 3)),
        "teleport": (count, lambda: envs.teleport(each, above)),
    }


def median_milliseconds(terrain: str, args: argparse.Namespace) -> dict[tuple[str, int], float]:
    """Time each call on new worlds, and return its median, by its name and its number of rows."""
    options = {"device": args.device} if args.device != "cpu" else {"num_threads": 1}
    envs = gym.make_vec("voxelgym/Sandbox-v0", args.worlds, terrain=terrain, obs=["voxels", "pose"], **options)
    times: dict[tuple[str, int], list[float]] = {}
    for seed in range(args.rounds + 1):  # the first round loads the kernels
        envs.reset(seed=seed * args.worlds)
        for name, (rows, call) in calls_for(envs, args.edits, np.random.default_rng(seed)).items():
            started = time.perf_counter()
            call()
            envs.state_hash(0)  # waits for a GPU
            times.setdefault((name, rows), []).append(time.perf_counter() - started)
    return {key: 1000 * statistics.median(seconds[1:]) for key, seconds in times.items()}


def main() -> None:
    """Print a table of each call's time on flat and on natural terrain."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--worlds", type=int, default=1024)
    parser.add_argument("--edits", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    flat, natural = (median_milliseconds(terrain, args) for terrain in ("flat", "natural"))
    table = [["call", "rows", "ms, flat", "ms, natural"]]
    table += [[name, f"{rows:,}", f"{flat[name, rows]:.2f}", f"{natural[name, rows]:.2f}"] for name, rows in flat]
    print(f"{hardware(args.device)}. {args.worlds:,} worlds, the median of {args.rounds} rounds.\n")
    print_table(table, figures_from=1)


if __name__ == "__main__":
    main()
