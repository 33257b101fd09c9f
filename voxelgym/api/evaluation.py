"""Policy evaluation on fixed test seeds. Every episode is played to its end, so there is no bias towards short ones."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from voxelgym.api.seeds import TEST_SEEDS, checked_seed
from voxelgym.api.statistics import achievement_score, bootstrap_interval, rate_interval
from voxelgym.api.step_results import reduce_agents, to_numpy
from voxelgym.api.trial_scores import TrialScores
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.errors import check_int, scalar
from voxelgym.state.world import RULES_VERSION
from voxelgym.tasks.breakdowns import Part
from voxelgym.tasks.files.task import TaskFile
from voxelgym.tasks.seed_lists import check_seeds

REPORT_FORMAT = 1
MAX_EPISODES = 10**6  # also the gap between the test seeds of one evaluation seed and the next
Policy = Callable[[Any], Any]


@dataclass(frozen=True)
class _Outcomes:
    """The results of some episodes, as arrays with a row for each."""

    returns: np.ndarray
    lengths: np.ndarray
    successes: np.ndarray
    overflows: np.ndarray
    achievements: np.ndarray
    parts: np.ndarray  # of objects: for each of `_groupings`, a list of `Part`


def _test_seeds(episodes: int, seed: int) -> list[int]:
    """Return the world seed of each episode. Each evaluation seed has its own block of the test seeds."""
    first = checked_seed(seed) or 0
    return [
        TEST_SEEDS[(first * MAX_EPISODES + episode) % len(TEST_SEEDS)]
        for episode in range(check_int("episodes", episodes, 1, MAX_EPISODES))
    ]


def _given_seeds(seeds: Any) -> list[int]:
    checked = check_seeds("seeds", seeds)
    if checked[MAX_EPISODES:]:
        raise ValueError(f"seeds may have at most {MAX_EPISODES:,}, one for each episode, not {seeds!r:.80}.")
    return list(checked)


def _groupings(file: TaskFile) -> dict[str, Sequence[str]]:
    """Return the labels of each way in which a task's results are grouped: its breakdowns, and last its trials."""
    trials = {"trial": [str(1 + trial) for trial in range(file.trials)]} if file.trials else {}
    return {**{one.name: one.labels for one in file.breakdowns}, **trials}


def _play(envs: Any, policy: Policy, seeds: list[int], on_end: Callable[[int], None]) -> _Outcomes:
    """Play one episode for each seed, in the first worlds of the batch. What a world does afterwards is ignored."""
    count, size, names = len(seeds), envs.num_envs, envs.unwrapped.achievement_names
    batch = envs.unwrapped._batch
    file = batch.configs[0].file
    trials = TrialScores(size, file.trials) if file.trials else None
    padded, has_pool = seeds + seeds[:1] * (size - count), envs.unwrapped.options["seed_pool"] is not None
    observations, _ = envs.reset(options={"world_seed": padded}) if has_pool else envs.reset(seed=padded)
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
        np.empty((size, len(_groupings(file))), object),
    )
    while playing.any():
        observations, *outcome = envs.step(policy(observations))
        rewards, over, info = reduce_agents(*outcome)
        if "bad_action" in info and to_numpy(info["bad_action"])[playing].any():
            raise ValueError("The policy gave an action that is outside the action space.")
        rows.returns[playing] += to_numpy(rewards)[playing]
        rows.lengths[playing] += 1
        if trials:
            trials.add(playing, to_numpy(rewards), info)
        if len(ended := np.flatnonzero(playing & to_numpy(over))):
            for key, column in (
                ("success", rows.successes),
                ("overflow", rows.overflows),
                ("achievements", rows.achievements),
            ):
                column[ended] = to_numpy(info[key])[ended] if key in info else False
            for index, (place, breakdown) in itertools.product(ended.tolist(), enumerate(file.breakdowns)):
                with batch.lock:
                    rows.parts[index, place] = list(breakdown.parts(batch.on_host(index)[0]))
            playing[ended] = False
            retire(ended)
            on_end(len(ended))
    if trials:
        for index in range(count):
            rows.parts[index, -1] = trials.parts(index, "success" in info)
    return _Outcomes(*(column[:count] for column in vars(rows).values()))


def _rate(hits: np.ndarray) -> dict[str, Any]:
    return {"rate": float(hits.mean()), "interval": list(rate_interval(int(hits.sum()), len(hits)))}


def _means(returns: np.ndarray, successes: np.ndarray, has_success: bool) -> dict[str, Any]:
    """Return the mean return and the success rate of some episodes, with 95% intervals."""
    success = _rate(successes)
    return {
        "mean_return": float(returns.mean()),
        "return_interval": list(bootstrap_interval(returns, float)) if len(returns) > 1 else None,
        "success_rate": success["rate"] if has_success else None,
        "success_interval": success["interval"] if has_success else None,
    }


def _groups(rows: _Outcomes, place: int, labels: Sequence[str], has_success: bool) -> dict[str, Any]:
    """Return the statistics of each group of one breakdown, by its label. A group with no episodes is left out."""
    members: list[list[tuple[Any, ...]]] = [[] for _ in labels]
    parts: Sequence[Part]
    for parts, *whole in zip(rows.parts[:, place], rows.returns, rows.lengths, rows.successes, strict=True):
        has_success |= any(part.success is not None for part in parts)
        for group, *own in parts:
            members[group].append(tuple(all_ if one is None else one for one, all_ in zip(own, whole, strict=True)))
    groups = {}
    for label, found in zip(labels, members, strict=True):
        if found:
            returns, lengths, successes = np.array(found, float).T
            means = _means(returns, successes, has_success)
            groups[label] = {"episodes": len(found)} | means | {"mean_length": float(lengths.mean())}
    return groups


def _summary(rows: _Outcomes, file: TaskFile, has_success: bool) -> dict[str, Any]:
    """Return the report's statistics, with 95% intervals, and the results of each episode."""
    names, enough = file.achievement_names, len(rows.returns) > 1
    return _means(rows.returns, rows.successes, has_success) | {
        "score": achievement_score(rows.achievements.mean(0)) if names else None,
        "score_interval": list(bootstrap_interval(rows.achievements, achievement_score)) if names and enough else None,
        "mean_length": float(rows.lengths.mean()),
        "overflows": int(rows.overflows.sum()),
        "achievements": {name: _rate(column) for name, column in zip(names, rows.achievements.T, strict=True)},
        "by": {
            name: _groups(rows, at, labels, has_success) for at, (name, labels) in enumerate(_groupings(file).items())
        },
        "returns": rows.returns.tolist(),
        "lengths": rows.lengths.tolist(),
        "successes": rows.successes.tolist() if has_success else None,
        "achieved": [list(itertools.compress(names, row)) for row in rows.achievements.tolist()] if names else None,
    }


def _changed_options(envs: VoxelVectorEnv) -> dict[str, Any]:
    """Return the options that differ from the task file's. Two scores are comparable only if these are equal."""
    file = envs._batch.configs[0].file
    changed = {name: value for name, value in envs.options.items() if value != getattr(file.options, name)}
    changed.pop("seed_pool", None)  # which plays no part in an evaluation
    changed.pop("packs", None)
    if (packs := envs._batch.configs.packs).is_option and packs.content.packs:
        changed["packs"] = [f"{pack.name} {pack.digest}" for pack in packs.content.packs]
    changed |= {name: getattr(one, "__name__", type(one).__name__) for name, one in envs._callbacks.given.items()}
    if "terrain" in changed:
        changed["terrain"] = str(changed["terrain"])
    if "extensions" in changed:
        changed["extensions"] = [one.name for one in changed["extensions"]]
    if envs.max_episode_steps != file.max_steps:
        changed["max_episode_steps"] = envs.max_episode_steps
    return changed


def evaluate(
    envs: Any,
    policy: Policy,
    episodes: int = 100,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
    *,
    seeds: Sequence[int] | None = None,
) -> dict[str, Any]:
    """Score a policy on fixed test seeds, or on the given ones, as `voxelgym eval --json` does.

    Args:
        envs: A native vector env from `gym.make_vec`, with or without wrappers. It must have one task, a step limit
            and "NextStep" autoreset. It is reset for each round of `num_envs` episodes. Any `seed_pool` is ignored.
        policy: Maps a batch of observations to a batch of actions. If it has a `reset()` method, that is called after
            each reset. If it has `retire(indices)`, that is given the worlds whose actions no longer matter.
        episodes: How many episodes to play, from 1 to 1,000,000.
        seed: Selects a block of `TEST_SEEDS`. Equal values give the same worlds.
        progress: Called with the number of episodes that have ended so far.
        seeds: Up to 1,000,000 world seeds, in place of `episodes` and `seed`. One episode is played on each, in order.

    Returns:
        A JSON-compatible dict. `mean_return`, `success_rate` (None if the task has no goal) and `score` (Crafter's
        achievement score in percent, or None) have 95% intervals in `return_interval`, `success_interval` and
        `score_interval`. `returns`, `lengths` (in steps), `successes` and `achieved` (the names of its achievements)
        list each episode's. `achievements` has the rate of each,
        and `options` has those that differ from the task's. With several agents, a return is their mean.
        In `options`, functions and extensions are given by name, and packs by name and digest. If `seeds` is given,
        the report lists them under that key, and its `seed` is None. `by` has the means, their intervals and the number
        of `episodes` for each group that the task has, as in `report["by"]["tier"]["easy"]["success_rate"]`.

    Raises:
        ValueError: `envs` does not meet the conditions above, an argument is out of range, or the policy gives an
            action outside the action space.
    """
    native = envs.unwrapped
    if not isinstance(native, VoxelVectorEnv) or len(native.task_ids) > 1:
        raise ValueError("evaluate takes a native vector env of one task, from gym.make_vec.")
    if native.autoreset_mode is not AutoresetMode.NEXT_STEP:
        raise ValueError('evaluate needs autoreset_mode="NextStep", which is the default.')
    config, are_given, ended = native._batch.configs[0], seeds is not None, 0
    seeds = _given_seeds(seeds) if are_given else _test_seeds(episodes, seed)
    if config.max_steps is None:
        raise ValueError(f"{config.file.id} has no step limit, so an episode might never end: set max_episode_steps.")

    def on_end(count: int) -> None:
        nonlocal ended
        ended += count
        if progress:
            progress(ended)

    rounds = [_play(envs, policy, seeds[at : at + envs.num_envs], on_end) for at in range(0, len(seeds), envs.num_envs)]
    rows = _Outcomes(*map(np.concatenate, zip(*(vars(one).values() for one in rounds), strict=True)))
    columns = [native._batch.configs.achievements[name] for name in config.file.achievement_names]
    rows = replace(rows, achievements=rows.achievements[:, columns])  # a replaced task leaves its columns behind
    about = {"format": REPORT_FORMAT, "rules_version": RULES_VERSION, "task": config.file.id}
    about |= {"options": _changed_options(native), "episodes": len(seeds)}
    about |= {"seed": scalar(seed), "first_world_seed": seeds[0]}
    about |= {"seed": None, "seeds": seeds} if are_given else {}
    return about | _summary(rows, config.file, "success" in native._info_keys)
