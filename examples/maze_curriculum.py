"""A curriculum of mazes: each gains walls when the agent solves it, and loses some when the agent fails.

python examples/maze_curriculum.py --steps 1500
"""

import argparse
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

from voxelgym import Block

WORLDS, SIDE, MAX_STEPS = 128, 11, 50  # a maze is SIDE × SIDE tiles, each 2 × 2 blocks, with its goal in the middle
TILES = np.argwhere(np.ones((SIDE, 1, SIDE))) - [SIDE // 2, 0, SIDE // 2]  # the (x, 0, z) of each, from the goal
CORNERS, INNER = 2 * TILES + [0, 64, 0], abs(TILES).max(1) < SIDE // 2
ADJACENT = (abs(TILES[:, None] - TILES).sum(2) == 1).astype(np.float32)
WALL = np.argwhere(np.ones((2, 2, 2)))  # the blocks of a tile of wall, from its corner
GOAL = np.argwhere(np.ones((2, 1, 2))) + np.array([0, 63, 0])  # the floor of the middle tile
MOVES = ["forward", "back", "left", "right"]  # a step of 8 ticks ends on the next tile
FEATURES = ["towards the goal", "into a wall", "earlier visits"]  # all that the agent knows of a move
OPTIONS = {"terrain": "flat", "mobs": False, "obs": ["voxels", "compass", "pose"], "ticks_per_step": 8}


def distances(walls: np.ndarray) -> np.ndarray:
    """Return each tile's distance from the goal, in moves, or -1 where there is no route."""
    found, moves = np.tile(np.where(TILES.any(1), -1, 0), (len(walls), 1)), 0
    while (front := found == moves).any():
        moves += 1
        found[(front @ ADJACENT > 0) & ~walls & (found < 0)] = moves
    return found


class Mazes:
    """A maze for each world, as `walls[world, tile]`. They start as empty rooms."""

    def __init__(self, seed: int) -> None:
        self.walls, self.random = np.tile(~INNER, (WORLDS, 1)), np.random.default_rng(seed)

    def mutate(self, worlds: np.ndarray, solved: np.ndarray) -> None:
        """Wall in a random tile of each solved maze, unless that shortens its route. Clear a tile of each other."""
        old, new = self.walls[worlds], self.walls[worlds]
        new[np.arange(len(worlds)), self.random.choice(np.flatnonzero(INNER & TILES.any(1)), len(worlds))] = solved
        kept = ~solved | (distances(new).max(1) >= distances(old).max(1))
        self.walls[worlds[kept]] = new[kept]

    def build(self, envs: gym.vector.VectorEnv, indices: np.ndarray) -> None:
        """Build the mazes of the worlds that have restarted, and put each player on the tile farthest from the goal."""
        maze, tile = np.nonzero(self.walls[indices])
        envs.set_blocks(indices[maze].repeat(len(WALL)), (CORNERS[tile, None] + WALL).reshape(-1, 3), "planks")
        envs.set_blocks(indices.repeat(len(GOAL)), np.tile(GOAL, (len(indices), 1)), "gold_block")
        envs.teleport(indices, CORNERS[distances(self.walls[indices]).argmax(1)] + [1, 0, 1])


def make_envs(mazes: Mazes, **options: object) -> gym.vector.VectorEnv:
    """Return a batch that plays these mazes. An episode terminates when the player steps on the gold."""
    options |= {"on_reset": mazes.build, "terminate_fn": lambda events: events.reached[:, Block.GOLD_BLOCK] > 0}
    return gym.make_vec("voxelgym/Sandbox-v0", WORLDS, max_episode_steps=MAX_STEPS, **OPTIONS, **options)


def features_of(observations: dict[str, np.ndarray], visits: np.ndarray) -> np.ndarray:
    """Return the FEATURES of each world's moves, as (worlds, moves, features). It adds to `visits[world, tile]`."""
    x, _, z = observations["pose"][:, :3].T // 2 + SIDE // 2
    worlds, tiles = np.arange(WORLDS), (x * SIDE + z).astype(int)
    visits[worlds, tiles] += 1
    right, forward = observations["compass"][:, [1, 3]].T
    towards_goal = np.stack([forward, -forward, -right, right], axis=1)
    blocked = observations["voxels"][:, 4, [6, 2, 4, 4], [4, 4, 2, 6]] != Block.AIR
    visited = visits[worlds[:, None], tiles[:, None] + [1, -1, SIDE, -SIDE]]
    return np.stack([towards_goal, blocked, visited], axis=2)


def play(envs: gym.vector.VectorEnv, weights: np.ndarray, steps: int, seed: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Play a softmax policy. As episodes end, yield their worlds, successes, lengths and log-probability gradients."""
    actions, random = np.array([envs.action_names.index(name) for name in MOVES]), np.random.default_rng(seed)
    gradients, visits = np.zeros((WORLDS, len(FEATURES))), np.zeros((WORLDS, len(TILES)))
    lengths, ended = np.zeros(WORLDS), np.zeros(WORLDS, bool)
    observations, _ = envs.reset(seed=seed * WORLDS)
    for _ in range(steps):
        envs.teleport(None, observations["pose"][:, :3] // 2 * 2 + [1, 0, 1])  # to the middle of its tile
        features = features_of(observations, visits)
        logits = features @ weights
        moves = (logits + random.gumbel(size=logits.shape)).argmax(1)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        gradients += np.einsum("wm,wmf->wf", np.eye(len(MOVES))[moves] - odds / odds.sum(1, keepdims=True), features)
        observations, _, terminated, truncated, _ = envs.step(actions[moves])
        lengths += 1
        gradients[ended] = visits[ended] = lengths[ended] = 0  # a world that had ended only restarts in this step
        if (ended := terminated | truncated).any():
            yield np.flatnonzero(ended), terminated[ended], lengths[ended], gradients[ended]


def train(mazes: Mazes, steps: int, mutations: int, seed: int) -> np.ndarray:
    """Return a weight for each of FEATURES, learnt by REINFORCE while the mazes change."""
    weights, baseline, episodes = np.zeros(len(FEATURES)), 0.0, 0
    for worlds, solved, lengths, gradients in play(make_envs(mazes), weights, steps, seed):
        advantages = solved * (1 - 0.5 * lengths / MAX_STEPS) - baseline
        weights += 0.01 * advantages @ gradients
        baseline += 0.005 * advantages.sum()
        for _ in range(mutations):
            mazes.mutate(worlds, solved)
        if (episodes := episodes + len(worlds)) % 1000 < len(worlds):
            print(f"After {episodes:,} episodes, routes are {distances(mazes.walls).max(1).mean():.1f} moves long.")
    return weights


def success_rate(mazes: Mazes, weights: np.ndarray) -> float:
    """Return the fraction of the mazes that a policy solves at its first try."""
    first: dict[int, bool] = {}
    for worlds, solved, *_ in play(make_envs(mazes), weights, MAX_STEPS, seed=0):
        first = dict(zip(worlds, solved, strict=True)) | first
    return float(np.mean(list(first.values())))


def main() -> None:
    """Train with the curriculum, and score the policy before and after on mazes that it has never seen."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--mutations", type=int, default=2, help="after each episode; with 0 the rooms stay empty")
    args = parser.parse_args()

    weights, unseen = train(Mazes(args.seed), args.steps, args.mutations, args.seed), Mazes(seed=10**6)
    for _ in range(50):
        unseen.mutate(np.arange(WORLDS), np.ones(WORLDS, bool))
    before, after = success_rate(unseen, 0 * weights), success_rate(unseen, weights)
    print("Weights:", ", ".join(f"{name} {weight:.1f}" for name, weight in zip(FEATURES, weights, strict=True)))
    print(f"Of {WORLDS} unseen mazes it solved {before:.0%} before training, and {after:.0%} after.")


if __name__ == "__main__":
    main()
