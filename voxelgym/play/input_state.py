"""The state of one person's controls between steps, whatever device they came from."""

from dataclasses import dataclass, field

import numpy as np

from voxelgym.state.task import HEADS, Head
from voxelgym.tasks.actions import BUTTONS

_PRECEDENCE = "back forward right left jump sprint sneak use attack drop".split()  # on one head, the later wins


@dataclass
class InputState:
    """The controls that are held or were tapped, by name, and the turn that is yet to be made."""

    held: set[str] = field(default_factory=set)
    tapped: set[str] = field(default_factory=set)  # pressed since the last step, so that a quick click is never missed
    turn: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pending turn, in degrees right and down

    def press(self, control: str) -> None:
        """Record a press. "drop" acts once for each press; the others stay held until they are released."""
        self.tapped.add(control)
        if control != "drop":
            self.held.add(control)

    def clear(self) -> None:
        """Release every control, and discard the pending turn."""
        self.held, self.tapped, self.turn = set(), set(), np.zeros(2)

    def take_choices(self) -> np.ndarray:
        """Return this step's choice on each action head, with 0 for yaw and pitch, and clear the taps."""
        choices, wanted, self.tapped = np.zeros(HEADS, np.int64), self.held | self.tapped, set()
        for control in _PRECEDENCE:
            if control in wanted:
                head, choice = BUTTONS[control]
                choices[head] = choice
        choices[Head.AMOUNT] = {"drop", "sprint"} <= wanted
        return choices
