"""The --world flag of `play` and `serve`: resuming a world from a folder, and saving it there as the game runs."""

import argparse
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from voxelgym.api.registry import load_task
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.memory import WorldMemory
from voxelgym.batch.world_view import WorldView
from voxelgym.cli import flags
from voxelgym.files import locked
from voxelgym.net.match import Match
from voxelgym.saves.folder_swap import check_target
from voxelgym.saves.level import is_world, saved_with_dimensions
from voxelgym.saves.writing import save_world
from voxelgym.signals import stop_requests
from voxelgym.state.world import World
from voxelgym.tasks.files.packs import packs_in

SAVE_SECONDS = 300.0


def add_flag(group: Any) -> None:
    """Add --world to an argument group."""
    group.add_argument(
        "--world", metavar="DIR", help="resume the world in this folder, or start one, and save it there"
    )


def claim_world(args: argparse.Namespace, task: str, stack: ExitStack) -> dict[str, Any]:
    """Lock the --world folder, if any, until `stack` closes, and return the keywords for `gym.make_vec`.

    A world that is already in the folder becomes the terrain, and keeps its dimensions if it has them. With --world,
    players respawn unless --no-respawn is given, since a death would end the episode and the next one would be another
    world.

    Raises:
        ValueError: If the task would add its structures or mobs to a resumed world.
    """
    if args.world is None:
        return flags.env_options(args)
    check_target(args.world)
    folder = Path(args.world).expanduser().resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    busy = f"Another game has {args.world} open, and would save over this one."
    stack.enter_context(locked(folder.with_name(f".{folder.name}.lock"), busy))
    if is_world(args.world) and any(load_task(task, packs=packs_in(flags.env_options(args))).reserve):
        raise ValueError(
            f"{task} adds structures or mobs at each start, which would be saved into {args.world}. "
            "Resume it with Sandbox, or give it as --terrain, which saves nothing."
        )
    defaults = {"respawn": True} | ({"dimensions": True} if saved_with_dimensions(args.world) else {})
    return defaults | flags.env_options(args) | ({"terrain": Path(args.world)} if is_world(args.world) else {})


class Autosave:
    """Saves a match's world every `SAVE_SECONDS` in a background thread, and again when closed.

    Only the first episode is saved: later ones start afresh, and would overwrite the players' work.
    """

    def __init__(self, folder: str, match: Match) -> None:
        self._folder, self._match, self._due = folder, match, time.monotonic() + SAVE_SECONDS
        self._writer = ThreadPoolExecutor(1)  # a save takes seconds, and must not pause the game
        self._unsaved: WorldMemory | None = None  # the latest copy, if saving it failed
        match.after_step = self._save_if_due

    def _save_if_due(self) -> None:
        """Copy the world and queue the copy for saving, if a save is due or the first episode has just ended."""
        match, batch = self._match, self._match.batch
        if match.episodes == 1 and (match.ended or time.monotonic() >= self._due):
            self._due = time.monotonic() + SAVE_SECONDS
            copy = WorldMemory(CpuBackend(1), batch.configs, 1, batch.players, 0, 0)
            copy.load(0, batch.images([0])[0])
            self._writer.submit(self._save_copy, copy)
            if match.ended:
                warnings.warn(f"The episode is over. Those that follow are not saved in {self._folder}.", stacklevel=1)

    def _save(self, copy: WorldMemory) -> None:
        config = self._match.batch.config
        world = World.from_address(copy.address_of(0))
        save_world(self._folder, world, config.map, config.content, config.generator_settings)

    def _save_copy(self, copy: WorldMemory) -> None:
        try:
            self._save(copy)
            self._unsaved = None
        except Exception as error:  # the game goes on, and the next save may succeed
            self._unsaved = copy
            warnings.warn(f"The world was not saved. {error}", stacklevel=1)

    def close(self) -> None:
        """Wait for any background save, then save once more if needed. It takes a second Ctrl-C to abandon that."""
        with suppress(OSError):  # the terminal may have been closed
            print(f"Saving {self._folder} ...", file=sys.stderr, flush=True)
        try:
            with stop_requests():  # ignores the first Ctrl-C, and raises at the second
                self._writer.shutdown()
                if self._match.episodes == 1:
                    WorldView(self._match.batch, 0).save(self._folder)
                elif self._unsaved is not None:  # the end of the first episode
                    self._save(self._unsaved)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"{self._folder} is as it was last saved.") from None
