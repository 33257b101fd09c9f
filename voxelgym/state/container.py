"""Containers (block entities): the state that a chest, furnace, sign or redstone torch has beyond its data value."""

from collections.abc import Sequence
from typing import Annotated

from voxelgym.jit import Array, Struct, f64, i32, i64, struct, u8, u32
from voxelgym.state.entity import Stack

CHEST_SLOTS = 27
INPUT, FUEL, OUTPUT = 0, 1, 2  # a furnace's slots
SIGN_LINES, SIGN_WIDTH = 4, 15  # lines on a sign, and characters in a line


@struct
class Container(Struct):
    """The block entity of a chest, a furnace, a sign or a redstone torch."""

    x: i32  # the block's position
    y: i32
    z: i32
    behaviour: u8  # the block's Behaviour, which says which of the fields below apply
    burn_ticks: i32  # furnace: ticks left of the fuel that is burning
    cook_ticks: i32  # furnace: ticks spent on the item that is smelting
    xp: f64  # furnace: experience earned by smelting and not yet collected
    history: i64  # redstone torch: bit n is set if it switched off n ticks before `last_tick`
    last_tick: i64  # redstone torch: the tick on which `history` was last updated
    slots: Annotated[Array[Stack], CHEST_SLOTS]  # a chest uses all; a furnace uses INPUT, FUEL and OUTPUT
    text: Annotated[Array[u32], SIGN_LINES * SIGN_WIDTH]  # sign: code points by line; 0 pads a line


def sign_lines(sign: Container) -> tuple[str, ...]:
    """Return a sign's SIGN_LINES lines of text, without their padding."""
    text = "".join(chr(sign.text[place]) for place in range(len(sign.text)))
    return tuple(text[start : start + SIGN_WIDTH].rstrip("\0") for start in range(0, len(text), SIGN_WIDTH))


def set_sign(sign: Container, lines: Sequence[str]) -> None:
    """Write a sign's text. The caller checks that it has at most SIGN_LINES lines of SIGN_WIDTH characters."""
    for place, letter in enumerate("".join(line.ljust(SIGN_WIDTH, "\0") for line in lines).ljust(len(sign.text), "\0")):
        sign.text[place] = ord(letter)
