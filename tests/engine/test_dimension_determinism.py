"""The busy scenes of the Nether and the End go the same way in any batch, with any sensors, and in the interpreter."""

import functools
import pickle

import pytest
from dimension_edges import play_at_the_edges
from dimension_scenes import SCENES, open_scene, scene_hashes
from scenes import assert_same, random_actions, run_python

from voxelgym.sensors.registry import SENSORS

baseline = functools.cache(functools.partial(scene_hashes, obs=("pose",)))


@pytest.mark.parametrize("name", SCENES)
def test_batch_size_threads_and_sensors(name):
    assert scene_hashes(name, 3, num_threads=2, obs=list(SENSORS), image_size=6) == baseline(name)


@pytest.mark.parametrize("name", SCENES)
def test_a_cache_that_is_flushed_after_every_step(name):
    assert scene_hashes(
        name, obs=["pose"], each_step=lambda envs: envs._batch.memory.drop_columns(0, None)
    ) == baseline(name)


def test_split_teams_at_the_edges_play_the_same_with_a_flushed_cache():
    def flush(envs):
        for index in range(envs.num_envs):
            envs._batch.memory.drop_columns(index, None)

    assert play_at_the_edges(each_step=flush) == play_at_the_edges(obs=["voxels", "entities"], num_threads=2)


@pytest.mark.parametrize("name", SCENES)
def test_a_snapshot_from_the_middle_goes_on_in_another_env(name):
    first, second = open_scene(name), open_scene(name, seed=8)
    actions = random_actions(first.single_action_space, SCENES[name].steps, 1)
    for row in actions[: len(actions) // 2]:
        first.step(row)
    second.restore(pickle.loads(pickle.dumps(first.snapshot())))
    for row in actions[len(actions) // 2 :]:
        assert_same(second.step(row)[:4], first.step(row)[:4])
    assert_same(second.state_hash(), first.state_hash())


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENES)
def test_interpreted_rules_equal_compiled_ones(name, tmp_path):
    """The interpreter is slow, so it plays 3 steps from each of 4 snapshots, with no section cache."""
    envs, steps = open_scene(name, obs=["vitals"]), SCENES[name].steps
    actions, stretches = random_actions(envs.single_action_space, steps, 1), []
    for step, row in enumerate(actions):
        if step % (steps // 4) == 0 and step + 3 <= steps:
            stretches.append((envs.snapshot(), actions[step : step + 3], baseline(name)[step + 2]))
        envs.step(row)
    (tmp_path / "stretches.pickle").write_bytes(pickle.dumps((envs._batch.config, stretches)))
    code = f"""
        import pickle, pathlib, numpy as np
        from voxelgym.backends.cpu import CpuBackend
        from voxelgym.batch.batch import Batch

        config, stretches = pickle.loads(pathlib.Path({str(tmp_path / "stretches.pickle")!r}).read_bytes())
        batch = Batch([config], 1, CpuBackend(1), sections=0)
        batch.reset(np.ones(1, bool), [7])
        for snapshot, actions, expected in stretches:
            batch.restore(snapshot, [0])
            for row in actions:
                batch.step(row)
            assert batch.hashes([0]) == [expected]
    """
    run_python(code, NUMBA_DISABLE_JIT=1)
