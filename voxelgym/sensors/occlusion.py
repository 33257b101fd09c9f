"""Occlusion for `xray=False`: replaces the voxels that cannot be seen from the eyes with UNKNOWN_BLOCK.

Visibility spreads from the cell of the eyes in every direction, whichever way the agent looks. A cell is seen if sight
passes through a neighbour that shares a face with it on the side of the eyes. Sight passes through a seen cell if it is
not opaque, and sight has also passed through the cell before it on the straight line from the eyes.

What is seen is kept in `shard.sight`, and used again while the crop and the level of the eyes stay the same.

Below, `eye` is the index of the eyes' cell in `shard.voxels`, and `up`, `ahead` and `right` are offsets from it.
"""

from voxelgym.content.ids import BLOCK_IDS, Block
from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import barrier, floor, inline_rule, lanes, rule, teams
from voxelgym.jit.packets import packet_width
from voxelgym.sim.entities.pool import eye_y
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import World

UNKNOWN_BLOCK = BLOCK_IDS - 1  # the id that the voxels sensor gives to a cell that cannot be seen
_HIDDEN, _SEEN, _SEEN_THROUGH = range(3)  # the values of `shard.sight`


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
    return shard.sight[eye + (up * settings.voxel_length + ahead) * settings.voxel_width + right] == _SEEN_THROUGH


@rule
def _is_exposed(shard: Shard, eye: int, up: int, ahead: int, right: int) -> bool:
    """Return whether sight passes through a neighbour that shares a face with this cell, on the side of the eyes."""
    if up != 0 and _has_passed(shard, eye, _nearer(up, 0), ahead, right):
        return True
    if ahead != 0 and _has_passed(shard, eye, up, _nearer(ahead, 0), right):
        return True
    return right != 0 and _has_passed(shard, eye, up, ahead, _nearer(right, 0))


@inline_rule
def _visit(shard: Shard, w: World, eye: int, up: int, ahead: int, right: int) -> int:
    """Work out and return one cell's entry of `shard.sight`. Nearer cells must have been visited."""
    at = eye + (up * shard.sensors.voxel_length + ahead) * shard.sensors.voxel_width + right
    sight = _SEEN_THROUGH if at == eye else _HIDDEN
    if _is_exposed(shard, eye, up, ahead, right):
        steps, block_def, sight = max(abs(up), abs(ahead), abs(right)), w.content.blocks[shard.voxels[at]], _SEEN
        if not ((block_def.form == Form.CUBE and block_def.opacity > 0) or block_def.behaviour == Behaviour.LAVA):
            sight += int(_has_passed(shard, eye, _nearer(up, steps), _nearer(ahead, steps), _nearer(right, steps)))
    shard.sight[at] = sight
    return sight


@rule
def _is_air(shard: Shard, first: int, count: int) -> bool:
    """Return whether `count` cells of `shard.voxels`, from index `first` on, are all air."""
    voxels, ids = shard.voxels, 0
    for index in range(first, first + count):
        ids |= voxels[index]
    return ids == Block.AIR


@rule
def _fill_sight(shard: Shard, first: int, count: int, value: int) -> None:
    sight = shard.sight
    for index in range(first, first + count):
        sight[index] = value


@rule
def _spread_by_layers(shard: Shard, w: World, eye: int, eye_level: int) -> None:
    """Fill one agent's `shard.sight` on one thread.

    Beyond a layer that stops all sight, every cell is hidden. Sight passes through every cell of a layer of air, if
    the layers between it and the eyes are air too.
    """
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    area, most = length * width, _SEEN_THROUGH
    is_open = is_open_at_eyes = _is_air(shard, eye - (area >> 1), area)
    for i in range(height):
        up = _outward(i, eye_level, height)
        first = eye + up * area - (area >> 1)
        is_open = (is_open_at_eyes if up == -1 else is_open) and _is_air(shard, first, area)
        if is_open or (most < _SEEN_THROUGH and up != -1):
            most = _SEEN_THROUGH if is_open else _HIDDEN
            _fill_sight(shard, first, area, most)
            continue
        most = _HIDDEN
        for j in range(length):
            ahead = _outward(j, length >> 1, length)
            for right in range((width >> 1) + 1):
                most = max(most, _visit(shard, w, eye, up, ahead, right))
            for left in range(1, (width >> 1) + 1):
                most = max(most, _visit(shard, w, eye, up, ahead, -left))


@rule
def _spread_in_waves(shard: Shard, w: World, eye: int, eye_level: int) -> None:
    """Do the same with a lane for each pillar. A wave is the cells at one Manhattan distance from the eyes."""
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    per_row = (1 << 24) // width + 1
    for wave in range(eye_level + (length >> 1) + (width >> 1) + 1):  # the eyes are no lower than the middle
        for pillar in lanes(length * width):
            row = pillar * per_row >> 24  # pillar // width, which is slow
            ahead, right = row - (length >> 1), pillar - row * width - (width >> 1)
            rise = wave - abs(ahead) - abs(right)
            if 0 <= rise < height - eye_level:
                _visit(shard, w, eye, rise, ahead, right)
            if 0 < rise <= eye_level:
                _visit(shard, w, eye, -rise, ahead, right)
        barrier()


@rule
def _hide_unseen(shard: Shard, w: World, body: Entity, agent: int) -> None:
    """Hide the unseen cells of one agent's voxels, in place."""
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    eye_level = min((height >> 1) + floor(eye_y(w, body)) - floor(body.y), height - 1)
    key, size = shard.crop_keys[agent], height * length * width
    if key.sight_level != eye_level + 1:
        eye = agent * size + (eye_level * length + (length >> 1)) * width + (width >> 1)
        if packet_width() > 1:
            _spread_by_layers(shard, w, eye, eye_level)
        else:
            _spread_in_waves(shard, w, eye, eye_level)
        for _ in lanes(1):
            key.sight_level = eye_level + 1
    voxels, sight, first = shard.voxels, shard.sight, agent * size
    for index in lanes(size):
        block = voxels[first + index]
        voxels[first + index] = UNKNOWN_BLOCK if sight[first + index] == _HIDDEN else block


@rule
def hide_voxels(shard: Shard) -> None:
    """Kernel: hide the unseen cells of `shard.voxels` in the active worlds. It runs after `sense_voxels`."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _hide_unseen(shard, shard.worlds[world], shard.worlds[world].entities[player], agent)
