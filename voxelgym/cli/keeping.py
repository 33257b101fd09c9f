"""What --world does for `play` and `serve`: it resumes a world from a folder, and saves it there."""

import argparse
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voxelgym.batch.world_view import WorldView
from voxelgym.net.match import Match
from voxelgym.saves.folders import check_target, is_world

SAVE_SECONDS = 300.0


def add_flag(group: Any) -> None:
    group.add_argument(
        "--world", metavar="DIR", help="resume the world in this folder, or start one, and save it there"
    )


def world_options(args: argparse.Namespace, options: dict[str, Any]) -> dict[str, Any]:
    """The env's options. Players respawn unless told not to, since a new episode would be another world."""
    if args.world is None:
        return options
    check_target(args.world)
    return {"respawn": True} | options | ({"terrain": Path(args.world)} if is_world(args.world) else {})


@contextmanager
def saving(folder: str | None, match: Match) -> Iterator[None]:
    """Saves every few minutes and on the way out, but only the first episode: the next would wipe out its work."""
    if folder is None:
        yield
        return
    world, due = WorldView(match.batch, 0), time.monotonic() + SAVE_SECONDS

    def save_if_due() -> None:
        nonlocal due
        if match.episodes == 1 and (match.ended or time.monotonic() >= due):
            try:
                world.save(folder)
            except (OSError, ValueError) as error:  # the game goes on, and the next save may succeed
                warnings.warn(f"The world was not saved. {error}", stacklevel=1)
            if match.ended:
                warnings.warn(f"The episode is over. Those that follow are not saved in {folder}.", stacklevel=1)
            due = time.monotonic() + SAVE_SECONDS

    match.after_step = save_if_due
    try:
        yield
    finally:
        if match.episodes == 1:
            world.save(folder)
