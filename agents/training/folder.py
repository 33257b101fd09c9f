"""A run's folder."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .checkpoints import CHECKPOINT
from .config import Config, is_preset

RUNS = Path("runs")
CONFIG, _LOCK = "config.toml", ".lock"
_HEADING = b"# The settings of this run, from `voxelgym train`.\n"


def write_whole(path: Path, data: bytes) -> None:
    """A kill leaves the old file or the new. The folder's lock keeps other writers off the scratch file."""
    scratch = path.with_name(f".{path.name}.partial")
    with scratch.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    scratch.replace(path)


def is_run(folder: str | os.PathLike[str]) -> bool:
    """A user's own config.toml does not make one."""
    config = Path(folder, CONFIG)
    return config.is_file() and (Path(folder, CHECKPOINT).is_file() or config.read_bytes().startswith(_HEADING))


def check_unused(folder: Path) -> None:
    if is_run(folder):
        raise ValueError(f"{folder} holds a run. Go on with --resume, or give another --out.")
    is_bare = not folder.exists() or (folder.is_dir() and set(os.listdir(folder)) <= {_LOCK, f".{CONFIG}.partial"})
    if not is_bare:
        raise ValueError(f"{folder} is neither a run nor an empty folder. Give another --out.")


def _name_of(source: str | os.PathLike[str]) -> str:
    return Path(source).stem.lower() or "run"


def new_folder(source: str | os.PathLike[str]) -> Path:
    """runs/gather, then runs/gather-2 and so on. Making it is what claims it."""
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := RUNS / f"{_name_of(source)}{f'-{number}' * (number > 1)}").mkdir()
            break
    return folder


def folder_to_resume(source: str | os.PathLike[str]) -> Path | None:
    """The run that CONFIG is, or is the config of, or else the only one that it has started."""
    folder = Path(source).parent if Path(source).name == CONFIG else Path(source)
    if is_run(folder) and not is_preset(source):
        return folder
    pattern = re.escape(_name_of(source)) + r"(-\d+)?"
    found = sorted(path for path in RUNS.glob("*") if re.fullmatch(pattern, path.name) and is_run(path))
    if len(found) > 1:
        raise ValueError(f"Say which run to resume, with --out: {', '.join(map(str, found))}.")
    return found[0] if found else None


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ValueError(f"Another process is training in {folder}.") from None
    try:
        yield
    finally:
        lock.release()


def write_config(folder: Path, config: Config) -> None:
    write_whole(folder / CONFIG, _HEADING + config.to_toml())


def last_checkpoint(folder: Path) -> bytes:
    """Empty if the run was stopped before its first."""
    return (folder / CHECKPOINT).read_bytes() if (folder / CHECKPOINT).exists() else b""
