"""The exit portal that a dead dragon leaves: end portal in a bowl of bedrock, round a post with torches and the egg."""

from voxelgym.content.ids import Block
from voxelgym.jit import rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.world import World

_PORTAL_Y, _TORCH_Y, _POST_TOP = 64, 66, 67
_PORTAL_RADIUS, _BOWL_RADIUS = 2.5, 3.5
_REACH = int(_BOWL_RADIUS)
_CLEAR_TO = _POST_TOP + 2  # the bowl's circle is emptied up to this height


@rule
def _put(w: World, x: int, y: int, z: int, block: int, data: int) -> bool:
    """Set a block unless it is there already. Return False if that has to wait for the work budget."""
    if get_block(w, x, y, z) == block:
        return True
    if w.state.effort <= 0:
        return False
    change_block(w, x, y, z, block, data)
    return True


@rule
def _block_round_post(dx: int, y: int, dz: int) -> tuple[int, int]:
    """Return the block and data value at an offset from the post, within the bowl's radius."""
    squared = dx * dx + dz * dz
    if y <= _PORTAL_Y:
        return Block.END_PORTAL if y == _PORTAL_Y and squared <= _PORTAL_RADIUS * _PORTAL_RADIUS else Block.BEDROCK, 0
    if y == _TORCH_Y and squared == 1:
        return Block.TORCH, 1 if dx > 0 else 2 if dx < 0 else 3 if dz > 0 else 4
    return Block.AIR, 0


@rule
def build_exit_portal(w: World, x: int, z: int) -> bool:
    """Build the exit portal round (x, z). Return False if the work budget ran out: a later call goes on with it."""
    for y in range(_PORTAL_Y - 1, _POST_TOP + 1):  # first, so that the torches have it to hang on
        if not _put(w, x, y, z, Block.BEDROCK, 0):
            return False
    for y in range(_PORTAL_Y - 1, _CLEAR_TO + 1):
        radius = _PORTAL_RADIUS if y < _PORTAL_Y else _BOWL_RADIUS
        for dz in range(-_REACH, _REACH + 1):
            for dx in range(-_REACH, _REACH + 1):
                if dx * dx + dz * dz <= radius * radius and (dx != 0 or dz != 0 or y > _POST_TOP + 1):
                    block, data = _block_round_post(dx, y, dz)
                    if not _put(w, x + dx, y, z + dz, block, data):
                        return False
    return _put(w, x, _POST_TOP + 1, z, Block.DRAGON_EGG, 0)
