"""Measure the random, blind and expert scores that docs/tasks.md shows, and write them to scores.json.

Run `python docs/scores.py [TASK ...] [--policy NAME]`, and then `make docs`.
"""

import argparse
import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym
from filelock import FileLock
from voxelgym_agents.blind import BlindPolicy, blind_scripts
from voxelgym_agents.experts import _FORGETFUL

import voxelgym
from voxelgym.api.registry import load_task, resolve_id
from voxelgym.files import atomic_write
from voxelgym.tasks.files.loading import short_name

SCORES = Path(__file__).with_name("scores.json")
KEPT = "rules_version episodes mean_return return_interval success_rate score".split()  # of an evaluation's report
POLICIES = "random", "blind", "forgetful", "expert"
_TRIAL_EPISODES, _TRIAL_SEED, _EPISODES = 16, 1, 100
_FEWER_EPISODES = {("Speedrun", "expert"): 20}  # each takes half a minute


def command(*arguments: object) -> dict[str, Any]:
    """Run `voxelgym ARGUMENTS --json` in a new process, and return what it prints."""
    line = [sys.executable, "-m", "voxelgym", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)


def keep(path: Path, key: str, result: dict[str, Any]) -> None:
    """Set one key of a JSON results file, under a lock, since several processes may score at once."""
    with FileLock(path.with_suffix(".lock")), atomic_write(path) as scratch:
        results = json.loads(path.read_text()) | {key: result}
        lines = (f"{json.dumps(key)}: {json.dumps(row)}" for key, row in sorted(results.items()))
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _play_blind(task: str, script: str, episodes: int, seed: int) -> dict[str, Any]:
    with closing(gym.make_vec(resolve_id(task), episodes, obs=["vitals"])) as envs:
        policy = BlindPolicy(envs, blind_scripts(envs.unwrapped.action_names)[script])
        return voxelgym.evaluate(envs, policy, episodes, seed)


def _best_script(task: str) -> str:
    """Return the name of the best blind script, by success rate and then return, on other seeds than the score's."""

    def rank(script: str) -> tuple[float, float]:
        report = _play_blind(task, script, _TRIAL_EPISODES, _TRIAL_SEED)
        print(f"{task}, {script}: return {report['mean_return']:.2f}, success {report['success_rate']}", flush=True)
        return report["success_rate"] or 0, report["mean_return"]

    return max(blind_scripts(load_task(task).action_names), key=rank)


def _kept(report: dict[str, Any]) -> dict[str, object]:
    """Return the figures of a report that are stored, with the mean return of each of its groups."""
    by = {name: {label: one["mean_return"] for label, one in groups.items()} for name, groups in report["by"].items()}
    return {key: report[key] for key in KEPT} | ({"by": by} if by else {})


def measure(task: str, policy: str) -> dict[str, object]:
    """Return the scores of one of `POLICIES` on a task's first 100 test seeds, or fewer if that is slow."""
    if policy == "blind":
        script = _best_script(task)
        report = _play_blind(task, script, _EPISODES, 0)
        return _kept(report) | {"script": script}
    report = command("eval", task, "--policy", policy, "--episodes", _FEWER_EPISODES.get((task, policy), _EPISODES))
    return _kept(report)


def _policies_of(task: str) -> list[str]:
    return [policy for policy in POLICIES if policy != "forgetful" or resolve_id(task) in _FORGETFUL]


def main() -> None:
    """Measure the tasks and policies on the command line, saving after each task."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[id for id in voxelgym.task_ids() if load_task(id).max_steps])
    parser.add_argument("--policy", choices=POLICIES, action="append", help="(default: all of them)")
    args = parser.parse_args()
    for name in (short_name(resolve_id(task)) for task in args.tasks):
        measured = {policy: measure(name, policy) for policy in args.policy or _policies_of(name)}
        scores = json.loads(SCORES.read_text()).get(name, {}) | measured
        keep(SCORES, name, {policy: scores[policy] for policy in POLICIES if policy in scores})


if __name__ == "__main__":
    main()
