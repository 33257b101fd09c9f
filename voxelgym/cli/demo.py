"""Run a batch, print its speed, and film the scripted tree-chopper."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym

from voxelgym.api.policies import random_policy
from voxelgym.api.recording import record
from voxelgym.cli import flags
from voxelgym.cli.record import described
from voxelgym.cli.rollout import roll_out
from voxelgym.render.recorder import SIZE
from voxelgym.render.video_writer import VideoWriter
from voxelgym.terminal import progress

_BATCH_TASK, _FILM_TASK = "voxelgym/Diamond-v0", "voxelgym/Treechop-v0"
_WORLDS = 256
_STEPS = 400


def add_flags(parser: argparse.ArgumentParser) -> None:
    out = Path("voxelgym-demo.mp4")
    parser.add_argument("--out", type=Path, default=out, metavar="FILE", help="the mp4 to write (default: %(default)s)")
    parser.add_argument("--size", type=flags.size, default=SIZE, metavar="WxH", help="(default: 640x360)")
    steps = "steps of the batch, and of the film (default: %(default)s)"
    parser.add_argument("--steps", type=flags.at_least(1), default=_STEPS, metavar="N", help=steps)
    flags.add_seed(parser)
    flags.add_batch(parser, worlds=str(_WORLDS))


def run(args: argparse.Namespace) -> dict[str, Any]:
    VideoWriter(args.out).close()  # so that a fault shows before the batch runs
    with closing(gym.make_vec(_BATCH_TASK, args.num_envs or _WORLDS, **flags.env_options(args))) as envs:
        batch = roll_out(envs, random_policy(envs, args.seed), args.steps, args.seed)
    speed = "{task}, a batch of {num_envs:,} on {device}, random actions: {steps_per_second:,.0f} steps/s"
    print(speed.format(**batch), "Filming the scripted tree-chopper ...", sep="\n", flush=True)
    look = {"size": args.size, "fps": 30, "overlays": ["return"], "actions": "multi"}  # small turns film better
    with progress("Filming", 1) as done:
        film = record(_FILM_TASK, args.out, "expert", steps=args.steps, seed=args.seed, progress=done, **look)
    return {"batch": batch, "film": film}


def show(result: dict[str, Any]) -> None:
    print(f"Wrote {described(result['film'])}. Logs collected: {result['film']['total_reward']:g}.")
