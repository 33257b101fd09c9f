"""A run's metrics: metrics.csv, TensorBoard events, and a plot of the learning curves."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from voxelgym.files import append_bytes, write_bytes

from .ppo import DIAGNOSTICS
from .run_dir import CURVES, METRICS
from .tensorboard_writer import TensorBoardWriter

Row = Mapping[str, float]
_ACHIEVEMENT = "achievements/"
_OPTIONAL = (
    "prediction_loss",
    "grad_norm",
    *DIAGNOSTICS,
)  # a log from 0.1.0 lacks these columns, and goes on without them
_MAX_POINTS = 100
_MAX_ACHIEVEMENT_CURVES = 14


def _as_csv(rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cell(value: float) -> str:
    """Format a number for the CSV file. NaN, as in an episode metric when no episode ended, becomes an empty cell."""
    return "" if math.isnan(value) else f"{value:.0f}" if value % 1 == 0 else f"{value:.6g}"


def _parse(text: str, names: Sequence[str]) -> list[Row]:
    """Parse metrics.csv into rows sorted by step. Raise ValueError unless its columns are `names`, in any order."""
    header, *lines = [cells for cells in csv.reader(io.StringIO(text, newline="")) if any(cells)] or [list(names)]
    if "steps" not in header:
        raise ValueError("its first line must name the columns, with commas between them")
    names = [name for name in names if name in header or name not in _OPTIONAL]
    if odd := sorted(name for name in {*header, *names} if header.count(name) != names.count(name)):
        raise ValueError(f"its columns differ from this run's in {', '.join(map(repr, odd)):.200}")
    if lines and len(lines[-1]) < len(header) and not text.endswith(("\n", "\r")):
        lines.pop()  # a kill cut it short
    rows: list[Row] = []
    for number, cells in enumerate(lines, 1):
        row = dict(zip(header, cells, strict=False))
        if len(cells) != len(header) or not (row["steps"] and row["episodes"]):
            raise ValueError(f"row {number} does not have a cell for each column")
        rows.append({name: float(row[name] or "nan") for name in names})
    return sorted(rows, key=lambda row: row["steps"])


def read_rows(folder: Path, names: Sequence[str], last_step: int) -> list[Row]:
    """Return the rows of a run's log up to `last_step`. Raise ValueError if the log cannot be read in full."""
    path = folder / METRICS
    try:
        rows = _parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "", names)
    except (ValueError, csv.Error) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise ValueError(f"Cannot go on with {path}: {cause}. Mend it, or move it away to start a new log.") from None
    return [row for row in rows if row["steps"] <= last_step]


class Logs:
    """Writes a run's logs, which start with `rows`, up to step `steps`.

    On Windows, a program that has a file open can keep others from writing it. The run goes on, and writes it later.
    """

    def __init__(self, folder: Path, title: str, names: Sequence[str], rows: list[Row], steps: int) -> None:
        self.folder, self.rows, self._title, self._path = folder, rows, title, folder / METRICS
        self._columns = list(rows[0] if rows else names)
        write_bytes(self._path, _as_csv([self._columns, *map(self._cells, rows)]).encode())
        self._written, self._tensorboard = len(rows), TensorBoardWriter(folder / "tensorboard", steps + 1)

    def _cells(self, row: Row) -> list[str]:
        return [_cell(row[name]) for name in self._columns]

    def add(self, row: Row) -> None:
        """Log one update's metrics."""
        self.rows.append(row)
        with suppress(PermissionError):
            self.flush()
        scalars = {name: value for name, value in row.items() if name != "steps" and not math.isnan(value)}
        self._tensorboard.add(int(row["steps"]), scalars)

    def flush(self) -> None:
        """Add the rows that the CSV file does not have yet."""
        if unwritten := self.rows[self._written :]:
            self._path.touch()
            append_bytes(self._path, _as_csv([*map(self._cells, unwritten)]).encode())
            self._written = len(self.rows)

    def _curve(self, name: str) -> tuple[list[float], list[float]]:
        """Return (millions of steps, means) of a metric, in bins of rows. Episode metrics are weighted by count."""
        steps, means = [], []
        for part in np.array_split(np.arange(len(self.rows)), min(len(self.rows), _MAX_POINTS)):
            rows = [self.rows[index] for index in part if not math.isnan(self.rows[index][name])]
            if rows:
                weights = [1 if name == "entropy" else row["episodes"] for row in rows]
                steps.append(rows[-1]["steps"] / 1e6)
                means.append(float(np.average([row[name] for row in rows], weights=weights)))
        return steps, means

    def draw(self) -> None:
        """Plot the learning curves to curves.png."""
        if not self.rows:
            return
        panels = {name.title(): [name] for name in ("return", "success", "length", "entropy") if name in self.rows[0]}
        if achievements := [name for name in self.rows[0] if name.startswith(_ACHIEVEMENT)]:
            panels["Achievements"] = sorted(achievements, key=lambda name: -sum(self._curve(name)[1]))[
                :_MAX_ACHIEVEMENT_CURVES
            ]
        figure = Figure((3.3 * len(panels) + 1.2 * bool(achievements), 3.2), layout="constrained")
        for axes, (title, names) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
            for place, name in enumerate(names):
                axes.plot(*self._curve(name), "--" if place >= 10 else "-", label=name.removeprefix(_ACHIEVEMENT))
            axes.set(title=title, xlabel="Steps (millions)", xlim=(0, None))
            axes.grid(alpha=0.3)
        if achievements:
            for text in figure.legend(handles=axes.lines, loc="outside right upper", fontsize=7).get_texts():
                text.set_parse_math(False)
        figure.suptitle(self._title, parse_math=False)
        figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
        with suppress(PermissionError):
            write_bytes(self.folder / CURVES, picture.getvalue())
