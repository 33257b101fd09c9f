"""Film a policy to an mp4."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym

from voxelgym.api.registry import resolve_id
from voxelgym.cli import filming, flags
from voxelgym.cli.policies import load_policy
from voxelgym.media.video import VideoWriter, require_encoder


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_task(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the mp4 to write")
    parser.add_argument("--size", type=flags.size, default=filming.SIZE, metavar="WxH", help="(default: 640x360)")
    steps = f"steps to film, at a frame each (default: {filming.SECONDS} s of game time)"
    parser.add_argument("--steps", type=flags.at_least(1), metavar="N", help=steps)
    parser.add_argument("--fps", type=float, help="frames a second (default: the speed of the game)")
    parser.add_argument("--device", default="cpu", help="where the world runs: cpu, cuda or cuda:N (default: cpu)")


def run(args: argparse.Namespace) -> dict[str, Any]:
    require_encoder()
    task, make_policy, options = resolve_id(args.task), load_policy(args.policy), flags.env_options(args)
    if args.policy == "expert":
        options.setdefault("actions", "multi")  # its small turns film better
    with closing(gym.make_vec(task, 1, **options)) as envs:
        policy, rate = make_policy(envs, args.seed), envs.metadata["render_fps"]
        steps = args.steps or round(filming.SECONDS * rate)
        with (
            closing(filming.make_camera(task, args.size, options)) as camera,
            VideoWriter(args.out, rate if args.fps is None else args.fps) as video,
        ):
            film = filming.film(envs, policy, camera, video, steps, args.seed)
    return {"task": task, "policy": args.policy, "seed": args.seed} | film


def show(result: dict[str, Any]) -> None:
    print(f"Wrote {filming.described(result)}. Total reward: {result['total_reward']:g}.")
