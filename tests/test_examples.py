import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(script, *arguments):
    done = subprocess.run([sys.executable, ROOT / script, *arguments], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_sb3_gather_trains_and_evaluates():
    output = run("examples/sb3_gather.py", "--steps", "4096", "--episodes", "2", "--seed", "1")
    assert re.search(r"2 held-out worlds: random \d+\.\d+, trained \d+\.\d+", output)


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


def test_the_startup_benchmark_reaches_a_first_step(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import startup

    from voxelgym.jit import cache

    assert startup.first_step_seconds("voxels", "cpu", str(cache.directory())) > 0
