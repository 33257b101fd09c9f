"""Write a policy's episodes as WebDataset shards, for video and world models.

Each episode has its video, actions, rewards, camera and any sensors that --obs names. The same command resumes a run.
"""

import argparse
import time
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

from voxelgym import __version__
from voxelgym.api.registry import resolve_id
from voxelgym.cli import flags
from voxelgym.datasets.collection import EPISODE_FRAMES, Collection, Request
from voxelgym.datasets.rounds import VIDEO_FORMATS
from voxelgym.datasets.shard_folder import ShardFolder
from voxelgym.errors import check_choice, check_int
from voxelgym.files import check_writable, locked
from voxelgym.render.mp4_encoder import require_encoder
from voxelgym.terminal import captioned_progress, is_terminal, print_facts, print_stderr

_SHARDS, _MAX_SHARD_FRAMES = 16, 1_000_000  # by default, a rank writes about that many, of at most this size
_MAX_RANKS = 99_999
_LOG_SECONDS = 10.0
_MACHINE_FLAGS = ("device", "num_threads")


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    flags.add_task(parser, seed="picks the worlds, and seeds random actions")
    parser.set_defaults(policy="explorer")
    flags.add_batch(parser, worlds="16 for each thread, or 512 on CUDA; fewer for large frames")
    limit = f"An episode has at most {EPISODE_FRAMES:,} frames, unless --max-episode-steps is given."
    data, count = parser.add_argument_group("the data", limit), flags.at_least(1)
    data.add_argument("--frames", type=count, required=True, metavar="N", help="to write, over all ranks")
    data.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder of the shards and the index")
    data.add_argument("--video", default="h264", metavar="FORMAT", help="h264 (default), lossless or npy")
    size = f"end a shard at this many frames, or at 1 GB (default: 1/{_SHARDS} of the rank's, up to a million)"
    data.add_argument("--shard-frames", type=count, metavar="N", help=size)
    ranks = "the number of processes that share the work (default: 1)"
    data.add_argument("--world-size", type=flags.at_least(1, _MAX_RANKS), default=1, metavar="N", help=ranks)
    data.add_argument("--rank", type=flags.at_least(0), default=0, metavar="N", help="which of them, from 0 (default)")


def _collection(args: argparse.Namespace) -> Collection:
    """Check the arguments, before anything is written."""
    task, make_policy = resolve_id(args.task, args.packs), flags.policy_maker(args)
    check_int(f"With --world-size {args.world_size}, --rank", args.rank, 0, args.world_size - 1)
    if (video := check_choice("video format", args.video, VIDEO_FORMATS)) != "npy":
        require_encoder()
    options = flags.env_options(args)
    options.pop("device"), options.pop("num_threads", None)
    limit = options.pop("max_episode_steps", None)
    request = Request(task, options, args.policy, args.seed, args.frames, limit, video, args.world_size)
    collection = Collection(request, make_policy)
    collection.check_machine_and_policy(flags.given(args, _MACHINE_FLAGS))
    return collection


def _write(args: argparse.Namespace, collection: Collection, folder: ShardFolder) -> None:
    """Write the rank's remaining shards, with a progress bar on a terminal, and otherwise lines for a log."""
    quota, before, started = collection.quota(args.rank), folder.frames, time.perf_counter()
    worlds = args.num_envs or collection.default_worlds(args.device, args.num_threads)
    logged_at, logs = started, not is_terminal()

    def on_frames(frames: int) -> None:
        nonlocal logged_at
        now = time.perf_counter()
        line = f"{frames:,} of {quota:,} frames, {(frames - before) / (now - started):,.0f} a second"
        show_bar(frames, line)
        if logs and now - logged_at >= _LOG_SECONDS:
            logged_at = now
            print_stderr(line)

    def on_shard(path: Path) -> None:
        if logs:
            print_stderr(f"Wrote {path.name}: {folder.frames:,} of {quota:,} frames")

    machine, stored = flags.given(args, _MACHINE_FLAGS), (folder.episodes, before)
    with (
        captioned_progress("Collecting", quota) as show_bar,
        closing(collection.samples(args.rank, stored, args.out, worlds, machine, on_frames)) as samples,
    ):
        folder.write(samples, args.shard_frames or min(-(-quota // _SHARDS), _MAX_SHARD_FRAMES), on_shard)


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Collect this rank's share of the frames, or what is left of it, and return the totals."""
    collection = _collection(args)
    if collection.repeats_seeds:
        warnings.warn("The seed pool has fewer seeds than there will be episodes, so worlds will repeat.", stacklevel=1)
    if args.out.exists() and not args.out.is_dir():
        raise ValueError(f"Cannot write shards in {args.out}: it is not a folder.")
    args.out.mkdir(parents=True, exist_ok=True)
    check_writable(lock := args.out / f".rank-{args.rank}.lock")
    with locked(lock, f"Another process is collecting rank {args.rank} in {args.out}."):
        folder = ShardFolder(args.out, collection.settings, args.rank, collection.quota(args.rank), __version__)
        before, started = folder.frames, time.perf_counter()
        try:
            _write(args, collection, folder)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"{folder.frames:,} frames are stored. Repeat the command to resume.") from None
        if not folder.index_path.exists():  # a rank with no share
            folder.save_index()
    seconds = time.perf_counter() - started
    result = {"task": resolve_id(args.task, args.packs), "policy": args.policy, "out": str(args.out)}
    result |= {"index": str(folder.index_path), "rank": args.rank, "world_size": args.world_size}
    totals = {"frames": folder.frames, "episodes": folder.episodes, "shards": len(folder.shards)}
    totals |= {"bytes": sum(shard["bytes"] for shard in folder.shards), "new_frames": folder.frames - before}
    return result | totals | {"seconds": seconds, "frames_per_second": totals["new_frames"] / seconds}


def show(result: dict[str, Any]) -> None:
    """Print what the rank's shards hold, and the speed."""
    lines = {
        "Task": "{task}",
        "Policy": "{policy}",
        "Data": "{frames:,} frames of {episodes:,} episodes, in {shards:,} shards of {megabytes:,.1f} MB in all",
        "This run": "{new_frames:,} frames in {seconds:.1f} s: {frames_per_second:,.0f} a second",
        "Index": "{index}",
    }
    print_facts((name, line.format(**result, megabytes=result["bytes"] / 1e6)) for name, line in lines.items())
