"""The experts of Maze and Return, with and without memory."""

import pytest
from scenes import make, make_vec
from voxelgym_agents import make_expert
from voxelgym_agents.experts.homing import ReturnExpert
from voxelgym_agents.experts.maze import MazeExpert

import voxelgym


def reports(task, episodes, **options):
    envs = make_vec(task, episodes, obs=["vitals"], **options)
    return [voxelgym.evaluate(envs, make_expert(envs, remembers=flag), episodes=episodes) for flag in (True, False)]


@pytest.mark.slow
def test_a_map_finds_far_more_targets():
    remembering, forgetting = (report["mean_return"] for report in reports("Maze", 6, maze_size=5))
    assert remembering > 1.5 * forgetting > 10


@pytest.mark.slow
def test_both_walk_out_and_only_path_integration_comes_home():
    remembering, forgetting = reports("Return", 10)
    assert remembering["success_rate"] == 1 and forgetting["success_rate"] <= 0.2 and min(forgetting["returns"]) > 0.99


@pytest.mark.parametrize(("task", "kind"), [("Maze", MazeExpert), ("Return", ReturnExpert)])
def test_an_expert_plays_from_the_default_observation_with_no_world(task, kind):
    env = make(task)
    expert, (obs, _), total = kind(env.unwrapped), env.reset(seed=0), 0
    script = expert.play(None)
    for _ in range(400):
        expert.seen = obs
        obs, reward, *_ = env.step(next(script, "noop"))
        total += reward
    assert total > 1


def test_the_maze_expert_refuses_several_agents_and_does_not_score_nothing():
    envs = make_vec("Maze", 1, num_agents=2)
    with pytest.raises(ValueError, match="single agent"):
        voxelgym.evaluate(envs, make_expert(envs), 1)
