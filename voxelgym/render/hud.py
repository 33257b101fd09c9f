"""The heads-up display (HUD): the crosshair, the hotbar, and the meters of health, food, armour, air and experience."""

import functools
import math

import numpy as np

from voxelgym.batch.player_view import PlayerView
from voxelgym.content.art.hud_icons import hud_icon
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import lookup
from voxelgym.render.draw2d import WHITE, Draw2D
from voxelgym.sim.body.experience import points_in_level
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_AIR

SLOT = 20  # the side of a slot, in UI units
_GREEN, _SHADOW = (128, 240, 64, 255), (16, 16, 20, 150)


def draw_stack(canvas: Draw2D, content: ContentSet, stack: tuple[str, int, int] | None, x: int, y: int) -> None:
    """Draw an item's icon, count and durability bar in the slot whose top left corner is at (x, y).

    `stack` is the item's name, count and wear, or None for an empty slot.
    """
    if stack:
        name, count, wear = stack
        item_def = content.tables.items[lookup(content.Item, name)]
        canvas.sprite(content.texture_pictures[item_def.texture], x + 2, y + 2)
        canvas.text(str(count) if count > 1 else "", x + SLOT, y + 9, align=1)
        if wear:
            canvas.box(x + 3, y + 16, 14, 2, (0, 0, 0, 255))
            canvas.box(x + 3, y + 16, math.ceil(14 * (1 - wear / item_def.durability)), 1, _GREEN)


@functools.cache
def _hotbar(selected: int) -> np.ndarray:
    """Return the empty hotbar as an RGBA sprite, with one slot highlighted."""
    bar = np.full((SLOT + 2, HOTBAR_SLOTS * SLOT + 2, 4), (110, 110, 116, 210), np.uint8)
    bar[:, selected * SLOT : (selected + 1) * SLOT + 2] = WHITE
    for slot in range(HOTBAR_SLOTS):
        bar[2:-2, slot * SLOT + 2 : (slot + 1) * SLOT] = _SHADOW
    return bar


@functools.cache
def _meter(name: str, halves: int, from_right: bool) -> np.ndarray:
    """Return a row of ten icons as an RGBA sprite, with `halves` of its 20 half icons filled."""
    icons = [hud_icon(name, min(max(halves - 2 * index, 0), 2))[:, :8] for index in range(10)]
    meter = np.hstack([*icons, hud_icon(name, 0)[:, 8:]])
    return meter[:, ::-1] if from_right else meter


def _draw_experience(canvas: Draw2D, player: PlayerView, left: int, y: int) -> None:
    level, width = player.level, HOTBAR_SLOTS * SLOT + 2
    fraction = (player.xp - sum(map(points_in_level, range(level)))) / points_in_level(level)
    canvas.box(left, y, width, 3, _SHADOW)
    canvas.box(left, y, round(width * fraction), 3, _GREEN)
    canvas.text(str(level) if level else "", left + width / 2, y - 11, align=0.5, colour=_GREEN)


def draw_hud(canvas: Draw2D, player: PlayerView, crosshair: bool) -> None:
    """Draw a player's HUD. If the frame is too narrow for the hotbar, draw it on an enlarged copy and shrink that."""
    factor = math.ceil(_hotbar(0).shape[1] / canvas.width)
    if factor == 1:
        return _draw_full_size(canvas, player, crosshair)
    large = Draw2D(canvas.frame.repeat(factor, 0).repeat(factor, 1))
    _draw_full_size(large, player, crosshair)
    canvas.frame[...] = large.frame.reshape(canvas.height, factor, canvas.width, factor, 3).mean(axis=(1, 3))


def _draw_full_size(canvas: Draw2D, player: PlayerView, crosshair: bool) -> None:
    if crosshair:
        canvas.box(canvas.width // 2 - 4, canvas.height // 2, 9, 1, (255, 255, 255, 200))
        canvas.box(canvas.width // 2, canvas.height // 2 - 4, 1, 9, (255, 255, 255, 200))
    bar = _hotbar(player.selected)
    left, top = (canvas.width - bar.shape[1]) // 2, canvas.height - bar.shape[0] - 1
    canvas.sprite(bar, left, top)
    for slot, stack in enumerate(player.slots[:HOTBAR_SLOTS]):
        draw_stack(canvas, player._content, stack, left + 1 + slot * SLOT, top + 1)
    _draw_experience(canvas, player, left, top - 4)
    right = left + bar.shape[1] - 81
    canvas.sprite(_meter("heart", math.ceil(player.health), False), left, top - 13)
    canvas.sprite(_meter("food", player.food, True), right, top - 13)
    if player.armour:
        canvas.sprite(_meter("armour", player.armour, False), left, top - 22)
    if player.air < MAX_AIR:
        canvas.sprite(_meter("air", 2 * math.ceil(10 * max(player.air, 0) / MAX_AIR), True), right, top - 22)
