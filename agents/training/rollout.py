"""Steps one rank's vector env a decision at a time, and keeps episode statistics on the env's device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

import voxelgym
from voxelgym.ext import Extension

from .config import Config
from .env_adapter import EnvAdapter
from .extensions import options_with

_METRICS = ("episodes", "return", "length")


def open_envs(config: Config, device: str, extensions: tuple[Extension, ...] = ()) -> Any:
    """Make the vector env for training. It has the task's own step limit, unless the env options give another."""
    options = options_with(config, extensions)
    return voxelgym.VoxelVectorEnv(config.task, config.num_envs, device=device, copy=False, **options)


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
        metrics: The names of the statistics that `take_totals` returns.
    """

    def __init__(self, envs: Any, config: Config, seeds: Sequence[int], resumed: bool = False) -> None:
        self.envs, self.adapter, self._repeat = envs, EnvAdapter(envs, config), config.repeat
        rng, agents = np.random.default_rng(seeds), self.adapter.agents
        elapsed = rng.integers(envs.max_episode_steps or 1, size=envs.num_envs)  # staggers the episode ends
        first = rng.integers(voxelgym.TRAIN_SEEDS.stop, size=envs.num_envs).tolist()
        given, info = envs.reset(seed=first, options={"elapsed_steps": elapsed})
        self.observations = {name: rows.clone() for name, rows in self.adapter.observations(given).items()}
        self.masks = self.adapter.masks()
        self._outcomes = [key for key in ("success", "achievements") if key in info]
        self.metrics = [*_METRICS, *["success"] * ("success" in info)]
        self.metrics += [f"achievements/{name}" for name in envs.achievement_names]
        self.done = torch.zeros(agents, dtype=torch.bool, device=self.adapter.device)
        self._running = torch.zeros(agents, len(self.metrics), device=self.adapter.device)
        self._achieved = self._running[:, len(self.metrics) - len(envs.achievement_names) :]
        self.earned = self._achieved.bool()  # by agent and achievement, in the last decision
        self._counted = torch.full_like(self.done, not resumed)  # short first episodes would skew the logs
        self._totals = torch.zeros(len(self.metrics), dtype=torch.float64, device=self.adapter.device)

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Play one decision. Return each agent's summed reward, and whether it terminated.

        `observations`, `masks` and `done` are updated in place. An agent whose episode ends keeps its last observation,
        from which a truncation is bootstrapped.
        """
        adapter, was_done, achieved = self.adapter, self.done.clone(), self._achieved.clone()
        rewards, terminated = torch.zeros_like(self._running[:, 0]), torch.zeros_like(self.done)
        self.done.zero_()
        for step in range(self._repeat):
            if self._repeat > 1:  # a world may have reset within this decision, or the last
                actions = adapter.repeat_actions(actions) if step else actions
                actions = actions.masked_fill((self.done | was_done)[:, None], adapter.noop)
            given, reward, terminal, truncated, info = self.envs.step(adapter.for_env(actions))
            playing = ~self.done
            for name, rows in adapter.observations(given).items():
                kept = self.observations[name]
                torch.where(playing.view(-1, *[1] * (rows.ndim - 1)), rows, kept, out=kept) if step else kept.copy_(
                    rows
                )
            rewards += adapter.rows(reward) * playing
            terminated |= adapter.rows(terminal) & playing
            self._record_step(info, playing & ~was_done)
            self.done |= adapter.rows(terminal) | adapter.rows(truncated)
        self.earned = self._achieved > achieved
        self._running[:, _METRICS.index("return")] += rewards * ~was_done
        self._count_episodes(self.done & ~was_done, self.done)
        self.masks.copy_(adapter.masks())
        return rewards, terminated

    def restart(self, stuck: Tensor) -> Tensor:
        """Reset each world in which all agents still in play are `stuck`. Return a mask of those worlds' agents."""
        stuck, done = stuck.view(self.envs.num_envs, -1), self.done.view(self.envs.num_envs, -1)
        worlds = (stuck | done).all(1) & ~done.all(1)
        agents = worlds.repeat_interleave(stuck.shape[1])
        if worlds.any():
            given, _ = self.envs.reset(options={"reset_mask": worlds})
            for name, rows in self.adapter.observations(given).items():
                self.observations[name][agents] = rows[agents]
            self.masks.copy_(self.adapter.masks())
            self._count_episodes(agents & ~self.done, agents)
            self.done &= ~agents
        return agents

    def _record_step(self, info: dict[str, Any], playing: Tensor) -> None:
        """Add one env step to the length, success and achievements of the current episodes."""
        self._running[:, _METRICS.index("length")] += playing
        if self._outcomes:
            so_far = self._running[:, len(_METRICS) :]
            now = torch.column_stack([self.adapter.rows(info[key]) for key in self._outcomes])
            so_far.masked_fill_(now & playing[:, None], 1.0)

    def _count_episodes(self, ending: Tensor, done: Tensor) -> None:
        """Add the episodes of the `ending` agents to the totals, and clear the statistics of those that are `done`."""
        self._running[:, _METRICS.index("episodes")] = 1.0
        self._totals += (self._running * (ending & self._counted)[:, None]).sum(0)
        self._counted |= done
        self._running *= ~done[:, None]

    def take_totals(self) -> Tensor:
        """Return each of `metrics`, summed over the agents' episodes that have ended since the last call."""
        totals = self._totals.clone()
        self._totals.zero_()
        return totals
