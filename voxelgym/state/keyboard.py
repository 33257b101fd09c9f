"""The layout of a "keyboard" action in `Shard.actions`: a row of whole numbers, none negative. Zeros are the no-op."""

from enum import IntEnum

MAX_TURN = 180  # degrees in one step, about each axis
TURN_UNITS = 2**23  # in a degree. MAX_TURN of them fit in 31 bits


class Key(IntEnum):
    """The columns of a row. Those before CRAFT are MineRL's keys, and are 0 or 1."""

    ATTACK = 0
    BACK = 1
    FORWARD = 2
    JUMP = 3
    LEFT = 4
    RIGHT = 5
    SNEAK = 6
    SPRINT = 7
    USE = 8
    DROP = 9
    INVENTORY = 10  # does nothing
    HOTBAR = 11  # and the next 8, one for each slot
    ESCAPE = 20  # this and the next two do nothing
    PICK_ITEM = 21
    SWAP_HANDS = 22
    CRAFT = 23  # a choice of item; and the next 6, in the order of `Verb`
    AMOUNT = 30
    MESSAGE = 31
    TURN_DOWN = 32  # the camera's turn in TURN_UNITS, as its positive parts and then its negative parts
    TURN_RIGHT = 33
    TURN_UP = 34
    TURN_LEFT = 35


KEYBOARD_COLUMNS = Key.TURN_LEFT + 1
