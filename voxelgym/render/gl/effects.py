"""What only people see: the item in the hand, and the chips of a block as it breaks."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from voxelgym.content.ids import Kind
from voxelgym.content.packing import content
from voxelgym.content.tables import Face, Form
from voxelgym.render.gl.frame_setup import Covering, FrameSetup
from voxelgym.render.gl.scene import axes_of
from voxelgym.sensors.camera.view import triple
from voxelgym.sim.items.inventory import held
from voxelgym.state.task import Head, Verb

_CHIPS, _CHIP_TICKS, _MOST_BURSTS = 12, 14.0, 24
_SWING_TICKS = 6.0
_NEARNESS = 0.2  # the hand is drawn this small and near, so that it is never inside a wall
_ICON_LAYERS = 10  # copies, one behind another, that give a flat item some depth
_ARM = 40, 16  # its place on the player's skin


def _box(
    corner: Any,
    edges: Any,
    covering: Covering,
    look: Sequence[float],
    light: Sequence[float],
    size: Sequence[float] = (1, 1, 1),
) -> list[float]:
    """The floats of an Instance, with no label, dye or flush."""
    return [*corner, *np.ravel(edges), covering, 0, 0, *look, *size, *light, 0, 1, 1, 1, 0, 0, 0]


def _turning(axis: int, degrees: float) -> np.ndarray:
    sine, cosine, turn = math.sin(math.radians(degrees)), math.cos(math.radians(degrees)), np.eye(3)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    turn[[first, first, second, second], [first, second, first, second]] = cosine, sine, -sine, cosine
    return turn


def _in_hand(outlook: FrameSetup, now: float) -> list[list[float]]:
    """It is placed in the eye's own space, where x is right, y is up and z is behind."""
    world = outlook.world
    player, body = world.players[outlook.player], world.entities[outlook.player]
    item, verb = held(player).item, player.action.choices[Head.VERB]
    swing = abs(math.sin(math.pi * now / _SWING_TICKS)) if verb in (Verb.ATTACK, Verb.PLACE) else 0.0
    raised = min(max(player.eating_ticks / 4, player.draw_ticks / 8), 1.0)
    bob = 0.012 * math.sin(4 * body.stride)
    middle = np.array(
        [0.62 - 0.22 * swing - 0.36 * raised, bob - 0.42 + 0.16 * raised + 0.05 * swing, -0.85 - 0.1 * swing]
    )
    row, look, size = world.content.items[item], (Kind.PLAYER, *_ARM), (4, 12, 4)
    if item == 0:
        covering, edges = Covering.SKIN, np.diag([0.2, 0.7, 0.2]) @ _turning(0, 112 - 30 * swing) @ _turning(1, 14)
        middle += 0.02, -0.1, 0.1
    elif row.block == item and world.content.blocks[item].form == Form.CUBE:
        faces = world.content.shapes[world.content.blocks[item].shape].textures
        covering, look = Covering.BLOCK, (row.texture, faces[Face.TOP], faces[Face.BOTTOM])
        edges, middle = 0.3 * _turning(1, -20) @ _turning(0, -30 * swing), np.add(middle, (0, -0.06, 0))
    else:
        covering, look = Covering.ICON, (row.texture, 0, 0)
        edges = np.diag([0.5, 0.5, 0.004]) @ _turning(2, 20 - 50 * swing) @ _turning(1, 155 - 20 * swing)
        middle += 0, 0.1, 0
    to_world = _NEARNESS * axes_of(outlook.lens) * [[1], [1], [-1]]
    corner, edges = (middle - edges.sum(0) / 2) @ to_world, edges @ to_world
    layers = range(_ICON_LAYERS if covering == Covering.ICON else 1)
    return [
        _box(corner + layer * edges[2], edges, covering, look, (outlook.sky, outlook.glow), size) for layer in layers
    ]


class Flourishes:
    """`now` is in ticks, and may lie between two."""

    def __init__(self) -> None:
        self._bursts: deque[tuple[float, Any, int]] = deque(maxlen=_MOST_BURSTS)  # when, where and which texture

    def burst(self, now: float, cell: tuple[int, int, int], block: int) -> None:
        self._bursts.append((now, cell, content().shapes[content().blocks[block].shape].textures[Face.SOUTH]))

    def boxes(self, now: float, with_hand: bool, outlook: FrameSetup) -> list[list[float]]:
        return [*self._chips(outlook, now), *(_in_hand(outlook, now) if with_hand else [])]

    def _chips(self, outlook: FrameSetup, now: float) -> Iterator[list[float]]:
        for born, cell, texture in self._bursts:
            if 0 <= (age := now - born) < _CHIP_TICKS:
                starts = np.random.default_rng([part % 2**32 for part in cell]).uniform(-0.35, 0.35, (_CHIPS, 3))
                middle, rise = np.add(cell, 0.5) - triple(outlook.lens.eye), age * (0.08 - 0.014 * age)
                places = middle + starts * (1 + 0.15 * age) + (0, rise, 0)
                edges = np.eye(3) * 0.09 * (1 - (age / _CHIP_TICKS) ** 2)
                light = outlook.sky, outlook.glow
                yield from (_box(place, edges, Covering.CHIP, (texture, 0, 0), light) for place in places)
