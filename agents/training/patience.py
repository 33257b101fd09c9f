"""The `patience` setting: detects agents whose return has stalled, so that their worlds can be restarted early."""

import torch
from torch import Tensor

_PROGRESS = 0.1  # the least reward that counts as progress; the bonus for one more cobblestone is less


class Patience:
    """Counts each agent's decisions since its reward last made progress. `decisions` is the most that are allowed."""

    def __init__(self, decisions: float, agents: int, device: torch.device) -> None:
        self._decisions = decisions
        self._gained, self._waited = torch.zeros(2, agents, device=device)  # since each agent's last progress

    def update(self, rewards: Tensor, starting: Tensor, done: Tensor) -> None:
        """Count one decision, given its rewards and masks of the agents whose episodes began with it or have ended."""
        waiting = (self._gained.mul_(~starting).add_(rewards) < _PROGRESS) & ~done
        self._gained.mul_(waiting)
        self._waited.mul_(~starting).add_(1).mul_(waiting)

    def clear(self, agents: Tensor) -> None:
        """Start the count again for the agents of a mask."""
        self._gained *= ~agents
        self._waited *= ~agents

    @property
    def stalled(self) -> Tensor:
        """Bools of shape (agents,): who has gone without progress for too long."""
        return self._waited >= self._decisions
