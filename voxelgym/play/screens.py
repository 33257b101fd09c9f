"""GUI screens: the base class, the sign editor, and the list of a task's item actions.

A screen is a panel in the middle of the view. Those with item slots are in the module `item_screens`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from voxelgym.batch.coordinates import Cell
from voxelgym.batch.player_view import PlayerView
from voxelgym.content.art.hud import WHITE
from voxelgym.render.draw2d import Draw2D
from voxelgym.state.container import SIGN_LINES, SIGN_WIDTH

Point = tuple[float, float]  # in Draw2D's units
SLOT_COLOUR, HIGHLIGHT_COLOUR = (112, 112, 122, 255), (200, 170, 70, 255)
_PANEL_COLOUR = 52, 52, 62, 244
_WIDTH, _HEIGHT, _LINE_HEIGHT = 192, 174, 12
_ROWS, _COLUMNS = 12, 2
MIN_VIEW_SIZE = _HEIGHT, _WIDTH  # in pixels: a smaller view would cut slots off


def panel_origin(canvas: Draw2D) -> tuple[int, int]:
    """Return the left and top of a panel that is centred on the canvas."""
    return (canvas.width - _WIDTH) // 2, max((canvas.height - _HEIGHT) // 2, 0)


class Screen:
    """A titled panel with a pointer. Points are measured from the panel's top left corner."""

    def __init__(self, title: str) -> None:
        self.title = title

    def click(self, point: Point, right_button: bool, shifted: bool) -> None:
        """Handle a click at `point`. `shifted` says whether the sneak key is held."""

    def _draw_on_panel(self, canvas: Draw2D, left: int, top: int, point: Point) -> None:
        raise NotImplementedError

    def draw(self, canvas: Draw2D, point: Point) -> None:
        """Draw the panel, its contents, and the pointer at `point`."""
        left, top = panel_origin(canvas)
        canvas.box(left, top, _WIDTH, _HEIGHT, _PANEL_COLOUR)
        canvas.text(self.title, left + 6, top + 2)
        self._draw_on_panel(canvas, left, top, point)
        canvas.box(left + int(point[0]) - 2, top + int(point[1]) - 2, 5, 5, (0, 0, 0, 255))
        canvas.box(left + int(point[0]) - 1, top + int(point[1]) - 1, 3, 3, WHITE)


class SignScreen(Screen):
    """The text editor of the sign at `cell`."""

    def __init__(self, player: PlayerView, cell: Cell, lines: Sequence[str]) -> None:
        super().__init__("Sign")
        self._player, self._cell, self._lines, self._row = player, cell, list(lines), 0

    def type(self, text: str) -> None:
        """Type text and write it to the sign. A backspace deletes a character, and a line break moves down a line."""
        for char in text:
            line = self._lines[self._row]
            if char == "\n":
                self._row = (self._row + 1) % SIGN_LINES
            elif char == "\b" or char.isprintable():
                self._lines[self._row] = line[:-1] if char == "\b" else (line + char)[:SIGN_WIDTH]
        self._player.write_sign(self._cell, self._lines)

    def _draw_on_panel(self, canvas: Draw2D, left: int, top: int, point: Point) -> None:
        canvas.box(left + 26, top + 44, _WIDTH - 52, 16 + _LINE_HEIGHT * SIGN_LINES, (150, 116, 66, 255))
        for row, line in enumerate(self._lines):
            canvas.text(line + "_" * (row == self._row), left + _WIDTH / 2, top + 51 + _LINE_HEIGHT * row, align=0.5)
        canvas.text("Enter: next line    Esc: done", left + _WIDTH / 2, top + 130, align=0.5)


class ActionScreen(Screen):
    """A menu of item actions, which replaces the inventory while a dataset is recorded.

    `get_actions` returns those that are possible, by name, and `choose` is called with the one that is clicked.
    """

    def __init__(self, get_actions: Callable[[], dict[str, Any]], choose: Callable[[Any], None]) -> None:
        super().__init__("Actions")
        self._get_actions, self._choose, self._page_start = get_actions, choose, 0

    @staticmethod
    def _entry_at(point: Point) -> int | None:
        """Return the index on the page of the entry at `point`, or None."""
        column, row = int(point[0] * _COLUMNS // _WIDTH), int((point[1] - 16) // _LINE_HEIGHT)
        return column * _ROWS + row if 0 <= column < _COLUMNS and 0 <= row < _ROWS else None

    def click(self, point: Point, right_button: bool, shifted: bool) -> None:
        """Choose the action at `point`, or turn the page on a right click."""
        actions, index = list(self._get_actions().values()), self._entry_at(point)
        if right_button:
            self._page_start += _ROWS * _COLUMNS
        elif index is not None and self._page_start + index < len(actions):
            self._choose(actions[self._page_start + index])

    def _draw_on_panel(self, canvas: Draw2D, left: int, top: int, point: Point) -> None:
        names = list(self._get_actions())
        self._page_start *= self._page_start < len(names)
        for index, name in enumerate(names[self._page_start :][: _ROWS * _COLUMNS]):
            x, y = left + 4 + index // _ROWS * _WIDTH // _COLUMNS, top + 16 + index % _ROWS * _LINE_HEIGHT
            canvas.text(
                name.replace("_", " "), x, y, colour=HIGHLIGHT_COLOUR if index == self._entry_at(point) else WHITE
            )
        hint = "None is possible yet" if not names else "Right click: more" * (len(names) > _ROWS * _COLUMNS)
        canvas.text(hint, left + _WIDTH - 6, top + 2, align=1)
