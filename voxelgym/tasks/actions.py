"""The "multi" (MultiDiscrete) action space: its heads, and the encoding of named controls such as `forward=True`."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import lookup
from voxelgym.errors import check_bool, check_choice, check_int, choice_error, scalar
from voxelgym.state.task import TURNS, Head, Stance, Verb

BUTTONS = {  # the on/off controls, each with its (head, choice)
    "forward": (Head.WALK, 1),
    "back": (Head.WALK, 2),
    "left": (Head.STRAFE, 1),
    "right": (Head.STRAFE, 2),
    "jump": (Head.JUMP, 1),
    "sneak": (Head.STANCE, Stance.SNEAK),
    "sprint": (Head.STANCE, Stance.SPRINT),
    **{verb.name.lower(): (Head.VERB, verb) for verb in (Verb.ATTACK, Verb.USE, Verb.DROP)},
}
_TURNS = {"yaw": Head.YAW, "pitch": Head.PITCH}
_ITEM_VERBS = {verb.name.lower(): verb for verb in Verb if verb >= Verb.CRAFT}
_AMOUNTS = ("one", "stack")
CONTROLS = (*BUTTONS, *_TURNS, *_ITEM_VERBS, "amount", "message")


def head_sizes(item_choices: Sequence[int], messages: int) -> list[int]:
    """Return the number of choices on each head of a "multi" action, in the order of `Head`.

    The message head is there only if `messages` > 0, and has one more choice, for silence.
    """
    sizes = [3, 3, 2, len(Stance), len(TURNS), len(TURNS), len(Verb), len(item_choices), len(_AMOUNTS)]
    return sizes + [1 + messages] * (messages > 0)


def encode(
    content: ContentSet, controls: Mapping[str, Any], item_choices: Sequence[int], messages: int = 0
) -> list[int]:
    """Convert named controls to a "multi" action, and return the choice on each head.

    Args:
        content: Gives the names of the items.
        controls: Values by name from `CONTROLS`, such as {"forward": True, "yaw": 15, "craft": "stick"}.
            A value of None is skipped.
        item_choices: The item id for each choice on the item head.
        messages: How many different messages the task has.

    Raises:
        ValueError: If a name or value is not valid, or two controls need the same head.
    """
    action = [0] * len(head_sizes(item_choices, messages))
    set_by: dict[Head, str] = {}
    for name, value in controls.items():
        control = check_choice("control", name, CONTROLS)
        for head, picked in _choices(content, control, scalar(value), item_choices, messages):
            if head in set_by:
                raise ValueError(f"One action cannot have both {set_by[head]} and {name}.")
            action[head], set_by[head] = int(picked), name
    return action


def _choices(
    content: ContentSet, name: str, value: Any, item_choices: Sequence[int], messages: int
) -> list[tuple[Head, int]]:
    """Return the (head, choice) pairs that one control sets."""
    if value is None:
        return []
    if name in BUTTONS:
        pressed = value == 1 if isinstance(value, Integral) and value in (0, 1) else check_bool(name, value)
        return [BUTTONS[name]] if pressed else []
    if name in _TURNS:
        if isinstance(value, bool) or not isinstance(value, Real) or value not in TURNS:
            raise choice_error(f"{name} turn", value, sorted(TURNS))
        return [(_TURNS[name], TURNS.index(value))]
    if name == "message":
        if not messages:
            raise ValueError("There is no channel for a message: set the option messages.")
        return [(Head.MESSAGE, check_int("message", value, 0, messages))]
    if name == "amount":
        return [(Head.AMOUNT, _AMOUNTS.index(check_choice("amount", value, _AMOUNTS)))]
    item = lookup(content.Item, value)
    if item not in item_choices:
        listed = (known.name.lower() for known in content.Item if known in item_choices)
        raise choice_error("item for this task", value, listed)
    return [(Head.VERB, _ITEM_VERBS[name]), (Head.ITEM, item_choices.index(item))]
