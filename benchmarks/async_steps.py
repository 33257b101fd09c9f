"""Measures what `step_async` gains with worlds on the CPU and a learner on a GPU.

A learner acts for two batches in turn, and takes a gradient step on each one's observations. The batches are stepped
with `step`, and then with `step_async`, so that one steps while the learner works on the other. One batch of twice the
size, which halves the learner's calls, is there for comparison.

    python benchmarks/async_steps.py
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from voxelgym.cli.devices import hardware
from voxelgym.host.cores import usable_cores
from voxelgym.terminal import print_table

WORLDS_PER_THREAD = {"flat": 256, "rgb": 32}
WIDTH = 1024


class Learner:
    """A policy with a policy-gradient update: an MLP for "flat" observations, behind a small CNN for "rgb"."""

    def __init__(self, obs: str, actions: int, device: str) -> None:
        layers: list[nn.Module] = []
        for channels in (32, 64, 128) if obs == "rgb" else ():
            layers += [nn.LazyConv2d(channels, 4, 2, 1), nn.ReLU(), nn.LazyConv2d(channels, 3, 1, 1), nn.ReLU()]
        layers += [nn.Flatten(), *(layer for _ in range(3) for layer in (nn.LazyLinear(WIDTH), nn.ReLU()))]
        self.network, self.device = nn.Sequential(*layers, nn.LazyLinear(actions)).to(device), device
        self.optimiser = torch.optim.SGD(self.network.parameters(), 0.0)  # so that the policy, and its cost, stay as is

    def act(self, observations: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        """Return an action for each world, and keep the loss for `learn`."""
        inputs = torch.from_numpy(observations).to(self.device).float() / 255
        logits = self.network(inputs.permute(0, 3, 1, 2) if inputs.ndim == 4 else inputs)
        policy = torch.distributions.Categorical(logits=logits, validate_args=False)
        actions = policy.sample()
        self.loss = -(policy.log_prob(actions) * torch.from_numpy(rewards).to(logits)).mean()
        return actions.cpu().numpy()

    def learn(self) -> None:
        """Take a gradient step on the last batch."""
        self.optimiser.zero_grad()
        self.loss.backward()
        self.optimiser.step()


def make_batch(obs: str, worlds: int, threads: int, seed: int) -> Any:
    """Return a batch of Diamond worlds whose episodes of 1,000 steps end at different times."""
    envs = gym.make_vec("voxelgym/Diamond-v0", worlds, obs=obs, num_threads=threads, max_episode_steps=1000)
    envs.reset(seed=seed, options={"elapsed_steps": np.arange(worlds) * 1000 // worlds})
    return envs


def simulator_alone(batches: list[Any], learner: Learner, more: Callable[[], bool]) -> None:
    """Step one batch with random actions."""
    (envs,), generator = batches, np.random.default_rng()
    while more():
        envs.step(generator.integers(envs.single_action_space.n, size=envs.num_envs))


def synchronous(batches: list[Any], learner: Learner, more: Callable[[], bool]) -> None:
    """Act for each batch and step it, in turn."""
    results = [(envs.observe(), np.zeros(envs.num_envs)) for envs in batches]
    while more():
        for index, envs in enumerate(batches):
            actions = learner.act(*results[index])
            learner.learn()
            results[index] = envs.step(actions)[:2]


def interleaved(batches: list[Any], learner: Learner, more: Callable[[], bool]) -> None:
    """Act for each batch while the other steps."""
    results = [(envs.observe(), np.zeros(envs.num_envs)) for envs in batches]
    while more():
        for index, envs in enumerate(batches):
            envs.step_async(learner.act(*(results[index] or envs.step_wait()[:2])))
            results[index] = ()
            learner.learn()
    for envs in batches:
        envs.step_wait()


def speed(loop: Callable[..., None], batches: list[Any], learner: Learner, seconds: float) -> float:
    """Return the steps a second of a loop, over at least two passes and about this many seconds."""
    started, passes = time.perf_counter(), 0

    def more() -> bool:
        nonlocal passes
        passes += (going_on := passes < 2 or time.perf_counter() - started < seconds)
        return going_on

    loop(batches, learner, more)
    if learner.device != "cpu":
        torch.cuda.synchronize(learner.device)
    return passes * sum(envs.num_envs for envs in batches) / (time.perf_counter() - started)


def measure(obs: str, args: argparse.Namespace) -> list[str]:
    """Return one row of the table, from loops that take turns. The first round warms up, and is left out."""
    worlds = args.worlds or WORLDS_PER_THREAD[obs] * args.threads
    double = [make_batch(obs, 2 * worlds, args.threads, 0)]
    pair = [make_batch(obs, worlds, args.threads, seed) for seed in (0, worlds)]
    async_pair = [make_batch(obs, worlds, max(args.threads - 2, 1), seed) for seed in (0, worlds)]
    learner = Learner(obs, int(pair[0].single_action_space.n), args.learner)
    loops = (simulator_alone, pair[:1]), (synchronous, double), (synchronous, pair), (interleaved, async_pair)
    rounds = [[speed(*loop, learner, args.seconds) for loop in loops] for _ in range(args.rounds + 1)][1:]
    speeds = [f"{statistics.median(column):,.0f}" for column in zip(*rounds, strict=True)]
    return [obs, f"{worlds:,}", *speeds, f"{statistics.median(row[3] / row[2] for row in rounds):.2f}"]


def main() -> None:
    """Print a table of the steps a second of each loop."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--learner", default="cuda", help="the learner's device")
    parser.add_argument("--obs", nargs="+", choices=WORLDS_PER_THREAD, default=list(WORLDS_PER_THREAD))
    parser.add_argument("--threads", type=int, default=usable_cores(), help="the async batches take two fewer")
    parser.add_argument("--worlds", type=int, help="in a batch; the default depends on the threads")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.8, help="for each loop in each round")
    args = parser.parse_args()
    torch.set_num_threads(1)  # its idle threads spin, and would take cores from the worlds
    table = [["obs", "worlds", "no learner", "one double batch", "two, step", "two, step_async", "gain"]]
    table += [measure(obs, args) for obs in args.obs]
    print(f"Worlds: {hardware('cpu')}. Learner: {hardware(args.learner)}.")
    print(f"Steps a second on Diamond, resets included, the median of {args.rounds} rounds.\n")
    print_table(table, figures_from=1)


if __name__ == "__main__":
    main()
