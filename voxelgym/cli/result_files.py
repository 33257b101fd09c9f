"""The result files that `voxelgym score` writes and `voxelgym report` reads, and the learning curves in them."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.errors import check_float, check_int

FORMAT = 1
MAX_BYTES = 64 << 20
_CURVE_POINTS = 50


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


def read_curve(path: Path) -> list[list[float]]:
    """Return up to 50 points of [steps, mean return] from a CSV file with those columns, and perhaps `episodes`."""
    data = _read_bytes(path)
    try:
        header, *lines = [row for row in csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")) if any(row)] or [
            []
        ]
        names = [name.strip().lower() for name in header]
        if names.count("steps") != 1 or names.count("return") != 1:
            raise ValueError("its first line must name the columns steps and return once each, with commas between")
        rows = [dict(zip(names, line, strict=True)) for line in lines]
        cells = [(row["steps"], row["return"], row.get("episodes", 1)) for row in rows if row["return"].strip()]
        table = np.array(sorted([float(cell) for cell in row] for row in cells)).reshape(-1, 3)
        if not len(table):
            raise ValueError("no row has a return")
        if not np.isfinite(table).all() or (table[:, 0] < 0).any() or (table[:, 2] <= 0).any():
            raise ValueError("a number is not finite, steps are negative, or a row with a return has no episodes")
    except (ValueError, csv.Error) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else str(error)
        cause = "a row does not have a cell for each column" if cause.startswith("zip()") else cause
        raise ValueError(f"Cannot read the curve {path}: {cause}.") from None
    parts = np.array_split(table, min(len(table), _CURVE_POINTS))
    return [[float(part[-1, 0]), round(float(np.average(part[:, 1], weights=part[:, 2])), 4)] for part in parts]


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise ValueError(f"{what} must be one line of text, not {value!r:.80}.")
    return value


def _number(what: str, value: Any, scale: float = 1.0) -> float | None:
    return None if value is None else scale * check_float(what, value, -1e18, 1e18)


def _run_of(path: Path, file: dict[str, Any], report: dict[str, Any]) -> Run:
    training = dict(report.get("training") or {})
    curve = np.array([[_number("A point of the curve", part) for part in row] for row in training.get("curve", [])])
    kept: dict[str, Any] = {key: _number(key, training[key]) for key in ("steps", "seconds") if key in training}
    kept |= {"seed": check_int("seed", training["seed"], 0, 2**64)} if "seed" in training else {}
    kept |= {"hardware": _text("hardware", training["hardware"])} if "hardware" in training else {}
    conditions = {key: report[key] for key in ("rules_version", "options", "first_world_seed")}
    conditions["episodes"] = check_int("episodes", report["episodes"], 1, 2**62)
    metrics = {
        "return": check_float("mean_return", report["mean_return"], -1e18, 1e18),
        "success": _number("success_rate", report["success_rate"], 100),
        "score": _number("score", report["score"]),
    }
    names = _text("name", file["name"]), _text("suite", file["suite"]), _text("task", report["task"])
    return Run(path, *names, conditions, metrics, kept, curve.astype(float).reshape(len(curve), 2), report)


def read_runs(path: Path) -> list[Run]:
    """Return the results in a file, one for each task. Any fault raises a ValueError that names the file."""
    data = _read_bytes(path)
    try:
        file = json.loads(data)
        if "suite" not in file:
            raise ValueError("It is not from `voxelgym score`, since it names no suite.")
        if file["format"] != FORMAT:
            raise ValueError(
                f"It has format {file['format']!r:.40}, and this voxelgym reads {FORMAT}. Upgrade voxelgym."
            )
        if not file["results"]:
            raise ValueError("It has no results.")
        return [_run_of(path, file, report) for report in file["results"]]
    except KeyError as error:
        raise ValueError(f"Cannot read {path}. It lacks the key {error}.") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"Cannot read {path}. {error}") from None
