"""Maps a person's controls to the nearest action in a task's action space, for recording a dataset."""

from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.state.task import HEADS, TURNS, Head, Verb

# How much a match on each head counts towards a discrete action's score.
_WEIGHTS = {Head.VERB: 32, Head.YAW: 8, Head.PITCH: 8, Head.JUMP: 4, Head.WALK: 2, Head.STRAFE: 2, Head.STANCE: 1}
_TURNING = [Head.YAW, Head.PITCH]
_DEGREES = np.array(TURNS)
_MAX_PENDING_TURN = 90  # degrees of pending turn that are kept


class ActionMapping:
    """Chooses actions from the space of a batch's task, for the first player of world 0."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._config = batch, batch.config
        actions = batch.on_host(0)[0].task.actions
        count = len(batch.config.action_names)
        self._rows = np.array([[actions[row].choices[head] for head in range(HEADS)] for row in range(count)], int)

    def nearest(self, choices: np.ndarray, turn: np.ndarray) -> Any:
        """Return the action that best matches `choices`, which has a choice for each head.

        `turn` is the pending turn in degrees right and down. The turn that the action makes is subtracted from it in
        place. The result is an int for a discrete space, and otherwise an array.
        """
        np.clip(turn, -_MAX_PENDING_TURN, _MAX_PENDING_TURN, out=turn)
        if not self._config.discrete:
            choices[_TURNING] = np.abs(turn[:, None] - _DEGREES).argmin(1)
            turn -= _DEGREES[choices[_TURNING]]
            return choices[: len(self._config.head_sizes)]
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
        """Return, by name, the actions that take an item (craft, equip and so on) and that the masks now allow."""
        config = self._config
        if config.discrete:
            possible = (self._batch.sense("action_mask")[0][0] != 0) & (self._rows[:, Head.VERB] >= Verb.CRAFT)
            return {config.action_names[number]: number for number in np.flatnonzero(possible).tolist()}
        actions = {}
        for verb, item_index in np.argwhere(self._batch.sense("item_mask")[0][0]).tolist():
            action = np.zeros(len(config.head_sizes), np.int64)
            action[[Head.VERB, Head.ITEM]] = Verb.CRAFT + verb, item_index
            item = config.content.item_names[config.file.item_choices[item_index]]
            actions[f"{Verb(Verb.CRAFT + verb).name.lower()}_{item}"] = action
        return actions
