"""The named suites of `voxelgym score`: the tasks of each, and the observation that a policy gets in them.

A released suite never changes. A new set of tasks or options gets a new name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from voxelgym.api.base_env import make_config

EPISODES = 200  # of each task


@dataclass(frozen=True)
class Suite:
    """Tasks to score a policy on. `options` has, by task id, the env options that differ from the task's own."""

    description: str
    options: Mapping[str, Mapping[str, Any]] = field(repr=False)


def _suite(description: str, **tasks: Mapping[str, Any]) -> Suite:
    return Suite(description, {f"voxelgym/{name}-v0": options for name, options in tasks.items()})


SUITES = {
    "diamond-pixels": _suite("Diamond from 64×64 frames, the inventory and the vitals", Diamond={"obs": "pixels"}),
    "diamond-voxels": _suite("Diamond from the voxels that the player could see", Diamond={"xray": False}),
    "diamond-xray": _suite("Diamond from voxels that show ore through rock", Diamond={}),
    "survival": _suite("Three days, and 53 achievements", Survival={}),
    "drawn": _suite(
        "The tasks that are drawn from the seed, with held-out goals",
        Goals={"goal_split": "test"},
        Recipes={},
        Maze={},
        Return={},
    ),
    "gates": _suite("Each stage of the game beyond diamonds", Portal={}, Fortress={}, Stronghold={}, Dragon={}),
    "speedrun": _suite("The whole game", Speedrun={}),
}


def check_policy_fits(suite: str, task: str, needed: Mapping[str, Any]) -> None:
    """Raise ValueError unless a policy that needs these env options can play a suite's task. It may ignore sensors."""
    options = SUITES[suite].options[task]
    given, wanted = make_config(task, options), make_config(task, {**options, **needed})
    if extra := [name for name in wanted.sensors if name not in given.sensors]:
        raise ValueError(
            f"The policy reads {', '.join(extra)}, and the suite {suite} gives {', '.join(given.sensors)}."
        )
    for name in needed.keys() - {"obs"}:
        if (theirs := getattr(wanted.options, name)) != (ours := getattr(given.options, name)):
            raise ValueError(f"The policy needs {name}={theirs!r}, and the suite {suite} has {name}={ours!r}.")
