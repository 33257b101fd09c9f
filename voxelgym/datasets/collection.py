"""Decides which episodes `voxelgym collect` plays, and plays them in rounds.

A rank's episodes are numbered rank, rank + world_size and so on, and a number gives a seed. They are stored in that
order until the rank has its share of the frames, which cuts the last one short. So the data do not depend on the size
of the batch, and a count of episodes and of frames is all that resuming needs.
"""

import functools
import json
import math
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxelgym.api.base_env import make_config
from voxelgym.api.evaluation import Policy
from voxelgym.api.policies import PolicyMaker
from voxelgym.api.seeds import TRAIN_SEEDS
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.datasets.rounds import Round, frame_bytes, frame_rate
from voxelgym.datasets.shard_folder import FORMAT
from voxelgym.datasets.shards import Sample, json_member
from voxelgym.errors import plain
from voxelgym.host.cores import usable_cores
from voxelgym.sensors.registry import TEXT
from voxelgym.state.world import RULES_VERSION
from voxelgym.tasks.files.encoding import decode_tables
from voxelgym.tasks.files.loading import built_in_paths

EPISODE_FRAMES = 1000  # the default step limit, unless the task's own is shorter
_ALWAYS_STORED = ("rgb", "camera_to_world", "intrinsics", "pose")
_SEEDS_PER_RUN = 10**9  # the gap between the first worlds of one --seed and the next
_CPU_WORLDS_PER_THREAD, _CUDA_WORLDS = 16, 512
_CPU_PIXELS, _CUDA_PIXELS = 1 << 20, 1 << 24  # in one step of a batch of the default size
_SPOOL_BYTES = 4 << 30  # of arrays in one round of such a batch


@dataclass(frozen=True)
class Request:
    """The arguments that decide a dataset. Every rank, and every run that resumes, has the same."""

    task: str  # a registered id
    options: Mapping[str, Any]  # the env options that were given, over the policy's own
    policy: str
    seed: int
    frames: int
    episode_frames: int | None
    video: str
    world_size: int


class Collection:
    """The episodes of a request. Making one checks it, and raises ValueError.

    Attributes:
        settings: What the index records of the request.
    """

    def __init__(self, request: Request, make_policy: PolicyMaker) -> None:
        self._request, self._make_policy = request, make_policy
        config = make_config(request.task, request.options)
        if config.options.num_agents:
            cause = "leave out --num-agents" if "num_agents" in request.options else f"{request.task} has several"
            raise ValueError(f"An episode of a shard is of one agent: {cause}.")
        if config.options.obs == "flat" or TEXT in config.sensors:
            raise ValueError("collect stores an array for each sensor, and so cannot take the obs flat or text.")
        self._pool, self._takes_rgb = config.options.seed_pool, config.options.obs == "rgb"
        own = make_policy.options.get("obs")
        is_asked = request.options.get("obs", own) is not own
        stored = *_ALWAYS_STORED, *["dimension"] * config.options.dimensions  # each dimension has its own coordinates
        self._sensors = list(dict.fromkeys([*stored, *config.sensors * is_asked]))
        seen = config.with_options(obs=own).sensors if own else config.sensors * make_policy.is_users
        options: dict[str, Any] = {
            **({} if config.options.gps else {"gps": True}),  # the camera's pose is stored
            **request.options,
            "obs": self._sensors,
            **({"seed_pool": None} if self._pool else {}),
        }
        if config.content.packs:  # the episodes replay only with these very packs, a task file's own too
            options["packs"] = [pack.pinned() for pack in config.content.packs]
        if config.map and "terrain" in options:
            options["terrain"] = str(Path(options["terrain"]).expanduser().absolute())
        self._options: dict[str, Any] = options | {"obs": list(dict.fromkeys([*self._sensors, *seen]))}
        self._config = config.with_options(obs=self._options["obs"])
        self._limit = request.episode_frames or min(config.file.max_steps or EPISODE_FRAMES, EPISODE_FRAMES)
        task = request.task if request.task in built_in_paths() else decode_tables(config.file.tables)
        about = {"rules_version": RULES_VERSION, "task": task, "options": options, "policy": request.policy}
        self._about = json.loads(json.dumps(plain(about | {"fps": float(frame_rate(config))})))
        pool = plain({"seed_pool": self._pool if isinstance(self._pool, range) else self._pool and list(self._pool)})
        self.settings = self._about | pool | {"seed": request.seed, "requested_frames": request.frames}
        self.settings |= {"max_episode_steps": self._limit, "video": request.video, "world_size": request.world_size}

    def quota(self, rank: int) -> int:
        """Return a rank's share of the frames."""
        return len(range(rank, self._request.frames, self._request.world_size))

    @property
    def repeats_seeds(self) -> bool:
        """Whether the seed pool is sure to be too small to give every episode a seed of its own."""
        return self._pool is not None and not self._pool[(self._request.frames - 1) // self._limit :]

    def _seed_of(self, episode: int) -> int:
        if self._pool is None:
            return TRAIN_SEEDS[(self._request.seed * _SEEDS_PER_RUN + episode) % len(TRAIN_SEEDS)]
        return int(self._pool[episode if self._pool[episode:] else episode % len(self._pool)])

    def default_worlds(self, device: str, threads: int | None) -> int:
        """Return a batch size that keeps the device busy, within a bound on memory and on temporary files."""
        on_cpu, config = device == "cpu", self._config
        worlds = _CPU_WORLDS_PER_THREAD * (threads or usable_cores()) if on_cpu else _CUDA_WORLDS
        by_memory = (_CPU_PIXELS if on_cpu else _CUDA_PIXELS) // math.prod(config.options.image_size)
        spooled = [name for name in self._sensors if name != "rgb" or self._request.video == "npy"]
        return max(min(worlds, by_memory, _SPOOL_BYTES // (self._limit * frame_bytes(config, spooled))), 1)

    def _policy(self, envs: VoxelVectorEnv, seed: int) -> Policy:
        """Make the policy. With obs="rgb", a user's function is given the image alone, as in other commands."""
        policy = self._make_policy(envs, seed)
        if not (self._takes_rgb and self._make_policy.is_users):
            return policy
        return functools.update_wrapper(lambda observations: policy(observations["rgb"]), policy)

    def _envs(self, worlds: int, machine: Mapping[str, Any]) -> VoxelVectorEnv:
        return VoxelVectorEnv(self._request.task, worlds, max_episode_steps=-1, **self._options, **machine)

    def check_machine_and_policy(self, machine: Mapping[str, Any]) -> None:
        """Raise whatever making the env and its policy would, such as for a missing GPU or a task with no expert."""
        with self._envs(1, machine) as envs:
            self._make_policy(envs, 0)

    def samples(
        self,
        rank: int,
        stored: tuple[int, int],
        folder: Path,
        worlds: int,
        machine: Mapping[str, Any],
        on_frames: Callable[[int], None],
    ) -> Generator[Sample]:
        """Play and yield a rank's remaining episodes. Each is valid until the next is asked for.

        Args:
            rank: Whose episodes.
            stored: The episodes, and the frames, that the rank has already.
            folder: For temporary files.
            worlds: The size of the batch. Only a user's function is given that many when fewer are needed.
            machine: The env's `device` and `num_threads`, if they were given.
            on_frames: Called with the rank's frames so far.
        """
        (episodes, frames), request, quota = stored, self._request, self.quota(rank)
        threads = machine.get("num_threads") or usable_cores()
        while frames < quota:
            limits = [min(self._limit, quota - start) for start in range(frames, quota, self._limit)[:worlds]]
            numbers = [rank + request.world_size * (episodes + place) for place in range(len(limits))]
            seeds, size = list(map(self._seed_of, numbers)), worlds if self._make_policy.is_users else len(limits)
            with (
                self._envs(size, machine) as envs,
                closing(Round(envs, self._sensors, request.video, folder, threads)) as played,
            ):
                policy = self._policy(envs, (seeds[0] + request.seed * bool(self._pool)) % 2**63)
                played.play(policy, seeds, limits, lambda count, before=frames: on_frames(before + count))  # type: ignore[misc]
                for world, length in enumerate(played.lengths.tolist()):
                    if length < min(self._limit, quota - frames) and not played.has_ended[world]:
                        break  # earlier episodes left more frames than it was given: the next round plays it again
                    yield self._sample(played, world, numbers, seeds)
                    episodes, frames = episodes + 1, frames + length

    def _sample(self, played: Round, world: int, numbers: Sequence[int], seeds: Sequence[int]) -> Sample:
        outcome, members = played.episode(world)
        about = {"format": FORMAT, "episode": numbers[world], "seed": seeds[world]} | outcome | self._about
        return Sample(f"episode-{numbers[world]:09d}", seeds[world], outcome["frames"], [json_member(about), *members])
