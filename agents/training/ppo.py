"""Recurrent PPO: play for a while, judge each decision, and then learn from whole sequences of them."""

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
from .rollout import Worlds

LOSSES = ("policy_loss", "value_loss", "entropy", "kl", "clipped")


def advantages(
    rewards: Tensor, values: Tensor, terminated: Tensor, over: Tensor, discount: float, fade: float
) -> Tensor:
    """Generalised advantage estimation, by step and agent. `values` has one more step than the others.

    The step after an episode's end has its last observation, so a time limit bootstraps from the next value like any
    other step. Only a termination does not. Neither takes credit for the next episode.
    """
    errors = rewards + discount * values[1:] * ~terminated - values[:-1]
    carried, result = discount * fade * ~over, errors.clone()
    for step in reversed(range(len(errors) - 1)):
        result[step].addcmul_(carried[step], result[step + 1])
    return result


class Learner:
    """Its tensors are made once and changed in place, which is what lets CUDA graphs replay its work."""

    def __init__(self, config: Config, worlds: Worlds, ranks: Ranks) -> None:
        self.config, self.worlds, self._ranks = config, worlds, ranks
        interface, device = worlds.interface, worlds.interface.device
        self._minibatches = min(config.minibatches, interface.agents)
        if interface.agents % self._minibatches:
            raise ValueError(f"minibatches must divide the {interface.agents:,} agents, unlike {config.minibatches}.")
        self.network = Network(interface.shapes, interface.heads, config).to(device)
        self.optimiser = Optimiser(self.network, config.max_grad_norm)
        self._bonus = Bonus(config, worlds.observations)
        self._patience = Patience(config.patience / config.repeat, interface.agents, device)

        def zeros(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(interface.agents, *shape, dtype=dtype, device=device)

        # By agent: what the network is given for the next decision, and what it gave for the last.
        self._state, self._first_state = zeros(config.width), zeros(config.width)
        self._given = {"masks": worlds.masks, "last_actions": zeros(len(interface.heads), dtype=torch.long)}
        self._given |= {"fresh": ~zeros(dtype=torch.bool), "idle": worlds.over}
        self._chosen = {
            "actions": zeros(len(interface.heads), dtype=torch.long),
            "log_probs": zeros(),
            "values": zeros(),
        }
        outcomes = {"rewards": zeros(), "terminated": worlds.over, "over": worlds.over, "advantages": zeros()}
        # By step and agent.
        self._seen, self.rollout = (
            {name: rows.new_zeros(config.horizon, *rows.shape) for name, rows in parts.items()}
            for parts in (worlds.observations, self._given | self._chosen | outcomes)
        )
        self._batch = torch.zeros(interface.agents // self._minibatches, dtype=torch.long, device=device)
        self._losses = torch.zeros(len(LOSSES), device=device)
        speed_up: Callable[..., Any] = graphed if device.type == "cuda" and config.cuda_graphs else lambda work: work
        works = self._decision, self._minibatch_gradient, self.optimiser.step
        self._decide, self._find_gradient, self._descend = map(speed_up, works)

    def _think(self, seen: dict[str, Tensor], given: dict[str, Tensor], state: Tensor) -> Any:
        half = self.config.mixed_precision and has_bfloat16(state.device)
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False) if half else nullcontext():
            return self.network(seen, given["masks"], given["last_actions"], state, given["fresh"])

    def _think_now(self) -> Any:
        seen, given = (
            {name: rows[None] for name, rows in part.items()} for part in (self.worlds.observations, self._given)
        )
        return self._think(seen, given, self._state)

    def _decision(self) -> None:
        heads, values, state = self._think_now()
        actions = sample(heads)
        self._state.copy_(state)
        for name, rows in (("actions", actions), ("log_probs", log_probability(heads, actions)), ("values", values)):
            self._chosen[name].copy_(rows[0])

    def _act(self) -> tuple[Tensor, Tensor]:
        """Plays what was decided. Returns the rewards, with bonuses, and whether each agent terminated."""
        worlds, given, bonus = self.worlds, self._given, self._bonus
        starting, worth = given["fresh"] & ~worlds.over, bonus.worth()
        given["fresh"].copy_(worlds.over)
        given["last_actions"].copy_(self._chosen["actions"])
        rewards, terminated = worlds.step(self._chosen["actions"])
        rewards += (bonus.worth() - worth + bonus.for_rarity(starting, worlds.earned)) * ~given["fresh"]
        if self.config.patience:
            self._patience.note(rewards, starting, worlds.over)
        return rewards, terminated

    @torch.no_grad()
    def play(self) -> None:
        """Fills the rollout."""
        config, worlds, rollout, given = self.config, self.worlds, self.rollout, self._given
        if config.patience:  # the last rollout has bootstrapped from where they stood, as at a time limit
            given["fresh"] |= worlds.restart(self._patience.run_out)
        self._first_state.copy_(self._state)
        for step in range(config.horizon):
            self._decide()
            for kept, parts in ((self._seen, worlds.observations), (rollout, given | self._chosen)):
                for name, rows in parts.items():
                    kept[name][step] = rows
            rollout["rewards"][step], rollout["terminated"][step] = self._act()
            rollout["over"][step] = worlds.over
        rewards, values = config.reward_scale * rollout["rewards"], torch.cat([rollout["values"], self._think_now()[1]])
        ends = rollout["terminated"], rollout["over"]
        rollout["advantages"].copy_(advantages(rewards, values, *ends, config.discount, config.gae_lambda))

    def _minibatch_gradient(self) -> None:
        config, batch = self.config, self._batch
        seen, old = ({name: rows[:, batch] for name, rows in part.items()} for part in (self._seen, self.rollout))
        heads, values, _ = self._think(seen, old, self._first_state[batch])
        weights = ~old["idle"] / (~old["idle"]).sum().clamp(min=1)  # a decision that did nothing teaches nothing

        def mean(values: Tensor) -> Tensor:
            return (values * weights).sum()

        gains = old["advantages"] - mean(old["advantages"])
        gains = gains / (mean(gains.square()).sqrt() + 1e-8)
        change = (log_probability(heads, old["actions"]) - old["log_probs"]).clamp(-20, 20)
        ratio = change.exp()
        policy_loss = -mean(torch.minimum(ratio * gains, ratio.clamp(1 - config.clip, 1 + config.clip) * gains))
        value_loss = mean((values - (old["values"] + old["advantages"])).square()) / 2
        variety = mean(entropy(heads))
        self.optimiser.gradient.zero_()
        (policy_loss + config.value_weight * value_loss - config.entropy_weight * variety).backward()
        drift = mean(ratio - 1 - change), mean((ratio - 1).abs() > config.clip)
        self._losses += torch.stack([policy_loss, value_loss, variety, *drift]).detach()

    def learn(self, learning_rate: float) -> Tensor:
        """From the rollout. Returns the mean of each of LOSSES."""
        config = self.config
        self.optimiser.learning_rate.fill_(learning_rate)
        self._losses.zero_()
        for _ in range(config.epochs):
            for batch in torch.randperm(len(self._state), device=self._state.device).view(self._minibatches, -1):
                self._batch.copy_(batch)
                self._find_gradient()
                self._ranks.total(self.optimiser.gradient).div_(self._ranks.count)
                self._descend()
        return self._losses / (config.epochs * self._minibatches)
