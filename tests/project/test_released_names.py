"""The names that release 0.1.0 made public, or wrote into files, keep working."""

import importlib
import pickle

import gymnasium as gym
import pytest
from scenes import TESTS, make_vec, random_actions

import voxelgym

RELEASED = {
    "voxelgym": "RULES_VERSION TEST_SEEDS TRAIN_SEEDS UNKNOWN_BLOCK Block BroadcastWorld ContainerView EntityView "
    "Events Item Kind Overflow PlayerView RecordWorlds Snapshot VoxelEnv VoxelParallelEnv VoxelVectorEnv WorldView env "
    "evaluate parallel_env record register_task task_ids __version__",
    "voxelgym.sb3": "VoxelExtractor VoxelVecEnv",
    "voxelgym_agents": "Expert env_options load_policy make_expert train",
    "voxelgym.jit": "Array Pool Ref Struct barrier call claim clear copy f32 f64 flag floor i8 i16 i32 i64 inline_rule "
    "lanes peek prefetch prefetch_at rare_rule rule struct swap table team teams threads u8 u16 u32",
    "voxelgym.api.parallel": "from_registry",
    "voxelgym.batch.snapshot": "Snapshot WorldImage",
    "voxelgym.cli": "main",
    "voxelgym.sb3.extractor": "VoxelExtractor",
    "voxelgym.state.world": "Overflow",
}


@pytest.mark.parametrize("module", RELEASED)
def test_each_name_is_where_it_was(module):
    assert not set(RELEASED[module].split()) - vars(importlib.import_module(module)).keys()


def test_a_pickled_snapshot_goes_on_as_it_did():
    stored, envs = pickle.loads((TESTS / "data/snapshot_0.1.0.pickle").read_bytes()), make_vec("Diamond", 2)
    assert stored["enums"] == (voxelgym.Block.LOG, voxelgym.Item.COAL, voxelgym.Kind.PIG, voxelgym.Overflow.EDITS)
    envs.restore(stored["snapshot"])
    assert envs.state_hash().tolist() == stored["hashes"] and all(one.exists for one in envs.worlds[0].entities())
    for actions in random_actions(envs.single_action_space, 100, 2, seed=1):
        envs.step(actions)
    assert envs.state_hash().tolist() == stored["hashes_100_steps_later"]


def test_a_stored_spec_makes_its_env():
    """The spec of a single env, as Minari stores it, is in the dataset that test_datasets.py opens."""
    envs = gym.make_vec(gym.envs.registration.EnvSpec.from_json((TESTS / "data/vector_spec_0.1.0.json").read_text()))
    assert (type(envs), envs.num_envs, envs.task_ids) == (voxelgym.VoxelVectorEnv, 2, ["voxelgym/Diamond-v0"])
