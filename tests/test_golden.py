"""One trajectory hash for each task. After a deliberate change of the rules, `make golden` rewrites them."""

import hashlib
import json

import pytest
from scenes import ALL_TASKS, BUSY, TESTS, make_vec, random_actions

import voxelgym

GOLDEN = TESTS / "golden.json"
CASES = {task: task for task in ALL_TASKS} | {"Busy": BUSY}


def digest(task):
    envs, summary = make_vec(task, 4, max_episode_steps=600), hashlib.sha256()
    envs.reset(seed=0)
    for actions in random_actions(envs.single_action_space, 1000, 4):
        _, *outcome, _ = envs.step(actions)
        summary.update(repr([part.tolist() for part in (*outcome, envs.state_hash())]).encode())
    return summary.hexdigest()[:16]


@pytest.mark.parametrize("name", CASES)
def test_the_trajectory_is_unchanged(name):
    golden = json.loads(GOLDEN.read_text())
    advice = "if the rules were meant to change, raise RULES_VERSION and run `make golden`"
    assert (voxelgym.RULES_VERSION, digest(CASES[name])) == (golden["rules_version"], golden.get(name)), advice


if __name__ == "__main__":
    hashes = {name: digest(task) for name, task in CASES.items()}
    GOLDEN.write_text(json.dumps({"rules_version": voxelgym.RULES_VERSION} | hashes, indent=2) + "\n")
