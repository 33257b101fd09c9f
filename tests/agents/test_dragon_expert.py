"""The expert of Dragon, and its ways to the island and to the crystals."""

import math

import pytest
from voxelgym_agents import make_expert
from voxelgym_agents.experts.dragon import DragonExpert

import voxelgym
from voxelgym import Block

ARMOUR = ["iron_helmet", "iron_chestplate", "iron_leggings", "iron_boots"]
NO_BOW = {
    "extends": "Dragon",
    "replaces": ["start"],
    "start": {
        "inventory": {"diamond_pickaxe": 1, "iron_sword": 1, "cobblestone": 32, "cooked_beef": 8},
        "wear": ARMOUR,
    },
}


def crystals(world):
    return sum(entity.kind == "end_crystal" for entity in world.entities())


def play_until(env, condition, limit):
    expert = DragonExpert(env)
    for _ in range(limit // 20):
        for _ in range(20):
            assert not env.step(expert.act(env.world))[2]
        if condition():
            return
    raise AssertionError(f"it did not happen in {limit} steps")


@pytest.mark.slow
def test_the_expert_kills_the_dragon_on_the_first_test_seed():
    with voxelgym.VoxelVectorEnv("Dragon", 1, num_threads=1) as envs:
        assert voxelgym.evaluate(envs, make_expert(envs), episodes=1)["successes"] == [True]


@pytest.mark.parametrize("is_buried", [False, True])
def test_it_gets_from_the_arrival_floor_to_the_middle_of_the_island(is_buried):
    env = voxelgym.VoxelEnv("Dragon", obs=["pose"])
    for seed in range(40):
        env.reset(seed=seed)
        wall = env.world.get_blocks((92, 49, 0), (97, 49, 0), dimension="end") == Block.END_STONE
        if wall.all() if is_buried else not wall.any():
            break
    player = env.world.players[0]
    play_until(env, lambda: player.pos[1] > 58 and math.hypot(*player.pos[::2]) < 45, 2500)
    assert (player.count("cobblestone") == 128) == is_buried


def test_with_no_bow_it_strikes_crystals_from_inside_their_pillars():
    env = voxelgym.VoxelEnv(NO_BOW, obs=["pose"])
    env.reset(seed=0)
    env.world.players[0].pos, count = (0.5, 64, 0.5), crystals(env.world)
    play_until(env, lambda: crystals(env.world) <= count - 2, 5000)
