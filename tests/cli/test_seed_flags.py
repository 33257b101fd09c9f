"""--seed-pool and --seeds."""

import json

import pytest

import voxelgym
from voxelgym.cli import main

SHORT = "--max-episode-steps", 3


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else err

    return run


def test_eval_plays_the_chosen_seeds(command):
    assert command("eval", "Gather", *SHORT, "--seeds", "200:203")["seeds"] == [200, 201, 202]
    assert command("eval", "Gather", *SHORT, "--seeds", "8,3")["seeds"] == [8, 3]
    assert command("eval", "Gather", *SHORT, "--seed-pool", f"200:{2**64}", "--episodes", 2)["seeds"] == [200, 201]
    assert "--seeds must be" in command("eval", "Gather", "--seeds", "200")
    assert "at most 1,000,000" in command("eval", "Gather", "--seeds", f"0:{2**64}")


@pytest.mark.slow
def test_a_run_trains_on_its_pool_and_is_scored_on_other_seeds(command, monkeypatch):
    seen, step = set(), voxelgym.VoxelVectorEnv.step
    monkeypatch.setattr(
        voxelgym.VoxelVectorEnv, "step", lambda envs, actions: seen.update(envs.seeds.tolist()) or step(envs, actions)
    )
    tiny = "--num-envs 8 --horizon 4 --width 8 --minibatches 2 --device cpu --videos 0 --steps 256".split()
    command("train", "gather", *tiny, *SHORT, "--seed-pool", "5:8", "--out", "run")
    assert seen == {5, 6, 7}
    assert command("eval", "Gather", *SHORT, "--policy", "run", "--seeds", "8:10")["seeds"] == [8, 9]
    assert command("eval", "Gather", *SHORT, "--policy", "run", "--episodes", 1)["first_world_seed"] == 10**15


@pytest.mark.slow
def test_a_dataset_from_a_pool_replays_by_its_episodes_seeds(command, tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    command(
        "rollout", "Gather", *SHORT, "--num-envs", 2, "--steps", 7, "--seed-pool", "5:8", "--dataset", "test/pool-v0"
    )
    dataset = minari.load_dataset("test/pool-v0")
    env = dataset.recover_environment()
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(4)), strict=True):
        assert 5 <= about["seed"] < 8
        assert (env.reset(seed=int(about["seed"]))[0]["voxels"] == episode.observations["voxels"][0]).all()
