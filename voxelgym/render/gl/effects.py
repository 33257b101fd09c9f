"""Visual effects that are in no observation: the first-person hand or held item, and a broken block's particles."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Content, Face, Form
from voxelgym.render.gl.frame_setup import FrameSetup, Texturing
from voxelgym.render.gl.scene import camera_axes
from voxelgym.sensors.camera.view import as_vec3
from voxelgym.sim.items.inventory import held_stack
from voxelgym.state.task import Head, Verb

_PARTICLES, _PARTICLE_TICKS, _MAX_BURSTS = 12, 14.0, 24  # particles in a burst, their lifetime, and bursts at once
_SWING_TICKS = 6.0
_HAND_SCALE = 0.2  # scales both the hand's size and its distance, so that it is never inside a wall
_ICON_LAYERS = 10  # copies, one behind another, that give a flat item some depth
_ARM_UV = 40, 16  # the arm's (u, v) on the player's skin, in texels


def _box(
    corner: Any,
    edges: Any,
    texturing: Texturing,
    texture_ids: Sequence[float],
    light: Sequence[float],
    size: Sequence[float] = (1, 1, 1),
) -> list[float]:
    """Return the floats of a `BoxInstance` that has no label, dye or overlay colour."""
    return [*corner, *np.ravel(edges), texturing, 0, 0, *texture_ids, *size, *light, 0, 1, 1, 1, 0, 0, 0]


def _rotation(axis: int, degrees: float) -> np.ndarray:
    """Return the matrix that rotates row vectors about the x, y or z axis (0, 1 or 2)."""
    sine, cosine, turn = math.sin(math.radians(degrees)), math.cos(math.radians(degrees)), np.eye(3)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    turn[[first, first, second, second], [first, second, first, second]] = cosine, sine, -sine, cosine
    return turn


def _hand_boxes(frame: FrameSetup, now: float) -> list[list[float]]:
    """Return the boxes of the held item, or of the bare arm, as it swings, bobs or is raised to eat or shoot.

    They are posed in camera space, where x is right, y is up and z is backwards, and then turned to the world's axes.
    """
    world = frame.world
    player, body = world.players[frame.player], world.entities[frame.player]
    item, verb = held_stack(player).item, player.action.choices[Head.VERB]
    swing = abs(math.sin(math.pi * now / _SWING_TICKS)) if verb in (Verb.ATTACK, Verb.PLACE) else 0.0
    raised = min(max(player.eating_ticks / 4, player.draw_ticks / 8), 1.0)
    bob = 0.012 * math.sin(4 * body.stride)
    middle = np.array(
        [0.62 - 0.22 * swing - 0.36 * raised, bob - 0.42 + 0.16 * raised + 0.05 * swing, -0.85 - 0.1 * swing]
    )
    item_def, texture_ids, size = world.content.items[item], (Kind.PLAYER, *_ARM_UV), (4, 12, 4)
    if item == 0:
        texturing, edges = Texturing.SKIN, np.diag([0.2, 0.7, 0.2]) @ _rotation(0, 112 - 30 * swing) @ _rotation(1, 14)
        middle += 0.02, -0.1, 0.1
    elif item_def.block == item and world.content.blocks[item].form == Form.CUBE:
        faces = world.content.shapes[world.content.blocks[item].shape].textures
        texturing, texture_ids = Texturing.BLOCK, (item_def.texture, faces[Face.TOP], faces[Face.BOTTOM])
        edges, middle = 0.3 * _rotation(1, -20) @ _rotation(0, -30 * swing), np.add(middle, (0, -0.06, 0))
    else:
        texturing, texture_ids = Texturing.ICON, (item_def.texture, 0, 0)
        edges = np.diag([0.5, 0.5, 0.004]) @ _rotation(2, 20 - 50 * swing) @ _rotation(1, 155 - 20 * swing)
        middle += 0, 0.1, 0
    to_world = _HAND_SCALE * camera_axes(frame.camera) * [[1], [1], [-1]]
    corner, edges = (middle - edges.sum(0) / 2) @ to_world, edges @ to_world
    layers = range(_ICON_LAYERS if texturing == Texturing.ICON else 1)
    return [
        _box(corner + layer * edges[2], edges, texturing, texture_ids, (frame.sky_light, frame.block_light), size)
        for layer in layers
    ]


class Effects:
    """The effects of one camera, with its latest broken blocks. `now` is in ticks, and may lie between two."""

    def __init__(self) -> None:
        self._bursts: deque[tuple[float, Any, int]] = deque(maxlen=_MAX_BURSTS)  # when, where and which texture

    def add_particles(self, tables: Content, now: float, cell: tuple[int, int, int], block: int) -> None:
        """Start a burst of particles in a cell, in the colour of the block that was broken there."""
        self._bursts.append((now, cell, tables.shapes[tables.blocks[block].shape].textures[Face.SOUTH]))

    def boxes(self, now: float, with_hand: bool, frame: FrameSetup) -> list[list[float]]:
        """Return the boxes of the live particles and, if wanted, the hand: each as the floats of a `BoxInstance`."""
        return [*self._particle_boxes(frame, now), *(_hand_boxes(frame, now) if with_hand else [])]

    def _particle_boxes(self, frame: FrameSetup, now: float) -> Iterator[list[float]]:
        for start_tick, cell, texture in self._bursts:
            if 0 <= (age := now - start_tick) < _PARTICLE_TICKS:
                starts = np.random.default_rng([part % 2**32 for part in cell]).uniform(-0.35, 0.35, (_PARTICLES, 3))
                middle, rise = np.add(cell, 0.5) - as_vec3(frame.camera.eye), age * (0.08 - 0.014 * age)
                positions = middle + starts * (1 + 0.15 * age) + (0, rise, 0)
                edges = np.eye(3) * 0.09 * (1 - (age / _PARTICLE_TICKS) ** 2)
                light = frame.sky_light, frame.block_light
                yield from (_box(position, edges, Texturing.PARTICLE, (texture, 0, 0), light) for position in positions)
