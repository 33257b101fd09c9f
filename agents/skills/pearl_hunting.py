"""PearlHunter: finding endermen on the overworld's surface by night, killing them, and picking up their pearls.

One spawn in 41 is a pack of endermen, and new monsters spawn only as old ones fall behind. So the hunter keeps walking,
over open country. It calls each enderman with a stare, and the Defender meets it with a sword.
"""

import math
from collections.abc import Generator

from voxelgym import EntityView

from .actions import Script, SkillFailed
from .geometry import Point, bearing, direction, level_distance
from .pathfinding import TOP, BlockMap
from .supplies import Supplies
from .upkeep import Upkeep

_DUSK, _DAWN = 13_100, 22_800  # times of day, between which monsters spawn in the open
_OPEN_BIOMES = "plains", "desert", "snowy_tundra"
_GROUND = {  # how good each biome is to hunt in. The others have 0
    **dict.fromkeys(_OPEN_BIOMES, 3),
    **{"beach": 1, "birch_forest": 1, "forest": 1, "taiga": 1, "jungle": -2, "river": -3, "ocean": -8},
}
_LOOK_AHEAD = 14, 28, 48  # blocks at which a heading's biomes are read
_STRAIGHTNESS = 4  # the worth of going straight on, against _GROUND: turning back keeps the same monsters near
_LEG, _SHORT_LEG = 24, 10  # blocks
_MIDDLE = 1.45  # the height on an enderman at which a gaze angers it
_NEAREST_STARE, _FARTHEST_STARE, _MOST_RISE = 5, 60, 20  # blocks
_PEARL_RANGE, _WALKING_RANGE = 40, 6  # blocks: within which a pearl is fetched, and needs no leg
_STARE_TICKS, _COMING_TICKS, _WAIT_TICKS, _LOOK_TICKS = 30, 100, 40, 20
_MOST_TRIES = 8  # at one enderman or pearl
_TICKS_FOR_A_PEARL, _DAY_TICKS = 4000, 24_000


def _middle_of(enderman: EntityView) -> Point:
    x, y, z = enderman.pos
    return x, y + _MIDDLE, z


class PearlHunter:
    """Hunts with the best sword in the inventory. A pearl wears one by about 16, with the other monsters on the way."""

    def __init__(self, supplies: Supplies, upkeep: Upkeep) -> None:
        self._supplies, self._upkeep, self._controller = supplies, upkeep, supplies.controller
        self._world, self._player = supplies.controller.world, supplies.controller.player
        self._heading: float = self._player.yaw
        self._tries: dict[EntityView, int] = {}
        self._has_arrived = False  # where it waits for the night

    def collect_pearls(self, count: int, ticks: int | None = None) -> Generator[str, None, bool]:
        """Hunt until the player has some pearls, and return whether it has. By day it waits in open country.

        It gives up after `ticks`, which default to a day, and 4,000 for each pearl.
        """

        def is_done() -> bool:
            return self._player.count("ender_pearl") >= count

        self._supplies.defender.spares_endermen = False
        try:
            return (yield from self._upkeep.work(self._hunt, is_done, ticks or _DAY_TICKS + _TICKS_FOR_A_PEARL * count))
        finally:
            self._supplies.defender.spares_endermen = True

    def _hunt(self) -> Script:
        """Take the next thing in hand: a pearl, an enderman, one leg of the search, or a little of the day."""
        if quarry := self._quarry():
            self._tries[quarry] = self._tries.get(quarry, 0) + 1
            yield from self._fetch(quarry) if quarry.kind == "item" else self._call(quarry)
        elif _DUSK <= self._world.time <= _DAWN:
            self._has_arrived = False
            yield from self._search()
        else:
            yield from self._wait_for_night()

    def _quarry(self) -> EntityView | None:
        """Return the nearest angry enderman, or else pearl, or else calm enderman of the surface by night."""
        pos, is_night, found = self._player.pos, _DUSK <= self._world.time <= _DAWN, []
        for entity in self._world.entities():
            if (kind := entity.kind) not in ("enderman", "item") or self._tries.get(entity, 0) >= _MOST_TRIES:
                continue
            distance = math.dist(entity.pos, pos)
            if kind == "item" and entity.item == "ender_pearl" and distance < _PEARL_RANGE:
                found.append((1, distance, entity))
            elif (
                kind == "enderman" and entity.health > 0 and (entity.angry or (is_night and self._is_outdoors(entity)))
            ):
                found.append((0 if entity.angry else 2, distance, entity))
        return min(found, key=lambda row: row[:2])[2] if found else None

    def _is_outdoors(self, enderman: EntityView) -> bool:
        x, y, z = map(math.floor, enderman.pos)
        if abs(y - self._player.pos[1]) > _MOST_RISE:
            return False
        return not BlockMap(self._world, (x, y + 1, z), (x, TOP, z)).roofed.any()

    def _go_towards(self, point: Point) -> Script:
        distance = level_distance(self._player.pos, point)
        yield from self._supplies.overland.leg(bearing(self._player.pos, point)[0], min(max(distance, 2), _SHORT_LEG))

    def _fetch(self, pearl: EntityView) -> Script:
        if level_distance(self._player.pos, pearl.pos) > _WALKING_RANGE:
            yield from self._go_towards(pearl.pos)
        else:
            yield from self._supplies.crafter.gatherer.fetch(pearl)

    def _call(self, enderman: EntityView) -> Script:
        """Anger an enderman with a stare or a blow and wait for it to come, or go nearer if it is out of sight."""
        controller, defender = self._controller, self._supplies.defender
        yield from defender.arm()
        for _ in range(_STARE_TICKS):
            if enderman.health <= 0 or enderman.angry or controller.swimming:
                break
            distance = math.dist(controller.eye, middle := _middle_of(enderman))
            if distance > _FARTHEST_STARE or not controller.rays().sees(middle):
                break
            if distance < _NEAREST_STARE:
                yield defender.move_against_enderman(enderman) or defender.close_in(enderman) or "noop"
            else:
                yield controller.turn(*bearing(controller.eye, middle), 6 / math.sqrt(distance)) or "noop"
        for _ in range(0 if controller.swimming else _COMING_TICKS):
            if enderman.health <= 0 or not enderman.angry:
                break
            yield defender.move_against_enderman(enderman) or "noop"
        if enderman.health > 0:
            yield from self._go_towards(enderman.pos)

    def _worth(self, yaw: float) -> float:
        (x, _, z), (dx, _, dz) = self._controller.feet, direction(yaw)
        biomes = (self._world.biome(x + round(dx * far), z + round(dz * far)) for far in _LOOK_AHEAD)
        return sum(_GROUND.get(biome or "", 0) for biome in biomes) + _STRAIGHTNESS * direction(yaw - self._heading)[2]

    def _search(self) -> Script:
        """Walk one leg over the most open ground ahead, and stop early if there is something to go after."""
        self._heading = max((self._heading + turn for turn in range(0, 360, 30)), key=self._worth)
        try:
            for step, action in enumerate(self._supplies.overland.leg(self._heading, _LEG), 1):
                yield action
                if step % _LOOK_TICKS == 0 and self._quarry():
                    return
        except SkillFailed:
            self._heading += 45
            raise

    def _wait_for_night(self) -> Script:
        overland = self._supplies.overland
        if (
            not self._has_arrived
            and overland.biome() not in _OPEN_BIOMES
            and (place := overland.nearest_of(_OPEN_BIOMES))
        ):
            while level_distance(self._player.pos, place) > _LEG and not _DUSK <= self._world.time <= _DAWN:
                yield from overland.leg(bearing(self._player.pos, place)[0])
        yield from overland.climb_out()
        if self._controller.swimming:
            yield from self._search()
        else:
            self._has_arrived = True
            yield from self._controller.wait(_WAIT_TICKS)
