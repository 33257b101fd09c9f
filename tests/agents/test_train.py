"""`voxelgym train`: its config, its presets, its ranks, and the folder that it writes."""

import json
import os
import socket
import sys

import av
import numpy as np
import pytest
import torch
import voxelgym_agents
from filelock import FileLock
from omegaconf import OmegaConf
from PIL import Image
from safetensors.torch import load_file
from scenes import make_vec, task_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_runs import TINY, logged, start
from voxelgym_agents.training.checkpoints import read_checkpoint
from voxelgym_agents.training.config import presets, read_config
from voxelgym_agents.training.precision import has_bfloat16

from voxelgym import ext


def test_the_presets_are_those_of_the_manual():
    names = "coop diamond diamond-pixels diamond-voxels gather general navigate survival treechop"
    assert sorted(presets()) == names.split()


@pytest.mark.slow
@pytest.mark.parametrize("preset", presets())
def test_each_preset_trains_and_is_scored(command, preset):
    config = read_config(preset)
    steps = 3 * 4 * config.repeat * 8 * (1 + (preset == "coop"))
    result = command("train", preset, "--num-envs", 8, "--horizon", 4, "--steps", steps, "--videos", 0)
    assert (result["updates"], result["steps"], result["out"]) == (3, steps, os.path.join("runs", preset))
    task = config.task.removesuffix("Dense")
    report = command("eval", task, "--policy", result["out"], "--episodes", 2, "--max-episode-steps", 9)
    assert report["lengths"] == [9, 9] and report["options"].get("obs") == config.env.get("obs")


@pytest.mark.slow
def test_shaping_is_played_in_training_alone_and_goes_with_its_task(command, tmp_path):
    shaping = '[shaping.rewards]\nsalary = { event = "survived", value = 5 }'
    (tmp_path / "paid.toml").write_text(f'format = 1\ntask = "Gather"\n{shaping}')
    result = command("train", "paid.toml", *TINY, "--steps", 320, "--out", "a")
    assert result["task"] == "Gather" and result["mean_return"] > 20
    assert read_config("a").shaping == read_config("paid.toml").shaping != {}
    assert command("eval", result["task"], "--policy", "a", "--episodes", 2, "--max-episode-steps", 6)["returns"] == [
        0,
        0,
    ]
    assert not read_config("paid.toml").with_flags({"task": "Diamond"}).shaping


@pytest.mark.slow
def test_the_minibatches_of_a_preset_are_fitted_to_the_number_of_worlds(command):
    flags = "--num-envs", 24, "--horizon", 2, "--width", 8, "--steps", 1, "--videos", 0
    assert read_config(command("train", "diamond", *flags)["out"]).minibatches == 12


@pytest.mark.slow
def test_the_folder_of_a_run(command, tmp_path):
    command("train", "gather", *TINY, "--steps", "2e2", "--videos", 2, "--learning-rate", 0.01, "--env", "voxel_size=5")
    folder = tmp_path / "runs" / "gather"
    config = read_config(folder)
    assert (config.learning_rate, config.discount, config.env) == (
        0.01,
        0.97,
        {"max_episode_steps": 6, "voxel_size": 5},
    )
    assert logged(folder) == list(range(32, 225, 32)) and logged(folder, "length")[-1] == 6
    assert logged(folder, "learning_rate")[:2] == [0.01, pytest.approx(0.01 * (1 - 32 / 200))]
    assert [
        event.step for event in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("entropy")
    ] == logged(folder)
    assert np.asarray(Image.open(folder / "curves.png")).std() > 0
    films = sorted((folder / "videos").iterdir())
    assert len(films) == 2 and next(av.open(str(films[0])).decode(video=0)).width == 480
    assert command(
        "record", "Gather", "--policy", folder / "checkpoint.safetensors", "--steps", 2, "--size", 32, "--out", "a.gif"
    )
    assert command("rollout", "Gather", "--policy", folder / "policy.safetensors", "--steps", 2, "--num-envs", 2)
    assert "other sensors" in command("eval", "Gather", "--policy", folder, "--obs", "pixels")
    assert "trained on Gather" in command("eval", "Treechop", "--policy", folder)


@pytest.mark.slow
def test_a_run_repeats_with_its_seed_and_never_replaces_another(command, tmp_path):
    for seed in (0, 0, 1):
        command("train", "gather", *TINY, "--steps", 96, "--seed", seed)
    first, second, third = (
        read_checkpoint(tmp_path / "runs" / name).tensors for name in ("gather", "gather-2", "gather-3")
    )
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert not torch.equal(first["network.actor.weight"], third["network.actor.weight"])
    assert "Say which run" in command("train", "gather", "--resume")
    assert command("train", "runs/gather-3/config.toml", "--resume", "--steps", 128)["out"].endswith("gather-3")
    assert logged(tmp_path / "runs" / "gather-3", "episodes")[-1] == 0, "short first episodes are left out"
    assert "--resume" in command("train", "gather", "--out", "runs/gather")
    assert "neither a run nor an empty folder" in command("train", "gather", "--out", "runs", "--resume")
    assert "another network" in command("train", "runs/gather", "--resume", "--width", 16)
    assert read_config("runs/gather").width == 8
    with FileLock("runs/gather/.lock"):
        assert "Another process" in command("train", "runs/gather", "--resume")


def test_a_run_with_overlap_repeats_and_resumes(command, tmp_path):
    for name in ("one", "two"):
        command("train", "gather", *TINY, "--steps", 64, "--overlap", "--out", name)
        assert command("train", name, "--resume", "--steps", 128)["updates"] == 4
    first, second = (load_file(f"{name}/checkpoint.safetensors") for name in ("one", "two"))
    assert all(torch.equal(first[name], second[name]) for name in first) and first["optimiser.steps"] == 8
    assert read_config("one").overlap and min(logged(tmp_path / "one", "grad_norm")) > 0


def test_a_config_finds_its_task_beside_it(command, tmp_path):
    (tmp_path / "mine").mkdir()
    task_file(tmp_path / "mine", 'extends = "Gather"\n[options]\nxray = false')
    (tmp_path / "mine" / "fast.toml").write_text('Task = "mine.toml"\r\nsteps = 3.2e1\r\n', encoding="utf-16")
    result = command("train", "mine/fast.toml", *TINY)
    assert (result["task"], result["steps"]) == (str(tmp_path / "mine" / "mine.toml"), 32)
    assert command("eval", "Gather", "--policy", result["out"], "--episodes", 1)["options"] == {"xray": False}


def test_giving_one_limit_lifts_the_other():
    config = read_config("diamond")
    assert config.minutes > 0 == config.with_flags({"steps": 5}).minutes
    assert (
        config.with_flags({"minutes": 99}).steps > 1e18 and config.with_flags({"minutes": 9, "steps": 5}).minutes == 9
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("learning_rat = 0.1", "Did you mean 'learning_rate'"),
        ("discount = 1.5", "discount must be a number from 0 to 1"),
        ("steps = 1.5", "whole number"),
        ("cuda_graphs = 1", "true or false"),
        ("minibatches = 7", "minibatches must divide"),
        ("format = 2", "Upgrade"),
        ('held_actions = ["foward"]', "Did you mean 'forward'"),
        ("steps = ", "bad.toml: Invalid value"),
        ("[env]\nimage_sise = 3", "Did you mean 'image_size'"),
        ("[env]\nnum_envs = 3", "outside [env]"),
        ('repeat = 2\n[env]\nactions = "multi"', 'needs actions="discrete"'),
    ],
)
def test_a_bad_config_is_refused_before_anything_is_written(command, tmp_path, text, said):
    (tmp_path / "bad.toml").write_text(f'task = "Gather"\nnum_envs = 8\n{text}\n')
    assert said in command("train", "bad.toml") and os.listdir(tmp_path) == ["bad.toml"]


def test_a_misspelt_flag_or_preset_is_refused(command):
    assert "--discount" in command("train", "gather", "--gamma", 0.99)
    assert "Did you mean 'gather'" in command("train", "gahter")
    with pytest.raises(SystemExit):
        command("train", "gather", "--learning-rat", 1)


SPY = """
import json, os, sys
from voxelgym import ext
from voxelgym.cli import main
from voxelgym_agents.training import run

def summary(self, rows, real=run._summary):
    weights = [float(parameter.detach().sum()) for parameter in self.learner.network.parameters()]
    found = {"weights": weights, "seeds": self.learner.worlds.envs.seeds.tolist()}
    json.dump(found, open(f"../rank{os.environ['RANK']}.json", "w"))
    return real(self, rows)

run._summary = summary
os.chdir(os.environ["RANK"])
sys.exit(main(sys.argv[3:]))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_two_ranks_keep_the_same_weights_on_their_own_worlds(command, tmp_path):
    """Each has a folder of its own, as on two machines, and only the first has the run to resume."""
    (tmp_path / "spy.py").write_text(SPY)
    (tmp_path / "1").mkdir()
    command("train", "gather", *TINY, "--out", "0/run", "--steps", 32, "--epochs", 2)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launcher = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port} spy.py"
    with start(tmp_path, *launcher.split(), more=["--resume", "--steps", "224"]) as process:
        out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    assert (json.loads(out)["ranks"], logged(tmp_path / "0" / "run")) == (2, [32, 96, 160, 224])
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first["weights"] == second["weights"] and not set(first["seeds"]) & set(second["seeds"])
    assert not os.listdir(tmp_path / "1")


@pytest.mark.parametrize(("capability", "has"), [((7, 5), False), ((8, 0), True), ((12, 0), True)])
def test_bfloat16_is_for_cards_that_have_it(monkeypatch, capability, has):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert has_bfloat16(torch.device("cuda")) == has and not has_bfloat16(torch.device("cpu"))


def test_settings_come_as_other_libraries_give_them(tmp_path):
    env = {"voxel_size": [3, 5, 5], "start_time": None}
    settings = {"seed": np.int64(1), "steps": torch.tensor(16), "discount": np.float32(0.5), "width": np.uint8(8)}
    settings |= {"mixed_precision": np.False_, "device": torch.device("cpu"), "env": OmegaConf.create(env)}
    settings |= {"held_actions": OmegaConf.create(["attack"]), "num_envs": 4, "horizon": 4, "videos": 0}
    voxelgym_agents.train("gather", tmp_path, **settings)
    for config in (read_config(tmp_path), read_checkpoint(tmp_path).config):
        assert (config.seed, config.steps, config.discount, config.device, config.env) == (1, 16, 0.5, "cpu", env)
        assert config.held_actions == ("attack",) and config.mixed_precision is False
    envs = make_vec("Gather", 8, **voxelgym_agents.env_options(tmp_path))
    observations, _ = envs.reset(seed=0)
    actions = [voxelgym_agents.load_policy(tmp_path, envs, seed)(observations) for seed in (1, np.int64(1))]
    assert np.array_equal(*actions)


def test_a_run_with_extensions_trains_resumes_and_plays(tmp_path):
    @ext.sensor()
    def height(world, player, out):
        out[0] = ext.position(player)[1]

    mine, run = [height, ext.reward(lambda world, player: 100)], tmp_path / "run"
    env = {"extensions": mine, "obs": ["height", "vitals"], "max_episode_steps": 1}
    tiny = {"num_envs": 8, "horizon": 4, "width": 8, "minibatches": 2, "device": "cpu", "videos": 0}
    assert voxelgym_agents.train("gather", run, steps=32, env=env, **tiny)["mean_return"] >= 100
    with pytest.raises(ValueError, match=r"has the extensions \['height', '<lambda>'\]"):
        voxelgym_agents.train(run, resume=True, steps=64)
    assert voxelgym_agents.train(run, resume=True, steps=64, env={"extensions": mine})["mean_return"] >= 100
    envs = make_vec("Gather", 2, extensions=mine, **voxelgym_agents.env_options(run))
    assert voxelgym_agents.load_policy(run, envs)(envs.reset(seed=0)[0]).shape == (2,)
