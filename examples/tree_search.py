"""Plays Gather with no learning, by a beam search over snapshots, with one world of a batch for each branch.

python examples/tree_search.py --seed 0
"""

import argparse

import gymnasium as gym
import numpy as np

import voxelgym

BRANCHES, BEAM, DEPTH, SEGMENT_STEPS = 256, 16, 3, 8  # a branch is SEGMENT_STEPS random actions


def heuristic(observations: dict[str, np.ndarray]) -> np.ndarray:
    """Return a tie-breaking score for each world: higher near a log block, or near a dropped log."""
    up, forward, right = np.indices((9, 9, 9)) - 4
    closeness = 1 / (1 + np.sqrt(forward**2 + right**2 + (up - 1) ** 2))
    trunk = ((observations["voxels"] == voxelgym.Block.LOG) * closeness).max(axis=(1, 2, 3))
    return 0.1 * trunk + 0.5 * (observations["entities"][..., 6] == voxelgym.Item.LOG).any(axis=1)


def search(envs: gym.vector.VectorEnv, root: voxelgym.Snapshot, random: np.random.Generator) -> np.ndarray:
    """Return the best sequence of DEPTH × SEGMENT_STEPS actions that a beam search finds from `root`."""
    envs.restore(root)
    plans, returns = np.zeros((BRANCHES, 0), int), np.zeros(BRANCHES)
    for _ in range(DEPTH):
        segment = random.integers(envs.single_action_space.n, size=(BRANCHES, SEGMENT_STEPS // 2)).repeat(2, axis=1)
        for actions in segment.T:
            observations, rewards, *_ = envs.step(actions)
            returns += rewards
        kept = np.resize(np.argsort(-returns - heuristic(observations))[:BEAM], BRANCHES)
        plans, returns = np.hstack([plans, segment])[kept], returns[kept]
        envs.restore(envs.snapshot(kept))
    return plans[0]


def main() -> None:
    """Play one episode, searching again after each sequence of actions, and print its return."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()

    env = gym.make("voxelgym/Gather-v0", max_episode_steps=args.steps)
    branches = gym.make_vec("voxelgym/Gather-v0", BRANCHES, max_episode_steps=-1).unwrapped
    env.reset(seed=args.seed)
    random, total, ended = np.random.default_rng(args.seed), 0.0, False
    while not ended:
        for action in search(branches, env.unwrapped.snapshot(), random):
            _, reward, terminated, truncated, _ = env.step(action)
            total, ended = total + reward, terminated or truncated
            if ended:
                break
    print(f"Search collected {total:.0f} logs in {args.steps} steps.")


if __name__ == "__main__":
    main()
