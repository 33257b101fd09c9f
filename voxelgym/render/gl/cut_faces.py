"""The faces of a cutaway's box, where they pass through blocks. Meshes have no inner faces, so these close the cut."""

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block
from voxelgym.content.tables import NEUTRAL_TINT, BlockDef, Face, Form, Shape
from voxelgym.jit.structs import dtype_of
from voxelgym.render.cutaway import Cut
from voxelgym.render.gl.frame_setup import BoxInstance, Texturing
from voxelgym.sim.rng import hash32
from voxelgym.sim.world.blocks import find_column
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.sim.worldgen.tint import tint_at
from voxelgym.state.shard import CameraFrame
from voxelgym.state.task import Terrain
from voxelgym.state.world import MISSING, World

_OVERLAP = 0.002  # blocks by which neighbouring faces overlap, so that no pixel falls between them
_LAMP = 320  # the brightness of tunnels and caves, where 256 is daylight
_DEPTHS, _STRENGTHS = (5, 10), (0.65, 1.0)  # near the surface the land is in view, and a full lamp would bleach it
_ROCK_DYE, _ORE_DYE = (0.5, 0.53, 0.62), (1.05, 1.05, 1.05)  # underground, so that tunnels and ores stand out
_STONE_CONTRAST = 0.05


def _strength(cut: Cut) -> float:
    """Return how much of the lamp and of the dyes a cut has, from 0 in the open to 1 deep underground."""
    return cut.buried * float(np.interp(cut.depth, _DEPTHS, _STRENGTHS))


def light_cutaway(view: CameraFrame, cut: Cut) -> None:
    """Put a view's eye in air and, as far as the player is underground, give all dark places a warm light."""
    lamp = int(_LAMP * _strength(cut))
    view.eye_block, view.brightness[FULL_LIGHT] = Block.AIR, max(view.brightness[FULL_LIGHT], lamp)
    for level in range(FULL_LIGHT + 1):
        view.block_brightness[level] = max(view.block_brightness[level], lamp)


def _dyes(content: ContentSet, blocks: np.ndarray, cells: np.ndarray, strength: float) -> np.ndarray:
    """Return the colour that multiplies each face. Stone's varies by cell, which shows its blocks and their motion."""
    ores = [block for block in content.Block if block.name.endswith("_ORE")]
    dyes = 1 + strength * (np.where(np.isin(blocks, ores)[:, None], _ORE_DYE, _ROCK_DYE) - 1)
    tones = hash32(cells @ (0x2545F491, 0x5851F42D, 0x14057B7F)) % 3 - 1
    return dyes * (1 + _STONE_CONTRAST * tones * (blocks == Block.STONE))[:, None]


def _tints(content: ContentSet, world: World, blocks: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return the factors on red, green and blue that the biomes give each block, as in its mesh."""
    tints, kinds = np.full(len(blocks), NEUTRAL_TINT), content.block_property("tint")[blocks]
    groups = np.column_stack([kinds, cells[:, 0] & ~15, cells[:, 2] & ~15])  # each has one Tint, and is in one chunk
    for group in np.unique(groups[kinds > 0], axis=0).tolist() if world.task.terrain == Terrain.BIOMES else ():
        if (column := find_column(world, *group[1:])) != MISSING:
            chosen = (groups == group).all(1)
            tints[chosen] = tint_at(world.columns[column], group[0], *cells[chosen, ::2].T)
    return (tints[:, None] >> (16, 8, 0) & 255) / 128


def _cut_blocks(content: ContentSet, world: World, cut: Cut) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the id of each cube or fluid that a side of the cut passes through, and that face's corner and size."""
    fills = np.isin(content.block_property("form"), (Form.CUBE, Form.FLUID))
    low, high = np.floor([cut.low, cut.high]).astype(int)
    blocks, corners, sizes = [], [], []
    for axis, across in enumerate(np.eye(3, dtype=bool)):
        for plane, cell in ((cut.low[axis], low), (cut.high[axis], high)):
            first, size = cell * across + low * ~across, 1 + (high - low) * ~across
            layer = read_blocks(world, first.tolist(), size.tolist())
            cells = np.argwhere(fills[layer])
            blocks.append(layer[fills[layer]])
            corners.append(np.where(across, plane, first + cells))
            sizes.append(np.broadcast_to((1 + _OVERLAP) * ~across, cells.shape))
    return np.concatenate(blocks), np.concatenate(corners), np.concatenate(sizes)


def cut_faces(content: ContentSet, world: World, cut: Cut, eye: np.ndarray) -> bytes:
    """Return a flat `BoxInstance` for each face of a block that the cut lays open. Stone has a plain colour."""
    blocks, corners, sizes = _cut_blocks(content, world, cut)
    shapes = np.frombuffer(content.tables.blocks, dtype_of(BlockDef))["shape"][blocks]  # type: ignore[call-overload]
    textures = np.frombuffer(content.tables.shapes, dtype_of(Shape))["textures"][shapes]  # type: ignore[call-overload]
    cells = np.floor(corners).astype(np.int64)
    fields = {
        "corner": corners - eye,
        **{f"edge_{name}": sizes * axis for name, axis in zip("xyz", np.eye(3), strict=True)},
        "style": np.where(blocks == Block.STONE, Texturing.PARTICLE, Texturing.TINTED)[:, None] * (1, 0, 0),
        "texture_ids": textures[:, [Face.SOUTH, Face.TOP, Face.BOTTOM]],
        "light": (FULL_LIGHT, 0, 0),
        "dye": _dyes(content, blocks, cells, _strength(cut)),
        "overlay": _tints(content, world, blocks, cells),
    }
    boxes = np.zeros((len(blocks), len(BoxInstance.layout), 3), np.float32)
    for place, name in enumerate(BoxInstance.layout):
        boxes[:, place] = fields.get(name, 0)
    return boxes.tobytes()
