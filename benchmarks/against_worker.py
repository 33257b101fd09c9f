"""One version's side of against.py. For each line that it reads, it takes a turn of steps and prints a line of JSON.

It runs under any version of voxelgym, so it keeps to names that the first release had.
"""

import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import voxelgym  # noqa: F401


def actions_for(case: dict[str, Any], envs: Any) -> Iterator[Any]:
    """Return endless batches of actions, which are drawn beforehand and are on the batch's device."""
    if case["row"] == "sprint":
        drawn = np.tile(envs.action(forward=True, sprint=True, jump=True, attack=True), (1, envs.num_envs, 1))
    else:
        drawn = np.random.default_rng(0).integers(envs.agent_action_space.n, size=(1021, *envs.action_space.shape))
    if case["options"]["device"] != "cpu":
        import torch

        drawn = torch.as_tensor(drawn, device=envs.device)
    return itertools.cycle(list(drawn))


def open_batch(case: dict[str, Any]) -> tuple[Any, Callable[[], int]]:
    """Return a batch in its steady state, and a function that takes a turn and returns the agents' steps in it."""
    options, worlds = case["options"], case["worlds"]
    envs, episode = gym.make_vec(case["task"], worlds, **options), options["max_episode_steps"]
    actions = actions_for(case, envs)
    # A CPU plays the same trajectory much sooner without sensors. A GPU needs only seconds with them.
    on_cpu = options["device"] == "cpu"
    first = gym.make_vec(case["task"], worlds, **options | {"obs": ["vitals"]}) if on_cpu else envs
    first.reset(seed=0, options={"elapsed_steps": np.arange(worlds) * episode // worlds})
    for action in itertools.islice(actions, episode):
        first.step(action)
    if on_cpu:
        envs.restore(first.snapshot())
        first.close()

    def turn() -> int:
        for action in itertools.islice(actions, case["steps"]):
            rewards = envs.step(action)[1]
        float(rewards.sum())  # waits for a GPU
        return case["steps"] * worlds * options.get("num_agents", 1)

    return envs, turn


def open_env(case: dict[str, Any]) -> tuple[Any, Callable[[], int]]:
    """Return an env from `gym.make`, and a function that takes a turn and returns the steps in it."""
    env = gym.make(case["task"], **case["options"])
    env.reset(seed=0)
    actions = itertools.cycle(np.random.default_rng(0).integers(env.action_space.n, size=10_007))

    def turn() -> int:
        for action in itertools.islice(actions, case["steps"]):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return case["steps"]

    return env, turn


def main() -> None:
    """Serve the case in the first argument until the input ends."""
    case = json.loads(sys.argv[1])
    env, turn = (open_batch if case["worlds"] else open_env)(case)
    batch = env.unwrapped._batch
    for _ in sys.stdin:
        started = time.perf_counter()
        speed = turn() / (time.perf_counter() - started)
        states = env.state_hash(range(16)).tolist() if case["worlds"] else env.unwrapped.state_hash()
        megabytes = batch.size / (batch.count * batch.players) / 1e6
        print(json.dumps({"speed": speed, "megabytes": megabytes, "hash": states}), flush=True)


if __name__ == "__main__":
    main()
