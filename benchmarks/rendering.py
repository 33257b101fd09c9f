"""Measures frames a second at 1280x720 and a view of 8 chunks, as the expert plays Treechop: drawn, and recorded."""

import argparse
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.render.gl.context import renderer_name

SIZE, STEPS, SEEDS = (720, 1280), 200, range(3)


def drawing(seed: int) -> float:
    """Return the frames a second of `render()` alone.

    It draws one frame for each step, with the HUD, and reads it back to the host. The time includes the first frame,
    which builds the meshes.
    """
    envs = gym.make_vec("voxelgym/Treechop-v0", 1, render_mode="rgb_array", render_size=SIZE, render_hud=True)
    envs.reset(seed=seed)
    expert, seconds = make_expert(envs), 0.0
    for _ in range(3 * STEPS):
        envs.step(expert())
        started = time.perf_counter()
        envs.render()
        seconds += time.perf_counter() - started
    return 3 * STEPS / seconds


def recording(seed: int) -> float:
    """Return the frames a second of `voxelgym.record`, including simulation and H.264 encoding."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        video = voxelgym.record("Treechop", Path(folder) / "a.mp4", "expert", steps=STEPS, seed=seed, size=SIZE)
        return video["frames"] / (time.perf_counter() - started)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(renderer_name())
    with tempfile.TemporaryDirectory() as folder:  # any compiling happens here
        voxelgym.record("Treechop", Path(folder) / "a.gif", steps=1, size=64)
    for measure in (drawing, recording)[: 1 + bool(find_spec("av"))]:
        print(f"{measure.__name__}:", ", ".join(f"{measure(seed):.1f}" for seed in SEEDS), flush=True)
