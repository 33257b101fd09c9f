"""Draws one player's view into the part of a framebuffer that is in use."""

import ctypes
import math
from collections.abc import Callable, Iterable, Sequence

import moderngl
import numpy as np

from voxelgym.content.art.atlas import texture_pictures
from voxelgym.content.tables import OPAQUE, Behaviour, Face, Form
from voxelgym.jit import native
from voxelgym.render.gl.frame_setup import FrameSetup, Instance, look_out
from voxelgym.render.gl.meshes import Meshes
from voxelgym.render.gl.resources import Resources
from voxelgym.sensors.camera.sky import CLOUD_HEIGHT, CLOUD_SIZE
from voxelgym.sensors.camera.view import triple
from voxelgym.sim.rng import WORD, RngStream
from voxelgym.sim.world.blocks import shape_at
from voxelgym.sim.world.light import sky_light
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.state.shard import CameraFrame
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import World

_WATER_OPACITY = 0.66
_BURIED = 0.025, 0.025, 0.025  # the colour inside a block
_FLOATS = ctypes.sizeof(Instance) // 4

Extras = Callable[[FrameSetup], list[list[float]]]  # more boxes, each the floats of an Instance


def _colour(value: int) -> list[float]:
    return [(value >> shift & 255) / 255 for shift in (16, 8, 0)]


def axes_of(view: CameraFrame) -> np.ndarray:
    """Right, up and forward."""
    return np.array([triple(view.right), triple(view.up), triple(view.forward)])


def _filling(outlook: FrameSetup, filmed: bool) -> Sequence[float] | None:
    """Returns the one colour that an eye inside a block sees, or None if it sees out. Meshes have no inner faces."""
    world, view = outlook.world, outlook.lens
    row, (x, y, z) = world.content.blocks[view.eye_block], triple(view.eye)
    if row.form == Form.CUBE and row.opacity == OPAQUE:
        return _BURIED
    if row.behaviour != Behaviour.LAVA and (filmed or row.form != Form.CUBE or not row.opacity):
        return None
    shape = shape_at(world, row, math.floor(x), math.floor(y), math.floor(z))
    if shape.count and y % 1 > shape.boxes[0].y1:  # above lava that runs thin
        return None
    *colour, alpha = texture_pictures()[
        shape.textures[Face.TOP], math.floor(z * 16) % 16, math.floor(x * 16) % 16
    ].tolist()
    above = sky_light(world, math.floor(x), math.floor(y) + 1, math.floor(z))
    light = 256 if row.emits else max(view.brightness[above], view.block_brightness[outlook.glow])
    return [part / 255 * light / 256 for part in colour] if alpha else None


def _set_cracks(kit: Resources, world: World, players: Iterable[int], eye: np.ndarray) -> None:
    """Tells the terrain's shader which blocks these players are digging."""
    digging = [world.players[index] for index in players if world.players[index].dig_progress > 0]
    kit.terrain["dig_count"].value = len(digging)
    if digging:
        digs, labels = np.zeros((MAX_PLAYERS, 4), np.float32), np.zeros(MAX_PLAYERS, np.float32)
        for place, player in enumerate(digging):
            cell = player.dig_x, player.dig_y, player.dig_z
            digs[place], labels[place] = (
                (*(cell - eye), player.dig_progress),
                read_blocks(world, cell, (1, 1, 1)).item(),
            )
        kit.terrain["digs"].write(digs)
        kit.terrain["dug_labels"].write(labels)


class Scene:
    def __init__(self, distance: float, fov: float, gamma: float) -> None:
        self._distance, self._zoom, self._gamma = distance, 1 / math.tan(math.radians(fov / 2)), gamma
        self.meshes = Meshes(distance)

    def draw(
        self,
        kit: Resources,
        world: World,
        player: int,
        aspect: float,
        labels: bool,
        extras: Extras | None = None,
        filmed: bool = False,
    ) -> None:
        """Draws the player's view. With `labels`, it writes each pixel's label and distance, and leaves the sky alone.

        It shows what the ray caster does. A `filmed` view also has other players' cracks, and sees out of leaves.
        """
        outlook, context = kit.outlook, kit.context
        outlook.world, outlook.player, outlook.gamma, outlook.distance = world, player, self._gamma, self._distance
        native.load(look_out)(outlook)
        around = world.content.blocks[outlook.lens.eye_block]
        if (filling := _filling(outlook, filmed)) is not None:
            red, green, blue = (outlook.lens.eye_block, 0.0, 0.0) if labels else filling
            context.fbo.clear(red, green, blue, 1.0, viewport=context.fbo.viewport)
            return
        (right, up, forward), eye = axes_of(outlook.lens), np.array(triple(outlook.lens.eye))
        sideways, upright = right * self._zoom / aspect, up * self._zoom
        planes = forward + np.array([sideways, -sideways, upright, -upright])
        meshes = self.meshes.in_view(kit, world, eye, planes)
        submerged = around.behaviour == Behaviour.WATER
        kit.scene.write(self._uniforms(outlook.lens, aspect, submerged, labels))
        _set_cracks(kit, world, range(len(world.players)) if filmed else [player], eye)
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
            kit.sky_program["keys"].value = (
                world.state.key_a & WORD,
                world.state.key_b & WORD,
                RngStream.CLOUDS,
                RngStream.STARS,
            )
            kit.sky.render(vertices=3)
        kit.terrain["opacity"].value = _WATER_OPACITY
        for place, mesh in reversed([] if labels and submerged else meshes):
            if mesh.water:
                corner.write(place)
                mesh.array.render(vertices=mesh.water, first=mesh.solid)

    @staticmethod
    def _draw_boxes(kit: Resources, extras: list[list[float]]) -> None:
        address = ctypes.addressof(kit.outlook) + FrameSetup.layout["instances"].offset
        boxes = ctypes.string_at(address, kit.outlook.count * 4 * _FLOATS) + np.array(extras, np.float32).tobytes()
        if boxes:
            kit.instances.orphan(len(boxes))
            kit.instances.write(boxes)
            kit.box.render(vertices=36, instances=len(boxes) // (4 * _FLOATS))

    def _uniforms(self, view: CameraFrame, aspect: float, submerged: bool, labels: bool) -> bytes:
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
