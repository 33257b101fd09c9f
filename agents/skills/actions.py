"""What a skill is (`Script`, `SkillFailed`), and how the names that it yields become an env's actions."""

from collections.abc import Iterator, Mapping
from typing import Any

from gymnasium.spaces import Discrete

Script = Iterator[str]  # the name of an action for each step
Turns = Mapping[str, int]  # degrees, by the pattern of the actions' names; {} stands for left, right, up or down

TURN = 15  # degrees, of turn_left and its kin
_NAMED_TURNS: Turns = {"turn_{}": TURN, "turn_{}_45": 45, "nudge_{}": 5}
_ALL_TURNS: Turns = {**_NAMED_TURNS, "turn_{}_1": 1}
_AXES = {"left": ("yaw", -1), "right": ("yaw", 1), "up": ("pitch", -1), "down": ("pitch", 1)}
_MULTI_CONTROLS: dict[str, dict[str, Any]] = {  # the names that can be played in a "multi" space
    "noop": {},
    "attack": {"attack": True},
    "forward": {"forward": True},
    "hop": {"jump": True},
    "jump": {"jump": True, "forward": True},
    **{
        pattern.format(way): {axis: sign * degrees}
        for pattern, degrees in _ALL_TURNS.items()
        for way, (axis, sign) in _AXES.items()
    },
}
_SMOOTH_TURNS = {45: 360, 15: 35}  # the least error, in degrees, for each large turn when a step is one video frame


class SkillFailed(Exception):
    """A skill cannot go on. Its caller should read the world again and make a new plan."""


class ActionSet:
    """The named actions of an unwrapped env.

    With actions="discrete" they are the task's `action_names`. With "multi" they are a few for walking, turning and
    attacking, and several can be taken in one step by joining their names with "+".

    Attributes:
        is_multi: Whether the action space is "multi".
        ticks_per_step: The game ticks in one step.
        turns: The sizes of turn that there are.
    """

    def __init__(self, env: Any) -> None:
        self._env = env
        self.is_multi = not isinstance(env.agent_action_space, Discrete)
        self.ticks_per_step: int = env.options["ticks_per_step"]
        self._indices = {name: index for index, name in enumerate(env.action_names)}
        self.turns: Turns = {name: degrees for name, degrees in _ALL_TURNS.items() if name.format("left") in self}

    def __contains__(self, name: str) -> bool:
        return name in (_MULTI_CONTROLS if self.is_multi else self._indices)

    def turns_within(self, error: float) -> Turns:
        """Return the turns that overshoot an error, in degrees, by less than half of the smallest turn.

        In a "multi" space at one tick a step, large turns are kept for large errors, which looks calmer on video.
        """
        most = abs(error) + min(self.turns.values()) / 2
        least = _SMOOTH_TURNS if self.is_multi and self.ticks_per_step == 1 else {}
        return {name: size for name, size in self.turns.items() if size < most and abs(error) >= least.get(size, 0)}

    def encode(self, name: str) -> Any:
        """Return the env's action for a name: an index or, in a "multi" space, an array."""
        if not self.is_multi:
            return self._indices[name]
        return self._env.action(**{key: on for part in name.split("+") for key, on in _MULTI_CONTROLS[part].items()})
