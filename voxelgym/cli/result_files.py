"""The result files that `voxelgym score` writes and `voxelgym report` reads, and the learning curves in them."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.errors import check_float, check_int

FORMAT = 1
MAX_BYTES = 64 << 20
_CURVE_POINTS = 50
_MOST = 1e18
_COLUMNS = {  # of a curve: the least value, and the range in words
    "steps": (0.0, "a number of 0 or more"),
    "return": (-_MOST, "a finite number"),
    "episodes": (1 / _MOST, "a number above 0"),
}
_CONTROL_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")  # of Unicode: control characters, surrogates and line breaks


@dataclass(frozen=True)
class Run:
    """One policy's results on one task of a suite."""

    path: Path
    name: str
    suite: str
    task: str
    conditions: dict[str, Any]  # what must be equal for results to be averaged
    metrics: dict[str, float | None]  # the return, the success rate and the score; the last two in percent
    training: dict[str, Any]  # any of seed, steps, seconds and hardware
    curve: np.ndarray  # (points, 2): steps, and the mean return of training episodes
    report: dict[str, Any]  # all that the file has for this task


def _read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    return path.read_bytes()


def _point(names: list[str], cells: list[str]) -> list[float] | None:
    """Return a row's steps, return and episodes, or None if it has no return."""
    if len(cells) != len(names):
        raise ValueError(f"it has {len(cells)} cells for {len(names)} columns")
    row = {"episodes": "1"} | dict(zip(names, cells, strict=True))
    if not row["return"].strip():
        return None
    point = []
    for name, (least, wanted) in _COLUMNS.items():
        try:
            point.append(check_float(name, float(row[name]), least, _MOST))
        except ValueError:
            raise ValueError(f"{name} must be {wanted}, not {row[name]!r:.40}") from None
    return point


def _points(text: str) -> Iterator[list[float]]:
    """Yield the `_point` of each row of a CSV file that has one."""
    reader = csv.reader(io.StringIO(text, newline=""))
    rows = (cells for cells in reader if any(map(str.strip, cells)))
    names = [name.strip().lower() for name in next(rows, [])]
    if names.count("steps") != 1 or names.count("return") != 1:
        raise ValueError("its first line must name the columns steps and return once each, with commas between")
    try:
        yield from filter(None, (_point(names, cells) for cells in rows))
    except ValueError as error:
        raise ValueError(f"on line {reader.line_num}, {error}") from None


def read_curve(path: Path) -> list[list[float]]:
    """Return up to 50 points of [steps, mean return] from a CSV file with those columns, and perhaps `episodes`."""
    data = _read_bytes(path)
    try:
        if not len(table := np.array(sorted(_points(data.decode("utf-8-sig"))))):
            raise ValueError("no row has a return")
    except (ValueError, csv.Error) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise ValueError(f"Cannot read the curve {path}: {cause}.") from None
    parts = np.array_split(table, min(len(table), _CURVE_POINTS))
    return [[float(part[-1, 0]), round(float(np.average(part[:, 1], weights=part[:, 2])), 4)] for part in parts]


def check_line(what: str, value: Any) -> str:
    """Return a name that a table can show, or raise ValueError."""
    is_text = isinstance(value, str) and value.strip()
    if not is_text or any(unicodedata.category(letter) in _CONTROL_CATEGORIES for letter in value):
        raise ValueError(f"{what} must be one line of text, not {value!r:.80}.")
    return value


def _number(what: str, value: Any, scale: float = 1.0) -> float | None:
    return None if value is None else scale * check_float(what, value, -_MOST, _MOST)


def _run_of(path: Path, file: dict[str, Any], report: dict[str, Any]) -> Run:
    training = dict(report.get("training") or {})
    curve = np.array([[_number("A point of the curve", part) for part in row] for row in training.get("curve", [])])
    kept: dict[str, Any] = {key: _number(key, training[key]) for key in ("steps", "seconds") if key in training}
    kept |= {"seed": check_int("seed", training["seed"], 0, 2**64)} if "seed" in training else {}
    kept |= {"hardware": check_line("hardware", training["hardware"])} if "hardware" in training else {}
    conditions = {key: report[key] for key in ("rules_version", "options", "first_world_seed")}
    conditions["episodes"] = check_int("episodes", report["episodes"], 1, 2**62)
    metrics = {
        "return": check_float("mean_return", report["mean_return"], -_MOST, _MOST),
        "success": _number("success_rate", report["success_rate"], 100),
        "score": _number("score", report["score"]),
    }
    names = check_line("name", file["name"]), check_line("suite", file["suite"]), check_line("task", report["task"])
    return Run(path, *names, conditions, metrics, kept, curve.astype(float).reshape(len(curve), 2), report)


def read_runs(path: Path) -> list[Run]:
    """Return the results in a file, one for each task. Any fault raises a ValueError that names the file."""
    data = _read_bytes(path)
    try:
        file = json.loads(data)
        if "suite" not in file:
            raise ValueError("It is not from `voxelgym score`, since it names no suite.")
        if check_int("format", file["format"], 0, 2**62) != FORMAT:
            raise ValueError(f"It has format {file['format']}, and this voxelgym reads {FORMAT}. Upgrade voxelgym.")
        if not file["results"]:
            raise ValueError("It has no results.")
        return [_run_of(path, file, report) for report in file["results"]]
    except KeyError as error:
        raise ValueError(f"Cannot read {path}. It lacks the key {error}.") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"Cannot read {path}. {error}") from None
