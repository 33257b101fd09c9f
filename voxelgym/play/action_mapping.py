"""A task's action space, as a person reaches it while a dataset is being made."""

from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.content.ids import Item
from voxelgym.state.task import HEADS, TURNS, Head, Verb

_WEIGHTS = {Head.VERB: 32, Head.YAW: 8, Head.PITCH: 8, Head.JUMP: 4, Head.WALK: 2, Head.STRAFE: 2, Head.STANCE: 1}
_TURNING = [Head.YAW, Head.PITCH]
_DEGREES = np.array(TURNS)
_LONGEST_TURN = 90  # that is kept waiting


class ActionMapping:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._setup = batch, batch.setup
        actions = batch.on_host(0)[0].task.actions
        count = len(batch.setup.action_names)
        self._rows = np.array([[actions[row].choices[head] for head in range(HEADS)] for row in range(count)], int)

    def nearest(self, choices: np.ndarray, turn: np.ndarray) -> Any:
        """The action that does most of what is wanted. What it turns is taken off `turn`."""
        np.clip(turn, -_LONGEST_TURN, _LONGEST_TURN, out=turn)
        if not self._setup.discrete:
            choices[_TURNING] = np.abs(turn[:, None] - _DEGREES).argmin(1)
            turn -= _DEGREES[choices[_TURNING]]
            return choices[: len(self._setup.head_sizes)]
        rows, weights = self._rows, np.array([_WEIGHTS.get(Head(head), 0) for head in range(HEADS)])
        nearer = np.abs(turn) - np.abs(turn - _DEGREES[rows[:, _TURNING]])
        wanted = rows == choices
        wanted[:, _TURNING] = nearer > 0
        # What was not asked for counts against an action by a little more than it would count for it.
        scores = ((rows != 0) * weights * np.where(wanted, 1, -1.1)).sum(1) + nearer.sum(1) / 100
        best = int(np.argmax(scores - 100 * (rows[:, Head.MESSAGE] != 0)))
        turn -= _DEGREES[rows[best, _TURNING]]
        return best

    def item_actions(self) -> dict[str, Any]:
        """By name, those that take an item and could do something now."""
        setup = self._setup
        if setup.discrete:
            possible = (self._batch.sense("action_mask")[0][0] != 0) & (self._rows[:, Head.VERB] >= Verb.CRAFT)
            return {setup.action_names[number]: number for number in np.flatnonzero(possible).tolist()}
        actions = {}
        for verb, place in np.argwhere(self._batch.sense("item_mask")[0][0]).tolist():
            action = np.zeros(len(setup.head_sizes), np.int64)
            action[[Head.VERB, Head.ITEM]] = Verb.CRAFT + verb, place
            actions[f"{Verb(Verb.CRAFT + verb).name}_{Item(setup.file.item_choices[place]).name}".lower()] = action
        return actions
