"""The shader programs, textures, buffers and scratch memory that all scenes share. Use them only inside `using_gl`."""

import ctypes
import functools
import weakref
from pathlib import Path
from typing import Any, ClassVar

import moderngl
import numpy as np

from voxelgym.content.art.atlas import skin_pictures
from voxelgym.content.art.materials import MATERIALS, MUTED_MATERIALS
from voxelgym.content.content_set import ContentSet
from voxelgym.content.tables import Face
from voxelgym.render.gl.context import release_with
from voxelgym.render.gl.frame_setup import BoxInstance, FrameSetup
from voxelgym.render.gl.mesher import MAX_QUADS, MeshJob
from voxelgym.sensors.camera.random_textures import material_colour

_SCENE_BYTES = 16 * (10 + 16)  # the vec4s of Scene, in shaders/common.glsl
_ALPHA_CUTOFF = 96  # a texel with less alpha than this is transparent
_INSTANCE_LAYOUT = " ".join(["3f"] * len(BoxInstance.layout)) + "/i"


def _program(context: moderngl.Context, name: str, random_textures: bool) -> Any:
    """Compile shaders/common.glsl, texels.glsl and then the named shader, as a vertex and a fragment stage."""
    text = f"#define RANDOM_TEXTURES\n#define MUTED_MATERIALS {MUTED_MATERIALS}u\n" * random_textures
    for part in ("common", "texels", name):
        text += (Path(__file__).parent / "shaders" / f"{part}.glsl").read_text()
    program: Any = context.program(f"#version 330\n#define VERTEX\n{text}", f"#version 330\n{text}")
    program["Scene"].binding = 0
    if random_textures:
        program["Palette"].binding, program["texture_materials"].value = 1, 2
    return program


def _texture_array(context: moderngl.Context, pictures: np.ndarray) -> moderngl.TextureArray:
    """Upload RGBA pictures of shape (count, height, width, 4) as a texture array with mipmaps."""
    layers = context.texture_array(pictures.shape[2::-1], 4, pictures.tobytes())
    layers.build_mipmaps(0, 4)
    layers.filter = moderngl.NEAREST_MIPMAP_LINEAR, moderngl.NEAREST
    layers.repeat_x = layers.repeat_y = False
    return layers


def _material_texture(context: moderngl.Context, table: np.ndarray) -> moderngl.Texture:
    """Upload a table of material texels as a texture of integers, with a row for each picture."""
    texture = context.texture(table["texels"].shape[::-1], 1, table.tobytes(), dtype="u4")
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    return texture


@functools.lru_cache(256)
def _palette(key: int) -> bytes:
    """Return the bytes of the uniform block `Palette`, in shaders/texels.glsl."""
    return np.append(material_colour(key, np.arange(MATERIALS)), [key, 0, 0, 0]).astype(np.uint32).tobytes()


class _Atlas:
    """The textures and skins of one set of content, on the GPU, with the tables that the kernels read."""

    def __init__(self, context: moderngl.Context, content: ContentSet, random_textures: bool) -> None:
        pictures, tables = content.texture_pictures, content.tables
        materials = (content.texture_materials, content.skin_materials) if random_textures else ()
        self.layers: list[Any] = [_texture_array(context, part) for part in (pictures, skin_pictures(content.skins))]
        self.layers += [_material_texture(context, table) for table in materials]
        release_with(self, *self.layers)
        clear = np.any(pictures[..., 3] < _ALPHA_CUTOFF, axis=(1, 2))
        faces = (tables.shapes[tables.blocks[block].shape].textures for block in range(content.block_ids))
        self.see_through = np.array([any(clear[textures[face]] for face in Face) for textures in faces])  # by block
        self.textures, self.texture_materials = content.textures, materials[0] if materials else content.textures[:0]


class Resources:
    """What is made once for the GL context, and once more if it draws random textures, which have their own programs.

    Attributes:
        terrain, boxes, sky_program: The shader programs.
        sky, box: The vertex arrays of the sky and of the instanced boxes.
        scene: The uniform buffer of shaders/common.glsl.
        quad_indices: The index buffer that all meshes share, with two triangles for each quad.
        instances: The buffer of `BoxInstance`s.
        mesh_job, frame_setup: The arguments of the two kernels, which every call reuses.
    """

    _in_use: ClassVar[_Atlas | None] = None  # whose textures are bound in the context

    def __init__(self, context: moderngl.Context, random_textures: bool) -> None:
        self.context, self._random_textures = context, random_textures
        self.terrain, self.boxes = (_program(context, name, random_textures) for name in ("terrain", "boxes"))
        self.sky_program = _program(context, "sky", False)
        self.sky = context.vertex_array(self.sky_program, [])
        self.scene = context.buffer(reserve=_SCENE_BYTES, dynamic=True)
        self.boxes["skins"].value = 1
        if random_textures:
            self.boxes["skin_materials"].value = 3
            self._palette = context.buffer(_palette(1), dynamic=True)
            self._palette.bind_to_uniform_block(1)
        self.quad_indices = context.buffer(
            (4 * np.arange(MAX_QUADS)[:, None] + [0, 1, 2, 0, 2, 3]).astype(np.uint32).tobytes()
        )
        self.instances = context.buffer(reserve=ctypes.sizeof(BoxInstance), dynamic=True)
        self.box = context.vertex_array(self.boxes, [(self.instances, _INSTANCE_LAYOUT, *BoxInstance.layout)])
        self.mesh_job, self.frame_setup = MeshJob(), FrameSetup()
        self._atlases = weakref.WeakKeyDictionary[ContentSet, _Atlas]()
        context.front_face, context.depth_func = "cw", "<="  # the picture is upside down

    def use_content(self, content: ContentSet) -> None:
        """Draw with the pictures of this content from now on. They are uploaded once, and freed with it."""
        if (atlas := self._atlases.get(content)) is None:
            atlas = self._atlases[content] = _Atlas(self.context, content, self._random_textures)
        if atlas is not Resources._in_use:
            self.scene.bind_to_uniform_block(0)
            for unit, layers in enumerate(atlas.layers):
                layers.use(unit)
            for pool, array in (
                (self.mesh_job.see_through, atlas.see_through),
                (self.frame_setup.textures, atlas.textures),
                (self.frame_setup.texture_materials, atlas.texture_materials),
            ):
                pool.address, pool.length = array.ctypes.data, len(array)
            Resources._in_use = atlas

    def use_texture_key(self, key: int) -> None:
        """Draw with the colours and patterns of this key from now on, if textures are random."""
        if self._random_textures:
            self._palette.write(_palette(key))


@functools.cache
def resources_for(context: moderngl.Context, textures: str) -> Resources:
    """Return the context's shared resources for a value of the option `textures`, which are made on the first call."""
    return Resources(context, textures == "random")
