"""The `snapshot_restarts` setting: an archive of the states in which agents earned achievements, to restart from.

Each achievement of each task has a ring buffer of snapshots. Restarts favour the achievements that few episodes earn
from the task's own start, so the archive is used less as the agent gets better.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from voxelgym import TRAIN_SEEDS
from voxelgym.batch.world_slots import WorldSlots
from voxelgym.state.calls import NO_SLOT

from .rollout import RolloutEnv

_WORLDS_PER_SLOT = 16  # an achievement's ring has a slot for this many worlds of the batch,
_LEAST_SLOTS, _MOST_SLOTS = 8, 8192  # with this many at least, and this many at most for all achievements


class Archive:
    """Saves worlds between rollouts, and puts them in place of episodes that have just begun.

    Args:
        share: The most of the new episodes that are replaced.
        worlds: The env. Its task must have achievements.
        kept: The trainer's tensors that belong to an episode, with a row for each agent. They are saved with a world.
        tasks: How many tasks the worlds take in turn. A world restarts only from its own task's snapshots.
    """

    def __init__(self, share: float, worlds: RolloutEnv, kept: Sequence[Tensor], tasks: int) -> None:
        count, achievements = worlds.envs.num_envs, worlds.earned.shape[1]
        self._share, self._worlds, rings = share, worlds, tasks * achievements
        self._tasks = np.arange(count) % tasks  # by world
        self._ring = max(min(count // tasks // _WORLDS_PER_SLOT, _MOST_SLOTS // rings), _LEAST_SLOTS)
        self._slots = WorldSlots(worlds.envs._batch, rings * self._ring)
        self._kept = [rows.view(count, -1) for rows in kept if rows.numel()]
        self._stored = [rows.new_zeros(rings * self._ring, rows.shape[1]) for rows in self._kept]
        self._saves = np.zeros(rings, int)  # so far, by ring
        self._earned, self._is_new = torch.zeros_like(worlds.earned), torch.zeros_like(worlds.done)
        self._random = np.random.default_rng(worlds.rng.integers(2**63))

    def note(self, starting: Tensor) -> None:
        """Note the achievements of the last decision, and the agents of a mask whose episodes start with the next."""
        self._earned.logical_or_(self._worlds.earned).logical_and_(~starting[:, None])
        self._is_new |= starting

    def _by_world(self, rows: Tensor) -> np.ndarray:
        return rows.unflatten(0, (self._worlds.envs.num_envs, -1)).any(1).cpu().numpy()

    def _pairs(self, numbers: np.ndarray) -> tuple[Tensor, Tensor]:
        """Return the worlds that name a slot, and those slots."""
        chosen = np.flatnonzero(numbers != NO_SLOT)
        worlds, slots = torch.as_tensor(np.stack([chosen, numbers[chosen]]), device=self._earned.device)
        return worlds, slots

    def _save(self, earned: np.ndarray, rates: np.ndarray) -> None:
        """Save each world under the rarest achievement that it has newly earned."""
        numbers, rarest = np.full(len(earned), NO_SLOT), np.where(earned, rates[self._tasks], np.inf).argmin(1)
        rings = np.where(earned.any(1), self._tasks * earned.shape[1] + rarest, -1)
        for ring in np.unique(rings[rings >= 0]).tolist():
            chosen = self._random.permutation(np.flatnonzero(rings == ring))[: max(self._ring // 8, 1)]
            numbers[chosen] = ring * self._ring + (self._saves[ring] + np.arange(len(chosen))) % self._ring
            self._saves[ring] += len(chosen)
        if (numbers != NO_SLOT).any():
            self._slots.save(numbers)
            worlds, slots = self._pairs(numbers)
            for stored, rows in zip(self._stored, self._kept, strict=True):
                stored[slots] = rows[worlds]

    def _draw(self, may_restart: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """Return a slot, or NO_SLOT, for each world. A ring that is nearly empty is drawn less, as it lacks variety."""
        filled, numbers = np.minimum(self._saves, self._ring), np.full(len(may_restart), NO_SLOT)
        draws = self._random.random(len(numbers))
        for task, weights in enumerate((1 - rates).clip(0) ** 2 * np.sqrt(filled.reshape(rates.shape) / self._ring)):
            restarting = may_restart & (self._tasks == task) & (draws < self._share * min(weights.sum(), 1))
            if len(chosen := np.flatnonzero(restarting)):
                rings = task * len(weights) + self._random.choice(len(weights), len(chosen), p=weights / weights.sum())
                numbers[chosen] = rings * self._ring + self._random.integers(filled[rings])
        return numbers

    def exchange(self, rates: Tensor) -> Tensor:
        """Save the worlds with new achievements, and restore some that have just started. Return those worlds' agents.

        Args:
            rates: By task and achievement, the fraction of the episodes from the task's own start that earn it.
        """
        playing, host_rates = ~self._by_world(self._worlds.done), rates.double().cpu().numpy()
        self._save(self._by_world(self._earned) & playing[:, None], host_rates)
        numbers = self._draw(self._by_world(self._is_new) & playing, host_rates)
        self._earned.zero_()
        self._is_new.zero_()
        restored = torch.as_tensor(numbers != NO_SLOT, device=rates.device)
        restored = restored.repeat_interleave(len(self._is_new) // len(numbers))
        if (numbers != NO_SLOT).any():
            self._slots.restore(numbers)
            worlds, slots = self._pairs(numbers)
            for stored, rows in zip(self._stored, self._kept, strict=True):
                rows[worlds] = stored[slots]
            self._worlds.take_restored(restored)
            if self._worlds.envs.options["seed_pool"] is None:  # or it would go on to the worlds that its source did
                seeds = self._random.integers(TRAIN_SEEDS.stop, size=len(worlds))
                self._worlds.envs.set_next_seeds(seeds, np.flatnonzero(numbers != NO_SLOT))
        return restored
