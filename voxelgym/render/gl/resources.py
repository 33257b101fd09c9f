"""The shader programs, textures, buffers and scratch memory that all scenes share. Use them only inside `using_gl`."""

import ctypes
import functools
import weakref
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from voxelgym.content.art.atlas import skin_pictures
from voxelgym.content.content_set import ContentSet
from voxelgym.content.tables import Face
from voxelgym.render.gl.context import release_with
from voxelgym.render.gl.frame_setup import BoxInstance, FrameSetup
from voxelgym.render.gl.mesher import MAX_QUADS, MeshJob

_SCENE_BYTES = 16 * (7 + 16)  # the vec4s of Scene, in shaders/common.glsl
_ALPHA_CUTOFF = 96  # a texel with less alpha than this is transparent
_INSTANCE_LAYOUT = " ".join(["3f"] * len(BoxInstance.layout)) + "/i"


def _program(context: moderngl.Context, name: str) -> Any:
    """Compile shaders/common.glsl followed by the named shader, as a vertex and a fragment stage."""
    text = "".join((Path(__file__).parent / "shaders" / f"{part}.glsl").read_text() for part in ("common", name))
    program: Any = context.program(f"#version 330\n#define VERTEX\n{text}", f"#version 330\n{text}")
    program["Scene"].binding = 0
    return program


def _texture_array(context: moderngl.Context, pictures: np.ndarray) -> moderngl.TextureArray:
    """Upload RGBA pictures of shape (count, height, width, 4) as a texture array with mipmaps."""
    layers = context.texture_array(pictures.shape[2::-1], 4, pictures.tobytes())
    layers.build_mipmaps(0, 4)
    layers.filter = moderngl.NEAREST_MIPMAP_LINEAR, moderngl.NEAREST
    layers.repeat_x = layers.repeat_y = False
    return layers


class _Atlas:
    """The textures and skins of one set of content, on the GPU, with the tables that the kernels read."""

    def __init__(self, context: moderngl.Context, content: ContentSet) -> None:
        pictures, tables = content.texture_pictures, content.tables
        self.layers = _texture_array(context, pictures), _texture_array(context, skin_pictures(content.skins))
        release_with(self, *self.layers)
        clear = np.any(pictures[..., 3] < _ALPHA_CUTOFF, axis=(1, 2))
        faces = (tables.shapes[tables.blocks[block].shape].textures for block in range(content.block_ids))
        self.see_through = np.array([any(clear[textures[face]] for face in Face) for textures in faces])  # by block
        self.textures = content.textures


class Resources:
    """What is made once for the GL context.

    Attributes:
        terrain, boxes, sky_program: The shader programs.
        sky, box: The vertex arrays of the sky and of the instanced boxes.
        scene: The uniform buffer of shaders/common.glsl.
        quad_indices: The index buffer that all meshes share, with two triangles for each quad.
        instances: The buffer of `BoxInstance`s.
        mesh_job, frame_setup: The arguments of the two kernels, which every call reuses.
    """

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.terrain, self.boxes = _program(context, "terrain"), _program(context, "boxes")
        self.sky_program = _program(context, "sky")
        self.sky = context.vertex_array(self.sky_program, [])
        self.scene = context.buffer(reserve=_SCENE_BYTES, dynamic=True)
        self.scene.bind_to_uniform_block(0)
        self.boxes["skins"].value = 1
        self.quad_indices = context.buffer(
            (4 * np.arange(MAX_QUADS)[:, None] + [0, 1, 2, 0, 2, 3]).astype(np.uint32).tobytes()
        )
        self.instances = context.buffer(reserve=ctypes.sizeof(BoxInstance), dynamic=True)
        self.box = context.vertex_array(self.boxes, [(self.instances, _INSTANCE_LAYOUT, *BoxInstance.layout)])
        self.mesh_job, self.frame_setup = MeshJob(), FrameSetup()
        self._atlases = weakref.WeakKeyDictionary[ContentSet, _Atlas]()
        self._in_use: _Atlas | None = None
        context.front_face, context.depth_func = "cw", "<="  # the picture is upside down

    def use_content(self, content: ContentSet) -> None:
        """Draw with the pictures of this content from now on. They are uploaded once, and freed with it."""
        if (atlas := self._atlases.get(content)) is None:
            atlas = self._atlases[content] = _Atlas(self.context, content)
        if atlas is not self._in_use:
            for unit, layers in enumerate(atlas.layers):
                layers.use(unit)
            pools = (self.mesh_job.see_through, atlas.see_through), (self.frame_setup.textures, atlas.textures)
            for pool, array in pools:
                pool.address, pool.length = array.ctypes.data, len(array)
            self._in_use = atlas


@functools.cache
def resources_for(context: moderngl.Context) -> Resources:
    """Return the context's shared resources, which are made on the first call."""
    return Resources(context)
