"""EyeThrower: finding the nearest stronghold by throwing eyes of ender, and picking them up again."""

import math
from collections import Counter

import numpy as np

from voxelgym import Block, EntityView

from .actions import Script, SkillFailed
from .block_types import LAVA, PASSABLE, PLAIN, WATER
from .controller import DIG_PAUSE
from .geometry import Cell, Point, bearing, cell_of, direction, level_distance
from .pathfinding import TOP, BlockMap
from .shafts import pillar_up
from .supplies import Supplies

EYE = "eye_of_ender"
_NEAREST, _FURTHEST = 640, 1152  # blocks from the origin to a stronghold
_TOLERANCE = 1e-3  # blocks by which the line of a flight may miss a stair
_RANGE, _WATCH_TICKS = 12, 20  # how far an eye flies, and how long it is watched for its heading
_SAMPLES, _GOOD_SHARE, _SHARE_PER_LEG = 16, 0.9, 0.12  # of the places where an eye may land
_FETCH_RANGE, _HIGHEST_DIG, _HALF_ITEM = 32, 5, 0.125  # blocks
_FALLING_TICKS, _MOST_TRIES = 60, 5
_TREE = frozenset({Block.LEAVES, Block.LOG})
_BAD_LANDINGS = WATER | LAVA | _TREE


def _possible_stairs() -> np.ndarray:
    """Return the (x, z) of the middle of every chunk that is at the right distance from the origin."""
    middles = 16 * np.arange(-_FURTHEST // 16, _FURTHEST // 16) + 8.5
    places = np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2)
    distances = np.hypot(*places.T)
    return places[(distances >= _NEAREST) & (distances <= _FURTHEST)]


def _on_line(places: np.ndarray, start: Point, end: Point) -> np.ndarray:
    """Return those of some (x, z) that lie on the ray from one point through another."""
    (dx, dz), length = (places - start[::2]).T, level_distance(start, end)
    if length < _TOLERANCE**2:
        return places[np.hypot(dx, dz) < 1]
    east, south = (end[0] - start[0]) / length, (end[2] - start[2]) / length
    return places[(np.abs(dx * south - dz * east) < _TOLERANCE) & (dx * east + dz * south > 0)]


class EyeThrower:
    """An eye flies straight for a stair, which is in the middle of a chunk. So one throw usually leaves one candidate.

    Attributes:
        stair: The (x, z) of the stronghold's stair, once it is known.
        throws: The eyes that it has thrown.
    """

    def __init__(self, supplies: Supplies) -> None:
        self._supplies, self._controller = supplies, supplies.controller
        self._world, self._player = supplies.controller.world, supplies.controller.player
        self._candidates, self._legs = _possible_stairs(), 0
        self._tries: Counter[EntityView] = Counter()  # to fetch each dropped eye
        self.stair: tuple[int, int] | None = None
        self.throws = 0

    def _share_of_good_landings(self) -> float:
        """Return the share of the headings on which an eye would come down on open, dry ground at about this height."""
        (x, y, z), good = self._controller.feet, 0
        for dx, _, dz in (direction(360 * sample / _SAMPLES) for sample in range(_SAMPLES)):
            at_x, at_z = x + round(_RANGE * dx), z + round(_RANGE * dz)
            column = BlockMap(self._world, (at_x, y - 6, at_z), (at_x, min(y + 10, TOP), at_z)).blocks.ravel().tolist()
            top = next((block for block in column[::-1] if block not in PASSABLE or block in WATER), Block.LAVA)
            good += top not in _BAD_LANDINGS
        return good / _SAMPLES

    def throw(self) -> Script:
        """Move on to a place from which an eye is easy to get back, throw one, and note its heading. May fail."""
        controller, player = self._controller, self._player
        while self._share_of_good_landings() < _GOOD_SHARE - _SHARE_PER_LEG * self._legs:
            self._legs += 1
            yield from self._supplies.overland.leg(bearing((0, 0, 0), player.pos)[0])
        if not player.count(EYE) or player.dimension != "overworld":
            raise SkillFailed
        yield from controller.equip(EYE)
        yield from controller.face(player.yaw, 0)
        yield "use"
        self.throws, self._legs = self.throws + bool(self._flying()), 0

    def _flying(self) -> EntityView | None:
        return next((entity for entity in self._world.entities() if entity.kind == EYE), None)

    def _dropped(self) -> EntityView | None:
        drops = (
            entity
            for entity in self._world.entities(dimension="overworld")
            if entity.kind == "item" and entity.item == EYE
        )
        near = (drop for drop in drops if math.dist(drop.pos, self._player.pos) < _FETCH_RANGE)
        return next((drop for drop in near if self._tries[drop] < _MOST_TRIES), None)

    def is_eye_out(self) -> bool:
        """Return whether an eye is flying, or lying near and not given up."""
        return bool(self._flying() or self._dropped())

    def watch(self) -> Script:
        """Watch the eye that is flying, and keep the candidates that it heads for. It may be a new stronghold's."""
        if not (eye := self._flying()):
            return
        start = eye.pos
        for _ in range(_WATCH_TICKS):
            yield self._controller.turn(*bearing(self._controller.eye, eye.pos), slack=5) or "noop"
        known, possible = (_on_line(places, start, eye.pos) for places in (self._candidates, _possible_stairs()))
        self._candidates = known if len(known) else possible
        if len(self._candidates) == 1:
            self.stair = math.floor(self._candidates[0, 0]), math.floor(self._candidates[0, 1])

    def fetch(self) -> Script:
        """Wait for the eye to come down, and pick it up. It may fail, and can be started again, a few times."""
        while self._flying():
            yield "noop"
        if not (drop := self._dropped()):
            return
        for _ in range(_FALLING_TICKS):
            if drop.exists and not drop.on_ground:
                yield "noop"
        if drop.exists:
            self._tries[drop] += 1
            perch = self._perch_of(drop)
            yield from self._knock_down(perch) if perch else self._supplies.crafter.gatherer.fetch(drop)

    def _is_tree(self, cell: Cell) -> bool:
        return PLAIN.get(block := self._world.get_block(*cell), block) in _TREE

    def _perch_of(self, drop: EntityView) -> Cell | None:
        """Return the block of a tree that an item lies on, or None."""
        (x, y, z), sides = drop.pos, (0, -_HALF_ITEM, _HALF_ITEM)
        return next(filter(self._is_tree, (cell_of((x + dx, y - 0.5, z + dz)) for dx in sides for dz in sides)), None)

    def _knock_down(self, perch: Cell) -> Script:
        """Stand under a block of a tree, and dig up to it, from a pillar if it is out of reach."""
        (x, top, z), controller, ground = perch, self._controller, perch[1]
        while self._is_tree((x, ground - 1, z)) or controller.is_clear((x, ground - 1, z)):
            ground -= 1
        yield from self._supplies.walker.travel([(x, ground, z)])
        for y in range(ground + 2, top + 1):
            if y - controller.feet[1] > _HIGHEST_DIG:
                yield from pillar_up(controller)
            if not controller.is_clear((x, y, z)):
                yield from controller.dig((x, y, z))
        yield from controller.wait(_FALLING_TICKS // 2)
        for y in range(controller.feet[1] - 1, ground - 1, -1):
            yield from controller.dig((x, y, z))
            yield from controller.wait(DIG_PAUSE)
