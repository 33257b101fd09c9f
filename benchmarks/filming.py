"""Frames a second at 1280x720 and 8 chunks, of the expert on Treechop: drawing alone, and recording to an mp4."""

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
    """A frame for each step, with the HUD, read back to the host. The first one, which meshes the view, counts."""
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
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        film = voxelgym.record("Treechop", Path(folder) / "a.mp4", "expert", steps=STEPS, seed=seed, size=SIZE)
        return film["frames"] / (time.perf_counter() - started)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(renderer_name())
    with tempfile.TemporaryDirectory() as folder:  # any compiling happens here
        voxelgym.record("Treechop", Path(folder) / "a.gif", steps=1, size=64)
    for measure in (drawing, recording)[: 1 + bool(find_spec("av"))]:
        print(f"{measure.__name__}:", ", ".join(f"{measure(seed):.1f}" for seed in SEEDS), flush=True)
