"""`voxelgym rollout --dataset`."""

import json

import minari
import numpy as np
import pytest
from scenes import BUSY, assert_same

import voxelgym
from voxelgym.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def collect(task, *flags, id="tests/run-v0"):
    return main(
        ["rollout", str(task), "--dataset", id, "--num-envs", "2", "--steps", "25", "--max-episode-steps", "10", *flags]
    )


def row(observations, step):
    return (
        {name: rows[step] for name, rows in observations.items()}
        if isinstance(observations, dict)
        else observations[step]
    )


@pytest.mark.parametrize(
    ("task", "flags"),
    [
        ("Treechop", ["--policy", "expert", "--obs", "rgb,segmentation,depth,vitals"]),
        (BUSY, []),
        ("Diamond", ["--obs", "rgb"]),
    ],
)
def test_a_dataset_loads_recovers_its_env_and_replays(task, flags, capsys):
    assert collect(task, "--json", *flags) == 0
    dataset = minari.load_dataset("tests/run-v0")
    assert json.loads(capsys.readouterr().out)["dataset"]["episodes"] == dataset.total_episodes == 6
    assert dataset.storage.metadata["rules_version"] == voxelgym.RULES_VERSION
    assert [len(episode) for episode in dataset] == [10, 10, 10, 10, 3, 3]
    env = dataset.recover_environment()
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(6)), strict=True):
        assert_same(env.reset(seed=int(about["seed"]))[0], row(episode.observations, 0))
        for step, action in enumerate(episode.actions):
            obs, reward, terminated, truncated, info = env.step(action)
            assert_same(obs, row(episode.observations, step + 1))
            assert (reward, terminated, info["success"]) == (
                episode.rewards[step],
                episode.terminations[step],
                episode.infos["success"][step + 1],
            )
        assert truncated == (len(episode) == 10) and np.flatnonzero(episode.truncations).tolist() == [len(episode) - 1]


def test_an_interrupted_run_keeps_every_step(folder):
    (folder / "tiring.py").write_text(
        "calls = []\ndef act(obs):\n    calls.append(0)\n"
        "    if len(calls) > 15:\n        raise KeyboardInterrupt\n    return [6, 6]\n"
    )
    assert collect("Gather", "--policy", "tiring:act") == 130
    assert [len(episode) for episode in minari.load_dataset("tests/run-v0")] == [10, 10, 4, 4]


@pytest.mark.parametrize(
    ("task", "id", "words"),
    [("Gather", "tests/run-v0", "already"), ("Gather", "../up-v0", "id is like"), ("Coop", "team-v0", "one agent")],
)
def test_what_cannot_be_written_is_refused_and_nothing_is_lost(task, id, words, capsys):
    assert collect("Gather") == 0 and collect(task, id=id) == 1
    assert words in capsys.readouterr().err
    assert list(minari.list_local_datasets()) == ["tests/run-v0"] and len(minari.load_dataset("tests/run-v0")) == 6
