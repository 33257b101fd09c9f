"""Empty-space skipping: takes rays from the eye to the first cell that may hold a block, with the occupancy map.

A ray steps from pillar to pillar, and tests all the cells that it crosses in each at once. It arrives in the same cell,
by the same face and at the same distance as `march` would. Where rounding could make them differ, which is within a
ray's *slack* (a distance along it) of a cell's edge, it stops short, and `march` takes it from there. So a
frame does not depend on where the map lies, or on whether it is used.
"""

from voxelgym.content.tables import NO_FACE
from voxelgym.jit import floor, rule
from voxelgym.jit.packets import (
    Flags,
    Floats,
    Ints,
    any_of,
    as_floats,
    as_ints,
    gather_nearby,
    highest_bit,
    maximum,
    minimum,
    where,
)
from voxelgym.sensors.camera.marching import Axes, Cells, Entry, choose, entered_face, exit_distance
from voxelgym.sensors.camera.occupancy import LAYERS, OCCUPANCY_REACH, pillar_offset, word_index
from voxelgym.state.shard import CameraFrame

_ROUNDING = 3e-5  # in blocks: more than the error of a 32-bit coordinate, up to MAX_SKIP along a ray
MAX_SKIP = 48.0
_MAX_SLACK = 0.25  # a ray with more, which is almost parallel to a face, skips nothing


@rule
def _first_pillar(
    view: CameraFrame, axes: Axes, eye: Cells, slack: Floats, end: Floats, active: Flags
) -> tuple[Floats, Ints]:
    """Return where the `active` rays enter the first pillar in which they may meet a block, and the bits they meet.

    A ray that reaches `end` first has no bits. One that passes very near a pillar's corner stops in that pillar.
    """
    (x, y, z), occupancy = axes, view.occupancy
    sign_x, sign_z, mirrored = 2 * x[3] - 1, 2 * z[3] - 1, x[3] ^ z[3]
    offset = pillar_offset(eye[0] + view.corner_x, eye[2] + view.corner_z, mirrored)
    stride_x, stride_z = pillar_offset(sign_x, 0, mirrored), pillar_offset(0, sign_z, mirrored)
    gap_x, gap_z = as_floats(eye[0] + x[3]) - x[0], as_floats(eye[2] + z[3]) - z[0]
    corner_slack = _ROUNDING * (abs(x[2]) + abs(z[2]))
    # Heights are counted from the map's bottom. A run of bits is from one height up to, but not including, another.
    height, margin = y[0] - as_floats(sign_x & 0 | occupancy.bottom), slack * y[1]
    behind, ahead = as_floats(1 - y[3]) - margin + height, as_floats(y[3]) + margin + height
    last_layer = where(y[3] == 1, LAYERS - 0.5 - height, 0.5 - height) * y[2]
    entry, above_entry = gap_x * 0.0, -1 << as_ints(behind)
    found_entry, found_bits = entry, sign_x & 0
    while any_of(active):
        out_x, out_z = gap_x * x[2], gap_z * z[2]
        out, by_x = minimum(out_x, out_z), out_x <= out_z
        level = minimum(out, last_layer) * y[1]
        crossed = above_entry ^ -1 << as_ints(level + ahead)
        pillar = gather_nearby(occupancy.pillars, word_index(offset, mirrored))
        bits = where(abs(out_x - out_z) < corner_slack, crossed, crossed & pillar)
        found_entry, found_bits = where(active, entry, found_entry), where(active, bits, found_bits)
        active = active & (bits == 0) & (out < end)
        gap_x, gap_z = where(by_x, gap_x + as_floats(sign_x), gap_x), where(by_x, gap_z, gap_z + as_floats(sign_z))
        offset, entry = offset + where(by_x, stride_x, stride_z), out
        above_entry = -1 << as_ints(level + behind)
    return found_entry, found_bits


@rule
def _clear_distance(view: CameraFrame, axes: Axes, eye: Cells, slack: Floats, limit: Floats) -> Floats:
    """Return how far each ray goes through empty cells for certain, give or take its slack.

    The map is not read beyond `limit`, where the ray has ended or is above the skyline.
    """
    x, y, z = axes
    usable = slack < _MAX_SLACK
    edge = minimum((OCCUPANCY_REACH - 0.01) * minimum(abs(x[2]), abs(z[2])), MAX_SKIP)
    end = minimum(limit, edge) + slack
    entry, bits = _first_pillar(view, axes, eye, minimum(slack, _MAX_SLACK), end, usable & (limit > 0.0))
    layer = highest_bit(where(y[3] == 1, bits & 0 - bits, bits) | 1)  # the first that it meets: the lowest if it rises
    layer_before = layer + 1 - 2 * y[3]
    reached = maximum(entry, exit_distance(y, view.occupancy.bottom + layer_before))
    return where(usable, where(bits != 0, minimum(reached, edge), edge), 0.0)


@rule
def _cells_at(axes: Axes, distance: Floats) -> Cells:
    x, y, z = axes
    return as_ints(x[0] + distance * x[1]), as_ints(y[0] + distance * y[1]), as_ints(z[0] + distance * z[1])


@rule
def can_skip(view: CameraFrame) -> bool:
    """Return whether the eye is between the map's lowest and highest layers."""
    return 0 < floor(view.eye.y) - view.occupancy.bottom < LAYERS - 1


@rule
def skip_empty_cells(
    view: CameraFrame, axes: Axes, eye: Cells, max_distance: Floats, skyline: float
) -> tuple[Entry, Flags, Flags]:
    """Advance rays from the eye's cell through the occupancy map's medium.

    Returns an entry for each ray, which entries are exact, and which rays may still hit something before
    `max_distance`. An exact entry's cell may be empty. Any other only gives an empty cell for `march` to start from.
    """
    x, y, z = axes
    slack = _ROUNDING * (abs(x[2]) + abs(y[2]) + abs(z[2]))
    clear = _clear_distance(view, axes, eye, slack, minimum(max_distance, skyline))
    active = clear - 2.0 * slack < max_distance
    cell, distance, face, entered = eye, clear * 0.0, eye[0] & 0 | NO_FACE, active & False
    if any_of(active):
        moved = active & (clear > 2.0 * slack)
        before, after = _cells_at(axes, clear - 2.0 * slack), _cells_at(axes, clear + 2.0 * slack)
        by_x, by_y, by_z = before[0] != after[0], before[1] != after[1], before[2] != after[2]
        entered = moved & (by_x ^ by_y ^ by_z) & ~(by_x & by_y)
        out = where(
            by_x, exit_distance(x, before[0]), where(by_y, exit_distance(y, before[1]), exit_distance(z, before[2]))
        )
        active = active & ~(entered & (out >= max_distance))
        entered = entered & active
        cell = choose(entered, after, choose(moved, before, eye))
        distance, face = where(entered, out, 0.0), entered_face(axes, by_x, by_y)
    return (cell, distance, face), entered, active
