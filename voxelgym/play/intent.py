"""What a person is asking for, whatever device it came from."""

from dataclasses import dataclass, field

import numpy as np

from voxelgym.state.task import HEADS, Head
from voxelgym.tasks.actions import BUTTONS

_PRECEDENCE = "back forward right left jump sprint sneak use attack drop".split()  # on one head, the later wins


@dataclass
class Intent:
    held: set[str] = field(default_factory=set)
    tapped: set[str] = field(default_factory=set)  # since the last step, so that a quick click is never missed
    turn: np.ndarray = field(default_factory=lambda: np.zeros(2))  # degrees right and down that are still to be made

    def press(self, control: str) -> None:
        self.tapped.add(control)
        if control != "drop":
            self.held.add(control)

    def clear(self) -> None:
        self.held, self.tapped, self.turn = set(), set(), np.zeros(2)

    def take_choices(self) -> np.ndarray:
        """For one step: a choice on each head, with none for the turns."""
        choices, wanted, self.tapped = np.zeros(HEADS, np.int64), self.held | self.tapped, set()
        for control in _PRECEDENCE:
            if control in wanted:
                head, choice = BUTTONS[control]
                choices[head] = choice
        choices[Head.AMOUNT] = {"drop", "sprint"} <= wanted
        return choices
