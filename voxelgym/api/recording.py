"""Video recording: `record` for a policy in one call, and the `RecordWorlds` wrapper for a vector env in training."""

import dataclasses
import functools
import os
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from voxelgym.api.evaluation import Policy
from voxelgym.api.policies import PolicyMaker, load_policy
from voxelgym.api.registry import TaskSource, spec_of
from voxelgym.api.seeds import checked_seed
from voxelgym.api.step_results import reduce_agents, to_numpy
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.batch.batch import Batch
from voxelgym.batch.locking import synchronized
from voxelgym.errors import check_choice, check_int, choice_error
from voxelgym.files import remove_stale_temporaries, unused_path
from voxelgym.render.mp4_encoder import require_encoder
from voxelgym.render.recorder import VideoOptions, VideoRecorder
from voxelgym.signals import before_fatal_signal, stop_requests
from voxelgym.tasks.env_config import EnvConfig

DEFAULT_SECONDS = 20  # the default length of a video
_FATAL_WAIT_SECONDS = 30  # how long a process that is being killed waits for another thread's step
_UNTIL = ("steps", "end", "success")
_VIDEO_OPTION_NAMES = [field.name for field in dataclasses.fields(VideoOptions)]


def _pop_video_options(options: dict[str, Any]) -> VideoOptions:
    """Remove the video options from `options`, and return them validated."""
    return VideoOptions(**{name: options.pop(name) for name in _VIDEO_OPTION_NAMES if name in options}).checked()


def _step_count(config: EnvConfig, video_options: VideoOptions, until: str) -> int:
    """Return the default number of steps: DEFAULT_SECONDS of video, or the step limit with another `until`."""
    usual = round(DEFAULT_SECONDS * video_options.speed * config.ticks_per_second / config.options.ticks_per_step)
    return max(usual if until == "steps" else config.max_steps or usual, 1)


def _record_steps(
    envs: Any,
    policy: Policy,
    recorder: VideoRecorder,
    steps: int,
    seed: int,
    until: str,
    progress: Callable[[float], None],
) -> None:
    """Reset the env and record up to `steps` steps. A stop signal raises KeyboardInterrupt after the current step."""
    observations, _ = envs.reset(seed=seed)
    recorder.capture()
    done = np.zeros(envs.num_envs, bool)
    stops: list[int] = []
    with ExitStack() as stack:
        for step in range(steps):
            if step == 1:  # the first may compile, which Ctrl-C must not wait for
                stops = stack.enter_context(stop_requests())
            observations, *outcome = envs.step(policy(observations))
            recorder.capture(to_numpy(outcome[0]).ravel())
            progress((step + 1) / steps)
            if stops:
                raise KeyboardInterrupt(f"{recorder.video.path} has the first {recorder.video.frames:,} frames.")
            _, ended, info = reduce_agents(*outcome)
            done |= to_numpy(ended) | (to_numpy(info.get("success", False)) & (until == "success"))
            if until != "steps" and done.all():
                recorder.write_final_frame()
                break


def record(
    task: TaskSource,
    out: str | os.PathLike[str],
    policy: str | os.PathLike[str] | Policy = "random",
    *,
    steps: int | None = None,
    until: str = "steps",
    seed: int = 0,
    worlds: int = 1,
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Record a policy as an mp4 or a GIF, as `voxelgym record` does.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        out: The file to write. Its suffix, .mp4 or .gif, sets the format.
        policy: "random", "expert", "explorer", a checkpoint, a run's folder, "module:callable", or a function from a
            batch of observations to a batch of actions.
        steps: The most env steps to record. The default gives 20 seconds of video or, if `until` is not "steps", is
            the task's step limit.
        until: "steps" records all of them. "end" stops once every world has finished an episode, and "success" also
            counts a world as finished when it succeeds.
        seed: World i gets the seed `seed + i`. It also seeds the policy.
        worlds: How many worlds to show in a grid, from 1 to 256.
        progress: Called after each step with the fraction of `steps` that is done.
        **options: Video options (`size`, `fps`, `speed`, `camera`, `hud`, `overlays`, `all_agents`, `draw_with`,
            `distance`), and options of `gym.make_vec`.

    Returns:
        A dict of `task`, `seed`, `out`, `width`, `height`, `renderer`, `frames`, `fps`, `seconds`, `steps` and the
        first agent's `total_reward`.

    Raises:
        ValueError: An argument is invalid.
        ImportError: A package that the format, the renderer or the policy needs is not installed.
        OSError: The file cannot be written. If the disk fills up, the frames so far are kept.
    """
    if Path(out).suffix.lower() == ".mp4":
        require_encoder()
    spec = spec_of(task, options.get("packs"))
    video_options, until = _pop_video_options(options), check_choice("until", until, _UNTIL)
    if not (isinstance(policy, str | os.PathLike) or callable(policy)):
        raise ValueError(f'policy must be a name, such as "expert", or a function of observations, not {policy!r}.')
    make_policy = PolicyMaker(lambda envs, seed: policy) if callable(policy) else load_policy(os.fspath(policy))
    seed, steps = checked_seed(seed) or 0, steps if steps is None else check_int("steps", steps, 1, 2**62)
    with closing(gym.make_vec(spec, check_int("worlds", worlds, 1, 256), **{**make_policy.options, **options})) as envs:
        if not isinstance(envs.unwrapped, VoxelVectorEnv):
            raise ValueError("record needs a native vector env: leave out vectorization_mode.")
        batch, player = envs.unwrapped._batch, make_policy(envs, seed)
        steps = steps or _step_count(batch.config, video_options, until)
        with closing(VideoRecorder(batch, range(worlds), out, video_options)) as recorder:
            _record_steps(envs, player, recorder, steps, seed, until, progress or (lambda _: None))
    return {"task": spec.id, "seed": seed} | recorder.summary()


def _close_holding_lock(batch: Batch, resources: ExitStack) -> None:
    """Close a video once no other thread is in a step: the encoder is not thread-safe."""
    with batch.lock:
        resources.close()


def _lock_until_exit(batch: Batch) -> None:
    """Take the batch's lock and keep it, so that no step runs while a dying process closes its videos."""
    batch.lock.acquire(timeout=_FATAL_WAIT_SECONDS)


@synchronized
class RecordWorlds(VectorWrapper):
    """A wrapper that records videos of some worlds of a vector env at intervals, on any device.

    Each video is a grid of those worlds, and is named for the step at which it began. Between videos the wrapper only
    counts steps. An error in recording ends that video and is raised once; later steps and videos go on.

    Args:
        envs: A native vector env from `gym.make_vec`, with or without wrappers.
        folder: Where the videos go. It is made if it is missing.
        worlds: The indices of the worlds to show.
        every: The number of steps from the start of one video to the start of the next.
        steps: The number of steps in each video. It is capped at `every`.
        format: "mp4" or "gif".
        **options: The video options of `record`.

    Attributes:
        films: The paths of the finished videos.

    Raises:
        ValueError: `envs` is not a native vector env, or an argument is invalid.
        ImportError: A package that the format or the renderer needs is not installed.
        OSError: The folder cannot be written.
    """

    def __init__(
        self,
        envs: VectorEnv[Any, Any, Any],
        folder: str | os.PathLike[str],
        worlds: Sequence[int] = (0,),
        every: int = 10_000,
        steps: int = 400,
        format: str = "mp4",
        **options: Any,
    ) -> None:
        super().__init__(envs)
        if not isinstance(envs.unwrapped, VoxelVectorEnv):
            raise ValueError("RecordWorlds takes a native vector env, from gym.make_vec.")
        self._batch, self._worlds = envs.unwrapped._batch, envs.unwrapped._indices(worlds)
        self._video_options = _pop_video_options(options)
        for name in options:
            raise choice_error("option", name, _VIDEO_OPTION_NAMES)
        if not self._worlds:
            raise ValueError("worlds must name at least one world.")
        self._every, self._folder = check_int("every", every, 1, 2**62), Path(folder)
        self._length = min(check_int("steps", steps, 1, 2**62), self._every)
        self._format = check_choice("format", format, ("mp4", "gif"))
        self._count, self._last_start = 0, -1
        self.films: list[Path] = []
        self._open().close()  # so that an error shows now, and not hours into a run
        self._recorder: VideoRecorder | None = None

    def _open(self) -> VideoRecorder:
        self._folder.mkdir(parents=True, exist_ok=True)
        remove_stale_temporaries(self._folder, "step-*")
        path = unused_path(self._folder / f"step-{self._count:09d}.{self._format}")
        return VideoRecorder(self._batch, self._worlds, path, self._video_options)

    def _start(self) -> VideoRecorder:
        """Open a video that is also closed by garbage collection, by the program's exit and by a fatal signal."""
        with ExitStack() as resources:
            # Clean-ups run in the order of registration, so this one comes before the video writer's own.
            resources.enter_context(before_fatal_signal(functools.partial(_lock_until_exit, self._batch)))
            recorder = resources.enter_context(closing(self._open()))
            self._close_recorder = weakref.finalize(self, _close_holding_lock, self._batch, resources.pop_all())
        return recorder

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        """Reset the wrapped env. A video that is being recorded goes on.

        Args:
            seed: As for `VoxelVectorEnv.reset`.
            options: As for `VoxelVectorEnv.reset`.

        Returns:
            `(observations, info)`, from the wrapped env.
        """
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        """Step the wrapped env, and start, extend or finish a video if one is due.

        Args:
            actions: As for `VoxelVectorEnv.step`.

        Returns:
            `(observations, rewards, terminated, truncated, info)`, from the wrapped env.

        Raises:
            OSError: The video cannot be written. The frames so far are kept.
        """
        if self._count % self._every == 0 and self._last_start != self._count and self._batch.started:
            self._last_start = self._count
            self._finish()  # one whose last step was interrupted
            self._recorder = self._start()
            self._capture(self._recorder, None)
        result = self.env.step(actions)
        self._count += 1
        if self._recorder:
            self._capture(self._recorder, self._batch.backend.to_numpy(self._batch.buffers["reward"]))
            if self._count - self._last_start >= self._length:
                self._finish()
        return result

    def _capture(self, recorder: VideoRecorder, rewards: np.ndarray | None) -> None:
        try:
            recorder.capture(rewards)
        except BaseException:
            self._finish()
            raise

    def _finish(self) -> None:
        """Close the open video, if there is one, and add it to `films` if it was saved."""
        recorder, self._recorder = self._recorder, None
        if recorder:
            try:
                self._close_recorder()
            finally:
                if recorder.video.saved:
                    self.films.append(recorder.video.path)

    def close(self, **kwargs: Any) -> None:
        """Finish the video that is being recorded, and close the wrapped env.

        Args:
            **kwargs: Passed to the wrapped env's `close`.
        """
        try:
            self._finish()
        finally:
            super().close(**kwargs)
