"""Trains TorchRL's PPO on the native batch. Needs `pip install torchrl`.

python examples/torchrl_ppo.py --updates 200
"""

import argparse

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import GymWrapper
from torchrl.modules import ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from voxelgym import Block

WORLDS, HORIZON = 64, 32


class Network(nn.Module):
    """An MLP, for the actor or the critic, over the agent's aim and which voxels are logs or are not air."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(2 * 5 * 9 * 9 + 11, 128), nn.Tanh(), nn.Linear(128, outputs))

    def forward(self, voxels: torch.Tensor, aim: torch.Tensor) -> torch.Tensor:
        """Map voxels of shape (..., 5, 9, 9) and aim of shape (..., 11) to (..., outputs)."""
        cells = voxels.flatten(-3)
        return self.layers(torch.cat([cells == Block.LOG, 0.1 * (cells != Block.AIR), aim], dim=-1))


def main() -> None:
    """Alternate rollouts and PPO updates, and print the reward rate after each."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--updates", type=int, default=200)
    args = parser.parse_args()

    torch.set_num_threads(1)  # the network is too small to gain from more
    options = {"obs": ["voxels", "aim"], "voxel_size": (5, 9, 9), "autoreset_mode": "Disabled"}  # TorchRL resets
    native = gym.make_vec("voxelgym/Gather-v0", WORLDS, **options)
    envs = GymWrapper(native, categorical_action_encoding=True)
    envs.set_seed(0)
    logits = TensorDictModule(Network(native.single_action_space.n), ["voxels", "aim"], ["logits"])
    actor = ProbabilisticActor(
        logits, ["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True
    )
    critic = ValueOperator(Network(1), in_keys=["voxels", "aim"])
    advantage, loss = GAE(gamma=0.95, lmbda=0.9, value_network=critic, average_gae=True), ClipPPOLoss(actor, critic)
    optimiser = torch.optim.Adam(loss.parameters(), 1e-3)

    state = envs.reset()
    for update in range(1, args.updates + 1):
        with torch.no_grad():
            steps = []
            for _ in range(HORIZON):
                step, state = envs.step_and_maybe_reset(actor(state))
                steps.append(step)
            batch = advantage(torch.stack(steps, dim=1)).reshape(-1)
        for rows in torch.randperm(len(batch)).repeat(2).split(512):
            losses = loss(batch[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
        print(f"Update {update}: {200 * batch['next', 'reward'].mean():.2f} logs in 200 steps")


if __name__ == "__main__":
    main()
