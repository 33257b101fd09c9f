"""Visual effects of videos and the game window: the first-person hand or held item, and a broken block's particles."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Content, Face
from voxelgym.render.gl.frame_setup import FrameSetup, Texturing
from voxelgym.render.gl.scene import camera_axes
from voxelgym.sensors.camera.hand import ARM_U, ARM_V, ICON_LAYERS, Held, held_form, posed_hand
from voxelgym.sensors.camera.view import as_vec3
from voxelgym.sim.items.inventory import held_stack

_PARTICLES, _PARTICLE_TICKS, _MAX_BURSTS = 12, 14.0, 24  # particles in a burst, their lifetime, and bursts at once
_PARTICLE_SIDE, _PARTICLE_ANGLE = 0.06, 0.018  # its greatest size: in blocks, and in radians as the camera sees it
_HAND_SCALE = 0.2  # scales both the hand's size and its distance, so that it is never inside a wall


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


def _hand_boxes(frame: FrameSetup, now: float) -> list[list[float]]:
    """Return the boxes of the held item, or of the bare arm, in the world's axes."""
    world = frame.world
    item, ((eye, forward, right, up), bounds) = (
        held_stack(world.players[frame.player]).item,
        posed_hand(world, frame.player, now),
    )
    to_world = _HAND_SCALE * np.array([right, up, forward]).T @ camera_axes(frame.camera)
    corner, edges = np.subtract(bounds[:3], eye) @ to_world, np.diag(np.subtract(bounds[3:], bounds[:3])) @ to_world
    form, icon, light = held_form(world, item), world.content.items[item].texture, (frame.sky_light, frame.block_light)
    if form == Held.ARM:
        return [_box(corner, edges, Texturing.SKIN, (Kind.PLAYER, ARM_U, ARM_V), light, (4, 12, 4))]
    if form == Held.BLOCK:
        faces = world.content.shapes[world.content.blocks[item].shape].textures
        return [_box(corner, edges, Texturing.BLOCK, (icon, faces[Face.TOP], faces[Face.BOTTOM]), light)]
    edges[2] /= ICON_LAYERS
    return [_box(corner + layer * edges[2], edges, Texturing.ICON, (icon, 0, 0), light) for layer in range(ICON_LAYERS)]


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
                sides = np.minimum(_PARTICLE_SIDE, _PARTICLE_ANGLE * np.linalg.norm(positions, axis=1))
                light = frame.sky_light, frame.block_light
                for position, side in zip(positions, sides * (1 - (age / _PARTICLE_TICKS) ** 2), strict=True):
                    yield _box(position, side * np.eye(3), Texturing.PARTICLE, (texture, 0, 0), light)
