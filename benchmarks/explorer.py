"""Measures what the scripted explorer does on Sandbox, and can draw a contact sheet of its episodes."""

import argparse
import json
from collections import Counter
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image
from voxelgym_agents import make_explorer

from voxelgym.explorer.memory import Activity, Memory

EVENTS = ("mined", "placed", "killed")
WALL_DISTANCE = 1.5  # blocks: a frame whose median depth is less than this faces a wall
SHEET_WORLDS, SHEET_FRAMES = 16, 40


def play(worlds: int, steps: int, options: dict[str, Any]) -> dict[str, np.ndarray]:
    """Return what happens in one episode of each world, as arrays of shape (steps, worlds, ...)."""
    rows: list[dict[str, np.ndarray]] = []

    def count_events(events: Any) -> np.ndarray:
        rows[-1].update({name: getattr(events, name).sum(1) for name in EVENTS})
        return events.reward

    options = {"obs": ["rgb", "depth", "pose", "vitals"], "image_size": 40, "actions": "keyboard"} | options
    envs = gym.make_vec("voxelgym/Sandbox-v0", worlds, reward_fn=count_events, **options)
    (obs, _), explorer, alive = envs.reset(seed=0), make_explorer(envs), np.ones(worlds, bool)
    for _ in range(steps):
        actions = explorer()
        rows.append({"alive": alive, "rgb": obs["rgb"][:SHEET_WORLDS], "place": obs["pose"][:, [0, 2]]})
        rows[-1] |= {"at_wall": np.median(obs["depth"], (1, 2)) < WALL_DISTANCE, "air": obs["vitals"][:, 2]}
        rows[-1]["activity"] = explorer._memories.view(np.dtype(Memory))["activity"].copy()
        obs, _, terminated, _, _ = envs.step(actions)
        alive = alive & ~terminated
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def longest_runs(flags: np.ndarray) -> np.ndarray:
    """Return each world's most steps in a row that are flagged."""
    run = longest = np.zeros(flags.shape[1], int)
    for row in flags:
        run = (run + 1) * row
        longest = np.maximum(longest, run)
    return longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=100)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--options", type=json.loads, default={}, help="env options, as JSON")
    parser.add_argument("--sheet", metavar="PNG", help="draw the first episodes, one in each row")
    args = parser.parse_args()
    seen = play(args.worlds, args.steps, args.options)
    alive = seen["alive"]
    for activity, steps in Counter(seen["activity"][alive].tolist()).most_common():
        print(f"{Activity(activity).name.lower():<8} {steps / alive.sum():6.1%} of steps")
    for name in EVENTS:
        counts = (seen[name] * alive).sum(0)
        print(f"{name:<8} {counts.mean():6.1f} an episode, and some in {(counts > 0).mean():.0%}")
    travel = (np.linalg.norm(seen["place"] - seen["place"][0], axis=-1) * alive).max(0)
    print(f"Furthest from the start: {np.median(travel):.0f} blocks in the median, and {travel.min():.0f} at least")
    runs = longest_runs(seen["at_wall"] & alive)
    print(f"Facing a wall: {seen['at_wall'][alive].mean():.1%} of steps, and at most {runs.max()} in a row")
    print(f"Deaths: {(~alive[-1]).sum()}. Least breath: {seen['air'][alive].min():.0%}")
    if args.sheet:
        frames = seen["rgb"][:: max(args.steps // SHEET_FRAMES, 1)]
        Image.fromarray(np.vstack([np.hstack(episode) for episode in frames.swapaxes(0, 1)])).save(args.sheet)


if __name__ == "__main__":
    main()
