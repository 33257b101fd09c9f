"""What can be seen from a place, in every direction: the blocks near by, and those up to 32 blocks away.

Near blocks come from the `voxels` sensor in each step. Far ones are found by casting rays, which takes longer. Both go
by the rule of `xray=False`: a cell is seen if sight passes through its neighbour on the side of the eyes.
"""

import functools
import math
from collections.abc import Mapping

import numpy as np

from voxelgym import UNKNOWN_BLOCK, WorldView

from ..skills.geometry import Cell, cell_of

RANGE = 32  # blocks
NEAR_SIZE = 13, 11, 11  # the option `voxel_size`
_RISE = 18  # blocks that a ray goes up or down
_RAYS = 6000
_STAGES = 6, 16, 32, 60  # the cells of a ray. Each stage reads only the box that the rays still going need
_HALF = np.array([RANGE + 1, _RISE + 1, RANGE + 1])
_SHAPE = tuple(2 * _HALF + 1)

View = tuple[Cell, np.ndarray]  # a box's lowest corner, and its ids indexed [x, y, z]; UNKNOWN_BLOCK where hidden


def near_view(observation: Mapping[str, np.ndarray], pos: tuple[float, float, float], yaw: float) -> View:
    """Turn the `voxels` sensor back to the world's axes. The `aim` sensor tells how it was turned."""
    quarter, voxels = round((yaw - 45 * observation["aim"].item(0)) / 90) % 4, observation["voxels"]
    blocks = voxels.transpose(1, 0, 2) if quarter % 2 else voxels.transpose(2, 0, 1)
    blocks = blocks[:: -1 if quarter < 2 else 1, :, :: -1 if quarter in (1, 2) else 1]
    (x, y, z), (width, height, length) = cell_of(pos), blocks.shape
    return (x - width // 2, y - height // 2, z - length // 2), blocks


@functools.cache
def _rays() -> tuple[np.ndarray, np.ndarray]:
    """Return the cells of each ray, face to face: as offsets (rays, cells, 3), and as flat indices of the full box.

    The rays are a Fibonacci lattice that is denser at the horizon. One that has gone its way repeats its last cell.
    """
    level = (2 * np.arange(_RAYS) + 1) / _RAYS - 1
    up, angle = level * np.sqrt(np.abs(level)), np.arange(_RAYS) * math.pi * (3 - math.sqrt(5)) + 0.01
    ways = np.stack([np.sqrt(1 - up**2) * np.cos(angle), up, np.sqrt(1 - up**2) * np.sin(angle)], axis=1)
    crossings = ((np.arange(RANGE) + 0.5) / np.abs(ways)[:, :, None]).reshape(_RAYS, -1)
    order = crossings.argsort(axis=1, kind="stable")[:, : _STAGES[-1]]
    in_range = np.take_along_axis(crossings, order, 1) < np.minimum(RANGE, _RISE / np.abs(up))[:, None]
    moves = np.eye(3, dtype=np.int8)[order // RANGE] * in_range[:, :, None] * np.sign(ways)[:, None].astype(np.int8)
    offsets = moves.cumsum(axis=1, dtype=np.int8)
    return offsets, np.ravel_multi_index(tuple(np.moveaxis(offsets + _HALF, 2, 0)), _SHAPE)


def _with_far_neighbours(passed: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """Return the cells of a mask, and their neighbours on the sides that are away from the index `eye`."""
    seen = passed.copy()
    for axis, middle in enumerate(eye.tolist()):
        source, target = np.moveaxis(passed, axis, 0), np.moveaxis(seen, axis, 0)
        target[middle + 1 :] |= source[middle:-1]
        target[:middle] |= source[1 : middle + 1]
    return seen


def far_view(world: WorldView, eye: Cell, clear: np.ndarray | None) -> View:
    """Return what is seen from the middle of a cell. `clear` tells by id which blocks let sight pass; None is x-ray."""
    corner = np.subtract(eye, _HALF)
    if clear is None:
        return tuple(corner.tolist()), world.get_blocks(corner.tolist(), (eye + _HALF).tolist())
    offsets, indices = _rays()
    blocks, passed = np.zeros(_SHAPE, np.uint8), np.zeros(_SHAPE, bool)
    passed[tuple(_HALF)] = True
    going, lo, hi = np.arange(_RAYS), _HALF, _HALF
    for first, last in zip((0, *_STAGES), _STAGES, strict=False):
        ends = offsets[going, last - 1] + _HALF
        lo, hi = np.minimum(lo, ends.min(axis=0) - 1), np.maximum(hi, ends.max(axis=0) + 1)
        box = tuple(slice(low, high + 1) for low, high in zip(lo, hi, strict=True))
        blocks[box] = world.get_blocks((corner + lo).tolist(), (corner + hi).tolist())
        cells = indices[going, first:last]
        passing = np.logical_and.accumulate(clear.take(blocks.take(cells)), axis=1)
        passed.put(cells[passing], True)
        if not len(going := going[passing[:, -1]]):
            break
    seen = _with_far_neighbours(passed[box], _HALF - lo)
    return tuple((corner + lo).tolist()), np.where(seen, blocks[box], np.uint8(UNKNOWN_BLOCK))
