"""The block systems all at once depend on the seed and the actions, and on nothing else."""

import itertools

import numpy as np
import pytest
from block_scene import CANOPY, DOOR, FIELD, FURNACE, OPTIONS, POOLS, SAND, WOODPILE, build, built, kit_actions
from scenes import assert_same, make_vec, run_python

from voxelgym import Block
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.sensors.registry import SENSORS


def test_the_scene_sets_off_every_system(scene):
    world, door = scene.world, []
    build(world)
    for _ in range(1500):
        scene.step()
        door.append(world.get_data(*DOOR))
    assert sum(old != new for old, new in itertools.pairwise(door[-200:])) == 20
    assert {Block.WATER, Block.LAVA, Block.OBSIDIAN, Block.COBBLESTONE} <= set(world.get_blocks(*POOLS).ravel())
    assert np.all(world.get_blocks(*SAND) == Block.SAND)
    assert Block.AIR in world.get_blocks(*WOODPILE) and Block.AIR in world.get_blocks(*CANOPY)
    (x0, y, z0), (x1, _, z1) = FIELD
    assert any(world.get_data(x, y, z) for x in range(x0, x1 + 1) for z in range(z0, z1 + 1))
    assert world.get_block(*FURNACE) == Block.LIT_FURNACE and world.container(*FURNACE).count("iron_ingot") == 7


@pytest.mark.parametrize("sections", [0, 1])
def test_the_smallest_flushed_cache(sections):
    envs = built(2)
    small = Batch([envs._batch.config], 2, CpuBackend(1), autoreset=True, sections=sections)
    small.restore(envs.snapshot(), range(2))
    for actions in kit_actions(envs, 600):
        for index in range(2):
            small.memory.drop_columns(index, None)
        small.step(actions)
        assert_same(small.observation(copy=False), envs.step(actions)[0])
        assert [image.hash() for image in small.images(range(2))] == envs.state_hash().tolist()


def test_a_snapshot_goes_on_alike_in_a_fresh_env():
    options = {"obs": list(SENSORS), "image_size": 12}
    envs = built(3, **options)
    for actions in np.split(kit_actions(envs, 300), [3, 20, 100]):
        fresh = make_vec("Sandbox", 3, **OPTIONS | options)
        fresh.restore(envs.snapshot())
        for row in actions:
            assert_same(fresh.step(row)[:4], envs.step(row)[:4])
        assert_same(fresh.state_hash(), envs.state_hash())


@pytest.mark.slow
def test_interpreted_rules_equal_compiled_ones():
    """With no section cache, since interpreted generation is slow."""
    code = """
        import numpy as np, block_scene, scenes
        from voxelgym.api.base_env import make_config
        from voxelgym.backends.cpu import CpuBackend
        from voxelgym.batch.batch import Batch
        from voxelgym.batch.world_view import WorldView

        config = make_config("Sandbox", block_scene.OPTIONS | {"obs": ["vitals"], "ticks_per_step": 4})
        batch = Batch([config], 1, CpuBackend(1), sections=0)
        batch.reset(np.ones(1, bool), [0])
        block_scene.build(WorldView(batch, 0))
        for actions in block_scene.kit_actions(scenes.make_vec("Sandbox", 1, **block_scene.OPTIONS), 25):
            batch.step(actions)
            print(batch.images([0])[0].hash())
    """
    compiled, interpreted = (run_python(code, NUMBA_DISABLE_JIT=flag).stdout.splitlines() for flag in (0, 1))
    assert len(set(compiled)) == 25 and interpreted == compiled
