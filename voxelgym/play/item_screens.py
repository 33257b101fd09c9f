"""The GUI screens with item slots: the inventory with its crafting grid, a crafting table, a chest and a furnace.

A stack stays in its slot until it is moved to another, and a crafting grid only names items, so closing a screen loses
nothing.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from voxelgym.batch.container_view import ContainerView
from voxelgym.batch.coordinates import Cell
from voxelgym.batch.player_view import PlayerView, Slot
from voxelgym.content.art.hud import WHITE
from voxelgym.play.screens import HIGHLIGHT_COLOUR, SLOT_COLOUR, Point, Screen
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.hud import draw_stack
from voxelgym.sensors.camera.hud_layout import SLOT
from voxelgym.sim.blocks.furnace import COOK_TICKS
from voxelgym.state.container import CHEST_SLOTS, FUEL, INPUT, OUTPUT
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.state.task import ARMOUR_SLOTS, INVENTORY_SLOTS

Stack = tuple[str, int, int] | None  # item, count and wear
RESULT = "result"  # the key of the crafting output's slot
_LEFT, _TOP, _INVENTORY_TOP = 6, 16, 84
_FIRE_COLOUR = 250, 150, 40, 255


def _grid_position(index: int, top: int) -> tuple[int, int]:
    """Return the position of a slot in a grid as wide as the hotbar."""
    return _LEFT + SLOT * (index % HOTBAR_SLOTS), top + SLOT * (index // HOTBAR_SLOTS)


class ItemScreen(Screen):
    """A screen with the player's inventory, to which subclasses add slots.

    A slot's key is an int for the player's own, (row, column) in a crafting grid, or (cell, index) in a container.
    """

    def __init__(self, title: str, player: PlayerView) -> None:
        super().__init__(title)
        self._player = player
        self._selected: Slot | None = None
        self.slot_positions: dict[Any, tuple[int, int]] = {  # by slot, from the panel's corner
            slot: _grid_position(slot - HOTBAR_SLOTS, _INVENTORY_TOP)
            if slot >= HOTBAR_SLOTS
            else _grid_position(slot, 148)
            for slot in range(INVENTORY_SLOTS)
        }

    def _stack(self, slot: Any) -> Stack:
        return self._player.slots[slot]

    def _slot_at(self, point: Point) -> Any:
        inside = (
            slot
            for slot, (x, y) in self.slot_positions.items()
            if 0 <= point[0] - x < SLOT and 0 <= point[1] - y < SLOT
        )
        return next(inside, None)

    def click(self, point: Point, right_button: bool, shifted: bool) -> None:
        """Select a stack, or move the selected one: all of it, or one item on a right click. Shift quick-moves."""
        slot = self._slot_at(point)
        if slot is None or slot == self._selected:
            self._selected = None
        else:
            self._click_slot(slot, right_button, shifted)

    def _click_slot(self, slot: Any, right_button: bool, shifted: bool) -> None:
        if shifted:
            self._quick_move(slot)
        elif self._selected is None:
            self._selected = slot if self._stack(slot) else None
        else:
            self._player.move(self._selected, slot, 1 if right_button else None)
            self._selected = self._selected if right_button and self._stack(self._selected) else None

    def _quick_move_targets(self, slot: Any) -> Sequence[Any]:
        """Return the slots that a shift-click may move this slot's stack to."""
        if slot not in range(INVENTORY_SLOTS):
            return range(INVENTORY_SLOTS)
        armour = [
            index for index in range(INVENTORY_SLOTS, INVENTORY_SLOTS + ARMOUR_SLOTS) if index in self.slot_positions
        ]
        return [*armour, *(range(HOTBAR_SLOTS, INVENTORY_SLOTS) if slot < HOTBAR_SLOTS else range(HOTBAR_SLOTS))]

    def _quick_move(self, slot: Any) -> None:
        """Move a stack as a shift-click does: onto stacks of the same item first, then into an empty slot."""
        for target in sorted(self._quick_move_targets(slot), key=lambda target: self._stack(target) is None):
            stack, existing = self._stack(slot), self._stack(target)
            if stack and (existing is None or existing[0] == stack[0]):
                self._player.move(slot, target)

    def _draw_on_panel(self, canvas: Draw2D, left: int, top: int, point: Point) -> None:
        for slot, (x, y) in self.slot_positions.items():
            canvas.box(
                left + x + 1,
                top + y + 1,
                SLOT - 2,
                SLOT - 2,
                HIGHLIGHT_COLOUR if slot == self._selected else SLOT_COLOUR,
            )
            draw_stack(canvas, self._player._content, self._stack(slot), left + x, top + y)
        if (slot := self._slot_at(point)) is not None and (stack := self._stack(slot)):
            canvas.text(stack[0].replace("_", " "), left + _LEFT + SLOT * HOTBAR_SLOTS, top + 2, align=1)


class CraftingScreen(ItemScreen):
    """A crafting grid of `side` by `side`. With 2 it is the inventory screen, and has the armour slots too."""

    def __init__(self, player: PlayerView, side: int) -> None:
        super().__init__("Inventory" if side == 2 else "Crafting", player)
        self._grid: list[list[str | None]] = [[None] * side for _ in range(side)]
        top = _TOP + SLOT * (3 - side) // 2
        self.slot_positions |= {
            (row, col): (130 + SLOT * (col - side), top + SLOT * row) for row in range(side) for col in range(side)
        }
        self.slot_positions[RESULT] = 156, _TOP + SLOT
        for index in range(ARMOUR_SLOTS * (side == 2)):
            self.slot_positions[INVENTORY_SLOTS + index] = _LEFT + SLOT * (index % 2), top + SLOT * (index // 2)

    def _stack(self, slot: Any) -> Stack:
        if slot == RESULT:
            made = self._player.match_recipe(self._grid) if self._has_ingredients() else None
            return made and (*made, 0)
        if isinstance(slot, tuple):
            return (item, 1, 0) if (item := self._grid[slot[0]][slot[1]]) else None
        return super()._stack(slot)

    def _has_ingredients(self) -> bool:
        """Return whether the grid names any items, and the player has enough of each."""
        needed = Counter(item for row in self._grid for item in row if item)
        return bool(needed) and all(self._player.count(item) >= count for item, count in needed.items())

    def _click_slot(self, slot: Any, right_button: bool, shifted: bool) -> None:
        if slot == RESULT:
            self._craft(64 if shifted else 1)
        elif isinstance(slot, tuple):
            stack, cells = None if self._selected is None else self._stack(self._selected), self._grid[slot[0]]
            cells[slot[1]] = stack[0] if stack and stack[0] != cells[slot[1]] else None
        elif any(map(any, self._grid)) and self._stack(slot) and not shifted:
            self._selected = slot
        else:
            super()._click_slot(slot, right_button, shifted)

    def _craft(self, times: int) -> None:
        for _ in range(times):
            if self._stack(RESULT):
                self._player.craft(self._grid)
                self._selected = None
        if not self._has_ingredients():
            self._grid = [[None] * len(row) for row in self._grid]

    def _draw_on_panel(self, canvas: Draw2D, left: int, top: int, point: Point) -> None:
        canvas.text(">", left + 143, top + _TOP + SLOT + 3, align=0.5)
        if INVENTORY_SLOTS in self.slot_positions:
            canvas.text("Armour", left + _LEFT + SLOT, top + _TOP + 5 * SLOT // 2, align=0.5)
        super()._draw_on_panel(canvas, left, top, point)


class ContainerScreen(ItemScreen):
    """The screen of the chest or furnace at `cell`."""

    def __init__(self, player: PlayerView, cell: Cell, container: ContainerView) -> None:
        super().__init__(container.kind.title(), player)
        self._container, self._cell, self._is_furnace = container, cell, container.kind == "furnace"
        furnace = {INPUT: (60, _TOP), FUEL: (60, _TOP + 2 * SLOT), OUTPUT: (116, _TOP + SLOT)}
        positions = furnace if self._is_furnace else {slot: _grid_position(slot, _TOP) for slot in range(CHEST_SLOTS)}
        self._container_slots = [(cell, slot) for slot in positions]
        self.slot_positions |= zip(self._container_slots, positions.values(), strict=True)

    def _stack(self, slot: Any) -> Stack:
        return self._container.slots[slot[1]] if isinstance(slot, tuple) else super()._stack(slot)

    def _quick_move_targets(self, slot: Any) -> Sequence[Any]:
        return range(INVENTORY_SLOTS) if isinstance(slot, tuple) else self._container_slots

    def _draw_on_panel(self, canvas: Draw2D, left: int, top: int, point: Point) -> None:
        if self._is_furnace:
            middle = top + _TOP + SLOT
            canvas.box(left + 64, middle + 4, 12, 12, _FIRE_COLOUR if self._container.burn_ticks else SLOT_COLOUR)
            canvas.box(left + 86, middle + 8, 24, 4, SLOT_COLOUR)
            canvas.box(left + 86, middle + 8, 24 * self._container.cook_ticks // COOK_TICKS, 4, WHITE)
        super()._draw_on_panel(canvas, left, top, point)
