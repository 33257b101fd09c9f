"""Writes Minari datasets without lossy compression, adding each episode to the disk as it ends."""

import dataclasses
import functools
import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.errors import require
from voxelgym.files import atomic_write, remove_stale_temporaries, sync, temporary_path, write_bytes
from voxelgym.signals import defer_termination

FORMAT = 1
_ID = re.compile(r"([\w-]+/)*[\w-]+-v\d+", re.ASCII)
_EPISODES, _METADATA, _NAMESPACE = "data/main_data.hdf5", "data/metadata.json", "namespace_metadata.json"


def _minari() -> Any:
    require("h5py", "A dataset", "datasets")
    return require("minari", "A dataset", "datasets")


def check_dataset_id(id: str) -> None:
    """Raise ValueError if an id is malformed or already in use, or ImportError if Minari is missing."""
    if not _ID.fullmatch(id):
        raise ValueError(f"A dataset's id is like voxelgym/treechop-expert-v0, not {id!r}.")
    _minari().dataset.minari_dataset.parse_dataset_id(id)
    if (path := _minari().storage.get_dataset_path(id)).exists():
        raise ValueError(f"There is already a dataset at {path}. Give this one another name or version.")


def _stacked(rows: list[Any]) -> Any:
    """Stack a list of arrays, or of dicts of arrays, along a new first axis."""
    return (
        {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        if isinstance(rows[0], dict)
        else np.stack(rows)
    )


@dataclass
class Episode:
    """One episode as it is collected: an action and a reward for each step, and the observations around them."""

    seed: int
    observations: list[Any]  # one more than the actions
    actions: list[Any] = dataclasses.field(default_factory=list)
    rewards: list[float] = dataclasses.field(default_factory=list)
    infos: list[dict[str, Any]] = dataclasses.field(default_factory=list)  # one for each observation
    terminated: bool = False
    truncated: bool = False


def _store(group: Any, values: Mapping[str, Any]) -> None:
    """Write nested arrays to an HDF5 group, as Minari does."""
    for name, value in values.items():
        if isinstance(value, dict):
            _store(group.create_group(name, track_order=True), value)
        else:
            group.create_dataset(name, data=value, chunks=True, maxshape=(None, *value.shape[1:]))


def _store_episode(episode: Episode, number: int, group: Any) -> None:
    """Write an episode in Minari's layout. One that has not ended is marked as truncated."""
    before = [False] * (len(episode.actions) - 1)
    group.attrs.update(id=number, seed=episode.seed, total_steps=len(episode.actions))
    columns = {
        "observations": _stacked(episode.observations),
        "actions": _stacked(episode.actions),
        "rewards": np.array(episode.rewards),
        "terminations": np.array([*before, episode.terminated]),
        "truncations": np.array([*before, episode.truncated or not episode.terminated]),
        "infos": _stacked(episode.infos),
    }
    _store(group, columns)


def _describe(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """Return the part of a dataset's metadata that Minari needs to read the episodes and to recover the env."""
    assert env.spec
    minari, space = _minari(), env.observation_space
    about = {"data_format": "hdf5", "jpeg_encoding": False, "minari_version": minari.__version__}
    about |= {"env_spec": env.spec.to_json(), "action_space": minari.serialization.serialize_space(env.action_space)}
    stored = minari.serialization.serialize_space(space)
    # Minari 0.5 sorts the keys of a stored space, which changes how it flattens. With none stored, it asks the env.
    if isinstance(space, gym.spaces.Dict) and list(minari.serialization.deserialize_space(stored)) != list(space):
        return about
    return about | {"observation_space": stored}


class DatasetWriter:
    """Writes a Minari dataset that can be loaded at any moment from its first episode on.

    Args:
        id: The dataset's id, such as "voxelgym/treechop-expert-v0".
        env: An env from `gym.make`. Minari's `recover_environment` builds it again from its spec.
        algorithm: The name of the policy that played the episodes.
        metadata: More entries for the dataset's metadata.
    """

    def __init__(self, id: str, env: gym.Env[Any, Any], algorithm: str, metadata: Mapping[str, Any]) -> None:
        check_dataset_id(id)
        self.id, self.episodes, self.action_space = id, 0, env.action_space
        self.path: Path = _minari().storage.get_dataset_path(id)
        self._metadata = _describe(env) | {"dataset_id": id, "algorithm_name": algorithm, "voxelgym_format": FORMAT}
        self._metadata |= metadata
        self._steps = [0]  # the total steps in the first n episodes, by n
        self._file: Any = None
        self._failed = False
        remove_stale_temporaries(self.path.parent)

    def summary(self) -> dict[str, Any]:
        """Return the dataset's id, its path, and the number of episodes that a reader sees."""
        return {"id": self.id, "path": str(self.path), "episodes": self.episodes}

    def write(self, episodes: Sequence[Episode], last: bool = False) -> None:
        """Add episodes. If the disk refuses one, keep those before it, raise OSError, and ignore later calls.

        Args:
            episodes: Those with no step are left out.
            last: Whether no more will come, so that none may be held back for the sake of a reader.
        """
        episodes = [episode for episode in episodes if episode.actions]
        if self._failed or not (episodes or (last and self.episodes < len(self._steps) - 1)):
            return
        try:
            if not self.episodes:
                with defer_termination():
                    self._create(episodes.pop(0))
            self._append(self.path, episodes, last)
        except OSError as error:
            self._failed = True
            kept = f"has the first {self.episodes:,} episodes" if self.episodes else "was not made"
            raise OSError(error.errno, f"{error.strerror}. The dataset {self.path} {kept}.") from None

    def _create(self, first: Episode) -> None:
        """Make the dataset under a temporary name, and rename it once it has an episode."""
        from voxelgym.datasets.hdf5 import GrowingFile

        folder = temporary_path(self.path)
        try:
            (folder / _EPISODES).parent.mkdir(parents=True)
            for namespace in self.path.parents[: self.id.count("/")]:
                if not (namespace / _NAMESPACE).exists():
                    write_bytes(namespace / _NAMESPACE, b"{}")
            self._file = GrowingFile(folder / _EPISODES, "episode_")
            self._append(folder, [first], last=True)
            self.episodes = 0
            folder.rename(self.path)
            self._file.path, self.episodes = self.path / _EPISODES, 1
            sync(self.path.parent)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _append(self, folder: Path, episodes: Sequence[Episode], last: bool) -> None:
        """Add episodes to the HDF5 file in `folder`, and update the metadata to match, also after an error."""
        file, failure = self._file, None
        # The temporary is outside the dataset, where the next collection finds it after a kill.
        with atomic_write(folder / _METADATA, self.path.parent) as metadata:
            metadata.write_bytes(self._metadata_bytes() + bytes(64))  # reserves room, before the episodes fill the disk
            try:
                for episode in episodes:
                    with defer_termination():
                        file.add(functools.partial(_store_episode, episode, file.added))
                        self._steps.append(self._steps[-1] + len(episode.actions))
            except (OSError, KeyboardInterrupt) as error:
                failure = error
            file.publish(last or failure is not None)
            metadata.write_bytes(self._metadata_bytes())
        self.episodes = file.published
        if failure:
            raise failure

    def _metadata_bytes(self) -> bytes:
        count, megabytes = self._file.published, round(self._file.path.stat().st_size / 1e6, 1)
        totals = {"total_episodes": count, "total_steps": self._steps[count], "dataset_size": megabytes}
        return json.dumps(self._metadata | totals).encode()
