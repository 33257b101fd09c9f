"""Measure steps per second on Diamond, with mobs and resets."""

import argparse
from typing import Any

from voxelgym.cli import flags
from voxelgym.cli.devices import hardware
from voxelgym.cli.timing import EPISODE_STEPS, ROWS, TASK, BenchCase, measure
from voxelgym.terminal import print_facts, print_table, progress

_CPU_WORLDS = 256
_CUDA_WORLDS = {"voxels": 16_384, "pixels": 4_096}
_COLUMNS = {  # (title, format), by the key in a row
    "obs": ("obs", ""),
    "row": ("row", ""),
    "num_envs": ("worlds", ","),
    "steps_per_second": ("steps/s", ",.0f"),
    "steps": ("steps", ","),
    "resets": ("resets", ","),
    "entities_per_world": ("entities", ".1f"),
    "monsters_per_world": ("monsters", ".1f"),
    "sections_per_step": ("sections/step", ".3f"),
    "blocks_per_second": ("blocks/s", ".2f"),
    "megabytes_per_player": ("MB/player", ".2f"),
}
_LEGEND = """\
sprint holds forward, sprint, jump and attack; underground starts in a cave; night starts after dusk.
team and apart have 4 agents in a quarter as many worlds, together or thousands of blocks apart, and count agent steps.
pixels is 64x64. entities: live in each world, players aside; monsters are capped at 8 a player.
sections/step: generated for each step of one agent. blocks/s: ground covered in a second of game time."""


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    obs = "the observation presets to measure (default: both)"
    parser.add_argument("--obs", nargs="+", choices=_CUDA_WORLDS, default=list(_CUDA_WORLDS), help=obs)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="the cases to run (default: all)")
    terrain = "the terrain generator (default: natural)"
    parser.add_argument("--terrain", choices=("natural", "biomes"), default="natural", help=terrain)
    flags.add_batch(parser, worlds="256 on the CPU; on CUDA 16,384 for voxels and 4,096 for pixels", threads="1")
    flags.add_seed(parser)
    parser.add_argument("--seconds", type=flags.seconds, default=3.0, help="minimum time for a row (default: 3)")
    steps = "minimum steps for a row (default: 1,000, but 8 for pixels on the CPU)"
    parser.add_argument("--steps", type=flags.at_least(1), metavar="N", help=steps)
    warmup = "steps before the timing starts (default: 1,000)"
    parser.add_argument("--warmup-steps", type=flags.at_least(0), default=EPISODE_STEPS, metavar="N", help=warmup)


def _case(args: argparse.Namespace, obs: str, row: str) -> BenchCase:
    agents = args.num_envs or (_CPU_WORLDS if args.device == "cpu" else _CUDA_WORLDS[obs])
    worlds = max(agents // ROWS[row].get("num_agents", 1), 1)
    duration = args.seconds, args.steps, args.warmup_steps
    return BenchCase(obs, row, args.device, worlds, args.num_threads or 1, args.seed, *duration, args.terrain)


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Measure each combination of --obs and --rows, and return the conditions with a row of figures for each."""
    cases = [_case(args, obs, row) for obs in dict.fromkeys(args.obs) for row in dict.fromkeys(args.rows)]
    rows = []
    with progress("Measuring", len(cases)) as done:
        for case in cases:
            rows.append(measure(case))
            done(len(rows))
    return {
        "task": TASK,
        "terrain": args.terrain,
        "max_episode_steps": EPISODE_STEPS,
        "warmup_steps": args.warmup_steps,
        "seed": args.seed,
        "device": args.device,
        "hardware": hardware(args.device),
        "rows": rows,
    }


def show(result: dict[str, Any]) -> None:
    """Print the conditions, the table of figures and its legend."""
    threads = result["rows"][0]["num_threads"]
    how = f"{threads} thread{'s' * (threads != 1)}" if result["device"] == "cpu" else "synchronised"
    print_facts(
        [
            ("Task", f"{result['task']} with its mobs, through gym.make_vec(...).step"),
            ("Terrain", result["terrain"]),
            ("Actions", "random, drawn beforehand on the device"),
            ("Episodes", f"cut at {result['max_episode_steps']:,} steps, ends staggered, resets counted in the time"),
            ("Warm-up", f"{result['warmup_steps']:,} steps, not timed"),
            ("Device", f"{result['device']}, {how}"),
            ("Hardware", result["hardware"]),
        ]
    )
    print()
    rows = [[format(row[key], style) for key, (_, style) in _COLUMNS.items()] for row in result["rows"]]
    print_table([[title for title, _ in _COLUMNS.values()], *rows], figures_from=2)
    print(f"\n{_LEGEND}")
