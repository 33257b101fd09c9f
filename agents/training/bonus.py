"""Exploration bonuses (reward shaping). Only the learner sees them: `voxelgym eval` and the logged return do not."""

import warnings
from collections.abc import Mapping

import torch
from torch import Tensor

from .config import Config

BONUSES = ("stock_bonus", "depth_bonus", "rarity_bonus", "target_bonus")
_HALF_VALUE_COUNT = 2  # n of an item are worth n / (n + this) of `stock_bonus`
_HEIGHT, _SEA = 10, 64  # field 10 of the `aim` sensor is y / 64 - 1
_DEEPEST = 12  # the y below which descent earns nothing; lava fills the caves just under it
_BLOCK_IDS = 256  # field 0 of the `target` sensor is below this
_SENSORS = {"stock_bonus": "inventory", "depth_bonus": "aim", "target_bonus": "target"}


class Rarity:
    """The fraction of episodes in which each of some events happens, over about one episode for each agent."""

    def __init__(self, events: int, device: torch.device) -> None:
        self._episodes, self._counts = (torch.zeros(size, device=device) for size in (1, events))  # both decay

    def update(self, happened: Tensor, starting: Tensor, counted: Tensor | None) -> None:
        """Count one decision, given bools of shape (agents, events), and whose episodes began with it and count."""
        starting, happened = (
            (starting, happened) if counted is None else (starting & counted, happened & counted[:, None])
        )
        kept = torch.exp(-starting.float().mean())
        self._episodes.mul_(kept).add_(starting.sum())
        self._counts.mul_(kept).add_(happened.sum(0))

    def forget(self, started: Tensor) -> None:
        """Take back the episodes of a mask of agents, which were replaced soon after they began."""
        self._episodes.sub_(started.sum()).clamp_(min=0)

    @property
    def rates(self) -> Tensor:
        """Each event's fraction of the episodes, above 0 and up to 1."""
        return ((self._counts + 1) / (self._episodes + 1)).clamp(max=1)

    def surprise(self, happened: Tensor) -> Tensor:
        """Return each agent's sum of -ln(rate) over the events that have happened to it."""
        return (happened * -self.rates.log()).sum(1)


class Bonus:
    """Computes the bonuses that the config turns on. The caller updates `observations` and `earned` in place.

    Attributes:
        achievements: How rare each achievement is.
        targets: How rare it is to aim at each type of block.
        targeted: Bools of shape (agents, block ids): what each agent has aimed at in this episode, for `target_bonus`.
    """

    def __init__(self, config: Config, observations: Mapping[str, Tensor], earned: Tensor | None = None) -> None:
        for setting, sensor in _SENSORS.items():
            if getattr(config, setting) and sensor not in observations:
                warnings.warn(f"{setting} is off, since obs and privileged lack the sensor {sensor}.", stacklevel=1)
                config = config.updated({setting: 0})
        self._config, self._observations = config, observations
        self._new = torch.zeros(0, 0) if earned is None else earned  # by agent and achievement, in the last decision
        device, ids = self._new.device, _BLOCK_IDS if config.target_bonus else 0
        self.achievements, self.targets = Rarity(self._new.shape[1], device), Rarity(ids, device)
        self.targeted = torch.zeros(len(self._new), ids, dtype=torch.bool, device=device)

    def potentials(self) -> dict[str, Tensor]:
        """Return each agent's shaping potential from its inventory and from its depth, by the name of the bonus.

        The bonus is the change in this, so a cycle of states earns nothing.
        """
        config, seen, potentials = self._config, self._observations, {}
        if config.stock_bonus:
            stock = (seen["inventory"] / (seen["inventory"] + _HALF_VALUE_COUNT)).sum(1)
            potentials["stock_bonus"] = config.stock_bonus * stock
        if config.depth_bonus:
            height = (_SEA * seen["aim"][:, _HEIGHT]).clamp(min=_DEEPEST - _SEA)
            potentials["depth_bonus"] = -config.depth_bonus * height
        return potentials

    def novelties(self, starting: Tensor, counted: Tensor | None = None) -> dict[str, Tensor]:
        """Update the rates, and return each agent's bonuses for what it has just done for the first time, by name.

        Args:
            starting: Bools of shape (agents,): whose episodes began with this decision.
            counted: The same: whose episodes the rates are measured on. The default is all.
        """
        config, bonuses = self._config, {}
        if config.rarity_bonus or config.snapshot_restarts:
            self.achievements.update(self._new, starting, counted)
            bonuses["rarity_bonus"] = config.rarity_bonus * self.achievements.surprise(self._new)
        if config.target_bonus:
            self.targeted &= ~starting[:, None]
            new = self._observations["target"][:, :1] == torch.arange(_BLOCK_IDS, device=starting.device)
            new &= ~self.targeted
            self.targeted |= new
            self.targets.update(new, starting, counted)
            bonuses["target_bonus"] = config.target_bonus * self.targets.surprise(new)
        return bonuses
