"""Measure the table of scores in goals.md: `python docs/goal_scores.py [--episodes N]` prints it."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import gymnasium as gym
from voxelgym_agents import make_expert
from voxelgym_agents.blind import BlindPolicy, blind_scripts
from voxelgym_agents.experts.goals import GoalsExpert

import voxelgym

TASK = "voxelgym/Goals-v0"
_BLIND_SCRIPT = "roam, dig longer and craft"  # the best, by scores.py


class MisledExpert(GoalsExpert):
    """The expert, given the goal of the next seed in place of its world's own."""

    def __init__(self, envs: Any, other: Any) -> None:
        super().__init__(envs)
        self._other = other

    def goal_of(self, world: voxelgym.WorldView) -> Sequence[voxelgym.GoalClause]:
        """Return the other episode's goal."""
        self._other.reset(seed=world.seed + 1)
        return self._other.world.players[0].clauses


def misled_expert(envs: Any) -> Callable[[Any], list[int]]:
    """Return a policy of `MisledExpert` for a batch. The other goals are of the same split and tiers."""
    options = {name: envs.options[name] for name in ("goal_split", "goal_tiers")}
    other = voxelgym.VoxelEnv(TASK, obs=["vitals"], **options)
    experts = [MisledExpert(envs, other) for _ in range(envs.num_envs)]
    return lambda _: [expert.act(world) for expert, world in zip(experts, envs.worlds, strict=True)]


def _random(envs: Any) -> Callable[[Any], Any]:
    envs.action_space.seed(0)
    return lambda _: envs.action_space.sample()


POLICIES: dict[str, Callable[[Any], Any]] = {
    "Random": _random,
    "Best blind script": lambda envs: BlindPolicy(envs, blind_scripts(envs.action_names)[_BLIND_SCRIPT]),
    "Expert, given another episode's goal": misled_expert,
    "Expert": make_expert,
}


def main() -> None:
    """Print a row for each policy and split: the return, and the success rate in all and by tier."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=200)
    episodes = parser.parse_args().episodes
    for name, make_policy in POLICIES.items():
        for split in ("train", "test"):
            with closing(gym.make_vec(TASK, episodes, obs=["vitals"], goal_split=split)) as envs:
                report = voxelgym.evaluate(envs, make_policy(envs), episodes)
            rates = [f"{row['success_rate']:.1%}" for row in (report, *report["by"]["tier"].values())]
            print(f"| {name} | {split} | {report['mean_return']:.2f} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
