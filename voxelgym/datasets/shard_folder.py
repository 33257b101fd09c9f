"""One rank's part of a folder of shards: its index, the checks for resuming, and the atomic writing of each shard.

The index is written after each shard, and a shard counts once it is listed there. One that a kill leaves unlisted has
the name of the next, which replaces it.
"""

import glob
import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from voxelgym.datasets.shards import Sample, end_tar, write_sample
from voxelgym.files import atomic_write, errors_named, remove_stale_temporaries, write_bytes
from voxelgym.signals import defer_interrupts

FORMAT = 1
MAX_SHARD_BYTES = 10**9  # a shard ends with the episode that passes this


def _read_index(path: Path) -> dict[str, Any]:
    """Return an index, or raise ValueError if the file is not one of this format."""
    try:
        index = json.loads(path.read_bytes())
        if index["format"] == FORMAT:
            for shard in index["shards"]:
                if not (isinstance(shard["file"], str) and shard["frames"] > 0 < shard["bytes"] and shard["episodes"]):
                    raise ValueError("a shard's entry is damaged")
            return dict(index)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not an index of `voxelgym collect` ({error!r:.80}). Use another --out.") from None
    raise ValueError(f"{path} has format {index['format']!r}, and this voxelgym writes {FORMAT}. Use another --out.")


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for name, value in new.items():
        if name == "options" and isinstance(old.get(name), dict):
            yield from _differences(old[name], dict.fromkeys(old[name]) | value)
        elif old.get(name) != value:
            yield f"{name} was {old.get(name)!r:.80} and is now {value!r:.80}"


class ShardFolder:
    """The shards of one rank. Make it while holding that rank's lock.

    Args:
        folder: Where the shards go. It exists.
        settings: All that decides the episodes, as JSON's types. Every index in the folder must agree with it.
        rank: Which part of the work this is, of `settings["world_size"]`.
        quota: The frames that this rank is to write.
        version: Of voxelgym, for the index.

    Raises:
        ValueError: The folder has data of other settings, or a shard that the index lists is missing or cut.
    """

    def __init__(self, folder: Path, settings: Mapping[str, Any], rank: int, quota: int, version: str) -> None:
        self.folder, self._settings, self._rank, self._quota = folder, settings, rank, quota
        self._version = version
        ranks = self._ranks = settings["world_size"]
        self.index_path = folder / ("index.json" if ranks == 1 else f"index-{rank:05d}-of-{ranks:05d}.json")
        self._check_settings()
        self.shards: list[dict[str, Any]] = _read_index(self.index_path)["shards"] if self.index_path.exists() else []
        for shard in self.shards:
            path = folder / shard["file"]
            if not path.is_file() or path.stat().st_size != shard["bytes"]:
                raise ValueError(
                    f"{path} is missing, or its size is not the {shard['bytes']:,} bytes that {self.index_path.name} "
                    "lists. Put it back, or use another --out."
                )
        for path in (self.index_path, self._next_path()):
            remove_stale_temporaries(folder, glob.escape(path.name), 0)

    @property
    def frames(self) -> int:
        """The frames in this rank's shards."""
        return sum(shard["frames"] for shard in self.shards)

    @property
    def episodes(self) -> int:
        """The episodes in this rank's shards."""
        return sum(len(shard["episodes"]) for shard in self.shards)

    def _next_path(self) -> Path:
        return self.folder / f"shard-{self._rank + self._ranks * len(self.shards):06d}.tar"

    def _check_settings(self) -> None:
        shard = next(self.folder.glob("shard-*.tar"), None)  # first, as a rank writes its index before any shard
        indexes = sorted(self.folder.glob("index*.json"))
        if shard and not indexes:
            raise ValueError(f"{self.folder} has shards, such as {shard.name}, and no index. Use another --out.")
        for path in [self.index_path] if self.index_path in indexes else indexes[:1]:  # each has checked another
            if changes := list(_differences(_read_index(path), self._settings)):
                raise ValueError(
                    f"{self.folder} was collected with other arguments: {'; '.join(changes)}. To resume, repeat those "
                    f"in {path.name}. Otherwise use another --out."
                )

    def save_index(self) -> None:
        """Write the index."""
        if not self.index_path.exists():
            self._check_settings()  # another rank may have begun since
        index = {"format": FORMAT, "voxelgym_version": self._version, **self._settings, "rank": self._rank}
        index |= {"complete": self.frames >= self._quota, "frames": self.frames, "episodes": self.episodes}
        write_bytes(self.index_path, json.dumps(index | {"shards": self.shards}).encode())

    def write(self, samples: Iterator[Sample], shard_frames: int, on_shard: Callable[[Path], None]) -> None:
        """Write all the samples, in shards that end once they have `shard_frames` frames.

        If making a sample raises, as on Ctrl-C, those before it are kept.
        """
        for first in samples:
            if not self.index_path.exists():  # only now, so that a run that fails at its start leaves no settings
                self.save_index()
            path = self._next_path()
            with errors_named(path), atomic_write(path) as temporary:
                episodes, error = _fill_shard(temporary, itertools.chain([first], samples), shard_frames)
            frames, size = sum(episode["frames"] for episode in episodes), path.stat().st_size
            self.shards.append({"file": path.name, "bytes": size, "frames": frames, "episodes": episodes})
            self.save_index()
            if error:
                raise error
            on_shard(path)


@defer_interrupts
def _append(tar: IO[bytes], sample: Sample, episodes: list[dict[str, Any]]) -> None:
    """Write a sample and list it. Ctrl-C waits for both, since half of a sample would spoil the whole shard."""
    write_sample(tar, sample)
    episodes.append({"key": sample.key, "seed": sample.seed, "frames": sample.frames})


def _fill_shard(path: Path, samples: Iterator[Sample], most: int) -> tuple[list[dict[str, Any]], BaseException | None]:
    """Write one shard. Return its entries for the index, and any interrupt, or error that `samples` raised."""
    episodes: list[dict[str, Any]] = []
    frames, error = 0, None
    with path.open("wb") as tar:
        while frames < most and tar.tell() < MAX_SHARD_BYTES:
            try:
                sample = next(samples)
            except StopIteration:
                break
            except BaseException as raised:
                error = raised
                break
            try:
                _append(tar, sample, episodes)
            except KeyboardInterrupt as raised:
                error = raised
                break
            frames += sample.frames
        end_tar(tar)
    return episodes, error
