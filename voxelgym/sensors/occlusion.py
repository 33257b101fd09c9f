"""For xray=False: marks the cells of the voxels sensor that no line from the eyes reaches, in any direction.

Sight spreads out from the cell of the eyes. It passes through a cell that is not opaque, if it has passed through both
the cell before it on the straight line and one that shares a face with it on the near side.
"""

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import floor, rule, threads
from voxelgym.sim.entities.pool import eye_y
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import World

UNKNOWN_BLOCK = BLOCK_IDS - 1
_PASSED = 128  # the spare bit of a cell, while the work goes on


@rule
def _outward(step: int, middle: int, size: int) -> int:
    """Every offset from `middle` along an axis, with each after all that lie between."""
    return step if step < size - middle else size - middle - 1 - step


@rule
def _nearer(offset: int, steps: int) -> int:
    """An offset one step back along a line of this many."""
    shrink = int(2 * abs(offset) > steps)
    return offset - shrink if offset > 0 else offset + shrink


@rule
def _has_passed(shard: Shard, eye: int, up: int, ahead: int, right: int) -> bool:
    settings = shard.sensors
    return shard.voxels[eye + (up * settings.voxel_length + ahead) * settings.voxel_width + right] >= _PASSED


@rule
def _is_exposed(shard: Shard, eye: int, up: int, ahead: int, right: int) -> bool:
    if up != 0 and _has_passed(shard, eye, _nearer(up, 0), ahead, right):
        return True
    if ahead != 0 and _has_passed(shard, eye, up, _nearer(ahead, 0), right):
        return True
    return right != 0 and _has_passed(shard, eye, up, ahead, _nearer(right, 0))


@rule
def _visit(shard: Shard, w: World, eye: int, up: int, ahead: int, right: int) -> None:
    at = eye + (up * shard.sensors.voxel_length + ahead) * shard.sensors.voxel_width + right
    steps, row = max(abs(up), abs(ahead), abs(right)), w.content.blocks[shard.voxels[at]]
    if steps == 0:
        shard.voxels[at] |= _PASSED
    elif not _is_exposed(shard, eye, up, ahead, right):
        shard.voxels[at] = UNKNOWN_BLOCK
    elif not ((row.form == Form.CUBE and row.opacity > 0) or row.behaviour == Behaviour.LAVA):
        if _has_passed(shard, eye, _nearer(up, steps), _nearer(ahead, steps), _nearer(right, steps)):
            shard.voxels[at] |= _PASSED


@rule
def _hide(shard: Shard, w: World, body: Entity, agent: int) -> None:
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    level, first = (
        min((height >> 1) + floor(eye_y(w, body)) - floor(body.y), height - 1),
        agent * height * length * width,
    )
    eye = first + (level * length + (length >> 1)) * width + (width >> 1)
    for i in range(height):
        for j in range(length):
            for k in range(width):
                up, ahead = _outward(i, level, height), _outward(j, length >> 1, length)
                _visit(shard, w, eye, up, ahead, _outward(k, width >> 1, width))
    for at in range(first, first + height * length * width):
        shard.voxels[at] &= _PASSED - 1


@rule
def hide_voxels(shard: Shard) -> None:
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _hide(shard, shard.worlds[world], shard.worlds[world].entities[player], agent)
