"""The kernel of `hud=True`: draws the hand, the hotbar, the meters and the dragon's health over a finished `rgb` frame.

It only chooses among sprites, which hud_layout.py has drawn and placed for the size of the image.
"""

import math

from voxelgym.jit import Pool, barrier, lanes, optional, rare_rule, rule, teams, u8
from voxelgym.sensors.camera.dimension_poses import dragon_in
from voxelgym.sensors.camera.hand import draw_hand
from voxelgym.sim.body.armour import armour_points
from voxelgym.sim.body.experience import points_in_level
from voxelgym.sim.entities.pool import NO_SLOT
from voxelgym.sim.world.dimensions import has_dimensions, origin_at
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_AIR, Stack
from voxelgym.state.hud import MAX_COUNT, MAX_LEVEL, METER_VALUES, HudSprite
from voxelgym.state.shard import CameraFrame, Shard, agent_of
from voxelgym.state.world import World


@rule
def _blend(rgb: Pool[u8], at: int, texel: int) -> None:
    """Blend a texel over the pixel whose red byte is at an index."""
    alpha = texel >> 24
    for channel in range(3):
        mixed = (texel >> 16 - 8 * channel & 255) * alpha + rgb[at + channel] * (255 - alpha)
        rgb[at + channel] = (mixed + 128) * 257 >> 16  # divided by 255, and rounded


@rare_rule
def _draw_columns(shard: Shard, view: CameraFrame, number: int, slot: int, columns: int) -> None:
    """Draw the first `columns` of a sprite, moved `slot` slots to the right. The whole team must call this."""
    sprite, unit, width = shard.hud_sprites[number], shard.hud_layout[0].unit, shard.sensors.image_width
    corner = view.first_pixel + unit * (sprite.top * width + sprite.left + slot * shard.hud_layout[0].slot)
    rgb, texels, shown = shard.rgb, shard.hud_texels, min(columns, sprite.width)
    for row in range(unit * sprite.height):
        first = sprite.start + row // unit * sprite.width
        for column in range(unit):
            for x in lanes(shown):
                _blend(rgb, 3 * (corner + row * width + unit * x + column), texels[first + x])
    barrier()


@rule
def _draw(shard: Shard, view: CameraFrame, number: int, slot: int) -> None:
    _draw_columns(shard, view, number, slot, shard.hud_sprites[number].width)


@rule
def _draw_stack(shard: Shard, w: World, view: CameraFrame, stack: Stack, slot: int) -> None:
    item = w.content.items[stack.item]
    _draw(shard, view, HudSprite.ICON + item.texture, slot)
    _draw(shard, view, HudSprite.COUNT + min(stack.count, MAX_COUNT), slot)
    if stack.wear > 0 and item.durability > 0:
        left = shard.hud_sprites[HudSprite.WEAR_BAR].width * (1.0 - stack.wear / item.durability)
        _draw(shard, view, HudSprite.WEAR_BAR, slot)
        _draw_columns(shard, view, HudSprite.WEAR_BAR + 1, slot, math.ceil(left))


@rule
def _draw_meter(shard: Shard, view: CameraFrame, meter: int, halves: int) -> None:
    _draw(shard, view, meter + min(max(halves, 0), METER_VALUES - 1), 0)


@rule
def _draw_meters(shard: Shard, w: World, view: CameraFrame) -> None:
    """Draw health and food, armour if any is worn, and air if any has been used."""
    player, body = w.players[view.player], w.entities[view.player]
    _draw_meter(shard, view, HudSprite.HEALTH, math.ceil(body.health))
    _draw_meter(shard, view, HudSprite.FOOD, player.food)
    if armour_points(w, player) > 0:
        _draw_meter(shard, view, HudSprite.ARMOUR, armour_points(w, player))
    if body.air < MAX_AIR:
        _draw_meter(shard, view, HudSprite.AIR, 2 * math.ceil(10.0 * body.air / MAX_AIR))


@rule
def _draw_experience(shard: Shard, view: CameraFrame, points: int) -> None:
    level = 0
    while points >= points_in_level(level):
        points, level = points - points_in_level(level), level + 1
    filled = shard.hud_sprites[HudSprite.EXPERIENCE_BAR].width * points / points_in_level(level)
    _draw(shard, view, HudSprite.EXPERIENCE_BAR, 0)
    _draw_columns(shard, view, HudSprite.EXPERIENCE_BAR + 1, 0, int(filled + 0.5))
    _draw(shard, view, HudSprite.LEVEL + min(level, MAX_LEVEL), 0)


@optional
@rule
def _draw_dragon_bar(shard: Shard, w: World, view: CameraFrame) -> None:
    """Draw the health of the dragon, if it is in the viewer's dimension."""
    index = dragon_in(w)
    if index != NO_SLOT and origin_at(w.entities[index].x) == origin_at(view.eye.x):
        share = max(w.entities[index].health, 0.0) / w.content.kinds[w.entities[index].kind].health
        filled = math.ceil(shard.hud_sprites[HudSprite.DRAGON_BAR].width * share)
        _draw(shard, view, HudSprite.DRAGON_BAR, 0)
        _draw_columns(shard, view, HudSprite.DRAGON_BAR + 1, 0, filled)


@rule
def draw_huds(shard: Shard) -> None:
    """Kernel: draw each agent's HUD over its frame. A dead player has no hand."""
    for offset in teams(shard.count * shard.players):
        world, index, agent = agent_of(shard, offset)
        if not shard.active[world]:
            continue
        w, view = shard.worlds[world], shard.views[agent]
        player = w.players[index]
        if w.entities[index].health > 0.0:
            draw_hand(shard, w, view)
        _draw(shard, view, HudSprite.HOTBAR + player.selected, 0)
        for slot in range(HOTBAR_SLOTS):
            if player.slots[slot].count > 0:
                _draw_stack(shard, w, view, player.slots[slot], slot)
        _draw_meters(shard, w, view)
        _draw_experience(shard, view, player.xp)
        if has_dimensions(w):
            _draw_dragon_bar(shard, w, view)
