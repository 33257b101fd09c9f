"""Check the installation: versions, where the kernels come from, stepping on the CPU and on CUDA, video and GL."""

import argparse
import platform
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym import RULES_VERSION, __version__
from voxelgym.backends import cuda_toolkit
from voxelgym.cli.devices import hardware, processor
from voxelgym.host.cores import usable_cores
from voxelgym.jit import cache, shipped
from voxelgym.jit.build import locate
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.targets import host_cpu
from voxelgym.kernels import CPU_KERNELS, CUDA_KERNELS
from voxelgym.render.gl.context import is_software, renderer_name
from voxelgym.render.video_writer import VideoWriter
from voxelgym.terminal import print_facts

_PACKAGES = (
    *("numpy", "numba", "llvmlite", "gymnasium", "pettingzoo", "moderngl", "av", "torch"),
    *("cuda-bindings", "cuda-toolkit", "stable-baselines3"),
)
_WORLDS, _STEPS = 2, 8
_ADVICE = {  # shown when the check of that name fails
    "cpu": "Reinstall voxelgym in a fresh virtual environment. `voxelgym rollout Gather --debug` shows where it fails.",
    "video": "Only record and demo need it.",
    "gl": "Without it, large frames are drawn by the ray caster, which is slower.",
    "cuda": (
        'Only device="cuda" needs it. It takes an NVIDIA GPU that `nvidia-smi` lists, a CUDA build of torch, and the '
        "[cuda12] or [cuda13] extra, no newer than the CUDA version that `nvidia-smi` prints."
    ),
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add nothing: the command has no flags of its own."""


def _hashes_after_steps(device: str) -> list[int]:
    envs: Any = gym.make_vec("voxelgym/Diamond-v0", _WORLDS, device=device)
    with closing(envs):
        envs.reset(seed=0)
        for step in range(_STEPS):
            envs.step(np.full(_WORLDS, step))
        return envs.state_hash().tolist()


def _check_cpu() -> str:
    _hashes_after_steps("cpu")
    return f"stepped {_WORLDS} worlds"


def _check_cuda() -> str:
    if _hashes_after_steps("cuda") != _hashes_after_steps("cpu"):
        raise RuntimeError("The GPU stepped, but its worlds differ from the CPU's.")
    return f"stepped {_WORLDS} worlds to the same state as the CPU, on {hardware('cuda')}"


def _check_video() -> str:
    with tempfile.TemporaryDirectory() as folder, VideoWriter(Path(folder, "probe.mp4"), 20) as video:
        video.write(np.zeros((16, 16, 3), np.uint8))
    return "encoded H.264"


def _check_gl() -> str:
    return renderer_name() + " (software)" * is_software()


def _outcome(check: Callable[[], str], advice: str) -> dict[str, Any]:
    """Run one check, and return whether it passed, its message or error on one line, and `advice` if it failed."""
    try:
        return {"ok": True, "detail": check(), "advice": None}
    except Exception as error:  # drivers and compilers raise classes of their own
        sentences = " ".join(str(error).split()).split(". ")
        detail = ". ".join(sentence for sentence in sentences if "voxelgym doctor" not in sentence)
        return {"ok": False, "detail": detail or type(error).__name__, "advice": advice}


def _origin(job: KernelJob, driver: tuple[int, int] | None) -> str:
    """Describe where a kernel would be loaded from, and the target that it was built for."""
    if (path := locate(job, driver)) is None:
        return "not compiled yet"
    label = path.stem.split("-", 1)[1].rpartition("-")[0]
    return f"{'prebuilt in the wheel' if path.parent == shipped.FOLDER else 'from the cache'} ({label})"


def _kernel_origins(has_cuda: bool) -> dict[str, dict[str, int]]:
    """Count the kernels of each device by where they would be loaded from."""
    origins = {"cpu": Counter(_origin(KernelJob.needed(kernel, host_cpu()), None) for kernel in CPU_KERNELS)}
    if has_cuda:
        capability, driver = cuda_toolkit.gpu_capabilities()[0], cuda_toolkit.driver_version()
        origins["cuda"] = Counter(
            _origin(cuda_toolkit.job_for(one, capability, driver), driver) for one in CUDA_KERNELS
        )
    return {device: dict(counts) for device, counts in origins.items()}


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Run every check, and return the outcomes with versions and hardware. "ok" depends only on the CPU check."""
    versions: dict[str, str | None] = {"voxelgym": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        versions[package] = None
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    checks = {"cpu": _check_cpu, "video": _check_video, "gl": _check_gl, "cuda": _check_cuda}
    outcomes = {name: _outcome(check, _ADVICE[name]) for name, check in checks.items()}
    folder = cache.directories()[1]
    return {
        "ok": outcomes["cpu"]["ok"],
        "versions": versions,
        "rules_version": RULES_VERSION,
        "platform": platform.platform(),
        "processor": processor(),
        "cores": usable_cores(),
        "cache": folder and str(folder),
        "kernels": _kernel_origins(outcomes["cuda"]["ok"]),
        "checks": outcomes,
    }


def show(result: dict[str, Any]) -> None:
    """Print the versions and each check's outcome, with advice for those that failed."""
    facts = [(package, version or "not installed") for package, version in result["versions"].items()]
    facts += [("rules version", result["rules_version"]), *((key, result[key]) for key in ("platform", "processor"))]
    facts += [("cache", result["cache"] or "none, so every run compiles: set VOXELGYM_CACHE_DIR to a writable folder")]
    for device, counts in result["kernels"].items():
        facts += [(f"{device} kernels", ", ".join(f"{count} {origin}" for origin, count in counts.items()))]
    for name, outcome in result["checks"].items():
        facts += [(name, f"{'ok' if outcome['ok'] else 'unavailable'}: {outcome['detail']}")]
        facts += [] if outcome["ok"] else [("", outcome["advice"])]
    print_facts(facts)
