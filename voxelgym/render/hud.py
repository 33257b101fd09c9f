"""The heads-up display (HUD) of videos and the game window: the crosshair, the hotbar, meters and the dragon's health.

It has the sprites and the places of the HUD of observations, in sensors/camera/hud_layout.py, but smoother text.
"""

import math

from voxelgym.batch.player_view import PlayerView
from voxelgym.content.art.hud import BLACK, DRAGON_BAR_COLOURS, GREEN, SHADOW
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import lookup
from voxelgym.render.dragon_shot import dragon_near
from voxelgym.render.draw2d import Draw2D
from voxelgym.sensors.camera.hud_layout import SLOT, HudPlaces
from voxelgym.sim.body.experience import points_in_level
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_AIR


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
            canvas.box(x + 3, y + 16, 14, 2, BLACK)
            canvas.box(x + 3, y + 16, math.ceil(14 * (1 - wear / item_def.durability)), 1, GREEN)


def _draw_experience(canvas: Draw2D, player: PlayerView, places: HudPlaces) -> None:
    level, (left, top, width, height) = player.level, places.experience_bar
    fraction = (player.xp - sum(map(points_in_level, range(level)))) / points_in_level(level)
    canvas.box(left, top, width, height, SHADOW)
    canvas.box(left, top, round(width * fraction), height, GREEN)
    canvas.text(str(level) if level else "", left + width / 2, top - 11, align=0.5, colour=GREEN)


def _draw_dragon_bar(canvas: Draw2D, player: PlayerView, places: HudPlaces) -> None:
    world = player._world
    if (dragon := dragon_near(world, player._number)) is not None:
        (left, top, width, height), share = places.dragon_bar, dragon.health / world.content.kinds[dragon.kind].health
        for colour, part in zip(DRAGON_BAR_COLOURS, (1.0, min(max(share, 0.0), 1.0)), strict=True):
            canvas.box(left, top, math.ceil(width * part), height, colour)


def draw_hud(canvas: Draw2D, player: PlayerView, crosshair: bool) -> None:
    """Draw a player's HUD. If the frame is too narrow for the hotbar, draw it on an enlarged copy and shrink that."""
    factor = math.ceil(HudPlaces.full_size(canvas.height, canvas.width).width / canvas.width)
    if factor == 1:
        return _draw_full_size(canvas, player, crosshair)
    large = Draw2D(canvas.frame.repeat(factor, 0).repeat(factor, 1))
    _draw_full_size(large, player, crosshair)
    canvas.frame[...] = large.frame.reshape(canvas.height, factor, canvas.width, factor, 3).mean(axis=(1, 3))


def _draw_full_size(canvas: Draw2D, player: PlayerView, crosshair: bool) -> None:
    if crosshair:
        canvas.box(canvas.width // 2 - 4, canvas.height // 2, 9, 1, (255, 255, 255, 200))
        canvas.box(canvas.width // 2, canvas.height // 2 - 4, 1, 9, (255, 255, 255, 200))
    places = HudPlaces.full_size(canvas.height, canvas.width)
    canvas.sprite(*places.hotbar(player.selected))
    for slot, stack in enumerate(player.slots[:HOTBAR_SLOTS]):
        draw_stack(canvas, player._content, stack, places.left + 1 + slot * SLOT, places.top + 1)
    _draw_experience(canvas, player, places)
    _draw_dragon_bar(canvas, player, places)
    canvas.sprite(*places.meter("heart", math.ceil(player.health)))
    canvas.sprite(*places.meter("food", player.food))
    if player.armour:
        canvas.sprite(*places.meter("armour", player.armour))
    if player.air < MAX_AIR:
        canvas.sprite(*places.meter("air", 2 * math.ceil(10 * max(player.air, 0) / MAX_AIR)))
