"""SeenWorld: stands in for a `WorldView`, and knows only the blocks and entities that the player has seen.

It is the only part of `SkillEnv` that reads the real blocks and entities, so the skills cannot cheat by accident.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxelgym import UNKNOWN_BLOCK, Block, EntityView, WorldView

from ..skills.aiming import RayCaster
from ..skills.block_types import LAVA
from ..skills.body import eye_of, feet_of
from ..skills.geometry import Cell, Point, cell_of
from ..skills.pathfinding import TOP
from .memory import BlockMemory, nearest_of_each
from .sight import RANGE, far_view, near_view
from .step_guard import StepGuard

_LOOK_EVERY = 5  # blocks of travel between looks into the distance
_GLAZED = "glass", "ice", "mob_spawner", "ladder", "lily_pad"  # solid, and yet they hide nothing
_UNNOTICED = "xp_orb", "falling_block"
_MOB_TICKS, _ITEM_TICKS = 1200, 6000  # for which one that is out of sight is remembered
_ARRIVED = 2.0  # blocks from where something was, at which it is plain that it has gone
_RIPE, _MOST_CROPS = 7, 256


@dataclass
class Sighting:
    """An entity as it was when it was last seen. `view` may be read only while it is `in_sight`."""

    view: EntityView
    kind: str
    item: str | None
    count: int
    pos: Point
    height: float
    tick: int
    in_sight: bool = True

    @property
    def chest(self) -> Point:
        """The point to aim at."""
        return self.pos[0], self.pos[1] + 0.65 * self.height, self.pos[2]


class SeenWorld:
    """What the player of one episode knows. A block that it has not seen reads as stone.

    Attributes:
        content: The task's blocks, items and recipes.
        memory: The blocks, with UNKNOWN_BLOCK for those not seen.
        ripe: The cells of crops that were ripe when they were last seen.
        guard: Counts the work that the scripts have done since the last `update`.
    """

    def __init__(self, world: WorldView, xray: bool, gps: bool) -> None:
        self._world, self._xray, self.players = world, xray, world.players
        self.content, self._gps = world.content, gps
        self.memory, self.ripe, self.guard = BlockMemory(), set[Cell](), StepGuard()
        self._sightings: dict[int, Sighting] = {}  # by the entity's `instance`
        self._clear = np.zeros(256, bool)
        self._clear[[block.id for block in self.content.blocks.values() if not block.solid]] = True
        self._clear[[block.id for block in self.content.blocks.values() if block.name in _GLAZED]] = True
        self._clear[list(LAVA)] = False
        self._near = self._far = ((0, 0, 0), np.zeros((0, 0, 0), np.uint8))
        self._last_near: tuple[Cell, bytes] | None = None
        self._looked_from = self.players[0].pos

    @property
    def tick(self) -> int:
        """The ticks since the episode began."""
        self.guard.count()
        return self._world.tick

    @property
    def time(self) -> int:
        """The time of day."""
        return self._world.time

    @property
    def goal(self) -> Point | None:
        """Where the task's compass points, if it has one that works."""
        return self._world.goal if self._gps else None

    @property
    def blueprint(self) -> dict[Cell, Any]:
        """The block that the task wants in each cell of its building site."""
        return self._world.blueprint

    def container(self, x: int, y: int, z: int) -> Any:
        """Return the view of a furnace or a chest. Ask only for one that is within reach."""
        return self._world.container(x, y, z)

    def get_block(self, x: int, y: int, z: int) -> int:
        """Return the id of a block."""
        block = self.memory[x, y, z]
        return Block.STONE if block == UNKNOWN_BLOCK else block

    def get_blocks(self, lo: Cell, hi: Cell) -> np.ndarray:
        """Return the ids of the box from `lo` to `hi` inclusive, indexed [x, y, z]."""
        blocks = self.memory.read(lo, hi)
        blocks[blocks == UNKNOWN_BLOCK] = Block.STONE
        return blocks

    def column_over(self, cell: Cell) -> list[int]:
        """Return the ids from a cell to the top of the world, with UNKNOWN_BLOCK for those not seen."""
        return self.memory.read((cell[0], min(cell[1], TOP), cell[2]), (cell[0], TOP, cell[2])).ravel().tolist()

    def update(self, observation: Mapping[str, np.ndarray]) -> None:
        """Take in the blocks near by after a step, and look into the distance if the player has moved on."""
        self.guard.reset()
        player = self.players[0]
        corner, blocks = self._near = near_view(observation, pos := player.pos, player.yaw)
        if (latest := (corner, blocks.tobytes())) != self._last_near:
            self._last_near = latest
            self.memory.write(corner, blocks)
        if math.dist(pos, self._looked_from) >= _LOOK_EVERY:
            self.look()

    def look(self) -> None:
        """Look at the blocks and entities in every direction, as far as the player sees."""
        player = self.players[0]
        self._looked_from = player.pos
        corner, blocks = self._far = far_view(self._world, cell_of(eye_of(player)), None if self._xray else self._clear)
        self.memory.write(corner, blocks)
        crops = np.argwhere(blocks == int(Block.WHEAT_CROP)) + corner
        for x, y, z in crops[np.abs(crops - feet_of(player)).sum(axis=1).argsort(kind="stable")[:_MOST_CROPS]].tolist():
            (self.ripe.add if self._world.get_data(x, y, z) == _RIPE else self.ripe.discard)((x, y, z))
        self.scan(RANGE)

    def blocks_in_sight(self) -> dict[int, Cell]:
        """Return the nearest cell of each block in the last `look`, the nearest first."""
        corner, blocks = self._far
        filled = (blocks != UNKNOWN_BLOCK) & (blocks != 0)
        return nearest_of_each(np.argwhere(filled) + corner, blocks[filled], feet_of(self.players[0]))

    def scan(self, radius: float) -> None:
        """Look at the entities within some blocks. The rest count as out of sight, as do items but for those near by.

        Items are many, so the distant ones are left to `look`.
        """
        eye, tick, kinds = eye_of(self.players[0]), self.tick, self.content.kinds
        rays, watched = (
            RayCaster(self._world, eye),
            [(key, one) for key, one in self._sightings.items() if one.in_sight],
        )
        for key, sighting in watched:
            sighting.in_sight = False
            if not sighting.view.exists or (sighting.kind != "item" and not self._is_alive(sighting.view)):
                del self._sightings[key]
        for view in self._world.entities():
            x, y, z = pos = view.pos
            if math.dist(pos, eye) > radius or (kind := kinds[view.kind]).name in _UNNOTICED:
                continue
            middle, is_minor = (x, y + 0.65 * kind.height, z), kind.name == "item" and radius < RANGE
            if kind.group != "projectile" and (self._is_near_and_seen(middle) or (not is_minor and rays.sees(middle))):
                if self._is_alive(view):
                    sighting = Sighting(view, kind.name, view.item, view.count, pos, kind.height, tick)
                    self._sightings[view.instance] = sighting
        self._sightings = {key: one for key, one in self._sightings.items() if one.in_sight or self._keeps(one, tick)}

    def _is_alive(self, view: EntityView) -> bool:
        return view.health > 0 or self.content.kinds[view.kind].group == "object"

    def _is_near_and_seen(self, point: Point) -> bool:
        """Return whether a point is in an open cell that the `voxels` sensor shows, or else the player has x-ray."""
        ((left, bottom, front), blocks), (x, y, z) = self._near, cell_of(point)
        (width, height, length), x, y, z = blocks.shape, x - left, y - bottom, z - front
        is_near = 0 <= x < width and 0 <= y < height and 0 <= z < length
        return self._xray or (is_near and bool(self._clear[blocks.item(x, y, z)]))

    def _keeps(self, sighting: Sighting, tick: int) -> bool:
        is_fresh = tick - sighting.tick < (_ITEM_TICKS if sighting.kind == "item" else _MOB_TICKS)
        return is_fresh and math.dist(sighting.pos, self.players[0].pos) > _ARRIVED

    def sightings(self, kinds: Collection[str] | None = None) -> list[Sighting]:
        """Return what is remembered of the entities of some kinds, or of all, the nearest first."""
        pos = self.players[0].pos
        found = (one for one in self._sightings.values() if kinds is None or one.kind in kinds)
        return sorted(found, key=lambda one: math.dist(one.pos, pos))

    def latest(self, sighting: Sighting) -> Sighting | None:
        """Return the last sighting of the same entity, or None if it is gone or forgotten."""
        return next((one for one in self._sightings.values() if one.view == sighting.view), None)

    def eye_in_flight(self) -> Point | None:
        """Return where the last eye of ender to be thrown is. It is not among the sightings."""
        return next((one.pos for one in reversed(self._world.entities()) if one.kind == "eye_of_ender"), None)

    def entities(self) -> list[EntityView]:
        """Return the entities that were in sight at the last `scan`."""
        return [one.view for one in self._sightings.values() if one.in_sight and one.view.exists]
