"""Recurrent PPO: collects a rollout, estimates advantages with GAE, and optimises on minibatches of whole sequences."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor

from .bonus import Bonus
from .config import Config
from .cuda_graphs import graphed
from .distributed import Ranks
from .network import Network, entropy, log_probability, sample
from .optimiser import Optimiser
from .patience import Patience
from .precision import has_bfloat16
from .rollout import RolloutEnv

LOSSES = ("policy_loss", "value_loss", "entropy", "kl", "clipped")


def advantages(
    rewards: Tensor, values: Tensor, terminated: Tensor, done: Tensor, discount: float, gae_lambda: float
) -> Tensor:
    """Return generalised advantage estimates (GAE), with shape (steps, agents). `values` has one more step.

    The step after an episode's end holds its last observation, so a truncation bootstraps from the next value like any
    other step. Only a termination does not. No advantage is carried back across the end of an episode.
    """
    td_errors = rewards + discount * values[1:] * ~terminated - values[:-1]
    carried, result = discount * gae_lambda * ~done, td_errors.clone()
    for step in reversed(range(len(td_errors) - 1)):
        result[step].addcmul_(carried[step], result[step + 1])
    return result


class Learner:
    """Holds the network, the optimiser and the rollout buffer. Call `collect_rollout` and `learn` in turn.

    Its tensors are allocated once and changed in place, so that CUDA graphs can replay its work.

    Attributes:
        rollout: Tensors that start with the axes (horizon, agents). "idle" marks the decisions that had no effect,
            since the agent's episode had already ended.
    """

    def __init__(self, config: Config, worlds: RolloutEnv, ranks: Ranks) -> None:
        self.config, self.worlds, self._ranks = config, worlds, ranks
        adapter, device = worlds.adapter, worlds.adapter.device
        self._minibatches = min(config.minibatches, adapter.agents)
        if adapter.agents % self._minibatches:
            raise ValueError(f"minibatches must divide the {adapter.agents:,} agents, unlike {config.minibatches}.")
        self.network = Network(adapter.shapes, adapter.heads, config, adapter.block_ids).to(device)
        self.optimiser = Optimiser(self.network, config.max_grad_norm)
        self._bonus = Bonus(config, worlds.observations)
        self._patience = Patience(config.patience / config.repeat, adapter.agents, device)

        def zeros(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(adapter.agents, *shape, dtype=dtype, device=device)

        # By agent: the network's inputs for the next decision, and its outputs from the last.
        self._state, self._first_state = zeros(config.width), zeros(config.width)
        self._inputs = {"masks": worlds.masks, "last_actions": zeros(len(adapter.heads), dtype=torch.long)}
        self._inputs |= {"episode_start": ~zeros(dtype=torch.bool), "idle": worlds.done}
        self._outputs = {
            "actions": zeros(len(adapter.heads), dtype=torch.long),
            "log_probs": zeros(),
            "values": zeros(),
        }
        outcomes = {"rewards": zeros(), "terminated": worlds.done, "done": worlds.done, "advantages": zeros()}
        # By step and agent.
        self._observations, self.rollout = (
            {name: rows.new_zeros(config.horizon, *rows.shape) for name, rows in parts.items()}
            for parts in (worlds.observations, self._inputs | self._outputs | outcomes)
        )
        self._batch = torch.zeros(adapter.agents // self._minibatches, dtype=torch.long, device=device)
        self._losses = torch.zeros(len(LOSSES), device=device)
        speed_up: Callable[..., Any] = graphed if device.type == "cuda" and config.cuda_graphs else lambda work: work
        functions = self._sample_actions, self._minibatch_gradient, self.optimiser.step
        self._decide, self._compute_gradient, self._optimiser_step = map(speed_up, functions)

    def _forward(self, observations: dict[str, Tensor], inputs: dict[str, Tensor], state: Tensor) -> Any:
        """Run the network, in bfloat16 if that is enabled and the device has it."""
        half = self.config.mixed_precision and has_bfloat16(state.device)
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False) if half else nullcontext():
            return self.network(observations, inputs["masks"], inputs["last_actions"], state, inputs["episode_start"])

    def _forward_current(self) -> Any:
        """Run the network on the current observations, as a sequence of one step."""
        observations, inputs = (
            {name: rows[None] for name, rows in part.items()} for part in (self.worlds.observations, self._inputs)
        )
        return self._forward(observations, inputs, self._state)

    def _sample_actions(self) -> None:
        """Sample each agent's next action into `_outputs`, and advance the recurrent state."""
        heads, values, state = self._forward_current()
        actions = sample(heads)
        self._state.copy_(state)
        for name, rows in (("actions", actions), ("log_probs", log_probability(heads, actions)), ("values", values)):
            self._outputs[name].copy_(rows[0])

    def _act(self) -> tuple[Tensor, Tensor]:
        """Play the sampled actions. Return the rewards, with bonuses, and whether each agent terminated."""
        worlds, inputs, bonus = self.worlds, self._inputs, self._bonus
        starting, potential = inputs["episode_start"] & ~worlds.done, bonus.potential()
        inputs["episode_start"].copy_(worlds.done)
        inputs["last_actions"].copy_(self._outputs["actions"])
        rewards, terminated = worlds.step(self._outputs["actions"])
        bonuses = bonus.potential() - potential + bonus.rarity_reward(starting, worlds.earned)
        rewards += bonuses * ~inputs["episode_start"]
        if self.config.patience:
            self._patience.update(rewards, starting, worlds.done)
        return rewards, terminated

    @torch.no_grad()
    def collect_rollout(self) -> None:
        """Play `horizon` decisions into the rollout buffer, and compute their advantages."""
        config, worlds, rollout, inputs = self.config, self.worlds, self.rollout, self._inputs
        if config.patience:  # the last rollout has bootstrapped these, as for a truncation
            inputs["episode_start"] |= worlds.restart(self._patience.stalled)
        self._first_state.copy_(self._state)
        for step in range(config.horizon):
            self._decide()
            for kept, parts in ((self._observations, worlds.observations), (rollout, inputs | self._outputs)):
                for name, rows in parts.items():
                    kept[name][step] = rows
            rollout["rewards"][step], rollout["terminated"][step] = self._act()
            rollout["done"][step] = worlds.done
        rewards = config.reward_scale * rollout["rewards"]
        values = torch.cat([rollout["values"], self._forward_current()[1]])
        ends = rollout["terminated"], rollout["done"]
        rollout["advantages"].copy_(advantages(rewards, values, *ends, config.discount, config.gae_lambda))

    def _minibatch_gradient(self) -> None:
        """Compute the gradient of the PPO loss for the agents in `_batch`, and add to the logged losses."""
        config, batch = self.config, self._batch
        observations, old = (
            {name: rows[:, batch] for name, rows in part.items()} for part in (self._observations, self.rollout)
        )
        heads, values, _ = self._forward(observations, old, self._first_state[batch])
        weights = ~old["idle"] / (~old["idle"]).sum().clamp(min=1)  # idle decisions are left out of the loss

        def mean(values: Tensor) -> Tensor:
            return (values * weights).sum()

        normalised = old["advantages"] - mean(old["advantages"])
        normalised = normalised / (mean(normalised.square()).sqrt() + 1e-8)
        log_ratio = (log_probability(heads, old["actions"]) - old["log_probs"]).clamp(-20, 20)
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -mean(torch.minimum(ratio * normalised, clipped_ratio * normalised))
        value_loss = mean((values - (old["values"] + old["advantages"])).square()) / 2
        mean_entropy = mean(entropy(heads))
        self.optimiser.gradient.zero_()
        (policy_loss + config.value_weight * value_loss - config.entropy_weight * mean_entropy).backward()
        diagnostics = mean(ratio - 1 - log_ratio), mean((ratio - 1).abs() > config.clip)
        self._losses += torch.stack([policy_loss, value_loss, mean_entropy, *diagnostics]).detach()

    def learn(self, learning_rate: float) -> Tensor:
        """Optimise on the rollout for `epochs` passes. Return the mean of each of LOSSES."""
        config = self.config
        self.optimiser.learning_rate.fill_(learning_rate)
        self._losses.zero_()
        for _ in range(config.epochs):
            for batch in torch.randperm(len(self._state), device=self._state.device).view(self._minibatches, -1):
                self._batch.copy_(batch)
                self._compute_gradient()
                self._ranks.all_reduce_sum(self.optimiser.gradient).div_(self._ranks.count)
                self._optimiser_step()
        return self._losses / (config.epochs * self._minibatches)
