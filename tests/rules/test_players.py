"""Several players in one world."""

import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx
from scenes import make_vec

import voxelgym
from voxelgym import Item, Kind
from voxelgym.sensors.registry import FIELDS

ITEM, SIDE = (list(FIELDS["entities"]).index(name) for name in ("item", "side"))


class Duel:
    """Two players on flat stone, 2 apart and facing each other; any others stand aside."""

    def __init__(self, task="Sandbox", seed=0, **options):
        defaults = {"terrain": "flat", "mobs": False, "actions": "multi", "num_agents": 2}
        self.env = voxelgym.parallel_env(task, **defaults | options)
        self.env.reset(seed=seed)
        self.world, self.players = self.env.world, self.env.world.players
        for index, player in enumerate(self.players):
            player.pos, player.yaw = (0.5 + 5 * (index // 2), 64, 0.5 + 2 * (index % 2)), 180 * (index % 2)

    def step(self, *controls, steps=1):
        """The summed rewards, by agent."""
        actions, total = dict(zip(self.env.possible_agents, controls, strict=False)), np.zeros(len(self.players))
        for _ in range(steps):
            joint = {agent: self.env.action(**actions.get(agent, {})) for agent in self.env.agents}
            self.obs, rewards, self.terminated, self.truncated, self.info = self.env.step(joint)
            total += [rewards.get(agent, 0) for agent in self.env.possible_agents]
        return total.tolist()


@pytest.mark.parametrize(("teams", "side"), [(1, 1), (2, -1)])
def test_players_see_each_other_and_tell_friend_from_foe(teams, side):
    duel = Duel(teams=teams, obs=["entities", "segmentation", "rgb"], start_time=6000)
    duel.players[1].give("bow")
    duel.step()
    row, seen = duel.obs["agent_0"]["entities"][0], duel.obs["agent_1"]["segmentation"] == 128 + Kind.PLAYER
    assert (row[0], row[3], row[ITEM], row[SIDE]) == (Kind.PLAYER, 2, Item.BOW, side) and seen.sum() > 300
    red, green, _ = duel.obs["agent_1"]["rgb"][46, 32].astype(int)
    assert (green > red / 2) == (side == 1)


@pytest.mark.parametrize(("teams", "friendly_fire", "health"), [(1, True, 13), (1, False, 20), (2, False, 13)])
def test_blows_and_friendly_fire(teams, friendly_fire, health):
    duel = Duel(teams=teams, friendly_fire=friendly_fire)
    duel.players[0].give("iron_sword")
    duel.step({"attack": True})
    assert duel.players[1].health == health and (duel.players[1].pos[2] > 2.5) == (health < 20)


def test_players_push_each_other():
    duel = Duel()
    duel.step({"forward": True}, steps=12)
    assert duel.players[1].pos[2] > 2.6


def test_items_pass_by_hand_and_by_chest_and_pay_the_team_once():
    duel = Duel("Coop")
    first, second = duel.players
    first.give("log", 3)
    assert duel.step() == [1, 1]
    first.pitch = 20
    duel.step({"drop": True})
    assert duel.step(steps=50) == [0, 0] and (first.count("log"), second.count("log")) == (2, 1)
    duel.world.set_block(0, 65, 1, "chest")
    first.pitch = 0
    duel.step({"store": "log", "amount": "stack"})
    assert duel.step({}, {"take": "log", "amount": "stack"}) == [0, 0] and second.count("log") == 3
    assert duel.step({}, {"craft": "planks"}) == [1, 1]
    assert all(info["achievements"].sum() == 2 for info in duel.info.values())


def test_passing_an_item_back_and_forth_pays_nobody_again():
    duel = Duel("Gather", ticks_per_step=1, max_cycles=None)
    duel.players[0].give("log")
    total = np.array(duel.step())
    for giver in (0, 1, 0, 1):
        duel.players[giver].pitch = 20
        total += duel.step(*[{"drop": index == giver} for index in range(2)])
        total += duel.step(steps=50)
        assert duel.players[1 - giver].count("log") == 1
    assert total.tolist() == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("ticks", [1, 2])
def test_a_contested_item_goes_to_exactly_one_and_no_index_is_favoured(ticks):
    envs = make_vec("Sandbox", 300, num_agents=8, terrain="flat", mobs=False, ticks_per_step=ticks, obs=["inventory"])
    envs.reset(seed=0)
    for world in envs.worlds:
        for index, player in enumerate(world.players):
            player.pos = (0.5 + 0.9 * math.cos(2 * index), 64, 0.5 + 0.9 * math.sin(2 * index) + 9 * (index > 2))
        world.spawn("item", (0.5, 64, 0.5), item="diamond")
    held = envs.step(np.zeros((300, 8), int))[0]["inventory"][..., Item.DIAMOND]
    assert (held.sum(1) == 1).all() and all(75 < wins < 125 for wins in held.sum(0)[:3])


def test_a_contested_block_or_cell_goes_to_exactly_one():
    winners = Counter()
    for seed in range(60):
        duel = Duel(seed=seed)
        for player in duel.players:
            player.give("dirt")
            player.pitch = 58
        duel.step({"place": "dirt"}, {"place": "dirt"})
        left = [player.count("dirt") for player in duel.players]
        assert duel.world.get_block(0, 64, 1) == voxelgym.Block.DIRT and sum(left) <= 1
        winners[left.index(0)] += sum(left)
    assert min(winners.values()) > 0.3 * winners.total() > 5


def test_players_far_apart_each_have_a_live_world():
    env = voxelgym.parallel_env("Sandbox", num_agents=3, spread=500_000, obs=["voxels", "rgb"], image_size=16)
    env.reset(seed=1)
    players = env.world.players
    assert min(math.dist(a.pos, b.pos) for a, b in zip(players, players[1:] + players[:1], strict=True)) > 10_000
    for player in players:
        env.world.set_block(*(math.floor(part) for part in np.add(player.pos, (2, 30, 0))), "sand")
        player.pos, player.flying = np.add(player.pos, (0, 20, 0)), True
    for _ in range(5):
        obs = env.step(dict.fromkeys(env.agents, 0))[0]
    assert sum(entity.kind == "falling_block" for entity in env.world.entities()) == 3
    alone = voxelgym.VoxelEnv("Sandbox", obs=["voxels"], mobs=False)
    alone.reset(seed=1)
    for agent, player in zip(env.agents, players, strict=True):
        me = alone.world.players[0]
        me.pos, me.yaw, me.flying = player.pos, player.yaw, True
        np.testing.assert_array_equal(alone.step(0)[0]["voxels"], obs[agent]["voxels"])


def test_a_dead_player_drops_everything_and_is_gone():
    duel = Duel(obs=["entities", "segmentation"])
    duel.players[1].give("diamond", 3)
    duel.players[1].pos, duel.players[1].health = (0.5, 64, 5.5), 0
    duel.step()
    assert duel.terminated == {"agent_0": False, "agent_1": True} and duel.env.agents == ["agent_0"]
    duel.step(steps=25)
    assert [(entity.item, entity.count) for entity in duel.world.entities()] == [("diamond", 3)]
    assert Kind.PLAYER not in duel.obs["agent_0"]["entities"][:, 0]
    assert 128 + Kind.PLAYER not in duel.obs["agent_0"]["segmentation"]


def test_with_respawn_nobody_leaves():
    duel = Duel(respawn=True)
    duel.players[1].health = 0
    duel.step(steps=25)
    assert duel.env.agents == duel.env.possible_agents and duel.players[1].health == 20


def test_only_teammates_hear_a_message():
    duel = Duel(num_agents=4, teams=2, messages=5)
    duel.step({"message": 1}, {"message": 2}, {"message": 5})
    heard = [duel.obs[agent]["messages"].tolist() for agent in duel.env.agents]
    assert heard == [[1, 0, 5, 0], [2, 0, 0, 0], [5, 0, 1, 0], [0, 0, 2, 0]]
    duel.step()
    assert not duel.obs["agent_0"]["messages"].any()
    with pytest.raises(ValueError, match="message"):
        duel.env.action(message=6)


def test_discrete_agents_say_words_by_name():
    env = voxelgym.parallel_env("Commons", num_agents=2, messages=2, obs=["messages", "text"], image_size=16)
    env.reset(seed=0)
    obs = env.step({"agent_0": "say_2", "agent_1": "noop"})[0]["agent_1"]
    assert obs["messages"].tolist() == [0, 2] and "agent_0 said 2" in obs["text"]


def test_arena_is_zero_sum_and_ends_when_a_team_is_dead():
    duel = Duel("Arena", num_agents=4)
    duel.players[3].health = 0
    total = np.zeros(4)
    while duel.env.agents:
        duel.players[1].pos = (0.5, 64, 2.5)
        total += duel.step({"attack": True})
    assert total.tolist() == [20, -20, 0, 0] and not any(duel.truncated.values())
    assert {agent: info["success"] for agent, info in duel.info.items()} == {
        "agent_0": True,
        "agent_1": False,
        "agent_2": True,
    }


def test_arena_starts_the_teams_on_opposite_sides_and_random_play_sums_to_zero():
    envs = make_vec("Arena", 32, num_agents=6, obs=["pose"])
    pose = envs.reset(seed=0)[0]["pose"]
    assert (pose[:, ::2, 2] > 4).all() and (pose[:, 1::2, 2] < -4).all() and (np.abs(pose[:, ::2, 3]) == 180).all()
    envs.action_space.seed(0)
    rewards = np.array([envs.step(envs.action_space.sample())[1] for _ in range(1500)])
    assert np.abs(rewards).sum() > 100 and np.abs(rewards.sum(2)).max() == approx(0)


def test_the_commons_regrows_only_near_ripe_crops_and_pays_each_its_own_food():
    duel = Duel("Commons", ticks_per_step=20)
    duel.world.fill((-4, 64, -4), (4, 64, 4), "air")
    duel.world.fill((-4, 64, -4), (-3, 64, 4), "wheat_crop", 7)
    duel.step(steps=50)
    assert [player.food for player in duel.players] == [10, 10]
    duel.players[0].give("wheat")
    assert duel.step({"use": True}, steps=2) == [2, 0]
    duel.step(steps=60)
    ripe = (duel.world.get_blocks((-2, 64, -4), (4, 64, 4)) == voxelgym.Block.WHEAT_CROP).sum(axis=(1, 2))
    assert ripe[:2].sum() >= 3 and ripe[-1] == 0
    duel.world.fill((-4, 64, -4), (4, 64, 4), "air")
    duel.step(steps=40)
    assert not duel.world.get_blocks((-4, 64, -4), (4, 64, 4)).any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"num_agents": 9}, "num_agents"),
        ({"num_agents": 1}, "2 teams"),
        ({"teams": 1}, "teams must be at least 2"),
        ({"messages": -1}, "messages"),
        ({"device": "cpu"}, "make_vec"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        voxelgym.parallel_env("Arena", **options)


def test_wounding_oneself_in_the_arena_pays_the_opponent():
    duel = Duel("Arena")
    duel.players[0].equip("bow")
    duel.players[0].pitch, duel.players[1].pos = -90, (0.5, 64, 5.5)
    totals = np.zeros(2)
    while duel.players[0].health == 20 and duel.world.tick < 1500:
        totals += duel.step({"use": True}, steps=3)
        totals += duel.step(steps=10)
    assert totals.tolist() == approx([duel.players[0].health - 20, 20 - duel.players[0].health]) and totals[1] > 0


def test_nobody_wins_an_arena_with_respawning():
    duel = Duel("Arena", respawn=True)
    duel.players[1].health = 1
    assert duel.step({"attack": True}, steps=3) == [1, -1] and len(duel.env.agents) == 2
