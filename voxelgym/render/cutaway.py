"""The "cutaway" camera, which shows a player underground: it looks from one side, through a box cut from the world.

The box holds the camera. One of its walls passes through the player and runs the way that the player faces, so a tunnel
or a shaft lies open in it. OpenGL leaves out what is in the box and draws its faces (gl/cut_faces.py), at any position.
The ray caster is given a state in which the whole blocks in the box are air.

In the Nether, which has a roof, the "overhead" camera looks through such a box too.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block, Kind
from voxelgym.content.tables import OPAQUE
from voxelgym.render.interpolation import state_of
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.sim.world.edits import VALUE_BITS, make_edit
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import HEIGHT, World

BOOM, PITCH = 6.5, 22.0  # blocks from the player's eyes, and degrees
_YAWS = 160.0, 110.0  # of the camera, when the player faces along x and along z
_FAR_WALL, _NEAR_WALLS, _CEILING = 7.0, 16.0, 12.0  # blocks from the player to the box's other sides
_DROP = 1.5  # how far the box's floor lies below the feet underground, to show what the player digs down into
_TURN_TICKS, _RISE_TICKS = 16.0, 4.0  # the time constants of a change of wall, and of height and cover
_COVER_SIZE = 5, 24, 5  # the blocks round and above the feet that tell whether the player is underground
_NETHER_COVER_SIZE = 5, 5, 5  # the same where there is a roof, which does not count
_ROOF_CUT = (-15.0, 2.2, -15.0), (15.0, 14.0, 15.0)  # the corners of the overhead camera's box, from the feet
_KEPT_NEAR = 3.0  # entities this near the player are drawn even if the ground under them is cut away


class Cut(NamedTuple):
    """A box that is left out of a picture, by its lowest and highest corners."""

    low: np.ndarray
    high: np.ndarray
    buried: float  # from 0 in the open to 1 underground, where OpenGL lights the caves and shades the cut
    depth: float = 0.0  # the mean number of opaque blocks in the pillars round the player, from its feet up


class Cutaway:
    """Follows one player smoothly with a `Cut`.

    Attributes:
        cut: The box, as of the last call of `follow`.
        yaw: The camera's, in degrees.
        lag: How far the smoothed height that the camera follows is above the player, in blocks.
    """

    def __init__(self, content: ContentSet) -> None:
        self._is_opaque = content.block_property("opacity") == OPAQUE
        self._turn = self._buried = self._height = self._depth = 0.0  # the first two are from 0 to 1
        self.cut, self.yaw, self.lag = Cut(np.zeros(3), np.zeros(3), 0.0), 0.0, 0.0

    def follow(self, world: World, player: int, elapsed: float) -> None:
        """Move with the player over `elapsed` ticks, which is infinite for a still."""
        body = world.entities[player]
        x, y, z = body.x, body.y, body.z
        corner = math.floor(x) - _COVER_SIZE[0] // 2, math.floor(y), math.floor(z) - _COVER_SIZE[2] // 2
        size = _NETHER_COVER_SIZE if dimension_at(corner[0]) == Dimension.NETHER else _COVER_SIZE
        cover = self._is_opaque[read_blocks(world, corner, size)].sum(1).mean()
        along_z = abs(math.cos(math.radians(body.yaw))) > 0.7
        self._turn += (1 - math.exp(-elapsed / _TURN_TICKS)) * (along_z - self._turn)
        fraction = 1 - math.exp(-elapsed / _RISE_TICKS)
        self._buried += fraction * (min(max((cover - 0.5) / 1.5, 0.0), 1.0) - self._buried)
        self._depth += fraction * (cover - self._depth)
        self.lag = min(max((1 - fraction) * (self._height - y), -_DROP), _DROP)
        self._height = y + self.lag
        turn = self._turn**2 * (3 - 2 * self._turn)
        self.yaw = _YAWS[0] + turn * (_YAWS[1] - _YAWS[0])
        # In a turn one wall comes up to the player before the other leaves, so that the player never stands on air.
        behind_x, behind_z = _FAR_WALL * max(1 - 2 * turn, 0.0), _FAR_WALL * max(2 * turn - 1, 0.0)
        floor = max(self._height + 0.02 - _DROP * self._buried, min(y, 0.5))  # it leaves the bedrock
        high = x + _NEAR_WALLS, y + _CEILING, z + _NEAR_WALLS
        self.cut = Cut(np.array([x - behind_x, floor, z - behind_z]), np.array(high), self._buried, self._depth)

    def cut_roof(self, world: World, player: int) -> None:
        """After `follow`, make the cut a box over the player's head instead, for a camera that looks down."""
        place = world.entities[player].x, self._height, world.entities[player].z
        self.cut = Cut(np.add(place, _ROOF_CUT[0]), np.add(place, _ROOF_CUT[1]), 0.0)

    def hide_entities(self, world: World, player: int) -> None:
        """Remove, from this copy of the world, the mobs and objects that would hang in the air of the cut."""
        entities = world.entities.numpy()[: world.state.entity_end]
        places = np.stack([entities[axis] for axis in "xyz"], axis=1)
        inside = ((places > np.add(self.cut.low, (0.5, 1.3, 0.5))) & (places < self.cut.high)).all(1)
        far = np.linalg.norm(places - places[player], axis=1) > _KEPT_NEAR
        entities["kind"][inside & far & (entities["kind"] != Kind.PLAYER)] = 0


def with_blocks_cut(image: WorldImage, cut: Cut) -> WorldImage:
    """Return a state in which the cells of the cut are air. The player's own cell, in its wall, is not among them."""
    low, high = np.floor(np.add(cut.low, (1, 0.5, 1))).astype(np.int64), np.floor(cut.high).astype(np.int64)
    x, y, z = np.mgrid[low[0] : high[0], min(low[1], HEIGHT) : min(max(high[1], low[1]), HEIGHT), low[2] : high[2]]
    removals, edits = np.ravel(make_edit(x, y, z, Block.AIR, 0)), np.frombuffer(image.edits, np.int64)
    edits = np.union1d(edits[~np.isin(edits >> VALUE_BITS, removals >> VALUE_BITS)], removals)
    state = state_of(image)
    state.edit_count = len(edits)
    return dataclasses.replace(image, state=bytes(state), edits=edits.tobytes())
