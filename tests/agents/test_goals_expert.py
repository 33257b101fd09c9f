"""The scripted expert of Goals, with its own goal and with another episode's."""

import runpy

import pytest
from scenes import ROOT, make_vec
from voxelgym_agents import make_expert

import voxelgym


@pytest.mark.slow
def test_the_expert_fulfils_held_out_goals_of_every_tier():
    envs = make_vec("Goals", 40, obs=["vitals"], goal_split="test")
    report = voxelgym.evaluate(envs, make_expert(envs), 40)
    assert report["success_rate"] >= 0.95 and len(report["by"]["tier"]) == 4
    assert [total for total, won in zip(report["returns"], report["successes"], strict=True) if won] == pytest.approx(
        [1] * sum(report["successes"])
    )


@pytest.mark.slow
def test_the_expert_seldom_succeeds_with_another_episodes_goal():
    misled_expert = runpy.run_path(str(ROOT / "docs/goal_scores.py"))["misled_expert"]
    envs = make_vec("Goals", 20, obs=["vitals"], max_episode_steps=600)
    assert voxelgym.evaluate(envs, misled_expert(envs), 20)["success_rate"] <= 0.1


def test_the_expert_says_why_it_cannot_play_with_longer_steps():
    envs = make_vec("Goals", 6, obs=["vitals"], ticks_per_step=3)
    with pytest.raises(ValueError, match="ticks_per_step"):
        voxelgym.evaluate(envs, make_expert(envs), 6)
