"""Trains Stable-Baselines3's PPO on Gather, and compares it with the random policy. Needs the [sb3] extra.

python examples/sb3_gather.py --steps 500000 --seed 0
"""

import argparse
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from voxelgym import Block

ENVS = 16
HELD_OUT_SEED = 1_000_000_000


def make_env() -> gym.Env:
    """Return a Gather env with a small voxel observation."""
    return gym.make("voxelgym/Gather-v0", obs=["voxels", "target", "aim"], voxel_size=(5, 9, 9))


class BlockFeatures(BaseFeaturesExtractor):
    """A feature extractor that one-hot encodes block ids, which are categorical, over the four blocks that matter."""

    def __init__(self, space: gym.spaces.Dict, width: int = 64) -> None:
        blocks = torch.tensor([Block.LOG, Block.LEAVES, Block.GRASS, Block.DIRT])
        super().__init__(space, features_dim=width + len(blocks) + 2 + space["aim"].shape[0])
        self.register_buffer("blocks", blocks)
        cells = int(np.prod(space["voxels"].shape))
        self.surroundings = torch.nn.Sequential(torch.nn.Linear(cells * len(blocks), width), torch.nn.ReLU())

    def one_hot(self, ids: torch.Tensor) -> torch.Tensor:
        """Encode ids of shape (batch, ...) as (batch, blocks × ids); any other block is all zeros."""
        return (ids.flatten(1)[:, None] == self.blocks[:, None]).flatten(1).float()

    def forward(self, obs: dict[str, torch.Tensor]) -> torch.Tensor:
        """Return the features of a batch of observations, of shape (batch, features_dim)."""
        block, _kind, distance, _face, progress = obs["target"].split(1, dim=1)
        around = self.surroundings(self.one_hot(obs["voxels"]))
        return torch.cat([around, self.one_hot(block), distance / 4, progress, obs["aim"]], dim=1)


def mean_return(policy: Callable[[Any], Any], episodes: int) -> float:
    """Return a policy's mean return over episodes on held-out seeds."""
    total = 0.0
    with make_env() as env:
        for episode in range(episodes):
            obs, _ = env.reset(seed=HELD_OUT_SEED + episode)
            ended = False
            while not ended:
                obs, reward, terminated, truncated, _ = env.step(policy(obs))
                total, ended = total + reward, terminated or truncated
    return total / episodes


def main() -> None:
    """Train PPO, and print its mean return beside the random policy's."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=500_000, help="training steps (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=100, help="evaluation episodes for each policy")
    args = parser.parse_args()

    torch.set_num_threads(1)  # the network is too small to gain from more
    envs = make_vec_env(make_env, ENVS, seed=args.seed * ENVS)  # env i takes seed + i, so runs must not overlap
    model = PPO(
        "MultiInputPolicy",
        envs,
        policy_kwargs={"features_extractor_class": BlockFeatures, "net_arch": [64]},
        n_steps=128,
        batch_size=256,
        n_epochs=3,
        learning_rate=1e-3,
        gamma=0.95,
        gae_lambda=0.9,
        ent_coef=0.01,
        seed=args.seed * ENVS,
        device="cpu",
        verbose=1,
    )
    model.learn(args.steps, log_interval=20)

    random = mean_return(lambda _: envs.action_space.sample(), args.episodes)
    trained = mean_return(lambda obs: model.predict(obs)[0], args.episodes)
    print(f"Mean return on {args.episodes} held-out worlds: random {random:.2f}, trained {trained:.2f}")


if __name__ == "__main__":
    main()
