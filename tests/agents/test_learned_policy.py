"""Playing a checkpoint: the shipped agents, and the policy of a user's run."""

import numpy as np
import pytest
import torch
import voxelgym_agents
from safetensors.torch import save_file
from scenes import make_vec
from training_runs import FIXTURE, TINY
from voxelgym_agents.training.checkpoints import read_checkpoint


def test_what_is_no_checkpoint_is_refused(command, tmp_path):
    torch.save({"weights": torch.zeros(1)}, "pickled.pt")
    save_file({"weights": torch.zeros(1)}, "foreign.safetensors")
    save_file({}, "later.safetensors", {"voxelgym": '{"format": 2}'})
    (tmp_path / "short.safetensors").write_bytes((FIXTURE / "policy.safetensors").read_bytes()[:-9])
    causes = {"pickled.pt": "never opened", "foreign.safetensors": "not a checkpoint", "later.safetensors": "Upgrade"}
    for name, said in (causes | {"short.safetensors": "cut short", "runs/gone": "no checkpoint"}).items():
        assert name in (message := command("eval", "Gather", "--policy", name)) and said in message


@pytest.mark.slow
def test_the_shipped_agent_mines_iron_and_is_filmed(command):
    report = command("eval", "Diamond", "--policy", "diamond-ppo", "--episodes", 4, "--max-episode-steps", 1000)
    assert report["mean_return"] > 9 and report["achievements"]["iron_pickaxe"]["rate"] >= 0.5
    assert command("record", "Diamond", "--policy", "diamond-ppo", "--steps", 2, "--size", 32, "--out", "a.gif")[
        "frames"
    ]
    refusal = command("eval", "Coop", "--policy", "diamond-ppo")
    assert refusal.endswith("other sensors: {'inventory': [14]}. This env has {'inventory': [15]}.")
    assert "diamond-ppo" in command("eval", "Diamond", "--policy", "diamond_ppo")


@pytest.mark.slow
def test_the_shipped_pixel_agent_makes_stone_tools_from_what_the_suite_gives(command):
    report = command("eval", "Diamond", "--policy", "diamond-pixels-ppo", "--episodes", 4, "--max-episode-steps", 1000)
    assert report["options"]["obs"] == "pixels"
    assert report["mean_return"] > 8 and report["achievements"]["stone_pickaxe"]["rate"] >= 0.75


def test_a_users_run_goes_before_a_shipped_agent_of_its_name(command):
    command("train", "gather", *TINY, "--steps", 32, "--out", "diamond-ppo")
    assert read_checkpoint("diamond-ppo").config.task == "Gather"


def test_a_policy_forgets_a_world_that_has_started_again():
    envs = make_vec("Gather", 2, **voxelgym_agents.env_options(FIXTURE))
    policy = voxelgym_agents.load_policy(FIXTURE, envs)
    observations, _ = envs.reset(seed=[5, 6])
    policy(observations)
    first = policy._state.clone()
    for _ in range(3):
        observations, *_ = envs.step(policy(observations))
    policy(envs.reset(seed=[6, None], options={"reset_mask": np.array([True, False])})[0])
    torch.testing.assert_close(policy._state[0], first[1])
    assert not torch.allclose(policy._state[1], first[1])


def test_a_policy_reads_its_own_sensors_in_its_own_order(command, old_run):
    def actions(obs):
        envs = make_vec("Gather", 8, **voxelgym_agents.env_options(FIXTURE) | {"obs": obs})
        policy = voxelgym_agents.load_policy(FIXTURE, envs)
        return policy(envs.reset(seed=0)[0]).tolist(), policy._state.tolist()

    assert actions(["target", "aim"]) == actions(["inventory", "aim", "rgb", "target"])
    assert command("rollout", "Gather", "--policy", FIXTURE, "--obs", "rgb,aim,target", "--steps", 1)["steps"] == 1
    assert command("eval", "Gather", "--policy", FIXTURE, "--obs", "aim,rgb").endswith("This env lacks target.")
    assert "in that order" in command("train", old_run, "--resume", "--obs", "aim,target")
