"""Tabulate and plot result files from `voxelgym score`, with intervals across training seeds."""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.api.statistics import mean_interval
from voxelgym.cli.charts import check_chart_path, save_figure
from voxelgym.cli.result_files import Run, read_runs
from voxelgym.errors import require
from voxelgym.tasks.files.loading import short_name
from voxelgym.terminal import print_table

_COLUMNS = 4  # of panels in the plot
_CURVE_POINTS = 60
_MAX_STEP_RATIO = 3  # runs of one length in minutes differ in steps, as machines do


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    meaning = "result files, or folders of them. Those with one name count as training seeds of one method"
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help=meaning)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the learning curves to a png, svg or pdf file")


def _result_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(one for one in path.iterdir() if one.suffix.lower() == ".json" and one.name[0] != "."):
        return found
    raise ValueError(f"{path} has no .json files.")


def grouped_runs(paths: Sequence[Path]) -> list[list[Run]]:
    """Return the runs of each suite, task and name. Raise ValueError if two of a group cannot be averaged."""
    groups: dict[tuple[str, str, str], list[Run]] = {}
    for path in {path.resolve(): path for given in paths for path in _result_files(given)}.values():
        for one in read_runs(path):
            groups.setdefault((one.suite, one.task, one.name), []).append(one)
    for a, b in (pair for runs in groups.values() for pair in itertools.combinations(runs, 2)):
        opening = f"{a.path} and {b.path} are both {a.name!r} on {short_name(a.task)}, and"
        for key in (key for key in a.conditions if a.conditions[key] != b.conditions[key]):
            raise ValueError(f"{opening} differ in {key}: {a.conditions[key]} and {b.conditions[key]}.")
        if "seed" in a.training and a.training["seed"] == b.training.get("seed"):
            raise ValueError(f"{opening} both have the training seed {a.training['seed']}. Leave one out.")
        if a.report == b.report:
            raise ValueError(f"{opening} one is a copy of the other. Leave one out.")
        fewer, more = sorted(one.training.get("steps", 0) for one in (a, b))
        if 0 < fewer < more / _MAX_STEP_RATIO:
            raise ValueError(
                f"{opening} trained for {fewer:,.0f} and {more:,.0f} steps. Give each budget its own name."
            )
    panels = list(dict.fromkeys(key[:2] for key in groups))
    return [groups[key] for key in sorted(groups, key=lambda key: panels.index(key[:2]))]


def _statistics(values: Sequence[Any], low: float = -np.inf, high: float = np.inf) -> dict[str, Any] | None:
    if None in values:
        return None
    interval = np.clip(mean_interval(np.array(values)), low, high).tolist() if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "interval": interval, "values": list(values)}


def summary(runs: Sequence[Run]) -> dict[str, Any]:
    """Return one row of the table: each metric's mean across the runs, with its 95% interval and each run's value."""
    first = runs[0]
    row = {"suite": first.suite, "task": first.task, "name": first.name, "runs": len(runs)} | first.conditions
    row |= {"files": [str(one.path) for one in runs], "seeds": [one.training.get("seed") for one in runs]}
    row |= {key: _statistics([one.training.get(key) for one in runs], 0) for key in ("steps", "seconds")}
    row["hardware"] = sorted({one.training["hardware"] for one in runs if "hardware" in one.training})
    limits = {"return": (), "success": (0, 100), "score": (0, 100)}
    return row | {key: _statistics([one.metrics[key] for one in runs], *ends) for key, ends in limits.items()}


def _draw_method(axes: Any, runs: Sequence[Run], colour: str) -> Any:
    """Draw a method's mean curve over the steps that all its runs have, or a level line for its test return."""
    if not all(len(one.curve) for one in runs):
        return axes.axhline(summary(runs)["return"]["mean"], color=colour, linestyle="--")
    first, last = max(one.curve[0, 0] for one in runs), min(one.curve[-1, 0] for one in runs)
    steps = np.linspace(first, last, _CURVE_POINTS if first <= last else 0)
    returns = np.array([np.interp(steps, *one.curve.T) for one in runs])
    if len(runs) > 1:
        axes.fill_between(steps / 1e6, *mean_interval(returns), color=colour, alpha=0.2, linewidth=0)
        for one in runs:
            axes.plot(one.curve[:, 0] / 1e6, one.curve[:, 1], color=colour, linewidth=0.4)
    return axes.plot(steps / 1e6, returns.mean(0), color=colour, linewidth=2)[0]


def draw_curves(groups: Sequence[Sequence[Run]], path: Path) -> None:
    """Plot the return against the training steps, with a panel for each task of each suite."""
    panels = list(dict.fromkeys((runs[0].suite, runs[0].task) for runs in groups))
    names = list(dict.fromkeys(runs[0].name for runs in groups))
    columns, rows = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    figure = require("matplotlib.figure", "A plot", "plot").Figure((1 + 3.2 * columns, 3 * rows), layout="constrained")
    for place, (suite, task) in enumerate(panels):
        axes, shown = (
            figure.add_subplot(rows, columns, place + 1),
            [g for g in groups if (g[0].suite, g[0].task) == (suite, task)],
        )
        lines = [_draw_method(axes, runs, f"C{names.index(runs[0].name) % 10}") for runs in shown]
        axes.set(xlabel="Steps (millions)", ylabel="Return", xlim=(0, None))
        if not any(len(one.curve) for runs in shown for one in runs):
            axes.set(xlabel="", xticks=[])
        axes.set_title(f"{short_name(task)} ({suite})", fontsize=10, parse_math=False)
        axes.grid(alpha=0.3)
        for text, runs in zip(axes.legend(lines, ["-"] * len(lines), fontsize=7).get_texts(), shown, strict=True):
            text.set(text=runs[0].name[:40], parse_math=False)
    save_figure(figure, path)


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Read the files, draw any --plot, and return the rows of the table."""
    if args.plot:
        check_chart_path(args.plot)
    groups = grouped_runs(args.files)
    if args.plot:
        draw_curves(groups, args.plot)
    return {"rows": [summary(runs) for runs in groups]}


def cell(statistics: dict[str, Any] | None, style: str, with_interval: bool = True) -> str:
    """Format a metric of a `summary` as its mean, with its interval if it has one."""
    if statistics is None:
        return ""
    interval = statistics["interval"] if with_interval else None
    return style.format(statistics["mean"]) + (f" ({' to '.join(map(style.format, interval))})" if interval else "")


def show(result: dict[str, Any]) -> None:
    """Print the table."""
    rows: list[tuple[str, ...]] = [
        ("Suite", "Task", "Name", "runs", "episodes", "steps", "seconds", "return", "success", "score")
    ]
    for row in result["rows"]:
        counts = (
            str(row["runs"]),
            f"{row['episodes']:,}",
            *(cell(row[key], "{:,.0f}", False) for key in ("steps", "seconds")),
        )
        metrics = cell(row["return"], "{:,.2f}"), cell(row["success"], "{:.1f}%"), cell(row["score"], "{:.1f}%")
        rows.append((row["suite"], short_name(row["task"]), row["name"], *counts, *metrics))
    print_table(rows, figures_from=3)
    print("\nMeans across runs. Brackets hold 95% intervals across them, by Student's t, which one run does not have.")
