"""The rounds of the soak test (soak.py): what each plays, and what it checks.

The kinds of play are "random" (random actions), "rich" (with a full inventory), "night" (on hard difficulty), "far"
(far from the origin), "sensors" (with every sensor on), "biomes", "crossing" (shut in a portal, or among the mobs of
another dimension) and "expert" (the scripted expert). All but the last act randomly.
"""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.api.step_results import to_numpy
from voxelgym.sensors.registry import SENSORS
from voxelgym.state.dimensions import DIMENSION_NAMES, NETHER_SCALE
from voxelgym.state.world import BORDER, HEIGHT

SIZES = {  # for each kind of play: worlds, and steps of each world
    "random": (96, 4000),
    "rich": (48, 1000),
    "night": (48, 1000),
    "far": (48, 1000),
    "sensors": (8, 400),
    "biomes": (192, 2000),
    "biome_sensors": (16, 800),
    "crossing": (96, 1500),
    "crossing_sensors": (12, 600),
    "expert": (3, 4000),
}
_BIOME_TASKS = "voxelgym/Diamond-v0", "voxelgym/Survival-v0", "voxelgym/Coop-v0", "voxelgym/Sandbox-v0"
_BIOMES = {"terrain": "biomes", "start": "land", "relief": (0.5, 2), "sea_level": (55, 70), "start_time": (0, 23_999)}
_OPTIONS: dict[str, dict[str, Any]] = {
    "night": {"start_time": (13_000, 20_000), "mobs": True, "difficulty": "hard"},
    "sensors": {"obs": list(SENSORS), "image_size": (20, 36), "xray": False, "start_time": (0, 23_999)},
    "biomes": _BIOMES,
    "biome_sensors": _BIOMES | {"obs": list(SENSORS), "image_size": (33, 46), "hud": True, "textures": "random"},
    "crossing": {"dimensions": True, "respawn": True},
    "crossing_sensors": {"dimensions": True, "obs": list(SENSORS), "image_size": (35, 38), "hud": True},
}
_CROSSING_TASKS = (*(f"voxelgym/{name}" for name in ("Speedrun-v0", "Sandbox-v1", "Survival-v0", "Coop-v0")),)
_CROSSING_MOBS = "zombie_pigman", "ghast", "blaze", "enderman", "end_crystal", "creeper", "skeleton", "pig", "tnt"
_CROSSING_KIT = "flint_and_steel", "ender_pearl", "eye_of_ender", "bed", "bow", "arrow", "lava_bucket", "water_bucket"
_MULTI_EXPERTS = "voxelgym/Gather-v0", "voxelgym/Treechop-v0"
_FAR = 100_000, 1_000_000, BORDER - 4
_STACKS = 30


class Fault(Exception):
    """A failed check. Its message gives the seed and the step."""


@dataclass(frozen=True)
class Round:
    """One batch to play: the task id, the kind of play, the `actions` option, and its numbers of worlds and steps."""

    task: str
    kind: str
    actions: str
    worlds: int
    steps: int


def every_round(steps: int, device: str) -> list[Round]:
    """Return a round for each task and kind of play, shuffled, and shrunk to about `steps` steps in all."""
    kinds = [kind for kind in SIZES if kind != "expert" and not kind.startswith(("biome", "crossing"))]
    plays = [(task, kind, mode) for task in voxelgym.task_ids() for kind in kinds for mode in ("discrete", "multi")]
    plays += [(task, kind, "multi") for task in _BIOME_TASKS for kind in ("biomes", "biome_sensors")]
    plays += [(task, "crossing", mode) for task in _CROSSING_TASKS for mode in ("discrete", "multi")]
    plays += [(task, "crossing_sensors", "multi") for task in _CROSSING_TASKS]
    if device == "cpu":
        plays += [(task, "expert", "discrete") for task in voxelgym.task_ids() if "Sandbox" not in task]
        plays += [(task, "expert", "multi") for task in _MULTI_EXPERTS]
    scale = min(math.sqrt(steps / sum(math.prod(SIZES[kind]) for _, kind, _ in plays)), 1)
    rounds = [Round(*spec, *(max(int(side * scale), 2) for side in SIZES[spec[1]])) for spec in plays]
    return [rounds[place] for place in np.random.default_rng(0).permutation(len(rounds))]


def open_envs(spec: Round, device: str) -> Any:
    """Return a round's vector env, on one thread."""
    options = _OPTIONS.get(spec.kind, {})
    return gym.make_vec(spec.task, spec.worlds, actions=spec.actions, device=device, num_threads=1, **options)


def _fill_inventories(envs: Any, world: voxelgym.WorldView, rng: np.random.Generator) -> None:
    """Give each player random items. Half of the stacks are the task's own items, which its actions can name."""
    own, every = [name for name in envs.item_names if name], [item.name for item in voxelgym.Item]
    for player in world.players:
        for stack in range(_STACKS):
            names = own if stack % 2 else every
            item = names[rng.integers(len(names))]
            player.give(item, 1 if player.count(item) else int(rng.choice([1, 2, 64])))


def _teleport_far(envs: Any, world: voxelgym.WorldView, rng: np.random.Generator) -> None:
    """Move each player to the surface at least 100,000 blocks from the origin, up to the world's border."""
    for player in world.players:
        x, z = (rng.choice(_FAR, 2) * rng.choice([-1, 1], 2)).tolist()
        if player.dimension != "overworld":
            x, z = x // NETHER_SCALE, z // NETHER_SCALE
        column = world.get_blocks((x, 0, z), (x, HEIGHT - 1, z), dimension=player.dimension)
        player.pos = x + 0.5, int(np.flatnonzero(column).max(initial=0)) + 1, z + 0.5


def _start_crossing(envs: Any, world: voxelgym.WorldView, rng: np.random.Generator) -> None:
    """Put each player in a room full of mobs in any dimension and, two times in three, in one of the two portals."""
    for player in world.players:
        player.dimension = dimension = DIMENSION_NAMES[rng.integers(len(DIMENSION_NAMES))]
        (x, z), y = rng.integers(-60, 60, 2).tolist(), int(rng.integers(40, 100))
        fill = functools.partial(world.fill, dimension=dimension)
        fill((x - 7, y - 1, z - 7), (x + 7, y - 1, z + 7), "netherrack")
        fill((x - 7, y, z - 7), (x + 7, y + 5, z + 7), "air")
        player.pos = x + 0.5, y, z + 0.5
        for kind in rng.choice(_CROSSING_MOBS, 6).tolist():
            world.spawn(kind, rng.uniform((x - 6, y, z + 4), (x + 6, y + 1, z + 6)), dimension=dimension)
        for item in _CROSSING_KIT:
            player.give(item, 2)
        player.equip(_CROSSING_KIT[rng.integers(len(_CROSSING_KIT))])
        if (way := rng.integers(3)) == 1:  # shut in, or no random player would stay for the 80 ticks
            fill((x - 1, y - 1, z - 1), (x + 2, y + 3, z + 1), "obsidian")
            fill((x, y, z), (x + 1, y + 2, z), "air")
            fill((x, y, z), (x, y, z), "fire")
        elif way == 2:
            fill((x - 1, y - 1, z - 1), (x + 1, y - 1, z + 1), "end_portal")


_WORLD_EDITS = {"rich": [_fill_inventories], "far": [_teleport_far], "sensors": [_fill_inventories]}
_WORLD_EDITS |= {"biomes": [_fill_inventories], "biome_sensors": [_fill_inventories, _teleport_far]}
_WORLD_EDITS |= {"crossing": [_start_crossing, _fill_inventories], "crossing_sensors": [_start_crossing]}


def _random_policy(envs: Any, rng: np.random.Generator) -> Callable[[], np.ndarray]:
    """Return a random policy. Some worlds repeat their actions, or none would finish digging a block or go far."""
    space, shape = envs.agent_action_space, envs.action_space.shape
    choices, actions = space.nvec if space.shape else space.n, np.zeros(shape, np.int64)
    change_probability = rng.choice([1, 0.3, 0.05], envs.num_envs)

    def act() -> np.ndarray:
        changing = np.flatnonzero(rng.random(envs.num_envs) < change_probability)
        actions[changing] = rng.integers(choices, size=(len(changing), *shape[1:]))
        return actions

    return act


class _Checker:
    """Tracks the episodes of a batch, and raises a Fault that names the world in which a check fails."""

    def __init__(self, envs: Any, ages: np.ndarray, may_overflow: bool) -> None:
        self._envs, self._may_overflow, self._ages = envs, may_overflow, ages
        self.ended = np.zeros(envs.num_envs, bool)
        self.step = self.counted = self.overflows = 0

    def _fail_if(self, wrong: np.ndarray, what: str) -> None:
        if wrong.any():
            world, *place = np.argwhere(wrong)[0].tolist()
            seed = to_numpy(self._envs.seeds).view(np.uint64)[world]
            raise Fault(f"seed {seed} (world {world}), step {self.step}: {what}{f', at {place}' * bool(place)}.")

    def check_observations(self, observations: dict[str, Any]) -> None:
        """Check that each sensor has its space's dtype, shape and bounds, and no NaN."""
        for name, space in self._envs.single_observation_space.items():
            rows = to_numpy(observations[name])
            if rows.dtype != space.dtype or rows.shape[1:] != space.shape:
                self._fail_if(np.ones(len(rows), bool), f"{name} is {rows.dtype} of shape {rows.shape}")
            inside = (rows >= space.low) & (rows <= space.high)
            if not inside.all():
                self._fail_if(np.isnan(rows), f"{name} has a NaN")
                self._fail_if(~inside, f"{name} has {rows[~inside][0]}, which is outside its space")

    def check_step(
        self, observations: Any, rewards: Any, terminated: Any, truncated: Any, info: dict[str, Any]
    ) -> None:
        """Check what `step` returned, including that episodes are truncated exactly at the limit or an overflow."""
        self.check_observations(observations)
        self._fail_if(~np.isfinite(to_numpy(rewards)), "the reward is not finite")
        terminated, truncated = (to_numpy(flags).reshape(len(self.ended), -1) for flags in (terminated, truncated))
        self._ages = np.where(self.ended, 0, self._ages + 1)
        self.counted += int((~self.ended).sum())
        self.ended, overflowed = (terminated | truncated).all(1), to_numpy(info["overflow"]) != 0
        at_limit = self._ages == self._envs.max_episode_steps
        self._fail_if(truncated.any(1) & ~at_limit & ~overflowed, "truncated, with no step limit or overflow")
        self._fail_if((at_limit | overflowed) & ~self.ended, "the episode went on past its limit or an overflow")
        self._fail_if(overflowed & (not self._may_overflow), "an overflow under the expert")
        self.overflows += int(overflowed.sum())


def play(envs: Any, spec: Round, seed: int, deadline: float) -> tuple[int, int]:
    """Play a round until its last step or the `deadline` (as `time.time()`), and raise Fault if a check fails.

    Returns the number of steps taken, without those that only reset, and the number of overflows reported.
    """
    rng, is_expert = np.random.default_rng(seed), spec.kind == "expert"
    policy = make_expert(envs) if is_expert else _random_policy(envs, rng)
    ages = np.zeros(spec.worlds, np.int64)
    if envs.max_episode_steps and not is_expert:  # every fourth world meets its limit within the round
        ages[::4] = np.maximum(envs.max_episode_steps - rng.integers(1, spec.steps + 1, len(ages[::4])), 0)
    checker, new = _Checker(envs, ages, not is_expert), np.ones(spec.worlds, bool)
    try:
        checker.check_observations(envs.reset(seed=seed, options={"elapsed_steps": ages})[0])
        while checker.step < spec.steps and time.time() < deadline:
            for edit in _WORLD_EDITS.get(spec.kind, ()):
                for index in np.flatnonzero(new).tolist():
                    edit(envs, envs.worlds[index], rng)
            new, checker.step = checker.ended, checker.step + 1
            checker.check_step(*envs.step(policy()))
    except Fault:
        raise
    except Exception as error:  # above all a kernel's IndexError, which does not tell the world
        seeds = f"seeds {seed} to {seed + spec.worlds - 1}"
        raise Fault(f"{seeds}, step {checker.step}: {type(error).__name__}: {error}") from error
    return checker.counted, checker.overflows
