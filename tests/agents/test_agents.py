"""The scripted experts of Gather, Treechop, Survival, and Diamond and the tasks that extend it."""

import itertools
import math

import gymnasium as gym
import pytest
from voxelgym_agents import make_expert
from voxelgym_agents.experts.treechop import TreechopExpert
from voxelgym_agents.skills.actions import ActionSet, SkillFailed
from voxelgym_agents.skills.controller import Controller
from voxelgym_agents.skills.crafting import Crafter
from voxelgym_agents.skills.walking import Walker

import voxelgym


def play(env, steps):
    expert, total = TreechopExpert(env.unwrapped), 0.0
    for _ in range(steps):
        _, reward, terminated, truncated, info = env.step(expert.act(env.unwrapped.world))
        total += reward
        if terminated or truncated:
            break
    return total, info


@pytest.mark.slow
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
def test_the_treechop_expert_solves_treechop(actions):
    env = gym.make("voxelgym/Treechop-v0", actions=actions)
    env.reset(seed=0)
    total, info = play(env, 8000)
    assert (total, info["success"]) == (64, True)


def test_the_treechop_expert_changes_a_world_only_through_its_actions():
    played, replayed = (gym.make("voxelgym/Treechop-v0", actions="multi").unwrapped for _ in range(2))
    played.reset(seed=1)
    replayed.reset(seed=1)
    expert = TreechopExpert(played)
    for _ in range(300):
        action = expert.act(played.world)
        played.step(action)
        replayed.step(action)
    assert played.state_hash() == replayed.state_hash()


@pytest.mark.parametrize("actions", ["discrete", "multi"])
@pytest.mark.parametrize("obstacle", ["step", "hedge", "pit", "pond", "distance"])
def test_the_treechop_expert_gets_to_a_tree(actions, obstacle):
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "episodes"),
    [("WoodenPickaxe", 4), ("StonePickaxe", 4), ("IronPickaxe", 2), ("Diamond", 2), ("ObtainDiamond", 2)],
)
def test_the_diamond_expert_reaches_every_milestone(task, episodes):
    limit = {"max_episode_steps": 3000} if task == "Diamond" else {}
    with gym.make_vec(f"voxelgym/{task}-v0", episodes, num_threads=1, **limit) as envs:
        report = voxelgym.evaluate(envs, make_expert(envs), episodes)
    assert report["success_rate"] == 1
    assert {row["rate"] for row in report["achievements"].values()} == {1}


def test_the_diamond_expert_starts_afresh_in_each_episode_and_only_acts():
    played, replayed = (gym.make("voxelgym/StonePickaxe-v0").unwrapped for _ in range(2))
    policy = make_expert(played)
    for _ in range(2):
        played.reset(seed=1)
        replayed.reset(seed=1)
        ended = False
        while not ended:
            action = policy()
            _, _, terminated, truncated, info = played.step(action)
            replayed.step(action)
            ended = terminated or truncated
        assert info["success"]
        assert played.state_hash() == replayed.state_hash()


@pytest.mark.slow
def test_the_survival_expert_has_a_good_first_day():
    with gym.make_vec("voxelgym/Survival-v0", 2, num_threads=1, max_episode_steps=3500) as envs:
        report = voxelgym.evaluate(envs, make_expert(envs), 2)
    assert report["lengths"] == [3500, 3500]
    assert min(report["returns"]) >= 20


def test_the_survival_expert_seals_itself_in_at_dusk():
    env = gym.make("voxelgym/Survival-v0").unwrapped
    env.reset(seed=1)
    policy, world = make_expert(env), env.world
    for _ in range(100):
        env.step(policy())
    world.time = 12000
    for _ in range(150):
        env.step(policy())
        x, y, z = map(math.floor, world.players[0].pos)
        walls = [(x + dx, y + dy, z + dz) for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1)) for dy in (0, 1)]
        if all(world.get_block(*cell) != voxelgym.Block.AIR for cell in [(x, y + 2, z), *walls]):
            return
    pytest.fail("It is still in the open.")


@pytest.mark.parametrize("task", ["Diamond", "Survival"])
def test_experts_that_use_named_actions_refuse_multi(task):
    env = gym.make(f"voxelgym/{task}-v0", actions="multi")
    env.reset(seed=0)
    with pytest.raises(ValueError, match='use actions="discrete"'):
        make_expert(env)()


def test_a_task_with_no_goal_has_no_expert():
    with gym.make_vec("voxelgym/Sandbox-v0", 1) as envs, pytest.raises(ValueError, match="no scripted expert"):
        make_expert(envs)


def test_a_skill_runs_by_itself_and_follows_the_task_s_own_recipes(tmp_path):
    path = tmp_path / "mud.toml"
    path.write_text(
        'format = 1\nname = "Mud"\nextends = "Diamond"\n[recipes]\nfurnace = { ingredients = { dirt = 2 } }\n'
    )
    env = voxelgym.VoxelEnv(task=path, terrain="flat", start="land", mobs=False)
    env.reset(seed=0)
    env.world.players[0].give("dirt", 2)
    actions = ActionSet(env)
    crafter = Crafter(Walker(Controller(env.world, actions)))
    for name in itertools.islice(crafter.obtain("furnace"), 100):
        env.step(actions.encode(name))
    assert env.world.players[0].count("furnace") == 1
    with pytest.raises(SkillFailed):
        next(crafter.obtain("string"))
