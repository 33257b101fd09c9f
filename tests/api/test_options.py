"""Every option changes something, and bad input raises a clear error and changes nothing."""

import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest
from scenes import Scene, make, make_vec

import voxelgym
from voxelgym import Block
from voxelgym.tasks.options import Options

CHANGES = {
    "obs": "pixels",
    "actions": "discrete",
    "image_size": (16, 20),
    "voxel_size": (5, 7, 7),
    "lidar_size": (3, 8),
    "view_distance": 8,
    "fov": 100,
    "gamma": 0.5,
    "textures": "random",
    "render_size": (10, 8),
    "render_camera": "third",
    "render_hud": True,
    "xray": False,
    "terrain": "flat",
    "start": "cave",
    "start_time": 6000,
    "mobs": False,
    "difficulty": "peaceful",
    "respawn": True,
    "ticks_per_step": 2,
    "break_speed": 50,
}
IN_TEST_GL = {"renderer"}
IN_TEST_PLAYERS = {"num_agents", "teams", "friendly_fire", "messages", "spread"}
IN_THEIR_OWN_TESTS = {
    "dimensions",
    "gps",
    "maze_size",
    "goal_split",
    "goal_tiers",
    "extensions",
    "hud",
    "packs",
    "seed_pool",
    "biomes",
    "relief",
    "sea_level",
    "trees",
    "caves",
    "ores",
}


def rollout(**changes):
    options = {"obs": ["rgb", "voxels", "lidar"], "actions": "multi", "image_size": 16, "render_size": 8} | changes
    env = make("Sandbox", render_mode="rgb_array", **{"start_time": 18000} | options)
    env.reset(seed=0)
    env.unwrapped.world.spawn("zombie", np.add(env.unwrapped.world.players[0].pos, (0, 20, 0)).tolist())
    action = env.unwrapped.action(attack=True, pitch=5) if options["actions"] == "multi" else 1
    record = [(env.step(action)[0], env.render(), env.unwrapped.state_hash()) for _ in range(20)]
    env.unwrapped.world.players[0].health = 0
    return pickle.dumps((record, env.step(action)[2]))


def test_every_option_is_covered_here():
    covered = {*CHANGES, *IN_TEST_GL, *IN_TEST_PLAYERS, *IN_THEIR_OWN_TESTS}
    assert {field.name for field in dataclasses.fields(Options)} == covered


@pytest.mark.parametrize("name", CHANGES)
def test_an_option_changes_a_rollout(name):
    assert rollout() == rollout() != rollout(**{name: CHANGES[name]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"renderer": "vulkan"}, "'vulkan'.*raycast, gl"),
        ({"view_distanse": 8}, "'view_distanse'.*'view_distance'"),
        ({"obs": "pixel"}, "'pixel'.*pixels"),
        ({"obs": "depth"}, r"obs=\['depth'\]"),
        ({"obs": ["rgb", "deph"]}, "'deph'.*depth"),
        ({"obs": []}, "at least one"),
        ({"actions": None}, "None.*discrete, multi"),
        ({"image_size": (0, 64)}, "height.*not 0"),
        ({"image_size": (64, 64, 3)}, r"\(height, width\)"),
        ({"render_size": "large"}, "render_size.*'large'"),
        ({"voxel_size": 8}, "odd"),
        ({"view_distance": 1e9}, "view_distance"),
        ({"fov": float("nan")}, "fov.*nan"),
        ({"gamma": 2}, "gamma.*0 to 1"),
        ({"terrain": "moon"}, "'moon'.*natural, flat"),
        ({"difficulty": "nightmare"}, "'nightmare'.*peaceful, easy, normal, hard"),
        ({"start_time": 24_000}, "start_time.*24"),
        ({"mobs": "no"}, "True or False"),
        ({"ticks_per_step": 1.5}, "ticks_per_step.*1.5"),
        ({"break_speed": 0}, "break_speed"),
        ({"render_mode": "ansi"}, "'ansi'.*rgb_array"),
        ({"task": "Gathr"}, "'Gathr'.*Gather"),
    ],
)
@pytest.mark.parametrize("build", [voxelgym.VoxelEnv, voxelgym.VoxelVectorEnv])
def test_a_bad_option(build, options, message):
    with pytest.raises(ValueError, match=message):
        build(**options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("num_envs", 0),
        ("num_threads", 0),
        ("device", "tpu"),
        ("autoreset_mode", "Later"),
        ("copy", 1),
        ("max_episode_steps", 0),
    ],
)
def test_a_bad_vector_option(name, value):
    with pytest.raises(ValueError, match=f"{name}.*{value}"):
        voxelgym.VoxelVectorEnv(**{name: value})


def test_a_vector_option_on_a_single_env_points_to_make_vec():
    with pytest.raises(ValueError, match="make_vec"):
        make("Gather", device="cuda")


@pytest.mark.parametrize("method", ["step", "render", "snapshot", "state_hash"])
@pytest.mark.parametrize("build", [voxelgym.VoxelEnv, voxelgym.VoxelVectorEnv])
def test_use_before_reset(build, method):
    with pytest.raises(gym.error.ResetNeeded, match=method):
        getattr(build(render_mode="rgb_array"), method)(*[0] * (method == "step"))


def setting(name, value):
    return lambda s: setattr(s.player, name, value)


BAD_CALLS = [
    (lambda s: s.env.step(0), r"shape \(9,\)"),
    (lambda s: s.env.step([0] * 8 + [2]), "amount choice 2"),
    (lambda s: s.env.step([-1] + [0] * 8), "walk choice -1"),
    (lambda s: s.env.step(np.zeros(9)), "integers"),
    (lambda s: s.env.step([None] * 9), "integers"),
    (lambda s: s.env.reset(seed=-1), "seed.*-1"),
    (lambda s: s.env.reset(seed=2**64), "seed"),
    (lambda s: s.env.reset(seed=1.5), "seed.*1.5"),
    (lambda s: s.env.reset(options={"time": 3}), "'time'"),
    (lambda s: s.env.action(foward=True), "'foward'.*'forward'"),
    (lambda s: s.env.action(forward=True, back=True), "both forward and back"),
    (lambda s: s.env.action(attack=True, craft="stick"), "both attack and craft"),
    (lambda s: s.env.action(yaw=10), "10.*-45, -15"),
    (lambda s: s.env.action(jump="yes"), "True or False"),
    (lambda s: s.env.action(craft="stik"), "'stik'.*'stick'"),
    (lambda s: s.world.set_block(0, 64, 0, "ston"), "'ston'.*'stone'"),
    (lambda s: s.world.set_block(0, 64, 0, 255), "255"),
    (lambda s: s.world.set_block(0, 128, 0, "stone"), "0 to 127.*128"),
    (lambda s: s.world.set_block(0, -1, 0, "stone"), "-1"),
    (lambda s: s.world.set_block(0, 64, 0, "stone", data=16), "data.*16"),
    (lambda s: s.world.get_block(0.5, 64, 0), "x.*0.5"),
    (lambda s: s.world.get_block(10**12, 64, 0), "x must be"),
    (lambda s: s.world.fill((1, 64, 0), (0, 64, 0), "stone"), "lo must not be above hi"),
    (lambda s: s.world.fill((0, 0, 0), (10**6, 127, 10**6), "dirt"), "may hold"),
    (lambda s: s.world.fill((0, 0), (1, 1, 1), "dirt"), r"\(x, y, z\)"),
    (lambda s: s.world.spawn("zombi", (0, 64, 0)), "'zombi'.*'zombie'"),
    (lambda s: s.world.spawn("player", (0, 64, 0)), "Players"),
    (lambda s: s.world.spawn("item", (0, 64, 0)), "item="),
    (lambda s: s.world.spawn("item", (0, 64, 0), item="iron_axe", count=2), "count"),
    (lambda s: s.world.spawn("pig", (0, float("inf"), 0)), "inf"),
    (lambda s: setattr(s.world, "time", -1), "time"),
    (lambda s: s.player.give("wood"), "'wood'"),
    (lambda s: s.player.give("log", -1), "count"),
    (lambda s: s.player.equip("log"), "no log"),
    (setting("pos", (3, float("nan"), 0)), "nan"),
    (setting("vel", (0.1, 1e9, 0)), "vel"),
    (setting("pitch", 91), "pitch"),
    (setting("yaw", "north"), "yaw"),
    (setting("health", 21), "health"),
    (setting("food", 21), "food"),
    (setting("air", 301), "air"),
    (setting("on_ground", "yes"), "on_ground"),
]


@pytest.mark.parametrize(("call", "message"), BAD_CALLS, ids=[message for _, message in BAD_CALLS])
def test_a_bad_call_leaves_the_state_as_it_was(scene, call, message):
    before = scene.env.state_hash()
    with pytest.raises(ValueError, match=message):
        call(scene)
    assert scene.env.state_hash() == before


BAD_VECTOR_CALLS = [
    (lambda envs: envs.step([0, 8]), "8 for world 1.*0 noop, 1 attack"),
    (lambda envs: envs.step([-1, 0]), "-1 for world 0"),
    (lambda envs: envs.step([0]), r"shape \(2,\)"),
    (lambda envs: envs.step([0.0, 1.0]), "integers"),
    (lambda envs: envs.step([envs.action()] * 2), 'actions="multi"'),
    (lambda envs: envs.reset(seed=[1]), "must have 2"),
    (lambda envs: envs.reset(seed=[1, -1]), "seed.*-1"),
    (lambda envs: envs.reset(options={"reset_mask": np.array([1, 0])}), "bools"),
    (lambda envs: envs.reset(options={"reset_mask": np.zeros(2, bool)}), "at least one"),
    (lambda envs: envs.reset(options={"elapsed_steps": [0, -1]}), "elapsed_steps.*not -1"),
    (lambda envs: envs.reset(options={"mask": 1}), "'mask'.*reset_mask"),
    (lambda envs: envs.restore(envs.snapshot(0), [1, 2]), "0 to 1, not 2"),
    (lambda envs: envs.action(craft="planks"), "'planks'.*log"),
]


@pytest.mark.parametrize(("call", "message"), BAD_VECTOR_CALLS, ids=[message for _, message in BAD_VECTOR_CALLS])
def test_a_bad_call_leaves_every_world_as_it_was(call, message):
    envs = make_vec("Gather", 2)
    envs.reset(seed=0)
    before = envs.state_hash()
    with pytest.raises(ValueError, match=message):
        call(envs)
    assert (envs.state_hash() == before).all()


def test_a_misspelt_attribute_of_a_view_is_an_error(scene):
    for view, name in ((scene.player, "helth"), (scene.world, "tme"), (scene.world.spawn("pig", (3, 64, 3)), "poss")):
        with pytest.raises(AttributeError, match=name):
            setattr(view, name, 1)


def test_blocks_go_by_name_or_id_and_keep_their_data():
    world = Scene().world
    for x, block in enumerate(("diamond_ore", 56, Block.DIAMOND_ORE, np.uint8(56))):
        world.set_block(x, 70, -5000, block, data=x)
        assert world.get_block(x, 70, -5000) is Block.DIAMOND_ORE and world.get_data(x, 70, -5000) == x


def test_a_view_of_an_entity_that_is_gone(scene):
    pig = scene.world.spawn("pig", (3, 64, 3))
    scene.env.reset(seed=1)
    scene.world.spawn("pig", (3, 64, 3))
    assert (pig.exists, pig.health) == (False, 0)
    with pytest.raises(LookupError, match="no longer"):
        pig.pos = (0, 64, 0)
