"""Draws one player's view into the part of a framebuffer that is in use."""

import ctypes
import math
from collections.abc import Callable

import moderngl
import numpy as np

from voxelgym.content.tables import OPAQUE, Behaviour, Form
from voxelgym.gl.kit import Kit
from voxelgym.gl.meshes import Meshes
from voxelgym.gl.outlook import Instance, Outlook, look_out
from voxelgym.jit import native
from voxelgym.sensors.camera.sky import CLOUD_HEIGHT, CLOUD_SIZE
from voxelgym.sensors.camera.view import triple
from voxelgym.state.shard import View
from voxelgym.state.world import World

_WATER_OPACITY = 0.66
_BURIED = 0.025, 0.025, 0.025  # the colour inside a block
_FLOATS = ctypes.sizeof(Instance) // 4

Extras = Callable[[Outlook], list[list[float]]]  # more boxes, each the floats of an Instance


def _colour(value: int) -> list[float]:
    return [(value >> shift & 255) / 255 for shift in (16, 8, 0)]


def axes_of(view: View) -> np.ndarray:
    """Right, up and forward."""
    return np.array([triple(view.right), triple(view.up), triple(view.forward)])


class Scene:
    def __init__(self, distance: float, fov: float, gamma: float) -> None:
        self._distance, self._zoom, self._gamma = distance, 1 / math.tan(math.radians(fov / 2)), gamma
        self.meshes = Meshes(distance)

    def draw(
        self, kit: Kit, world: World, player: int, aspect: float, labels: bool, extras: Extras | None = None
    ) -> None:
        """With `labels`, it writes each pixel's label and distance, and leaves the sky as it was."""
        outlook, context = kit.outlook, kit.context
        outlook.world, outlook.player, outlook.gamma, outlook.distance = world, player, self._gamma, self._distance
        native.load(look_out)(outlook)
        around = world.content.blocks[outlook.lens.eye_block]
        if around.form == Form.CUBE and around.opacity == OPAQUE:  # its faces look outwards, and would hide nothing
            red, green, blue = (outlook.lens.eye_block, 0.0, 0.0) if labels else _BURIED
            context.fbo.clear(red, green, blue, 1.0, viewport=context.fbo.viewport)
            return
        (right, up, forward), eye = axes_of(outlook.lens), np.array(triple(outlook.lens.eye))
        sideways, upright = right * self._zoom / aspect, up * self._zoom
        planes = forward + np.array([sideways, -sideways, upright, -upright])
        meshes = self.meshes.in_view(kit, world, eye, planes)
        submerged = around.behaviour == Behaviour.WATER
        kit.scene.write(self._uniforms(outlook.lens, aspect, submerged, labels))
        context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        corner, kit.terrain["opacity"].value = kit.terrain["corner"], 1.0
        for place, mesh in meshes:
            if mesh.solid:
                corner.write(place)
                mesh.array.render(vertices=mesh.solid)
        context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE | moderngl.BLEND * (not labels))
        self._draw_boxes(kit, extras(outlook) if extras else [])
        context.disable(moderngl.CULL_FACE)
        if not labels:
            kit.sky.render(vertices=3)
        kit.terrain["opacity"].value = _WATER_OPACITY
        for place, mesh in reversed([] if labels and submerged else meshes):
            if mesh.water:
                corner.write(place)
                mesh.array.render(vertices=mesh.water, first=mesh.solid)

    @staticmethod
    def _draw_boxes(kit: Kit, extras: list[list[float]]) -> None:
        address = ctypes.addressof(kit.outlook) + Outlook.layout["instances"].offset
        boxes = ctypes.string_at(address, kit.outlook.count * 4 * _FLOATS) + np.array(extras, np.float32).tobytes()
        if boxes:
            kit.instances.orphan(len(boxes))
            kit.instances.write(boxes)
            kit.box.render(vertices=36, instances=len(boxes) // (4 * _FLOATS))

    def _uniforms(self, view: View, aspect: float, submerged: bool, labels: bool) -> bytes:
        eye = view.eye
        clouds = (eye.x + view.cloud_drift) / CLOUD_SIZE, (CLOUD_HEIGHT - eye.y) / CLOUD_SIZE, eye.z / CLOUD_SIZE
        rows = [
            (*triple(view.right), self._zoom / aspect),
            (*triple(view.up), self._zoom),
            (*triple(view.forward), self._distance),
            (*_colour(view.zenith), view.daylight / 256),
            (*_colour(view.horizon), submerged),
            (*triple(view.sun), labels),
            (*clouds, 0),
            *((view.brightness[level] / 256, view.block_brightness[level] / 256, 0, 0) for level in range(16)),
        ]
        return np.array(rows, np.float32).tobytes()
