"""Run a batch, print its speed, and record a video of the scripted Treechop expert."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym

from voxelgym.api.policies import random_policy
from voxelgym.api.recording import record
from voxelgym.cli import flags
from voxelgym.cli.record import describe_video
from voxelgym.cli.rollout import roll_out
from voxelgym.render.recorder import DEFAULT_VIDEO_SIZE
from voxelgym.render.video_writer import VideoWriter
from voxelgym.terminal import progress

_BATCH_TASK, _VIDEO_TASK = "voxelgym/Diamond-v0", "voxelgym/Treechop-v0"
_WORLDS = 256
_STEPS = 400


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    out = Path("voxelgym-demo.mp4")
    parser.add_argument("--out", type=Path, default=out, metavar="FILE", help="the mp4 to write (default: %(default)s)")
    parser.add_argument(
        "--size", type=flags.size, default=DEFAULT_VIDEO_SIZE, metavar="WxH", help="of the video (default: 640x360)"
    )
    steps = "steps of the batch, and of the video (default: %(default)s)"
    parser.add_argument("--steps", type=flags.at_least(1), default=_STEPS, metavar="N", help=steps)
    flags.add_seed(parser)
    flags.add_batch(parser, worlds=str(_WORLDS))


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Time a batch of Diamond with random actions, record the Treechop expert, and return a summary of each."""
    VideoWriter(args.out).close()  # fail now, and not after the batch, if no video can be written
    with closing(gym.make_vec(_BATCH_TASK, args.num_envs or _WORLDS, **flags.env_options(args))) as envs:
        batch = roll_out(envs, random_policy(envs, args.seed), args.steps, args.seed)
    speed = "{task}, a batch of {num_envs:,} on {device}, random actions: {steps_per_second:,.0f} steps/s"
    print(speed.format(**batch), "Recording the scripted Treechop expert ...", sep="\n", flush=True)
    # With "multi" actions the expert makes smaller turns, which look smoother.
    options = {"size": args.size, "fps": 30, "overlays": ["return"], "actions": "multi"}
    with progress("Recording", 1) as done:
        video = record(_VIDEO_TASK, args.out, "expert", steps=args.steps, seed=args.seed, progress=done, **options)
    return {"batch": batch, "film": video}


def show(result: dict[str, Any]) -> None:
    """Print where the video is, and how many logs the expert collected."""
    print(f"Wrote {describe_video(result['film'])}. Logs collected: {result['film']['total_reward']:g}.")
