"""Notices the agents that have stopped getting anywhere, whose worlds are better spent on a new episode."""

import torch
from torch import Tensor

_PROGRESS = 0.1  # of reward: less is a trickle, such as the bonus for yet another cobblestone


class Patience:
    def __init__(self, decisions: float, agents: int, device: torch.device) -> None:
        self._decisions = decisions
        self._gained, self._waited = torch.zeros(2, agents, device=device)  # since each agent's last progress

    def note(self, rewards: Tensor, starting: Tensor, over: Tensor) -> None:
        """Takes a decision's rewards, and the agents whose episodes began with it, or have ended."""
        self._gained = self._gained * ~starting + rewards
        waiting = (self._gained < _PROGRESS) & ~over
        self._gained, self._waited = self._gained * waiting, (self._waited * ~starting + 1) * waiting

    @property
    def run_out(self) -> Tensor:
        return self._waited >= self._decisions
