"""Test seeds, `voxelgym.evaluate` and `voxelgym eval`."""

import json
import math

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx
from scenes import make_vec, task_file

from voxelgym import TEST_SEEDS, TRAIN_SEEDS, evaluate, register_task
from voxelgym.api.statistics import achievement_score, bootstrap_interval, rate_interval
from voxelgym.cli import main
from voxelgym.cli.evaluate import show
from voxelgym.tasks.breakdowns import Breakdown, Part

WALK = """
max_steps = 40
options = { terrain = "flat", mobs = false }
structures.goal = { block = "gold_block", at = [0, 0, [2, 14]], goal = true }
actions.forward = { forward = true }
rewards.near = { event = "approached" }
achievements = { step = { event = "moved" }, swim = { event = "reached", of = "water" } }
success = { event = "reached", ends = true }
"""


@pytest.fixture
def walk(tmp_path):
    return task_file(tmp_path, WALK)


def forward(obs):
    return np.zeros(len(obs["vitals"]), int)


def test_an_env_never_picks_a_test_seed_for_itself():
    assert TRAIN_SEEDS.stop <= TEST_SEEDS.start and TEST_SEEDS.stop < 2**62
    envs = make_vec("Build", 16, max_episode_steps=1, autoreset_mode="SameStep")
    seeds = [envs.reset()[1]["seed"]]
    assert envs.reset(seed=TEST_SEEDS[0])[1]["seed"].tolist() == list(TEST_SEEDS[:16])
    seeds += [envs.step([0] * 16)[4]["seed"] for _ in range(5)]
    assert np.min(seeds) >= 2**62 and len(np.unique(seeds)) == 96


def test_each_episode_is_that_of_its_test_seed_in_any_batch(walk):
    first, *others = (evaluate(make_vec(walk, worlds), forward, 12) for worlds in (1, 5, 20))
    assert others == [first, first] and len(set(first["lengths"])) > 3 and 0 < first["success_rate"] < 1
    env = gym.make(register_task(walk))
    for seed, length, total, success in zip(
        TEST_SEEDS, *map(first.get, ("lengths", "returns", "successes")), strict=False
    ):
        env.reset(seed=seed)
        steps = [env.step(0) for _ in range(length)]
        assert any(steps[-1][2:4]) and (sum(step[1] for step in steps), steps[-1][4]["success"]) == (total, success)
    assert first["score"] == approx(math.sqrt(101) - 1) and first["achievements"]["swim"]["rate"] == 0
    assert evaluate(make_vec(walk, 12), forward, 12, seed=1)["lengths"] != first["lengths"]


def test_intervals_and_the_score_against_worked_values():
    assert rate_interval(5, 10) == approx((0.2366, 0.7634), abs=1e-4)
    assert rate_interval(0, 100) == (0, approx(0.0370, abs=1e-4))
    assert rate_interval(20, 20) == (approx(0.8389, abs=1e-4), 1)
    assert bootstrap_interval(np.arange(400) % 2, float) == approx((0.451, 0.549), abs=0.005)  # 1.96 * 0.5 / 20
    assert achievement_score(np.array([0.03, 0.15])) == approx(7)  # the root of 4 * 16, less 1
    assert all(99.999 < achievement_score(np.ones(count)) <= 100 for count in range(1, 97))


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("Sandbox", {}, "no step limit"),
        ("Gather", {"autoreset_mode": "SameStep"}, "NextStep"),
        ("Diamond", {"tasks": ["Diamond", "IronPickaxe"]}, "one task"),
        ("Gather", {"vectorization_mode": "sync"}, "native"),
    ],
)
def test_an_env_that_cannot_be_scored_is_refused(task, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(make_vec(task, 1, **options), forward)


@pytest.mark.parametrize("episodes", [1, 9])
def test_the_command_gives_a_table_json_and_a_plot(walk, capsys, episodes):
    command, picture = ["eval", str(walk), "--episodes", str(episodes), "--no-xray"], walk.with_suffix(".png")
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["task"], report["options"], len(report["returns"])) == (
        "voxelgym/Mine-v0",
        {"xray": False},
        episodes,
    )
    assert main(command) == 0
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line}
    assert rows["Return"][0] == f"{report['mean_return']:.3f}" and rows["Success"][0] == f"{report['success_rate']:.1%}"
    assert rows["step"][0] == "100.0%" and rows["Changed"] == ["xray=False"]
    pytest.importorskip("matplotlib")
    assert main([*command, "--plot", str(picture)]) == 0 and picture.read_bytes().startswith(b"\x89PNG")
    assert main([*command, "--plot", str(walk.with_suffix(".bmp"))]) == 1


def parity(world):
    return [Part(world.state.seed % 2)]


def halves(world):
    return [Part(0, 1.0, 10, True), Part(1, float(world.state.seed), None, False)]


def test_results_are_grouped_by_episode_and_by_part_of_one(walk, capsys):
    envs = make_vec(walk, 4)
    breakdowns = Breakdown("parity", ("even", "odd", "neither"), parity), Breakdown("trial", ("1", "2"), halves)
    object.__setattr__(envs._batch.config.file, "breakdowns", breakdowns)
    report = evaluate(envs, forward, seeds=range(7))
    assert list(report["by"]["parity"]) == ["even", "odd"]
    for first, group in enumerate(report["by"]["parity"].values()):
        alone = evaluate(envs, forward, seeds=range(first, 7, 2))
        assert group == {key: alone[key] for key in group} and group["episodes"] == 4 - first
    keys = "episodes", "mean_return", "mean_length", "success_rate"
    trials = [[group[key] for key in keys] for group in report["by"]["trial"].values()]
    assert trials == [[7, 1, 10, 1], [7, 3, report["mean_length"], 0]]
    show(json.loads(json.dumps(report)) | {"policy": "forward"})
    assert capsys.readouterr().out.splitlines()[-2].split()[:4] == ["1", "7", "10.0", "1.000"]
    assert evaluate(make_vec("Gather", 1, max_episode_steps=1), forward, 1)["by"] == {}
