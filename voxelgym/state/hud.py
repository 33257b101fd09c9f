"""The structs of the heads-up display (HUD) that `hud=True` draws. sensors/camera/hud_layout.py fills them."""

from enum import IntEnum

from voxelgym.jit import Struct, f64, i32, table
from voxelgym.state.entity import HOTBAR_SLOTS

METER_VALUES = 21  # a meter shows 0 to 20 half icons
MAX_COUNT, MAX_LEVEL = 64, 99  # the largest numbers that are shown


class HudSprite(IntEnum):
    """Where each run of sprites starts in Shard.hud_sprites."""

    EXPERIENCE_BAR = 0  # empty, and then full
    WEAR_BAR = 2  # likewise
    HOTBAR = 4  # by the selected slot
    HEALTH = HOTBAR + HOTBAR_SLOTS  # this and the next three are by value
    FOOD = HEALTH + METER_VALUES
    ARMOUR = FOOD + METER_VALUES
    AIR = ARMOUR + METER_VALUES
    COUNT = AIR + METER_VALUES  # by the size of a stack
    LEVEL = COUNT + MAX_COUNT + 1  # by the level of experience
    DRAGON_BAR = LEVEL + MAX_LEVEL + 1  # empty, and then full
    ICON = DRAGON_BAR + 2  # by ItemDef.texture


@table
class Sprite(Struct):
    """A picture, and its place on the frame in UI units. That of a stack is its place in the hotbar's first slot."""

    start: i32  # the index of its first texel in Shard.hud_texels
    width: i32
    height: i32
    left: i32
    top: i32


@table
class HudLayout(Struct):
    """The HUD's scale for one size of image, and the projection that its hand is drawn with."""

    unit: i32  # pixels in a UI unit
    slot: i32  # UI units from one slot of the hotbar to the next
    focal_length: f64  # in pixels, as is the principal point
    centre_x: f64
    centre_y: f64
