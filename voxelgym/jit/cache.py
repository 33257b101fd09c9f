"""The disk cache of compiled kernels.

An entry is machine code behind its checksum. It is named by a hash of every module that the kernel's own module
imports, and of the data files beside them, so an edit recompiles just the kernels that it can touch.
"""

import functools
import getpass
import hashlib
import importlib.metadata
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path

import llvmlite
import platformdirs

from voxelgym.files import locked, write_bytes

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (voxelgym[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_HOST_ONLY = ("voxelgym.errors", "voxelgym.files")  # nothing in them reaches machine code


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("VOXELGYM_CACHE_DIR"):
        yield Path(chosen)
    yield platformdirs.user_cache_path("voxelgym")
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    shared = Path(tempfile.gettempdir(), f"voxelgym-{user}")
    shared.mkdir(mode=0o700, exist_ok=True)
    if not hasattr(os, "getuid") or shared.lstat().st_uid == user:  # never run code that another user left there
        yield shared


@functools.cache
def directory() -> Path | None:
    """The first writable one of $VOXELGYM_CACHE_DIR, the user's cache folder and a private temporary folder."""
    try:
        return next(filter(_is_writable, _candidates()), None)
    except OSError:
        return None


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _source_file(module: str) -> Path | None:
    base = _ROOT.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@functools.cache
def _imports(path: Path) -> list[Path]:
    modules = []
    for package, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        if package not in _HOST_ONLY:
            modules += [package, *(f"{package}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))]
    return [found for found in map(_source_file, modules) if found]


def _source_hash(kernel: Callable[..., None]) -> bytes:
    files = [Path(kernel.__code__.co_filename), *sorted(Path(__file__).parent.glob("*.py"))]
    for path in files:
        files += [found for found in dict.fromkeys(_imports(path)) if found not in files]
    data = [path for folder in dict.fromkeys(path.parent for path in files) for path in sorted(folder.glob("*.toml"))]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files + data)).digest()


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    return code if hashlib.sha256(code).digest() == checksum else None


def _write(path: Path, code: bytes) -> bool:
    try:
        write_bytes(path, hashlib.sha256(code).digest() + code)
    except OSError:
        return False
    return True


@functools.cache
def _compiler_versions() -> tuple[str, str]:
    return importlib.metadata.version("numba"), llvmlite.__version__


def fetch(
    kernel: Callable[..., None], target: str, details: object, build: Callable[[Callable[..., None]], bytes]
) -> bytes:
    """The kernel's code from the cache, or else from `build`. `details` is whatever else the code depends on."""
    key = hashlib.sha256(_source_hash(kernel) + repr((details, _compiler_versions())).encode()).hexdigest()[:24]
    folder = directory()
    path = folder and folder / f"{kernel.__name__}-{target.lower()}-{key}.bin"
    if code := path and _read(path):
        return code
    with locked(path.with_suffix(".lock")) if path else nullcontext():
        if code := path and _read(path):  # another process has just built it
            return code
        print(f"voxelgym: compiling {kernel.__name__} for {target}, once ... ", end="", file=sys.stderr, flush=True)
        started = time.perf_counter()
        code = build(kernel)
        where = f"cached in {folder}" if path and _write(path, code) else "not cached: set VOXELGYM_CACHE_DIR"
        print(f"{time.perf_counter() - started:.0f} s, {where}", file=sys.stderr, flush=True)
    return code
