"""The `instances`, `normals` and `flow` of the pixels that show entities.

Each such pixel belongs to the box, among those of the entities of its kind, that its point is nearest to.
`shard.mismatches` has the least distance so far. The point keeps its place on that box, so posing the box as it was in
the earlier frame gives the flow of a body that walks, turns, swings its limbs or falls over.
"""

import math

from voxelgym.jit import barrier, lanes, rare_rule, rule, teams
from voxelgym.sensors.camera.animation import model_scale, walk_cycle
from voxelgym.sensors.camera.entities import screen_rectangle
from voxelgym.sensors.camera.history import earlier_entity
from voxelgym.sensors.camera.labels import pixel_index, write_flow, write_normal
from voxelgym.sensors.camera.model_boxes import (
    UNITS_PER_BLOCK,
    LocalFrame,
    body_frame,
    box_count,
    box_part,
    is_part_shown,
    is_visible,
    posed_box,
    view_margin,
)
from voxelgym.sensors.camera.normals import face_normal, nearest_face
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.camera.view import Pose, Vec3, camera_pose, dot, may_be_in_frustum, pixel_ray
from voxelgym.sim.physics.collision import Bounds
from voxelgym.state.entity import Entity
from voxelgym.state.shard import CameraFrame, Shard, agent_of
from voxelgym.state.world import World


@rule
def _world_normal(view: CameraFrame, frame: LocalFrame, face: int) -> Vec3:
    """Return the normal of a face of a box, in the world's axes. `frame` is the camera in the box's own space."""
    normal = face_normal(face)
    ahead, across, up = dot(normal, frame[1]), dot(normal, frame[2]), dot(normal, frame[3])
    return (
        ahead * view.forward.x + across * view.right.x + up * view.up.x,
        ahead * view.forward.y + across * view.right.y + up * view.up.y,
        ahead * view.forward.z + across * view.right.z + up * view.up.z,
    )


@rare_rule
def _label_box(
    shard: Shard, w: World, view: CameraFrame, e: Entity, frame: LocalFrame, earlier: LocalFrame, box: Bounds
) -> None:
    """Label the pixels that are nearer to this box than to any before it. The whole team must call this."""
    left, top, width, height = screen_rectangle(shard, view, frame, box)
    # OpenGL's rounding may cover one more pixel on any side.
    right, bottom = min(left + width + 1, shard.sensors.image_width), min(top + height + 1, shard.sensors.image_height)
    left, top = max(left - 1, 0), max(top - 1, 0)
    eye, unit, width = frame[0], UNITS_PER_BLOCK / model_scale(w, e), max(right - left, 0)
    for index in lanes(width * max(bottom - top, 0)):
        column, row = left + index % width, top + index // width
        pixel = pixel_index(shard, view, column, row)
        if shard.segmentation[pixel] != ENTITY_LABELS + e.kind:
            continue
        ray = pixel_ray(shard, view, (frame[1], frame[2], frame[3]), float(column), float(row))
        length = shard.depth[pixel] * unit
        x, y, z = eye[0] + length * ray[0], eye[1] + length * ray[1], eye[2] + length * ray[2]
        distance, face = nearest_face((x, y, z), ray, box)
        if distance < shard.mismatches[pixel] * unit:
            shard.mismatches[pixel] = distance / unit
            if len(shard.instances) > 0:
                shard.instances[pixel] = e.serial + 1
            if len(shard.normals) > 0:
                write_normal(shard, pixel, _world_normal(view, frame, face))
            if len(shard.flow) > 0:
                write_flow(shard, view, column, row, earlier, (x - earlier[0][0], y - earlier[0][1], z - earlier[0][2]))
    barrier()


@rule
def _offset_from(camera: Pose, e: Entity) -> Vec3:
    return e.x - camera[0][0], e.y - camera[0][1], e.z - camera[0][2]


@rule
def _camera_in_body(w: World, e: Entity, camera: Pose) -> LocalFrame:
    return body_frame(w, e, _offset_from(camera, e), (camera[1], camera[2], camera[3]))


@rule
def _label_entity(shard: Shard, view: CameraFrame, world: int, index: int, camera: Pose, earlier_camera: Pose) -> None:
    w = shard.worlds[world]
    e, earlier = w.entities[index], earlier_entity(shard, world, index)
    frame, earlier_frame = _camera_in_body(w, e, camera), _camera_in_body(w, earlier, earlier_camera)
    swing, earlier_swing = walk_cycle(e), walk_cycle(earlier)
    for part in range(box_count(w, e)):
        if is_part_shown(w, e, box_part(w, e, part)):
            joint, box = posed_box(w, e, part, frame, swing)
            _label_box(shard, w, view, e, joint, posed_box(w, earlier, part, earlier_frame, earlier_swing)[0], box)


@rule
def label_entities(shard: Shard) -> None:
    """Kernel: write the labels of the entities in each agent's frame, over those from `label_pixels`."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if not shard.active[world]:
            continue
        w, view = shard.worlds[world], shard.views[agent]
        camera, earlier = camera_pose(w, w.entities[player]), camera_pose(w, earlier_entity(shard, world, player))
        for index in range(w.state.entity_end):
            e = w.entities[index]
            kind, place, margin = w.content.kinds[e.kind], _offset_from(camera, e), view_margin(w, e)
            in_range = is_visible(e) and index != player and math.sqrt(dot(place, place)) < view.distance + margin
            if in_range and may_be_in_frustum(shard, view, place, max(kind.height + kind.half_width + 0.5, margin)):
                _label_entity(shard, view, world, index, camera, earlier)
