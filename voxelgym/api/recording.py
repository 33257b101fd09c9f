"""Films: of a policy in one call, and of a vector env while it trains."""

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
from voxelgym.api.registry import resolve_id
from voxelgym.api.seeds import checked_seed
from voxelgym.api.step_results import by_world, on_host
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.batch.batch import Batch
from voxelgym.batch.locking import synchronized
from voxelgym.errors import check_choice, check_int, choice_error
from voxelgym.files import remove_stale_temporaries, unused_path
from voxelgym.render.mp4 import require_encoder
from voxelgym.render.recorder import VideoOptions, VideoRecorder
from voxelgym.signals import before_fatal_signal, stop_requests
from voxelgym.tasks.env_config import EnvConfig

SECONDS = 20  # of film, unless something else ends it
_FATAL_WAIT_SECONDS = 30  # how long a process that is being killed waits for another thread's step
_UNTIL = ("steps", "end", "success")
_STYLE_KEYS = [field.name for field in dataclasses.fields(VideoOptions)]


def _split_style(options: dict[str, Any]) -> VideoOptions:
    return VideoOptions(**{name: options.pop(name) for name in _STYLE_KEYS if name in options}).checked()


def _step_count(setup: EnvConfig, style: VideoOptions, until: str) -> int:
    usual = round(SECONDS * style.speed * setup.ticks_per_second / setup.options.ticks_per_step)
    return max(usual if until == "steps" else setup.max_steps or usual, 1)


def _film(
    envs: Any, policy: Policy, reel: VideoRecorder, steps: int, seed: int, until: str, progress: Callable[[float], None]
) -> None:
    observations, _ = envs.reset(seed=seed)
    reel.note()
    done = np.zeros(envs.num_envs, bool)
    stops: list[int] = []
    with ExitStack() as stack:
        for step in range(steps):
            if step == 1:  # the first may compile, which Ctrl-C must not wait for
                stops = stack.enter_context(stop_requests())
            observations, *outcome = envs.step(policy(observations))
            reel.note(on_host(outcome[0]).ravel())
            progress((step + 1) / steps)
            if stops:
                raise KeyboardInterrupt(f"{reel.video.path} has the first {reel.video.frames:,} frames.")
            _, ended, info = by_world(*outcome)
            done |= on_host(ended) | (on_host(info.get("success", False)) & (until == "success"))
            if until != "steps" and done.all():
                reel.show_ending()
                break


def record(
    task: str | os.PathLike[str],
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
    """Films a policy to an mp4 or a GIF, as `voxelgym record` does, and returns what that prints.

    `policy` is what `--policy` takes, or a function from a batch of observations to one of actions. The options are
    those of the film (size, fps, speed, camera, hud, overlays, all_agents, draw_with, distance) and of `gym.make_vec`.
    `progress` is told the share of the steps that is done.
    """
    if Path(out).suffix.lower() == ".mp4":
        require_encoder()
    id, style, until = resolve_id(task), _split_style(options), check_choice("until", until, _UNTIL)
    if not (isinstance(policy, str | os.PathLike) or callable(policy)):
        raise ValueError(f'policy must be a name, such as "expert", or a function of observations, not {policy!r}.')
    make_policy = PolicyMaker(lambda envs, seed: policy) if callable(policy) else load_policy(os.fspath(policy))
    seed, steps = checked_seed(seed) or 0, steps if steps is None else check_int("steps", steps, 1, 2**62)
    with closing(gym.make_vec(id, check_int("worlds", worlds, 1, 256), **{**make_policy.options, **options})) as envs:
        if not isinstance(envs.unwrapped, VoxelVectorEnv):
            raise ValueError("record films a native vector env: leave out vectorization_mode.")
        batch, player = envs.unwrapped._batch, make_policy(envs, seed)
        steps = steps or _step_count(batch.setup, style, until)
        with closing(VideoRecorder(batch, range(worlds), out, style)) as reel:
            _film(envs, player, reel, steps, seed, until, progress or (lambda _: None))
    return {"task": id, "seed": seed} | reel.summary()


def _close_holding_lock(batch: Batch, resources: ExitStack) -> None:
    """Close a video once no other thread is in a step: the encoder is not thread-safe."""
    with batch.lock:
        resources.close()


def _lock_until_exit(batch: Batch) -> None:
    """Take the batch's lock and keep it, so that no step runs while a dying process closes its videos."""
    batch.lock.acquire(timeout=_FATAL_WAIT_SECONDS)


@synchronized
class RecordWorlds(VectorWrapper):
    """Films some worlds of a native vector env, on any device: `steps` steps out of every `every`.

    Each film is a grid of those worlds, in `folder`, named for the step at which it began. Between films the wrapper
    only counts. `films` lists the paths of those that are finished. The other options are those of `record`'s film.
    An error in filming ends that film and is raised once. Later steps and films go on.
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
        self._style = _split_style(options)
        for name in options:
            raise choice_error("option", name, _STYLE_KEYS)
        if not self._worlds:
            raise ValueError("worlds must name at least one world.")
        self._every, self._folder = check_int("every", every, 1, 2**62), Path(folder)
        self._length = min(check_int("steps", steps, 1, 2**62), self._every)
        self._format = check_choice("format", format, ("mp4", "gif"))
        self._count, self._last_start = 0, -1
        self.films: list[Path] = []
        self._open().close()  # so that a fault shows now, and not hours into a run
        self._reel: VideoRecorder | None = None

    def _open(self) -> VideoRecorder:
        self._folder.mkdir(parents=True, exist_ok=True)
        remove_stale_temporaries(self._folder, "step-*")
        path = unused_path(self._folder / f"step-{self._count:09d}.{self._format}")
        return VideoRecorder(self._batch, self._worlds, path, self._style)

    def _start(self) -> VideoRecorder:
        """Open a video that is also closed by garbage collection, by the program's exit and by a fatal signal."""
        with ExitStack() as resources:
            # Clean-ups run in the order of registration, so this one comes before the video writer's own.
            resources.enter_context(before_fatal_signal(functools.partial(_lock_until_exit, self._batch)))
            reel = resources.enter_context(closing(self._open()))
            self._close_reel = weakref.finalize(self, _close_holding_lock, self._batch, resources.pop_all())
        return reel

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        if self._count % self._every == 0 and self._last_start != self._count and self._batch.started:
            self._last_start = self._count
            self._finish()  # one whose last step was interrupted
            self._reel = self._start()
            self._note(self._reel, None)
        result = self.env.step(actions)
        self._count += 1
        if self._reel:
            self._note(self._reel, self._batch.backend.to_numpy(self._batch.buffers["reward"]))
            if self._count - self._last_start >= self._length:
                self._finish()
        return result

    def _note(self, reel: VideoRecorder, rewards: np.ndarray | None) -> None:
        try:
            reel.note(rewards)
        except BaseException:
            self._finish()
            raise

    def _finish(self) -> None:
        reel, self._reel = self._reel, None
        if reel:
            try:
                self._close_reel()
            finally:
                if reel.video.saved:
                    self.films.append(reel.video.path)

    def close(self, **kwargs: Any) -> None:
        try:
            self._finish()
        finally:
            super().close(**kwargs)
