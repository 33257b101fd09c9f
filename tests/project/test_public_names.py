"""Nothing is public by accident: what has no underscore, on an object that users hold, is in the manual."""

import re

import gymnasium as gym
import pettingzoo
import pytest
from scenes import ROOT, make, make_vec
from voxelgym_agents import make_expert

import voxelgym

# What PettingZoo asks of an env, but only annotates or leaves to convention.
PETTINGZOO = {"render_mode", "state_space", *pettingzoo.ParallelEnv.__annotations__}
INHERITED = {*dir(gym.Env), *dir(gym.vector.VectorWrapper), *dir(pettingzoo.ParallelEnv), *PETTINGZOO, "env"}


@pytest.fixture(scope="module")
def documented():
    text = "\n".join(page.read_text(encoding="utf-8") for page in sorted((ROOT / "docs").glob("*.md")))
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def test_what_users_hold_has_only_documented_names(documented, tmp_path):
    env, envs = make("Gather").unwrapped, make_vec("Gather", 1)
    env.reset(seed=0)
    world = env.world
    world.set_block(0, 100, 0, "chest")
    held = [env, envs, voxelgym.parallel_env("Gather"), env.snapshot(), make_expert(env)]
    held += [world, world.players[0], world.spawn("pig", (0, 101, 0)), world.container(0, 100, 0)]
    held.append(voxelgym.RecordWorlds(envs, tmp_path, format="gif", size=32, distance=8, draw_with="raycast"))
    names = {(type(one).__name__, name) for one in held for name in dir(one) if not name.startswith("_")}
    assert not {(kind, name) for kind, name in names if name not in documented | INHERITED}
