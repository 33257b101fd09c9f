"""`set_blocks`, `blocks_at`, `spawn`, `give` and `teleport`, against the same edits made through the views."""

import copy
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
from far_envs import use_far_backend
from save_scenes import FIXTURE
from scene_rows import random_calls, springs, starts_of, through_views
from scenes import MODES, Scene, assert_same, make_vec, random_actions
from test_lifetimes import lines_run

import voxelgym
from voxelgym import Block, Item, ext
from voxelgym.backends.base import kernels_of
from voxelgym.kernels import CPU_KERNELS, CUDA_KERNELS

FLAT = {"terrain": "flat", "mobs": False}
CELL, SPOT = (0, 64, 2), (3.5, 64, 0.5)


def started(num_envs=3, **options):
    envs = make_vec("Sandbox", num_envs, **FLAT | options)
    envs.reset(seed=0)
    return envs


def assert_same_future(envs, twin, steps=10):
    assert_same(envs.state_hash(), twin.state_hash())
    assert_same(envs.observe(), twin.observe())
    for actions in random_actions(envs.agent_action_space, steps, *envs.action_space.shape):
        assert_same(envs.step(actions)[:4], twin.step(actions)[:4])
    assert_same(envs.state_hash(), twin.state_hash())


def assert_equal_to_views(envs, twin, calls):
    for name, arguments, keywords in calls:
        result, expected = (
            getattr(envs, name)(*arguments, **keywords),
            through_views(twin, name, *arguments, **keywords),
        )
        assert result is None if expected[0] is None else result.tolist() == expected, name
        assert_same(envs.state_hash(), twin.state_hash(), name)


@pytest.mark.parametrize("terrain", ["flat", "natural", "classic", "saved"])
def test_each_call_equals_its_rows_made_through_the_views(terrain, tmp_path):
    terrain = shutil.copytree(FIXTURE, tmp_path / "map") if terrain == "saved" else terrain
    options = {"terrain": terrain, "obs": ["voxels", "entities", "inventory", "rgb"], "image_size": 8}
    envs, twin = started(2, **options), started(2, **options)
    for seed in range(3):
        assert_equal_to_views(envs, twin, random_calls(envs, 250, seed))
        assert_same_future(envs, twin)


def test_agents_picks_players_and_views_of_worlds_on_a_gpu_stay_current(monkeypatch):
    twin = started(num_agents=3)
    use_far_backend(monkeypatch)
    envs = started(num_agents=3)
    for one in (envs, twin):
        one.worlds[1].set_block(*CELL, "gold_block")
    assert envs.blocks_at(None, CELL).tolist() == [0, Block.GOLD_BLOCK, 0]
    assert_equal_to_views(envs, twin, random_calls(envs))
    envs.teleport(2, SPOT, agents=[0, 2])
    assert [player.pos == SPOT for player in envs.worlds[2].players] == [True, False, True]


def test_rows_in_and_under_the_open_air_wake_what_the_views_would():
    envs, twin = (started(4, terrain="natural", start="forest") for _ in "ab")
    random, worlds = np.random.default_rng(0), np.arange(1600) % 4
    cells = starts_of(envs)[worlds] + random.integers((-2, 0, -2), (2, 30, 2), (1600, 3))
    blocks = random.choice(["air", "sand", "water", "torch", "log"], 1600)
    for half in (slice(800), slice(800, None)):
        assert_equal_to_views(envs, twin, [("set_blocks", (worlds[half], cells[half], blocks[half]), {})])
        assert_same_future(envs, twin, 3)


def test_edits_far_from_the_cache_and_back_to_the_terrain():
    envs, twin = started(terrain="natural"), started(terrain="natural")
    before, cells = envs.state_hash(), [(10**6, 127, -(10**6)), (-2_000_000, 0, 2_000_000), (500, 3, 500)]
    old = envs.blocks_at(1, cells)
    assert_equal_to_views(envs, twin, [("set_blocks", ([1] * 3, cells, ["glass"] * 3), {})])
    envs.set_blocks(1, cells, old)
    assert_same(envs.state_hash(), before)
    assert envs.blocks_at(0, [(0, -1, 0), (0, 128, 0)]).tolist() == [0, 0]


def test_a_replaced_chest_loses_its_contents_and_a_rider_dismounts():
    scene = Scene()
    scene.env.set_blocks(0, [(5, 64, 5), (7, 64, 5)], "chest")
    for x in (5, 7):
        scene.world.container(x, 64, 5).put("coal", 3)
    scene.env.set_blocks(0, [(5, 64, 5), (5, 64, 5), (7, 64, 5)], ["air", "chest", "chest"])
    assert [scene.world.container(x, 64, 5).count("coal") for x in (5, 7)] == [0, 3]
    scene.env.spawn(0, "minecart", (0.5, 64, 2.0))
    scene.player.pitch = 40
    scene.until(lambda: scene.player.vehicle, 5, use=True)
    scene.env.teleport(0, (9, 70, 9))
    assert scene.player.vehicle is None and scene.player.pos == (9, 70, 9)


@pytest.mark.slow
def test_one_value_serves_every_row_and_any_array_type_will_do():
    torch, envs = pytest.importorskip("torch"), started()
    envs.set_blocks(range(3), torch.tensor([CELL] * 3, dtype=torch.int32), ("Gold Block", Block.LOG, 1))
    envs.set_blocks(np.array([False, False, True]), CELL, np.uint8(Block.GLASS))
    assert_same(envs.blocks_at(None, np.array(CELL, np.uint64)), np.array([Block.GOLD_BLOCK, Block.LOG, Block.GLASS]))
    assert envs.give([0, 0], Item.IRON_PICKAXE, 30).tolist() == [30, 6] and envs.give(1, "log").tolist() == [1]
    envs.teleport(torch.tensor(1), torch.tensor(SPOT, requires_grad=True))
    envs.spawn([2], "item", [SPOT], item="coal", count=5)
    assert envs.worlds[1].players[0].pos == SPOT
    assert [(one.item, one.count) for one in envs.worlds[2].entities()] == [("coal", 5)]
    before = envs.state_hash()
    envs.set_blocks([], [], []), envs.spawn([], "pig", []), envs.teleport(np.zeros(3, bool), SPOT)
    assert envs.blocks_at([], CELL).shape == (0,) and (envs.state_hash() == before).all()


def test_a_packs_names_work_only_in_an_env_that_has_it(tmp_path):
    rows = '[blocks.ruby_ore]\nlike = "diamond_ore"\n[items.ruby]\nlike = "diamond"\n[entities.brute]\nlike = "zombie"'
    (tmp_path / "pack.toml").write_text(f"format = 1\n{rows}")
    envs, twin = (started(packs=[tmp_path]) for _ in "ab")
    calls = [("set_blocks", ([1], [CELL], ["ruby_ore"]), {}), ("blocks_at", ([1], [CELL]), {})]
    calls += [("spawn", ([0], ["brute"], [SPOT]), {}), ("give", ([2], ["ruby"], [3]), {})]
    assert_equal_to_views(envs, twin, calls)
    with pytest.raises(ValueError, match="Unknown block"):
        started().set_blocks(0, CELL, envs.blocks_at(1, CELL))


BAD = [
    ("set_blocks", ([0, 3], CELL, "log"), r"Row 1 of set_blocks\(\): A world's index .* 0 to 2, not 3"),
    ("set_blocks", ([0, -1], CELL, "log"), "Row 1 .* not -1"),
    ("set_blocks", (0, [CELL, (0, 128, 0), (0, -1, 0)], "log"), "Row 1 .* y must be .* 0 to 127, not 128"),
    ("set_blocks", (0, [CELL, (-(2**63), 9, 0)], "log"), "Row 1 .* x must be"),
    ("set_blocks", (0, CELL, [1, 127]), "Row 1 .* Unknown block 127"),
    ("set_blocks", (0, CELL, [1, 257]), "Row 1 .* Unknown block 257"),
    ("set_blocks", (0, CELL, ["log", "log", "ston"]), "Row 2 .* Did you mean 'stone'"),
    ("set_blocks", (0, CELL, ["log", [1]]), "same shape"),
    ("set_blocks", (0, CELL, None), "Unknown block None"),
    ("set_blocks", (0, CELL, "log", [0, 16]), "Row 1 .* data must be"),
    ("set_blocks", (0, [(0.5, 64, 0)], "log"), "cells must be integers"),
    ("set_blocks", (0, [(2**70, 64, 0)], "log"), "cells must be integers"),
    ("set_blocks", (0, [(0, 64)], "log"), r"cells must have the shape \(K, 3\)"),
    ("set_blocks", ([0, 1], [CELL] * 3, "log"), "worlds has 2, cells has 3"),
    ("set_blocks", ([True, False], CELL, "log"), "mask of worlds must be 3 bools"),
    ("blocks_at", ([0, 9], CELL), "Row 1 of blocks_at"),
    ("blocks_at", (0, (0, 0, 2_000_001)), "Row 0 .* z must be"),
    ("spawn", (0, ["pig", "player"], SPOT), "Row 1 .* Players cannot be spawned"),
    ("spawn", (0, "item", SPOT), "needs item="),
    ("spawn", (0, "pig", [SPOT, (0, np.nan, 0)]), "Row 1 .* not nan"),
    ("spawn", ([1] + [0] * 2048, "pig", SPOT), "Row 2048 .* World 0 has no room"),
    ("give", (0, [Item.LOG, 0]), "Row 1 .* Unknown item 0"),
    ("give", (0, "log", [1, -1]), "Row 1 .* count must be"),
    ("give", (0, "log", 1.5), "counts must be integers"),
    ("teleport", (0, [SPOT, (np.inf, 0, 0)]), "Row 1 of teleport"),
    ("teleport", (0, "home"), "positions must be numbers"),
]


def test_a_bad_row_refuses_the_whole_call_and_changes_nothing():
    envs, twin = started(), started()
    for name, arguments, message in BAD:
        with pytest.raises(ValueError, match=message):
            getattr(envs, name)(*arguments)
    with pytest.raises(ValueError, match=r"Row 1 .* An agent's index .* not 1"):
        envs.give(0, "log", agents=[0, 1])
    with pytest.raises(ValueError, match=r"Row 1 .* does not go with a zombie"):
        envs.spawn(0, ["pig", "zombie"], SPOT, item="saddle")
    assert_same_future(envs, twin)
    with pytest.raises(ValueError, match=r"Row 1 .* outside classic terrain"):
        started(1, terrain="classic").set_blocks(0, [(1, 1, 1), (1, 64, 1)], "log")


def test_the_calls_need_a_reset_and_an_open_env():
    envs = make_vec("Sandbox", 1, **FLAT)
    with pytest.raises(gym.error.ResetNeeded, match="set_blocks"):
        envs.set_blocks(0, CELL, "log")
    envs.reset(seed=0), envs.give(0, "log"), envs.close()
    with pytest.raises(gym.error.ClosedEnvironmentError):
        envs.give(0, "log")
    envs.reset()
    assert envs.give(0, "log").tolist() == [1]


def build(envs, indices):
    envs.set_blocks(indices, CELL, "gold_block")
    envs.spawn(indices, "pig", SPOT)
    envs.give(indices, "coal", 3)
    envs.teleport(indices, (1.5, 66, 0.5))


def build_with_views(envs, indices):
    for world in (envs.worlds[index] for index in indices):
        world.set_block(*CELL, "gold_block"), world.spawn("pig", SPOT), world.players[0].give("coal", 3)
        world.players[0].pos = 1.5, 66, 0.5


@pytest.mark.parametrize("mode", MODES)
def test_inside_on_reset_and_between_steps_in_each_autoreset_mode(mode):
    both = [started(on_reset=one, autoreset_mode=mode, max_episode_steps=3) for one in (build, build_with_views)]
    firsts = [one.reset(seed=0, options={"elapsed_steps": [0, 1, 2]})[0] for one in both]
    assert_same(*firsts)
    assert (firsts[0]["voxels"] == Block.GOLD_BLOCK).any(axis=(1, 2, 3)).all()
    for step in range(9):
        results = [one.step([1, 2, 3]) for one in both]
        assert_same(*results)
        assert_equal_to_views(*both, random_calls(both[0], 12, step)[step % 5 :][:1])  # in worlds that have ended too
        if mode == "Disabled" and (ended := results[0][2] | results[0][3]).any():
            assert_same(*(one.reset(options={"reset_mask": ended}) for one in both))


def test_edits_survive_snapshots_and_pickles_and_the_calls_work_after_them():
    envs = started(on_reset=build, max_episode_steps=5)
    before = envs.snapshot()
    envs.set_blocks(1, springs(7000), "water")
    restored = started(on_reset=build, max_episode_steps=5)
    restored.restore(pickle.loads(pickle.dumps(envs.snapshot())))
    for twin in (restored, pickle.loads(pickle.dumps(envs))):
        original = copy.deepcopy(envs)
        assert_equal_to_views(twin, original, random_calls(twin, 20))
        assert_same_future(twin, original)
    envs.restore(before)
    assert not envs.blocks_at(1, springs(7000)).any()


@ext.on_tick
def do_nothing(world):
    pass


@pytest.mark.parametrize("extensions", [[], [do_nothing]], ids=["plain", "tick rule"])
def test_pools_grow_to_hold_a_large_call(extensions):
    envs, twin = started(2, extensions=extensions), started(2, extensions=extensions)
    cells = np.random.default_rng(0).permutation(np.add(np.argwhere(np.ones((150, 1, 150))), (40, 70, 40)))
    envs.set_blocks(1, cells, "water")
    twin.worlds[1].fill((40, 70, 40), (189, 70, 189), "water")
    envs.spawn([0] * 1000, "xp_orb", (20, 64, 0))
    for _ in range(1000):
        twin.worlds[0].spawn("xp_orb", (20, 64, 0))
    size = envs._batch.size
    for world in range(2):
        envs._batch.memory.make_room(world)
    assert envs._batch.size == size  # the room for the next steps was there already
    assert_same_future(envs, twin, 3)


def test_felling_many_trees_schedules_as_many_updates_as_the_views_do():
    envs, twin = started(1), started(1)
    trunks = 6 * np.argwhere(np.ones((8, 2, 8))) + (43, 73, 43)
    for one in (envs, twin):
        one.worlds[0].fill((40, 70, 40), (88, 82, 88), "leaves")
        one.set_blocks(0, trunks, "log")
    assert_equal_to_views(envs, twin, [("set_blocks", ([0] * len(trunks), trunks, ["air"] * len(trunks)), {})])
    assert envs.worlds[0]._world.state.update_count > 10_000


def test_no_python_runs_for_each_world_or_row():
    def lines(worlds):
        envs, indices = started(worlds), np.arange(4 * worlds) // 4
        build(envs, indices)
        return lines_run(lambda: (build(envs, indices), envs.blocks_at(indices, CELL)))

    assert lines(32) == lines(2)


def test_a_step_needs_none_of_these_kernels_and_the_wheel_holds_them(monkeypatch):
    batch, used = (envs := started())._batch, set()
    monkeypatch.setattr(batch.backend, "prepare", used.update)
    build(envs, [0]), envs.blocks_at(0, CELL)
    assert len(used) == 8 and used <= set(CPU_KERNELS) & set(CUDA_KERNELS)
    assert not used & set(kernels_of([*batch.plans.step, *batch.plans.refresh]))


def test_single_and_pettingzoo_envs_have_one_world():
    env, twin = (voxelgym.VoxelEnv("Sandbox", on_reset=one, **FLAT) for one in (build, build_with_views))
    assert_same(env.reset(seed=0), twin.reset(seed=0))
    assert env.state_hash() == twin.state_hash()
    with pytest.raises(ValueError, match="0 to 0, not 1"):
        env.set_blocks(1, CELL, "log")
    team = voxelgym.parallel_env("Sandbox", num_agents=2, **FLAT)
    team.reset(seed=0)
    team.give(0, "log", [2, 5], agents=[0, 1])
    assert [one["inventory"][Item.LOG] for one in team.observe().values()] == [2, 5]


def test_call_treats_each_world_as_a_single_env():
    envs = started()
    assert np.array(envs.call("give", 0, "log", counts=2)).tolist() == [[2]] * 3
    envs.call("get_wrapper_attr", "give")[1](worlds=None, item="log")
    assert [world.players[0].count("log") for world in envs.worlds] == [2, 3, 2]
    with pytest.raises(ValueError, match="only world 0"):
        envs.call("give", [0, 1], "log")


def test_sb3s_env_method_edits_the_chosen_envs():
    sb3 = pytest.importorskip("voxelgym.sb3")
    envs = sb3.VoxelVecEnv("Sandbox", 2, num_agents=2, **FLAT)
    envs.reset()
    envs.env_method("set_blocks", 0, CELL, "log", indices=[2, 3])
    envs.env_method("spawn", 0, "pig", SPOT)
    envs.env_method("teleport", 0, SPOT, indices=1)
    assert np.array(envs.env_method("blocks_at", 0, [CELL])).tolist() == [[0], [0], [Block.LOG], [Block.LOG]]
    assert envs.env_method("give", 0, "coal", 4, indices=[3])[0].tolist() == [4]
    players = [player for world in envs.envs.worlds for player in world.players]
    assert [(one.pos == SPOT, one.count("coal")) for one in players] == [(False, 0), (True, 0), (False, 0), (False, 4)]
    assert [len(world.entities()) for world in envs.envs.worlds] == [1, 1]
    with pytest.raises(ValueError, match="whole world"):
        envs.env_method("set_blocks", 0, CELL, "log", indices=0)
    with pytest.raises(ValueError, match="with indices, not agents"):
        envs.env_method("give", 0, "log", agents=1)


def test_empty_arrays_of_floats_are_no_rows():
    envs = make_vec("Sandbox", 2, terrain="flat")
    envs.reset(seed=0)
    assert envs.blocks_at(np.array([]), np.array([]).reshape(0, 3)).shape == (0,)
