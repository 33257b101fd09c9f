"""Plays one episode of a multi-agent task with random actions, through PettingZoo's Parallel API.

python examples/pettingzoo_loop.py --task Arena --agents 4
"""

import argparse
from collections import Counter

import voxelgym


def main() -> None:
    """Play the episode, and print each agent's return."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--task", default="Arena")
    parser.add_argument("--agents", type=int, default=4)
    parser.add_argument("--steps", type=int, default=2000)
    args = parser.parse_args()

    env = voxelgym.parallel_env(args.task, num_agents=args.agents, max_cycles=args.steps)
    env.reset(seed=0)
    returns = Counter()
    while env.agents:  # an agent that dies leaves the list, and the others continue
        actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        _observations, rewards, _terminations, _truncations, _infos = env.step(actions)
        returns.update(rewards)
    for agent in env.possible_agents:
        print(f"{agent}: return {returns[agent]:.1f}")


if __name__ == "__main__":
    main()
