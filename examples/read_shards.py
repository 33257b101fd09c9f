"""Reads the shards of `voxelgym collect` into a torch DataLoader, as batches of clips for a world model.

    pip install webdataset
    voxelgym collect Sandbox --frames 20000 --out data
    python examples/read_shards.py data

It needs webdataset, av and torch, and does not import voxelgym.
"""

import argparse
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
import webdataset

BUTTONS = ["attack", "back", "forward", "jump", "left", "right", "sneak", "sprint", "use", "drop"]
BUTTONS += [f"hotbar.{slot}" for slot in range(1, 10)]


def shard_paths(folder: Path) -> list[str]:
    """Return the shards that the indexes of all ranks list."""
    indexes = [json.loads(path.read_bytes()) for path in sorted(folder.glob("index*.json"))]
    if not indexes or any(index["format"] != 1 for index in indexes):
        raise SystemExit(f"{folder} has no index of format 1. Write one with `voxelgym collect`.")
    return [str(folder / shard["file"]) for index in indexes for shard in index["shards"]]


def frames_of(episode: dict[str, Any]) -> Iterator[np.ndarray]:
    """Yield an episode's frames one at a time, as uint8 of shape (height, width, 3)."""
    if "rgb.npy" in episode:
        yield from episode["rgb.npy"]
        return
    with av.open(io.BytesIO(episode["rgb.mp4"])) as video:
        yield from (frame.to_ndarray(format="rgb24") for frame in video.decode(video=0))


def actions_of(episode: dict[str, Any]) -> np.ndarray:
    """Return an episode's actions. A keyboard's become one vector a step: the buttons, then the camera's turn."""
    if "actions.npy" in episode:
        return episode["actions.npy"]
    keys = episode["actions.npz"]
    return np.column_stack([*(keys[name] for name in BUTTONS), keys["camera"]]).astype(np.float32)


class Clips:
    """A stage of the pipeline that cuts episodes into clips. In each, action t is taken on seeing frame t."""

    def __init__(self, length: int) -> None:
        self.length = length

    def __call__(self, episodes: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for episode in episodes:
            arrays = {"actions": actions_of(episode), "rewards": episode["rewards.npy"]}
            arrays["camera_to_world"] = episode["camera_to_world.npy"]
            clips = zip(*[frames_of(episode)] * self.length, strict=False)  # a short last clip is left out
            for number, frames in enumerate(clips):
                steps = slice(number * self.length, (number + 1) * self.length)
                video = np.stack(frames).transpose(0, 3, 1, 2)
                yield {"video": video} | {name: array[steps].copy() for name, array in arrays.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clip-frames", type=int, default=16)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--shuffle", type=int, default=256, help="the clips that each worker holds, to draw from")
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()

    paths = shard_paths(args.folder)
    shards = webdataset.WebDataset(paths, shardshuffle=len(paths))
    dataset = shards.decode().compose(Clips(args.clip_frames)).shuffle(args.shuffle)
    loader = torch.utils.data.DataLoader(dataset, args.batch_size, num_workers=min(args.workers, len(paths)))
    clips = 0
    for batch in loader:
        if not clips:
            for name in ("video", "actions", "rewards", "camera_to_world"):
                print(f"{name}: {tuple(batch[name].shape)} {batch[name].dtype}")
        clips += len(batch["video"])
    print(f"Read {clips:,} clips of {args.clip_frames} frames from {len(paths):,} shards.")


if __name__ == "__main__":
    main()
