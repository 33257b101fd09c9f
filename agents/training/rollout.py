"""Steps one rank's vector env a decision at a time, and keeps episode statistics on the env's device."""

import functools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

import voxelgym
from voxelgym.api.base_env import OPTION_NAMES, make_config
from voxelgym.ext import Extension
from voxelgym.tasks.env_config import EnvConfig

from .config import Config
from .cuda_graphs import copy_all, graphed
from .env_adapter import EnvAdapter
from .extensions import options_with
from .streams import forked, new_stream, on

_METRICS = ("episodes", "return", "length")


def open_envs(config: Config, device: str, extensions: tuple[Extension, ...] = ()) -> Any:
    """Make the vector env for training. It has the task's own step limit, unless the env options give another."""
    task, options = config.shaped_task(), options_with(config, extensions)
    if hidden := hidden_sensors(config, extensions):
        options["obs"] = [*policy_env_config(config, extensions).sensors, *hidden]
    tasks = [task, *config.curriculum] if config.curriculum else None
    return voxelgym.VoxelVectorEnv(task, config.num_envs, device=device, copy=False, tasks=tasks, **options)


def policy_env_config(config: Config, extensions: tuple[Extension, ...]) -> EnvConfig:
    """Return the config of the env as the policy sees it, without the privileged sensors."""
    options = options_with(config, extensions)
    return make_config(config.shaped_task(), {name: value for name, value in options.items() if name in OPTION_NAMES})


def hidden_sensors(config: Config, extensions: tuple[Extension, ...]) -> list[str]:
    """Return the sensors of `privileged` that are not in the policy's observation anyway."""
    if not config.privileged:
        return []
    own = policy_env_config(config, extensions)
    if own.options.obs in ("flat", "rgb"):
        warnings.warn(f'privileged is off, since obs="{own.options.obs}" is not a dict of sensors.', stacklevel=1)
        return []
    return [name for name in dict.fromkeys(config.privileged) if name not in own.sensors]


class RolloutEnv:
    """A vector env with action repeat and episode statistics.

    After an agent's episode ends, its next decision has no effect: the world resets, or the other agents play on.

    Args:
        envs: The vector env, which is reset here.
        config: The run's settings.
        seeds: Integers that are hashed into the worlds' seeds, so that runs, ranks and resumes get different worlds.
        resumed: Whether to leave each agent's first, shortened episode out of the statistics.

    Attributes:
        done: Bools of shape (agents,): whose episode was over at the end of the last decision.
        was_done: The same, for the decision before it.
        terminated: Bools of shape (agents,): who terminated in the last decision, as opposed to being truncated.
        failed: The same, for those that terminated without success.
        is_fresh: The same, for those whose episode began at the task's own start, and not from a snapshot.
        was_fresh: The same, for the episode that the last decision was part of.
        members: Bools of shape (tasks, agents): who plays `task`, and each task of the curriculum.
        running: The `metrics` of each agent's episode so far.
        earned: Bools of shape (agents, achievements): those earned in the last decision.
        uses_graphs: Whether the work between the env's steps runs as CUDA graphs.
        metrics: The names of the statistics that `take_totals` returns.
    """

    def __init__(self, envs: Any, config: Config, seeds: Sequence[int], resumed: bool = False) -> None:
        hidden = hidden_sensors(config, envs.options["extensions"])
        self.envs, self.adapter, self._repeat = envs, EnvAdapter(envs, config, privileged=hidden), config.repeat
        self.rng = rng = np.random.default_rng(seeds)
        agents = self.adapter.agents
        elapsed = rng.integers(envs.max_episode_steps or 1, size=envs.num_envs)  # staggers the episode ends
        first = rng.integers(voxelgym.TRAIN_SEEDS.stop, size=envs.num_envs).tolist()
        given, info = envs.reset(seed=first, options={"elapsed_steps": elapsed})
        self.observations = {name: rows.clone() for name, rows in self.adapter.observations(given).items()}
        self.masks = self.adapter.masks()
        self._outcomes = [key for key in ("success", "achievements") if key in info]
        self.metrics = [*_METRICS, *["success"] * ("success" in info)]
        self.metrics += [f"achievements/{name}" for name in envs.achievement_names]
        self.done = torch.zeros(agents, dtype=torch.bool, device=self.adapter.device)
        self.running = torch.zeros(agents, len(self.metrics), device=self.adapter.device)
        self._achieved = self.running[:, len(self.metrics) - len(envs.achievement_names) :]
        self.earned = self._achieved.bool()
        self._achieved_before, self._rewards = self._achieved.clone(), torch.zeros_like(self.running[:, 0])
        self.was_done, self.terminated = self.done.clone(), self.done.clone()
        self._counted = torch.full_like(self.done, not resumed)  # short first episodes would skew the logs
        self.failed, self.is_fresh, self.was_fresh = self.done.clone(), ~self.done, ~self.done
        worlds = torch.arange(agents, device=self.adapter.device) // (envs.num_agents or 1)
        tasks = torch.arange(1 + len(config.curriculum), device=self.adapter.device)
        self.members = worlds % len(tasks) == tasks[:, None]
        self._is_logged = self.members[0]  # the logs are of `task` alone
        self._totals = torch.zeros(len(self.metrics), dtype=torch.float64, device=self.adapter.device)
        self.uses_graphs = config.cuda_graphs and self.adapter.device.type == "cuda"
        # The env's step is a graph of its own, which cannot be captured. These are for a decision's first step, and
        # for its later ones.
        self._choose, self._record, self._record_unobserved = (
            [graphed(functools.partial(work, is_first), self.uses_graphs) for is_first in (True, False)]
            for work in (self._step_actions, self._record_step, self._record_step)
        )
        self._skips_frames = envs._batch.config.sensor_set.has_camera and "flow" not in self.observations
        self._finish = graphed(self._finish_decision, self.uses_graphs)
        self._mask_stream = new_stream(self.adapter.device, urgent=True)

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Play one decision. Return each agent's summed reward, and whether it terminated, until the next call.

        `observations`, `masks` and `done` are updated in place. An agent whose episode ends keeps its last observation,
        from which a truncation is bootstrapped. With a camera, only a decision's last step is observed, so an episode
        that ends before that keeps the observation from before the decision.
        """
        adapter = self.adapter
        for step in range(self._repeat):
            chosen = self._choose[step > 0](actions) if self._repeat > 1 else actions
            if self._skips_frames and step < self._repeat - 1:
                self._record_unobserved[step > 0](*self._step_unobserved(chosen))
                continue
            given, *results, info = self.envs.step(adapter.for_env(chosen))
            results += [info[key] for key in self._outcomes]
            results = [*map(adapter.rows, results), *adapter.observations(given).values()]
            if step < self._repeat - 1:
                self._record[step > 0](*results)
        with forked([self._mask_stream]):  # neither the masks nor the statistics fill a GPU
            with on(self._mask_stream):
                self.masks.copy_(adapter.masks())
            self._record[step > 0](*results)
            self._finish()
        return self._rewards, self.terminated

    def _step_unobserved(self, actions: Tensor) -> list[Tensor]:
        """Step the worlds without running the sensors. Return the batch's own buffers of the results."""
        batch = self.envs._batch
        batch.step_unobserved(actions[:, 0].numpy() if batch.backend.on_host else actions[:, 0])
        return [torch.as_tensor(batch.buffers[key]) for key in ("reward", "terminated", "truncated", *self._outcomes)]

    def _step_actions(self, is_first: bool, actions: Tensor) -> Tensor:
        """Return the actions for one env step of a decision. A world may have reset within it, or within the last."""
        if is_first:
            return actions.masked_fill(self.done[:, None], self.adapter.noop)
        return self.adapter.repeat_actions(actions).masked_fill((self.done | self.was_done)[:, None], self.adapter.noop)

    def _record_step(self, is_first: bool, reward: Tensor, terminal: Tensor, truncated: Tensor, *rest: Tensor) -> None:
        """Add one env step to the decision, and to the episodes' statistics. `rest` is the outcomes and the sensors."""
        outcomes, sensors = rest[: len(self._outcomes)], rest[len(self._outcomes) :]
        kept_sensors = list(self.observations.values()) if sensors else []
        if is_first:
            self._achieved_before.copy_(self._achieved)
            copy_all(
                [self.was_done, self._rewards, self.terminated, *kept_sensors],
                [self.done, reward.float(), terminal, *sensors],
            )
            counts = ~self.was_done
            torch.logical_or(terminal, truncated, out=self.done)
        else:
            playing = ~self.done
            for kept, rows in zip(kept_sensors, sensors, strict=True):
                torch.where(playing.view(-1, *[1] * (rows.ndim - 1)), rows, kept, out=kept)
            self._rewards += reward * playing
            self.terminated |= terminal & playing
            counts = playing & ~self.was_done
            self.done |= terminal | truncated
        self.running[:, _METRICS.index("length")].add_(counts)
        if outcomes:
            self.running[:, len(_METRICS) :].masked_fill_(torch.column_stack(outcomes) & counts[:, None], 1.0)

    def _finish_decision(self) -> None:
        """Add the decision to the episodes' statistics."""
        playing = ~self.was_done
        torch.gt(self._achieved, self._achieved_before, out=self.earned)
        self.running[:, _METRICS.index("return")].addcmul_(self._rewards, playing)
        self.was_fresh.copy_(self.is_fresh)
        self.failed.copy_(self.terminated & playing)
        if "success" in self._outcomes:
            self.failed &= self.running[:, len(_METRICS)] == 0
        self._count_episodes(self.done & playing, self.done)

    def restart(self, stuck: Tensor) -> Tensor:
        """Reset each world in which all agents still in play are `stuck`. Return a mask of those worlds' agents."""
        stuck, done = stuck.view(self.envs.num_envs, -1), self.done.view(self.envs.num_envs, -1)
        worlds = (stuck | done).all(1) & ~done.all(1)
        agents = worlds.repeat_interleave(stuck.shape[1])
        if worlds.any():
            given, _ = self.envs.reset(options={"reset_mask": worlds})
            self._take_observations(given, agents)
            self._count_episodes(agents & ~self.done, agents)
            self.done &= ~agents
        return agents

    def _take_observations(self, given: Any, agents: Tensor) -> None:
        """Update the observations of a mask of agents, and the action masks."""
        for name, rows in self.adapter.observations(given).items():
            kept = self.observations[name]
            torch.where(agents.view(-1, *[1] * (rows.ndim - 1)), rows, kept, out=kept)
        self.masks.copy_(self.adapter.masks())

    def take_restored(self, agents: Tensor) -> None:
        """Go on from the snapshots that these agents' worlds now hold. The statistics leave such episodes out."""
        self._take_observations(self.envs._observation(copy=False), agents)
        self._counted &= ~agents
        self.is_fresh &= ~agents

    def _count_episodes(self, ending: Tensor, done: Tensor) -> None:
        """Add the episodes of the `ending` agents to the totals, and clear the statistics of those that are `done`."""
        self.running[:, _METRICS.index("episodes")] = 1.0
        self._totals += (self.running * (ending & self._counted & self._is_logged)[:, None]).sum(0)
        self._counted |= done
        self.is_fresh |= done
        self.running *= ~done[:, None]

    def take_totals(self) -> Tensor:
        """Return each of `metrics`, summed over the agents' episodes that have ended since the last call."""
        totals = self._totals.clone()
        self._totals.zero_()
        return totals
