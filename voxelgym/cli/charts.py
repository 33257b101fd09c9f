"""The plot of `voxelgym eval --plot`, and saving matplotlib figures."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.errors import check_choice, require
from voxelgym.files import check_writable, write_bytes

_FORMATS = ("png", "svg", "pdf")
_COLOUR = "#3b7dd8"


def check_chart_path(path: Path) -> None:
    """Raise if a plot could not be written to `path`, so that a command can fail before it does its work."""
    require("matplotlib", "A plot", "plot")
    check_choice("kind of picture", path.suffix.removeprefix("."), _FORMATS)
    check_writable(path)


def save_figure(figure: Any, path: Path, dpi: int = 120) -> None:
    """Write a matplotlib figure atomically, in the format that the file's name gives."""
    figure.savefig(picture := io.BytesIO(), format=path.suffix.removeprefix(".").lower() or "png", dpi=dpi)
    write_bytes(path, picture.getvalue())


def _draw_rates(axes: Any, rates: Mapping[str, Mapping[str, Any]]) -> None:
    """Draw a horizontal bar with a confidence interval for each rate."""
    values = 100 * np.array([[row["rate"], *row["interval"]] for row in rates.values()]).T
    axes.barh(
        range(len(rates)), values[0], xerr=np.abs(values[1:] - values[0]), color=_COLOUR, ecolor="#333", capsize=2
    )
    axes.set_yticks(range(len(rates)), list(rates), fontsize=8)
    axes.set(xlim=(0, 101), ylim=(len(rates) - 0.4, -0.6), xlabel="Episodes (%), with 95% intervals")


def draw_evaluation(report: Mapping[str, Any], path: Path) -> None:
    """Plot a report from `voxelgym.evaluate` to `path`: a histogram of returns, and success and achievement rates."""
    rates = dict(report["achievements"])
    if report["success_rate"] is not None:
        rates = {"Success": {"rate": report["success_rate"], "interval": report["success_interval"]}} | rates
    figure = require("matplotlib.figure", "A plot", "plot").Figure(
        (10, max(3.5, 1.4 + 0.17 * len(rates))), layout="constrained"
    )
    returns, *others = figure.subplots(1, 1 + bool(rates), squeeze=False)[0]
    returns.hist(report["returns"], bins=20, color=_COLOUR)
    returns.axvline(report["mean_return"], color="#333", label=f"Mean {report['mean_return']:.3g}")
    if report["return_interval"]:
        returns.axvspan(*report["return_interval"], color="#333", alpha=0.15, label="95% interval")
    returns.set(xlabel="Return", ylabel="Episodes")
    returns.legend()
    for axes in others:
        _draw_rates(axes, rates)
    score = "" if report["score"] is None else f", score {report['score']:.1f}%"
    figure.suptitle(f"{report['policy']} on {report['task']}: {report['episodes']:,} episodes{score}", parse_math=False)
    save_figure(figure, path)
