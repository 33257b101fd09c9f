"""Helpers that the tests share."""

import hashlib
import json
import math
import os
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import voxelgym
from voxelgym.content.content_set import BUILT_IN
from voxelgym.sensors.registry import FIELDS

SUPPORT = Path(__file__).resolve().parent
TESTS = SUPPORT.parent
ROOT, DATA = TESTS.parent, TESTS / "data"
BUSY = DATA / "busy.toml"
ALL_TASKS = sorted(name.removeprefix("voxelgym/").removesuffix("-v0") for name in voxelgym.task_ids())
TEAM_TASKS = ["Coop", "Arena", "Commons"]
TASKS = [task for task in ALL_TASKS if task not in TEAM_TASKS]
PLAIN_KINDS = [kind for kind in voxelgym.Kind if not BUILT_IN.tables.kinds[kind].dimensional]  # any world can have them
MODES = ["NextStep", "SameStep", "Disabled"]
AHEAD = (0, 65, 2)  # the block in the crosshair of a new Scene, 1.5 from the eyes
NOON, MIDNIGHT = 6000, 18000
ARMOUR_PIECES = ("helmet", "chestplate", "leggings", "boots")
FEET, HEAD, FLOOR, ON_FLOOR = (0, 64, 0), (0, 65, 0), (0, 63, 2), (0, 64, 2)


class Scene:
    """A player at (0.5, 64, 0.5) on flat stone, facing +z, with no natural spawns."""

    def __init__(self, task="Sandbox", seed=0, **options):
        self.env = voxelgym.VoxelEnv(task, **{"terrain": "flat", "mobs": False, "actions": "multi"} | options)
        self.obs, self.info = self.env.reset(seed=seed)
        self.world = self.env.world
        self.player = self.world.players[0]

    def step(self, steps=1, name=None, **controls):
        """Repeats a named discrete action, or these controls. Returns the summed reward."""
        action = self.env.action_names.index(name) if name else self.env.action(**controls)
        total = 0.0
        for _ in range(steps):
            self.obs, reward, self.terminated, self.truncated, self.info = self.env.step(action)
            total += reward
        return total

    def until(self, condition, limit=1000, **controls):
        """The number of steps after which the condition first holds."""
        for count in range(1, limit + 1):
            self.step(**controls)
            if condition():
                return count
        raise AssertionError(f"it did not happen in {limit} steps")

    def dig(self, block, cell=AHEAD, limit=1000):
        """Puts a block in the crosshair, and returns the steps that it takes to break."""
        self.world.set_block(*cell, block)
        return self.until(lambda: self.world.get_block(*cell) == 0, limit, attack=True)

    def hold(self, item, count=1):
        self.player.give(item, count)
        self.player.equip(item)

    def of_kind(self, kind):
        return [entity for entity in self.world.entities() if entity.kind == kind]

    def dropped(self):
        return sum((Counter({entity.item: entity.count}) for entity in self.of_kind("item")), Counter())

    def carried(self):
        return sum((Counter({item: count}) for item, count, _ in filter(None, self.player.slots)), Counter())

    def loot(self):
        return self.dropped() + self.carried()

    def read(self, sensor):
        """The fields of a sensor by name; for `entities`, those of the nearest one."""
        return dict(zip(FIELDS[sensor], self.obs[sensor].ravel().tolist(), strict=False))


def task_file(folder, text, name="Mine"):
    path = folder / f"{name.lower()}.toml"
    path.write_text(f'format = 1\nname = "{name}"\n{textwrap.dedent(text)}')
    return path


def hits(scene, ticks):
    """The health lost, by the tick on which it was lost."""
    lost = {}
    for tick in range(1, ticks + 1):
        before = scene.player.health
        scene.step()
        if scene.player.health != before:
            lost[tick] = before - scene.player.health
    return lost


def losses(scene, ticks):
    """As `hits`, for a player who is too hungry to heal."""
    scene.player.food = 17
    return hits(scene, ticks)


def click(scene):
    scene.step(use=True)
    scene.step()


def dress(scene, suit):
    for piece in ARMOUR_PIECES:
        scene.player.give(f"{suit}_{piece}")
        scene.step(wear=f"{suit}_{piece}")


def id_of(task):
    return f"voxelgym/{task}" if "-v" in task else f"voxelgym/{task}-v0"


def make(task, **options):
    return gym.make(id_of(task), **options)


def make_vec(task, num_envs, **options):
    if isinstance(task, Path):
        return voxelgym.VoxelVectorEnv(task, num_envs, **options)
    return gym.make_vec(id_of(task), num_envs=num_envs, **options)


def random_actions(space, *shape, seed=0):
    """Actions of a single env's space, the same under every NumPy version."""
    sizes = np.asarray(space.n if isinstance(space, gym.spaces.Discrete) else space.nvec)
    shape += sizes.shape
    bits = np.frombuffer(hashlib.shake_128(str(seed).encode()).digest(4 * math.prod(shape)), "<u4")
    return bits.reshape(shape).astype(np.int64) % sizes


def trajectory(task=BUSY, steps=2000, num_envs=1, slot=0, each_step=None, **options):
    """The hash after every step of one world, with the same seed and actions in any batch. It resets on the way."""
    envs = make_vec(task, num_envs, max_episode_steps=700, **options)
    envs.reset(seed=[7 if index == slot else 100 + index for index in range(num_envs)])
    actions = random_actions(envs.single_action_space, steps, num_envs, seed=1)
    actions[:, slot] = random_actions(envs.single_action_space, steps)
    hashes = []
    for row in actions:
        envs.step(row)
        if each_step:
            each_step(envs)
        hashes.append(int(envs.state_hash(slot)[0]))
    return hashes


def assert_same(first, second, where="value"):
    """Equal structure, dtypes and values."""
    assert type(first) is type(second), where
    if isinstance(first, dict):
        assert first.keys() == second.keys(), where
        for key in first:
            assert_same(first[key], second[key], f"{where}[{key!r}]")
    elif isinstance(first, tuple | list) or getattr(first, "dtype", None) == np.dtype(object):
        for index, pair in enumerate(zip(first, second, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    else:
        np.testing.assert_array_equal(first, second, err_msg=where, strict=True)


def arrays_in(value):
    if isinstance(value, dict | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return [array for part in (value.values() if isinstance(value, dict) else value) for array in arrays_in(part)]
    return [value] if isinstance(value, np.ndarray) else []


def reference(name):
    path = ROOT.parent / "shared" / "reference" / name
    if not path.is_file():
        missing = pytest.fail if os.environ.get("VOXELGYM_TEST_REFERENCE") else pytest.skip
        missing(f"the reference data ../shared/reference/{name} is not beside the repository")
    return json.loads(path.read_text())


def run_python(code, folder=SUPPORT, **variables):
    """Runs code in a new interpreter that imports from `folder` first. Returns the finished process."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done
