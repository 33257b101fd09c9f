"""Overlays on a video or the game window: an agent's instruction, action, return, new achievements and observation."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from voxelgym.batch.goal_view import Caption
from voxelgym.batch.player_view import PlayerView
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block
from voxelgym.content.tables import Face
from voxelgym.render.draw2d import Draw2D
from voxelgym.sensors.occlusion import UNKNOWN_BLOCK
from voxelgym.state.task import TURNS, Action, Head, Verb

OVERLAYS = ("instruction", "action", "return", "achievements", "inset")
_TOAST_SECONDS = 2.5  # of video time, for which a new achievement is shown
_MAX_TOASTS = 5  # achievements shown at once
_LINE_HEIGHT = 12  # UI units
_GOLD = (255, 214, 80, 255)
_CLAUSE_COLOURS = (130, 235, 110, 255), _GOLD, (205, 205, 205, 255)  # by ClauseStatus
_BACKDROP = (0, 0, 0, 110)


def action_words(content: ContentSet, action: Action, item_choices: Sequence[int]) -> str:
    """Return an action in words, such as "forward, jump, attack". `item_choices` has the item head's item ids."""
    choices = action.choices
    words = [("", "forward", "back")[choices[Head.WALK]], ("", "left", "right")[choices[Head.STRAFE]]]
    words += ["jump" * choices[Head.JUMP], ("", "sneak", "sprint")[choices[Head.STANCE]]]
    for head, directions in ((Head.YAW, ("left", "right")), (Head.PITCH, ("up", "down"))):
        words.append(f"turn {directions[TURNS[choices[head]] > 0]}" if choices[head] else "")
    verb, item = Verb(choices[Head.VERB]), item_choices[choices[Head.ITEM]]
    named = f" {content.item_names[item]}" if verb >= Verb.CRAFT and item in content.item_names else ""
    words += [
        (verb.name + named).lower() if verb else "",
        f"say {choices[Head.MESSAGE]}" if choices[Head.MESSAGE] else "",
    ]
    return ", ".join(filter(None, words)).replace("_", " ") or "wait"


@functools.lru_cache(8)
def _block_colours(content: ContentSet) -> np.ndarray:
    """Return an RGB colour for each block id: the mean of its top texture."""
    tables = content.tables
    textures = [tables.shapes[tables.blocks[block].shape].textures[Face.TOP] for block in range(content.block_ids)]
    colours = content.texture_pictures[textures][..., :3].mean(axis=(1, 2)).astype(np.uint8)
    colours[[Block.AIR, UNKNOWN_BLOCK]] = (176, 204, 244), (24, 24, 28)
    return colours


def observation_picture(content: ContentSet, observation: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """Return an RGB picture of an agent's observation, or None if that has neither rgb nor voxels.

    It is the rgb image if there is one, and otherwise two slices through the voxels: from the side and from above.
    """
    if "rgb" in observation or "voxels" not in observation:
        return observation.get("rgb")
    voxels, colours = observation["voxels"], _block_colours(content)
    height, length, width = voxels.shape
    side, top_down = colours[voxels[::-1, :, width // 2]], colours[voxels[height // 2, ::-1]]
    side[max(height // 2 - 1, 0) : height // 2 + 1, length // 2] = top_down[length // 2, width // 2] = _GOLD[:3]
    picture = np.zeros((max(height, length), length + 1 + width, 3), np.uint8)
    picture[:height, :length], picture[:length, length + 1 :] = side, top_down
    return picture


def _draw_inset(canvas: Draw2D, picture: np.ndarray) -> None:
    """Draw a picture with a white border at the top right, at up to a quarter of the frame's height and width."""
    height = max(min(canvas.frame.shape[0] // 4, canvas.frame.shape[1] * picture.shape[0] // (4 * picture.shape[1])), 1)
    rows = np.arange(height) * picture.shape[0] // height
    columns = np.arange(max(height * picture.shape[1] // picture.shape[0], 1)) * picture.shape[0] // height
    framed = np.pad(picture[rows][:, columns], ((1, 1), (1, 1), (0, 0)), constant_values=255)
    corner = canvas.frame[3 * canvas.unit :, : -3 * canvas.unit][: framed.shape[0], -framed.shape[1] :]
    corner[...] = framed[: corner.shape[0], : corner.shape[1]]


def _draw_caption(canvas: Draw2D, caption: Caption, width: int) -> int:
    """Draw an instruction at the top, within `width` units, and its checklist below. Return the number of lines."""
    lines = canvas.wrap(caption.sentence, width - 6)
    if lines:
        canvas.box(0, 0, width, _LINE_HEIGHT * len(lines) + 3, _BACKDROP)
    for number, line in enumerate(lines):
        canvas.text(line, 3, 2 + _LINE_HEIGHT * number)
    for number, (words, status) in enumerate(caption.checklist, len(lines)):
        canvas.text(words, 3, 3 + _LINE_HEIGHT * number, colour=_CLAUSE_COLOURS[status])
    return len(lines) + len(caption.checklist)


class Overlays:
    """Draws the chosen OVERLAYS for one agent, and remembers when it earned each achievement."""

    def __init__(self, wanted: Sequence[str]) -> None:
        self._wanted = wanted
        self._earned: dict[str, float] = {}  # each achievement, with the time at which it was first seen

    def draw(
        self,
        canvas: Draw2D,
        player: PlayerView,
        action: str,
        episode_return: float,
        inset: np.ndarray | None,
        seconds: float,
    ) -> None:
        """Draw the overlays on a frame.

        Args:
            canvas: The frame to draw on.
            player: The agent, for its instruction and achievements.
            action: Its action, from `action_words`.
            episode_return: Its return so far.
            inset: The picture from `observation_picture`, if any.
            seconds: The frame's time in the video.
        """
        state = player._world.state
        trials = state.trial + 1 + state.trials_left
        score = [f"Trial {state.trial + 1} of {trials}"] * (trials > 1) + [f"Return {episode_return:,.4g}"]
        lines = score * ("return" in self._wanted) + [action] * ("action" in self._wanted)
        width = canvas.width * 3 // 4 - 5 if "inset" in self._wanted and inset is not None else canvas.width + 1
        first = _draw_caption(canvas, player._caption, width) if "instruction" in self._wanted else 0
        for number, line in enumerate(lines, first):
            canvas.text(line, 3, 2 + _LINE_HEIGHT * number)
        if "achievements" in self._wanted:
            self._earned = {name: self._earned.get(name, seconds) for name in player.achievements}
            recent = sorted((when, name) for name, when in self._earned.items() if seconds - when < _TOAST_SECONDS)
            for number, (_, name) in enumerate(recent[-_MAX_TOASTS:], first + len(lines)):
                canvas.text(f"+ {name.replace('_', ' ')}", 3, 2 + _LINE_HEIGHT * number, colour=_GOLD)
        if "inset" in self._wanted and inset is not None:
            _draw_inset(canvas, inset)
