"""The training loop around PPO: the learning rate schedule, logs, checkpoints, videos, stopping and resuming."""

import math
import os
import shlex
import signal
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
import torch

import voxelgym
from voxelgym.files import DISK_FULL, unused_path, write_bytes
from voxelgym.signals import stop_requests

from .checkpoints import CHECKPOINT, POLICY, Checkpoint, Progress, from_bytes, tensors_of
from .config import Config, choice_error, from_toml, read_config
from .distributed import Ranks
from .extensions import options_with, split_extensions
from .logs import Logs, Row, read_rows
from .policy import check_spaces, options_of, spaces_of
from .ppo import DIAGNOSTICS, LOSSES, Learner
from .rollout import RolloutEnv, open_envs, policy_env_config
from .run_dir import (
    CONFIG,
    METRICS,
    TASK,
    VIDEOS,
    check_unused,
    config_bytes,
    config_of_run,
    folder_to_resume,
    is_run,
    keep_copies,
    lacks_last_policy,
    last_checkpoint,
    locked_folder,
    new_folder,
)

Source = str | os.PathLike[str]
Report = Callable[[Row, float], None]  # takes the last row of the logs, and the fraction of the run that is done
_VIDEO_OPTIONS: dict[str, Any] = {
    "size": (270, 480),
    "fps": 20,
    "distance": 48.0,
    "overlays": ["action", "return", "achievements"],
    "until": "end",
}
_VIDEO_STEPS = 300


class Run:
    """One rank's training state: its env, learner and progress. It resumes from `earlier`, if given."""

    def __init__(self, config: Config, ranks: Ranks, envs: Any, earlier: Checkpoint | None) -> None:
        self._config, self._ranks = config, ranks
        self.progress = earlier.progress if earlier else Progress()
        self.progress.hardware = "CPU" if envs.device == "cpu" else torch.cuda.get_device_name(envs.device)
        seeds = [config.seed, ranks.index, self.progress.updates]
        self._worlds = RolloutEnv(envs, config, seeds, earlier is not None)
        for name in set(config.held_actions) - {*Config.held_actions, *envs.action_names}:
            raise choice_error("held action", name, envs.action_names)
        torch.manual_seed(config.seed)  # every rank starts with the same weights
        self.learner = Learner(config, self._worlds, ranks)
        torch.manual_seed(int(np.random.SeedSequence(seeds).generate_state(1, np.uint64)[0]))
        self._spaces = spaces_of(envs, self._worlds.adapter)
        if earlier:
            check_spaces(earlier, self._spaces)
            earlier.restore(self.learner.network, self.learner.optimiser)
        self.names = ["steps", "seconds", "steps_per_second", *self._worlds.metrics, *LOSSES, *DIAGNOSTICS]
        self.names.append("learning_rate")

    @property
    def fraction_done(self) -> float:
        """From 0 to 1: progress towards the limit on steps or on minutes, whichever is nearer."""
        minutes = self._config.minutes or math.inf
        return min(max(self.progress.steps / self._config.steps, self.progress.seconds / 60 / minutes), 1.0)

    def update(self, stops: list[int]) -> tuple[Row, bool]:
        """Collect one rollout and learn from it. Return its row of the logs, and whether any rank got a stop signal."""
        config, ranks, progress, started = self._config, self._ranks, self.progress, time.perf_counter()
        learning_rate = config.learning_rate * (1 - self.fraction_done)
        losses, episode_totals = self.learner.update(learning_rate)
        losses = torch.cat([losses, self.learner.diagnostics])
        statistics = torch.cat([losses / ranks.count, episode_totals]).cpu()
        own = torch.tensor([(time.perf_counter() - started) / ranks.count, len(stops)])
        seconds, stopping, *rest = ranks.all_reduce_sum(
            torch.cat([own, statistics])
        ).tolist()  # all ranks get the same time
        means, (episodes, *totals) = rest[: len(losses)], rest[len(losses) :]
        if not all(map(math.isfinite, means)):
            raise RuntimeError("The loss is no longer finite. Lower learning_rate or reward_scale, and --resume.")
        steps = config.horizon * config.repeat * self._worlds.adapter.agents * ranks.count
        progress.steps, progress.updates = progress.steps + steps, progress.updates + 1
        progress.seconds += seconds
        averages = [total / episodes if episodes else math.nan for total in totals]
        values = progress.steps, progress.seconds, steps / seconds, episodes, *averages, *means, learning_rate
        return dict(zip(self.names, values, strict=True)), stopping > 0

    def save(self, folder: Path) -> None:
        """Write the checkpoint, and then the smaller policy file."""
        envs = self._worlds.envs
        options = options_of(envs) | {"obs": policy_env_config(self._config, envs.options["extensions"]).options.obs}
        for name, optimiser in ((CHECKPOINT, self.learner.optimiser), (POLICY, None)):
            tensors = tensors_of(self.learner.network, optimiser)
            saved = Checkpoint(self._config, self.progress, self._spaces, options, tensors)
            write_bytes(folder / name, saved.to_bytes())

    def record_video(self, folder: Path) -> None:
        """Record the last saved policy. A failure only warns, unless the disk is full, so that training goes on."""
        config, path = self._config, unused_path(folder / VIDEOS / f"step-{self.progress.steps:012d}.mp4")
        envs = self._worlds.envs
        options = _VIDEO_OPTIONS | options_with(config, envs.options["extensions"])
        options |= {"device": envs.device, "seed": voxelgym.TEST_SEEDS[0]}
        options["seed_pool"] = None  # with a pool, the test seed would only seed the draws
        try:
            path.parent.mkdir(exist_ok=True)
            speed = 4 * config.repeat
            voxelgym.record(config.task, path, folder.absolute(), steps=_VIDEO_STEPS * speed, speed=speed, **options)
        except (ImportError, OSError, RuntimeError) as error:
            if getattr(error, "errno", None) in DISK_FULL:
                raise
            warnings.warn(f"No video was made. {error}", stacklevel=1)


def _loop(run: Run, config: Config, logs: Logs | None, report: Report) -> bool:
    """Train until done or stopped, and return whether it stopped early. Only the rank with `logs` writes files."""
    saved_at, stopping = run.progress.seconds, False
    with stop_requests(interrupt_at=3) as stops:  # under torchrun, one press of Ctrl-C comes twice
        while run.fraction_done < 1 and not stopping:
            videos = int(run.fraction_done * config.videos)
            row, stopping = run.update(stops)
            if not logs:
                continue
            logs.add(row)
            report(row, run.fraction_done)
            recording, due = int(run.fraction_done * config.videos) > videos, saved_at + config.checkpoint_seconds
            if recording or stopping or run.fraction_done == 1 or run.progress.seconds >= due:
                saved_at = run.progress.seconds
                run.save(logs.folder)
                logs.draw()
            if recording and not stopping:
                try:
                    run.record_video(logs.folder)
                except KeyboardInterrupt:
                    stops.append(signal.SIGINT)
    if logs:
        logs.flush()
    return stopping and run.fraction_done < 1


def _summary(run: Run, rows: list[Row]) -> dict[str, Any]:
    """Return the run's totals, and the means of the episodes that ended in its last tenth."""
    late = [row for row in rows if row["steps"] > 0.9 * run.progress.steps and row["episodes"]]
    episodes = sum(row["episodes"] for row in late)
    means = {
        key: sum(row[name] * row["episodes"] for row in late) / episodes if late and name in run.names else None
        for key, name in (("mean_return", "return"), ("success_rate", "success"))
    }
    speed = run.progress.steps / run.progress.seconds
    size = sum(parameter.numel() for parameter in run.learner.network.parameters())
    return vars(run.progress) | {"steps_per_second": speed, "parameters": size, "episodes": int(episodes)} | means


def _earlier_run(source: Source, out: Path | None, stack: ExitStack) -> Path | None:
    """Find and lock the folder of the run to resume. If there is none, warn and return None."""
    folder = out or folder_to_resume(source)
    if folder is None or not is_run(folder):
        warnings.warn(f"There is no run to resume{f' in {out}' if out else ''}: starting one.", stacklevel=1)
        return None
    stack.enter_context(locked_folder(folder))
    return folder


def _new_run(source: Source, out: Path | None, stack: ExitStack) -> Path:
    """Make and lock the folder of a new run."""
    folder = out or new_folder(source)
    stack.enter_context(locked_folder(folder))
    check_unused(folder)
    return folder


def _final_config(source: Source, resumed: Path | None, changes: Mapping[str, Any]) -> Config:
    """Return the config of the resumed run, or else that of `source`, with the user's changes."""
    return (config_of_run(resumed) if resumed else read_config(source)).with_flags(changes).with_absolute_paths(Path())


def _with_fitting_minibatches(config: Config, agents: int) -> Config:
    """Return the config with the most minibatches, up to its own, that divide the agents."""
    if agents <= config.minibatches:
        return config
    return config.updated({"minibatches": max(n for n in range(1, config.minibatches + 1) if agents % n == 0)})


def _open_logs(run: Run, config: Config, folder: Path, title: str, earlier: Checkpoint | None) -> Logs:
    """Write a run's config and start its logs. Files from before that will change are checked and copied first."""
    rows, finished = read_rows(folder, run.names, run.progress.steps), run.fraction_done == 1
    save_again = earlier is not None and finished and lacks_last_policy(folder, earlier)
    keep_copies(folder, [CONFIG, TASK, METRICS, *[POLICY] * (save_again or not finished)])
    write_bytes(folder / CONFIG, config_bytes(config))
    if isinstance(config.task, dict):  # the commands take a file
        write_bytes(folder / TASK, tomli_w.dumps(config.task).encode())
    logs = Logs(folder, title, run.names, rows, run.progress.steps)
    if save_again:
        run.save(folder)
        logs.draw()
    return logs


def train(source: Source, out: Path | None, resume: bool, changes: Mapping[str, Any], report: Report) -> dict[str, Any]:
    """Start or resume a run, and return its summary. `voxelgym_agents.train` documents the arguments."""
    changes, extensions = split_extensions(changes)
    with ExitStack() as stack:
        ranks = stack.enter_context(closing(Ranks()))
        folder = _earlier_run(source, out, stack) if resume and ranks.is_leader else None
        if ranks.is_leader and out and not folder:
            check_unused(out)
        config = from_toml(ranks.broadcast(lambda: _final_config(source, folder, changes).to_toml()))
        envs = stack.enter_context(closing(open_envs(config, ranks.own_device(config.device), extensions)))
        if "num_envs" in changes and "minibatches" not in changes:
            config = _with_fitting_minibatches(config, envs.num_envs * (envs.num_agents or 1))
        if envs.device != "cpu":
            torch.cuda.set_device(envs.device)
        data = ranks.broadcast(lambda: last_checkpoint(folder) if folder else b"")
        earlier = from_bytes(data, Path(folder or "", CHECKPOINT)) if data else None
        run, logs = Run(config, ranks, envs, earlier), None
        if ranks.is_leader:
            folder = folder or _new_run(source, out, stack)
            logs = _open_logs(run, config, folder, envs.task_ids[0], earlier)
            if run.fraction_done == 1:
                warnings.warn(f"{folder} has finished. To train on, give more --steps or --minutes.", stacklevel=1)
        if _loop(run, config, logs, report):
            advice = f"Saved at step {run.progress.steps:,}. To go on, add: --resume --out {shlex.quote(str(folder))}"
            raise KeyboardInterrupt(advice * ranks.is_leader)
        task = str(Path(folder or "", TASK)) if isinstance(config.task, dict) else config.task
        about = {"task": task, "out": str(folder), "device": envs.device, "rank": ranks.index}
        return about | {"ranks": ranks.count} | _summary(run, logs.rows if logs else [])
