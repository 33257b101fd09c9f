"""Block shapes: the boxes, orientation and texture variant of each block form, for each data value.

Data values mean what they do in Minecraft's own saves.
"""

from collections.abc import Callable
from dataclasses import dataclass

from voxelgym.content.tables import CANNOT_PLACE, Face, Form

Box = tuple[float, float, float, float, float, float]  # x0, y0, z0, x1, y1, z1 in sixteenths

_FULL: Box = (0, 0, 0, 16, 16, 16)
_SLAB: Box = (0, 0, 0, 16, 8, 16)
_THIN_LAYER: Box = (0, 0, 0, 16, 1, 16)  # a thin layer on the floor
_CACTUS: Box = (1, 0, 1, 15, 15.9375, 15)  # a hair short, so that what stands on it is inside its cell
_FACING = {2: Face.NORTH, 3: Face.SOUTH, 4: Face.WEST, 5: Face.EAST}  # by data value: the front
# by data value: the wall that it hangs on; any other value stands on the floor
_MOUNT = {1: Face.WEST, 2: Face.EAST, 3: Face.NORTH, 4: Face.SOUTH}
_BY_YAW = (Face.SOUTH, Face.WEST, Face.NORTH, Face.EAST)  # the way that a player faces, by quarter turns of yaw


@dataclass(frozen=True)
class BlockGeometry:
    """The geometry of a block with one data value. It is packed into a `Shape`."""

    boxes: tuple[Box, ...] = (_FULL,)  # for collision and aiming; a cross is drawn through the middle of the first
    variant: int = 0  # an index into the block's list of textures
    front: Face = Face.NORTH  # the face that shows the front texture
    turns: int = 0  # quarter turns of the top texture
    support: Face = Face.BOTTOM  # the face towards the block that it rests on or hangs from
    partner: Face | None = None  # the face towards the other half of a door or a bed


def _opposite(face: Face) -> Face:
    return Face(face ^ 1)


def _against(face: Face, depth: int, box: Box = _FULL) -> Box:
    """Return the box, moved and cut to lie within `depth` sixteenths of one face of the cell."""
    sides, axis = list(box), face >> 1
    sides[axis], sides[axis + 3] = (16 - depth, 16) if face & 1 else (0, depth)
    return sides[0], sides[1], sides[2], sides[3], sides[4], sides[5]


def _fluid(data: int) -> BlockGeometry:
    """Return a fluid's shape, for the camera only: a low box for a shallow flow, or no box if it fills its cell."""
    return BlockGeometry(((0, 0, 0, 16, 16 - 2 * data, 16),) if 0 < data < 8 else ())


def _stairs(data: int) -> BlockGeometry:
    high_side = (Face.EAST, Face.WEST, Face.SOUTH, Face.NORTH)[data & 3]
    return BlockGeometry((_SLAB, _against(high_side, 8, (0, 8, 0, 16, 16, 16))))


def _torch(data: int) -> BlockGeometry:
    mount = _MOUNT.get(data & 7, Face.BOTTOM)
    box = (6, 0, 6, 10, 11, 10) if mount == Face.BOTTOM else _against(mount, 4, (6, 3, 6, 10, 14, 10))
    return BlockGeometry((box,), variant=data >> 3, support=mount)


def _lever(data: int) -> BlockGeometry:
    mount = _MOUNT.get(data & 7, Face.BOTTOM)
    box = (4, 0, 4, 12, 11, 12) if mount == Face.BOTTOM else _against(mount, 6, (4, 3, 4, 12, 14, 12))
    return BlockGeometry((box,), variant=data >> 3, support=mount)


def _button(data: int) -> BlockGeometry:
    mount = _MOUNT.get(data & 7, Face.BOTTOM)
    return BlockGeometry((_against(mount, 1 if data & 8 else 2, (5, 6, 5, 11, 10, 11)),), support=mount)


def _ladder(data: int) -> BlockGeometry:
    wall = _opposite(_FACING.get(data, Face.NORTH))
    return BlockGeometry((_against(wall, 2),), support=wall)


def _door(data: int) -> BlockGeometry:
    """Return a door's shape. Bits 0 and 1 of `data` are its side of the cell; 4 is open, and 8 is the top half."""
    side = (Face.WEST, Face.NORTH, Face.EAST, Face.SOUTH)[(data + (data >> 2 & 1)) & 3]
    return BlockGeometry((_against(side, 3),), variant=data >> 3, partner=Face.BOTTOM if data & 8 else Face.TOP)


def _bed(data: int) -> BlockGeometry:
    """Return a bed's shape. Bits 0 and 1 of `data` are the yaw from foot to head, in quarter turns; 8 is the head."""
    to_head = _BY_YAW[data & 3]
    partner = _opposite(to_head) if data & 8 else to_head
    return BlockGeometry(((0, 0, 0, 16, 9, 16),), variant=data >> 3, turns=(data + 2) & 3, partner=partner)


def _sign(data: int) -> BlockGeometry:
    front = _BY_YAW[(data + 2) >> 2 & 3]
    board = (7, 8, 0, 9, 16, 16) if front in (Face.WEST, Face.EAST) else (0, 8, 7, 16, 16, 9)
    return BlockGeometry((board, (7, 0, 7, 9, 8, 9)), front=front)


def _rail(data: int) -> BlockGeometry:
    """Return a rail's shape. 0 runs along z, 1 along x; 2 to 5 slope, as two steps; 6 to 9 curve, from south-east."""
    if 2 <= data <= 5:
        high = (Face.EAST, Face.WEST, Face.NORTH, Face.SOUTH)[data - 2]
        steps = _against(_opposite(high), 8, (0, 3, 0, 16, 4, 16)), _against(high, 8, (0, 11, 0, 16, 12, 16))
        return BlockGeometry(steps, turns=int(data < 4))
    curved = 6 <= data <= 9
    return BlockGeometry((_THIN_LAYER,), variant=int(curved), turns=data - 6 if curved else int(data == 1))


def _fence(sides: int) -> BlockGeometry:
    """Return a fence's shape, from the bits of the sides that it joins: west, east, north and south.

    It is a post and a rail. A corner has no box to spare for a second rail, so its post is as wide as that.
    """
    x0, x1, z0, z1 = (edge if sides >> side & 1 else post for side, (edge, post) in enumerate([(0, 6), (16, 10)] * 2))
    if sides & 12:
        return BlockGeometry(((x0, 0, 6, x1, 16, 10), (7, 9, z0, 9, 14, z1)))
    post: Box = (6, 0, 6, 10, 16, 10)
    return BlockGeometry((post, (x0, 9, 7, x1, 14, 9)) if sides else (post,))


def _portal(data: int) -> BlockGeometry:
    """Return a portal's shape: a sheet that runs along z if `data` is 2, and otherwise along x."""
    return BlockGeometry(((6, 0, 0, 10, 16, 16) if data == 2 else (0, 0, 6, 16, 16, 10),))


def _end_frame(data: int) -> BlockGeometry:
    """Return an end portal frame's shape. Bits 0 and 1 of `data` are its facing, and 4 is its eye."""
    base: Box = (0, 0, 0, 16, 13, 16)
    return BlockGeometry((base, (5, 13, 5, 11, 16, 11)) if data & 4 else (base,), variant=data >> 2 & 1)


# By the `form` of blocks.toml: how it is drawn, and the function from a data value to its geometry.
SHAPES: dict[str, tuple[Form, Callable[[int], BlockGeometry]]] = {
    "none": (Form.NONE, lambda data: BlockGeometry(())),
    "fluid": (Form.FLUID, _fluid),
    "cube": (Form.CUBE, lambda data: BlockGeometry()),
    "facing": (Form.CUBE, lambda data: BlockGeometry(front=_FACING.get(data, Face.NORTH))),
    "farmland": (Form.CUBE, lambda data: BlockGeometry(variant=int(data > 0))),
    "plant": (Form.CROSS, lambda data: BlockGeometry(((4, 0, 4, 12, 11, 12),))),
    "stalk": (Form.CROSS, lambda data: BlockGeometry(((2, 0, 2, 14, 16, 14),))),
    "vine": (Form.CROSS, lambda data: BlockGeometry(((4, 0, 4, 12, 16, 12),), support=Face.TOP)),
    "crop": (Form.CROSS, lambda data: BlockGeometry(((0, 0, 0, 16, 4, 16),), variant=min(data, 7))),
    "fire": (Form.CROSS, lambda data: BlockGeometry((_THIN_LAYER,))),
    "torch": (Form.CROSS, _torch),
    "lever": (Form.CROSS, _lever),
    "slab": (Form.BOXES, lambda data: BlockGeometry((_SLAB,))),
    "layer": (Form.BOXES, lambda data: BlockGeometry(((0, 0, 0, 16, 2, 16),))),
    "pad": (Form.BOXES, lambda data: BlockGeometry(((0, 0, 0, 16, 0.25, 16),))),
    "cactus": (Form.BOXES, lambda data: BlockGeometry((_CACTUS,))),
    "plate": (Form.BOXES, lambda data: BlockGeometry(((1, 0, 1, 15, 1 if data else 2, 15),))),
    "wire": (Form.BOXES, lambda data: BlockGeometry((_THIN_LAYER,), variant=(data + 7) >> 3)),
    "stairs": (Form.BOXES, _stairs),
    "button": (Form.BOXES, _button),
    "ladder": (Form.BOXES, _ladder),
    "door": (Form.BOXES, _door),
    "bed": (Form.BOXES, _bed),
    "sign": (Form.BOXES, _sign),
    "rail": (Form.BOXES, _rail),
    "soul_sand": (Form.BOXES, lambda data: BlockGeometry(((0, 0, 0, 16, 14, 16),))),
    "fence": (Form.BOXES, _fence),
    "egg": (Form.BOXES, lambda data: BlockGeometry(((2, 0, 2, 14, 10, 14), (4, 10, 4, 12, 16, 12)))),
    "portal": (Form.BOXES, _portal),
    "end_portal": (Form.BOXES, lambda data: BlockGeometry(((0, 0, 0, 16, 12, 16),))),
    "end_frame": (Form.BOXES, _end_frame),
}


def placed_data(form: str, face: Face, quarter: int) -> int:
    """Return the data value of a block placed against `face` by a player whose yaw is `quarter` quarter turns.

    Returns CANNOT_PLACE if the form cannot go on that face.
    """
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
