"""The bonuses, and the restarts of stalled worlds, which help the learner and stay out of the scores."""

import math

import pytest
import torch
from scenes import task_file
from test_ppo import SALARY, learner_for, with_age
from voxelgym_agents.training.bonus import Bonus, Rarity
from voxelgym_agents.training.config import Config
from voxelgym_agents.training.ppo import DIAGNOSTICS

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


def test_stock_items_leaves_the_other_items_unpaid(tmp_path):
    learner = learner_for(task_file(tmp_path, UNPAID), stock_bonus=3, stock_items=["dirt"])
    with_age(learner.worlds, 0, 0)
    assert play_with(learner, give("log", 1), give("dirt", 2))[0].tolist() == [0, 1.5, 0, 0, 0, 0]


def test_depth_pays_down_to_the_lava_and_charges_for_the_way_back():
    aim = torch.zeros(1, 11)
    bonus, potentials = Bonus(Config(depth_bonus=0.5), {"aim": aim}), []
    for y in (70, 60, 12, 3, 70):
        aim[0, 10] = y / 64 - 1
        potentials.append(bonus.potentials()["depth_bonus"].item())
    assert torch.tensor(potentials).diff().tolist() == [5, 24, 0, -29]


def test_depth_reads_the_height_of_a_real_world(tmp_path):
    def dig(worlds):
        worlds[0].fill((0, 60, 0), (0, 63, 0), "air")
        worlds[0].players[0].pos = (0.5, 60, 0.5)

    assert play_with(learner_for(task_file(tmp_path, UNPAID), depth_bonus=1), dig).sum(1).tolist() == [4, 0]


def test_each_bonus_item_pays_the_same_and_no_other_item_does(tmp_path):
    learner = learner_for(task_file(tmp_path, UNPAID), item_bonus=2, bonus_items=["Dirt"])
    with_age(learner.worlds, 0, 0)
    assert play_with(learner, give("dirt", 1), give("log", 1), give("dirt", 3))[0].tolist() == [2, 0, 6, 0, 0, 0]
    with pytest.raises(ValueError, match=r"Unknown bonus item 'logs'\. Did you mean 'log'"):
        learner_for(task_file(tmp_path, UNPAID), item_bonus=2, bonus_items=["logs"])
    with pytest.raises(ValueError, match="item_bonus needs bonus_items"):
        learner_for(task_file(tmp_path, UNPAID), item_bonus=2)


@pytest.mark.parametrize(("height", "paid"), [(0, [1, 0, 1, 0, 0, 1]), (60, [0, 1, 1, 0, 0, 1])])
def test_a_column_pays_once_in_an_episode_and_only_near_the_height(height, paid):
    pose, earned = torch.zeros(1, 9), torch.zeros(1, 0, dtype=torch.bool)
    bonus, got = Bonus(Config(visit_bonus=1, visit_height=height), {"pose": pose}, earned), []
    for step, position in enumerate(
        [(0.5, 65, 0), (0.9, 64.9, 0), (-0.1, 56, 0), (0.5, 60, 0), (-1, 60, 0), (0, 60, 0)]
    ):
        pose[0, :3] = torch.tensor(position)
        got.append(bonus.novelties(torch.tensor([step in (0, 5)]))["visit_bonus"].item())
    assert got == paid


def test_a_rare_achievement_pays_more_until_it_is_common(tmp_path):
    learner = learner_for(task_file(tmp_path, FORESTER), rarity_bonus=2, num_envs=3)
    with_age(learner.worlds, 0, 0, 0)
    rewards = play_with(learner, *(give("log", 1, world) for world in (0, 0, 1, 2)))
    assert rewards.sum(0).tolist() == pytest.approx([1 + 2 * math.log(4 / 2), 0, 1 + 2 * math.log(4 / 3), 1, 0, 0])


@pytest.mark.parametrize(
    ("setting", "sensor"),
    [("stock_bonus", "inventory"), ("depth_bonus", "aim"), ("target_bonus", "target"), ("visit_bonus", "pose")],
)
def test_a_bonus_without_its_sensor_says_so_and_pays_nothing(tmp_path, setting, sensor):
    with pytest.warns(UserWarning, match=f"{setting} is off, since obs and privileged lack the sensor {sensor}"):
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


def test_the_first_aim_at_a_rare_block_pays_and_each_bonus_is_logged(tmp_path):
    def show_gold(worlds):
        worlds[0].set_block(0, 65, 2, "gold_block")

    settings = {"target_bonus": 2, "stock_bonus": 3, "privileged": ["target"], "env": {"obs": ["inventory"]}}
    learner = learner_for(task_file(tmp_path, UNPAID), num_envs=3, **settings)
    with_age(learner.worlds, 0, 0, 0)
    rewards = play_with(learner, give("log", 1, world=1), show_gold)
    assert rewards[0].tolist() == pytest.approx([0, 2 * math.log(4 / 2), 0, 0, 0, 0]) and not rewards[2].any()
    logged = dict(zip(DIAGNOSTICS, learner.diagnostics.tolist(), strict=True))
    assert [18 * logged[name] for name in ("reward", "stock_bonus", "target_bonus")] == pytest.approx(
        [0, 1, 2 * math.log(2)]
    )


def test_the_failure_penalty_is_for_deaths_and_not_for_successes_or_time_limits(tmp_path):
    task = task_file(tmp_path, UNPAID + '[success]\nevent = "collected"\nof = "log"\nends = true')
    learner = learner_for(task, failure_penalty=5, num_envs=3)
    with_age(learner.worlds, 0, 0, 997)
    rewards = play_with(learner, give("log", 1), lambda worlds: setattr(worlds[1].players[0], "health", 0))
    assert rewards.sum(1).tolist() == [0, -5, 0] and learner.rollout["done"].any(0).all()


def test_new_episodes_restart_from_the_snapshot_of_a_rare_achievement_and_stay_out_of_the_logs(tmp_path):
    def progress(worlds):
        worlds[0].players[0].give("log", 1)
        worlds[0].fill((0, 70, 0), (19, 70, 19), "glass")  # more edits than a new slot holds

    learner = learner_for(task_file(tmp_path, FORESTER), snapshot_restarts=0.95, rarity_bonus=1, num_envs=48)
    worlds = with_age(learner.worlds, 0, *[997] * 47)
    play_with(learner, progress)
    worlds.take_totals()
    seed, memory = worlds.envs.seeds[0], learner._actor._state[0].clone()
    rewards, restored = play_with(learner), torch.as_tensor(worlds.envs.seeds == seed)
    assert 5 < restored.sum() < 30 and torch.equal(~worlds.is_fresh[1:], restored[1:])
    assert torch.equal(learner._observations["inventory"][0, :, 0] == 1, restored)
    assert (learner._first_state[restored] == memory).all() and not learner.rollout["episode_start"][0].any()
    assert not rewards.any(), "the achievement is not paid again"
    for index in restored.nonzero()[1:, 0].tolist():
        assert worlds.envs.worlds[index].get_block(19, 70, 19).name == "GLASS"
        worlds.envs.worlds[index].players[0].health = 0
    play_with(learner)
    assert learner.rollout["terminated"].any() and not worlds.take_totals().any()


@pytest.mark.parametrize("pool", [None, "0:1000000000"])
def test_a_restored_world_does_not_go_on_to_the_seeds_of_its_source(tmp_path, pool):
    learner = learner_for(task_file(tmp_path, FORESTER), snapshot_restarts=0.95, num_envs=48, env={"seed_pool": pool})
    worlds = with_age(learner.worlds, 0, *[997] * 47)
    play_with(learner, give("log", 1))
    play_with(learner)
    assert (worlds.envs.seeds == worlds.envs.seeds[0]).sum() > 5
    for world in worlds.envs.worlds:
        world.players[0].health = 0
    for _ in range(3):
        worlds.envs.step([0] * 48)
    assert len(set(worlds.envs.seeds.tolist())) == 48
    assert pool is None or worlds.envs.seeds.max() < 10**9


def test_the_last_achievement_of_a_restored_episode_is_left_out_of_the_rates(tmp_path):
    task = task_file(tmp_path, FORESTER + '\n[success]\nevent = "collected"\nof = "log"\nends = true')
    learner = learner_for(task, snapshot_restarts=0.5)
    with_age(learner.worlds, 0, 0).is_fresh[0] = False
    play_with(learner, give("log", 1))
    assert learner.rollout["terminated"][0, 0] and not learner._actor._bonus.achievements._counts.any()


def test_each_task_of_a_curriculum_has_its_own_rates():
    rarity, everyone = Rarity(1, torch.tensor([[1, 0] * 4, [0, 1] * 4]).bool()), torch.ones(8, dtype=torch.bool)
    rarity.update(torch.tensor([[True], [False]] * 4), everyone, None)
    assert rarity.surprise(everyone[:, None]).tolist() == pytest.approx([0, math.log(5)] * 4)


def test_a_curriculum_shares_the_worlds_and_the_logs_are_of_the_task_alone():
    learner = learner_for("Diamond", curriculum=["WoodenPickaxe"], num_envs=4, env={"max_episode_steps": 5})
    worlds = with_age(learner.worlds, 0, 0, 0, 0)
    play_with(learner)
    assert [world.task for world in worlds.envs.worlds] == ["voxelgym/Diamond-v0", "voxelgym/WoodenPickaxe-v0"] * 2
    assert learner.rollout["done"].any(0).all() and worlds.take_totals()[0] == 2


@pytest.mark.slow
def test_snapshots_leave_each_world_of_a_curriculum_on_its_task():
    settings = {"curriculum": ["WoodenPickaxe"], "snapshot_restarts": 0.9, "env": {"max_episode_steps": 20}}
    learner = learner_for("Diamond", num_envs=8, **settings)
    worlds, restored = learner.worlds, torch.zeros(8, dtype=torch.bool)
    for _ in range(30):
        play_with(learner, give("log", 1, 0), give("log", 1, 1))
        restored |= ~worlds.is_fresh
        assert [world.task for world in worlds.envs.worlds] == ["voxelgym/Diamond-v0", "voxelgym/WoodenPickaxe-v0"] * 4
    assert restored[::2].any() and restored[1::2].any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"privileged": ["depth"]}, "cannot have the camera's sensors"),
        ({"privileged": ["amo"]}, "amo"),
        ({"curriculum": ["Farm"]}, "cannot share a batch"),
    ],
)
def test_an_aid_that_cannot_work_is_refused(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        learner_for(task_file(tmp_path, UNPAID), **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"snapshot_restarts": 0.5}, "snapshot_restarts is off, since the task has no achievements"),
        ({"privileged": ["pose"], "env": {"obs": "flat"}}, "privileged is off"),
        ({"prediction_weight": 1}, "prediction_weight is off"),
        ({"item_bonus": 1, "bonus_items": ["diamond"]}, "item_bonus is off for diamond"),
    ],
)
def test_an_aid_of_a_preset_is_off_on_a_task_or_an_observation_that_it_does_not_suit(tmp_path, settings, message):
    with pytest.warns(UserWarning, match=message):
        learner = learner_for(task_file(tmp_path, UNPAID), **settings)
    assert learner.update(1e-3)[0].isfinite().all() and not learner.rollout["rewards"].any()
