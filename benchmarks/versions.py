"""Copies a version of voxelgym into a folder, so that a benchmark can import it in a process that starts there."""

import io
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "8de39f5"  # the commit of 0.1.0
PACKAGES = {"voxelgym": "voxelgym", "envs": "voxelgym_envs"}  # each folder, and the name that it is installed under


def install(source: Path, site: Path, packages: dict[str, str] = PACKAGES) -> Path:
    """Copy a source tree's packages into a folder, and compile their bytecode, as pip would."""
    for folder, name in packages.items():
        shutil.copytree(source / folder, site / name, ignore=shutil.ignore_patterns("__pycache__"))
    return with_bytecode(site)


def with_bytecode(site: Path) -> Path:
    """Compile the bytecode of a folder's modules, and return the folder."""
    subprocess.run([sys.executable, "-m", "compileall", "-q", site], check=True)
    return site


def install_version(version: str, folder: Path, packages: dict[str, str] = PACKAGES) -> Path:
    """Install a commit, or the source tree at a path, under `folder`. Return the folder to import it from."""
    if (Path(version) / "voxelgym").is_dir():
        return install(Path(version), folder / "site", packages)
    archive = subprocess.run(["git", "archive", version], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"{version} is neither a commit nor a source tree.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "source", filter="data")
    return install(folder / "source", folder / "site", packages)
