"""Computes the sky light, block light and height map of saved chunks.

Only other programs read these: the simulator works its own light out from the blocks.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from voxelgym.content.content_set import BUILT_IN, ContentSet
from voxelgym.content.ids import Block
from voxelgym.saves.saved_map import ChunkPos, height_map
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.state.world import HEIGHT

LIGHT_SQUARE = 4  # chunks are lit in squares with this side, so that they share a margin of one chunk


def _flood_fill(sources: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """Spread light from `sources`, losing `loss` levels on entering each cell."""
    light = sources
    for _ in range(FULL_LIGHT - 1 if sources.any() else 0):
        near = light.copy()
        for axis in range(3):
            lower, upper = ((slice(None),) * axis + (part,) for part in (slice(None, -1), slice(1, None)))
            np.maximum(near[lower], light[upper], out=near[lower])
            np.maximum(near[upper], light[lower], out=near[upper])
        before, light = light, np.maximum(sources, near - loss)
        if np.array_equal(before, light):
            break
    return light


class Lighting:
    """Lights chunks from `blocks_at`, which returns a chunk's block ids, or None for one that gives no light.

    Only the last square of chunks is cached, so ask for the chunks of one square together.
    """

    def __init__(self, blocks_at: Callable[[ChunkPos], np.ndarray | None], content: ContentSet = BUILT_IN) -> None:
        self._content = content
        self._blocks_at, self._square = blocks_at, functools.lru_cache(1)(self._light_square)

    def _light_square(self, x: int, z: int) -> tuple[np.ndarray, ...]:
        blocks = np.full((HEIGHT, 16 * (LIGHT_SQUARE + 2), 16 * (LIGHT_SQUARE + 2)), Block.AIR, np.uint8)
        known = np.zeros(blocks.shape[1:], bool)
        for dx, dz in itertools.product(range(LIGHT_SQUARE + 2), repeat=2):
            if (chunk := self._blocks_at((x * LIGHT_SQUARE + dx - 1, z * LIGHT_SQUARE + dz - 1))) is not None:
                patch = np.s_[..., 16 * dz : 16 * dz + 16, 16 * dx : 16 * dx + 16]
                blocks[patch], known[patch] = chunk, True
        opacity, emits = (
            self._content.block_property(name).take(blocks).view(np.int8) for name in ("opacity", "emits")
        )
        heights, loss = height_map(opacity > 0), np.where(known, np.maximum(opacity, 1), np.int8(FULL_LIGHT))
        open_sky = ((np.arange(HEIGHT)[:, None, None] >= heights) & known) * np.int8(FULL_LIGHT)
        return _flood_fill(open_sky, loss), _flood_fill(emits, loss), heights

    def of(self, pos: ChunkPos) -> tuple[np.ndarray, ...]:
        """Return a chunk's sky light and block light, each of CHUNK_SHAPE, and its (16, 16) height map."""
        x, z = (16 * (part % LIGHT_SQUARE + 1) for part in pos)
        return tuple(
            array[..., z : z + 16, x : x + 16] for array in self._square(pos[0] // LIGHT_SQUARE, pos[1] // LIGHT_SQUARE)
        )
