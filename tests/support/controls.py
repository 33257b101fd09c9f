"""Works the controls of a seat in `voxelgym play`."""

import numpy as np


def tap(seat, control):
    seat.press(control)
    seat.release(control)


def click(seat, *slots, button="attack"):
    for slot in slots:
        seat.pointer = np.add(seat.screen.slot_positions[slot], 10.0)
        tap(seat, button)
