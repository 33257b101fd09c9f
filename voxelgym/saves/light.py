"""Light as Minecraft stores it. Only other programs read this: our rules work theirs out from the blocks."""

import itertools
from collections.abc import Callable

import numpy as np

from voxelgym.content.names import Block
from voxelgym.saves.maps import Place, by_block, heights_over
from voxelgym.sim.world.light import FULL_LIGHT
from voxelgym.state.world import HEIGHT

_MIDDLE = np.s_[:, 16:32, 16:32]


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


def light_of(place: Place, blocks_at: Callable[[Place], np.ndarray | None]) -> tuple[np.ndarray, ...]:
    """A chunk's sky light, block light and height map. No light comes from where `blocks_at` has no chunk."""
    blocks = np.full((HEIGHT, 48, 48), Block.STONE, np.uint8)
    for dx, dz in itertools.product(range(3), repeat=2):
        if (chunk := blocks_at((place[0] + dx - 1, place[1] + dz - 1))) is not None:
            blocks[:, 16 * dz : 16 * dz + 16, 16 * dx : 16 * dx + 16] = chunk
    opacity, emits = (by_block(name).take(blocks).view(np.int8) for name in ("opacity", "emits"))
    heights, loss = heights_over(opacity > 0), np.maximum(opacity, 1)
    open_sky = (np.arange(HEIGHT)[:, None, None] >= heights) * np.int8(FULL_LIGHT)
    return _flooded(open_sky, loss)[_MIDDLE], _flooded(emits, loss)[_MIDDLE], heights[_MIDDLE[1:]]
