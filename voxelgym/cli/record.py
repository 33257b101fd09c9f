"""Record a video of a policy, as an mp4 or a GIF."""

import argparse
from pathlib import Path
from typing import Any

from voxelgym.api.recording import DEFAULT_SECONDS, record
from voxelgym.cli import flags
from voxelgym.render.overlays import OVERLAYS
from voxelgym.terminal import progress

_VIDEO_FLAGS = "steps until worlds size fps speed camera hud overlays all_agents draw_with distance".split()


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    parser.conflict_handler = "resolve"  # --hud is the video's here, and not the env's
    flags.add_task(parser)
    parser.add_argument("--device", default="cpu", help="where the worlds run: cpu, cuda or cuda:N (default: cpu)")
    video = parser.add_argument_group("the video")
    video.add_argument("--out", type=Path, required=True, metavar="FILE", help="the mp4 or GIF to write")
    video.add_argument(
        "--steps", type=flags.at_least(1), metavar="N", help=f"to record (default: {DEFAULT_SECONDS} s of video)"
    )
    video.add_argument("--until", metavar="EVENT", help="stop sooner: at the episode's end, or at success")
    video.add_argument("--size", type=flags.size, metavar="WxH", help="in pixels (default: 640x360)")
    video.add_argument("--fps", type=float, help="frames a second (default: 60, or 20 for a GIF)")
    video.add_argument("--speed", type=float, metavar="FACTOR", help="playback speed against game time (default: 1)")
    video.add_argument("--camera", help="first, third, overhead or cutaway (default: first)")
    video.add_argument("--hud", action=argparse.BooleanOptionalAction, help="the hotbar and status bars (default: on)")
    overlays = f"all, or some of {','.join(OVERLAYS)}"
    video.add_argument("--overlays", type=flags.names, metavar="LIST", help=overlays)
    video.add_argument("--worlds", type=flags.at_least(1), metavar="N", help="record this many worlds, in a grid")
    video.add_argument(
        "--all-agents", action="store_true", default=None, help="a view for each agent, and not only the first"
    )
    video.add_argument(
        "--draw-with", metavar="RENDERER", help="gl, raycast, or auto for GL where there is one (default)"
    )
    video.add_argument(
        "--distance", type=float, metavar="BLOCKS", help="view distance (default: 128, or 64 with raycast)"
    )


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Record the video, and return the summary of `voxelgym.record` with the policy's name."""
    options = flags.env_options(args) | flags.given(args, _VIDEO_FLAGS)
    options["hud"] = args.hud is not False  # a checkpoint's own is for its env, which `record` gives it
    with progress("Recording", 1) as done:
        video = record(args.task, args.out, args.policy, seed=args.seed, progress=done, **options)
    return {"policy": args.policy} | video


def describe_video(video: dict[str, Any]) -> str:
    """Describe a video in one line, from the summary that `voxelgym.record` returns."""
    return "{out}: {seconds:.1f} s, {frames:,} frames of {width}x{height}".format(**video)


def show(result: dict[str, Any]) -> None:
    """Print where the video is, and the total reward."""
    print(f"Wrote {describe_video(result)}. Total reward: {result['total_reward']:g}.")
