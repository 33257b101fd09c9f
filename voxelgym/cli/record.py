"""Film a policy to an mp4 or a GIF."""

import argparse
from pathlib import Path
from typing import Any

from voxelgym.api.recording import SECONDS, record
from voxelgym.cli import flags
from voxelgym.render.overlays import OVERLAYS
from voxelgym.terminal import progress

_FILM_FLAGS = "steps until worlds size fps speed camera hud overlays all_agents draw_with distance".split()


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_task(parser)
    parser.add_argument("--device", default="cpu", help="where the worlds run: cpu, cuda or cuda:N (default: cpu)")
    film = parser.add_argument_group("the film")
    film.add_argument("--out", type=Path, required=True, metavar="FILE", help="the mp4 or GIF to write")
    film.add_argument("--steps", type=flags.at_least(1), metavar="N", help=f"(default: {SECONDS} s of film)")
    film.add_argument("--until", metavar="EVENT", help="stop sooner, at the episode's end or at success")
    film.add_argument("--size", type=flags.size, metavar="WxH", help="(default: 640x360)")
    film.add_argument("--fps", type=float, help="frames a second (default: 60, or 20 for a GIF)")
    film.add_argument("--speed", type=float, metavar="FACTOR", help="of the film against the game (default: 1)")
    film.add_argument("--camera", help="first, third or overhead (default: first)")
    film.add_argument("--hud", action=argparse.BooleanOptionalAction, help="the hotbar and meters (default: on)")
    overlays = f"all, or some of {','.join(OVERLAYS)}"
    film.add_argument("--overlays", type=flags.names, metavar="LIST", help=overlays)
    film.add_argument("--worlds", type=flags.at_least(1), metavar="N", help="film a grid of this many")
    film.add_argument(
        "--all-agents", action="store_true", default=None, help="a view for each agent, and not the first alone"
    )
    film.add_argument(
        "--draw-with", metavar="RENDERER", help="gl, raycast, or auto for GL where there is one (default)"
    )
    film.add_argument(
        "--distance", type=float, metavar="BLOCKS", help="how far the film sees (default: 128, or 64 by rays)"
    )


def run(args: argparse.Namespace) -> dict[str, Any]:
    options = flags.env_options(args) | flags.given(args, _FILM_FLAGS)
    with progress("Filming", 1) as done:
        film = record(args.task, args.out, args.policy, seed=args.seed, progress=done, **options)
    return {"policy": args.policy} | film


def described(film: dict[str, Any]) -> str:
    return "{out}: {seconds:.1f} s, {frames:,} frames of {width}x{height}".format(**film)


def show(result: dict[str, Any]) -> None:
    print(f"Wrote {described(result)}. Total reward: {result['total_reward']:g}.")
