"""Times one env through gym.make, with voxels: random steps, and resets to new worlds. It prints a line of JSON."""

import argparse
import json

import gymnasium as gym
import numpy as np
from peers import steps_per_second

from voxelgym.cli.timing import EPISODE_STEPS, TASK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0)
    seconds = parser.parse_args().seconds
    env, random = gym.make(TASK, max_episode_steps=EPISODE_STEPS), np.random.default_rng(0)
    env.reset(seed=0)

    def episode() -> int:
        env.reset()
        steps = 1
        while not any(env.step(random.integers(env.action_space.n))[2:4]):
            steps += 1
        return steps

    def reset() -> int:
        env.reset()
        return 1

    speeds = {"steps_per_second": episode, "resets_per_second": reset}
    print(json.dumps({name: steps_per_second(advance, seconds) for name, advance in speeds.items()}))


if __name__ == "__main__":
    main()
