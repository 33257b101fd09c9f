"""One rank's worlds: steps them a decision at a time, and keeps count of their episodes without leaving the device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

import voxelgym

from .config import Config
from .env_adapter import Interface

_MEASURES = ("episodes", "return", "length")


def open_envs(config: Config, device: str) -> Any:
    """The task's own step limit holds unless the env's options give another."""
    return voxelgym.VoxelVectorEnv(config.task, config.num_envs, device=device, copy=False, **config.env)


class Worlds:
    """After an agent's episode ends, its next decision does nothing: the world resets, or its team plays on."""

    def __init__(self, envs: Any, config: Config, seeds: Sequence[int], resumed: bool = False) -> None:
        """`seeds` are mixed, so that no two runs, ranks or resumptions share a world."""
        self.envs, self.interface, self._repeat = envs, Interface(envs, config), config.repeat
        chance, agents = np.random.default_rng(seeds), self.interface.agents
        elapsed = chance.integers(envs.max_episode_steps or 1, size=envs.num_envs)  # or all would end, and age, in step
        first = chance.integers(voxelgym.TRAIN_SEEDS.stop, size=envs.num_envs).tolist()
        given, info = envs.reset(seed=first, options={"elapsed_steps": elapsed})
        self.observations = {name: rows.clone() for name, rows in self.interface.observations(given).items()}
        self.masks = self.interface.masks()
        self._outcomes = [key for key in ("success", "achievements") if key in info]
        self.measures = [*_MEASURES, *["success"] * ("success" in info)]
        self.measures += [f"achievements/{name}" for name in envs.achievement_names]
        self.over = torch.zeros(agents, dtype=torch.bool, device=self.interface.device)  # since the last decision
        self._running = torch.zeros(agents, len(self.measures), device=self.interface.device)
        self._achieved = self._running[:, len(self.measures) - len(envs.achievement_names) :]
        self.earned = self._achieved.bool()  # by agent and achievement, in the last decision
        self._counted = torch.full_like(self.over, not resumed)  # short first episodes would look like a collapse
        self._totals = torch.zeros(len(self.measures), dtype=torch.float64, device=self.interface.device)

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the rewards, and whether each agent terminated. `observations`, `masks` and `over` change in place.

        An agent whose episode ends keeps its last observation, from which a time limit is bootstrapped.
        """
        interface, was_over, achieved = self.interface, self.over.clone(), self._achieved.clone()
        rewards, terminated = torch.zeros_like(self._running[:, 0]), torch.zeros_like(self.over)
        self.over.zero_()
        for step in range(self._repeat):
            if self._repeat > 1:  # a world may have reset within this decision, or the last
                actions = interface.sequels(actions) if step else actions
                actions = actions.masked_fill((self.over | was_over)[:, None], interface.noop)
            given, reward, died, cut, info = self.envs.step(interface.for_env(actions))
            playing = ~self.over
            for name, rows in interface.observations(given).items():
                kept = self.observations[name]
                torch.where(playing.view(-1, *[1] * (rows.ndim - 1)), rows, kept, out=kept) if step else kept.copy_(
                    rows
                )
            rewards += interface.rows(reward) * playing
            terminated |= interface.rows(died) & playing
            self._note(info, playing & ~was_over)
            self.over |= interface.rows(died) | interface.rows(cut)
        self.earned = self._achieved > achieved
        self._running[:, _MEASURES.index("return")] += rewards * ~was_over
        self._count_episodes(self.over & ~was_over, self.over)
        self.masks.copy_(interface.masks())
        return rewards, terminated

    def restart(self, stuck: Tensor) -> Tensor:
        """Starts a new episode in each world where all who still play are stuck. Returns the agents of those worlds."""
        stuck, over = stuck.view(self.envs.num_envs, -1), self.over.view(self.envs.num_envs, -1)
        worlds = (stuck | over).all(1) & ~over.all(1)
        agents = worlds.repeat_interleave(stuck.shape[1])
        if worlds.any():
            given, _ = self.envs.reset(options={"reset_mask": worlds})
            for name, rows in self.interface.observations(given).items():
                self.observations[name][agents] = rows[agents]
            self.masks.copy_(self.interface.masks())
            self._count_episodes(agents & ~self.over, agents)
            self.over &= ~agents
        return agents

    def _note(self, info: dict[str, Any], playing: Tensor) -> None:
        self._running[:, _MEASURES.index("length")] += playing
        if self._outcomes:
            so_far = self._running[:, len(_MEASURES) :]
            now = torch.column_stack([self.interface.rows(info[key]) for key in self._outcomes])
            so_far.masked_fill_(now & playing[:, None], 1.0)

    def _count_episodes(self, ending: Tensor, over: Tensor) -> None:
        self._running[:, _MEASURES.index("episodes")] = 1.0
        self._totals += (self._running * (ending & self._counted)[:, None]).sum(0)
        self._counted |= over
        self._running *= ~over[:, None]

    def take_totals(self) -> Tensor:
        """Each of `measures`, summed over the agents' episodes that have ended since the last call."""
        totals = self._totals.clone()
        self._totals.zero_()
        return totals
