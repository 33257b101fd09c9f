"""Hashes of each task's trajectory and of each sensor. `make golden` rewrites them after a deliberate change."""

import functools
import hashlib
import json

import pytest
from scenes import ALL_TASKS, BUSY, TESTS, make_vec, random_actions

import voxelgym
from voxelgym.sensors.registry import SENSORS

GOLDEN = TESTS / "data/golden.json"
CASES = {task: task for task in ALL_TASKS} | {"Busy": BUSY}
# Between them: day and night, caves, mobs, a goal, a blueprint, a team with messages, and no x-ray.
SENSED = [
    (BUSY, {}),
    ("Diamond", {"xray": False, "start_time": 18000, "gamma": 0.5}),
    ("Sandbox", {"start": "cave", "actions": "multi", "fov": 100}),
    ("Sandbox", {"terrain": "classic", "view_distance": 64}),
    ("Navigate", {"start_time": 12500}),
    ("Build", {}),
    ("Combat", {}),
    ("Coop", {"messages": 3}),
]


def digest(task, **options):
    envs, summary = make_vec(task, 4, max_episode_steps=600, **options), hashlib.sha256()
    envs.reset(seed=0)
    for actions in random_actions(envs.single_action_space, 1000, 4):
        _, *outcome, _ = envs.step(actions)
        summary.update(repr([part.tolist() for part in (*outcome, envs.state_hash())]).encode())
    return summary.hexdigest()[:16]


@functools.cache
def sensor_digests(device="cpu"):
    summaries = {name: hashlib.sha256() for name in SENSORS}
    for task, options in SENSED:
        envs = make_vec(task, 2, obs=SENSORS, image_size=(24, 40), max_episode_steps=150, device=device, **options)
        observations = [envs.reset(seed=0)[0]]
        observations += [envs.step(actions)[0] for actions in random_actions(envs.single_action_space, 200, 2)]
        for observation in observations:
            for name, part in observation.items():
                summaries[name].update((part if device == "cpu" else part.cpu().numpy()).tobytes())
    return {name: summary.hexdigest()[:16] for name, summary in summaries.items()}


def text_digest():
    env = voxelgym.VoxelEnv(BUSY, obs="text")
    texts = [env.reset(seed=0)[0], *(env.step(action)[0] for action in random_actions(env.action_space, 200))]
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", CASES)
def test_the_trajectory_is_unchanged(name):
    golden = json.loads(GOLDEN.read_text())
    advice = "if the rules were meant to change, raise RULES_VERSION and run `make golden`"
    assert (voxelgym.RULES_VERSION, digest(CASES[name])) == (golden["rules_version"], golden.get(name)), advice


@pytest.mark.parametrize("name", [*SENSORS, "text"])
def test_the_observations_are_unchanged(name):
    found = text_digest() if name == "text" else sensor_digests()[name]
    assert found == json.loads(GOLDEN.read_text())["sensors"][name]


if __name__ == "__main__":
    hashes = {name: digest(task) for name, task in CASES.items()}
    hashes["sensors"] = sensor_digests() | {"text": text_digest()}
    GOLDEN.write_text(json.dumps({"rules_version": voxelgym.RULES_VERSION} | hashes, indent=2) + "\n")
