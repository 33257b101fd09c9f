"""A run's figures: as CSV, for TensorBoard, and as a picture."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from .folder import write_whole

Row = Mapping[str, float]
_ACHIEVEMENT = "achievements/"
_MOST_POINTS = 100
_MOST_NAMED = 14


def _as_csv(rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cells(row: Row) -> list[str]:
    """A measure of episodes is blank where none ended."""
    return ["" if math.isnan(value) else f"{value:.0f}" if value % 1 == 0 else f"{value:.6g}" for value in row.values()]


def _read_rows(path: Path, names: Sequence[str], last_step: int) -> list[Row]:
    """Those from after the checkpoint are left out, as is a line that a kill cut short."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    found = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
    try:
        rows = [{name: float(row.get(name) or "nan") for name in names} for row in found]
    except ValueError as error:
        raise ValueError(f"Cannot go on with {path}: {error}. Move it away to start a new log.") from None
    return [row for row in rows if row["steps"] <= last_step]


class Logs:
    def __init__(self, folder: Path, title: str, names: Sequence[str], steps: int) -> None:
        self.folder, self._title, self._path = folder, title, folder / "metrics.csv"
        self.rows = _read_rows(self._path, names, steps)
        write_whole(self._path, _as_csv([names, *map(_cells, self.rows)]).encode())
        self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=steps + 1)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        with self._path.open("a", encoding="utf-8") as stream:
            stream.write(_as_csv([_cells(row)]))
        for name, value in row.items():
            if name != "steps" and not math.isnan(value):
                self._board.add_scalar(name, value, row["steps"])

    def _curve(self, name: str) -> tuple[list[float], list[float]]:
        """Neighbouring rows are pooled, each by the episodes that it had, where the figure is of episodes."""
        steps, means = [], []
        for part in np.array_split(np.arange(len(self.rows)), min(len(self.rows), _MOST_POINTS)):
            rows = [self.rows[index] for index in part if not math.isnan(self.rows[index][name])]
            if rows:
                weights = [1 if name == "entropy" else row["episodes"] for row in rows]
                steps.append(rows[-1]["steps"] / 1e6)
                means.append(float(np.average([row[name] for row in rows], weights=weights)))
        return steps, means

    def draw(self) -> None:
        self._board.flush()
        if not self.rows:
            return
        panels = {name.title(): [name] for name in ("return", "success", "length", "entropy") if name in self.rows[0]}
        if achievements := [name for name in self.rows[0] if name.startswith(_ACHIEVEMENT)]:
            panels["Achievements"] = sorted(achievements, key=lambda name: -sum(self._curve(name)[1]))[:_MOST_NAMED]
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
        write_whole(self.folder / "curves.png", picture.getvalue())

    def close(self) -> None:
        self._board.close()
