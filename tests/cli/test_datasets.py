"""`voxelgym rollout --dataset`."""

import json
import os
import shutil
import signal
import sys

import gymnasium as gym
import h5py
import minari
import numpy as np
import pytest
from disks import full_at
from scenes import BUSY, TESTS, assert_same

import voxelgym
from voxelgym.cli import main
from voxelgym.datasets import hdf5
from voxelgym.signals import STOP_SIGNALS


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
        ("Fortress", []),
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


def lengths(id="tests/run-v0"):
    dataset = minari.load_dataset(id)
    found = [len(episode) for episode in dataset]
    assert sum(found) == dataset.total_steps
    return found


def policy_that(monkeypatch, at_call):
    """The flags of a policy that tells `at_call` the number of each call."""
    calls = iter(range(10**6))
    monkeypatch.setattr(sys.modules[__name__], "act", lambda _: (at_call(next(calls)), [6, 6])[1], raising=False)
    return "--policy", f"{__name__}:act"


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_a_stop_signal_keeps_the_episodes_under_way(monkeypatch, number):
    before = signal.signal(number, signal.SIG_DFL)
    try:
        assert collect("Gather", *policy_that(monkeypatch, lambda at: at == 13 and signal.raise_signal(number))) == 130
    finally:
        signal.signal(number, before)
    assert lengths() == [10, 10, 3, 3]


@pytest.mark.parametrize("share", [0.05, 0.25, 0.6, 0.95])
def test_a_full_disk_keeps_the_episodes_that_fitted(folder, capsys, share):
    assert collect("Gather", "--obs", "vitals,aim", id="whole-v0") == 0
    with full_at(int(share * (folder / "data/whole-v0/data/main_data.hdf5").stat().st_size)):
        assert collect("Gather", "--obs", "vitals,aim") == 1
    (line,) = capsys.readouterr().err.splitlines()
    if kept := int(6 * share):
        assert f"has the first {kept} episodes" in line and lengths() == lengths("whole-v0")[:kept]
    else:
        assert "was not made" in line and list(minari.list_local_datasets()) == ["whole-v0"]
    assert not list(folder.rglob("*.partial"))


def test_a_kill_after_any_write_leaves_every_earlier_episode(folder, monkeypatch):
    """A copy of the folder is what a kill at that moment would leave."""
    counts = []

    def watched(write):
        def call(*arguments):
            write(*arguments)
            if (folder / "data/tests/run-v0").exists():
                copy = shutil.copytree(folder / "data/tests/run-v0/data", folder / "copy", dirs_exist_ok=True)
                counts.append(len(list(minari.MinariDataset(copy))))

        return call

    for name in ("_write_at", "append_bytes", "sync"):
        monkeypatch.setattr(hdf5, name, watched(getattr(hdf5, name)))
    assert collect("Gather", "--obs", "vitals", "--max-episode-steps", "3") == 0
    assert counts == sorted(counts) and set(counts) == {1, *range(2, 13, 2)} and len(lengths()) == 14


def test_a_reader_and_the_writer_do_not_disturb_each_other(monkeypatch):
    reading = {}

    def at_call(number):
        if number == 30:
            reading["episodes"] = minari.load_dataset("tests/run-v0").iterate_episodes()
            next(reading["episodes"])

    assert collect("Gather", "--max-episode-steps", "1", "--steps", "70", *policy_that(monkeypatch, at_call)) == 0
    assert [episode.id for episode in reading.pop("episodes")] == list(range(1, 30))
    assert lengths() == [1] * 70


def test_minari_can_add_to_a_dataset_and_combine_it(folder):
    assert collect("Gather") == 0 and collect("Gather", id="tests/more-v0") == 0
    first, second = (minari.load_dataset(f"tests/{name}-v0") for name in ("run", "more"))
    first.storage.update_from_storage(second.storage)
    assert lengths() == 2 * lengths("tests/more-v0") and minari.namespace.list_local_namespaces() == ["tests"]
    with h5py.File(folder / "data/tests/run-v0/data/main_data.hdf5") as file:
        assert list(file) == [f"episode_{number}" for number in range(12)]
    assert len(minari.combine_datasets([second, second], "both-v0")) == 12


@pytest.mark.parametrize("sorts", [False, True], ids=["as installed", "as minari 0.5"])
def test_a_dataset_flattens_as_its_env_does(monkeypatch, sorts):
    if sorts:
        read = minari.serialization.deserialize_space.registry["Dict"]
        monkeypatch.setitem(
            minari.serialization.deserialize_space.registry, "Dict", lambda data: gym.spaces.Dict(dict(read(data)))
        )
    assert collect("Gather", "--obs", "vitals,aim") == 0
    dataset = minari.load_dataset("tests/run-v0")
    assert list(dataset.observation_space) == list(dataset[0].observations) == ["vitals", "aim"]
    assert list(dataset.recover_environment().observation_space) == ["vitals", "aim"]


def test_stale_temporaries_are_deleted(folder):
    stale, fresh = (folder / f"data/tests/.other-v0.{tag}.partial" for tag in ("0123abcd", "4567abcd"))
    stale.mkdir(parents=True), fresh.mkdir()
    os.utime(stale, (0, 0))
    assert collect("Gather") == 0 and list(folder.rglob("*.partial")) == [fresh]


def test_a_dataset_of_the_first_release_opens_and_has_the_same_layout():
    def layout(path):
        with h5py.File(path / "main_data.hdf5") as file:
            names = []
            file.visit(names.append)
            arrays = {name: (file[name].dtype, file[name].maxshape) for name in names if hasattr(file[name], "dtype")}
            return arrays, dict(file["episode_0"].attrs), set(json.loads((path / "metadata.json").read_text()))

    old = minari.MinariDataset(TESTS / "data/dataset_format_1")
    assert [len(episode) for episode in old] == [2] and old.storage.metadata["voxelgym_format"] == 1
    assert old.recover_environment().observation_space == old.observation_space
    assert collect("Gather", "--obs", "aim,vitals", "--num-envs", "1", "--steps", "2") == 0
    assert layout(minari.load_dataset("tests/run-v0").storage.data_path) == layout(old.storage.data_path)
