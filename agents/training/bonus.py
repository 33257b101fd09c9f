"""Exploration bonuses (reward shaping). Only the learner sees them: `voxelgym eval` and the logged return do not."""

import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from .config import Config
from .fields import TARGET_BLOCKS, field

BONUSES = ("stock_bonus", "depth_bonus", "rarity_bonus", "target_bonus", "item_bonus", "visit_bonus")
_HALF_VALUE_COUNT = 2  # n of an item are worth n / (n + this) of `stock_bonus`
_HEIGHT, _SEA = field("aim", "height"), 64  # that field is y / 64 - 1
_BLOCK, _POSITION = field("target", "block"), slice(field("pose", "x"), field("pose", "z") + 1)
_DEEPEST = 12  # the y below which descent earns nothing; lava fills the caves just under it
_VISIT_RANGE = 4  # blocks above and below `visit_height`
# Columns are hashed into a table of flags, so one may be mistaken for visited, and none is ever paid for twice.
_VISIT_FLAGS, _VISIT_STRIDE = 8191, 91  # no two columns of a square of 90 share a flag
_SENSORS = {
    "stock_bonus": "inventory",
    "depth_bonus": "aim",
    "target_bonus": "target",
    "item_bonus": "inventory",
    "visit_bonus": "pose",
}


class Rarity:
    """The fraction of each task's episodes in which each of some events happens, over about one episode for each agent.

    Args:
        events: How many there are.
        members: Bools of shape (tasks, agents): who plays each task.
    """

    def __init__(self, events: int, members: Tensor) -> None:
        self._members = members.float()
        self._tasks, self._agents = self._members.argmax(0), self._members.sum(1, keepdim=True).clamp(min=1)
        self._episodes, self._counts = (self._members.new_zeros(len(members), size) for size in (1, events))  # decaying

    def _by_task(self, flags: Tensor) -> Tensor:
        return self._members @ flags.float()

    def update(self, happened: Tensor, starting: Tensor, counted: Tensor | None) -> None:
        """Count one decision, given bools of shape (agents, events), and whose episodes began with it and count."""
        starting, happened = (
            (starting, happened) if counted is None else (starting & counted, happened & counted[:, None])
        )
        started = self._by_task(starting[:, None])
        kept = torch.exp(-started / self._agents)
        self._episodes.mul_(kept).add_(started)
        self._counts.mul_(kept).add_(self._by_task(happened))

    def forget(self, started: Tensor) -> None:
        """Take back the episodes of a mask of agents, which were replaced soon after they began."""
        self._episodes.sub_(self._by_task(started[:, None])).clamp_(min=0)

    @property
    def rates(self) -> Tensor:
        """The fractions, above 0 and up to 1, with shape (tasks, events)."""
        return ((self._counts + 1) / (self._episodes + 1)).clamp(max=1)

    def surprise(self, happened: Tensor) -> Tensor:
        """Return each agent's sum of -ln(rate) over the events that have happened to it."""
        return (happened * -self.rates.log()[self._tasks]).sum(1)


class Bonus:
    """Computes the bonuses that the config turns on. The caller updates `observations` and `earned` in place.

    `items` names the elements of the inventory, and `members` is as for `Rarity`.

    Attributes:
        achievements: How rare each achievement is.
        targets: How rare it is to aim at each type of block.
        targeted: Bools of shape (agents, block ids): what each agent has aimed at in this episode, for `target_bonus`.
        visited: Bools of shape (agents, flags): the columns that it has been in, for `visit_bonus`.
    """

    def __init__(
        self,
        config: Config,
        observations: Mapping[str, Tensor],
        earned: Tensor | None = None,
        items: Sequence[str | None] = (),
        members: Tensor | None = None,
    ) -> None:
        if config.item_bonus and not config.bonus_items:
            raise ValueError("item_bonus needs bonus_items, such as diamond.")
        for name in (name for name in config.bonus_items if config.item_bonus and name not in items):
            warnings.warn(f"item_bonus is off for {name}, which the task's inventory does not count.", stacklevel=1)
        for setting, sensor in _SENSORS.items():
            if getattr(config, setting) and sensor not in observations:
                warnings.warn(f"{setting} is off, since obs and privileged lack the sensor {sensor}.", stacklevel=1)
                config = config.updated({setting: 0})
        self._config, self._observations = config, observations
        self._new = torch.zeros(0, 0) if earned is None else earned  # by agent and achievement, in the last decision
        device, ids = self._new.device, TARGET_BLOCKS if config.target_bonus else 0
        members = self._new.new_ones(1, len(self._new)) if members is None else members
        self.achievements, self.targets = Rarity(self._new.shape[1], members), Rarity(ids, members)
        self.targeted = torch.zeros(len(self._new), ids, dtype=torch.bool, device=device)
        self.visited = self.targeted.new_zeros(len(self._new), _VISIT_FLAGS if config.visit_bonus else 0)
        self._stocked, self._wanted = (
            torch.tensor([name in names for name in items], device=device)
            for names in (config.stock_items, config.bonus_items)
        )

    def potentials(self) -> dict[str, Tensor]:
        """Return each agent's shaping potential from its inventory and from its depth, by the name of the bonus.

        The bonus is the change in this, so a cycle of states earns nothing.
        """
        config, seen, potentials = self._config, self._observations, {}
        if config.stock_bonus:
            stock = seen["inventory"] * self._stocked if config.stock_items else seen["inventory"]
            potentials["stock_bonus"] = config.stock_bonus * (stock / (stock + _HALF_VALUE_COUNT)).sum(1)
        if config.item_bonus:
            potentials["item_bonus"] = config.item_bonus * (seen["inventory"] * self._wanted).sum(1)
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
            new = self._observations["target"][:, _BLOCK, None] == torch.arange(TARGET_BLOCKS, device=starting.device)
            new &= ~self.targeted
            self.targeted |= new
            self.targets.update(new, starting, counted)
            bonuses["target_bonus"] = config.target_bonus * self.targets.surprise(new)
        if config.visit_bonus:
            bonuses["visit_bonus"] = config.visit_bonus * self._visit(starting)
        return bonuses

    def _visit(self, starting: Tensor) -> Tensor:
        """Mark each agent's column as visited, if it is at a height that counts. Return whose columns were new."""
        x, y, z = self._observations["pose"][:, _POSITION].floor().long().T[..., None]
        height, flag = self._config.visit_height, (x * _VISIT_STRIDE + z) % _VISIT_FLAGS
        self.visited &= ~starting[:, None]
        seen = self.visited.gather(1, flag)
        new = ~seen & ((y - height).abs() <= _VISIT_RANGE) if height else ~seen
        self.visited.scatter_(1, flag, seen | new)
        return new[:, 0]
