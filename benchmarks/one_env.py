"""Times one env through gym.make, with voxels: random steps, and resets to new worlds. It prints a line of JSON."""

import argparse
import json

import gymnasium as gym
from peers import time_one_env

from voxelgym.cli.timing import EPISODE_STEPS, TASK


def main() -> None:
    """Print the env's steps and resets a second, as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0)
    seconds = parser.parse_args().seconds
    env = gym.make(TASK, max_episode_steps=EPISODE_STEPS)
    env.reset(seed=0)
    print(json.dumps(time_one_env(env, lambda outcome: any(outcome[2:4]), seconds)))


if __name__ == "__main__":
    main()
