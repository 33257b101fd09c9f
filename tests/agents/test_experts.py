"""The scripted experts of the short tasks, of Night, and of the tasks for several agents."""

from collections import Counter

import gymnasium as gym
import pytest
from scenes import id_of
from voxelgym_agents import make_expert

import voxelgym

TASKS = ["Navigate", "NavigateDense", "Crowd", "Farm", "Build", "Combat", "Night", "Night-v1"]


def play(env, expert):
    while True:
        _, _, terminated, truncated, info = env.step(expert())
        if terminated or truncated:
            return info["success"]


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_succeeds_on_the_first_test_seeds(task):
    with gym.make_vec(id_of(task), 3, num_threads=1) as envs:
        assert voxelgym.evaluate(envs, make_expert(envs), episodes=3)["successes"] == [True] * 3


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_changes_a_world_only_through_its_actions(task):
    played, replayed = (gym.make(id_of(task)).unwrapped for _ in range(2))
    played.reset(seed=1)
    replayed.reset(seed=1)
    expert = make_expert(played)
    for _ in range(200):
        action = expert()
        replayed.step(action)
        if played.step(action)[2]:
            break
    assert played.state_hash() == replayed.state_hash()


def test_the_expert_notices_a_new_episode_even_on_the_same_seed():
    env = gym.make("voxelgym/Build-v0")
    expert = make_expert(env)
    for seed in (0, 0, 1):
        env.reset(seed=seed)
        assert play(env, expert)


@pytest.mark.parametrize("task", TASKS)
def test_an_expert_of_named_actions_refuses_multi(task):
    env = gym.make(id_of(task), actions="multi")
    env.reset(seed=0)
    with pytest.raises(ValueError, match='actions="discrete"'):
        make_expert(env)()


@pytest.mark.parametrize("wall", ["dirt", "water"])
def test_the_navigate_expert_gets_past_a_ring_round_the_start(wall):
    env = gym.make("voxelgym/Navigate-v0", terrain="flat")
    env.reset(seed=0)
    world, (low, high) = env.unwrapped.world, (64, 67) if wall == "dirt" else (61, 63)
    world.fill((-5, low, -5), (5, high, 5), wall)
    world.fill((-2, low, -2), (2, high, 2), "air" if wall == "dirt" else "stone")
    assert play(env, make_expert(env))


def test_the_arena_expert_beats_a_team_that_acts_at_random():
    env = voxelgym.parallel_env("Arena", num_agents=4)
    env.reset(seed=0)
    expert, returns = make_expert(env), Counter()
    for agent in env.agents:
        env.action_space(agent).seed(0)
    while env.agents:
        rivals = {agent: env.action_space(agent).sample() for agent in ("agent_1", "agent_3")}
        _, rewards, _, _, infos = env.step(expert() | rivals)
        returns.update(rewards)
    assert infos["agent_0"]["success"] and returns["agent_0"] + returns["agent_2"] > 30


def test_two_diamond_experts_bring_their_team_a_diamond():
    with gym.make_vec("voxelgym/Coop-v0", 1, max_episode_steps=3000) as envs:
        assert voxelgym.evaluate(envs, make_expert(envs), episodes=1)["successes"] == [True]


@pytest.mark.slow
def test_the_commons_experts_all_eat_and_leave_the_field_standing():
    with gym.make_vec("voxelgym/Commons-v0", 1) as envs:
        envs.reset(seed=0)
        expert = make_expert(envs)
        returns = sum(envs.step(expert())[1] for _ in range(5999))
        crops = envs.worlds[0].get_blocks((-4, 64, -4), (4, 64, 4)) == voxelgym.Block.WHEAT_CROP
    assert returns.min() >= 45 and crops.sum() > 20
