"""Draws one player's view with OpenGL, into the current viewport: solid terrain, then entities, sky and water."""

import ctypes
import math
from collections.abc import Callable, Iterable, Sequence

import moderngl
import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.tables import OPAQUE, Behaviour, Face, Form
from voxelgym.jit import native
from voxelgym.render.cutaway import Cut
from voxelgym.render.gl.cut_faces import cut_faces, light_cutaway
from voxelgym.render.gl.frame_setup import BoxInstance, FrameSetup, set_up_gl_frame
from voxelgym.render.gl.mesh_cache import MeshCache
from voxelgym.render.gl.resources import Resources
from voxelgym.sensors.camera.random_textures import DEFAULT_TEXTURES, random_texel
from voxelgym.sensors.camera.sky import CLOUD_HEIGHT, CLOUD_SIZE
from voxelgym.sensors.camera.surfaces import PORTAL_TINT, PORTAL_WEIGHT, is_in_portal
from voxelgym.sensors.camera.view import as_vec3
from voxelgym.sim.rng import MASK32, RngStream
from voxelgym.sim.world.blocks import shape_at
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.sim.world.sky_light import sky_light
from voxelgym.state.shard import CameraFrame
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import World

_WATER_OPACITY = 0.66
_WATER_COLOUR = 0.16, 0.32, 0.72  # from inside, with the default textures
_CUT_MARGIN = 0.015  # blocks by which the terrain reaches into a cut, so that no gap shows beside its faces
_BURIED_COLOUR = 0.025, 0.025, 0.025  # the colour inside a block
_FLOATS_PER_BOX = ctypes.sizeof(BoxInstance) // 4

ExtraBoxes = Callable[[FrameSetup], list[list[float]]]  # more boxes, each the floats of a BoxInstance


def _colour(value: int) -> list[float]:
    """Return 0xRRGGBB as three floats from 0 to 1."""
    return [(value >> shift & 255) / 255 for shift in (16, 8, 0)]


def camera_axes(view: CameraFrame) -> np.ndarray:
    """Return the camera's right, up and forward directions, as the rows of a matrix."""
    return np.array([as_vec3(view.right), as_vec3(view.up), as_vec3(view.forward)])


def _texel(content: ContentSet, view: CameraFrame, texture: int, u: int, v: int) -> int:
    """Return a texture's texel as this view shows it, as 0xAARRGGBB."""
    texel = int(content.textures["texels"][texture, 16 * v + u])
    if view.texture_key == DEFAULT_TEXTURES:
        return texel
    return random_texel(view.texture_key, texel, int(content.texture_materials["texels"][texture, 16 * v + u]), u, v, 0)


def _inside_block_colour(content: ContentSet, frame: FrameSetup, for_people: bool) -> Sequence[float] | None:
    """Return the colour that fills the view of an eye inside a block, or None if it can see out.

    This needs a case of its own because meshes have no inner faces.
    """
    world, view = frame.world, frame.camera
    block_def, (x, y, z) = world.content.blocks[view.eye_block], as_vec3(view.eye)
    if block_def.form == Form.CUBE and block_def.opacity == OPAQUE:
        return _BURIED_COLOUR
    if block_def.behaviour != Behaviour.LAVA and (for_people or block_def.form != Form.CUBE or not block_def.opacity):
        return None
    shape = shape_at(world, block_def, math.floor(x), math.floor(y), math.floor(z))
    if shape.count and y % 1 > shape.boxes[0].y1:  # above shallow lava
        return None
    texel = _texel(content, view, shape.textures[Face.TOP], math.floor(x * 16) % 16, math.floor(z * 16) % 16)
    above = sky_light(world, math.floor(x), math.floor(y) + 1, math.floor(z))
    light = 256 if block_def.emits else max(view.brightness[above], view.block_brightness[frame.block_light])
    return [part * light / 256 for part in _colour(texel)] if texel >> 24 else None


def _set_cracks(resources: Resources, world: World, players: Iterable[int], eye: np.ndarray) -> None:
    """Tell the terrain's shader which blocks these players are digging, and how far they have got."""
    digging = [world.players[index] for index in players if world.players[index].dig_progress > 0]
    resources.terrain["dig_count"].value = len(digging)
    if digging:
        digs, labels = np.zeros((MAX_PLAYERS, 4), np.float32), np.zeros(MAX_PLAYERS, np.float32)
        for place, player in enumerate(digging):
            cell = player.dig_x, player.dig_y, player.dig_z
            digs[place] = (*(cell - eye), player.dig_progress)
            labels[place] = read_blocks(world, cell, (1, 1, 1)).item()
        resources.terrain["digs"].write(digs)
        resources.terrain["dug_labels"].write(labels)


def _set_cut(resources: Resources, cut: Cut | None, eye: np.ndarray) -> None:
    """Tell the terrain's shader which box to leave out, if any."""
    low, high = (cut.low - eye + _CUT_MARGIN, cut.high - eye - _CUT_MARGIN) if cut else np.zeros((2, 3))
    resources.terrain["cut_low"].value, resources.terrain["cut_high"].value = tuple(low), tuple(high)


class Scene:
    """One camera's settings and cache of meshes. `distance` is in blocks, and `fov` is vertical, in degrees."""

    def __init__(self, content: ContentSet, distance: float, fov: float, gamma: float) -> None:
        self._distance, self._focal_length, self._gamma = distance, 1 / math.tan(math.radians(fov / 2)), gamma
        self._content, self.meshes = content, MeshCache(distance)

    def draw(
        self,
        resources: Resources,
        world: World,
        player: int,
        aspect: float,
        labels: bool,
        extras: ExtraBoxes | None = None,
        for_people: bool = False,
        cut: Cut | None = None,
    ) -> None:
        """Draw a player's view, showing what the ray caster would. Call it inside `using_gl`, with a framebuffer bound.

        Args:
            resources: The shared GL objects.
            world: A world in the host's memory, with the terrain in view in its chunk cache.
            player: The index of the player whose eyes to draw from.
            aspect: The viewport's width over its height.
            labels: Write each pixel's segmentation label and distance in place of its colour, and draw no sky.
            extras: Gives more boxes to draw, such as the hand and particles.
            for_people: Also show the cracks that other players dig, and see out from inside leaves.
            cut: A box round the eye to leave out of the terrain.
        """
        resources.use_content(self._content)
        frame, context = resources.frame_setup, resources.context
        frame.world, frame.player, frame.gamma, frame.distance = world, player, self._gamma, self._distance
        native.load(set_up_gl_frame)(frame)
        if cut:
            light_cutaway(frame.camera, cut)
        resources.use_texture_key(frame.camera.texture_key)
        eye_block = world.content.blocks[frame.camera.eye_block]
        if (fill_colour := _inside_block_colour(self._content, frame, for_people)) is not None:
            red, green, blue = (frame.camera.eye_block, 0.0, 0.0) if labels else fill_colour
            context.fbo.clear(red, green, blue, 1.0, viewport=context.fbo.viewport)
            return
        (right, up, forward), eye = camera_axes(frame.camera), np.array(as_vec3(frame.camera.eye))
        sideways, upright = right * self._focal_length / aspect, up * self._focal_length
        planes = forward + np.array([sideways, -sideways, upright, -upright])
        meshes = self.meshes.in_view(resources, world, eye, planes)
        submerged = eye_block.behaviour == Behaviour.WATER
        resources.scene.write(
            self._uniforms(frame.camera, aspect, submerged, is_in_portal(world, frame.camera), labels)
        )
        _set_cracks(resources, world, range(len(world.players)) if for_people else [player], eye)
        _set_cut(resources, cut, eye)
        context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        corner, resources.terrain["opacity"].value = resources.terrain["corner"], 1.0
        for place, mesh in meshes:
            if mesh.solid:
                corner.write(place)
                mesh.array.render(vertices=mesh.solid)
        context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE | moderngl.BLEND * (not labels))
        more = np.array(extras(frame) if extras else [], np.float32).tobytes()
        self._draw_boxes(resources, more + (cut_faces(self._content, world, cut, eye) if cut else b""))
        context.disable(moderngl.CULL_FACE)
        if not labels:
            resources.sky_program["keys"].value = (
                world.state.key_a & MASK32,
                world.state.key_b & MASK32,
                RngStream.CLOUDS,
                RngStream.STARS,
            )
            resources.sky.render(vertices=3)
        resources.terrain["opacity"].value = _WATER_OPACITY
        for place, mesh in reversed([] if labels and submerged else meshes):
            if mesh.water:
                corner.write(place)
                mesh.array.render(vertices=mesh.water, first=mesh.solid)

    @staticmethod
    def _draw_boxes(resources: Resources, extras: bytes) -> None:
        """Draw the entities' boxes and the extra ones, in one instanced call."""
        address = ctypes.addressof(resources.frame_setup) + FrameSetup.layout["instances"].offset
        boxes = ctypes.string_at(address, resources.frame_setup.count * 4 * _FLOATS_PER_BOX) + extras
        if boxes:
            resources.instances.orphan(len(boxes))
            resources.instances.write(boxes)
            resources.box.render(vertices=36, instances=len(boxes) // (4 * _FLOATS_PER_BOX))

    def _uniforms(self, view: CameraFrame, aspect: float, submerged: bool, in_portal: bool, labels: bool) -> bytes:
        """Return the bytes of the uniform block `Scene`, in shaders/common.glsl."""
        eye = view.eye
        clouds = (eye.x + view.cloud_drift) / CLOUD_SIZE, (CLOUD_HEIGHT - eye.y) / CLOUD_SIZE, eye.z / CLOUD_SIZE
        water: Sequence[float] = _WATER_COLOUR
        if submerged and view.texture_key != DEFAULT_TEXTURES:
            tables = self._content.tables
            texture = tables.shapes[tables.blocks[view.eye_block].shape].textures[Face.TOP]
            water = _colour(_texel(self._content, view, texture, 0, 0))
        rows = [
            (*as_vec3(view.right), self._focal_length / aspect),
            (*as_vec3(view.up), self._focal_length),
            (*as_vec3(view.forward), self._distance),
            (*_colour(view.zenith), view.daylight / 256),
            (*_colour(view.horizon), submerged),
            (*as_vec3(view.sun), labels),
            (*clouds, 0),
            (*_colour(view.sky.cloud), view.sky.cloud_cover),
            (*water, 0),
            (*_colour(PORTAL_TINT), in_portal * PORTAL_WEIGHT / 256),
            *((view.brightness[level] / 256, view.block_brightness[level] / 256, 0, 0) for level in range(16)),
        ]
        return np.array(rows, np.float32).tobytes()
