"""Collecting a vector env's steps into episodes for a Minari dataset, for `rollout --dataset` and `play --dataset`."""

import argparse
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.api.base_env import make_config
from voxelgym.api.step_results import copy_row, map_arrays, to_numpy
from voxelgym.cli import flags
from voxelgym.datasets.minari import DatasetWriter, Episode
from voxelgym.signals import stop_requests
from voxelgym.state.world import RULES_VERSION
from voxelgym.tasks.options import TERRAINS

_KEPT_INFO = ("success", "achievements")


def open_dataset(args: argparse.Namespace, task: str, algorithm: str) -> DatasetWriter:
    """Open the Minari dataset that --dataset names, for a single env of `task` with the command's options.

    `algorithm` is stored in the dataset as the source of its actions.

    Raises:
        ValueError: If the env has several agents.
    """
    options = {name: value for name, value in flags.env_options(args).items() if name not in ("device", "num_threads")}
    config = make_config(task, {"packs": options.get("packs")})
    defaults, metadata = config.options, dict[str, Any](rules_version=RULES_VERSION)
    if config.content.packs:  # the episodes replay only with these very packs
        options["packs"] = [pack.pinned() for pack in config.content.packs]
        metadata["packs"] = [record.as_table() for record in config.content.records]
    if options.pop("seed_pool", None) or defaults.seed_pool:  # a reset with an episode's seed must start that world
        options["seed_pool"] = None
    if defaults.num_agents or args.num_agents:
        cause = "leave out --num-agents" if args.num_agents else f"{task} has several"
        raise ValueError(f"A Minari dataset is of one agent: {cause}.")
    if "terrain" in options and options["terrain"].lower() not in TERRAINS:
        options["terrain"] = str(Path(options["terrain"]).expanduser().absolute())
    return DatasetWriter(args.dataset, gym.make(f"voxelgym:{task}", **options), algorithm, metadata)


def _in_space(space: Any, actions: Any, worlds: int) -> Any:
    """Return a batch's actions with the dtype of one world's space and, for a keyboard, with all of its keys."""
    if not isinstance(space, gym.spaces.Dict):
        return actions.astype(np.int64)
    given = {name.lower(): value for name, value in actions.items()}
    if any(value.dtype.kind == "U" for value in given.values()):
        raise ValueError("A Minari dataset takes the numbers of items in a policy's actions, and not their names.")
    return {
        name: np.full((worlds, *(part.shape or ())), given.get(name.lower(), 0), part.dtype)
        for name, part in space.items()
    }


class Collector:
    """Splits the steps of a vector env with NextStep autoreset into episodes, and writes each when it ends."""

    def __init__(self, writer: DatasetWriter) -> None:
        self._writer = writer
        self._unfinished: dict[int, Episode] = {}  # by world index

    def add(self, observations: Any, info: dict[str, Any], step: tuple[Any, Any, Any, Any] | None = None) -> None:
        """Add the result of one `reset` or `step` of the whole batch.

        Args:
            observations: As the env returned them.
            info: As the env returned it.
            step: The (actions, rewards, terminated, truncated) that led to these observations, or None after a reset.
        """
        observations, seeds = map_arrays(to_numpy, observations), to_numpy(info["seed"]).view(np.uint64)
        kept = {key: to_numpy(info[key]) for key in _KEPT_INFO if key in info}
        actions, rewards, terminated, truncated = [map_arrays(to_numpy, part) for part in step or (0, 0, 0, 0)]
        actions = _in_space(self._writer.action_space, actions, len(seeds)) if step else actions
        ended = []
        for index, seed in enumerate(seeds.tolist()):
            if index not in self._unfinished:
                self._unfinished[index] = Episode(seed, [copy_row(observations, index)], infos=[copy_row(kept, index)])
                continue
            episode = self._unfinished[index]
            episode.observations.append(copy_row(observations, index))
            episode.infos.append(copy_row(kept, index))
            episode.rewards.append(rewards[index].item())
            episode.actions.append(copy_row(actions, index))
            episode.terminated, episode.truncated = bool(terminated[index]), bool(truncated[index])
            if episode.terminated or episode.truncated:
                ended.append(self._unfinished.pop(index))
        self._writer.write(ended)

    def close(self) -> None:
        """Write the unfinished episodes, each up to its last whole step. It takes two more Ctrl-C to give that up."""
        with stop_requests():
            episodes = [self._unfinished.pop(index) for index in sorted(self._unfinished)]
            for episode in episodes:
                steps = len(episode.actions)
                del episode.observations[steps + 1 :], episode.infos[steps + 1 :], episode.rewards[steps:]
            self._writer.write(episodes, last=True)
