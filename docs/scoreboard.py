"""The tables and the curves of docs/baselines.md, from what baselines.py has measured."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from baselines import BASELINES, RESULTS

Table = tuple[str, list[list[object]]]  # the heading, and the rows
_COLUMNS = 4  # of panels in the plot


def _runs(name: str) -> list[dict[str, Any]]:
    return [run for run in json.loads(RESULTS.read_text()).values() if run["name"] == name]


def _measured() -> dict[str, list[dict[str, Any]]]:
    """Return the runs of each baseline that has any."""
    return {name: runs for name in BASELINES if (runs := _runs(name))}


def _random(task: str) -> dict[str, Any]:
    """Return the random policy's evaluation report for a task."""
    for run in _runs("random"):
        if run["task"] == task:
            return run["eval"]
    raise SystemExit(f"{task} has no random score yet: run `python docs/baselines.py random {task}`.")


def _return(report: dict[str, Any]) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(report["mean_return"], *report["return_interval"])


def _millions(steps: float) -> str:
    return f"{steps / 1e6:,.0f}M"


def scores() -> Table:
    """Return the scoreboard: a row for each training run, beside the random policy's return."""

    def row(run: dict[str, Any]) -> list[object]:
        report, cost = run["eval"], (_millions(run["steps"]), f"{run['seconds']:.0f} s")
        success = "{:.1%} ({:.1%} to {:.1%})".format(report["success_rate"], *report["success_interval"])
        return [run["name"], run["seed"], *cost, f"**{_return(report)}**", _return(_random(run["task"])), success]

    heading = "Baseline, Seed, Steps, Time, Return, Random's return, Success"
    return heading, [row(run) for runs in _measured().values() for run in runs]


def commands() -> Table:
    """Return the table of each baseline's training command and hardware."""

    def devices(runs: list[dict[str, Any]]) -> str:
        return "; ".join(dict.fromkeys(run["hardware"].partition(";")[0] for run in runs))

    rows: list[list[object]] = [
        [name, runs[0]["task"], f"`{runs[0]['command']}`", devices(runs), len(runs)]
        for name, runs in _measured().items()
    ]
    return "Baseline, Scored on, Command, Trained on, Seeds", rows


def milestones() -> Table:
    """Return the table of each Diamond milestone's rate, averaged over each baseline's seeds."""
    columns = {"Random": [_random("Diamond")]}
    for name, runs in reversed(_measured().items()):
        if runs[0]["task"] == "Diamond":
            columns[name] = [run["eval"] for run in runs]
    rows: list[list[object]] = [
        [step, *(f"{fmean(report['achievements'][step] for report in reports):.1%}" for reports in columns.values())]
        for step in columns["Random"][0]["achievements"]
    ]
    return ", ".join(["Milestone", *columns]), rows


def draw(path: Path) -> None:
    """Plot every baseline's learning curves to an image file."""
    from matplotlib.figure import Figure

    panels = [(f"{name}: return", runs, 1) for name, runs in _measured().items()]
    panels.insert(1, ("diamond: share that find one", _runs("diamond"), 2))
    rows = -(-len(panels) // _COLUMNS)
    figure = Figure((3 * min(len(panels), _COLUMNS), 2.5 * rows), layout="constrained")
    for index, (title, runs, column) in enumerate(panels):
        axes = figure.add_subplot(rows, min(len(panels), _COLUMNS), index + 1)
        for run in runs:
            axes.plot([point[0] / 1e6 for point in run["curve"]], [point[column] for point in run["curve"]])
        axes.set_title(title, fontsize=10)
        axes.set(xlabel="Steps (millions)", xlim=(0, None))
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=90)
