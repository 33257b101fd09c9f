"""What every screen shares, and the two that hold only words: a sign, and the list of a task's item actions."""

from collections.abc import Callable, Sequence
from typing import Any

from voxelgym.batch.places import Cell
from voxelgym.batch.player_view import PlayerView
from voxelgym.render.draw2d import WHITE, Draw2D
from voxelgym.state.container import SIGN_LINES, SIGN_WIDTH

Point = tuple[float, float]  # in a sheet's units
HOLLOW, CURSOR = (112, 112, 122, 255), (200, 170, 70, 255)
_PANEL = 52, 52, 62, 244
_WIDTH, _HEIGHT, _LINE = 192, 174, 12
_ROWS, _COLUMNS = 12, 2
LEAST_VIEW = _HEIGHT, _WIDTH  # in pixels: a smaller one would cut slots off


def corner_on(sheet: Draw2D) -> tuple[int, int]:
    return (sheet.width - _WIDTH) // 2, max((sheet.height - _HEIGHT) // 2, 0)


class Screen:
    """Its points are measured from the panel's corner."""

    def __init__(self, title: str) -> None:
        self.title = title

    def click(self, point: Point, second: bool, shifted: bool) -> None:
        """`second` is the right button."""

    def _draw_on_panel(self, sheet: Draw2D, left: int, top: int, point: Point) -> None:
        raise NotImplementedError

    def draw(self, sheet: Draw2D, point: Point) -> None:
        left, top = corner_on(sheet)
        sheet.box(left, top, _WIDTH, _HEIGHT, _PANEL)
        sheet.text(self.title, left + 6, top + 2)
        self._draw_on_panel(sheet, left, top, point)
        sheet.box(left + int(point[0]) - 2, top + int(point[1]) - 2, 5, 5, (0, 0, 0, 255))
        sheet.box(left + int(point[0]) - 1, top + int(point[1]) - 1, 3, 3, WHITE)


class SignScreen(Screen):
    def __init__(self, player: PlayerView, cell: Cell, lines: Sequence[str]) -> None:
        super().__init__("Sign")
        self._player, self._cell, self._lines, self._row = player, cell, list(lines), 0

    def type(self, text: str) -> None:
        """A backspace takes a letter off, and a line break moves down."""
        for letter in text:
            line = self._lines[self._row]
            if letter == "\n":
                self._row = (self._row + 1) % SIGN_LINES
            elif letter == "\b" or letter.isprintable():
                self._lines[self._row] = line[:-1] if letter == "\b" else (line + letter)[:SIGN_WIDTH]
        self._player.write_sign(self._cell, self._lines)

    def _draw_on_panel(self, sheet: Draw2D, left: int, top: int, point: Point) -> None:
        sheet.box(left + 26, top + 44, _WIDTH - 52, 16 + _LINE * SIGN_LINES, (150, 116, 66, 255))
        for row, line in enumerate(self._lines):
            sheet.text(line + "_" * (row == self._row), left + _WIDTH / 2, top + 51 + _LINE * row, align=0.5)
        sheet.text("Enter: next line    Esc: done", left + _WIDTH / 2, top + 130, align=0.5)


class ActionScreen(Screen):
    """The second button turns the page."""

    def __init__(self, possible: Callable[[], dict[str, Any]], choose: Callable[[Any], None]) -> None:
        super().__init__("Actions")
        self._possible, self._choose, self._first = possible, choose, 0

    @staticmethod
    def _under(point: Point) -> int | None:
        column, row = int(point[0] * _COLUMNS // _WIDTH), int((point[1] - 16) // _LINE)
        return column * _ROWS + row if 0 <= column < _COLUMNS and 0 <= row < _ROWS else None

    def click(self, point: Point, second: bool, shifted: bool) -> None:
        actions, place = list(self._possible().values()), self._under(point)
        if second:
            self._first += _ROWS * _COLUMNS
        elif place is not None and self._first + place < len(actions):
            self._choose(actions[self._first + place])

    def _draw_on_panel(self, sheet: Draw2D, left: int, top: int, point: Point) -> None:
        names = list(self._possible())
        self._first *= self._first < len(names)
        for place, name in enumerate(names[self._first :][: _ROWS * _COLUMNS]):
            x, y = left + 4 + place // _ROWS * _WIDTH // _COLUMNS, top + 16 + place % _ROWS * _LINE
            sheet.text(name.replace("_", " "), x, y, colour=CURSOR if place == self._under(point) else WHITE)
        hint = "None is possible yet" if not names else "Right click: more" * (len(names) > _ROWS * _COLUMNS)
        sheet.text(hint, left + _WIDTH - 6, top + 2, align=1)
