"""The tables and the curves of docs/baselines.md, from the result files that baselines.py has written."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from baselines import BASELINES, RANDOM, RESULTS

from voxelgym.cli.report import cell, draw_curves, grouped_runs, summary
from voxelgym.cli.result_files import Run
from voxelgym.tasks.files.loading import short_name

Table = tuple[str, list[list[object]]]  # the heading, and the rows


def _baselines() -> list[tuple[str, list[Run]]]:
    """Return each baseline's name with its runs, once for each of its tasks."""
    groups = grouped_runs([RESULTS])
    return [
        (name, runs) for name, one in BASELINES.items() for runs in groups if (runs[0].suite, runs[0].name) == one[:2]
    ]


def _random(task: str) -> Run:
    """Return the random policy's result on a task. It reads no observation, so any suite's will do."""
    for first, *_ in grouped_runs([RESULTS]):
        if (first.name, first.task) == (RANDOM, task):
            return first
    raise SystemExit(f"{task} has no random score yet: run `python docs/baselines.py random SUITE`.")


def _figures(runs: Sequence[Run]) -> list[str]:
    row = summary(runs)
    cost = (
        [f"{row['steps']['mean'] / 1e6:,.0f}M", cell(row["seconds"], "{:.0f} s", False)] if row["steps"] else ["", ""]
    )
    score = cell(row["score"], "{:.1f}%") if runs[0].suite == "survival" else ""
    return [
        *cost,
        cell(row["return"], "{:.2f}"),
        "; score ".join(filter(None, [cell(row["success"], "{:.1f}%"), score])),
    ]


def scores() -> Table:
    """Return the scoreboard: each baseline's means across its seeds, beside the random policy's."""
    rows: list[list[object]] = [
        [name, short_name(runs[0].task), len(runs), *_figures(runs), *_figures([_random(runs[0].task)])[2:]]
        for name, runs in _baselines()
    ]
    return "Baseline, Task, Seeds, Steps, Time, Return, Success, Random's return, Random's success", rows


def seeds() -> Table:
    """Return a row for each run of the baselines that have several."""
    rows: list[list[object]] = [
        [name, run.training["seed"], *_figures([run])] for name, runs in _baselines() for run in runs if len(runs) > 1
    ]
    return "Baseline, Seed, Steps, Time, Return, Success", rows


def commands() -> Table:
    """Return the table of each baseline's training command and hardware."""
    rows: list[list[object]] = [
        [name, f"`voxelgym train {BASELINES[name].arguments}`", "; ".join(summary(runs)["hardware"])]
        for name, runs in dict(_baselines()).items()
    ]
    return "Baseline, Command, Trained on", rows


def _rates(run: Run) -> dict[str, Any]:
    return {name: one["rate"] for name, one in run.report["achievements"].items()}


def milestones() -> Table:
    """Return the table of each Diamond milestone's rate, averaged over each baseline's seeds."""
    task = "voxelgym/Diamond-v0"
    columns = {RANDOM: [_random(task)]} | {name: runs for name, runs in _baselines() if runs[0].task == task}
    rates = [[*map(_rates, runs)] for runs in columns.values()]
    rows: list[list[object]] = [
        [step, *(f"{fmean(run[step] for run in runs):.1%}" for runs in rates)] for step in rates[0][0]
    ]
    return ", ".join(["Milestone", *columns]), rows


def draw(path: Path) -> None:
    """Plot the learning curves to an image file, without runs that have none or one too short to see."""
    draw_curves([runs for name, runs in _baselines() if len(runs[0].curve) and name != "diamond-xray-1M"], path)
