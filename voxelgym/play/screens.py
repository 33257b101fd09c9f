"""The screens that hold items: the inventory with its crafting grid, a crafting table, a chest and a furnace.

A stack stays in its slot until it is sent somewhere, and a grid only names items, so closing a screen loses nothing.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from voxelgym.batch.container_view import ContainerView
from voxelgym.batch.places import Cell
from voxelgym.batch.player_view import PlayerView, Slot
from voxelgym.play.panels import CURSOR, HOLLOW, Point, Screen
from voxelgym.render.draw2d import WHITE, Draw2D
from voxelgym.render.hud import SLOT, draw_stack
from voxelgym.sim.blocks.furnace import COOK_TICKS
from voxelgym.state.container import CHEST_SLOTS, FUEL, INPUT, OUTPUT
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.state.task import ARMOUR_SLOTS, INVENTORY_SLOTS

Stack = tuple[str, int, int] | None
RESULT = "result"
_LEFT, _TOP, _POCKETS_TOP = 6, 16, 84
_FIRE = 250, 150, 40, 255


def _in_rows(place: int, top: int) -> tuple[int, int]:
    return _LEFT + SLOT * (place % HOTBAR_SLOTS), top + SLOT * (place // HOTBAR_SLOTS)


class ItemScreen(Screen):
    def __init__(self, title: str, player: PlayerView) -> None:
        super().__init__(title)
        self._player = player
        self._chosen: Slot | None = None
        self.places: dict[Any, tuple[int, int]] = {  # of each slot, from the panel's corner
            slot: _in_rows(slot - HOTBAR_SLOTS, _POCKETS_TOP) if slot >= HOTBAR_SLOTS else _in_rows(slot, 148)
            for slot in range(INVENTORY_SLOTS)
        }

    def _stack(self, slot: Any) -> Stack:
        return self._player.slots[slot]

    def _under(self, point: Point) -> Any:
        inside = (slot for slot, (x, y) in self.places.items() if 0 <= point[0] - x < SLOT and 0 <= point[1] - y < SLOT)
        return next(inside, None)

    def click(self, point: Point, second: bool, shifted: bool) -> None:
        slot = self._under(point)
        if slot is None or slot == self._chosen:
            self._chosen = None
        else:
            self._click_slot(slot, second, shifted)

    def _click_slot(self, slot: Any, second: bool, shifted: bool) -> None:
        if shifted:
            self._send(slot)
        elif self._chosen is None:
            self._chosen = slot if self._stack(slot) else None
        else:
            self._player.move(self._chosen, slot, 1 if second else None)
            self._chosen = self._chosen if second and self._stack(self._chosen) else None

    def _far_side(self, slot: Any) -> Sequence[Any]:
        """Where a shifted click sends a stack."""
        if slot not in range(INVENTORY_SLOTS):
            return range(INVENTORY_SLOTS)
        worn = [place for place in range(INVENTORY_SLOTS, INVENTORY_SLOTS + ARMOUR_SLOTS) if place in self.places]
        return [*worn, *(range(HOTBAR_SLOTS, INVENTORY_SLOTS) if slot < HOTBAR_SLOTS else range(HOTBAR_SLOTS))]

    def _send(self, slot: Any) -> None:
        for target in sorted(self._far_side(slot), key=lambda target: self._stack(target) is None):
            stack, there = self._stack(slot), self._stack(target)
            if stack and (there is None or there[0] == stack[0]):
                self._player.move(slot, target)

    def _draw_on_panel(self, sheet: Draw2D, left: int, top: int, point: Point) -> None:
        for slot, (x, y) in self.places.items():
            sheet.box(left + x + 1, top + y + 1, SLOT - 2, SLOT - 2, CURSOR if slot == self._chosen else HOLLOW)
            draw_stack(sheet, self._stack(slot), left + x, top + y)
        if (slot := self._under(point)) is not None and (stack := self._stack(slot)):
            sheet.text(stack[0].replace("_", " "), left + _LEFT + SLOT * HOTBAR_SLOTS, top + 2, align=1)


class CraftingScreen(ItemScreen):
    """With a side of 2 it is the inventory, and has the armour too."""

    def __init__(self, player: PlayerView, side: int) -> None:
        super().__init__("Inventory" if side == 2 else "Crafting", player)
        self._grid: list[list[str | None]] = [[None] * side for _ in range(side)]
        top = _TOP + SLOT * (3 - side) // 2
        self.places |= {
            (row, col): (130 + SLOT * (col - side), top + SLOT * row) for row in range(side) for col in range(side)
        }
        self.places[RESULT] = 156, _TOP + SLOT
        for place in range(ARMOUR_SLOTS * (side == 2)):
            self.places[INVENTORY_SLOTS + place] = _LEFT + SLOT * (place % 2), top + SLOT * (place // 2)

    def _stack(self, slot: Any) -> Stack:
        if slot == RESULT:
            made = self._player.match_recipe(self._grid) if self._is_covered() else None
            return made and (*made, 0)
        if isinstance(slot, tuple):
            return (item, 1, 0) if (item := self._grid[slot[0]][slot[1]]) else None
        return super()._stack(slot)

    def _is_covered(self) -> bool:
        needed = Counter(item for row in self._grid for item in row if item)
        return bool(needed) and all(self._player.count(item) >= count for item, count in needed.items())

    def _click_slot(self, slot: Any, second: bool, shifted: bool) -> None:
        if slot == RESULT:
            self._craft(64 if shifted else 1)
        elif isinstance(slot, tuple):
            stack, cells = None if self._chosen is None else self._stack(self._chosen), self._grid[slot[0]]
            cells[slot[1]] = stack[0] if stack and stack[0] != cells[slot[1]] else None
        elif any(map(any, self._grid)) and self._stack(slot) and not shifted:
            self._chosen = slot
        else:
            super()._click_slot(slot, second, shifted)

    def _craft(self, times: int) -> None:
        for _ in range(times):
            if self._stack(RESULT):
                self._player.craft(self._grid)
                self._chosen = None
        if not self._is_covered():
            self._grid = [[None] * len(row) for row in self._grid]

    def _draw_on_panel(self, sheet: Draw2D, left: int, top: int, point: Point) -> None:
        sheet.text(">", left + 143, top + _TOP + SLOT + 3, align=0.5)
        if INVENTORY_SLOTS in self.places:
            sheet.text("Armour", left + _LEFT + SLOT, top + _TOP + 5 * SLOT // 2, align=0.5)
        super()._draw_on_panel(sheet, left, top, point)


class ContainerScreen(ItemScreen):
    def __init__(self, player: PlayerView, cell: Cell, container: ContainerView) -> None:
        super().__init__(container.kind.title(), player)
        self._container, self._cell, self._is_furnace = container, cell, container.kind == "furnace"
        furnace = {INPUT: (60, _TOP), FUEL: (60, _TOP + 2 * SLOT), OUTPUT: (116, _TOP + SLOT)}
        spots = furnace if self._is_furnace else {slot: _in_rows(slot, _TOP) for slot in range(CHEST_SLOTS)}
        self._own = [(cell, slot) for slot in spots]
        self.places |= zip(self._own, spots.values(), strict=True)

    def _stack(self, slot: Any) -> Stack:
        return self._container.slots[slot[1]] if isinstance(slot, tuple) else super()._stack(slot)

    def _far_side(self, slot: Any) -> Sequence[Any]:
        return range(INVENTORY_SLOTS) if isinstance(slot, tuple) else self._own

    def _draw_on_panel(self, sheet: Draw2D, left: int, top: int, point: Point) -> None:
        if self._is_furnace:
            middle = top + _TOP + SLOT
            sheet.box(left + 64, middle + 4, 12, 12, _FIRE if self._container.burn_ticks else HOLLOW)
            sheet.box(left + 86, middle + 8, 24, 4, HOLLOW)
            sheet.box(left + 86, middle + 8, 24 * self._container.cook_ticks // COOK_TICKS, 4, WHITE)
        super()._draw_on_panel(sheet, left, top, point)
