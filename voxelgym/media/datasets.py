"""Minari datasets, lossless, with each episode written as it ends."""

import dataclasses
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.errors import require
from voxelgym.signals import uninterrupted

FORMAT = 1
_ID = re.compile(r"([\w-]+/)*[\w-]+-v\d+", re.ASCII)


def _minari() -> Any:
    require("h5py", "A dataset", "datasets")
    return require("minari", "A dataset", "datasets")


def check_dataset_id(id: str) -> None:
    """Finds what would stop a dataset being made, before any work is done."""
    if not _ID.fullmatch(id):
        raise ValueError(f"A dataset's id is like voxelgym/treechop-expert-v0, not {id!r}.")
    _minari().dataset.minari_dataset.parse_dataset_id(id)
    if (path := _minari().storage.get_dataset_path(id)).exists():
        raise ValueError(f"There is already a dataset at {path}. Give this one another name or version.")


def _stacked(rows: list[Any]) -> Any:
    return (
        {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        if isinstance(rows[0], dict)
        else np.stack(rows)
    )


@dataclass
class Episode:
    seed: int
    observations: list[Any]  # one more than the rest
    actions: list[Any] = dataclasses.field(default_factory=list)
    rewards: list[float] = dataclasses.field(default_factory=list)
    infos: list[dict[str, Any]] = dataclasses.field(default_factory=list)  # one for each observation
    terminated: bool = False
    truncated: bool = False


class DatasetWriter:
    """`env` is from `gym.make`, and is what the dataset recovers. The dataset appears with its first episode."""

    def __init__(self, id: str, env: gym.Env[Any, Any], algorithm: str, metadata: Mapping[str, Any]) -> None:
        check_dataset_id(id)
        self.id, self.path, self.episodes = id, _minari().storage.get_dataset_path(id), 0
        self._env, self._algorithm, self._metadata = env, algorithm, {"voxelgym_format": FORMAT, **metadata}
        self._dataset: Any = None

    def summary(self) -> dict[str, Any]:
        return {"id": self.id, "path": str(self.path), "episodes": self.episodes}

    def _create(self) -> Any:
        with warnings.catch_warnings():  # about the author and the link, which are not ours to know
            warnings.simplefilter("ignore", UserWarning)
            dataset = _minari().create_dataset_from_buffers(
                self.id, [], self._env, algorithm_name=self._algorithm, data_format="hdf5", jpeg_encoding=False
            )
        dataset.storage.update_metadata(self._metadata)
        return dataset

    def write(self, episode: Episode) -> None:
        """One that has not ended is marked as truncated. Ctrl-C waits until the files are whole again."""
        if not episode.actions:
            return
        before = [False] * (len(episode.actions) - 1)
        buffer = _minari().data_collector.EpisodeBuffer(
            seed=episode.seed,
            observations=_stacked(episode.observations),
            actions=np.stack(episode.actions),
            rewards=episode.rewards,
            terminations=[*before, episode.terminated],
            truncations=[*before, episode.truncated or not episode.terminated],
            infos=_stacked(episode.infos),
        )
        with uninterrupted():
            if self._dataset is None:
                self._dataset = self._create()
            self._dataset.update_dataset_from_buffer([buffer])
            self.episodes += 1
