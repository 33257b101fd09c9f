"""Finds the Linux control groups (cgroups, version 1 or 2) whose limits apply to this process."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_USUAL_MOUNT = "/sys/fs/cgroup"
_GROUP = re.compile(r"^\d+:([^:\n]*):(/.*)$", re.MULTILINE)  # controllers (none in version 2), and path
# The group at the top of the mount, the mount point, the file system's type, and its options.
_MOUNT = re.compile(r"^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S* (\S+)$", re.MULTILINE)


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _unescape(path: str) -> str:
    """Decode a path from mountinfo, which writes a space as a backslash and three octal digits."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)


def _mounts(controller: str, version: int, root: Path) -> Iterator[tuple[str, str]]:
    """Yield the top group and the mount point of each mount that can hold the controller's files."""
    for top, point, kind, options in _MOUNT.findall(_read(root / "proc/self/mountinfo")):
        if kind == "cgroup2" if version == 2 else controller in options.split(","):
            yield _unescape(top), _unescape(point)


def cgroup_folders(controller: str, root: Path = Path("/")) -> Iterator[tuple[int, Path]]:
    """Yield the version and folder of this process's group for a controller, such as "cpu", and of each group above it.

    A folder may not exist, or may lack the controller's files. `root` is the root of the file system.
    """
    for controllers, group in _GROUP.findall(_read(root / "proc/self/cgroup")):
        if controllers and controller not in controllers.split(","):
            continue
        version, own = 1 if controllers else 2, PurePosixPath(group)
        # A container often has only its own group mounted, while the path starts from the host's root group.
        mounts = [(top, point) for top, point in _mounts(controller, version, root) if own.is_relative_to(top)]
        usual_names = dict.fromkeys((controllers, controller)) if controllers else [""]
        for top, point in mounts or [("/", f"{_USUAL_MOUNT}/{name}") for name in usual_names]:
            inside = own.relative_to(top)
            for part in (inside, *inside.parents):
                yield version, root / point.lstrip("/") / part
