"""The CUDA backend against the CPU's, on a real GPU."""

import copy
import dataclasses
import gc
import json
import math
import pickle

import numpy as np
import pytest
import voxelgym_agents
from block_scene import built, kit_actions
from save_scenes import FIXTURE, described
from scenes import ALL_TASKS, BUSY, MIDNIGHT, MODES, PLAIN_KINDS, assert_same, make_vec, random_actions, task_file
from test_golden import GOLDEN, sensor_digests

from voxelgym import UNKNOWN_BLOCK, Block, Item, Kind, RecordWorlds, evaluate
from voxelgym.sensors.registry import SENSORS
from voxelgym.state.task import Verb

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]

DEVICE = "cuda"
KIT = {"dirt": 128, "log": 64, "planks": 64, "stick": 32, "coal": 16, "crafting_table": 8, "iron_pickaxe": 1}
ARMS = {"iron_sword": 1, "bow": 1, "arrow": 64, "egg": 16, "snowball": 16, "shears": 1, "saddle": 1, "boat": 1}
CRAFTED = ["torch", "wooden_sword", "chest"]


def pair(task, num_envs, seed=0, **options):
    """The same worlds on the CPU and on the GPU."""
    both = make_vec(task, num_envs, **options), make_vec(task, num_envs, device=DEVICE, **options)
    for envs in both:
        envs.reset(seed=seed)
    return both


def to_device(array):
    return torch.as_tensor(array, device=DEVICE)


def to_host(value):
    """Also checks that every array was a tensor on the GPU."""
    if isinstance(value, dict):
        return {key: to_host(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(map(to_host, value))
    assert value.device.type == DEVICE
    return value.cpu().numpy()


def assert_same_info(expected, actual):
    """A GPU keeps seeds as int64, and does not blank the rows that a mask leaves out."""
    for key in (key for key in expected if not key.startswith(("_", "final"))):
        mask = expected[f"_{key}"]
        assert_same(actual[f"_{key}"], mask, key)
        found = actual[key].astype(expected[key].dtype) if key.startswith("seed") else actual[key]
        assert_same(found[mask], expected[key][mask], key)


def assert_same_step(cpu, gpu, actions):
    expected, actual = cpu.step(actions), to_host(gpu.step(to_device(actions)))
    assert_same(actual[:4], (expected[0], expected[1].astype(np.float32), *expected[2:4]))
    assert_same_info(expected[4], actual[4])
    return expected, actual


def arm(envs):
    for world in envs.worlds:
        world.time = MIDNIGHT
        for item, count in KIT.items():
            world.players[0].give(item, count)


@pytest.mark.parametrize(
    ("task", "options"),
    [("Diamond", {}), ("Sandbox", {"actions": "multi", "break_speed": 100}), (BUSY, {"ticks_per_step": 2})],
    ids=["Diamond", "Sandbox", "Busy"],
)
def test_hashes_equal_the_cpus_for_64_worlds_over_5000_steps(task, options):
    cpu, gpu = pair(task, 64, max_episode_steps=999, num_threads=4, **options)
    actions = random_actions(cpu.single_action_space, 5000, 64)
    if task == "Sandbox":  # most of the 512 ids are no item
        items = np.array([Item[name.upper()] for name in (*KIT, *CRAFTED)])
        actions[..., 7] = items[actions[..., 7] % len(items)]
    ends, on_device = 0, to_device(actions)
    for step in range(5000):
        if task == "Sandbox" and step % 1000 == 0:
            arm(cpu)
            arm(gpu)
        ends += np.logical_or(*cpu.step(actions[step])[2:4]).sum()
        gpu.step(on_device[step])
        if step % 125 == 123 or step == 4999:
            assert_same(gpu.state_hash(), cpu.state_hash(), f"step {step}")
    assert ends >= 4 * 64


@pytest.mark.parametrize("start", ["forest", "cave"])
def test_every_sensor_equals_the_cpus(start):
    cpu, gpu = pair(BUSY, 8, obs=list(SENSORS), image_size=(70, 90), max_episode_steps=40, start=start)
    for envs in (cpu, gpu):
        for index, world in enumerate(envs.worlds):
            world.time = 3000 * index
            world.spawn(["zombie", "pig"][index % 2], np.add(world.players[0].pos, (1, 0, 1)))
    for actions in random_actions(cpu.single_action_space, 60, 8):
        assert_same_step(cpu, gpu, actions)


def test_every_block_system_equals_the_cpus():
    options = {"obs": list(SENSORS), "image_size": 16}
    cpu, gpu = built(16, num_threads=4, **options), built(16, device=DEVICE, **options)
    for envs in (cpu, gpu):
        for index, world in enumerate(envs.worlds):
            world.time = 1500 * index
    for step, actions in enumerate(kit_actions(cpu, 1500)):
        if step % 5 == 4:
            assert_same_step(cpu, gpu, actions)
        else:
            cpu.step(actions)
            gpu.step(to_device(actions))
        if step % 100 == 99:
            assert_same(gpu.state_hash(), cpu.state_hash(), f"step {step}")


def furnish(envs):
    """Every kind of entity round each player, who is armed, with a spawner and a rail loop."""
    kinds = [kind.name.lower() for kind in PLAIN_KINDS if kind not in (Kind.PLAYER, Kind.ITEM)]
    for world in envs.worlds:
        player = world.players[0]
        x, y, z = map(math.floor, player.pos)
        for item, count in ARMS.items():
            player.give(item, count)
        world.fill((x + 3, y - 1, z), (x + 7, y - 1, z + 4), "stone")
        world.fill((x + 3, y, z), (x + 7, y, z + 4), "rail")
        world.fill((x + 4, y, z + 1), (x + 6, y, z + 3), "air")
        world.fill((x - 12, y, z - 12), (x - 11, y + 1, z - 11), "tnt")
        world.set_block(x - 5, y, z + 5, "mob_spawner")
        world.spawn("minecart", (x + 3.5, y, z + 2.5)).vel = 0, 0, 0.4
        for place, kind in enumerate(kinds):
            far = kind in ("tnt", "fireball")
            world.spawn(kind, (x + place % 5 - 10 * far - 1.5, y + 2, z + place // 5 - 12 * far - 1.5)).vel = 0.1, 0, 0


def test_hashes_equal_the_cpus_through_a_night_of_fighting():
    options = {"actions": "multi", "start_time": 13_000, "respawn": True, "difficulty": "hard", "ticks_per_step": 4}
    cpu, gpu = pair("Sandbox", 32, num_threads=4, obs=["rgb", "segmentation", "entities"], image_size=8, **options)
    actions = random_actions(cpu.single_action_space, 2500, 32)
    actions[..., 6] = np.array([Verb.ATTACK, Verb.ATTACK, Verb.EQUIP, Verb.USE, Verb.USE])[actions[..., 6] % 5]
    actions[..., 7] = np.array([Item[name.upper()] for name in ARMS])[actions[..., 7] % len(ARMS)]
    goals = set()
    for step, row in enumerate(actions):
        if step % 500 == 0:
            furnish(cpu)
            furnish(gpu)
        assert_same_step(cpu, gpu, row)
        if step % 50 == 4:
            assert_same(gpu.state_hash(), cpu.state_hash(), f"step {step}")
            goals |= {entity.goal for world in cpu.worlds for entity in world.entities()}
    assert goals >= {"chase", "strike", "shoot", "swell", "flee"} and cpu.worlds[0].time == 23_000


@pytest.mark.parametrize("task", ALL_TASKS)
def test_every_task_equals_the_cpus(task):
    cpu, gpu = pair(task, 16, max_episode_steps=400, num_threads=4)
    for step, actions in enumerate(random_actions(cpu.single_action_space, 1000, 16)):
        assert_same_step(cpu, gpu, actions)
        if step % 100 == 99:
            assert_same(gpu.state_hash(), cpu.state_hash(), f"step {step}")


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("Coop", {"messages": 3}),
        ("Coop", {"spread": 5000, "start_time": MIDNIGHT}),
        ("Arena", {"obs": list(SENSORS), "image_size": 12}),
        ("Commons", {}),
        ("Sandbox", {"actions": "multi", "respawn": True, "teams": 2, "start_time": MIDNIGHT, "spread": 1}),
    ],
    ids=["Coop", "apart", "Arena", "Commons", "Sandbox"],
)
def test_several_agents_equal_the_cpus(task, options):
    cpu, gpu = pair(task, 16, num_agents=4, max_episode_steps=700, num_threads=4, **options)
    for step, actions in enumerate(random_actions(cpu.agent_action_space, 1500, 16, 4)):
        if step == 100:
            cpu.worlds[1].players[2].health = gpu.worlds[1].players[2].health = 0
        assert_same_step(cpu, gpu, actions)
        if step % 100 == 5:
            assert_same(gpu.state_hash(), cpu.state_hash(), f"step {step}")
            assert_same(to_host(gpu.state()), cpu.state())
    assert_same(to_host(gpu.action_masks()), cpu.action_masks())


@pytest.mark.parametrize("mode", MODES[:2])
def test_a_mixed_batch_equals_the_cpus(tmp_path, mode):
    moon = """
        extends = "Diamond"
        options = { terrain = "flat", ticks_per_step = 3 }
        rules.gravity = [0.2, 0.5]
        recipes.planks = { ingredients = { dirt = 1 } }
        structures.hill = { block = "dirt", size = [3, 2, 3], at = [-1, 0, 2] }
        """
    tasks = ["WoodenPickaxe", "ObtainDiamond", task_file(tmp_path, moon)]
    cpu, gpu = pair("Diamond", 7, tasks=tasks, max_episode_steps=30, autoreset_mode=mode)
    for step, actions in enumerate(random_actions(cpu.single_action_space, 200, 7)):
        if step % 45 == 10:
            cpu.set_tasks(actions % 3)
            gpu.set_tasks(to_device(actions % 3))
        assert_same_step(cpu, gpu, actions)
    gpu.restore(cpu.snapshot(0), [1, 2, 3])
    cpu.restore(cpu.snapshot(0), [1, 2, 3])
    assert_same_step(cpu, gpu, actions)
    assert [world.task for world in gpu.worlds] == [world.task for world in cpu.worlds]
    assert_same(gpu.state_hash(), cpu.state_hash())


@pytest.mark.parametrize("mode", MODES[:2])
def test_a_reward_function_gets_tensors_and_equals_the_cpus(mode):
    devices = set()

    def reward_fn(events):
        devices.add(events.mined.device.type if torch.is_tensor(events.mined) else "host")
        return events.reward + events.mined.sum(1) + events.collected[:, Item.DIRT] + events.survived + 1

    cpu, gpu = pair("Gather", 8, reward_fn=reward_fn, max_episode_steps=60, autoreset_mode=mode)
    rewards = [assert_same_step(cpu, gpu, row)[0][1] for row in random_actions(cpu.single_action_space, 200, 8)]
    assert devices == {"host", DEVICE} and np.max(rewards) > 5


@pytest.mark.parametrize("start", ["forest", "cave"])
def test_occlusion_equals_the_cpus(start):
    cpu, gpu = pair(BUSY, 8, xray=False, voxel_size=(7, 11, 13), start=start)
    for actions in random_actions(cpu.single_action_space, 200, 8):
        obs = assert_same_step(cpu, gpu, actions)[1][0]
    assert (obs["voxels"] == UNKNOWN_BLOCK).any()


def test_classic_terrain_equals_the_cpus():
    cpu, gpu = pair("Sandbox", 4, terrain="classic", actions="multi", obs="pixels", image_size=16, ticks_per_step=8)
    for actions in random_actions(cpu.single_action_space, 500, 4):
        assert_same_step(cpu, gpu, actions)
    assert_same(gpu.state_hash(), cpu.state_hash())


@pytest.mark.parametrize("obs", ["flat", "rgb", "pixels"])
def test_presets_equal_the_cpus_and_are_fresh(obs):
    cpu, gpu = pair("Gather", 5, obs=obs, image_size=16)
    kept = gpu.reset(seed=1)
    assert_same(to_host(kept[0]), cpu.reset(seed=1)[0])
    saved = copy.deepcopy(to_host(kept))
    assert_same_step(cpu, gpu, np.full(5, 4))
    assert_same(to_host(kept), saved)


@pytest.mark.parametrize("mode", MODES)
def test_autoreset(mode):
    cpu, gpu = pair("Diamond", 6, max_episode_steps=9, autoreset_mode=mode)
    for envs in (cpu, gpu):
        envs.reset(seed=3, options={"elapsed_steps": np.arange(6)})
        envs.worlds[0].players[0].health = 0
        envs.worlds[4].players[0].give("diamond")
    for actions in random_actions(cpu.single_action_space, 40, 6):
        expected, actual = assert_same_step(cpu, gpu, actions)
        ended = expected[2] | expected[3]
        if mode == "SameStep":
            assert_same(actual[4]["_final_obs"], ended)
            assert_same_info(expected[4].get("final_info", {}), actual[4]["final_info"])
            for world in np.flatnonzero(ended):
                assert_same(
                    {key: rows[world] for key, rows in actual[4]["final_obs"].items()}, expected[4]["final_obs"][world]
                )
        if mode == "Disabled" and ended.any():
            obs, info = to_host(gpu.reset(options={"reset_mask": to_device(ended)}))
            expected_obs, expected_info = cpu.reset(options={"reset_mask": ended})
            assert_same(obs, expected_obs)
            assert_same_info(expected_info, info)
    assert_same(gpu.state_hash(), cpu.state_hash())


@pytest.mark.parametrize("actions", ["discrete", "multi"])
def test_a_bad_action_on_the_device_is_a_flagged_no_op(actions):
    cpu, gpu = pair("Diamond", 4, actions=actions)
    good = random_actions(cpu.single_action_space, 4)
    bad = good.copy()
    good[[1, 3]] = 0
    bad.reshape(4, -1)[[1, 3], -1] = -1, 2**40
    cpu.step(good)
    assert to_host(gpu.step(to_device(bad))[4])["bad_action"].tolist() == [False, True, False, True]
    assert_same(gpu.state_hash(), cpu.state_hash())
    for refused in (bad, to_device(good).float(), to_device(good)[:2]):
        with pytest.raises(ValueError):
            gpu.step(refused)
    assert not assert_same_step(cpu, gpu, good.astype(np.int32))[1][4]["bad_action"].any()
    cpu.step(good)
    gpu.step(good)
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_world_views():
    cpu, gpu = pair("Sandbox", 3, obs=["voxels", "rgb", "inventory", "entities"], image_size=16)
    for envs in (cpu, gpu):
        world = envs.worlds[1]
        world.fill((-1_000_020, 100, -20), (-999_980, 101, 20), "planks")
        world.players[0].pos = (-1_000_000, 102, 0)
        world.players[0].give("torch", 3)
        pig = world.spawn("pig", (-1_000_000, 104, 3))
    for _ in range(20):
        obs = assert_same_step(cpu, gpu, np.zeros(3, int))[1][0]
    assert (obs["voxels"][1, 3] == Block.PLANKS).all() and obs["inventory"][:, Item.TORCH].tolist() == [0, 3, 0]
    assert pig.pos[1] == pytest.approx(102) and world.get_block(-1_000_000, 100, 0) == Block.PLANKS
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_snapshots_move_between_devices():
    cpu, gpu = pair(BUSY, 4)
    actions = random_actions(cpu.single_action_space, 100, 4)
    for source, target in ((cpu, gpu), (gpu, cpu)):
        for row in actions:
            source.step(row)
        target.restore(source.snapshot())
        for row in actions[:20]:
            assert_same_step(cpu, gpu, row)
    assert_same(to_host(gpu.restore(cpu.snapshot(0), [2])), cpu.restore(gpu.snapshot(0), [2]))
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_pools_grow():
    cpu, gpu = pair("Sandbox", 2, terrain="flat", actions="multi", mobs=False, ticks_per_step=6, break_speed=1000)
    for envs in (cpu, gpu):
        envs.worlds[0].fill((100, 64, 0), (139, 64, 43), "planks")  # nearly fills the first pool of edits
        for world in envs.worlds:
            world.players[0].give("diamond_pickaxe")
            world.players[0].pitch = 40
        for _ in range(700):
            info = envs.step(np.array([envs.action(attack=True, back=True)] * 2))[4]
    world = gpu.worlds[0]
    assert not to_host(info)["overflow"].any() and len(world.entities()) > 500
    assert (world.get_blocks((0, 63, -1000), (0, 63, 5)) == Block.AIR).sum() > 500
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_render():
    cpu, gpu = pair("Gather", 2, render_mode="rgb_array", render_size=(36, 64))
    assert_same_step(cpu, gpu, np.array([4, 6]))
    assert_same(gpu.render(), cpu.render())


def test_a_film_of_worlds_on_the_gpu_equals_the_cpus(tmp_path):
    look = {"worlds": [1, 2], "steps": 5, "format": "gif", "size": (90, 160), "overlays": "all", "distance": 24}
    cpu, gpu = (RecordWorlds(envs, tmp_path / envs.device[:3], **look) for envs in pair("Gather", 3))
    for actions in random_actions(cpu.single_action_space, 8, 3):
        assert_same_step(cpu, gpu, actions)
    assert gpu.films[0].read_bytes() == cpu.films[0].read_bytes()


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))], ids=["copy", "pickle"]
)
def test_a_copy_stays_on_the_gpu_and_goes_on_alike(clone):
    cpu, gpu = pair("Diamond", 4, max_episode_steps=20)
    actions = random_actions(cpu.single_action_space, 50, 4)
    for row in actions[:20]:
        assert_same_step(cpu, gpu, row)
    twin, before = clone(gpu), gpu.state_hash()
    for row in actions[20:]:
        assert_same_step(cpu, twin, row)
    assert_same(gpu.state_hash(), before)


def test_a_device_that_does_not_exist():
    with pytest.raises(ValueError, match="cuda:99"):
        make_vec("Gather", 2, device="cuda:99")


def test_a_saved_map_plays_and_saves_as_on_the_cpu(tmp_path):
    cpu, gpu = pair(BUSY, 16, terrain=FIXTURE, obs=["voxels", "entities", "rgb"], max_episode_steps=300)
    for actions in random_actions(cpu.single_action_space, 700, 16):
        assert_same_step(cpu, gpu, actions)
    assert (cpu.state_hash() == gpu.state_hash()).all()
    for name, envs in (("cpu", cpu), ("gpu", gpu)):
        envs.worlds[3].save(tmp_path / name)
    box = (-55, 60, -40), (-25, 75, -10)
    first, second = (pair(BUSY, 1, terrain=tmp_path / name)[1].worlds[0] for name in ("cpu", "gpu"))
    assert described(first, *box) == described(second, *box)


@pytest.mark.parametrize("obs", ["voxels", "pixels"])
def test_training_with_graphs_learns_and_its_policy_plays_on_either_device(tmp_path, obs):
    settings = {"device": DEVICE, "num_envs": 1024, "steps": 4_000_000, "videos": 0, "env": {"obs": obs}}
    assert voxelgym_agents.train("gather", tmp_path, **settings)["mean_return"] > 2
    for device in ("cpu", DEVICE):
        envs = make_vec("Gather", 32, device=device, **voxelgym_agents.env_options(tmp_path))
        assert evaluate(envs, voxelgym_agents.load_policy(tmp_path, envs), 32)["mean_return"] > 2


def test_the_sensors_give_the_golden_hashes():
    golden = json.loads(GOLDEN.read_text())["sensors"]
    assert sensor_digests(DEVICE).items() <= golden.items()


def test_close_gives_the_gpus_memory_back_and_reset_opens_again():
    gc.collect()
    before = torch.cuda.memory_allocated()
    cpu, gpu = pair("Diamond", 512)
    held = torch.cuda.memory_allocated() - before
    gpu.worlds[3].set_block(0, 100, 0, "stone")
    gpu.close()
    assert torch.cuda.memory_allocated() - before < held / 100
    wanted, found = cpu.reset()[1], gpu.reset()[1]
    assert all(found[key].tolist() == wanted[key].tolist() for key in ("seed", "seed_high", "seed_low", "is_success"))
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_ptx_that_the_driver_compiles_gives_the_same_hashes(monkeypatch):
    """It is what a GPU runs that is newer than the toolkit, or than the wheel."""
    from voxelgym.backends import cuda_driver as cuda

    monkeypatch.setattr(cuda, "_FUNCTIONS", {})
    monkeypatch.setattr(cuda, "job_for", lambda kernel, *_, real=cuda.job_for: as_ptx(real(kernel, (9, 0), None)))
    cpu, gpu = pair(BUSY, 8)
    for actions in random_actions(cpu.single_action_space, 300, 8):
        cpu.step(actions), gpu.step(actions)
    assert_same(gpu.state_hash(), cpu.state_hash())


def as_ptx(job):
    return dataclasses.replace(job, target=job.target.as_ptx())
