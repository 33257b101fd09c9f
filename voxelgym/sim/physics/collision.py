"""Collision of axis-aligned bounding boxes (AABBs) with blocks. A box is the tuple (x0, y0, z0, x1, y1, z1)."""

from voxelgym.content.tables import Behaviour, BlockDef, Box
from voxelgym.jit import floor, inline_rule, optional, rare_rule, rule
from voxelgym.sim.world.blocks import block_def_at, shape_at
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

Bounds = tuple[float, float, float, float, float, float]
Cells = tuple[int, int, int, int, int, int]  # half-open ranges, as (x0, y0, z0, x1, y1, z1)
X, Y, Z = 0, 1, 2
_FENCE_HEIGHT = 1.5  # to a moving body
_SKIN = 1e-7  # an overlap thinner than this is rounding error, and counts as only touching


@rule
def bounds_of(w: World, e: Entity) -> Bounds:
    """Return an entity's bounding box."""
    kind = w.content.kinds[e.kind]
    return (
        e.x - kind.half_width,
        e.y,
        e.z - kind.half_width,
        e.x + kind.half_width,
        e.y + kind.height,
        e.z + kind.half_width,
    )


@rule
def shifted(box: Bounds, dx: float, dy: float, dz: float) -> Bounds:
    """Return a box moved by (dx, dy, dz)."""
    return box[0] + dx, box[1] + dy, box[2] + dz, box[3] + dx, box[4] + dy, box[5] + dz


@rule
def inflate(box: Bounds, horizontal: float, vertical: float) -> Bounds:
    """Return a box with each side moved out by `horizontal`, and its top and bottom by `vertical`."""
    return (
        box[0] - horizontal,
        box[1] - vertical,
        box[2] - horizontal,
        box[3] + horizontal,
        box[4] + vertical,
        box[5] + horizontal,
    )


@rule
def block_bounds(box: Box, x: int, y: int, z: int) -> Bounds:
    """Return one box of a block's shape in world coordinates, for the block at (x, y, z)."""
    return x + box.x0, y + box.y0, z + box.z0, x + box.x1, y + box.y1, z + box.z1


@rule
def overlap(a: Bounds, b: Bounds) -> bool:
    """Return whether two boxes overlap. Boxes that only touch do not."""
    return min(a[3] - b[0], b[3] - a[0], a[4] - b[1], b[4] - a[1], a[5] - b[2], b[5] - a[2]) > _SKIN


@rule
def cell_range(low: float, high: float) -> tuple[int, int]:
    """Return the half-open range of cells that an interval enters."""
    return floor(low + _SKIN), floor(high - _SKIN) + 1


@inline_rule
def cells_of(box: Bounds) -> Cells:
    """Return the cells that a box enters."""
    (x0, x1), (y0, y1), (z0, z1) = cell_range(box[0], box[3]), cell_range(box[1], box[4]), cell_range(box[2], box[5])
    return x0, y0, z0, x1, y1, z1


@rule
def _faces(box: Bounds, axis: int) -> tuple[float, float]:
    """Return a box's low and high coordinates along an axis."""
    return (box[0], box[3]) if axis == X else (box[1], box[4]) if axis == Y else (box[2], box[5])


@rule
def swept_volume(box: Bounds, axis: int, distance: float) -> Bounds:
    """Return the space that a box's leading face passes through, with a tiny margin at each end."""
    low, high = _faces(box, axis)
    low, high = (high, high + distance) if distance > 0.0 else (low + distance, low)
    low, high = low - 2 * _SKIN, high + 2 * _SKIN
    if axis == X:
        return low, box[1], box[2], high, box[4], box[5]
    return (box[0], low, box[2], box[3], high, box[5]) if axis == Y else (box[0], box[1], low, box[3], box[4], high)


@rule
def clip(box: Bounds, obstacle: Bounds, axis: int, distance: float) -> float:
    """Shorten a move so that it stops at an obstacle. An obstacle that the box is already inside does not stop it."""
    low, high = _faces(box, axis)
    near, far = _faces(obstacle, axis)
    if distance > 0.0 and near >= high - _SKIN:
        return min(distance, max(near - high, 0.0))
    if distance < 0.0 and far <= low + _SKIN:
        return max(distance, min(far - low, 0.0))
    return distance


@optional
@rare_rule
def _clip_at_fence(
    w: World, fence: BlockDef, cell: tuple[int, int, int], box: Bounds, axis: int, distance: float
) -> float:
    """Shorten a move so that it stops at a fence, whose boxes reach from its foot into the cell above."""
    x, y, z = cell
    shape, path = shape_at(w, fence, x, y, z), swept_volume(box, axis, distance)
    for index in range(shape.count):
        part = block_bounds(shape.boxes[index], x, y, z)
        obstacle = part[0], float(y), part[2], part[3], y + _FENCE_HEIGHT, part[5]
        if overlap(path, obstacle):
            distance = clip(box, obstacle, axis, distance)
    return distance


@rare_rule
def sweep(w: World, box: Bounds, axis: int, distance: float) -> float:
    """Return how much of a signed move along one axis (X, Y or Z) a box can make before it hits a solid block."""
    path = swept_volume(box, axis, distance)
    x0, y0, z0, x1, y1, z1 = cells_of(path)
    has_fences = has_dimensions(w)
    for y in range(y0 - int(has_fences and path[1] < y0 - 1 + _FENCE_HEIGHT), y1):
        for z in range(z0, z1):
            for x in range(x0, x1):
                block_def = block_def_at(w, x, y, z)
                if has_fences and block_def.is_fence:
                    distance = _clip_at_fence(w, block_def, (x, y, z), box, axis, distance)
                elif block_def.solid and y >= y0:
                    shape = shape_at(w, block_def, x, y, z)
                    for index in range(shape.count):
                        obstacle = block_bounds(shape.boxes[index], x, y, z)
                        if overlap(path, obstacle):
                            distance = clip(box, obstacle, axis, distance)
    return distance


@rare_rule
def query_box(w: World, box: Bounds) -> tuple[bool, int]:
    """Return whether a box overlaps anything solid, and a bit mask of the Behaviours of the cells that it enters."""
    solid, behaviours = False, 0
    x0, y0, z0, x1, y1, z1 = cells_of(box)
    for y in range(y0, y1):
        for z in range(z0, z1):
            for x in range(x0, x1):
                block_def = block_def_at(w, x, y, z)
                behaviours |= 1 << block_def.behaviour
                if block_def.solid:
                    shape = shape_at(w, block_def, x, y, z)
                    for index in range(shape.count):
                        solid |= overlap(box, block_bounds(shape.boxes[index], x, y, z))
    return solid, behaviours


@rule
def touches(e: Entity, behaviour: int) -> bool:
    """Return whether an entity was in a block with this Behaviour when `apply_hazards` last ran."""
    return e.touching >> behaviour & 1 == 1


@rule
def fluid_among(behaviours: int) -> int:
    """Return the fluid in a bit mask of Behaviours: WATER, or else LAVA, or else NONE."""
    if behaviours >> Behaviour.WATER & 1:
        return Behaviour.WATER
    return Behaviour.LAVA if behaviours >> Behaviour.LAVA & 1 else Behaviour.NONE
