"""A run's folder: its file names, finding and locking it, and the checks and backups before a resume."""

import itertools
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from voxelgym.files import locked, remove_stale_temporaries, unused_path, write_bytes

from .checkpoints import CHECKPOINT, POLICY, Checkpoint, from_bytes
from .config import Config, is_preset, read_config

RUNS = Path("runs")
CONFIG, METRICS, CURVES, VIDEOS, _LOCK = "config.toml", "metrics.csv", "curves.png", "videos", ".lock"
TASK = "task.toml"  # only for a task that was given as a dict
_HEADING = b"# The settings of this run, from `voxelgym train`.\n"


def is_run(folder: str | os.PathLike[str]) -> bool:
    """Return whether a folder has a checkpoint, or a config.toml that the trainer wrote and not the user."""
    config = Path(folder, CONFIG)
    return Path(folder, CHECKPOINT).is_file() or (config.is_file() and config.read_bytes().startswith(_HEADING))


def check_unused(folder: Path) -> None:
    """Raise ValueError unless a new run can go in `folder`, which must be missing or empty."""
    if is_run(folder):
        raise ValueError(f"{folder} holds a run. Go on with --resume, or give another --out.")
    ours = {folder / _LOCK, *folder.glob(f".{CONFIG}*.partial")}
    if folder.exists() and not (folder.is_dir() and set(folder.iterdir()) <= ours):
        raise ValueError(f"{folder} is neither a run nor an empty folder. Give another --out.")


def _name_of(source: str | os.PathLike[str]) -> str:
    return Path(source).stem.lower() or "run"


def new_folder(source: str | os.PathLike[str]) -> Path:
    """Make and return the first unused one of runs/gather, runs/gather-2 and so on. Making it reserves it."""
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := RUNS / f"{_name_of(source)}{f'-{number}' * (number > 1)}").mkdir()
            break
    return folder


def folder_to_resume(source: str | os.PathLike[str]) -> Path | None:
    """Return the run that `source` is or is the config of, or else the only one in runs/ with its name, or None."""
    folder = Path(source).parent if Path(source).name == CONFIG else Path(source)
    if is_run(folder) and not is_preset(source):
        return folder
    pattern = re.escape(_name_of(source)) + r"(-\d+)?"
    found = sorted(path for path in RUNS.glob("*") if re.fullmatch(pattern, path.name) and is_run(path))
    if len(found) > 1:
        raise ValueError(f"Say which run to resume, with --out: {', '.join(map(str, found))}.")
    return found[0] if found else None


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Lock a run's folder, and delete the temporary files that killed runs left in it."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / _LOCK, f"Another process is training in {folder}."):
        for name in (CONFIG, METRICS, CURVES, CHECKPOINT, POLICY):
            (folder / f".{name}.partial").unlink(missing_ok=True)  # the name that older versions used
        for place in (folder, *folder.glob("before-resume*/")):
            for name in (CONFIG, TASK, METRICS, CURVES, CHECKPOINT, POLICY):
                remove_stale_temporaries(place, name, age=0)
        remove_stale_temporaries(folder / VIDEOS, "step-*", age=0)
        yield


def config_bytes(config: Config) -> bytes:
    """Return the contents of a run's config.toml, with the heading that `is_run` looks for."""
    return _HEADING + config.to_toml()


def keep_copies(folder: Path, names: Sequence[str]) -> None:
    """Copy those of a run's files that exist to a new folder inside it, before a resumed run changes them."""
    copies = unused_path(folder / "before-resume")
    for name in names:
        if (folder / name).exists():
            copies.mkdir(exist_ok=True)
            write_bytes(copies / name, (folder / name).read_bytes())


def last_checkpoint(folder: Path) -> bytes:
    """Return the bytes of a run's checkpoint, or b"" if the run was stopped before its first."""
    path = folder / CHECKPOINT
    if path.exists() and (data := path.read_bytes()):
        return data
    if path.exists() or (folder / POLICY).exists():
        cause = "is empty" if path.exists() else "is missing"
        raise ValueError(f"Cannot resume: {path} {cause}. Put a copy of it back, or start again with another --out.")
    warnings.warn(f"{folder} has no checkpoint yet: starting from step 0.", stacklevel=1)
    return b""


def config_of_run(folder: Path) -> Config:
    """Return a run's config: from its config.toml or, with a warning if that is missing, from its checkpoint."""
    if (folder / CONFIG).exists():
        return read_config(folder)
    config = from_bytes(last_checkpoint(folder), folder / CHECKPOINT).config
    warnings.warn(f"{folder / CONFIG} is missing: using the config in {CHECKPOINT}.", stacklevel=1)
    return config


def lacks_last_policy(folder: Path, checkpoint: Checkpoint) -> bool:
    """Return whether a run was stopped between writing its checkpoint and writing the policy that goes with it."""
    try:
        return from_bytes((folder / POLICY).read_bytes(), POLICY).progress.steps < checkpoint.progress.steps
    except (FileNotFoundError, ValueError):
        return True
