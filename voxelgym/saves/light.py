"""Light as Minecraft stores it. Only other programs read this: our rules work theirs out from the blocks."""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from voxelgym.content.ids import Block
from voxelgym.saves.maps import Place, by_block, heights_over
from voxelgym.sim.world.light import FULL_LIGHT
from voxelgym.state.world import HEIGHT

SIDE = 4  # chunks are lit in squares of this many, which share their margins


def _flooded(sources: np.ndarray, loss: np.ndarray) -> np.ndarray:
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
    """No light comes from where `blocks_at` has no chunk. Ask for the chunks of one square together."""

    def __init__(self, blocks_at: Callable[[Place], np.ndarray | None]) -> None:
        self._blocks_at, self._square = blocks_at, functools.lru_cache(1)(self._light_square)

    def _light_square(self, x: int, z: int) -> tuple[np.ndarray, ...]:
        blocks = np.full((HEIGHT, 16 * (SIDE + 2), 16 * (SIDE + 2)), Block.AIR, np.uint8)
        known = np.zeros(blocks.shape[1:], bool)
        for dx, dz in itertools.product(range(SIDE + 2), repeat=2):
            if (chunk := self._blocks_at((x * SIDE + dx - 1, z * SIDE + dz - 1))) is not None:
                patch = np.s_[..., 16 * dz : 16 * dz + 16, 16 * dx : 16 * dx + 16]
                blocks[patch], known[patch] = chunk, True
        opacity, emits = (by_block(name).take(blocks).view(np.int8) for name in ("opacity", "emits"))
        heights, loss = heights_over(opacity > 0), np.where(known, np.maximum(opacity, 1), np.int8(FULL_LIGHT))
        open_sky = ((np.arange(HEIGHT)[:, None, None] >= heights) & known) * np.int8(FULL_LIGHT)
        return _flooded(open_sky, loss), _flooded(emits, loss), heights

    def of(self, place: Place) -> tuple[np.ndarray, ...]:
        """A chunk's sky light, block light and height map."""
        x, z = (16 * (part % SIDE + 1) for part in place)
        return tuple(array[..., z : z + 16, x : x + 16] for array in self._square(place[0] // SIDE, place[1] // SIDE))
