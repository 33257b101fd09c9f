"""Finds the face that a pixel shows, and so its normal, from the point that its depth gives.

That point lies on the face to within rounding. So of the faces that are turned towards the eye, it is the nearest one.
Where OpenGL gives a block another shape than the ray caster does, the faces of both are tried.
"""

import math

from voxelgym.content.tables import Behaviour, BlockDef, Form
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sensors.camera.surfaces import Cell
from voxelgym.sensors.camera.view import Vec3, dot, scaled
from voxelgym.sim.blocks.rails import rail_ends
from voxelgym.sim.physics.collision import Bounds, block_bounds
from voxelgym.sim.physics.raycast import NEVER
from voxelgym.sim.world.blocks import face_neighbour, get_block, get_data, is_opaque_cube, shape_at, side_neighbour
from voxelgym.state.shard import CameraFrame
from voxelgym.state.world import World

Match = tuple[float, Vec3]  # how far a point is from a face, and the face's normal
# How far a point may be from its face, in blocks: a fixed part, a part of the pixel's width, since OpenGL rounds
# vertices to a fraction of a pixel, and a limit.
_LEAST_TOLERANCE, _PIXEL_TOLERANCE, _MOST_TOLERANCE = 0.001, 1 / 64, 0.1
WATER_DIP = 0.1  # how far OpenGL draws a full cell's surface below its top, with no more of the fluid over it
_OVERHANG = 0.5  # a flame or a sloping rail may reach this far out of its cell
_TIE = 1e-4  # between an outer face of leaves, glass or a shallow fluid and an inner one
_HALF_ROOT = math.sqrt(0.5)


@rule
def face_normal(face: int) -> Vec3:
    """Return the outward unit vector of a Face."""
    x, y, z = face_neighbour(0, 0, 0, face)
    return float(x), float(y), float(z)


@rule
def _face_towards(ray: Vec3, axis: int) -> int:
    """Return the Face, of the two across an axis, that is turned towards the origin of a ray."""
    return 2 * axis + int(ray[axis] < 0.0)


@rule
def _plane_of(box: Bounds, face: int) -> float:
    return box[(face >> 1) + 3 * (face & 1)]


@rule
def _distance_from_face(point: Vec3, box: Bounds, face: int) -> float:
    """Return how far a point is from one face of a box, along the axis on which that is farthest."""
    x, y, z = point
    outside = max(box[0] - x, x - box[3], box[1] - y, y - box[4], box[2] - z, z - box[5])
    return max(abs(point[face >> 1] - _plane_of(box, face)), outside)


@rule
def nearest_face(point: Vec3, ray: Vec3, box: Bounds) -> tuple[float, int]:
    """Return how far a point is from the nearest of the faces of a box by which a ray could enter, and that Face."""
    least, nearest = NEVER, 0
    for axis in range(3):
        face = _face_towards(ray, axis)
        distance = _distance_from_face(point, box, face)
        if distance < least and ray[axis] != 0.0:
            least, nearest = distance, face
    return least, nearest


@rule
def _cover_penalty(w: World, block: int, cell: Cell, face: int) -> float:
    """Return what to add to the distance from a face at the edge of its cell, if the next block covers it."""
    x, y, z = face_neighbour(cell[0], cell[1], cell[2], face)
    neighbour = get_block(w, x, y, z)
    neighbour_def = w.content.blocks[neighbour]
    fills = neighbour == block and neighbour_def.form == Form.FLUID and shape_at(w, neighbour_def, x, y, z).count == 0
    return 2.0 * _MOST_TOLERANCE if fills or is_opaque_cube(neighbour_def) else _TIE if neighbour == block else 0.0


@rule
def _match_box(w: World, block: int, cell: Cell, box: Bounds, point: Vec3, ray: Vec3, best: Match) -> Match:
    """Return `best`, or a face of one box of a block if that is nearer. `box` and `point` are relative to the cell."""
    for axis in range(3):
        face = _face_towards(ray, axis)
        distance = _distance_from_face(point, box, face) if ray[axis] != 0.0 else NEVER
        if distance < best[0] and _plane_of(box, face) == float(face & 1):
            distance += _cover_penalty(w, block, cell, face)
        if distance < best[0]:
            best = distance, face_normal(face)
    return best


@rule
def _match_cross(box: Bounds, point: Vec3, ray: Vec3, best: Match) -> Match:
    """Return `best`, or one of the two quads on the diagonals through the middle of a box if that is nearer."""
    x, z = point[0] - 0.5 * (box[0] + box[3]), point[2] - 0.5 * (box[2] + box[5])
    for sign in (1.0, -1.0):
        distance = abs(x - sign * z) * _HALF_ROOT
        if distance < best[0]:
            side = -_HALF_ROOT if ray[0] - sign * ray[2] > 0.0 else _HALF_ROOT
            best = distance, (side, 0.0, -sign * side)
    return best


@rule
def _match_slope(data: int, point: Vec3, ray: Vec3, best: Match) -> Match:
    """Return `best`, or the quad that OpenGL draws for a rail with this data value, if it slopes and is nearer."""
    _, high_side, slopes = rail_ends(data)
    dx, dz = side_neighbour(0, 0, high_side)
    normal = -dx * _HALF_ROOT, _HALF_ROOT, -dz * _HALF_ROOT
    distance = abs(dot((point[0] - 0.5, point[1] - 9.0 / 16.0, point[2] - 0.5), normal))
    if slopes and distance < best[0]:
        return distance, scaled(normal, -1.0 if dot(normal, ray) > 0.0 else 1.0)
    return best


@rule
def _match_block(w: World, block: int, block_def: BlockDef, cell: Cell, point: Vec3, ray: Vec3, best: Match) -> Match:
    """Return `best`, or a face of the block in a cell if that is nearer."""
    x, y, z = cell
    inside, shape = (point[0] - x, point[1] - y, point[2] - z), shape_at(w, block_def, x, y, z)
    if block_def.form == Form.CROSS:
        return _match_cross(block_bounds(shape.boxes[0], 0, 0, 0), inside, ray, best)
    if block_def.form == Form.FLUID:
        for height in (1.0, 1.0 - WATER_DIP):
            best = _match_box(w, block, cell, (0.0, 0.0, 0.0, 1.0, height, 1.0), inside, ray, best)
    elif block_def.behaviour == Behaviour.RAIL:
        best = _match_slope(get_data(w, x, y, z), inside, ray, best)
    for index in range(shape.count):
        best = _match_box(w, block, cell, block_bounds(shape.boxes[index], 0, 0, 0), inside, ray, best)
    return best


@rare_rule
def _search_cells(w: World, block: int, point: Vec3, ray: Vec3, tolerance: float) -> Match:
    """Return the nearest face of the blocks of one type that are within `tolerance` of a point."""
    best = NEVER, scaled(ray, -1.0)
    for y in range(floor(point[1] - tolerance), floor(point[1] + tolerance) + 1):
        for z in range(floor(point[2] - tolerance), floor(point[2] + tolerance) + 1):
            for x in range(floor(point[0] - tolerance), floor(point[0] + tolerance) + 1):
                if get_block(w, x, y, z) == block:
                    best = _match_block(w, block, w.content.blocks[block], (x, y, z), point, ray, best)
    return best


@rule
def _is_near_plane(coordinate: float, tolerance: float) -> int:
    return int(abs(coordinate - floor(coordinate + 0.5)) < tolerance)


@rule
def block_normal(w: World, view: CameraFrame, block: int, ray: Vec3, depth: float) -> Vec3:
    """Return the normal of the block that a ray, of unit length, has hit at the distance `depth`."""
    point = view.eye.x + depth * ray[0], view.eye.y + depth * ray[1], view.eye.z + depth * ray[2]
    tolerance = min(_LEAST_TOLERANCE + _PIXEL_TOLERANCE * view.pixel_size * depth, _MOST_TOLERANCE)
    on_x, on_y = _is_near_plane(point[0], tolerance), _is_near_plane(point[1], tolerance)
    on_z = _is_near_plane(point[2], tolerance)
    if w.content.blocks[block].form == Form.CUBE and on_x + on_y + on_z == 1:  # most pixels, which read no block
        return face_normal(_face_towards(ray, on_y + 2 * on_z))
    distance, normal = _search_cells(w, block, point, ray, tolerance)
    return normal if distance < NEVER else _search_cells(w, block, point, ray, _OVERHANG)[1]
