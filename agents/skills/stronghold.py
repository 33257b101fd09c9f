"""StrongholdSeeker: from anywhere in the overworld to a stronghold's portal room, and through its portal."""

import contextlib
import math
from collections.abc import Generator

import numpy as np

from voxelgym import Block

from .actions import Script, SkillFailed
from .eye_throwing import EYE, EyeThrower
from .geometry import SIDES, Cell, bearing, centre_of, level_distance
from .shafts import Shaft, descend, find_shaft
from .supplies import Supplies
from .upkeep import Upkeep

Attempt = Generator[str, None, bool]  # a script that returns whether it reached its goal
_HAS_EYE = 4  # the data bit of a full frame
_FRAME_RISE, _FURTHEST_ROOM, _TOP_OF_STRONGHOLDS = 2, 96, 52  # blocks: over the feet, from the stair, and a height
_TUNNEL_RANGE, _TUNNEL_RISE = 64, 8  # blocks from the room, within which it tunnels instead of going over the surface
# The corners of the walkway, from the hole: blocks towards the steps, and to one side.
_WALKWAY = (7, 0), (7, 2), (3, 2), (3, 3), (-3, 3), (-3, -3), (3, -3)
_NUDGED = 0.01  # blocks by which a push spoils an aim
_MOST_THROWS, _MOST_SHAFTS = 4, 5
_STEPS_TICKS, _SHORT_TICKS, _WORK_TICKS, _JOURNEY_TICKS = 60, 900, 3000, 24_000


class StrongholdSeeker:
    """Each public script eats, fights and hides by night, ends in a bounded time, and returns whether it succeeded.

    Each also does whatever the earlier ones have left undone, so `enter` alone goes all the way.

    Attributes:
        thrower: What finds the stronghold.
        hole: The cell in the middle of the frames, once it is known.
    """

    def __init__(self, supplies: Supplies, upkeep: Upkeep) -> None:
        self._controller, self._walker, self._overland = supplies.controller, supplies.walker, supplies.overland
        self._world, self._player, self._work = supplies.controller.world, supplies.controller.player, upkeep.work
        self.thrower = EyeThrower(supplies)
        self.hole: Cell | None = None
        self._frames: list[Cell] = []
        self._walkway: list[Cell] = []

    def find(self) -> Attempt:
        """Throw an eye, seldom more, and pick it up. Then read the blocks round the stair to find the frames."""
        thrower = self.thrower
        for _ in range(_MOST_THROWS):
            if thrower.stair or not self._player.count(EYE) or self._player.dimension != "overworld":
                break
            yield from self._work(self._throw_and_watch, thrower.is_eye_out, _WORK_TICKS, by_day=True)
            yield from self._work(thrower.fetch, lambda: not thrower.is_eye_out(), _SHORT_TICKS)
        if thrower.stair and not self.hole:
            self._find_frames(*thrower.stair)
        return self.hole is not None

    def _throw_and_watch(self) -> Script:
        yield from self.thrower.throw()
        yield from self.thrower.watch()

    def _find_frames(self, x: int, z: int) -> None:
        post = self._world.get_blocks((x, 0, z), (x, _TOP_OF_STRONGHOLDS, z)).ravel()
        y = int((post == Block.STONE_BRICKS).argmax()) + 1 + _FRAME_RISE
        corner = x - _FURTHEST_ROOM, y, z - _FURTHEST_ROOM
        layer = self._world.get_blocks(corner, (x + _FURTHEST_ROOM, y, z + _FURTHEST_ROOM))
        if len(frames := np.argwhere(layer == Block.END_PORTAL_FRAME) + corner):
            self._frames = [(x, y, z) for x, y, z in frames.tolist()]
            self.hole = round(frames[:, 0].mean()), y, round(frames[:, 2].mean())
            self._walkway = self._walkway_round(self.hole)

    def _walkway_round(self, hole: Cell) -> list[Cell]:
        """Return the floor's cells from the foot of the steps, along their side, and round the rim of the lava."""
        (x, y, z), block = hole, self._world.get_block
        dx, dz = next(((i, k) for i, k in SIDES if block(x + 4 * i, y, z + 4 * k) == Block.STONE_STAIRS), SIDES[0])
        places = [_WALKWAY[0]]
        for corner in _WALKWAY[1:]:
            while (last := places[-1]) != corner:
                places.append(
                    (last[0] + int(np.sign(corner[0] - last[0])), last[1] + int(np.sign(corner[1] - last[1])))
                )
        return [(x + out * dx + side * dz, y - _FRAME_RISE, z + out * dz + side * dx) for out, side in places]

    def _empty_frames(self) -> list[Cell]:
        return [cell for cell in self._frames if not self._world.get_data(*cell, dimension="overworld") & _HAS_EYE]

    def eyes_needed(self) -> int:
        """Return how many frames lack an eye, from any distance or dimension. Before `find` it is all twelve."""
        return len(self._empty_frames()) if self.hole else 12

    def _is_near(self, hole: Cell, distance: float, rise: float) -> bool:
        return (
            level_distance(self._player.pos, centre_of(hole)) < distance and abs(self._player.pos[1] - hole[1]) < rise
        )

    def reach_room(self) -> Attempt:
        """Travel over the surface to the portal room, dig down beside it, and tunnel in."""
        if self._player.dimension != "overworld" or not (yield from self.find()) or not (hole := self.hole):
            return False
        for _ in range(0 if self._is_in_room() else _MOST_SHAFTS):
            if not self._is_near(hole, _TUNNEL_RANGE, _TUNNEL_RISE):
                yield from self._go_down(hole)
            if self._is_near(hole, _TUNNEL_RANGE, _TUNNEL_RISE):
                yield from self._work(
                    lambda: self._walker.travel(self._walkway, buried=True),
                    self._is_in_room,
                    _WORK_TICKS,
                )
        return self._is_in_room()

    def _is_in_room(self) -> bool:
        return self._controller.feet in self._walkway

    def _go_down(self, hole: Cell) -> Script:
        x, y, z = hole
        if not (shaft := find_shaft(self._walker, (x, y - _FRAME_RISE, z))):
            return

        def is_at_mouth() -> bool:
            return self._is_near(shaft.mouth, 1.0, 1.5)

        yield from self._work(
            lambda: self._overland.go_to(shaft.mouth),
            lambda: self._is_near(shaft.mouth, 8, math.inf),
            _JOURNEY_TICKS,
            by_day=True,
        )
        if (yield from self._work(lambda: self._approach(shaft), is_at_mouth, _SHORT_TICKS, by_day=True)):
            with contextlib.suppress(SkillFailed):
                yield from descend(self._controller, shaft)
        self._walker.avoid(shaft.mouth)

    def _approach(self, shaft: Shaft) -> Script:
        yield from self._overland.go_to(shaft.mouth)
        yield from self._walker.travel([shaft.mouth])

    def open_portal(self) -> Attempt:
        """Put the eyes that the player has in the empty frames, from the floor, where the lava's rim is in the way."""
        if self.eyes_needed() and (yield from self.reach_room()):
            yield from self._work(self._fill, lambda: not (self.eyes_needed() and self._player.count(EYE)), _WORK_TICKS)
        return not self.eyes_needed()

    def _walk_round(self, stand: Cell) -> Script:
        """Go to a cell of the walkway. The pathfinder would rather dig than cross a room, so it only leads on to it."""
        if self._controller.feet not in self._walkway:
            yield from self._walker.travel(self._walkway, buried=True)
        if self._controller.feet not in self._walkway:
            raise SkillFailed
        start, end = self._walkway.index(self._controller.feet), self._walkway.index(stand)
        route = self._walkway[min(start, end) : max(start, end) + 1]
        yield from self._walker.follow(route if start <= end else route[::-1])

    def _fill(self) -> Script:
        """Go to the nearest empty frame, and use an eye on its underside. It uses none unless the aim is sure."""
        controller, player = self._controller, self._player
        frame = min(self._empty_frames(), key=lambda cell: level_distance(player.pos, centre_of(cell)))
        in_line = (cell for cell in self._walkway if cell[0] == frame[0] or cell[2] == frame[2])
        yield from self._walk_round(min(in_line, key=lambda cell: level_distance(cell, frame)))
        yield from controller.equip(EYE)
        yield from controller.settle()
        rays, (yaw, pitch) = controller.rays(), bearing(controller.eye, (frame[0] + 0.5, frame[1], frame[2] + 0.5))
        yaw, pitch = player.yaw + round(yaw - player.yaw), player.pitch + round(pitch - player.pitch)
        aims = ((yaw + right, pitch + down) for right in (0, -2, 2) for down in (0, -1, 1))
        if not (aim := next((aim for aim in aims if (hit := rays.hit(aim)) and hit[0] == frame), None)):
            raise SkillFailed
        pos = player.pos
        yield from controller.face(*aim)
        if math.dist(pos, player.pos) < _NUDGED:
            yield from ("use", "noop")

    def enter(self) -> Attempt:
        """Open the portal, climb the steps, and walk into it. The player is then on the End's obsidian floor."""
        if self._player.dimension != "end" and (yield from self.open_portal()) and (yield from self.reach_room()):
            yield from self._work(self._jump_in, lambda: self._player.dimension == "end", _WORK_TICKS)
        return self._player.dimension == "end"

    def _jump_in(self) -> Script:
        """Go round to the foot of the steps, and walk straight up them and on."""
        yield from self._walk_round(self._walkway[0])
        yield from self._controller.face(bearing(self._walkway[0], self.hole or self._walkway[0])[0], 15)
        for _ in range(_STEPS_TICKS):
            if self._player.dimension == "end":
                return
            yield "forward"
