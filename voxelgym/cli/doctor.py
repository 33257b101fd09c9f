"""Check the installation: versions, the cache, stepping on the CPU and on CUDA, video and GL."""

import argparse
import platform
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym import RULES_VERSION, __version__
from voxelgym.backends.host_cores import usable_cores
from voxelgym.cli.devices import hardware, processor
from voxelgym.cli.terminal import print_facts
from voxelgym.gl.context import is_software, renderer_name
from voxelgym.jit import cache
from voxelgym.media.video import VideoWriter

_PACKAGES = (
    *("numpy", "numba", "llvmlite", "gymnasium", "pettingzoo", "moderngl", "av", "torch"),
    *("numba-cuda", "cuda-core", "cuda-bindings", "stable-baselines3"),
)
_WORLDS, _STEPS = 2, 8
_ADVICE = {
    "cpu": "Reinstall voxelgym in a fresh virtual environment. `voxelgym rollout Gather --debug` shows where it fails.",
    "video": "Only record and demo need it.",
    "gl": "Without it, large frames are drawn by the ray caster, which is slower.",
    "cuda": (
        'Only device="cuda" needs it. It takes an NVIDIA GPU that `nvidia-smi` lists, a CUDA build of torch, and the '
        "[cuda12] or [cuda13] extra, no newer than the CUDA version that `nvidia-smi` prints."
    ),
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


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
    try:
        return {"ok": True, "detail": check(), "advice": None}
    except Exception as error:  # drivers and compilers raise classes of their own
        sentences = " ".join(str(error).split()).split(". ")
        detail = ". ".join(sentence for sentence in sentences if "voxelgym doctor" not in sentence)
        return {"ok": False, "detail": detail or type(error).__name__, "advice": advice}


def run(args: argparse.Namespace) -> dict[str, Any]:
    versions: dict[str, str | None] = {"voxelgym": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        versions[package] = None
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    checks = {"cpu": _check_cpu, "video": _check_video, "gl": _check_gl, "cuda": _check_cuda}
    outcomes = {name: _outcome(check, _ADVICE[name]) for name, check in checks.items()}
    folder = cache.directory()
    return {
        "ok": outcomes["cpu"]["ok"],
        "versions": versions,
        "rules_version": RULES_VERSION,
        "platform": platform.platform(),
        "processor": processor(),
        "cores": usable_cores(),
        "cache": folder and str(folder),
        "checks": outcomes,
    }


def show(result: dict[str, Any]) -> None:
    facts = [(package, version or "not installed") for package, version in result["versions"].items()]
    facts += [("rules version", result["rules_version"]), *((key, result[key]) for key in ("platform", "processor"))]
    facts += [("cache", result["cache"] or "none, so every run compiles: set VOXELGYM_CACHE_DIR to a writable folder")]
    for name, outcome in result["checks"].items():
        facts += [(name, f"{'ok' if outcome['ok'] else 'unavailable'}: {outcome['detail']}")]
        facts += [] if outcome["ok"] else [("", outcome["advice"])]
    print_facts(facts)
