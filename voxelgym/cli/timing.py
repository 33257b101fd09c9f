"""One row of the benchmark: a batch in its steady state, timed through `gym.make_vec(...).step`."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.backends.base import kernels_of
from voxelgym.cli.devices import synchronize, to_device
from voxelgym.content.ids import KINDS
from voxelgym.jit.structs import dtype_of
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.entity import Entity

TASK = "voxelgym/Diamond-v0"
EPISODE_STEPS = 1000
ROWS: dict[str, dict[str, Any]] = {
    "random": {},
    "sprint": {"actions": "multi"},
    "underground": {"start": "cave"},
    "night": {"start_time": 14_000},
    "team": {"num_agents": 4},
    "apart": {"num_agents": 4, "spread": 10_000},
}
_MONSTERS = [row["id"] for row in KINDS.values() if row["group"] == "monster"]
_SAMPLED_WORLDS = 64
_MOST_DRAWN_ACTIONS = 1 << 24
_LAP_STEPS, _SLOW_LAP_STEPS = 250, 8  # between two looks at the clock and the entities


@dataclass(frozen=True)
class BenchCase:
    obs: str
    row: str
    device: str
    num_envs: int
    num_threads: int | None
    seed: int = 0
    seconds: float = 0.0  # the timed part lasts at least this long,
    steps: int | None = None  # and at least this many steps; None is one episode, unless the trial is slow
    warmup_steps: int = EPISODE_STEPS  # after one whole episode, the worlds' ages are spread evenly

    @property
    def agents(self) -> int:
        return int(ROWS[self.row].get("num_agents", 1))

    @property
    def slow(self) -> bool:
        """Whether a whole episode would take minutes."""
        return self.obs == "pixels" and self.device == "cpu"

    def make(self, obs: str | list[str]) -> Any:
        options = {"obs": obs, "device": self.device, "num_threads": self.num_threads, **ROWS[self.row]}
        return gym.make_vec(TASK, self.num_envs, max_episode_steps=EPISODE_STEPS, **options)


def _actions(trial: BenchCase, envs: Any) -> Iterator[Any]:
    if trial.row == "sprint":  # jumping and digging get it past steps, trunks and cliffs
        action = envs.action(forward=True, sprint=True, jump=True, attack=True)
        return itertools.repeat(to_device(np.tile(action, (trial.num_envs, 1)), envs.device))
    steps = min(max(_MOST_DRAWN_ACTIONS // (trial.num_envs * trial.agents), 16), 4 * EPISODE_STEPS)
    drawn = np.random.default_rng(trial.seed).integers(
        envs.agent_action_space.n, size=(steps, *envs.action_space.shape)
    )
    return itertools.cycle(list(to_device(drawn, envs.device)))


def _warm_up(trial: BenchCase, envs: Any, actions: Iterator[Any]) -> None:
    """Sensors do not change a trajectory, so a slow trial's worlds grow old in a batch that has no camera."""
    nursery = trial.make(["vitals"]) if trial.slow else envs
    elapsed = np.arange(trial.num_envs) * EPISODE_STEPS // trial.num_envs
    nursery.reset(seed=trial.seed, options={"elapsed_steps": elapsed})
    for action in itertools.islice(actions, trial.warmup_steps):
        nursery.step(action)
    if nursery is not envs:
        envs.restore(nursery.snapshot())
        nursery.close()
    for action in itertools.islice(actions, 2):
        envs.step(action)


@dataclass(frozen=True)
class _Census:
    """The state of some worlds, spread over the batch."""

    states: np.ndarray
    places: np.ndarray  # each player's x and z
    entities: float  # the mean, without players and parked entities
    monsters: float
    generated: int  # sections, in the whole batch

    @classmethod
    def of(cls, envs: Any) -> "_Census":
        batch = envs.unwrapped._batch
        chosen = list(range(0, batch.count, math.ceil(batch.count / _SAMPLED_WORLDS)))
        bodies = [np.frombuffer(image.entities, dtype_of(Entity)) for image in batch.images(chosen)]
        places = np.array([(rows["x"][0], rows["z"][0]) for rows in bodies])
        entities = np.mean([np.count_nonzero(rows["kind"][batch.players :]) for rows in bodies])
        monsters = np.mean([np.isin(rows["kind"], _MONSTERS).sum() for rows in bodies])
        headers = batch.memory.headers()
        generated = int(headers["cache"]["generated"].sum())
        return cls(headers["state"][chosen], places, float(entities), float(monsters), generated)

    def travel_since(self, earlier: "_Census") -> np.ndarray:
        """Blocks in a straight line, and ticks, summed over the players that are still in the same episode."""
        same = self.states["seed"] == earlier.states["seed"]
        blocks = np.linalg.norm(self.places - earlier.places, axis=1)
        return np.array([blocks[same].sum(), (self.states["tick"] - earlier.states["tick"])[same].sum()])


def _lap(envs: Any, actions: Iterator[Any], steps: int) -> tuple[float, int, int]:
    """Seconds taken, episodes ended, and the agents' steps that follow an end: a reset, or a dead agent waiting."""
    ends = []
    synchronize(envs.device)
    started = time.perf_counter()
    for action in itertools.islice(actions, steps):
        ends.append(envs.step(action)[2:4])
    synchronize(envs.device)
    seconds = time.perf_counter() - started
    over = [(terminated | truncated).reshape(envs.num_envs, -1) for terminated, truncated in ends]
    return seconds, int(sum(rows.all(1).sum() for rows in over)), int(sum(rows.sum() for rows in over))


def profile(trial: BenchCase) -> dict[str, float]:
    """Seconds a step for each kernel, when they run one after another with a wait between."""
    with trial.make(trial.obs) as envs:
        actions, batch = _actions(trial, envs), envs.unwrapped._batch
        _warm_up(trial, envs, actions)
        kernels = kernels_of(batch._step_plan)
        launchers, seconds = batch.backend.launchers(batch._shards, [[one] for one in kernels]), np.zeros(len(kernels))
        for action in itertools.islice(actions, CHECK_TICKS - 1):  # no pool needs to grow within this
            batch.backend.assign(batch.buffers["actions"], action)
            for place, launch in enumerate(launchers):
                synchronize(envs.device)
                started = time.perf_counter()
                launch()
                synchronize(envs.device)
                seconds[place] += time.perf_counter() - started
        return {kernel.__name__: total / (CHECK_TICKS - 1) for kernel, total in zip(kernels, seconds, strict=True)}


def measure(trial: BenchCase) -> dict[str, Any]:
    least_steps = trial.steps or (_SLOW_LAP_STEPS if trial.slow else EPISODE_STEPS)
    lap_steps = min(_SLOW_LAP_STEPS if trial.slow else _LAP_STEPS, least_steps)
    with trial.make(trial.obs) as envs:
        actions = _actions(trial, envs)
        _warm_up(trial, envs, actions)
        censuses, seconds, steps, resets, idle = [_Census.of(envs)], 0.0, 0, 0, 0
        while seconds < trial.seconds or steps < least_steps:
            took, ended, waited = _lap(envs, actions, lap_steps)
            seconds, steps, resets, idle = seconds + took, steps + lap_steps, resets + ended, idle + waited
            censuses.append(_Census.of(envs))
        blocks, ticks = np.sum([new.travel_since(old) for old, new in itertools.pairwise(censuses)], axis=0)
        players = trial.num_envs * trial.agents
        return {
            "obs": trial.obs,
            "row": trial.row,
            "num_envs": trial.num_envs,
            "num_agents": trial.agents,
            "num_threads": envs.num_threads,
            "steps": steps,
            "seconds": seconds,
            "steps_per_second": (steps * players - idle) / seconds,
            "resets": resets,
            "entities_per_world": float(np.mean([census.entities for census in censuses])),
            "monsters_per_world": float(np.mean([census.monsters for census in censuses])),
            "sections_per_step": (censuses[-1].generated - censuses[0].generated) / (steps * players),
            "blocks_per_second": float(blocks / max(ticks, 1) * envs.unwrapped._batch.setup.ticks_per_second),
            "megabytes_per_player": envs.unwrapped._batch.size / players / 1e6,
        }
