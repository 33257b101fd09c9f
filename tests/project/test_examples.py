import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(script, *arguments):
    done = subprocess.run([sys.executable, ROOT / script, *arguments], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_sb3_gather_trains_and_evaluates():
    output = run("examples/sb3_gather.py", "--steps", "4096", "--episodes", "2", "--seed", "1")
    assert re.search(r"2 held-out worlds: random \d+\.\d+, trained \d+\.\d+", output)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("sb3_maskable.py --steps 2048", r"Trained for 2,048 steps"),
        ("sb3_maskable.py --task Coop --steps 4096", r"Trained for 4,096 steps"),
        ("torchrl_ppo.py --updates 8", r"Update 8: \d+\.\d+ logs"),
        ("jax_ppo.py --steps 20480 --num-envs 8", r"20,480 steps: [1-9]\d* episodes, return [\s\S]* steps/s"),
        ("pettingzoo_loop.py --steps 200", r"agent_3: return"),
        ("level_replay.py --steps 400", r"with [1-9]\d* replays[\s\S]*unseen levels it gets [1-9]\d\.\d blocks"),
        ("maze_curriculum.py --steps 400", r"routes are 1\d\.\d moves long[\s\S]* \d% before training, and [3-9]\d%"),
        ("ruby_mod/mod.py --episodes 8", r"hold [1-9]\d+ blocks of ruby ore[\s\S]*brute in 100% of 8"),
        ("tree_search.py --steps 48", r"collected [1-9]\d* logs"),
    ],
)
def test_the_other_examples_run(command, ending):
    script, *arguments = command.split()
    assert re.search(ending, run(f"examples/{script}", *arguments))


@pytest.mark.slow
def test_the_async_benchmark_runs_with_a_learner_on_the_cpu():
    arguments = "--learner cpu --obs flat --worlds 4 --rounds 1 --seconds 0".split()
    assert re.search(r"flat +4( +[\d,.]+){5}", run("benchmarks/async_steps.py", *arguments))


def test_the_comparison_gives_ratios_and_leaves_out_a_missing_peer(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import compare

    assert "No such file" in compare.result_of("crafter", [str(ROOT / "no-such-python")])["error"]
    row = {"obs": "voxels", "row": "random", "num_envs": 4, "steps_per_second": 600.0}
    results = {
        "voxelgym": {"device": "cpu", "hardware": "A processor", "rows": [row]},
        "crafter": {"version": "1", "num_envs": 1, "steps_per_second": 3.0},
    }
    monkeypatch.setattr(compare, "result_of", lambda name, _: results.get(name, {"error": "not installed"}))
    monkeypatch.setattr(compare, "pin_to_one_core", lambda: None)
    monkeypatch.setattr(sys, "argv", ["compare.py"])
    compare.main()
    output = capsys.readouterr().out
    assert "200.00" in output and "Left out craftax-pixels: not installed" in output
    monkeypatch.setattr(sys, "argv", ["compare.py", "--json"])
    compare.main()
    assert json.loads(capsys.readouterr().out)["voxelgym"]["rows"][0]["ratios"] == {"crafter": 200.0}


@pytest.mark.slow
def test_the_startup_benchmark_reaches_a_first_step(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import startup

    from voxelgym.jit import cache

    assert startup.first_step_seconds("voxels", "cpu", str(cache.directories()[1])) > 0


@pytest.mark.slow
def test_the_loader_reads_clips_from_shards():
    output = run("examples/read_shards.py", ROOT / "tests/data/shards_format_1", "--clip-frames", "4")
    assert "video: (3, 4, 3, 16, 16) torch.uint8" in output and "actions: (3, 4, 21)" in output


@pytest.mark.slow
def test_the_benchmarks_of_collecting_run():
    assert re.search(r"64x64( +[\d,]+){3}", run("benchmarks/collecting.py", "--rows", "64x64", "--scale", "0.001"))
    assert re.search(r"wander +\d+", run("benchmarks/explorer.py", "--worlds", "4", "--steps", "60"))
