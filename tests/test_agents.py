import gymnasium as gym
import pytest
from voxelgym_agents import Chopper, make_expert

import voxelgym  # noqa: F401


def play(env, steps):
    chopper, total = Chopper(env.unwrapped), 0.0
    for _ in range(steps):
        _, reward, terminated, truncated, info = env.step(chopper.act(env.unwrapped.world))
        total += reward
        if terminated or truncated:
            break
    return total, info


@pytest.mark.parametrize("actions", ["discrete", "multi"])
def test_the_expert_solves_gather_in_every_world_and_episode(actions):
    with gym.make_vec("voxelgym/Gather-v0", 3, actions=actions) as envs:
        policy, successes = make_expert(envs), []
        obs, _ = envs.reset(seed=0)
        for _ in range(401):
            obs, _, terminated, truncated, info = envs.step(policy(obs))
            successes += info["success"][terminated | truncated].tolist()
    assert successes == [True] * 6


@pytest.mark.parametrize("actions", ["discrete", "multi"])
def test_the_chopper_solves_treechop(actions):
    env = gym.make("voxelgym/Treechop-v0", actions=actions)
    env.reset(seed=0)
    total, info = play(env, 8000)
    assert (total, info["success"]) == (64, True)


def test_the_chopper_changes_a_world_only_through_its_actions():
    played, replayed = (gym.make("voxelgym/Treechop-v0", actions="multi").unwrapped for _ in range(2))
    played.reset(seed=1)
    replayed.reset(seed=1)
    chopper = Chopper(played)
    for _ in range(300):
        action = chopper.act(played.world)
        played.step(action)
        replayed.step(action)
    assert played.state_hash() == replayed.state_hash()


@pytest.mark.parametrize("actions", ["discrete", "multi"])
@pytest.mark.parametrize("obstacle", ["step", "hedge", "pit", "pond", "distance"])
def test_the_chopper_gets_to_a_tree(actions, obstacle):
    env = gym.make("voxelgym/Treechop-v0", actions=actions, terrain="flat", mobs=False)
    env.reset(seed=0)
    world = env.unwrapped.world
    player = world.players[0]
    player.pos, player.yaw = (0.5, 64, 0.5), 0
    far = 60 if obstacle == "distance" else 9
    world.fill((0, 64, far), (0, 66, far), "log")
    if obstacle in ("step", "hedge"):
        world.fill((-4, 64, -4), (4, 64 if obstacle == "step" else 67, 4), "stone" if obstacle == "step" else "leaves")
        world.fill((-2, 64, -2), (2, 67, 2), "air")
    elif obstacle == "pit":
        world.fill((-5, 58, -5), (5, 63, 5), "dirt")
        world.fill((0, 61, 0), (0, 63, 0), "air")
    elif obstacle == "pond":
        world.fill((-5, 60, -5), (5, 63, 5), "water")
    assert play(env, 700)[0] == 3


def test_other_tasks_have_no_expert():
    with gym.make_vec("voxelgym/Diamond-v0", 1) as envs, pytest.raises(ValueError, match="only for voxelgym/Gather"):
        make_expert(envs)
