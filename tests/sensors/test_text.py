"""The text sensor: dropped items, failed actions, and Gymnasium's shared memory."""

import pickle
import re

import gymnasium as gym
import numpy as np
import pytest
from scenes import AHEAD, NOON, Scene, assert_same, make, random_actions

import voxelgym
from voxelgym.content.ids import Item


def text_scene(**options):
    return Scene(obs="text", start_time=NOON, **options)


def failure(text):
    found = re.search(r"^Last action failed: (.*)\.$", text, re.MULTILINE)
    return found and found[1]


def stacks(text):
    return re.findall(r"^- (?:item|falling_block) \((.*)\): .*?(left|right|ahead|$)", text, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("renderer", ["raycast", "gl"])
def test_dropped_items_in_view_are_named_and_counted(renderer, request):
    if renderer == "gl":
        request.getfixturevalue("gl")
    scene = text_scene(renderer=renderer, image_size=128)
    scene.player.yaw, scene.player.pitch = 90, 20
    scene.world.fill((-3, 64, 2), (-3, 66, 4), "stone")
    for place, item, count in [
        ((-2.2, 64, -0.5), "diamond", 3),
        ((-4.5, 64, -2.0), "diamond", 5),
        ((-2.8, 64, 1.4), "log", 2),
        ((-3.6, 64, 3.5), "apple", 1),  # behind the wall
        ((4.5, 64, 0.5), "coal", 1),  # behind the player
    ]:
        scene.world.spawn("item", place, item=item, count=count)
    scene.step()
    assert stacks(scene.obs) == [("3 diamond, and 5 more in view", "right"), ("2 log", "left")]


def test_falling_blocks_are_named():
    scene = text_scene()
    scene.world.spawn("falling_block", (2.5, 66, 5.5), item="sand")
    scene.world.spawn("falling_block", (-1.5, 66, 6.5), item="gravel")
    scene.step()
    assert stacks(scene.obs) == [("sand", "left"), ("gravel", "right")]


def test_many_items_hide_no_mob_and_the_text_stays_in_its_space():
    scene = text_scene(image_size=128)
    scene.player.pitch = 20
    scene.world.spawn("pig", (0.5, 64, 12))
    for place, item in enumerate([item for item in Item if item >= 256][:48]):
        scene.world.spawn("item", (place % 8 * 0.6 - 1.6, 64, 3 + place // 8 * 0.6), item=item)
    scene.step()
    assert len(stacks(scene.obs)) > 20 and "- pig" in scene.obs and "- stone" in scene.obs
    assert scene.obs in scene.env.observation_space


@pytest.mark.parametrize(
    ("items", "block", "controls", "told"),
    [
        ({}, None, {}, None),
        ({}, None, {"forward": True, "yaw": 15}, None),
        ({"planks": 1}, None, {"craft": "stick"}, "craft stick, as it needs 1 more planks"),
        ({"planks": 2}, None, {"craft": "stick"}, None),
        ({"planks": 8}, None, {"craft": "chest"}, "craft chest, as no crafting_table is within reach"),
        ({}, None, {"craft": "diamond_ore"}, "craft diamond_ore, as it has no recipe"),
        ({}, None, {"equip": "log"}, "equip log, as you have none"),
        ({"log": 1}, None, {"equip": "log"}, "equip log, as it is in your hand already"),
        ({"log": 1, "coal": 1}, None, {"equip": "coal"}, None),
        ({"log": 1}, None, {"wear": "log"}, "wear log, as it is not armour"),
        ({"iron_helmet": 1}, None, {"wear": "iron_helmet"}, None),
        ({"log": 1}, None, {"place": "log"}, "place log, as no block is in the crosshair"),
        ({"log": 1}, None, {"place": "log", "pitch": 45}, None),
        ({"log": 1}, "stone", {"place": "log", "yaw": 45}, "place log, as no block is in the crosshair"),
        ({"sand": 1}, None, {"smelt": "sand"}, "smelt sand, as no furnace is within reach"),
        ({"sand": 1}, "furnace", {"smelt": "sand"}, None),
        ({"log": 1}, "stone", {"store": "log"}, "store log, as no chest or furnace is in the crosshair"),
        ({"log": 1}, "chest", {"store": "log"}, None),
        ({}, "chest", {"take": "log"}, "take log, as it holds none"),
        ({}, None, {"drop": True}, "drop, as your hand is empty"),
        ({"log": 1}, None, {"drop": True}, None),
        ({}, None, {"attack": True}, "attack, as nothing is within reach"),
        ({}, "bedrock", {"attack": True}, "attack, as that block cannot be broken"),
        ({}, "stone", {"attack": True}, None),
        ({"apple": 1}, None, {"use": True}, "use, as apple does nothing here and now"),
        ({"log": 1}, "stone", {"use": True}, None),
        ({"bow": 1, "arrow": 1}, None, {"use": True}, None),
        ({"bucket": 1}, "water", {"use": True}, None),
    ],
)
@pytest.mark.parametrize("ticks", [1, 4])
def test_an_action_is_told_exactly_when_it_fails(items, block, controls, told, ticks):
    scene = text_scene(ticks_per_step=ticks, image_size=16)
    for item, count in items.items():
        scene.player.give(item, count)
    if block:
        scene.world.set_block(*AHEAD, block)
    scene.step(**controls)
    assert failure(scene.obs) == told
    scene.step()
    assert failure(scene.obs) is None


def test_failures_agree_with_the_mask_and_change_no_trajectory():
    env, plain = (make("Diamond", obs=obs, image_size=16).unwrapped for obs in ("text", ["aim"]))
    for one in (env, plain):
        one.reset(seed=3)
        for item in ("log", "cobblestone", "iron_ore", "coal"):
            one.world.players[0].give(item, 20)
    told = set()
    for action in random_actions(env.action_space, 300):
        possible, name = plain.action_masks()[action], env.action_names[action]
        text, _ = env.step(action)[0], plain.step(action)
        assert env.state_hash() == plain.state_hash() and text in env.observation_space
        if name.split("_")[0] in ("craft", "equip", "place", "smelt"):
            assert (failure(text) is None) == possible, name
            told.add(bool(possible))
    assert told == {True, False}


def test_a_failure_follows_snapshots_and_copies_and_ends_with_the_episode():
    env = make("Diamond", obs="text", image_size=16).unwrapped
    first, clean = env.reset(seed=0)[0], env.snapshot()
    text, failed = env.step("craft_planks")[0], env.snapshot()
    assert failure(text) == "craft planks, as it needs 1 more log"
    copy = pickle.loads(pickle.dumps(env))
    assert copy.restore(copy.snapshot()) == text and failure(copy.step("noop")[0]) is None
    assert env.restore(clean) == first and env.restore(failed) == text and env.reset(seed=0)[0] == first


def test_each_agent_hears_of_its_own_failure_and_of_losing_a_race():
    env = voxelgym.parallel_env("Sandbox", num_agents=2, terrain="flat", actions="multi", obs="text", mobs=False)
    env.reset(seed=0)
    env.world.set_block(*AHEAD, "chest")
    for player, x in zip(env.world.players, (0.1, 0.9), strict=True):
        player.pos, player.yaw = (x, 64, 0.5), 0
    env.world.players[0].give("log")

    def failures(**controls):
        return [failure(text) for text in env.step(dict.fromkeys(env.agents, env.action(**controls)))[0].values()]

    assert failures(store="log") == [None, "store log, as you have none"]
    assert set(failures(take="log")) == {None, "take log, as another player acted first"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("obs", "arguments"),
    [("text", {}), (["text", "vitals"], {"context": "spawn"}), ("text", {"copy": False})],
)
def test_the_text_is_right_in_shared_memory(obs, arguments):
    options = {"obs": obs, "image_size": 16, "max_episode_steps": 2}
    sync, shared = (
        gym.make_vec("voxelgym:voxelgym/Diamond-v0", 2, vectorization_mode=mode, vector_kwargs=given, **options)
        for mode, given in (("sync", {}), ("async", arguments))
    )
    try:
        pairs = [[envs.reset(seed=0)[0] for envs in (sync, shared)]]
        for actions in np.array([[20, 1], [0, 21], [1, 1]]):
            assert arguments.get("copy", True) or pairs[-1][1] == pairs[-1][0]
            pairs.append([envs.step(actions)[0] for envs in (sync, shared)])
        for expected, got in pairs if arguments.get("copy", True) else ():
            assert_same(got, expected)
            assert got in shared.observation_space
    finally:
        shared.close()
