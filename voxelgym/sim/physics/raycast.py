"""Ray casting against boxes, blocks and entities, for the rules. The camera has a ray caster of its own.

A ray is the tuple (x, y, z, dx, dy, dz). Distances are in multiples of (dx, dy, dz), and so in blocks only if that has
unit length.
"""

from enum import IntEnum

from voxelgym.content.ids import Block, Kind
from voxelgym.content.tables import BlockDef, Form, Group, Shape
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.physics.collision import Bounds, block_bounds, bounds_of, inflate
from voxelgym.sim.physics.dragon_parts import PART_COUNT, PARTS_REACH, DragonPart, is_dragon, part_bounds
from voxelgym.sim.world.blocks import find_column, get_block, get_data, shape_at
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.edits import cell_index
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.world import MISSING, World

Ray = tuple[float, float, float, float, float, float]
NEVER = 1e30  # the distance of a miss
_ROUNDING = 1e-9  # more than the error of a distance that is a sum of gaps


class RayFilter(IntEnum):
    """Which blocks stop a ray. Each value includes those before it."""

    OPAQUE = 0  # solid blocks, except for transparent cubes such as glass
    SOLIDS = 1
    SHAPES = 2  # any block with a shape, even one that bodies pass through
    SOURCES = 3  # also the source blocks of fluids
    FLUIDS = 4  # also flowing fluids


@rule
def _slab(start: float, step: float, low: float, high: float) -> tuple[float, float]:
    """Return the distances at which a ray enters and leaves the space between two parallel planes."""
    if step == 0.0:
        return (-NEVER, NEVER) if low <= start < high else (NEVER, -NEVER)
    inverse = 1.0 / step
    return ((low if step > 0.0 else high) - start) * inverse, ((high if step > 0.0 else low) - start) * inverse


@rule
def hit_box(ray: Ray, box: Bounds) -> tuple[float, int]:
    """Return the distance to a box (0 from inside it, NEVER for a miss), and the Face that the ray enters."""
    in_x, out_x = _slab(ray[0], ray[3], box[0], box[3])
    in_y, out_y = _slab(ray[1], ray[4], box[1], box[4])
    in_z, out_z = _slab(ray[2], ray[5], box[2], box[5])
    enter, leave = max(in_x, in_y, in_z), min(out_x, out_y, out_z)
    if enter > leave or leave <= 0.0:
        return NEVER, 0
    face = int(ray[3] < 0.0) if enter == in_x else 2 + int(ray[4] < 0.0) if enter == in_y else 4 + int(ray[5] < 0.0)
    return max(enter, 0.0), face


@rule
def hit_shape(ray: Ray, shape: Shape, x: int, y: int, z: int) -> tuple[float, int]:
    """Return the distance, or NEVER, and the Face at which a ray first hits the shape of the block at (x, y, z)."""
    nearest, nearest_face = NEVER, 0
    for index in range(shape.count):
        distance, face = hit_box(ray, block_bounds(shape.boxes[index], x, y, z))
        if distance < nearest:
            nearest, nearest_face = distance, face
    return nearest, nearest_face


@rule
def _crossings(start: float, step: float) -> tuple[float, float]:
    """Return the distance to the first cell border along one axis, and the distance between borders."""
    if step == 0.0:
        return NEVER, NEVER
    return (floor(start) + int(step > 0.0) - start) / step, abs(1.0 / step)


@rule
def _hit_cell(w: World, ray: Ray, block_def: BlockDef, x: int, y: int, z: int, ray_filter: int) -> tuple[float, int]:
    """Return the distance and Face at which a ray hits one block, or NEVER if it misses or the filter lets it pass."""
    if block_def.form == Form.FLUID:
        if ray_filter == RayFilter.FLUIDS or (ray_filter == RayFilter.SOURCES and get_data(w, x, y, z) == 0):
            return hit_box(ray, (float(x), float(y), float(z), x + 1.0, y + 1.0, z + 1.0))
    elif ray_filter > RayFilter.SOLIDS or (
        block_def.solid and (ray_filter == RayFilter.SOLIDS or block_def.opacity > 0 or block_def.form != Form.CUBE)
    ):
        return hit_shape(ray, shape_at(w, block_def, x, y, z), x, y, z)
    return NEVER, 0


@rule
def _starts_in_portal(w: World, ray: Ray) -> bool:
    """Return whether a ray starts in a portal. It then passes through portal blocks, so that a player can dig out."""
    return has_dimensions(w) and get_block(w, floor(ray[0]), floor(ray[1]), floor(ray[2])) == Block.PORTAL


@rare_rule
def hit_block(w: World, ray: Ray, reach: float, ray_filter: int) -> tuple[float, int, int, int, int]:
    """Return (distance, x, y, z, Face) of the first block within `reach` that stops a ray; NEVER is a miss.

    It visits the cells along the ray in order (a DDA). `ray_filter` is a RayFilter.
    """
    x, y, z = floor(ray[0]), floor(ray[1]), floor(ray[2])
    (next_x, gap_x), (next_y, gap_y) = _crossings(ray[0], ray[3]), _crossings(ray[1], ray[4])
    next_z, gap_z = _crossings(ray[2], ray[5])
    while True:
        block = get_block(w, x, y, z)
        if block != Block.AIR:
            distance, face = _hit_cell(w, ray, w.content.blocks[block], x, y, z, ray_filter)
            if distance <= reach and not (block == Block.PORTAL and _starts_in_portal(w, ray)):
                return distance, x, y, z, face
        border = min(next_x, next_y, next_z)
        if border > reach:
            return NEVER, x, y, z, 0
        if border == next_x:
            x, next_x = x + (1 if ray[3] > 0.0 else -1), next_x + gap_x
        elif border == next_y:
            y, next_y = y + (1 if ray[4] > 0.0 else -1), next_y + gap_y
        else:
            z, next_z = z + (1 if ray[5] > 0.0 else -1), next_z + gap_z


@rule
def _advance(cell: int, border: float, gap: float, step: int, distance: float) -> tuple[int, float]:
    """Return a DDA's cell and next border along one axis, once it has crossed all those nearer than `distance`."""
    while border < distance:
        cell, border = cell + step, border + gap
    return cell, border


@rule
def _cells_left(cell: int, step: int) -> int:
    """Return how many cells of its chunk lie beyond a cell, along x or z in the direction of `step`."""
    return 15 - (cell & 15) if step > 0 else cell & 15


@optional
@rare_rule
def trace_sight(w: World, ray: Ray, reach: float) -> tuple[int, int, int, int]:
    """Return the id and the position of the block that `hit_block` finds with RayFilter.OPAQUE. A miss gives air.

    It is faster, since it looks each column up once, and skips the air over its `top`.
    """
    x, y, z = floor(ray[0]), floor(ray[1]), floor(ray[2])
    (next_x, gap_x), (next_y, gap_y) = _crossings(ray[0], ray[3]), _crossings(ray[1], ray[4])
    (next_z, gap_z), index = _crossings(ray[2], ray[5]), find_column(w, x, z)
    step_x, step_y, step_z = 1 if ray[3] > 0.0 else -1, 1 if ray[4] > 0.0 else -1, 1 if ray[5] > 0.0 else -1
    while True:
        if index != MISSING and y > w.columns[index].top:
            descent = NEVER if step_y > 0 else next_y + gap_y * (y - 1 - w.columns[index].top)
            clear = min(next_x + gap_x * _cells_left(x, step_x), next_z + gap_z * _cells_left(z, step_z), descent)
            clear -= _ROUNDING
            if clear > reach:
                return Block.AIR, x, y, z
            x, next_x = _advance(x, next_x, gap_x, step_x, clear)
            y, next_y = _advance(y, next_y, gap_y, step_y, clear)
            z, next_z = _advance(z, next_z, gap_z, step_z, clear)
        else:
            slot = MISSING if index == MISSING or y < 0 else w.columns[index].slots[y >> 4]
            block = get_block(w, x, y, z) if slot == MISSING else w.sections[slot].cells[cell_index(x, y, z)]
            if block != Block.AIR and _hit_cell(w, ray, w.content.blocks[block], x, y, z, RayFilter.OPAQUE)[0] <= reach:
                return block, x, y, z
        border, old_x, old_z = min(next_x, next_y, next_z), x, z
        if border > reach:
            return Block.AIR, x, y, z
        on_x, on_y, on_z = border == next_x, (border == next_y) & (border != next_x), next_z < min(next_x, next_y)
        x, y, z = x + step_x * int(on_x), y + step_y * int(on_y), z + step_z * int(on_z)  # a branch is mispredicted
        next_x, next_y = next_x + gap_x if on_x else next_x, next_y + gap_y if on_y else next_y
        next_z = next_z + gap_z if on_z else next_z
        if (x ^ old_x | z ^ old_z) >> 4 != 0:
            index = find_column(w, x, z)


@optional
@rare_rule
def hit_dragon(ray: Ray, e: Entity, margin: float) -> tuple[float, int]:
    """Return the distance, or NEVER, and the DragonPart at which a ray first hits a dragon's inflated parts."""
    nearest, nearest_part = NEVER, int(DragonPart.BODY)
    for part in range(PART_COUNT):
        distance = hit_box(ray, inflate(part_bounds(e, part), margin, margin))[0]
        if distance < nearest:
            nearest, nearest_part = distance, part
    return nearest, nearest_part


@rule
def hit_body(w: World, ray: Ray, e: Entity, margin: float) -> float:
    """Return the distance to an entity's box, or to a dragon's nearest part, inflated by `margin`. NEVER is a miss."""
    if is_dragon(w, e):
        return hit_dragon(ray, e, margin)[0]
    return hit_box(ray, inflate(bounds_of(w, e), margin, margin))[0]


@rule
def hit_entity(w: World, ray: Ray, reach: float, ignored: int, margin: float, objects: bool) -> tuple[float, int]:
    """Return the distance and index of the nearest entity on a ray, or `reach` and NOBODY.

    Boxes are inflated by `margin`. Objects and projectiles, but for a ghast's fireball, count only if `objects` is
    set. The ray passes through the entity with the index `ignored`, and whatever that rides.
    """
    nearest, found, furthest = reach, NOBODY, reach + (PARTS_REACH if has_dimensions(w) else 1.0)
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if index == ignored or e.health <= 0.0 or max(abs(e.x - ray[0]), abs(e.z - ray[2])) > furthest:
            continue
        can_be_struck = has_dimensions(w) and e.kind == Kind.GHAST_FIREBALL and not e.on_ground
        if (objects or can_be_struck or w.content.kinds[e.kind].group >= Group.FIXTURE) and e.rider != ignored + 1:
            distance = hit_body(w, ray, e, margin)
            if distance < nearest:
                nearest, found = distance, index
    return nearest, found
