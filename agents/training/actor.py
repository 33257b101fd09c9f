"""The playing half of PPO: runs a copy of the network in the worlds, and fills a rollout buffer."""

import copy
import warnings
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .archive import Archive
from .bonus import BONUSES, Bonus
from .config import Config, choice_error
from .cuda_graphs import copier, graphed
from .network import Network, log_probability, sample
from .patience import Patience
from .precision import autocast, has_bfloat16
from .rollout import RolloutEnv


def _storers(pairs: Sequence[tuple[Tensor, Tensor]]) -> list[Callable[[], None]]:
    """Return a function for each step, which copies the second tensor of every pair into that step of the first."""
    buffers, sources = zip(*pairs, strict=True)
    return [copier(rows, sources) for rows in zip(*buffers, strict=True)]


class Actor:
    """Plays rollouts. Call `begin`, then `play` for each step of the horizon, and then `end`.

    Its tensors are allocated once and changed in place, so that CUDA graphs can replay its work.

    Attributes:
        observations: Each sensor's values, in tensors that start with the axes (horizon, agents).
        rollout: The network's other inputs, its outputs and their outcomes, with the same axes. "idle" marks the
            decisions that had no effect, since the agent's episode had already ended.
        first_state: Each agent's recurrent state before the rollout.
        last_values: The value of each agent's observation after the rollout.
        reward_totals: The sums over the rollout of the task's reward and of each of BONUSES.
        mixed_precision: Whether the network runs in bfloat16.
    """

    def __init__(self, config: Config, worlds: RolloutEnv, network: Network) -> None:
        self._config, self._worlds, adapter = config, worlds, worlds.adapter
        self.mixed_precision = config.mixed_precision and has_bfloat16(adapter.device)
        self._source, self._network = network, copy.deepcopy(network).requires_grad_(False)
        if self.mixed_precision:  # or every decision would convert the weights
            for layer in self._network.hidden_layers().values():
                layer.to(torch.bfloat16)
        for name in {*config.stock_items, *config.bonus_items} - set(worlds.envs.content.items):
            raise choice_error("bonus item", name, worlds.envs.content.items)
        self._bonus = Bonus(config, worlds.observations, worlds.earned, worlds.envs.item_names, worlds.members)
        self._patience = Patience(config.patience / config.repeat, adapter.agents, adapter.device)

        def zeros(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(adapter.agents, *shape, dtype=dtype, device=adapter.device)

        self._state, self.first_state, self.last_values = zeros(network.state_size), zeros(network.state_size), zeros()
        self._potentials, actions = self._bonus.potentials(), zeros(len(adapter.heads), dtype=torch.long)
        self.reward_totals = torch.zeros(1 + len(BONUSES), device=adapter.device)
        kept = self._state, actions, worlds.running, self._bonus.targeted, self._bonus.visited
        self._archive = None
        if config.snapshot_restarts and worlds.envs.achievement_names:
            self._archive = Archive(config.snapshot_restarts, worlds, kept, 1 + len(config.curriculum))
        elif config.snapshot_restarts:
            warnings.warn("snapshot_restarts is off, since the task has no achievements.", stacklevel=1)
        # The network's inputs for the next decision, and its outputs from the last.
        self._inputs = {"masks": worlds.masks, "last_actions": actions, "episode_start": ~zeros(dtype=torch.bool)}
        self._outputs = {"actions": actions.clone(), "log_probs": zeros(), "values": zeros()}
        self._rewards = zeros()
        decided = self._inputs | self._outputs | {"idle": worlds.done}
        outcomes = {"rewards": self._rewards, "terminated": worlds.terminated, "done": worlds.done}
        self.observations, self.rollout = (
            {name: rows.new_zeros(config.horizon, *rows.shape) for name, rows in parts.items()}
            for parts in (worlds.observations, decided | outcomes)
        )
        before = [(self.observations[name], rows) for name, rows in worlds.observations.items()]
        before += [(self.rollout[name], rows) for name, rows in decided.items()]
        self._store_decision = _storers(before)
        self._store_outcome = _storers([(self.rollout[name], rows) for name, rows in outcomes.items()])
        self._decide, self._settle, self.end = (
            graphed(work, worlds.uses_graphs) for work in (self._sample_actions, self._settle_step, self._bootstrap)
        )

    def _forward(self) -> tuple[list[Tensor], Tensor, Tensor]:
        """Run the network on the current observations, as a sequence of one step."""
        observations, inputs = (
            {name: rows[None] for name, rows in part.items()} for part in (self._worlds.observations, self._inputs)
        )
        with autocast(self.mixed_precision):
            return self._network(
                observations, inputs["masks"], inputs["last_actions"], self._state, inputs["episode_start"]
            )

    def _sample_actions(self) -> None:
        """Sample each agent's next action into `_outputs`, and advance the recurrent state."""
        heads, values, state = self._forward()
        actions = sample(heads)
        self._state.copy_(state)
        for name, rows in (("actions", actions), ("log_probs", log_probability(heads, actions)), ("values", values)):
            self._outputs[name].copy_(rows[0])
        for name, potential in self._bonus.potentials().items():
            self._potentials[name].copy_(potential)

    def _settle_step(self, rewards: Tensor) -> None:
        """Add the bonuses to the rewards of the decision just played, and set the network's next inputs."""
        config, worlds, inputs, bonus = self._config, self._worlds, self._inputs, self._bonus
        playing = ~worlds.was_done
        starting = inputs["episode_start"] & playing
        bonuses = {name: potential - self._potentials[name] for name, potential in bonus.potentials().items()}
        bonuses |= bonus.novelties(starting, worlds.was_fresh if self._archive else None)
        nothing = torch.zeros_like(rewards)
        parts = torch.stack([rewards, *(bonuses.get(name, nothing) for name in BONUSES)]) * playing
        self.reward_totals += parts.sum(1)
        rewards = rewards + parts[1:].sum(0)
        if config.patience:
            self._patience.update(rewards, starting, worlds.done)
        if self._archive:
            self._archive.note(worlds.was_done)
        self._rewards.copy_(rewards - config.failure_penalty * worlds.failed if config.failure_penalty else rewards)
        inputs["episode_start"].copy_(worlds.was_done)
        inputs["last_actions"].copy_(self._outputs["actions"])

    def _bootstrap(self) -> None:
        self.last_values.copy_(self._forward()[1][0])

    @torch.no_grad()
    def load_weights(self) -> None:
        """Play with the learner's present weights from now on."""
        torch._foreach_copy_(list(self._network.parameters()), list(self._source.parameters()))

    def begin(self) -> None:
        """Start a rollout."""
        starting = self._inputs["episode_start"]
        if self._config.patience:  # the last rollout has bootstrapped these, as for a truncation
            starting |= self._worlds.restart(self._patience.stalled)
        if self._archive:
            self._archive.note(starting)
            restored = self._archive.exchange(self._bonus.achievements.rates)
            for rarity in (self._bonus.achievements, self._bonus.targets):
                rarity.forget(restored & ~starting)
            starting &= ~restored
            self._patience.clear(restored)
        self.reward_totals.zero_()
        self.first_state.copy_(self._state)

    def play(self, step: int) -> None:
        """Make and play one decision, and record it as this step of the rollout."""
        self._decide()
        self._store_decision[step]()
        self._settle(self._worlds.step(self._outputs["actions"])[0])
        self._store_outcome[step]()
