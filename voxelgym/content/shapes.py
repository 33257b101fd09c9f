"""What each form of block is like, for each data value. Data values mean what they do in Minecraft's own saves."""

from collections.abc import Callable
from dataclasses import dataclass

from voxelgym.content.tables import CANNOT_PLACE, Face, Form

Box = tuple[int, int, int, int, int, int]  # x0, y0, z0, x1, y1, z1 in sixteenths

_FULL: Box = (0, 0, 0, 16, 16, 16)
_SLAB: Box = (0, 0, 0, 16, 8, 16)
_FILM: Box = (0, 0, 0, 16, 1, 16)
_FACING = {2: Face.NORTH, 3: Face.SOUTH, 4: Face.WEST, 5: Face.EAST}
_MOUNT = {1: Face.WEST, 2: Face.EAST, 3: Face.NORTH, 4: Face.SOUTH}  # any other value stands on the floor
_BY_YAW = (Face.SOUTH, Face.WEST, Face.NORTH, Face.EAST)


@dataclass(frozen=True)
class State:
    boxes: tuple[Box, ...] = (_FULL,)  # for collision and aiming; a cross is drawn through the middle of the first
    variant: int = 0  # which of a list of textures
    front: Face = Face.NORTH
    turns: int = 0  # quarter turns of the top texture
    support: Face = Face.BOTTOM  # where the block that it needs is
    partner: Face | None = None  # where its other half is


def _opposite(face: Face) -> Face:
    return Face(face ^ 1)


def _against(face: Face, depth: int, box: Box = _FULL) -> Box:
    """The box, moved and cut to lie within `depth` of one face of the cell."""
    sides, axis = list(box), face >> 1
    sides[axis], sides[axis + 3] = (16 - depth, 16) if face & 1 else (0, depth)
    return sides[0], sides[1], sides[2], sides[3], sides[4], sides[5]


def _fluid(data: int) -> State:
    """Only the camera uses this: a thin flow is drawn low, and a source or a fall fills its cell."""
    return State(((0, 0, 0, 16, 16 - 2 * data, 16),) if 0 < data < 8 else ())


def _stairs(data: int) -> State:
    high_side = (Face.EAST, Face.WEST, Face.SOUTH, Face.NORTH)[data & 3]
    return State((_SLAB, _against(high_side, 8, (0, 8, 0, 16, 16, 16))))


def _torch(data: int) -> State:
    mount = _MOUNT.get(data & 7, Face.BOTTOM)
    box = (6, 0, 6, 10, 11, 10) if mount == Face.BOTTOM else _against(mount, 4, (6, 3, 6, 10, 14, 10))
    return State((box,), variant=data >> 3, support=mount)


def _lever(data: int) -> State:
    mount = _MOUNT.get(data & 7, Face.BOTTOM)
    box = (4, 0, 4, 12, 11, 12) if mount == Face.BOTTOM else _against(mount, 6, (4, 3, 4, 12, 14, 12))
    return State((box,), variant=data >> 3, support=mount)


def _button(data: int) -> State:
    mount = _MOUNT.get(data & 7, Face.BOTTOM)
    return State((_against(mount, 1 if data & 8 else 2, (5, 6, 5, 11, 10, 11)),), support=mount)


def _ladder(data: int) -> State:
    wall = _opposite(_FACING.get(data, Face.NORTH))
    return State((_against(wall, 2),), support=wall)


def _door(data: int) -> State:
    """The low two bits are its side of the cell, 4 is open, and 8 is the upper half."""
    side = (Face.WEST, Face.NORTH, Face.EAST, Face.SOUTH)[(data + (data >> 2 & 1)) & 3]
    return State((_against(side, 3),), variant=data >> 3, partner=Face.BOTTOM if data & 8 else Face.TOP)


def _bed(data: int) -> State:
    """The low two bits are the yaw from foot to head, in right angles, and 8 is the head."""
    to_head = _BY_YAW[data & 3]
    partner = _opposite(to_head) if data & 8 else to_head
    return State(((0, 0, 0, 16, 9, 16),), variant=data >> 3, turns=(data + 2) & 3, partner=partner)


def _sign(data: int) -> State:
    front = _BY_YAW[(data + 2) >> 2 & 3]
    board = (7, 8, 0, 9, 16, 16) if front in (Face.WEST, Face.EAST) else (0, 8, 7, 16, 16, 9)
    return State((board, (7, 0, 7, 9, 8, 9)), front=front)


def _rail(data: int) -> State:
    """0 runs along z and 1 along x; 2 to 5 rise, as two steps; 6 to 9 are curves, from south-east round."""
    if 2 <= data <= 5:
        high = (Face.EAST, Face.WEST, Face.NORTH, Face.SOUTH)[data - 2]
        steps = _against(_opposite(high), 8, (0, 3, 0, 16, 4, 16)), _against(high, 8, (0, 11, 0, 16, 12, 16))
        return State(steps, turns=int(data < 4))
    curved = 6 <= data <= 9
    return State((_FILM,), variant=int(curved), turns=data - 6 if curved else int(data == 1))


SHAPES: dict[str, tuple[Form, Callable[[int], State]]] = {
    "none": (Form.NONE, lambda data: State(())),
    "fluid": (Form.FLUID, _fluid),
    "cube": (Form.CUBE, lambda data: State()),
    "facing": (Form.CUBE, lambda data: State(front=_FACING.get(data, Face.NORTH))),
    "farmland": (Form.CUBE, lambda data: State(variant=int(data > 0))),
    "plant": (Form.CROSS, lambda data: State(((4, 0, 4, 12, 11, 12),))),
    "crop": (Form.CROSS, lambda data: State(((0, 0, 0, 16, 4, 16),), variant=min(data, 7))),
    "fire": (Form.CROSS, lambda data: State((_FILM,))),
    "torch": (Form.CROSS, _torch),
    "lever": (Form.CROSS, _lever),
    "slab": (Form.BOXES, lambda data: State((_SLAB,))),
    "layer": (Form.BOXES, lambda data: State(((0, 0, 0, 16, 2, 16),))),
    "plate": (Form.BOXES, lambda data: State(((1, 0, 1, 15, 1 if data else 2, 15),))),
    "wire": (Form.BOXES, lambda data: State((_FILM,), variant=(data + 7) >> 3)),
    "stairs": (Form.BOXES, _stairs),
    "button": (Form.BOXES, _button),
    "ladder": (Form.BOXES, _ladder),
    "door": (Form.BOXES, _door),
    "bed": (Form.BOXES, _bed),
    "sign": (Form.BOXES, _sign),
    "rail": (Form.BOXES, _rail),
}


def placed_data(form: str, face: Face, quarter: int) -> int:
    """The data value of a block that is put against a face, by a player whose yaw is `quarter` right angles."""
    if form in ("torch", "lever", "button"):
        return next((data for data, mount in _MOUNT.items() if mount == _opposite(face)), 5)
    if form == "ladder":
        return next((data for data, front in _FACING.items() if front == face), CANNOT_PLACE)
    by_quarter = {
        "facing": (2, 5, 3, 4),
        "stairs": (2, 1, 3, 0),
        "door": (1, 2, 3, 0),
        "bed": (0, 1, 2, 3),
        "sign": (8, 12, 0, 4),
        "rail": (0, 1, 0, 1),
    }
    return by_quarter.get(form, (0, 0, 0, 0))[quarter]
