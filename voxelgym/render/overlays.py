"""What a film can show about an agent: its action, its return, its achievements and what it sees."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from voxelgym.batch.player_view import PlayerView
from voxelgym.content.art.atlas import texture_pictures
from voxelgym.content.ids import BLOCK_IDS, Block, Item
from voxelgym.content.packing import content
from voxelgym.content.tables import Face
from voxelgym.render.draw2d import Draw2D
from voxelgym.sensors.occlusion import UNKNOWN_BLOCK
from voxelgym.state.task import TURNS, Action, Head, Verb

OVERLAYS = ("action", "return", "achievements", "inset")
_NEWS_SECONDS = 2.5  # of the film
_MOST_NEWS, _LINE = 5, 12
_GOLD = (255, 214, 80, 255)


def action_words(action: Action, item_choices: Sequence[int]) -> str:
    choices = action.choices
    words = [("", "forward", "back")[choices[Head.WALK]], ("", "left", "right")[choices[Head.STRAFE]]]
    words += ["jump" * choices[Head.JUMP], ("", "sneak", "sprint")[choices[Head.STANCE]]]
    for head, ways in ((Head.YAW, ("left", "right")), (Head.PITCH, ("up", "down"))):
        words.append(f"turn {ways[TURNS[choices[head]] > 0]}" if choices[head] else "")
    verb, item = Verb(choices[Head.VERB]), item_choices[choices[Head.ITEM]]
    named = f" {Item(item).name}" if verb >= Verb.CRAFT and item in set(Item) - {0} else ""
    words += [
        (verb.name + named).lower() if verb else "",
        f"say {choices[Head.MESSAGE]}" if choices[Head.MESSAGE] else "",
    ]
    return ", ".join(filter(None, words)).replace("_", " ") or "wait"


@functools.cache
def _block_colours() -> np.ndarray:
    tables = content()
    textures = [tables.shapes[tables.blocks[block].shape].textures[Face.TOP] for block in range(BLOCK_IDS)]
    colours = texture_pictures()[textures][..., :3].mean(axis=(1, 2)).astype(np.uint8)
    colours[[Block.AIR, UNKNOWN_BLOCK]] = (176, 204, 244), (24, 24, 28)
    return colours


def sight_of(seen: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """An agent's picture or, from its voxels, the slices through it from the side and from above."""
    if "rgb" in seen or "voxels" not in seen:
        return seen.get("rgb")
    voxels = seen["voxels"]
    height, length, width = voxels.shape
    side, plan = _block_colours()[voxels[::-1, :, width // 2]], _block_colours()[voxels[height // 2, ::-1]]
    side[max(height // 2 - 1, 0) : height // 2 + 1, length // 2] = plan[length // 2, width // 2] = _GOLD[:3]
    picture = np.zeros((max(height, length), length + 1 + width, 3), np.uint8)
    picture[:height, :length], picture[:length, length + 1 :] = side, plan
    return picture


def _draw_inset(sheet: Draw2D, picture: np.ndarray) -> None:
    height = max(min(sheet.frame.shape[0] // 4, sheet.frame.shape[1] * picture.shape[0] // (4 * picture.shape[1])), 1)
    rows = np.arange(height) * picture.shape[0] // height
    columns = np.arange(max(height * picture.shape[1] // picture.shape[0], 1)) * picture.shape[0] // height
    framed = np.pad(picture[rows][:, columns], ((1, 1), (1, 1), (0, 0)), constant_values=255)
    corner = sheet.frame[3 * sheet.unit :, : -3 * sheet.unit][: framed.shape[0], -framed.shape[1] :]
    corner[...] = framed[: corner.shape[0], : corner.shape[1]]


class Overlays:
    """For one agent. `second` is the time in the film."""

    def __init__(self, wanted: Sequence[str]) -> None:
        self._wanted = wanted
        self._earned: dict[str, float] = {}  # each achievement, with when it came

    def draw(
        self, sheet: Draw2D, player: PlayerView, action: str, total: float, sight: np.ndarray | None, second: float
    ) -> None:
        lines = [f"Return {total:,.4g}"] * ("return" in self._wanted) + [action] * ("action" in self._wanted)
        for number, line in enumerate(lines):
            sheet.text(line, 3, 2 + _LINE * number)
        if "achievements" in self._wanted:
            self._earned = {name: self._earned.get(name, second) for name in player.achievements}
            news = sorted((when, name) for name, when in self._earned.items() if second - when < _NEWS_SECONDS)
            for number, (_, name) in enumerate(news[-_MOST_NEWS:], len(lines)):
                sheet.text(f"+ {name.replace('_', ' ')}", 3, 2 + _LINE * number, colour=_GOLD)
        if "inset" in self._wanted and sight is not None:
            _draw_inset(sheet, sight)
