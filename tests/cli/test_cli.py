import json
import re
import subprocess
import sys
from pathlib import Path

import av
import gymnasium as gym
import numpy as np
import pytest
import torch
from scenes import run_python

import voxelgym
from voxelgym.cli import doctor, main
from voxelgym.cli.episode_stats import EpisodeStats

POLICIES = """
import os, signal
import numpy as np

calls = []

def idle(obs):
    print("chatter")
    calls.append(obs)
    return np.zeros(len(obs["vitals"]), int)

def interrupted(obs):
    if len(calls) == 4:
        os.kill(os.getpid(), getattr(signal, os.environ["SIGNAL"]))
    return idle(obs)

def broken(obs):
    return obs["nothing"]

def wild(obs):
    return np.full(len(obs["vitals"]), 99)
"""
SMALL = "--size", "33x21"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(POLICIES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    registered = set(gym.registry)
    yield tmp_path
    sys.modules.pop("mine", None)
    for name in set(gym.registry) - registered:
        del gym.registry[name]


@pytest.fixture
def command(capsys):
    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, out, [line for line in err.splitlines() if "compiling" not in line and line != "chatter"]

    return run


@pytest.fixture
def figures(command):
    def run(*arguments):
        status, out, err = command(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def frames_of(path):
    with av.open(str(path)) as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


@pytest.mark.slow
def test_the_module_runs_and_loads_no_extras():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "voxelgym", "--version"], capture_output=True)
    assert done.stdout.decode().strip() == f"voxelgym {voxelgym.__version__}"
    assert not {b"torch", b"av", b"voxelgym_agents"} & set(done.stderr.split())


@pytest.mark.parametrize(
    "name", ["list", "demo", "rollout", "eval", "record", "train", "play", "serve", "openenv", "bench", "doctor"]
)
def test_each_command_has_help_and_documented_flags(command, name):
    status, out, _ = command(name, "--help")
    assert status == 0 and name in command()[1]
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "commands.md").read_text()
    if name == "train":  # its settings are listed once, under their names in a file
        training = (docs / "training.md").read_text()
        page += training + " ".join(
            f"`--{key} `--no-{key}".replace("_", "-") for key in re.findall(r"`(\w+)`", training)
        )
    named = set(re.findall(r"--[a-z][a-z-]*[a-z]\b(?!-)", out))
    assert not [flag for flag in named if f"`{flag}" not in page]


def test_list(command, figures):
    assert [task["id"] for task in figures("list")["tasks"]] == voxelgym.task_ids()
    assert "Treechop" in command("list")[1]


def test_rollout_leaves_reset_steps_out(figures):
    result = figures("rollout", "gather", "--num-envs", "3", "--steps", "25", "--max-episode-steps", "10")
    counts = "episodes", "mean_length", "total_steps", "unfinished_episodes", "success_rate"
    assert [result[key] for key in counts] == [6, 10, 69, 3, 0]


@pytest.mark.slow
def test_rollout_repeats_by_seed(figures):
    first, again, other = (figures("rollout", "Gather", "--num-envs", "64", "--seed", seed) for seed in ("1", "1", "2"))
    assert first["mean_return"] == again["mean_return"] != other["mean_return"]


@pytest.mark.slow
def test_rollout_of_the_expert(figures):
    result = figures("rollout", "voxelgym/Gather-v0", "--policy", "expert", "--num-envs", "2", "--steps", "200")
    assert (result["episodes"], result["success_rate"]) == (2, 1.0) and result["mean_return"] >= 5


def test_rollout_with_no_finished_episode(command, figures):
    arguments = "rollout", "Sandbox", "--steps", "3", "--actions", "multi", "--terrain", "flat", "--no-mobs"
    assert figures(*arguments)["mean_return"] is None
    assert "0 ended" in command(*arguments)[1]


def test_a_policy_from_the_current_folder_gets_the_chosen_observations(figures):
    options = "--obs", "rgb,vitals", "--image-size", "12x8", "--num-envs", "2"
    figures("rollout", "Gather", "--policy", "mine:idle", "--steps", "3", *options)
    assert [obs["rgb"].shape for obs in sys.modules["mine"].calls] == [(2, 8, 12, 3)] * 3


@pytest.mark.slow
@pytest.mark.parametrize("chosen", [None, "ACTIVE"])
def test_a_policys_threads_sleep_when_idle_unless_the_user_chose(monkeypatch, tmp_path, chosen):
    """torch reads the variable once, as it is imported."""
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    (tmp_path / "idle.py").write_text(
        "import os, sys\nprint('torch' in sys.modules, os.environ['OMP_WAIT_POLICY'])\nact = lambda obs: [0]"
    )
    code = "from voxelgym.cli import main; main('rollout Gather --policy idle:act --num-envs 1 --steps 1'.split())"
    printed = run_python(code, tmp_path, **{"OMP_WAIT_POLICY": chosen} if chosen else {}).stdout
    assert printed.startswith(f"False {chosen or 'PASSIVE'}")


def test_a_task_file_and_its_text_as_written(command, folder):
    (folder / "[b]mine.toml").write_text('format = 1\nname = "Mine"\ndescription = "[red]a[/b]"\nmax_steps = 4\n')
    assert "voxelgym/Mine-v0" in command("rollout", "[b]mine.toml", "--steps", "5")[1]
    assert "[red]a[/b]" in command("list")[1]


@pytest.mark.parametrize("wrap", [np.array, torch.tensor])
def test_the_tally_on_arrays_and_tensors(monkeypatch, wrap):
    monkeypatch.setattr("voxelgym.cli.episode_stats.to_device", lambda array, device: wrap(array))
    tally = EpisodeStats(2, "anywhere")
    for reward, ended in [([1.0, 0.5], [False, False]), ([2.0, 0.5], [True, False]), ([0.0, 0.5], [False, False])]:
        info = {"success": wrap([True, True]), "overflow": wrap([0, 0]), "bad_action": wrap([False, False])}
        tally.add(wrap(reward), wrap(ended), wrap([False, False]), info)
    summary = tally.summary()
    keys = "total_steps", "episodes", "mean_return", "mean_length", "success_rate", "unfinished_mean_return"
    assert [summary[key] for key in keys] == [5, 1, 3.0, 2.0, 1.0, 1.5]


@pytest.mark.slow
def test_record(figures):
    result = figures("record", "Treechop", "--policy", "expert", "--out", "a.mp4", "--steps", "15", *SMALL)
    frames = frames_of("a.mp4")
    assert frames.shape == (result["frames"], result["height"], result["width"], 3) == (46, 22, 34, 3)
    assert np.abs(frames[0].astype(int) - frames[-1]).mean() > 3


@pytest.mark.slow
def test_record_goes_on_into_the_next_episode_at_the_speed_of_the_game(figures):
    result = figures("record", "Gather", "--out", "a.mp4", "--max-episode-steps", "7", "--fps", "5", *SMALL)
    assert (result["seconds"], len(frames_of("a.mp4"))) == (20.2, 101)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU"])
def test_an_interrupted_recording_plays(command, monkeypatch, name):
    monkeypatch.setenv("SIGNAL", name)
    status, _, err = command("record", "Gather", "--policy", "mine:interrupted", "--out", "a.mp4", *SMALL)
    assert (status, err) == (130, ["voxelgym: Interrupted. a.mp4 has the first 61 frames."])
    assert len(frames_of("a.mp4")) == 61


def test_demo(command):
    status, out, _ = command("demo", "--steps", "5", "--num-envs", "2", *SMALL)
    assert status == 0 and "steps/s" in out
    assert len(frames_of("voxelgym-demo.mp4")) == 8


@pytest.mark.parametrize("arguments", [["demo"], ["record", "Gather", "--out", "a.mp4"]])
def test_a_missing_extra_is_named_before_any_work(command, monkeypatch, arguments):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setattr(gym, "make_vec", None)
    status, out, (line,) = command(*arguments)
    assert (status, out) == (1, "") and "[video]" in line


def test_bench(command, figures):
    quick = "bench", "--num-envs", "4", "--seconds", "0"
    rows, names = (
        figures(*quick, "--obs", "voxels")["rows"],
        ("random", "sprint", "underground", "night", "team", "apart"),
    )
    assert [(row["row"], row["steps"]) for row in rows] == [(name, 1000) for name in names]
    assert all(row["resets"] >= 0.75 * row["num_envs"] and row["sections_per_step"] > 0 for row in rows)
    assert rows[0]["entities_per_world"] > 0 and rows[1]["blocks_per_second"] > rows[0]["blocks_per_second"]
    out = command(*quick, "--obs", "pixels", "--rows", "random", "--warmup-steps", "5")[1]
    assert all(word in out for word in ("Diamond", "staggered", "Hardware", "pixels", "MB/player"))


@pytest.mark.parametrize(("device", "status"), [("cuda", 0), ("cpu", 1)])
def test_doctor_fails_only_without_the_cpu(command, monkeypatch, device, status):
    def make_vec(*arguments, real=gym.make_vec, **options):
        if options["device"] == device:
            raise RuntimeError("CUDA_ERROR_UNSUPPORTED_PTX_VERSION")
        return real(*arguments, **options | {"device": "cpu"})

    monkeypatch.setattr(doctor.gym, "make_vec", make_vec)
    result = command("doctor", "--json")
    checks = json.loads(result[1])["checks"]
    assert result[0] == status and checks["video"]["ok"]
    assert "PTX" in checks[device]["detail"] and checks[device]["advice"] in command("doctor")[1]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("fly", "invalid choice"),
        ("rollout", "TASK"),
        ("rollout Treechap", "Treechop"),
        ("rollout [/bold]", "'[/bold]'"),
        ("rollout missing.toml", "missing.toml"),
        ("rollout Gather --steps 0", "--steps"),
        ("rollout Gather --seed -1", "--seed"),
        ("rollout Gather --step 5", "unrecognized"),
        ("rollout Gather --obs voxles", "voxels"),
        ("rollout Gather --fov nan", "fov"),
        ("rollout Gather --device tpu", "tpu"),
        ("rollout Gather --policy best", "module:callable"),
        ("rollout Gather --policy nowhere:act", "No module named"),
        ("rollout Gather --policy mine:absent", "absent"),
        ("rollout Gather --policy mine:calls", "cannot be called"),
        ("rollout Gather --policy mine:broken", "mine.py, line"),
        ("rollout Gather --policy mine:wild", "99"),
        ("rollout Sandbox --policy expert", "no scripted expert"),
        ("record Gather", "--out"),
        ("record Gather --out a.avi", ".mp4"),
        ("record Gather --out missing/a.mp4", "Cannot write missing/a.mp4"),
        ("record Gather --out mine.py/a.mp4", "Cannot write mine.py/a.mp4"),
        ("record Gather --out a.mp4 --size big", "WIDTHxHEIGHT"),
        ("record Gather --out a.mp4 --size 0x9", "--size"),
        ("record Gather --out a.mp4 --fps 0", "fps"),
        ("record Gather --out a.mp4 --size 8 --policy mine:broken", "KeyError"),
        ("demo --device tpu", "tpu"),
        ("bench --rows flying", "sprint"),
        ("bench --seconds nan", "--seconds"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_nothing(command, folder, line, said):
    status, out, (complaint,) = command(*line.split())
    assert status in (1, 2) and out == "" and said in complaint
    assert [path.name for path in folder.iterdir()] == ["mine.py"]
