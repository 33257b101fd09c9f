"""Exploration bonuses. Only the learner sees them: the logs and `voxelgym eval` count the task's own rewards."""

import warnings
from collections.abc import Mapping

import torch
from torch import Tensor

from .config import Config

_HALF_STOCK = 2  # this many of an item are worth half of the most that any number can be
_HEIGHT, _SEA = 10, 64  # that field of `aim` is y / 64 - 1
_DEEPEST = 12  # the y below which descent earns nothing; lava fills the caves just under it
_SENSORS = {"stock_bonus": "inventory", "depth_bonus": "aim"}


class Bonus:
    def __init__(self, config: Config, observations: Mapping[str, Tensor]) -> None:
        """The observations change in place."""
        for setting, sensor in _SENSORS.items():
            if getattr(config, setting) and sensor not in observations:
                warnings.warn(f"{setting} is off, since obs lacks the sensor {sensor}.", stacklevel=1)
                config = config.updated({setting: 0})
        self._config, self._seen = config, observations
        # Counts that fade, so that they cover about as many of the latest episodes as there are agents.
        self._episodes: Tensor | float = 0.0
        self._earned: Tensor | float = 0.0

    def worth(self) -> Tensor | float:
        """Of each agent's stock and depth. A rise is paid and a fall is charged, so no loop earns anything."""
        config, seen = self._config, self._seen
        worth: Tensor | float = 0.0
        if config.stock_bonus:
            worth += config.stock_bonus * (seen["inventory"] / (seen["inventory"] + _HALF_STOCK)).sum(1)
        if config.depth_bonus:
            worth -= config.depth_bonus * (_SEA * seen["aim"][:, _HEIGHT]).clamp(min=_DEEPEST - _SEA)
        return worth

    def for_rarity(self, starting: Tensor, earned: Tensor) -> Tensor | float:
        """Takes the agents whose episodes began with this decision, and the achievements that each earned in it."""
        if not self._config.rarity_bonus:
            return 0.0
        kept = torch.exp(-starting.float().mean())
        self._episodes, self._earned = kept * self._episodes + starting.sum(), kept * self._earned + earned.sum(0)
        surprise = ((self._episodes + 1) / (self._earned + 1)).log().clamp(min=0)
        return self._config.rarity_bonus * (earned * surprise).sum(1)
