"""Exploration bonuses (reward shaping). Only the learner sees them: logs and `voxelgym eval` use the task's rewards."""

import warnings
from collections.abc import Mapping

import torch
from torch import Tensor

from .config import Config

_HALF_VALUE_COUNT = 2  # n of an item are worth n / (n + this) of `stock_bonus`
_HEIGHT, _SEA = 10, 64  # field 10 of the `aim` sensor is y / 64 - 1
_DEEPEST = 12  # the y below which descent earns nothing; lava fills the caves just under it
_SENSORS = {"stock_bonus": "inventory", "depth_bonus": "aim"}


class Bonus:
    """Computes the bonuses that the config turns on. The caller updates `observations` and `earned` in place.

    Attributes:
        has_potential: Whether `potential` is ever other than 0.
    """

    def __init__(self, config: Config, observations: Mapping[str, Tensor], earned: Tensor | None = None) -> None:
        for setting, sensor in _SENSORS.items():
            if getattr(config, setting) and sensor not in observations:
                warnings.warn(f"{setting} is off, since obs lacks the sensor {sensor}.", stacklevel=1)
                config = config.updated({setting: 0})
        self._config, self._observations = config, observations
        self.has_potential = bool(config.stock_bonus or config.depth_bonus)
        self._new = torch.zeros(0, 0) if earned is None else earned  # by agent and achievement, in the last decision
        # Exponentially decayed counts, which cover about as many of the latest episodes as there are agents.
        self._episodes, self._earned = (torch.zeros(size, device=self._new.device) for size in (1, self._new.shape[1]))

    def potential(self) -> Tensor | float:
        """Return each agent's shaping potential, from its inventory and depth.

        The bonus is the change in this, so a cycle of states earns nothing.
        """
        config, seen = self._config, self._observations
        potential: Tensor | float = 0.0
        if config.stock_bonus:
            potential += config.stock_bonus * (seen["inventory"] / (seen["inventory"] + _HALF_VALUE_COUNT)).sum(1)
        if config.depth_bonus:
            potential -= config.depth_bonus * (_SEA * seen["aim"][:, _HEIGHT]).clamp(min=_DEEPEST - _SEA)
        return potential

    def rarity_reward(self, starting: Tensor) -> Tensor | float:
        """Update the achievement counts, and return each agent's bonus for the rare ones that it has just earned.

        Args:
            starting: Bools of shape (agents,): whose episodes began with this decision.
        """
        if not self._config.rarity_bonus:
            return 0.0
        kept = torch.exp(-starting.float().mean())
        self._episodes.mul_(kept).add_(starting.sum())
        self._earned.mul_(kept).add_(self._new.sum(0))
        surprise = ((self._episodes + 1) / (self._earned + 1)).log().clamp(min=0)
        return self._config.rarity_bonus * (self._new * surprise).sum(1)
