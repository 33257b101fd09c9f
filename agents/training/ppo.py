"""Recurrent PPO: collects a rollout, estimates advantages with GAE, and optimises on minibatches of whole sequences."""

import gc

import torch
from torch import Tensor

from .actor import Actor
from .bonus import BONUSES
from .config import Config
from .cuda_graphs import copy_all, graphed
from .distributed import Ranks
from .network import Network, entropy, log_barrier, log_probability
from .optimiser import Optimiser
from .precision import autocast
from .rollout import RolloutEnv
from .streams import forked, new_stream, on

LOSSES = ("policy_loss", "value_loss", "entropy", "kl", "clipped", "prediction_loss", "grad_norm")
DIAGNOSTICS = ("explained_variance", "weight_norm", "entropy_weight", "value", "advantage", "reward", *BONUSES)
_ONLY_FOR_ADVANTAGES = ("rewards", "terminated", "done")
_ENTROPY_RATE = 0.01  # the entropy's coefficient changes by this fraction in a minibatch, for each nat from its target
_MAX_ENTROPY_FACTOR = 30.0
_MAX_IMPORTANCE = 4.0  # larger importance weights are cut to this, which bounds the variance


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


def advantage_scales(horizon: int, decay: float) -> Tensor:
    """Return the advantage that a constant TD error gives each step of a rollout, over the first step's: (horizon, 1).

    `decay` is discount * gae_lambda. Later steps get less, since GAE's sum stops at the end of the rollout.
    """
    sums = (decay ** torch.arange(horizon)).cumsum(0).flip(0)
    return (sums / sums[0])[:, None]


class Learner:
    """Holds the network and the optimiser, and learns from the rollouts of an `Actor`. Call `update` again and again.

    Its tensors are allocated once and changed in place, so that CUDA graphs can replay its work.

    Attributes:
        rollout: The `Actor.rollout` that is learnt from, with its "advantages" and, with `overlap`, "importance".
        diagnostics: Each of DIAGNOSTICS, for that rollout.
    """

    def __init__(self, config: Config, worlds: RolloutEnv, ranks: Ranks) -> None:
        self.config, self.worlds, self._ranks = config, worlds, ranks
        adapter, device = worlds.adapter, worlds.adapter.device
        self._minibatches = min(config.minibatches, adapter.agents)
        if adapter.agents % self._minibatches:
            raise ValueError(f"minibatches must divide the {adapter.agents:,} agents, unlike {config.minibatches}.")
        if worlds.uses_graphs:  # or an earlier run's graphs could be freed amid this one's, on streams that they share
            gc.collect()
        self.network = Network(adapter.shapes, adapter.heads, config, adapter.block_ids, adapter.privileged).to(device)
        self._actor = actor = Actor(config, worlds, self.network)
        self.optimiser = Optimiser(self.network, config.max_grad_norm, config.weight_decay)
        own = torch.clone if config.overlap else lambda rows: rows  # the actor fills its own while these are read
        self._observations, self.rollout = (
            {name: own(rows) for name, rows in part.items()} for part in (actor.observations, actor.rollout)
        )
        self._first_state, self._last_values = own(actor.first_state), own(actor.last_values)
        self.rollout["advantages"] = torch.zeros_like(self.rollout["values"])
        if config.overlap:
            self.rollout["importance"] = torch.ones_like(self.rollout["values"])
        self._is_ahead = False  # whether `rollout` has yet to be learnt from
        self._streams = [new_stream(device, urgent) for urgent in (True, False)]  # for playing, and for learning
        self._batch = torch.zeros(adapter.agents // self._minibatches, dtype=torch.long, device=device)
        self._first_rows = torch.arange(config.horizon, device=device)[:, None] * adapter.agents
        self._scales = advantage_scales(config.horizon, config.discount * config.gae_lambda).to(device)
        self._losses = torch.zeros(len(LOSSES), device=device)
        self._entropy_factor = torch.ones((), device=device)  # on `entropy_weight`
        self.diagnostics = torch.zeros(len(DIAGNOSTICS), device=device)
        works = self._take_rollout, self._recompute_log_probs, self._minibatch_gradient, self._step
        self._receive, self._correct, self._compute_gradient, self._apply_gradient = (
            graphed(work, worlds.uses_graphs) for work in works
        )

    def _evaluate(self, agents: Tensor) -> tuple[dict[str, Tensor], list[Tensor], Tensor]:
        """Return these agents' part of the rollout, with the heads and the values that the network now gives for it.

        With `prediction_weight`, the first has each decision's "prediction_loss" too.
        """
        chosen = (self._first_rows + agents).flatten()

        def gather(rows: Tensor) -> Tensor:  # on the first axis, a GPU copies a picture in words and not in bytes
            return rows.flatten(0, 1).index_select(0, chosen).unflatten(0, (len(rows), -1))

        observations = {name: gather(rows) for name, rows in self._observations.items()}
        old = {name: gather(rows) for name, rows in self.rollout.items() if name not in _ONLY_FOR_ADVANTAGES}
        inputs = old["masks"], old["last_actions"], self._first_state[agents], old["episode_start"]
        with autocast(self._actor.mixed_precision):
            heads, values, _, hidden = self.network.with_hidden(observations, *inputs)
            if self.config.prediction_weight and (privileged := self.network.privileged):
                rows = {name: part.flatten(0, 1) for name, part in observations.items()}
                old["prediction_loss"] = privileged.prediction_losses(rows, hidden.flatten(0, 1)).view_as(values)
        return old, heads, values

    @torch.no_grad()
    def _take_rollout(self) -> None:
        """Take over the actor's rollout, and compute its advantages."""
        actor = self._actor
        if self.config.overlap:
            copy_all([self.rollout[name] for name in actor.rollout], [*actor.rollout.values()])
            copy_all([*self._observations.values()], [*actor.observations.values()])
            copy_all([self._first_state, self._last_values], [actor.first_state, actor.last_values])
        self._estimate_advantages()
        playing = ~self.rollout["idle"]
        errors = self.rollout["advantages"] * playing
        targets = errors + self.rollout["values"]
        self.diagnostics[0] = 1 - errors.var() / (targets.var() + 1e-12)
        weights = (next(layer.parameters()) for layer in self.network.hidden_layers().values())
        self.diagnostics[1] = torch.stack([one.norm() for one in weights]).norm()
        self.diagnostics[2] = self.config.entropy_weight * self._entropy_factor
        totals = torch.stack([(self.rollout["values"] * playing).sum(), errors.sum()]), actor.reward_totals
        self.diagnostics[3:] = torch.cat(totals) / playing.sum().clamp(min=1)

    @torch.no_grad()
    def _recompute_log_probs(self) -> None:
        """Give a rollout that older weights played the log-probabilities and values of the present ones.

        This is decoupled PPO: the ratio is clipped around the present policy, and an importance weight corrects for the
        one that drew the actions. Clipping around that one would count the last update's change against this one's.
        """
        rollout = self.rollout
        for agents in torch.arange(len(self._first_state), device=self._batch.device).view(self._minibatches, -1):
            old, heads, values = self._evaluate(agents)
            log_probs = log_probability(heads, old["actions"])
            rollout["importance"][:, agents] = (log_probs - old["log_probs"]).exp().clamp(max=_MAX_IMPORTANCE)
            rollout["log_probs"][:, agents], rollout["values"][:, agents] = log_probs, values
        self._estimate_advantages()

    def _estimate_advantages(self) -> None:
        config, rollout = self.config, self.rollout
        rewards = config.reward_scale * rollout["rewards"]
        values = torch.cat([rollout["values"], self._last_values[None]])
        ends = rollout["terminated"], rollout["done"]
        rollout["advantages"].copy_(advantages(rewards, values, *ends, config.discount, config.gae_lambda))

    def _value_errors(self, values: Tensor, old: dict[str, Tensor]) -> Tensor:
        """Return each decision's squared distance from its value target, with shape (steps, agents).

        If all values are too high, plain targets lower a rollout's first ones most. A recurrent critic fits that with a
        state that drifts towards higher values, and the drift goes on in the next rollout. Rescaled targets move all
        steps alike. Their errors are weighted by the same scale, so the gradient at the old values stays the same.
        """
        if self.config.rescale_value_targets:
            return self._scales * (values - (old["values"] + old["advantages"] / self._scales)).square()
        return (values - (old["values"] + old["advantages"])).square()

    def _minibatch_gradient(self) -> None:
        """Compute the gradient of the PPO loss for the agents in `_batch`, and add to the logged losses."""
        config, (old, heads, values) = self.config, self._evaluate(self._batch)
        weights = ~old["idle"] / (~old["idle"]).sum().clamp(min=1)  # idle decisions are left out of the loss

        def mean(values: Tensor) -> Tensor:
            return (values * weights).sum()

        normalised = old["advantages"] - mean(old["advantages"])
        normalised = normalised / (mean(normalised.square()).sqrt() + 1e-8)
        if config.overlap:
            normalised = normalised * old["importance"]
        log_ratio = (log_probability(heads, old["actions"]) - old["log_probs"]).clamp(-20, 20)
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -mean(torch.minimum(ratio * normalised, clipped_ratio * normalised))
        value_loss = mean(self._value_errors(values, old)) / 2
        mean_entropy = mean(entropy(heads))
        self.optimiser.gradient.zero_()
        prediction_loss = mean(old["prediction_loss"]) if "prediction_loss" in old else value_loss.new_zeros(())
        entropy_bonus = config.entropy_weight * self._entropy_factor * mean_entropy
        loss = policy_loss + config.value_weight * value_loss - entropy_bonus
        if config.log_barrier_weight:
            loss = loss + config.log_barrier_weight * mean(log_barrier(heads, old["masks"]))
        (loss + config.prediction_weight * prediction_loss).backward()
        if config.entropy_target:
            shortfall = (config.entropy_target - mean_entropy.detach()).clamp(-1, 1)
            self._entropy_factor.mul_((_ENTROPY_RATE * shortfall).exp()).clamp_(1, _MAX_ENTROPY_FACTOR)
        diagnostics = mean(ratio - 1 - log_ratio), mean((ratio - 1).abs() > config.clip), prediction_loss
        self._losses[:-1] += torch.stack([policy_loss, value_loss, mean_entropy, *diagnostics]).detach()

    def _step(self) -> None:
        """Step the optimiser with the mean of the ranks' gradients, and add its norm to the logs."""
        if self._ranks.count > 1:
            self.optimiser.gradient.div_(self._ranks.count)
        self._losses[-1] += self.optimiser.step()

    def _plan_minibatches(self, learning_rate: float) -> Tensor:
        """Start an update. Return the agents of each minibatch of each epoch, as the rows of a tensor."""
        self.optimiser.learning_rate.fill_(learning_rate)
        self._losses.zero_()
        agents, device = len(self._first_state), self._first_state.device
        orders = [torch.randperm(agents, device=device) for _ in range(self.config.epochs)]
        return torch.cat(orders).view(-1, len(self._batch))

    def _optimise(self, minibatches: Tensor) -> None:
        """Take a step on each of these minibatches."""
        for batch in minibatches:
            self._batch.copy_(batch)
            self._compute_gradient()
            self._ranks.all_reduce_sum(self.optimiser.gradient)
            self._apply_gradient()

    def _play_and_optimise(self, minibatches: Tensor) -> None:
        """Play a rollout with the present weights, while taking a step on each of these minibatches of the last one."""
        actor, (playing, learning) = self._actor, self._streams
        actor.load_weights()
        with forked(self._streams), on(playing):
            if len(minibatches):
                with on(learning):
                    self._correct()
            actor.begin()
            # The launches alternate, since the host would wait if it queued all of one stream's work first.
            for step, share in enumerate(minibatches.tensor_split(self.config.horizon)):
                actor.play(step)
                with on(learning):
                    self._optimise(share)
            actor.end()

    def collect_rollout(self) -> None:
        """Play `horizon` decisions into `rollout`, and compute their advantages."""
        self._play_and_optimise(self._batch[None][:0])
        self._receive()

    def learn(self, learning_rate: float) -> Tensor:
        """Optimise on `rollout` for `epochs` passes. Return the mean of each of LOSSES."""
        minibatches = self._plan_minibatches(learning_rate)
        self._optimise(minibatches)
        return self._losses / len(minibatches)

    def update(self, learning_rate: float) -> tuple[Tensor, Tensor]:
        """Learn from one more rollout. Return the mean of each of LOSSES, and the rollout's `RolloutEnv.take_totals`.

        With `overlap`, the next rollout is played meanwhile, by the weights from before this update.
        """
        if not self._is_ahead:
            self.collect_rollout()
        totals = self.worlds.take_totals()
        if not self.config.overlap:
            return self.learn(learning_rate), totals
        minibatches = self._plan_minibatches(learning_rate)
        self._play_and_optimise(minibatches)
        self._receive()
        self._is_ahead = True
        return self._losses / len(minibatches), totals
