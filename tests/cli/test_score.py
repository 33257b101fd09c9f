"""`voxelgym score` and `voxelgym report`."""

import json
from pathlib import Path

import numpy as np
import pytest
import voxelgym_agents

import voxelgym
from voxelgym.api.base_env import make_config
from voxelgym.api.statistics import mean_interval
from voxelgym.cli import main, suites
from voxelgym.cli.result_files import read_curve


@pytest.fixture(autouse=True)
def short_suite(monkeypatch, tmp_path):
    options = {"voxelgym/Gather-v0": {"xray": False}, "voxelgym/WoodenPickaxe-v0": {"xray": False}}
    monkeypatch.setitem(suites.SUITES, "short", suites.Suite("Two short tasks", options))
    monkeypatch.chdir(tmp_path)


def printed(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def refusal(capsys, *words):
    assert main(list(words)) == 1
    return capsys.readouterr().err


def result_file(path, mean, seed, name="ours", encoding="utf-8", **changes):
    training = {"seed": seed, "steps": 1e6, "seconds": 5, "curve": [[0, 0], [1e6 + seed, mean]]}
    report = {"task": "voxelgym/Diamond-v0", "rules_version": 1, "options": {}, "first_world_seed": 1, "episodes": 200}
    report |= {"mean_return": mean, "success_rate": mean / 10, "score": None, "training": training} | changes
    path.write_text(json.dumps({"format": 1, "suite": "diamond-xray", "name": name, "results": [report]}), encoding)
    return str(path)


def test_the_file_has_the_versions_the_options_and_each_episode_of_eval(capsys, tmp_path):
    (tmp_path / "gather.csv").write_bytes("\ufeffReturn,Steps\r\n3,20\r\n,15\r\n1,10\r\n".encode())
    (tmp_path / "woodenpickaxe.csv").write_text("steps,return\n5,0\n")
    printed(capsys, *"score short --episodes 3 --out a.json --curve {task}.csv".split())
    file = json.loads((tmp_path / "a.json").read_text())
    assert (file["format"], file["suite"], file["name"]) == (1, "short", "random")
    assert (file["versions"]["voxelgym"], file["versions"]["rules"]) == (voxelgym.__version__, voxelgym.RULES_VERSION)
    gather, pickaxe = file["results"]
    alone = printed(capsys, *"eval WoodenPickaxe --episodes 3 --no-xray".split())
    assert {key: pickaxe[key] for key in alone.keys() - {"policy"}} | {"policy": "random"} == alone
    rates = {name: np.mean([name in names for names in pickaxe["achieved"]]) for name in pickaxe["achievements"]}
    assert rates == {name: row["rate"] for name, row in pickaxe["achievements"].items()}
    assert gather["options"] == {"xray": False} and gather["all_options"]["max_episode_steps"] == 200
    assert gather["training"] == {"steps": 20, "curve": [[10, 1], [20, 3]]}
    assert [row["return"]["mean"] for row in printed(capsys, "report", "a.json")["rows"]] == [
        report["mean_return"] for report in file["results"]
    ]
    assert "a.json exists" in refusal(capsys, *"score short --out a.json".split())


@pytest.mark.slow
def test_a_run_brings_its_training_and_must_fit_the_suite(capsys, monkeypatch):
    monkeypatch.setitem(suites.SUITES, "one", suites.Suite("", {"voxelgym/Gather-v0": {}}))
    voxelgym_agents.train("gather", "gather-4", steps=1024, num_envs=16, seed=4, videos=0, env={"obs": ["vitals"]})
    (report,) = printed(capsys, *"score one --policy {task}-4 --episodes 2 --out a.json".split())["results"]
    training = report["training"]
    assert (training["seed"], training["hardware"], training["config"]["num_envs"]) == (4, "CPU", 16)
    assert 0 < training["curve"][-1][0] <= training["steps"] and training["seconds"] > 0
    Path("gather-4/metrics.csv").write_text("steps;return\n")
    assert main("score one --policy gather-4 --episodes 1 --out new/a.json".split()) == 0
    assert "will have no curve" in capsys.readouterr().err
    assert "needs xray=True" in refusal(capsys, *"score diamond-voxels --policy diamond-ppo --out b.json".split())
    assert "reads voxels" in refusal(capsys, *"score diamond-pixels --policy diamond-ppo --out b.json".split())


def test_every_suite_has_tasks_with_step_limits():
    for suite in suites.SUITES.values():
        assert all(make_config(task, options).file.max_steps for task, options in suite.options.items())


@pytest.mark.parametrize(("count", "quantile"), [(2, 12.706), (3, 4.303), (5, 2.776), (31, 2.042)])
def test_the_interval_across_seeds_is_students(count, quantile):
    values = np.arange(count, dtype=float)
    half = quantile * values.std(ddof=1) / np.sqrt(count)
    assert mean_interval(values) == pytest.approx((values.mean() - half, values.mean() + half), abs=1e-3 * half)


def test_a_report_groups_the_seeds_of_a_name_and_draws_them(capsys, tmp_path):
    for seed, (mean, encoding) in enumerate([(4, "utf-8"), (5, "utf-8-sig"), (9, "utf-16")]):
        result_file(tmp_path / f"{seed}.json", mean, seed, encoding=encoding)
    result_file(tmp_path / "other.JSON", 2, 0, name="_$a_b_c$", training={})
    ours, other = printed(capsys, "report", ".", "0.json", "--plot", "curves.svg")["rows"]
    assert (ours["runs"], ours["seeds"], ours["return"]["mean"], ours["score"]) == (3, [0, 1, 2], 6, None)
    assert ours["return"]["interval"] == pytest.approx([-0.572, 12.572], abs=0.01)
    assert ours["success"] == {"mean": 60, "interval": [0, 100], "values": [40, 50, 90]}
    assert other["return"] == {"mean": 2, "interval": None, "values": [2]} and other["steps"] is None
    assert "_$a_b_c$" in (tmp_path / "curves.svg").read_text()
    assert main(["report", "."]) == 0 and "6.00 (-0.57 to 12.57)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 0}, "both have the training seed 0"),
        ({"episodes": 10}, "differ in episodes: 200 and 10"),
        ({"rules_version": 2}, "differ in rules_version"),
        ({"mean_return": "high"}, "mean_return"),
        ({"name": "two\nlines"}, "one line of text"),
        ({"training": {"curve": [[1, 2, 3]]}}, "Cannot read"),
        ({"training": {"steps": 1e8}}, "Give each budget its own name"),
    ],
)
def test_results_that_cannot_be_averaged_or_read_are_refused(capsys, tmp_path, changes, message):
    files = result_file(tmp_path / "a.json", 1, 0), result_file(tmp_path / "b.json", 1, **{"seed": 1} | changes)
    error = refusal(capsys, "report", *files)
    assert message in error and "b.json" in error


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format": 2, "suite": "x"}', "Upgrade"), ('{"format": 1}', "names no suite"), ("{", "line 1"), ("3", "Cannot")],
)
def test_another_kind_of_file_is_refused(capsys, tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    assert message in refusal(capsys, "report", "a.json")


def test_a_bad_suite_or_curve_is_refused_before_any_episode(capsys, tmp_path):
    assert "diamond-pixels" in refusal(capsys, *"score diamonds --out a.json".split())
    (tmp_path / "a.csv").write_text("steps;return\n1;2\n")
    assert "with commas" in refusal(capsys, *"score speedrun --out a.json --curve a.csv".split())
    (tmp_path / "a.csv").write_text("steps,return\n")
    assert "no row has a return" in refusal(capsys, *"score speedrun --out a.json --curve a.csv".split())
    assert not (tmp_path / "a.json").exists()


def test_a_copy_of_a_result_is_not_a_second_seed(capsys, tmp_path):
    files = (result_file(tmp_path / name, 1, 0, training={}) for name in ("a.json", "b.json"))
    assert "a copy of the other" in refusal(capsys, "report", *files)


def test_a_curve_may_have_a_bom_blank_lines_and_rows_with_no_return(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(b"\xef\xbb\xbfSteps, Return\r\n20,-1.5\r\n  \r\n15,\r\n,\r\n10,2\r\n")
    assert read_curve(path) == [[10, 2], [20, -1.5]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("20,n/a,1", "return must be a finite number, not 'n/a'"),
        ("20,nan,1", "return must be a finite number, not 'nan'"),
        ("-1,2,1", "steps must be a number of 0 or more"),
        ("20,2,0", "episodes must be a number above 0"),
        ("1,000,2,1", "it has 4 cells for 3 columns"),
    ],
)
def test_a_fault_in_a_curve_is_named_with_its_line(tmp_path, row, message):
    (path := tmp_path / "log.csv").write_text(f"steps,return,episodes\n10,1,1\n\n{row}\n30,1,1\n")
    with pytest.raises(ValueError, match=f"on line 4, {message}"):
        read_curve(path)


def test_a_name_may_have_a_no_break_space(capsys, tmp_path):
    assert main(["report", result_file(tmp_path / "a.json", 1, 0, name="PPO,\xa01M")]) == 0
    assert "PPO,\xa01M" in capsys.readouterr().out
