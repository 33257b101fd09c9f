"""The bonuses, and the restarts of stalled worlds, which help the learner and stay out of the scores."""

import math

import pytest
import torch
from scenes import task_file
from test_ppo import SALARY, learner_for, with_age
from voxelgym_agents.training.bonus import Bonus
from voxelgym_agents.training.config import Config

UNPAID = 'items = ["log", "dirt"]' + SALARY.replace('salary = { event = "survived" }', "")
FORESTER = UNPAID + '[achievements]\nlog = { event = "collected", of = "log", value = 1 }'


def play_with(learner, *changes):
    """The rewards of one rollout, by agent. Each change is made to the worlds before a decision, in turn."""
    worlds, real_step, left = learner.worlds, type(learner.worlds).step, list(changes)

    def step(actions):
        if left:
            left.pop(0)(worlds.envs.worlds)
        return real_step(worlds, actions * 0)

    worlds.step = step
    learner.collect_rollout()
    return learner.rollout["rewards"].T


def give(item, count, world=0):
    return lambda worlds: worlds[world].players[0].give(item, count)


def test_stock_pays_less_for_each_further_item_and_not_in_the_logs(tmp_path):
    learner = learner_for(task_file(tmp_path, UNPAID), stock_bonus=3)
    with_age(learner.worlds, 996, 0)
    rewards = play_with(learner, give("log", 1), give("log", 1), give("dirt", 2))
    assert rewards[0].tolist() == pytest.approx([1, 0.5, 1.5, 0, 0, 0]), "the reset that empties the hands is free"
    assert not rewards[1].any() and learner.worlds.take_totals().tolist() == [1, 0, 4]


def test_depth_pays_down_to_the_lava_and_charges_for_the_way_back():
    aim = torch.zeros(1, 11)
    bonus, potentials = Bonus(Config(depth_bonus=0.5), {"aim": aim}), []
    for y in (70, 60, 12, 3, 70):
        aim[0, 10] = y / 64 - 1
        potentials.append(bonus.potential().item())
    assert torch.tensor(potentials).diff().tolist() == [5, 24, 0, -29]


def test_depth_reads_the_height_of_a_real_world(tmp_path):
    def dig(worlds):
        worlds[0].fill((0, 60, 0), (0, 63, 0), "air")
        worlds[0].players[0].pos = (0.5, 60, 0.5)

    assert play_with(learner_for(task_file(tmp_path, UNPAID), depth_bonus=1), dig).sum(1).tolist() == [4, 0]


def test_a_rare_achievement_pays_more_until_it_is_common(tmp_path):
    learner = learner_for(task_file(tmp_path, FORESTER), rarity_bonus=2, num_envs=3)
    with_age(learner.worlds, 0, 0, 0)
    rewards = play_with(learner, *(give("log", 1, world) for world in (0, 0, 1, 2)))
    assert rewards.sum(0).tolist() == pytest.approx([1 + 2 * math.log(4 / 2), 0, 1 + 2 * math.log(4 / 3), 1, 0, 0])


@pytest.mark.parametrize(("setting", "sensor"), [("stock_bonus", "inventory"), ("depth_bonus", "aim")])
def test_a_bonus_without_its_sensor_says_so_and_pays_nothing(tmp_path, setting, sensor):
    with pytest.warns(UserWarning, match=f"{setting} is off, since obs lacks the sensor {sensor}"):
        learner = learner_for(task_file(tmp_path, UNPAID), **{setting: 1}, env={"obs": ["vitals"]})
    assert not play_with(learner, give("log", 1)).any()


def test_only_a_stalled_world_restarts_and_its_episode_is_counted(tmp_path):
    learner = learner_for(task_file(tmp_path, FORESTER), patience=8, repeat=2)
    worlds = with_age(learner.worlds, 0, 0)
    play_with(learner, give("log", 1), *[give("dirt", 1)] * 3, give("log", 1, world=1))
    seeds = worlds.envs.seeds
    play_with(learner)
    assert (worlds.envs.seeds != seeds).tolist() == learner.rollout["episode_start"][0].tolist() == [True, False]
    assert not learner.rollout["idle"].any() and not learner._first_state[1].eq(0).all()
    assert learner._observations["inventory"][0].tolist() == [[0, 0], [1, 0]]
    assert worlds.take_totals().tolist() == [1, 1, 12, 1]


def test_a_team_restarts_when_all_who_live_have_stalled(tmp_path):
    learner = learner_for(task_file(tmp_path, FORESTER), patience=4, env={"num_agents": 2})
    worlds = with_age(learner.worlds, 0, 0)
    worlds.envs.worlds[0].players[1].health = 0
    play_with(learner, *[give("dirt", 1)] * 4, give("log", 1, world=1))
    play_with(learner)
    assert (
        learner.rollout["episode_start"][0].tolist() == [True, True, False, False] and not learner.rollout["idle"].any()
    )
    assert worlds.take_totals().tolist()[:3] == [2, 0, 6 + 1]
