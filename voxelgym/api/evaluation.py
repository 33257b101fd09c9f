"""Scores a policy on fixed test seeds. Every episode that starts is played to its end, so short ones count no more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from voxelgym.api.seeds import TEST_SEEDS, checked_seed
from voxelgym.api.statistics import achievement_score, bootstrap_interval, rate_interval
from voxelgym.api.step_results import by_world, on_host
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.errors import check_int, scalar
from voxelgym.state.world import RULES_VERSION

REPORT_FORMAT = 1
MOST_EPISODES = 10**6  # also the gap between the test seeds of one evaluation seed and the next
Policy = Callable[[Any], Any]


@dataclass(frozen=True)
class _Outcomes:
    """A row for each episode."""

    returns: np.ndarray
    lengths: np.ndarray
    successes: np.ndarray
    overflows: np.ndarray
    achievements: np.ndarray


def _test_seeds(episodes: int, seed: int) -> list[int]:
    first = checked_seed(seed) or 0
    return [
        TEST_SEEDS[(first * MOST_EPISODES + episode) % len(TEST_SEEDS)]
        for episode in range(check_int("episodes", episodes, 1, MOST_EPISODES))
    ]


def _play(envs: Any, policy: Policy, seeds: list[int], on_end: Callable[[int], None]) -> _Outcomes:
    """One episode in each of the first worlds. Whatever a world does after that is ignored."""
    count, size, names = len(seeds), envs.num_envs, envs.unwrapped.achievement_names
    observations, _ = envs.reset(seed=seeds + seeds[:1] * (size - count))
    if hasattr(policy, "reset"):
        policy.reset()
    retire, playing = getattr(policy, "retire", lambda _: None), np.arange(size) < count
    retire(np.flatnonzero(~playing))
    rows = _Outcomes(
        np.zeros(size),
        np.zeros(size, int),
        np.zeros(size, bool),
        np.zeros(size, bool),
        np.zeros((size, len(names)), bool),
    )
    while playing.any():
        observations, *outcome = envs.step(policy(observations))
        rewards, over, info = by_world(*outcome)
        if "bad_action" in info and on_host(info["bad_action"])[playing].any():
            raise ValueError("The policy gave an action that is outside the action space.")
        rows.returns[playing] += on_host(rewards)[playing]
        rows.lengths[playing] += 1
        if len(ended := np.flatnonzero(playing & on_host(over))):
            for key, column in (
                ("success", rows.successes),
                ("overflow", rows.overflows),
                ("achievements", rows.achievements),
            ):
                column[ended] = on_host(info[key])[ended] if key in info else False
            playing[ended] = False
            retire(ended)
            on_end(len(ended))
    return _Outcomes(*(column[:count] for column in vars(rows).values()))


def _rate(hits: np.ndarray) -> dict[str, Any]:
    return {"rate": float(hits.mean()), "interval": list(rate_interval(int(hits.sum()), len(hits)))}


def _summary(rows: _Outcomes, names: Sequence[str], has_success: bool) -> dict[str, Any]:
    success, enough = _rate(rows.successes), len(rows.returns) > 1
    return {
        "mean_return": float(rows.returns.mean()),
        "return_interval": list(bootstrap_interval(rows.returns, float)) if enough else None,
        "success_rate": success["rate"] if has_success else None,
        "success_interval": success["interval"] if has_success else None,
        "score": achievement_score(rows.achievements.mean(0)) if names else None,
        "score_interval": list(bootstrap_interval(rows.achievements, achievement_score)) if names and enough else None,
        "mean_length": float(rows.lengths.mean()),
        "overflows": int(rows.overflows.sum()),
        "achievements": {name: _rate(column) for name, column in zip(names, rows.achievements.T, strict=True)},
        "returns": rows.returns.tolist(),
        "lengths": rows.lengths.tolist(),
        "successes": rows.successes.tolist() if has_success else None,
    }


def _changed_options(envs: VoxelVectorEnv) -> dict[str, Any]:
    """Those that differ from the task file's, without which two scores cannot be compared."""
    file = envs._batch.setup.file
    changed = {name: value for name, value in envs.options.items() if value != getattr(file.options, name)}
    if "terrain" in changed:
        changed["terrain"] = str(changed["terrain"])
    if envs.max_episode_steps != file.max_steps:
        changed["max_episode_steps"] = envs.max_episode_steps
    return changed


def evaluate(
    envs: Any, policy: Policy, episodes: int = 100, seed: int = 0, progress: Callable[[int], None] | None = None
) -> dict[str, Any]:
    """What `voxelgym eval --json` prints, for a policy that maps a batch of observations to a batch of actions.

    `envs` is from `gym.make_vec`, with or without wrappers, and is reset for each round of episodes. If the policy has
    a `reset()`, that is called then too, and a `retire(indices)` is told of the worlds that no longer count.
    `progress` is told how many episodes have ended.
    """
    native = envs.unwrapped
    if not isinstance(native, VoxelVectorEnv) or len(native.task_ids) > 1:
        raise ValueError("evaluate takes a native vector env of one task, from gym.make_vec.")
    if native.autoreset_mode is not AutoresetMode.NEXT_STEP:
        raise ValueError('evaluate needs autoreset_mode="NextStep", which is the default.')
    setup, seeds, ended = native._batch.setup, _test_seeds(episodes, seed), 0
    if setup.max_steps is None:
        raise ValueError(f"{setup.file.id} has no step limit, so an episode might never end: set max_episode_steps.")

    def on_end(count: int) -> None:
        nonlocal ended
        ended += count
        if progress:
            progress(ended)

    rounds = [_play(envs, policy, seeds[at : at + envs.num_envs], on_end) for at in range(0, len(seeds), envs.num_envs)]
    rows = _Outcomes(*map(np.concatenate, zip(*(vars(one).values() for one in rounds), strict=True)))
    about = {"format": REPORT_FORMAT, "rules_version": RULES_VERSION, "task": setup.file.id}
    about |= {"options": _changed_options(native), "episodes": len(seeds)}
    about |= {"seed": scalar(seed), "first_world_seed": seeds[0]}
    return about | _summary(rows, setup.file.achievement_names, setup.file.has_success)
