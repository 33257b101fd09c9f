"""Measuring one case of `voxelgym bench`: a batch in its steady state, timed through `gym.make_vec(...).step`."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.api.step_results import to_numpy
from voxelgym.backends.base import kernels_of
from voxelgym.cli.devices import synchronize, to_device
from voxelgym.content.ids import KINDS
from voxelgym.jit.structs import dtype_of
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.entity import Entity

TASK = "voxelgym/Diamond-v0"
EPISODE_STEPS = 1000
ROWS: dict[str, dict[str, Any]] = {  # the env options of each row
    "random": {},
    "sprint": {"actions": "multi"},
    "underground": {"start": "cave"},
    "night": {"start_time": 14_000},
    "team": {"num_agents": 4},
    "apart": {"num_agents": 4, "spread": 10_000},
}
_MONSTERS = [row["id"] for row in KINDS.values() if row["group"] == "monster"]
_SAMPLED_WORLDS = 64
_MAX_DRAWN_ACTIONS = 1 << 24
_INTERVAL_STEPS, _SLOW_INTERVAL_STEPS = 250, 8  # timed steps between two samples of the worlds


@dataclass(frozen=True)
class BenchCase:
    """The conditions of one measurement, which is one row of the benchmark's table."""

    obs: str
    row: str  # a key of ROWS
    device: str
    num_envs: int
    num_threads: int | None
    seed: int = 0
    seconds: float = 0.0  # the timed part lasts at least this long,
    steps: int | None = None  # and at least this many steps; None is one episode, unless the case is slow
    warmup_steps: int = EPISODE_STEPS  # after one whole episode, the episodes' ages are spread evenly
    terrain: str = "natural"

    @property
    def agents(self) -> int:
        """The number of agents in each world."""
        return int(ROWS[self.row].get("num_agents", 1))

    @property
    def slow(self) -> bool:
        """Whether a whole episode would take minutes, as with pixels on the CPU."""
        return self.obs == "pixels" and self.device == "cpu"

    def make(self, obs: str | list[str]) -> Any:
        """Make the case's vector env, with this observation."""
        options = {"obs": obs, "device": self.device, "num_threads": self.num_threads, **ROWS[self.row]}
        return gym.make_vec(TASK, self.num_envs, max_episode_steps=EPISODE_STEPS, terrain=self.terrain, **options)


def _actions(case: BenchCase, envs: Any) -> Iterator[Any]:
    """Return an endless iterator of batches of actions, made beforehand on the device so that they cost no time."""
    if case.row == "sprint":  # jumping and digging get it past steps, trunks and cliffs
        action = envs.action(forward=True, sprint=True, jump=True, attack=True)
        return itertools.repeat(to_device(np.tile(action, (case.num_envs, 1)), envs.device))
    steps = min(max(_MAX_DRAWN_ACTIONS // (case.num_envs * case.agents), 16), 4 * EPISODE_STEPS)
    drawn = np.random.default_rng(case.seed).integers(envs.agent_action_space.n, size=(steps, *envs.action_space.shape))
    return itertools.cycle(list(to_device(drawn, envs.device)))


def _warm_up(case: BenchCase, envs: Any, actions: Iterator[Any]) -> None:
    """Step the batch to its steady state, with the ends of episodes spread evenly over time.

    Sensors do not change a trajectory, so a slow case warms up in a batch with no camera and restores its snapshot.
    """
    warmup_envs = case.make(["vitals"]) if case.slow else envs
    elapsed = np.arange(case.num_envs) * EPISODE_STEPS // case.num_envs
    warmup_envs.reset(seed=case.seed, options={"elapsed_steps": elapsed})
    for action in itertools.islice(actions, case.warmup_steps):
        warmup_envs.step(action)
    if warmup_envs is not envs:
        envs.restore(warmup_envs.snapshot())
        warmup_envs.close()
    for action in itertools.islice(actions, 2):
        envs.step(action)


@dataclass(frozen=True)
class _WorldSample:
    """Statistics of up to `_SAMPLED_WORLDS` worlds, spread over the batch, at one moment."""

    states: np.ndarray  # each world's state struct, as a record array
    episodes: np.ndarray  # how many each has started
    positions: np.ndarray  # (worlds, 2): the x and z of each world's first player
    entities: float  # the mean for a world, without players and parked entities
    monsters: float
    generated: int  # terrain sections generated so far, in the whole batch

    @classmethod
    def of(cls, envs: Any) -> "_WorldSample":
        """Sample a vector env now."""
        batch = envs.unwrapped._batch
        chosen = list(range(0, batch.count, math.ceil(batch.count / _SAMPLED_WORLDS)))
        entity_rows = [np.frombuffer(image.entities, dtype_of(Entity)) for image in batch.images(chosen)]
        positions = np.array([(rows["x"][0], rows["z"][0]) for rows in entity_rows])
        entities = np.mean([np.count_nonzero(rows["kind"][batch.players :]) for rows in entity_rows])
        monsters = np.mean([np.isin(rows["kind"], _MONSTERS).sum() for rows in entity_rows])
        headers = batch.memory.headers()
        generated = int(headers["cache"]["generated"].sum())
        episodes = to_numpy(envs.unwrapped.episode_counts)[chosen]
        return cls(headers["state"][chosen], episodes, positions, float(entities), float(monsters), generated)

    def travel_since(self, earlier: "_WorldSample") -> np.ndarray:
        """Return [blocks in a straight line, ticks] since `earlier`, summed over worlds still in the same episode."""
        same = (self.states["seed"] == earlier.states["seed"]) & (self.episodes == earlier.episodes)
        blocks = np.linalg.norm(self.positions - earlier.positions, axis=1)
        return np.array([blocks[same].sum(), (self.states["tick"] - earlier.states["tick"])[same].sum()])


def _time_steps(envs: Any, actions: Iterator[Any], steps: int) -> tuple[float, int, int]:
    """Time `steps` steps, and return the seconds taken, the episodes ended, and the idle agent steps.

    An agent's step is idle if it follows that agent's end: it is a reset, or a dead agent waiting for the others.
    """
    ends = []
    synchronize(envs.device)
    started = time.perf_counter()
    for action in itertools.islice(actions, steps):
        ends.append(envs.step(action)[2:4])
    synchronize(envs.device)
    seconds = time.perf_counter() - started
    over = [(terminated | truncated).reshape(envs.num_envs, -1) for terminated, truncated in ends]
    return seconds, int(sum(rows.all(1).sum() for rows in over)), int(sum(rows.sum() for rows in over))


def profile(case: BenchCase) -> dict[str, float]:
    """Return the seconds that each kernel takes in a step, by name, when they run one by one with a wait between."""
    with case.make(case.obs) as envs:
        actions, batch = _actions(case, envs), envs.unwrapped._batch
        _warm_up(case, envs, actions)
        kernels = kernels_of(batch.plans.step)
        launchers, seconds = batch.backend.launchers(batch._shards, [[one] for one in kernels]), np.zeros(len(kernels))
        for action in itertools.islice(actions, CHECK_TICKS - 1):  # so few that no pool needs to grow
            batch.backend.assign(batch.buffers["actions"], action)
            for index, launch in enumerate(launchers):
                synchronize(envs.device)
                started = time.perf_counter()
                launch()
                synchronize(envs.device)
                seconds[index] += time.perf_counter() - started
        return {kernel.__name__: total / (CHECK_TICKS - 1) for kernel, total in zip(kernels, seconds, strict=True)}


def measure(case: BenchCase) -> dict[str, Any]:
    """Warm up and time one case, and return its row of figures.

    `steps_per_second` counts the steps of every agent, except for resets and the steps of dead agents.
    """
    min_steps = case.steps or (_SLOW_INTERVAL_STEPS if case.slow else EPISODE_STEPS)
    interval = min(_SLOW_INTERVAL_STEPS if case.slow else _INTERVAL_STEPS, min_steps)
    with case.make(case.obs) as envs:
        actions = _actions(case, envs)
        _warm_up(case, envs, actions)
        samples, seconds, steps, resets, idle = [_WorldSample.of(envs)], 0.0, 0, 0, 0
        while seconds < case.seconds or steps < min_steps:
            took, ended, waited = _time_steps(envs, actions, interval)
            seconds, steps, resets, idle = seconds + took, steps + interval, resets + ended, idle + waited
            samples.append(_WorldSample.of(envs))
        blocks, ticks = np.sum([new.travel_since(old) for old, new in itertools.pairwise(samples)], axis=0)
        players = case.num_envs * case.agents
        return {
            "obs": case.obs,
            "row": case.row,
            "num_envs": case.num_envs,
            "num_agents": case.agents,
            "num_threads": envs.num_threads,
            "steps": steps,
            "seconds": seconds,
            "steps_per_second": (steps * players - idle) / seconds,
            "resets": resets,
            "entities_per_world": float(np.mean([sample.entities for sample in samples])),
            "monsters_per_world": float(np.mean([sample.monsters for sample in samples])),
            "sections_per_step": (samples[-1].generated - samples[0].generated) / (steps * players),
            "blocks_per_second": float(blocks / max(ticks, 1) * envs.unwrapped._batch.config.ticks_per_second),
            "megabytes_per_player": envs.unwrapped._batch.size / players / 1e6,
        }
