"""Prioritised level replay: Q-learning on 200 levels of Navigate, which replays those with the largest TD errors.

python examples/level_replay.py --steps 2000
"""

import argparse

import gymnasium as gym
import numpy as np

import voxelgym

LEVELS, WORLDS, ANGLES = 200, 32, 12  # the agent sees only the compass's angle, in ANGLES bins
MOVES = ["turn_left", "turn_right", "forward", "jump"]
OPTIONS = {"obs": ["compass"], "ticks_per_step": 4, "max_episode_steps": 100, "reward_fn": lambda e: e.approached}


def states_of(observations: dict[str, np.ndarray]) -> np.ndarray:
    """Return each world's row of the Q table."""
    return np.round(observations["compass"][:, 0] * ANGLES / 2).astype(int) % ANGLES


def replay_odds(scores: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """Return each level's probability of being replayed: mostly by the rank of its score, and a little by its age."""
    by_rank = 1 / (1 + np.argsort(np.argsort(-scores)))
    return 0.9 * by_rank / by_rank.sum() + 0.1 * ages / ages.sum()


def train(envs: gym.vector.VectorEnv, moves: np.ndarray, steps: int, seed: int) -> np.ndarray:
    """Return a Q table. An episode plays a draw from the pool, unless it is given a level to replay."""
    random, q = np.random.default_rng(seed), np.zeros((ANGLES, len(moves)))
    scores, played_at, replays = np.zeros(LEVELS), np.full(LEVELS, -1), 0
    errors, lengths, ended = np.zeros(WORLDS), np.zeros(WORLDS), np.zeros(WORLDS, bool)
    states = states_of(envs.reset(seed=seed * WORLDS)[0])
    for step in range(steps):
        choices = np.where(random.random(WORLDS) < 0.2, random.integers(len(moves), size=WORLDS), q[states].argmax(1))
        observations, rewards, terminated, truncated, info = envs.step(moves[choices])
        following, playing = states_of(observations), ~ended  # a world that had ended only resets in this step
        error = (rewards + 0.9 * q[following].max(1) * ~terminated - q[states, choices]) * playing
        np.add.at(q, (states, choices), 0.01 * error)
        errors, lengths = (errors + abs(error)) * playing, (lengths + 1) * playing
        states, ended = following, terminated | truncated
        if ended.any():
            levels = info["seed"][ended]
            scores[levels], played_at[levels] = errors[ended] / lengths[ended], step
            seen = np.flatnonzero(played_at >= 0)
            replaying = np.flatnonzero(ended & (random.random(WORLDS) < len(seen) / LEVELS))
            odds = replay_odds(scores[seen], 1 + step - played_at[seen])
            envs.unwrapped.set_next_seeds(random.choice(seen, len(replaying), p=odds), replaying)
            replays += len(replaying)
    print(f"Played {np.count_nonzero(played_at >= 0)} levels, with {replays} replays. Top score: {scores.argmax()}.")
    return q


def main() -> None:
    """Train on the pool, and then score the greedy policy on some of its levels and on unseen ones."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=2000)
    args = parser.parse_args()

    envs = gym.make_vec("voxelgym/Navigate-v0", WORLDS, seed_pool=range(LEVELS), **OPTIONS)
    moves = np.array([envs.unwrapped.action_names.index(name) for name in MOVES])
    q = train(envs, moves, args.steps, args.seed)
    for name, seeds in (("training", range(64)), ("unseen", range(LEVELS, LEVELS + 64))):
        report = voxelgym.evaluate(envs, lambda observations: moves[q[states_of(observations)].argmax(1)], seeds=seeds)
        print(f"On 64 {name} levels it gets {report['mean_return']:.1f} blocks nearer to the goal.")


if __name__ == "__main__":
    main()
