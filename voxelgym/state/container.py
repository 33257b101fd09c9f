"""What a block holds beyond its data value."""

from collections.abc import Sequence
from typing import Annotated

from voxelgym.jit import Array, Struct, f64, i32, i64, struct, u8, u32
from voxelgym.state.entity import Stack

CHEST_SLOTS = 27
INPUT, FUEL, OUTPUT = 0, 1, 2  # a furnace's slots
SIGN_LINES, SIGN_WIDTH = 4, 15


@struct
class Container(Struct):
    """The record of a chest, a furnace, a sign or a redstone torch."""

    x: i32
    y: i32
    z: i32
    behaviour: u8
    burn_ticks: i32  # left of the fuel that is alight
    cook_ticks: i32  # spent on the item that is smelting
    xp: f64  # earned by smelting, and not yet taken
    history: i64  # a torch: bit n is set if it went off n ticks before `last_tick`
    last_tick: i64
    slots: Annotated[Array[Stack], CHEST_SLOTS]
    text: Annotated[Array[u32], SIGN_LINES * SIGN_WIDTH]  # code points; 0 pads a line


def sign_lines(sign: Container) -> tuple[str, ...]:
    text = "".join(chr(sign.text[place]) for place in range(len(sign.text)))
    return tuple(text[start : start + SIGN_WIDTH].rstrip("\0") for start in range(0, len(text), SIGN_WIDTH))


def set_sign(sign: Container, lines: Sequence[str]) -> None:
    for place, letter in enumerate("".join(line.ljust(SIGN_WIDTH, "\0") for line in lines).ljust(len(sign.text), "\0")):
        sign.text[place] = ord(letter)
