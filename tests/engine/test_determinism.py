"""A trajectory depends on the task, the seed and the actions, and on nothing else."""

import functools
import json

import numpy as np
import pytest
from mob_scenes import MONSTERS
from scenes import BUSY, TASKS, assert_same, make, make_vec, random_actions, run_python, trajectory
from voxelgym_agents import train

import voxelgym
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.sensors.registry import SENSORS

baseline = functools.cache(trajectory)


def test_the_baseline_meets_mobs_drops_edits_and_resets():
    kinds, seeds, carried, monsters = set(), set(), set(), {}

    def watch(envs):
        world = envs.worlds[0]
        seeds.add(world.seed)
        if world.tick % 20 == 0:
            kinds.update(entity.kind for entity in world.entities())
            carried.update(slot[0] for slot in world.players[0].slots if slot)
            monsters.update({entity: None for entity in world.entities() if entity.kind in MONSTERS})

    assert trajectory(each_step=watch) == baseline() and len(set(baseline())) == 2000
    assert kinds >= {*MONSTERS, "pig", "item"} and carried >= {"planks", "iron_ingot"}
    assert len(seeds) >= 3 and len(monsters) > 8


@pytest.mark.slow
@pytest.mark.parametrize("hash_seed", [1, 2])
def test_a_fresh_process(hash_seed):
    done = run_python("import scenes; print(scenes.trajectory())", PYTHONHASHSEED=hash_seed)
    assert json.loads(done.stdout) == baseline()


@pytest.mark.slow
@pytest.mark.parametrize(("num_envs", "slot", "threads"), [(2, 1, 1), (5, 2, 2), (64, 0, 2), (64, 63, 8)])
def test_batch_size_slot_and_threads(num_envs, slot, threads):
    assert trajectory(num_envs=num_envs, slot=slot, num_threads=threads) == baseline()


@pytest.mark.parametrize(
    "options",
    [
        {"obs": ["pose"]},
        {"obs": "flat", "voxel_size": 21, "copy": False},
        {"obs": "rgb", "image_size": 8, "view_distance": 4},
        {"obs": list(SENSORS), "image_size": (6, 10), "view_distance": 80, "fov": 110, "gamma": 1},
    ],
    ids=["pose", "flat", "near", "far"],
)
def test_sensors(options):
    assert trajectory(**options) == baseline()


@pytest.mark.parametrize("size", [(8, 8), (9, 20)])
def test_rendering(size):
    assert trajectory(render_mode="rgb_array", render_size=size, each_step=lambda envs: envs.render()) == baseline()


@pytest.mark.parametrize("flush", [False, True])
@pytest.mark.parametrize("sections", [0, 1])
def test_the_smallest_section_cache(sections, flush):
    envs = make_vec(BUSY, 1, max_episode_steps=700)
    envs.reset(seed=7)
    small = Batch([envs._batch.config], 1, CpuBackend(1), autoreset=True, sections=sections)
    small.reset(np.ones(1, bool), [7])
    for actions, expected in zip(random_actions(envs.single_action_space, 2000, 1), baseline(), strict=True):
        if flush:
            small.memory.drop_columns(0, None)
        small.step(actions)
        assert small.images([0])[0].hash() == expected
        assert_same(small.observation(copy=False), envs.step(actions)[0])


def test_a_flushed_cache_gives_the_same_pictures():
    kept, flushed = (make_vec(BUSY, 1, obs=["rgb", "depth"], image_size=24, gamma=1) for _ in range(2))
    assert_same(kept.reset(seed=7), flushed.reset(seed=7))
    for actions in random_actions(kept.single_action_space, 300, 1):
        flushed._batch.memory.drop_columns(0, None)
        assert_same(kept.step(actions), flushed.step(actions))


@pytest.mark.parametrize("task", TASKS)
def test_a_single_env_equals_any_slot_of_a_batch(task):
    env, envs = make(task, max_episode_steps=700), make_vec(task, 3, max_episode_steps=700, autoreset_mode="SameStep")
    env.reset(seed=12)
    envs.reset(seed=10)
    for actions in random_actions(env.action_space, 2000, 3):
        envs.step(actions)
        if any(env.step(actions[2])[2:4]):
            env.reset()
        assert env.unwrapped.state_hash() == envs.state_hash(2)[0]


@pytest.mark.slow
def test_interpreted_rules_equal_compiled_ones():
    """With no section cache, since interpreted generation is slow."""
    code = """
        import numpy as np, scenes
        from voxelgym.api.base_env import make_config
        from voxelgym.backends.cpu import CpuBackend
        from voxelgym.batch.batch import Batch

        config = make_config(scenes.BUSY, {"obs": ["entities", "target", "vitals"]})
        batch = Batch([config], 1, CpuBackend(1), sections=0)
        batch.reset(np.ones(1, bool), [2**64 - 5])
        for actions in scenes.random_actions(scenes.make_vec(scenes.BUSY, 1).single_action_space, 30, 1):
            batch.step(actions)
            print(batch.images([0])[0].hash(), [array.tobytes().hex() for array in batch.observation(False).values()])
    """
    compiled, interpreted = (run_python(code, NUMBA_DISABLE_JIT=flag).stdout.splitlines() for flag in (0, 1))
    assert len(compiled) == 30 and interpreted == compiled


def test_every_episode_has_a_new_world_and_distant_seeds_share_none():
    def worlds(seed):
        envs = make_vec("Sandbox", 64, obs=["pose", "voxels"])
        episodes = [envs.reset(seed=seed)[0], envs.reset()[0], envs.reset()[0]]
        return {obs["pose"][i].tobytes() + obs["voxels"][i].tobytes() for obs in episodes for i in range(64)}

    first = worlds(0)
    assert len(first) == 3 * 64 and worlds(0) == first and not worlds(64) & first


def test_training_runs_seeded_0_and_1_share_no_world(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    seeds = []

    def reset(envs, real=voxelgym.VoxelVectorEnv.reset, **arguments):
        for given in (arguments, {}, {}):
            seeds.extend(real(envs, **given)[1]["seed"].tolist())
        raise InterruptedError

    monkeypatch.setattr(voxelgym.VoxelVectorEnv, "reset", reset)
    for seed in (0, 1):
        with pytest.raises(InterruptedError):
            train("gather", tmp_path / str(seed), seed=seed, num_envs=64, device="cpu")
    assert len(set(seeds)) == 2 * 3 * 64
