"""Getting about in the End: from the arrival floor to the island, over it, and up and down inside its pillars.

The dragon's wings throw a player up to 45 blocks, and it erases whatever is not end stone or obsidian. So the way in
from the coast is a tunnel, and the way up a pillar is a shaft.
"""

import math
from functools import cached_property

import numpy as np

from voxelgym import Block

from .actions import Script, SkillFailed
from .body import COASTING, EYE_HEIGHT
from .controller import Controller
from .geometry import SIDES, Cell, Point, bearing, cell_of, centre_of, direction, level_distance

INLAND = 42  # blocks from the middle, within which no push reaches the void
WALKING_PITCH = 45  # far enough down never to meet an enderman's eyes
_MAP_REACH, _MAP_BOTTOM, _MAP_TOP = 107, 48, 104  # the part of the End that holds the surface and the pillars
_OPEN = frozenset({Block.AIR, Block.FIRE, Block.TORCH, Block.END_PORTAL})
_BUILDING = "end_stone", "obsidian", "cobblestone", "netherrack", "dirt"  # those that the dragon cannot erase first
_COAST_Y = 52  # feet below this are at the level of the arrival floor
_BRIDGING_PITCH, _LEAST_OVERHANG, _MOST_OVERHANG = 82, 0.235, 0.29  # at which the side of the floor is in the crosshair
_ROOFING_PITCH, _SEALING_PITCH = -60, 60  # at the wall of a shaft just over the head, and at the next cell's floor
_STEP = 0.098  # what a tick of walking adds to the speed
_CENTRED = 0.12  # blocks off the middle of a cell
_PILLAR_CLEARANCE = 6.0  # blocks from a pillar's middle
_DIG_TICKS, _MOVE_TICKS, _STUCK_TICKS = 150, 40, 25
_THICK_ROOF, _NEAREST_COAST = 10, 70  # blocks from the feet to the surface, and from the middle
_SAFE_DROP, _OVERHEAD = 3, 5  # blocks; the second is how many over its head a player reaches


class EndTravel:
    """Moves a controller's player in the End. Each script starts from wherever the player is, and can be broken off."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._is_sealed = False  # whether the tunnel from the coast has been closed behind the player

    @cached_property
    def _blocks(self) -> np.ndarray:
        lo, hi = (-_MAP_REACH, _MAP_BOTTOM, -_MAP_REACH), (_MAP_REACH, _MAP_TOP, _MAP_REACH)
        return self._world.get_blocks(lo, hi, dimension="end")

    @cached_property
    def _heights(self) -> np.ndarray:
        solid = (self._blocks != Block.AIR) & (self._blocks != Block.FIRE)
        return np.where(solid.any(axis=1), _MAP_TOP + 1 - solid[:, ::-1].argmax(axis=1), 0)

    def surface_at(self, x: float, z: float) -> int:
        """Return the height of the ground or of a pillar's top, as it was when first asked for. The void has 0."""
        i, k = math.floor(x) + _MAP_REACH, math.floor(z) + _MAP_REACH
        return self._heights.item(i, k) if 0 <= i <= 2 * _MAP_REACH and 0 <= k <= 2 * _MAP_REACH else 0

    @cached_property
    def pillars(self) -> list[Cell]:
        """The cell of the bedrock on each pillar."""
        caps = (self._blocks[:, 1:] == Block.BEDROCK) & (self._blocks[:, :-1] == Block.OBSIDIAN)
        return [(i - _MAP_REACH, j + 1 + _MAP_BOTTOM, k - _MAP_REACH) for i, j, k in np.argwhere(caps).tolist()]

    def is_solid(self, x: int, y: int, z: int) -> bool:
        """Return whether a cell holds a block that bars the way."""
        return self._world.get_block(x, y, z, dimension="end") not in _OPEN

    def _overhead(self) -> set[int]:
        x, y, z = self._controller.feet
        column = self._world.get_blocks((x, min(max(y + 2, 0), 127), z), (x, 127, z), dimension="end")
        return set(column.ravel().tolist()) - _OPEN

    def is_in_the_open(self) -> bool:
        """Return whether the player is on the island's surface or over it, with nothing overhead."""
        x, y, z = self._player.pos
        return y >= max(_COAST_Y, self.surface_at(x, z) - 1) and not self._overhead()

    def is_under_cover(self) -> bool:
        """Return whether the player is in a tunnel or a shaft, as opposed to the open or the bridge."""
        x, y, z = self._player.pos
        return y < self.surface_at(x, z) - 1 or bool(self._overhead())

    def is_at_coast(self) -> bool:
        """Return whether the player is on the bridge, or in the tunnel while that is open or its roof is thin."""
        x, y, z = self._player.pos
        return y < _COAST_Y and (
            self.surface_at(x, z) - y < _THICK_ROOF or (not self._is_sealed and x > _NEAREST_COAST)
        )

    def close_shaft(self) -> Script:
        """Put a block over the player's head unless one is there, so that no push lifts it."""
        yield from self.land()
        x, y, z = self._controller.feet
        for dx, dz in sorted(SIDES, key=lambda side: -np.dot(side, direction(self._player.yaw)[::2])):
            if not self.is_solid(x, y + 2, z) and self.is_solid(x + dx, y + 2, z + dz):
                yield from self._controller.face(bearing((0, 0, 0), (dx, 0, dz))[0], _ROOFING_PITCH)
                yield self._placing()

    def land(self) -> Script:
        """Wait until the player is on the ground. Fails if that takes long."""
        for _ in range(_MOVE_TICKS):
            if self._player.on_ground:
                return
            yield "noop"
        raise SkillFailed

    def _footing(self) -> Cell:
        """Return the cell that the player stands in. At an edge, that is not the one that its middle is over."""
        (x, _, z), feet = self._player.pos, self._controller.feet
        corners = (cell_of((x + dx, feet[1], z + dz)) for dx in (-0.3, 0.3) for dz in (-0.3, 0.3))
        return next((cell for cell in (feet, *corners) if self.is_solid(cell[0], cell[1] - 1, cell[2])), feet)

    def _offsets(self, cell: Cell, coasting: float = COASTING) -> tuple[float, float]:
        """Return how far the middle of a cell is ahead and to the left of where the player would come to rest."""
        (x, _, z), (vx, _, vz), (ahead_x, _, ahead_z) = self._player.pos, self._player.vel, direction(self._player.yaw)
        dx, dz = cell[0] + 0.5 - x - coasting * vx, cell[2] + 0.5 - z - coasting * vz
        return dx * ahead_x + dz * ahead_z, dx * ahead_z - dz * ahead_x

    def _line_up(self, cell: Cell, lengthwise: bool = False) -> Script:
        """Step sideways, and if `lengthwise` also forward or back, to the middle of a cell."""
        for _ in range(_MOVE_TICKS):
            ahead, left = self._offsets(cell)
            now_ahead, now_left = self._offsets(cell, 0.0)
            if abs(left) > _CENTRED:
                yield "left" if left > 0 else "right"
            elif lengthwise and abs(ahead) > _CENTRED:
                yield "forward" if ahead > 0 else "back"
            elif max(abs(now_left), abs(now_ahead) * lengthwise) > 0.19:
                yield "noop"
            else:
                return
        raise SkillFailed

    def _dig(self, cell: Cell) -> Script:
        """Break a block that is straight ahead, above or below. Fails if the player is pushed away."""
        controller, feet = self._controller, self._controller.feet
        if self.is_solid(*cell) and (pickaxe := controller.pickaxe()):
            yield from controller.equip(pickaxe)
        for _ in range(_DIG_TICKS):
            if not self.is_solid(*cell):
                return
            if controller.feet[::2] != feet[::2]:
                break
            rise = cell[1] + 0.5 - self._player.pos[1] - EYE_HEIGHT
            ahead = 0.0 if cell[::2] == feet[::2] else self._offsets(cell, 0.0)[0]
            yield controller.turn(self._player.yaw, math.degrees(math.atan2(-rise, ahead)), 3 + 9 * ahead) or "attack"
        raise SkillFailed

    def _placing(self) -> str:
        """Return the action that places the best building block. Fails if there is none."""
        for item in _BUILDING:
            if self._player.count(item):
                return f"place_{item}"
        raise SkillFailed

    def _bridge(self, here: Cell, dx: int, dz: int) -> Script:
        """Back over the edge of a cell's floor, and place a block against its side."""
        placing, (x, y, z) = self._placing(), here
        yield from self._controller.face(bearing((dx, 0, dz), (0, 0, 0))[0], _BRIDGING_PITCH)
        yield from self._line_up(here)
        for _ in range(_MOVE_TICKS):
            if self.is_solid(x + dx, y - 1, z + dz):
                return
            (vx, _, vz), overhang = self._player.vel, self._offsets(here, 0.0)[0] - 0.5
            if overhang > _LEAST_OVERHANG:
                yield placing
            else:
                yield "back" if overhang + vx * dx + vz * dz + _STEP < _MOST_OVERHANG else "sneak_back"
        raise SkillFailed

    def advance(self, dx: int, dz: int) -> Script:
        """Move one cell along x or z, digging what is in the way and bridging a drop."""
        yield from self.land()
        x, y, z = here = self._footing()
        ahead, yaw = (x + dx, y, z + dz), bearing((0, 0, 0), (dx, 0, dz))[0]
        walls = [cell for cell in ((x + dx, y + 1, z + dz), ahead) if self.is_solid(*cell)]
        has_floor = any(self.is_solid(x + dx, y - 1 - drop, z + dz) for drop in range(_SAFE_DROP + 1))
        if walls or has_floor:
            yield from self._controller.face(yaw)
            yield from self._line_up(here)
        for cell in walls:
            yield from self._dig(cell)
        if not has_floor:
            yield from self._bridge(here, dx, dz)
            return
        for _ in range(_MOVE_TICKS):
            if self._offsets(ahead, 0.0)[0] < 0.19:
                return
            yield "forward" if self._offsets(ahead)[0] > 0.0 else "noop"
        raise SkillFailed

    def advance_towards(self, x: float, z: float) -> Script:
        """Move one cell along whichever of x and z is further from a point."""
        dx, dz = x - self._player.pos[0], z - self._player.pos[2]
        return self.advance(1 if dx > 0 else -1, 0) if abs(dx) > abs(dz) else self.advance(0, 1 if dz > 0 else -1)

    def _centre(self) -> Script:
        yield from self.land()
        yield from self._controller.face(90 * round(self._player.yaw / 90))
        yield from self._line_up(self._footing(), lengthwise=True)

    def rise_to(self, level: int, ceiling: int = 128) -> Script:
        """Dig straight up to under `ceiling`, and jump and place blocks underfoot, until the feet are at `level`."""
        while self._controller.feet[1] < level or not self._player.on_ground:
            yield from self._centre()
            x, y, z = self._controller.feet
            for above in range(y + 2, min(y + 2 + _OVERHEAD, ceiling) if y < level else 0):
                yield from self._dig((x, above, z))
            for floor in range(y, min(y + _OVERHEAD - 1, level)):
                yield from self._controller.face(self._player.yaw, 90)
                yield from self._place_underfoot((x, floor, z))

    def _place_underfoot(self, cell: Cell) -> Script:
        for _ in range(_MOVE_TICKS):
            if self.is_solid(*cell):
                return
            feet = self._player.pos[1]
            if self._controller.feet[::2] != cell[::2] or feet < cell[1]:
                break
            yield self._placing() if feet >= cell[1] + 1 else "hop" if self._player.on_ground else "noop"
        raise SkillFailed

    def _sink(self) -> Script:
        yield from self._centre()
        x, y, z = self._controller.feet
        yield from self._dig((x, y - 1, z))
        yield from self._controller.wait(2)

    def _leave_coast(self) -> Script:
        """From the level of the arrival floor, bridge and tunnel inland, and close the tunnel behind."""
        while self._player.pos[1] < _COAST_Y and level_distance(self._player.pos, (0, 0, 0)) > INLAND - 4:
            x, y, z = self._controller.feet
            walls = ((x + back, y + up, z + side) for back in (0, 1) for up, side in ((2, 0), (0, 1), (0, -1)))
            if not self._is_sealed and self._player.count("end_stone") and all(self.is_solid(*at) for at in walls):
                yield from self._controller.face(-90, _SEALING_PITCH)
                yield from self._line_up((x, y, z), lengthwise=True)
                yield "place_end_stone"
                self._is_sealed = True
            yield from self.advance_towards(0, 0)

    def _come_out(self, goal: Point) -> Script:
        """Get into the open from the arrival floor, a tunnel or the inside of a pillar."""
        yield from self._leave_coast()
        while not self.is_in_the_open():
            x, y, z = self._controller.feet
            pillar = next((cell for cell in self.pillars if math.dist(cell[::2], (x, z)) < _PILLAR_CLEARANCE - 1), None)
            if pillar is None or not self._overhead() & {Block.OBSIDIAN, Block.BEDROCK}:
                yield from self.rise_to(max(self.surface_at(x, z), y + 1))
            elif y > self.surface_at(pillar[0] + _PILLAR_CLEARANCE - 1, pillar[2]):
                yield from self._sink()
            else:
                yield from self.advance_towards(goal[0], goal[2])

    def _heading(self, goal: Point) -> float:
        """Return the yaw towards a point, or past the side of a pillar that is in the way."""
        pos = self._player.pos
        yaw, distance = bearing(pos, goal)[0], level_distance(pos, goal)
        ahead_x, _, ahead_z = direction(yaw)
        for x, _, z in map(centre_of, self.pillars):
            dx, dz = x - pos[0], z - pos[2]
            ahead, left = dx * ahead_x + dz * ahead_z, dx * ahead_z - dz * ahead_x
            if 0 < ahead < min(distance - 1, 2 * _PILLAR_CLEARANCE) and abs(left) < _PILLAR_CLEARANCE:
                aside = math.degrees(math.asin(min(_PILLAR_CLEARANCE / math.hypot(dx, dz), 1.0)))
                return bearing(pos, (x, 0, z))[0] + math.copysign(aside, left)
        return yaw

    def go_to(self, goal: Point, within: float) -> Script:
        """Come out into the open, and walk to within some blocks of a point, along x and z."""
        yield from self._come_out(goal)
        nearest, stuck, player = math.inf, 0, self._player
        while (distance := level_distance(pos := player.pos, goal)) > within:
            nearest, stuck = (distance, 0) if distance < nearest - 0.1 else (nearest, stuck + 1)
            if stuck > 2 * _STUCK_TICKS:
                yield from self.advance_towards(goal[0], goal[2])
                raise SkillFailed
            dx, _, dz = direction(player.yaw)
            is_step = stuck > _STUCK_TICKS or self.is_solid(*cell_of((pos[0] + dx, pos[1] + 0.2, pos[2] + dz)))
            yield self._controller.turn(self._heading(goal), WALKING_PITCH, 10) or ("jump" if is_step else "forward")

    def enter_pillar(self, bedrock: Cell) -> Script:
        """Go to a pillar, dig to its middle, and climb inside it until the head is two blocks under its bedrock."""
        x, y, z = bedrock
        if self._controller.feet[::2] != (x, z):
            if self.is_in_the_open() or level_distance(self._player.pos, centre_of(bedrock)) > _PILLAR_CLEARANCE + 1:
                yield from self.go_to(centre_of(bedrock), _PILLAR_CLEARANCE)
            while self._controller.feet[::2] != (x, z):
                yield from self.advance_towards(x + 0.5, z + 0.5)
        yield from self.rise_to(y - 3, ceiling=y)
        yield from self._centre()
