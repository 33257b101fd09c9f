"""The rounds of soak.py: what each plays, and what it checks."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.api.step_results import on_host
from voxelgym.sensors.registry import SENSORS
from voxelgym.state.world import BORDER, HEIGHT

SIZES = {  # worlds, and steps of each
    "random": (96, 4000),
    "rich": (48, 1000),
    "night": (48, 1000),
    "far": (48, 1000),
    "sensors": (8, 400),
    "expert": (3, 4000),
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "night": {"start_time": (13_000, 20_000), "mobs": True, "difficulty": "hard"},
    "sensors": {"obs": list(SENSORS), "image_size": (20, 36), "xray": False, "start_time": (0, 23_999)},
}
_MULTI_EXPERTS = "voxelgym/Gather-v0", "voxelgym/Treechop-v0"
_FAR = 100_000, 1_000_000, BORDER - 4
_STACKS = 30


class Fault(Exception):
    """Something that must never happen, with the seed and the step."""


@dataclass(frozen=True)
class Round:
    task: str
    kind: str
    actions: str
    worlds: int
    steps: int


def every_round(steps: int, device: str) -> list[Round]:
    """Each task in each kind of play, shuffled, and small enough that all of them take about this many steps."""
    kinds = [kind for kind in SIZES if kind != "expert"]
    plays = [(task, kind, mode) for task in voxelgym.task_ids() for kind in kinds for mode in ("discrete", "multi")]
    if device == "cpu":
        plays += [(task, "expert", "discrete") for task in voxelgym.task_ids() if task != "voxelgym/Sandbox-v0"]
        plays += [(task, "expert", "multi") for task in _MULTI_EXPERTS]
    scale = min(math.sqrt(steps / sum(math.prod(SIZES[kind]) for _, kind, _ in plays)), 1)
    rounds = [Round(*one, *(max(int(side * scale), 2) for side in SIZES[one[1]])) for one in plays]
    return [rounds[place] for place in np.random.default_rng(0).permutation(len(rounds))]


def open_envs(one: Round, device: str) -> Any:
    options = _OPTIONS.get(one.kind, {})
    return gym.make_vec(one.task, one.worlds, actions=one.actions, device=device, num_threads=1, **options)


def _enrich(envs: Any, world: voxelgym.WorldView, chance: np.random.Generator) -> None:
    """Half of the stacks are of the task's own items, which its actions can name."""
    own, every = [name for name in envs.item_names if name], [item.name for item in voxelgym.Item]
    for player in world.players:
        for stack in range(_STACKS):
            names = own if stack % 2 else every
            item = names[chance.integers(len(names))]
            player.give(item, 1 if player.count(item) else int(chance.choice([1, 2, 64])))


def _send_far(envs: Any, world: voxelgym.WorldView, chance: np.random.Generator) -> None:
    for player in world.players:
        x, z = (chance.choice(_FAR, 2) * chance.choice([-1, 1], 2)).tolist()
        ground = np.flatnonzero(world.get_blocks((x, 0, z), (x, HEIGHT - 1, z))).max(initial=0)
        player.pos = x + 0.5, int(ground) + 1, z + 0.5


_STAGING = {"rich": [_enrich], "far": [_send_far], "sensors": [_enrich]}


def _random_policy(envs: Any, chance: np.random.Generator) -> Callable[[], np.ndarray]:
    """Some worlds hold their actions for a while, or none would finish digging a block or get anywhere."""
    space, shape = envs.agent_action_space, envs.action_space.shape
    choices, actions = space.nvec if space.shape else space.n, np.zeros(shape, np.int64)
    restlessness = chance.choice([1, 0.3, 0.05], envs.num_envs)

    def act() -> np.ndarray:
        changing = np.flatnonzero(chance.random(envs.num_envs) < restlessness)
        actions[changing] = chance.integers(choices, size=(len(changing), *shape[1:]))
        return actions

    return act


class _Watch:
    """Follows the episodes of a batch, and raises a Fault that names the world in which something is wrong."""

    def __init__(self, envs: Any, ages: np.ndarray, may_overflow: bool) -> None:
        self._envs, self._may_overflow, self._ages = envs, may_overflow, ages
        self.ended = np.zeros(envs.num_envs, bool)
        self.step = self.counted = self.overflows = 0

    def _forbid(self, wrong: np.ndarray, what: str) -> None:
        if wrong.any():
            world, *place = np.argwhere(wrong)[0].tolist()
            seed = on_host(self._envs.seeds).view(np.uint64)[world]
            raise Fault(f"seed {seed} (world {world}), step {self.step}: {what}{f', at {place}' * bool(place)}.")

    def observe(self, observations: dict[str, Any]) -> None:
        for name, space in self._envs.single_observation_space.items():
            rows = on_host(observations[name])
            if rows.dtype != space.dtype or rows.shape[1:] != space.shape:
                self._forbid(np.ones(len(rows), bool), f"{name} is {rows.dtype} of shape {rows.shape}")
            inside = (rows >= space.low) & (rows <= space.high)
            if not inside.all():
                self._forbid(np.isnan(rows), f"{name} has a NaN")
                self._forbid(~inside, f"{name} has {rows[~inside][0]}, which is outside its space")

    def note(self, observations: Any, rewards: Any, terminated: Any, truncated: Any, info: dict[str, Any]) -> None:
        self.observe(observations)
        self._forbid(~np.isfinite(on_host(rewards)), "the reward is not finite")
        terminated, truncated = (on_host(flags).reshape(len(self.ended), -1) for flags in (terminated, truncated))
        self._ages = np.where(self.ended, 0, self._ages + 1)
        self.counted += int((~self.ended).sum())
        self.ended, overflowed = (terminated | truncated).all(1), on_host(info["overflow"]) != 0
        at_limit = self._ages == self._envs.max_episode_steps
        self._forbid(truncated.any(1) & ~at_limit & ~overflowed, "truncated, with no step limit or overflow")
        self._forbid((at_limit | overflowed) & ~self.ended, "the episode went on past its limit or an overflow")
        self._forbid(overflowed & (not self._may_overflow), "an overflow under the expert")
        self.overflows += int(overflowed.sum())


def play(envs: Any, one: Round, seed: int, deadline: float) -> tuple[int, int]:
    """Returns the steps that were taken, without those that reset, and the overflows that were reported."""
    chance, is_expert = np.random.default_rng(seed), one.kind == "expert"
    policy = make_expert(envs) if is_expert else _random_policy(envs, chance)
    ages = np.zeros(one.worlds, np.int64)
    if envs.max_episode_steps and not is_expert:  # every fourth world meets its limit within the round
        ages[::4] = np.maximum(envs.max_episode_steps - chance.integers(1, one.steps + 1, len(ages[::4])), 0)
    watch, new = _Watch(envs, ages, not is_expert), np.ones(one.worlds, bool)
    try:
        watch.observe(envs.reset(seed=seed, options={"elapsed_steps": ages})[0])
        while watch.step < one.steps and time.time() < deadline:
            for stage in _STAGING.get(one.kind, ()):
                for index in np.flatnonzero(new).tolist():
                    stage(envs, envs.worlds[index], chance)
            new, watch.step = watch.ended, watch.step + 1
            watch.note(*envs.step(policy()))
    except Fault:
        raise
    except Exception as error:  # above all a kernel's IndexError, which does not tell the world
        seeds = f"seeds {seed} to {seed + one.worlds - 1}"
        raise Fault(f"{seeds}, step {watch.step}: {type(error).__name__}: {error}") from error
    return watch.counted, watch.overflows
