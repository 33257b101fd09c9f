"""Occlusion for `xray=False`: replaces the voxels that cannot be seen from the eyes with UNKNOWN_BLOCK.

Visibility spreads from the cell of the eyes in every direction, whichever way the agent looks. A cell is seen if sight
passes through a neighbour that shares a face with it on the side of the eyes. Sight passes through a seen cell if it is
not opaque, and sight has also passed through the cell before it on the straight line from the eyes.

Below, `eye` is the index of the eyes' cell in `shard.voxels`, and `up`, `ahead` and `right` are offsets from it.
"""

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import floor, rule, threads
from voxelgym.sim.entities.pool import eye_y
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import World

UNKNOWN_BLOCK = BLOCK_IDS - 1  # the id that the voxels sensor gives to a cell that cannot be seen


@rule
def _outward(step: int, middle: int, size: int) -> int:
    """Return the offset from `middle` to visit at this step along an axis: 0, 1, 2 and on, then -1, -2 and on."""
    return step if step < size - middle else size - middle - 1 - step


@rule
def _nearer(offset: int, steps: int) -> int:
    """Return one component of an offset after a step towards the eyes, on a line that is `steps` cells long.

    With `steps` 0, any offset but 0 moves by one.
    """
    shrink = int(2 * abs(offset) > steps)
    return offset - shrink if offset > 0 else offset + shrink


@rule
def _has_passed(shard: Shard, eye: int, up: int, ahead: int, right: int) -> bool:
    """Return whether sight passes through the cell at this offset."""
    settings = shard.sensors
    return shard.sight[eye + (up * settings.voxel_length + ahead) * settings.voxel_width + right]


@rule
def _is_exposed(shard: Shard, eye: int, up: int, ahead: int, right: int) -> bool:
    """Return whether sight passes through a neighbour that shares a face with this cell, on the side of the eyes."""
    if up != 0 and _has_passed(shard, eye, _nearer(up, 0), ahead, right):
        return True
    if ahead != 0 and _has_passed(shard, eye, up, _nearer(ahead, 0), right):
        return True
    return right != 0 and _has_passed(shard, eye, up, ahead, _nearer(right, 0))


@rule
def _visit(shard: Shard, w: World, eye: int, up: int, ahead: int, right: int) -> None:
    """Hide one cell if need be, and mark whether sight passes through it. Nearer cells must have been visited."""
    at = eye + (up * shard.sensors.voxel_length + ahead) * shard.sensors.voxel_width + right
    steps, block_def = max(abs(up), abs(ahead), abs(right)), w.content.blocks[shard.voxels[at]]
    passes = steps == 0
    if steps > 0 and not _is_exposed(shard, eye, up, ahead, right):
        shard.voxels[at] = UNKNOWN_BLOCK
    elif steps > 0 and not (
        (block_def.form == Form.CUBE and block_def.opacity > 0) or block_def.behaviour == Behaviour.LAVA
    ):
        passes = _has_passed(shard, eye, _nearer(up, steps), _nearer(ahead, steps), _nearer(right, steps))
    shard.sight[at] = passes


@rule
def _hide_unseen(shard: Shard, w: World, body: Entity, agent: int) -> None:
    """Hide the unseen cells of one agent's voxels, in place."""
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    eye_level = min((height >> 1) + floor(eye_y(w, body)) - floor(body.y), height - 1)
    first = agent * height * length * width
    eye = first + (eye_level * length + (length >> 1)) * width + (width >> 1)
    for i in range(height):
        for j in range(length):
            for k in range(width):
                up, ahead = _outward(i, eye_level, height), _outward(j, length >> 1, length)
                _visit(shard, w, eye, up, ahead, _outward(k, width >> 1, width))


@rule
def hide_voxels(shard: Shard) -> None:
    """Kernel: hide the unseen cells of `shard.voxels` in the active worlds. It runs after `sense_voxels`."""
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _hide_unseen(shard, shard.worlds[world], shard.worlds[world].entities[player], agent)
