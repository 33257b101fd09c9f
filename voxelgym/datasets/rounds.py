"""Plays one round of `voxelgym collect`: an episode in each world of a batch, from start to end together.

Steps are gathered on the env's device into chunks. The host looks only at whole chunks, so it seldom waits for a GPU,
and threads encode one chunk's frames while the next is played.
"""

import math
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.api.evaluation import Policy
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.datasets.episode_video import EpisodeVideo
from voxelgym.datasets.shards import Member, array_member, file_member, spooled_member
from voxelgym.datasets.spool import Spool
from voxelgym.tasks.env_config import EnvConfig

VIDEO_FORMATS = ("h264", "lossless", "npy")
_CHUNK_STEPS = 32
_CHUNK_BYTES = 32 << 20  # unless one step is larger
_CUDA_CHUNK_BYTES = 256 << 20
_VIDEO_BYTES = 32 << 20  # of encoded video that is held in memory; the rest goes to files
_SMALL_VIDEO_BYTES = 2 << 20  # which a world may hold anyway, so that a large batch does not open a file for each
_SMALL_FRAME = 128 * 128  # pixels. Encoding these is mostly Python, which more threads only slow down
_SMALL_FRAME_THREADS = 3
_RESULTS = {"reward": np.float32, "terminated": bool, "truncated": bool, "success": bool, "bad_action": bool}


def frame_rate(config: EnvConfig) -> Fraction:
    """Return the steps in a second of game time."""
    return Fraction(config.ticks_per_second, config.options.ticks_per_step)


def frame_bytes(config: EnvConfig, sensors: Sequence[str]) -> int:
    """Return the size of one agent's observation from these sensors."""
    return sum(math.prod(space.shape) * space.dtype.itemsize for space in map(config.space_of, sensors))


class Round:
    """The episodes of one batch, which are kept in unnamed files in `folder` until `close`.

    Args:
        envs: Its observations are a dict, and it has one agent in each world.
        sensors: Those to store, with rgb among them.
        video: One of `VIDEO_FORMATS`.
        folder: For the temporary files.
        threads: The most that encode.

    Attributes:
        lengths: The steps of each episode so far.
        has_ended: Whether each has terminated, or overflowed its world, as opposed to reaching its limit.
    """

    def __init__(self, envs: VoxelVectorEnv, sensors: Sequence[str], video: str, folder: Path, threads: int) -> None:
        self._envs, self._sensors, self._video, self._folder = envs, sensors, video, folder
        self._batch, config = envs._batch, envs._batch.config
        budget = _CHUNK_BYTES if self._batch.backend.on_host else _CUDA_CHUNK_BYTES
        self._steps = min(max(budget // (envs.num_envs * frame_bytes(config, sensors)), 1), _CHUNK_STEPS)
        is_small = math.prod(config.options.image_size) <= _SMALL_FRAME
        self._threads = min(threads, _SMALL_FRAME_THREADS) if is_small else threads
        self._encoders, self._spool = ThreadPoolExecutor(self._threads), Spool(folder)
        self._jobs: list[Future[None]] = []
        self._videos: list[EpisodeVideo] = []
        self._instructions: list[str] = []  # in a task that draws them
        self.lengths, self.has_ended = np.zeros(0, int), np.zeros(0, bool)

    def _new_chunk(self) -> dict[str, Any]:
        """Allocate arrays of shape (worlds, steps, ...) on the device, by field."""
        spaces = {name: self._batch.config.space_of(name) for name in self._sensors}
        layouts: dict[str, Any] = {name: (space.shape, space.dtype) for name, space in spaces.items()}
        layouts |= {name: ((), dtype) for name, dtype in _RESULTS.items()}
        layouts["actions"] = self._envs._action_sizes.shape, np.int32
        zeros, rows = self._batch.backend.zeros, (self._envs.num_envs, self._steps)
        return {name: zeros((*rows, *shape), dtype) for name, (shape, dtype) in layouts.items()}

    def _open_video(self) -> EpisodeVideo:
        config, held = self._batch.config, max(_VIDEO_BYTES // self._envs.num_envs, _SMALL_VIDEO_BYTES)
        file: Any = tempfile.SpooledTemporaryFile(held, dir=str(self._folder))
        return EpisodeVideo(file, config.options.image_size, frame_rate(config), self._video == "lossless")

    def play(self, policy: Policy, seeds: list[int], limits: Sequence[int], on_frames: Callable[[int], None]) -> None:
        """Play an episode of at most its limit on each seed, in the first worlds. `on_frames` gets the total so far."""
        envs, buffers, count = self._envs, self._batch.buffers, len(seeds)
        observations, _ = envs.reset(seed=seeds + seeds[:1] * (envs.num_envs - count))
        if self._batch.config.file.sets_goals:
            self._instructions = [envs.worlds[world].instruction for world in range(count)]
        getattr(policy, "reset", lambda: None)()
        retire = getattr(policy, "retire", lambda _: None)
        retire(np.arange(count, envs.num_envs))
        self.lengths, self.has_ended, left = np.zeros(count, int), np.zeros(count, bool), np.array(limits)
        self._videos.extend(self._open_video() for _ in range(count * (self._video != "npy")))
        chunk, other = self._new_chunk(), self._new_chunk() if self._batch.backend.on_host else None
        while left.any():
            steps = min(self._steps, int(left.max()))
            for step in range(steps):
                for name in self._sensors:
                    chunk[name][:, step] = observations[name]
                observations = envs.step(policy(observations))[0]
                for name in ("actions", *_RESULTS):
                    chunk[name][:, step] = buffers[name]
            on_host = {name: self._batch.backend.to_numpy(array[:count, :steps]) for name, array in chunk.items()}
            was_playing, left = left > 0, self._take_chunk(on_host, left)
            if (finished := was_playing & (left == 0)).any():
                retire(np.flatnonzero(finished))
            chunk, other = (other, chunk) if other else (chunk, None)  # on the CPU, the encoders still read this one
            on_frames(int(self.lengths.sum()))
        self._wait()

    def _take_chunk(self, chunk: dict[str, np.ndarray], left: np.ndarray) -> np.ndarray:
        """Store a chunk, given the steps that each episode may still take. Return those that it may take after it."""
        ends = chunk["terminated"] | chunk["truncated"]
        to_end = np.where(ends.any(1), ends.argmax(1) + 1, ends.shape[1] + 1)
        taken = np.minimum(np.minimum(to_end, left), ends.shape[1])
        if (chunk.pop("bad_action") & (np.arange(ends.shape[1]) < taken[:, None])).any():
            raise ValueError("The policy gave an action that is outside the action space.")
        self.lengths += taken
        self.has_ended |= taken == to_end
        left = np.where(self.has_ended, 0, left - taken)
        self._wait()
        if self._videos:
            frames, worlds = chunk.pop("rgb"), np.array_split(np.flatnonzero(taken), self._threads)
            self._jobs = [self._encoders.submit(self._encode, part, frames, taken, left) for part in worlds]
        self._spool.add(chunk)
        return left

    def _encode(self, worlds: np.ndarray, frames: np.ndarray, taken: np.ndarray, left: np.ndarray) -> None:
        for world in worlds.tolist():
            self._videos[world].add(frames[world, : taken[world]])
            if not left[world]:
                self._videos[world].finish()

    def _wait(self) -> None:
        while self._jobs:
            self._jobs.pop().result()

    def episode(self, world: int) -> tuple[dict[str, Any], list[Member]]:
        """Return a world's outcome, for its `json` field, and its other fields. They are valid until `close`."""
        steps, keyboard = int(self.lengths[world]), self._envs._keyboard
        names = "actions", "reward", "terminated", "truncated", "success"
        actions, rewards, terminated, truncated, success = (self._spool.array(name, world, steps) for name in names)
        truncated[-1] |= not terminated[-1]
        outcome = {"frames": steps, "return": float(rewards.sum(dtype=float)), "terminated": bool(terminated[-1])}
        has_succeeded = bool(success[-1]) if "success" in self._envs._info_keys else None
        arrays = {"actions": keyboard.actions_of(actions, np.int16) if keyboard else actions.astype(np.int64)}
        arrays |= {"rewards": rewards, "terminated": terminated, "truncated": truncated}
        members = [file_member("rgb.mp4", self._videos[world].file)] if self._videos else []
        members += [array_member(name, value) for name, value in arrays.items()]
        spooled = (name for name in self._sensors if name in self._spool.layouts)
        members += [spooled_member(self._spool, name, world, steps) for name in spooled]
        goal = {"instruction": self._instructions[world]} if self._instructions else {}
        return outcome | {"success": has_succeeded} | goal, members

    def close(self) -> None:
        """Stop the encoders, and delete the temporary files."""
        self._encoders.shutdown(cancel_futures=True)
        for video in self._videos:
            video.discard()
        self._spool.close()
