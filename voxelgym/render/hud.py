"""The heads-up display: the crosshair, the hotbar and the body's meters."""

import functools
import math

import numpy as np

from voxelgym.batch.player_view import PlayerView
from voxelgym.content.art.atlas import texture_pictures
from voxelgym.content.art.hud_icons import badge
from voxelgym.content.ids import Item, lookup
from voxelgym.content.packing import content
from voxelgym.render.draw2d import WHITE, Draw2D
from voxelgym.sim.body.experience import points_in_level
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_AIR

SLOT = 20  # the side of a slot, in units
_GREEN, _SHADOW = (128, 240, 64, 255), (16, 16, 20, 150)


def draw_stack(sheet: Draw2D, stack: tuple[str, int, int] | None, x: int, y: int) -> None:
    """In the slot whose corner is at (x, y)."""
    if stack:
        name, count, wear = stack
        row = content().items[lookup(Item, name)]
        sheet.sprite(texture_pictures()[row.texture], x + 2, y + 2)
        sheet.text(str(count) if count > 1 else "", x + SLOT, y + 9, align=1)
        if wear:
            sheet.box(x + 3, y + 16, 14, 2, (0, 0, 0, 255))
            sheet.box(x + 3, y + 16, math.ceil(14 * (1 - wear / row.durability)), 1, _GREEN)


@functools.cache
def _hotbar(selected: int) -> np.ndarray:
    bar = np.full((SLOT + 2, HOTBAR_SLOTS * SLOT + 2, 4), (110, 110, 116, 210), np.uint8)
    bar[:, selected * SLOT : (selected + 1) * SLOT + 2] = WHITE
    for slot in range(HOTBAR_SLOTS):
        bar[2:-2, slot * SLOT + 2 : (slot + 1) * SLOT] = _SHADOW
    return bar


@functools.cache
def _meter(name: str, halves: int, from_right: bool) -> np.ndarray:
    badges = [badge(name, min(max(halves - 2 * place, 0), 2))[:, :8] for place in range(10)]
    meter = np.hstack([*badges, badge(name, 0)[:, 8:]])
    return meter[:, ::-1] if from_right else meter


def _draw_experience(sheet: Draw2D, player: PlayerView, left: int, y: int) -> None:
    level, width = player.level, HOTBAR_SLOTS * SLOT + 2
    share = (player.xp - sum(map(points_in_level, range(level)))) / points_in_level(level)
    sheet.box(left, y, width, 3, _SHADOW)
    sheet.box(left, y, round(width * share), 3, _GREEN)
    sheet.text(str(level) if level else "", left + width / 2, y - 11, align=0.5, colour=_GREEN)


def draw_hud(sheet: Draw2D, player: PlayerView, crosshair: bool) -> None:
    """On a frame that is too narrow for it, it is shrunk."""
    factor = math.ceil(_hotbar(0).shape[1] / sheet.width)
    if factor == 1:
        return _draw_whole(sheet, player, crosshair)
    large = Draw2D(sheet.frame.repeat(factor, 0).repeat(factor, 1))
    _draw_whole(large, player, crosshair)
    sheet.frame[...] = large.frame.reshape(sheet.height, factor, sheet.width, factor, 3).mean(axis=(1, 3))


def _draw_whole(sheet: Draw2D, player: PlayerView, crosshair: bool) -> None:
    if crosshair:
        sheet.box(sheet.width // 2 - 4, sheet.height // 2, 9, 1, (255, 255, 255, 200))
        sheet.box(sheet.width // 2, sheet.height // 2 - 4, 1, 9, (255, 255, 255, 200))
    bar = _hotbar(player.selected)
    left, top = (sheet.width - bar.shape[1]) // 2, sheet.height - bar.shape[0] - 1
    sheet.sprite(bar, left, top)
    for slot, stack in enumerate(player.slots[:HOTBAR_SLOTS]):
        draw_stack(sheet, stack, left + 1 + slot * SLOT, top + 1)
    _draw_experience(sheet, player, left, top - 4)
    right = left + bar.shape[1] - 81
    sheet.sprite(_meter("heart", math.ceil(player.health), False), left, top - 13)
    sheet.sprite(_meter("food", player.food, True), right, top - 13)
    if player.armour:
        sheet.sprite(_meter("armour", player.armour, False), left, top - 22)
    if player.air < MAX_AIR:
        sheet.sprite(_meter("air", 2 * math.ceil(10 * max(player.air, 0) / MAX_AIR), True), right, top - 22)
