"""Blind scripts: fixed sequences of actions that read no observation, as baselines for any task."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_LOOK_DOWN = ["turn_down"] * 6
_BOUNCES = ("often", 16), ("seldom", 48)  # the steps between turns
_ITEM_VERBS = ("craft_", "place_", "equip_", "smelt_")


@dataclass(frozen=True)
class BlindScript:
    """A fixed sequence of actions.

    Attributes:
        opening: The names of the actions to take once, at the start.
        loop: The names of those to repeat from then on.
    """

    opening: tuple[str, ...]
    loop: tuple[str, ...]


def blind_scripts(action_names: Sequence[str]) -> dict[str, BlindScript]:
    """Return the blind scripts of a task.

    Args:
        action_names: The task's "discrete" actions. Each script leaves out those that the task lacks.

    Returns:
        The scripts by name. Of several that come out the same, only the first is kept.
    """
    item_actions = [name for name in action_names if name.startswith(_ITEM_VERBS)]
    place = [name for name in item_actions if name.startswith("place_")][:1]
    quarter_turn = ["turn_left"] * 6

    def roam(attacks: int) -> list[str]:
        dig, down, up = ["attack"] * attacks, ["turn_down"] * 3, ["turn_up"] * 3
        return [*["jump"] * 6, *dig, *down, *dig, *item_actions, *up, *["forward"] * 6, "turn_left", *["jump"] * 6]

    wall = [*["turn_down"] * 4, *[*place, *quarter_turn] * 4, "turn_up", *[*place, *place, *quarter_turn] * 4]
    sow = [*["turn_down"] * 3, *["use", *place, *quarter_turn] * 4, *["noop"] * 5000]
    reap = ["attack", *["forward"] * 5, *["noop"] * 12, *["back"] * 5, *["noop"] * 5, *quarter_turn, *item_actions]
    graze = [*["jump", "attack"] * 8, "equip_wheat", *["use"] * 33, "turn_left", "turn_left"]
    plans: dict[str, tuple[list[str], list[str]]] = {
        "idle": ([], []),
        "run": ([], ["jump"]),
        "spin and attack": (["turn_down"], ["attack", "turn_left"]),
        "roam, dig and craft": ([], roam(3)),
        "roam, dig longer and craft": ([], roam(12)),
        "roam, dig by hand and craft": ([], roam(64)),
        "dig down": (_LOOK_DOWN, ["attack"]),
        "dig in and cover": ([*_LOOK_DOWN, *["attack"] * 75, *["noop"] * 10, *["turn_up"] * 10, *place], []),
        "pillar": ([*_LOOK_DOWN, *["hop", *["noop"] * 4, *place, *["noop"] * 8] * 16], []),
        "wall in": (wall, []),
    }
    if "use" in action_names:
        plans |= {"sow, wait and reap": (sow, reap), "graze": (["turn_down"] * 4, graze)}
    if "forward_left" in action_names:
        plans |= {f"bounce {name}": ([], [*["forward"] * steps, *["forward_left"] * 7]) for name, steps in _BOUNCES}
    scripts: dict[BlindScript, str] = {}
    for name, parts in plans.items():
        opening, loop = (tuple(action for action in part if action in action_names) for part in parts)
        scripts.setdefault(BlindScript(opening, loop or ("noop",)), name)
    return {name: script for script, name in scripts.items()}


class BlindPolicy:
    """Plays one script for every agent of a vector env.

    Args:
        envs: A vector env with actions="discrete".
        script: One of `blind_scripts`.
    """

    def __init__(self, envs: Any, script: BlindScript) -> None:
        numbers = {name: number for number, name in enumerate(envs.unwrapped.action_names)}
        self._opening, self._loop = ([numbers[name] for name in part] for part in (script.opening, script.loop))
        self._shape = envs.action_space.shape
        self.reset()

    def reset(self) -> None:
        """Start the script again. It does not notice a new episode by itself."""
        self._actions: Iterator[int] = itertools.chain(self._opening, itertools.cycle(self._loop))

    def __call__(self, observations: Any = None) -> np.ndarray:
        """Return the script's next action for every world and agent. `observations` is ignored."""
        return np.full(self._shape, next(self._actions))
