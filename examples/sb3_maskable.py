"""Trains MaskablePPO on the native batch, with one policy for all of a task's agents. Needs the [sb3] extra.

python examples/sb3_maskable.py --task WoodenPickaxe
python examples/sb3_maskable.py --task Coop
"""

import argparse

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor

from voxelgym.sb3 import VoxelExtractor, VoxelVecEnv


def main() -> None:
    """Train MaskablePPO on the task that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--task", default="WoodenPickaxe")
    parser.add_argument("--steps", type=int, default=200_000)
    args = parser.parse_args()

    torch.set_num_threads(1)  # the network is too small to gain from more
    envs = VecMonitor(VoxelVecEnv(args.task, num_worlds=16, max_episode_steps=500))
    model = MaskablePPO(
        "MultiInputPolicy",
        envs,
        policy_kwargs={"features_extractor_class": VoxelExtractor},
        n_steps=64,
        batch_size=256,
        n_epochs=2,
        learning_rate=1e-3,
        ent_coef=0.01,
        seed=0,
        verbose=1,
    )
    model.learn(args.steps)
    print(f"Trained for {model.num_timesteps:,} steps.")


if __name__ == "__main__":
    main()
